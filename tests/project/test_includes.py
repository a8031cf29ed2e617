"""Includes run one way, and the hash that names a build covers all that the worker is made of."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
API = "reaxis"  # What runtime/include holds.
LLVM = ["llvm", "llvm-c"]
MLIR = [*LLVM, "mlir"]
HALIDE = "Halide.h"

KERNEL = ["runtime/core/support", "runtime/core/kernel"]
# All of the runtime that is not libreaxis: no plans, caches, threads or settings.
SHARED = ["runtime/core", "runtime/generic", "runtime/os", "runtime/format"]
DRIVER = "runtime/cuda/driver"
BELOW_CACHE = ["runtime/learning", "runtime/process", "runtime/worker", "runtime/cuda"]
FOR_BACKENDS = [*KERNEL, "compiler/llvm", "compiler/planner", "compiler/backends/*"]
FOR_DRIVER = [*SHARED, *MLIR, "dialects", "compiler/llvm", "compiler/planner", "compiler/backends"]
FOR_PROGRAMS = [*SHARED, *MLIR, API, "dialects", "compiler", "tools/measure", "tools/workbench"]

# What each folder may include besides itself and other libraries. A file goes by its nearest entry.
# `folder/*` stands for the files directly in a folder.
ALLOWED = {
    "runtime/core/support": [],
    "runtime/core/kernel": ["runtime/core/support"],
    "runtime/core/request": KERNEL,
    "runtime/generic": KERNEL,
    "runtime/os": KERNEL,
    "runtime/format": [*KERNEL, "runtime/os"],
    "runtime/learning": [*KERNEL, "runtime/format"],
    "runtime/include": [API],
    "runtime/process": [*SHARED, API],
    "runtime/worker": [*SHARED, "runtime/process"],
    DRIVER: KERNEL,
    "runtime/cuda": [*SHARED, "runtime/process", "runtime/worker"],
    "runtime/cache": [*SHARED, *BELOW_CACHE],
    "runtime/plan": [*SHARED, API, *BELOW_CACHE, "runtime/cache"],
    "runtime/api": ["runtime", API],
    "dialects/Shuffle": KERNEL,
    "dialects/IR": [*SHARED, *MLIR],
    "dialects/Tensor": [*SHARED, *MLIR, "dialects/IR"],
    "dialects/Buffer": [*KERNEL, *MLIR, "dialects/IR", "dialects/Shuffle"],
    "dialects/Gpu": [*KERNEL, *MLIR, "dialects/IR", "dialects/Buffer"],
    "dialects": MLIR,
    "compiler/llvm": [*KERNEL, *LLVM],
    "compiler/planner": [*KERNEL, "dialects/Shuffle"],
    "compiler/backends": [*KERNEL, "compiler/llvm", "compiler/planner"],
    "compiler/backends/mlir": [
        *FOR_BACKENDS,
        *MLIR,
        "dialects/IR",
        "dialects/Buffer",
        "dialects/Gpu",
    ],
    "compiler/backends/halide": [*FOR_BACKENDS, *LLVM],
    # Halide brings an LLVM of its own, so what links it sees nothing of ours.
    "compiler/backends/halide/interface": KERNEL,
    "compiler/backends/halide/module": [
        *KERNEL,
        HALIDE,
        "runtime/os",
        "compiler/backends/halide/interface",
    ],
    "compiler/driver": FOR_DRIVER,
    "compiler/tuner": [*SHARED, "compiler/planner", "compiler/driver"],
    "compiler/aot": [*SHARED, *LLVM, "compiler/llvm", "compiler/driver"],
    "compiler/plugin": [*SHARED, *MLIR, "dialects", "compiler/planner"],
    "compiler/worker": [*SHARED, "compiler/driver", "compiler/tuner"],
    "tools/measure": SHARED,
    "tools/workbench": [*SHARED, *MLIR, "dialects", "compiler/plugin"],
    "tools/reaxis": [*FOR_PROGRAMS, DRIVER],
    "tools/reaxis-opt": FOR_PROGRAMS,
    "benchmarks": FOR_PROGRAMS,
    "python": [API],
}
TOPS = sorted({Path(folder).parts[0] for folder in ALLOWED})
TRACKED = {*TOPS, "tests", API, HALIDE, *MLIR}


def sources_in(top: str) -> list[Path]:
    paths = [
        path for path in (ROOT / top).rglob("*") if path.suffix in (".h", ".hpp", ".cpp", ".cu")
    ]
    assert paths
    return [path.relative_to(ROOT) for path in paths]


def includes(source: Path) -> list[Path]:
    text = (ROOT / source).read_text()
    return [Path(name) for name in re.findall(r'^#include ["<](.*)[">]', text, re.MULTILINE)]


def lies_in(header: Path, place: str) -> bool:
    return header.match(place) if place.endswith("*") else header.is_relative_to(place)


@pytest.mark.parametrize("top", TOPS)
def test_includes(top: str) -> None:
    for source in sources_in(top):
        folder = next(str(parent) for parent in source.parents if str(parent) in ALLOWED)
        for header in includes(source):
            assert header.parts[0] not in TRACKED or any(
                lies_in(header, place) for place in [folder, *ALLOWED[folder]]
            ), f"{source} may not include {header}"


def test_only_the_driver_and_its_own_folder_name_halide() -> None:
    for source in sources_in("compiler"):
        if not any(map(source.is_relative_to, ["compiler/driver", "compiler/backends/halide"])):
            assert "halide" not in (ROOT / source).read_text().lower(), source


def test_the_build_hash_covers_all_that_the_worker_reaches() -> None:
    rules = (ROOT / "runtime/format/CMakeLists.txt").read_text()
    hashed = re.findall(r"foreach\(folder ([^)]*)\)", rules)[0].split()
    reached: set[Path] = set()
    pending = [Path("compiler/worker/main.cpp")]
    while pending:
        path = pending.pop()
        if path not in reached and (ROOT / path).is_file():
            reached.add(path)
            pending += [
                *includes(path),
                *(cpp.relative_to(ROOT) for cpp in ROOT.glob(f"{path.parent}/*.cpp")),
            ]
    assert Path("dialects/Buffer/Emitter.cpp") in reached
    assert [path for path in reached if not any(map(path.is_relative_to, hashed))] == []
