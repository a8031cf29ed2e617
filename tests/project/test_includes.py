"""Includes run one way."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PUBLIC_API = "reaxis"
LLVM = ["llvm", "llvm-c", "mlir"]
HALIDE = "Halide.h"
# What the compiler may use of the runtime: no plans, caches, threads or settings.
SHARED = ["runtime/core", "runtime/os", "runtime/format", "runtime/generic"]

# What each folder may include besides itself and other libraries. A file goes by its nearest entry.
ALLOWED = {
    "runtime/include": [PUBLIC_API],
    "runtime/core": [],
    "runtime/os": ["runtime/core"],
    "runtime/generic": ["runtime/core"],
    "runtime/format": ["runtime/core", "runtime/os"],
    "runtime/process": [*SHARED, PUBLIC_API],
    "runtime/worker": [*SHARED, "runtime/process"],
    "runtime/cache": [*SHARED, "runtime/process", "runtime/worker"],
    "runtime/plan": [*SHARED, "runtime/process", "runtime/cache", PUBLIC_API],
    "runtime/api": ["runtime", PUBLIC_API],
    "dialects": [*SHARED, *LLVM],
    "dialects/Shuffle": ["runtime/core"],
    "compiler": [*SHARED, "dialects", *LLVM],
    "compiler/planner": ["runtime/core", "dialects/Shuffle"],
    "compiler/halide/module": [*SHARED, "compiler/backends/halide/interface/pipelines.h", HALIDE],
    "benchmarks/measure": SHARED,
    "tools": [*SHARED, "dialects", "compiler", "benchmarks/measure", PUBLIC_API, *LLVM],
    "python": [PUBLIC_API],
}
TRACKED = {Path(folder).parts[0] for folder in ALLOWED} | {"tests", PUBLIC_API, HALIDE, *LLVM}


@pytest.mark.parametrize(
    "top", ["runtime", "dialects", "compiler", "benchmarks/measure", "tools", "python"]
)
def test_includes(top: str) -> None:
    sources = [path for path in (ROOT / top).rglob("*") if path.suffix in (".h", ".hpp", ".cpp")]
    assert sources
    for source in (path.relative_to(ROOT) for path in sources):
        folder = next(str(parent) for parent in source.parents if str(parent) in ALLOWED)
        text = (ROOT / source).read_text()
        for header in map(Path, re.findall(r'^#include ["<](.*)[">]', text, re.MULTILINE)):
            assert header.parts[0] not in TRACKED or any(
                header.is_relative_to(place) for place in [folder, *ALLOWED[folder]]
            ), f"{source} may not include {header}"
