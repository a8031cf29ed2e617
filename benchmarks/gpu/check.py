"""Tests and times Reaxis on a GPU. It runs from the folder that `./dev gpu-pack` makes.

Each part has a process and a time limit of its own, and the results are written after each.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
# What a script exits with if the machine lacks its library.
UNAVAILABLE = 77
SMALL_TESTS = "Cuda/TierTest.EveryPairOfAlignments/*:Cuda/TierTest.OneKernelServesEveryExtent/*"
COUNTERS = (
    "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct,"
    "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct,"
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum,"
    "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"
)


@dataclass(frozen=True)
class Part:
    command: list[str]
    limit_seconds: int
    prints_json: bool = False


def list_parts(rehearses: bool, cases: str) -> dict[str, Part]:
    """Their limits add up to under ten minutes."""

    def tests(program: str, names: str) -> list[str]:
        return [str(HERE / "bin" / program), f"--gtest_filter={names}", "--gtest_brief=1"]

    def script(name: str, *arguments: str) -> list[str]:
        return [sys.executable, str(HERE / name), *arguments]

    bench = [str(HERE / "bin/reaxis"), "bench", cases, "--device", "cuda", "--format", "json"]
    bench += ["--time", "0.001" if rehearses else "0.05"]
    small = tests("differential_test", SMALL_TESTS)
    sanitize = ["compute-sanitizer", "--error-exitcode=1", "--tool"]
    profile = ["ncu", "--clock-control", "none", "--csv", "--launch-count", "8", "--metrics"]
    profiled = [*bench[:2], "f32[2047,2049] transpose()", *bench[3:], "--no-generic"]
    return {
        "bench": Part(bench, 50, prints_json=True),
        "differential": Part(small if rehearses else tests("differential_test", "Cuda/*"), 150),
        "runtime": Part(tests("cuda_test", "AnyDriver.*"), 30),
        "libraries": Part(script("gpu_libraries.py"), 70, prints_json=True),
        "peers": Part(script("gpu_peers.py", str(HERE / "models.txt")), 110, prints_json=True),
        "cold": Part([*bench, "--cache", "cold", "--no-generic"], 40, prints_json=True),
        "large": Part(tests("huge_test", "Cuda/TierTest.OffsetsBeyond32Bits/*"), 70),
        "memcheck": Part([*sanitize, "memcheck", *small], 25),
        "racecheck": Part([*sanitize, "racecheck", *small], 30),
        "counters": Part([*profile, COUNTERS, *profiled], 15),
    }


def run_part(part: Part, environment: dict[str, str]) -> dict[str, Any]:
    if not shutil.which(part.command[0]):
        return {"outcome": "unavailable", "output": f"there is no {part.command[0]}"}
    start = time.monotonic()
    try:
        ended = subprocess.run(
            part.command,
            env=environment,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=part.limit_seconds,
            check=False,
        )
    except subprocess.TimeoutExpired as late:
        output = (late.stdout or b"") + (late.stderr or b"")
        return {"outcome": "timed out", "output": output.decode(errors="replace")[-20000:]}
    outcome = {0: "passed", UNAVAILABLE: "unavailable"}.get(ended.returncode, "failed")
    result: dict[str, Any] = {"outcome": outcome, "seconds": round(time.monotonic() - start, 1)}
    if part.prints_json and ended.stdout.startswith("{"):
        return result | {"report": json.loads(ended.stdout), "output": ended.stderr[-20000:]}
    return result | {"output": (ended.stdout + ended.stderr)[-20000:]}


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev gpu-check", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {' '.join(list_parts(False, ''))}")
    parser.add_argument("-o", "--output", type=Path, default=Path("gpu-check.json"))
    parser.add_argument("--rehearse", action="store_true", help="do little, for the test driver")
    arguments = parser.parse_args()
    cases = "u8[40,48] transpose()" if arguments.rehearse else str(HERE / "models.txt")
    parts = list_parts(arguments.rehearse, cases)
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part {min(unknown)!r}")
    if arguments.rehearse:
        # NVIDIA's tools need NVIDIA's driver, and 4 GiB are too many to interpret.
        for name in ("large", "memcheck", "racecheck", "counters"):
            parts[name] = Part(["real GPU"], 0)

    smi = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    results: dict[str, Any] = {
        "commit": (HERE / "commit.txt").read_text().strip(),
        "cards": run_part(Part(smi, 10), dict(os.environ))["output"].strip(),
        "parts": {},
    }
    with tempfile.TemporaryDirectory() as cache:
        libraries = [str(HERE / "lib"), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
        environment = os.environ | {
            "LD_LIBRARY_PATH": os.pathsep.join(libraries),
            "PYTHONPATH": str(HERE / "python"),
            "REAXIS_CACHE_DIR": cache,
            "REAXIS_WORKER": str(HERE / "bin/reaxis-worker"),
        }
        for name in arguments.parts or parts:
            result = results["parts"][name] = run_part(parts[name], environment)
            results["device"] = results.get("device") or result.get("report", {}).get("device")
            arguments.output.write_text(json.dumps(results, indent=1))
            print(f"{name}: {result['outcome']}", flush=True)
    outcomes = {result["outcome"] for result in results["parts"].values()}
    return 0 if outcomes <= {"passed", "unavailable"} else 1


if __name__ == "__main__":
    sys.exit(main())
