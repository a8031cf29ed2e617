"""Times the cases of a file on a GPU beside a copy, PyTorch, torch.compile and CuPy. Prints JSON.

Contenders take turns, each as a CUDA graph of many calls, so that no host's time is in the figures.
`host_seconds` is what one call of a plan takes to enqueue.
"""

import ast
import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gpu_libraries import find_library

import reaxis

torch, cupy = find_library("torch"), find_library("cupy")
CALLS, ROUNDS = 10, 7
# torch.compile takes seconds for a case, so it gets the largest until this has passed.
COMPILING_SECONDS = 50
TYPES = {"u8": "uint8", "i16": "int16", "f16": "float16", "bf16": "bfloat16", "f32": "float32"}
TYPES |= {"f64": "float64", "u64": "int64", "c64": "complex64", "c128": "complex128"}


class Case:
    """A request whose steps only flip and permute."""

    def __init__(self, name: str, request: str) -> None:
        self.name, self.request = name, request
        element, shape = re.findall(r"(\w+)(\[.*?\])", request)[0]
        self.dtype, self.shape = getattr(torch, TYPES[element]), ast.literal_eval(shape)
        self.steps = [
            (step, ast.literal_eval(f"[{axes}]"))
            for step, axes in re.findall(r"(\w+)\((.*?)\)", request)
        ]
        self.bytes = torch.Size(self.shape).numel() * self.dtype.itemsize

    def on_pytorch(self, x: Any) -> Any:
        for step, axes in self.steps:
            x = getattr(x, step)(axes)
        return x

    def on_cupy(self, x: Any) -> Any:
        for step, axes in self.steps:
            x = cupy.flip(x, tuple(axes)) if step == "flip" else x.transpose(axes)
        return x


def as_graph(run: Callable[[], object]) -> Any:
    run()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(CALLS):
            run()
    return graph


def time_graph(graph: Any) -> float:
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    graph.replay()
    start.record()
    graph.replay()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) / 1e3 / CALLS


def measure(case: Case, compiles: bool) -> dict[str, Any]:
    raw = torch.randint(256, (case.bytes,), dtype=torch.uint8, device="cuda")
    x = raw.view(case.dtype).view(case.shape)
    plan = reaxis.Plan(case.request, backend="mlir", device="cuda")
    out: Any = plan(x)
    expected = case.on_pytorch(x).contiguous()
    assert torch.equal(out.flatten().view(torch.uint8), expected.flatten().view(torch.uint8))
    contenders: dict[str, Callable[[], object]] = {
        "reaxis": lambda: plan(x, out=out),
        "copy": lambda: out.view(-1).copy_(x.view(-1)),
        "pytorch": lambda: out.copy_(case.on_pytorch(x)),
    }
    if compiles and not case.dtype.is_complex:
        torch.compiler.reset()
        compiled = torch.compile(lambda given: case.on_pytorch(given).contiguous(), dynamic=False)
        contenders["torch.compile"] = lambda: compiled(x)
    if cupy:
        bits = torch.int16 if case.dtype == torch.bfloat16 else case.dtype
        view, into = case.on_cupy(cupy.from_dlpack(x.view(bits))), cupy.from_dlpack(out.view(bits))

        def with_cupy() -> None:
            with cupy.cuda.ExternalStream(torch.cuda.current_stream().cuda_stream):
                cupy.copyto(into, view)

        contenders["cupy"] = with_cupy
    graphs, failures = {}, {}
    for name, run in contenders.items():
        try:
            graphs[name] = as_graph(run)
        except Exception as error:
            if name == "reaxis":
                raise
            failures[name] = repr(error)
    rounds = [{name: time_graph(graph) for name, graph in graphs.items()} for _ in range(ROUNDS)]
    start = time.perf_counter()
    for _ in range(CALLS):
        plan(x, out=out)
    return {
        "name": case.name,
        "bytes": case.bytes,
        "failures": failures,
        "host_seconds": (time.perf_counter() - start) / CALLS,
        "seconds": {name: statistics.median(each[name] for each in rounds) for name in graphs},
    }


def main() -> int:
    if not torch:
        print("there is no PyTorch for CUDA", file=sys.stderr)
        return 77
    lines = Path(sys.argv[1]).read_text().splitlines()
    cases = [Case(*line.split(maxsplit=1)) for line in lines if line and line[0] != "#"]
    start, rows = time.monotonic(), []
    for case in sorted(cases, key=lambda case: -case.bytes):
        rows.append(measure(case, time.monotonic() - start < COMPILING_SECONDS))
        print(rows[-1], file=sys.stderr, flush=True)
    large = [row["seconds"] for row in rows if row["bytes"] >= 16 << 20]
    leads = {
        name: statistics.geometric_mean(
            each[name] / each["reaxis"] for each in large if name in each
        )
        for name in {name for each in large for name in each} - {"reaxis"}
    }
    print(json.dumps({"cases": rows, "time_over_reaxis_from_16_mib": leads}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
