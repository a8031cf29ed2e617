"""The command on a GPU, what it exports for one, and the check that travels to one."""

import ctypes
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import nvidia
import pytest
from command import Command
from device_arrays import OnGpu, call, driver

import reaxis

ROOT = Path(__file__).resolve().parents[3]
PTXAS = next(path for folder in nvidia.__path__ for path in Path(folder).glob("*/bin/ptxas"))
STRICT = ["--warn-on-spills", "--warn-on-local-memory-usage", "--warning-as-error"]
X = np.arange(6 * 20, dtype="f4").reshape(6, 20)


@pytest.fixture
def command(tmp_path: Path) -> Command:
    return Command(tmp_path)


def count_registers(ptx: str, target: str) -> int:
    """The most that an entry takes. It fails on any warning."""
    arguments = [PTXAS, "-v", *STRICT, f"-arch={target}", "-o", os.devnull, "-"]
    result = subprocess.run(arguments, input=ptx, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return max(map(int, re.findall(r"Used (\d+) registers", result.stderr)))


@pytest.mark.parametrize("target", ["sm_75", "sm_90"])
def test_ptxas_takes_every_case_with_no_spills(command: Command, target: str) -> None:
    requests = [
        line.split(maxsplit=1)[1]
        for path in (ROOT / "benchmarks/cases").glob("*.txt")
        for line in path.read_text().splitlines()
        if line and not line.startswith("#")
    ]

    def assemble(request: str) -> int:
        text = command("explain", request, "--target", target, "--stage", "ptx").stdout
        modules = re.split(r"(?m)^(?=\.version)", text)[1:]
        return max(count_registers(module, target) for module in modules)

    with ThreadPoolExecutor(2) as pool:
        registers = list(pool.map(assemble, requests))
    generic = list(Path(os.environ["REAXIS_TEST_BUILD"], "runtime/cuda").glob("*.ptx"))
    assert (len(requests) > 80, len(generic)) == (True, 3)
    most = max(count_registers(path.read_text(), target) for path in generic)
    print(f"registers: median {np.median(registers)}, most {max(registers)}; generic {most}")


def test_run(command: Command) -> None:
    np.save(command.folder / "s.npy", np.arange(6))
    request = "pad((0,0),(1,1), value=2) scale($s, axis=0) transpose()"
    result = command.run(request, np.asfortranarray(X), "--device", "CUDA", "--operand", "s=s.npy")
    padded = np.pad(X, ((0, 0), (1, 1)), constant_values=2)
    np.testing.assert_array_equal(result, padded.T * np.arange(6))
    arguments = "run", "flip(0)", "-i", "in.npy", "-o", "other.npy", "--device"
    assert "cpu, cuda or cuda:N" in command.refusal(*arguments, "tpu")
    assert "no CUDA device 7" in command(*arguments, "cuda:7", status=1).stderr
    assert not (command.folder / "other.npy").exists()


def test_bench_and_tune(command: Command) -> None:
    cases = "moved u8[40,48] transpose()\nscaled f32[?,9] scale($s, axis=1) flip(0)\n"
    (command.folder / "cases.txt").write_text(cases)
    options = "--device", "cuda", "--extents", "7", "--time", "0.001"
    for more in (), ("--cache", "cold", "--dst-offset", "4"):
        report = command.json("bench", "cases.txt", *options, *more)
        assert (report["target"], report["device"]) == ("sm_90", "Reaxis test driver 0")
        assert [(row["tier"], row["of_copy"] > 0) for row in report["cases"]] == [
            ("mlir", True)
        ] * 2
    request = "u8[64,48] transpose()"
    (tuned,) = command.json("tune", request, "--device", "cuda", "--budget", "0.3")["cases"]
    summary = command("explain", request, "--target", "sm_90").stdout
    assert tuned["schedule"] in summary
    assert "tuning record" in summary


def test_explain_needs_no_gpu(command: Command) -> None:
    command.environment["CUDA_VISIBLE_DEVICES"] = ""
    arguments = "explain", "f32[?,64] transpose()", "--target"
    for stage, words in [
        ("summary", "shared memory"),
        ("schedule", "otherwise("),
        ("mlir-gpu", "gpu.launch_func"),
        ("llvm", "nvptx64"),
        ("ptx", "ld.global.nc.v4"),
        ("cost", "convert to NVVM"),
    ]:
        assert words in command(*arguments, "sm_90", "--stage", stage).stdout
    assert ".target sm_80" in command(*arguments, "SM_86", "--stage", "asm").stdout
    assert (
        ".v4" not in command(*arguments, "sm_75 src_align=4 dst_align=4", "--stage", "ptx").stdout
    )
    assert "older than sm_75" in command.refusal(*arguments, "sm_70")
    assert "sm_90" in command.refusal(*arguments, "host", "--stage", "ptx")
    assert "no stage 'mlir-tiled'" in command.refusal(*arguments, "sm_90", "--stage", "mlir-tiled")
    assert "use mlir" in command.refusal(*arguments, "sm_90", "--backend", "halide")


EXPORTED = {
    "planes": "f32[?,20] flip(1) transpose() cast(f16)",
    "border": "f32[?,20] pad((1,2),(3,0), mode=reflect) scale($s, axis=1)",
    "filled": "f32[?,20] pad_to(8, axis=0, value=7) offset(0.1)",
    "unfused": "f32[6,20] transpose() reshape(6,20) transpose()",
}


def test_exported_code_needs_only_the_driver(command: Command) -> None:
    lines = "".join(f"{name} {request}\n" for name, request in EXPORTED.items())
    (command.folder / "cases.txt").write_text(lines)
    files = command("aot", "cases.txt", "--name", "k", "-o", ".", "--target", "sm_75").stdout
    assert sorted(files.split()) == ["./k.c", "./k.h", "./k.ptx"]
    assert count_registers((command.folder / "k.ptx").read_text(), "sm_90") > 0
    flags = "-std=c99 -Wall -Wextra -Werror -pedantic -shared -fPIC -Wl,--no-undefined"
    command.shell(f'$CC {flags} k.c -L"${{LD_LIBRARY_PATH%%:*}}" -lcuda -o k.so')
    library = ctypes.CDLL(str(command.folder / "k.so"))
    driver()
    assert library.k_supported()

    def at(array: np.ndarray, offset: int) -> OnGpu:
        memory = np.zeros(array.nbytes + 512, "u1")
        moved = np.ndarray(array.shape, array.dtype, memory, -memory.ctypes.data % 256 + offset)
        moved[...] = array
        return OnGpu(moved)

    def check(name: str, plan: reaxis.Plan, x: np.ndarray, extents: list[int]) -> np.ndarray:
        operands = {"s": np.arange(23, dtype="f4")} if "$s" in plan.request else {}
        expected = plan(x, operands=operands)
        for offset in (0, 4, 1):
            tensors = [at(x, offset), at(np.zeros_like(expected), offset)]
            more = [OnGpu(values) for values in operands.values()]
            if hasattr(library, f"k_{name}_workspace_bytes"):
                size = getattr(library, f"k_{name}_workspace_bytes")(*map(ctypes.c_int64, extents))
                more.append(at(np.zeros(size, "u1"), offset))
            arguments = [*(each.address for each in tensors), *extents, *(m.address for m in more)]
            call(getattr(library, f"k_{name}"), *arguments, None)
            np.testing.assert_array_equal(tensors[1].copy_back(), expected)
        return expected

    for name, request in EXPORTED.items():
        plan = reaxis.Plan(request, backend="generic")
        for x in (X, X[:4]) if "?" in request else (X,):
            extents = [len(x)] * ("?" in request)
            result = check(name, plan, x, extents)
            if name != "filled":
                check(f"{name}_adjoint", plan.adjoint(), result, extents)
    x, result, scales = at(X, 0), at(np.zeros((9, 23), "f4"), 0), at(np.ones(23, "f4"), 1)
    with pytest.raises(AssertionError, match=r"failed with 1$"):
        call(library.k_border, x.address, result.address, 6, scales.address, None)
    assert library.k_planes(None, None, ctypes.c_int64(-1), None) == 1


def test_the_check_for_a_gpu_runs_from_its_pack(tmp_path: Path) -> None:
    pack = [ROOT / "tools/dev/gpu_pack.sh", os.environ["REAXIS_TEST_BUILD"], sys.executable]
    subprocess.run([*pack, tmp_path / "pack"], check=True)
    environment = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH")}
    arguments = [sys.executable, tmp_path / "pack/check.py", "--rehearse", "-o", "results.json"]
    subprocess.run(arguments, cwd=tmp_path, env=environment, check=True)
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["device"] == "Reaxis test driver 0"
    outcomes = {name: part["outcome"] for name, part in results["parts"].items()}
    passed = {name for name, outcome in outcomes.items() if outcome == "passed"}
    assert passed == {"differential", "runtime", "bench", "cold"}
    assert set(outcomes.values()) == {"passed", "unavailable"}
    assert results["parts"]["bench"]["report"]["cases"]
