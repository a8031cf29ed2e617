"""Tries Reaxis with each library that can use a GPU here, and prints JSON."""

import importlib
import json
import sys
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

import reaxis

X = np.arange(64 * 96, dtype="f4").reshape(64, 96)
REQUEST = "f32[64,96] flip(0) transpose()"


def find_library(name: str) -> Any:
    """None unless it is installed, and sees a GPU."""
    try:
        module = importlib.import_module(name)
        sees_gpu = module.devices("gpu") if name == "jax" else module.cuda.is_available()
    except (ImportError, RuntimeError):
        return None
    return module if sees_gpu else None


def pytorch_tensors(torch: Any) -> None:
    x, plan = torch.from_numpy(X).cuda(), reaxis.Plan(REQUEST, device="cuda")
    assert torch.equal(reaxis.transpose(x[:, 1::2]), x[:, 1::2].T)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)
        assert torch.equal(plan(x + 1), (x + 1).flip(0).T)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = plan(x)
    x *= 2
    graph.replay()
    assert torch.equal(result, x.flip(0).T)


def pytorch_autograd(torch: Any) -> None:
    x = torch.rand(8, 16, 32, device="cuda", requires_grad=True)
    scales = torch.rand(16, device="cuda")
    apply = importlib.import_module("reaxis.torch").apply
    ours = apply(x, "scale($s, axis=1) permute(2,0,1)", operands={"s": scales})
    theirs = (x * scales[:, None]).permute(2, 0, 1)
    assert torch.equal(ours, theirs)
    gradients = [torch.autograd.grad(y.square().sum(), x)[0] for y in (ours, theirs)]
    assert torch.equal(*gradients)


def pytorch_compile(torch: Any) -> None:
    def shuffle(x: Any) -> Any:
        return x.view(16, 2, 64, 32, 32).transpose(1, 2).reshape(16, 128, 32, 32).roll(3, 2)

    x = torch.rand(16, 128, 32, 32, device="cuda")
    report = importlib.import_module("reaxis.torch").Report()
    fast = torch.compile(shuffle, backend="reaxis", options={"report": report})
    assert torch.equal(fast(x), shuffle(x))
    assert report.fused


def cupy_arrays(cupy: Any) -> None:
    x = cupy.asarray(X)
    assert np.array_equal(cupy.asnumpy(reaxis.flip(x[::-1], 1)), X[::-1, ::-1])
    with cupy.cuda.Stream(non_blocking=True):
        result = reaxis.Plan(REQUEST, device="cuda")(cupy.asarray(X))
        assert np.array_equal(cupy.asnumpy(result), X[::-1].T)


def jax_arrays(jax: Any) -> None:
    # No array of JAX's may change, so another library's takes the result.
    other = find_library("torch") or find_library("cupy")
    out = (
        other.empty(96, 64, device="cuda")
        if other.__name__ == "torch"
        else other.empty((96, 64), "f4")
    )
    reaxis.Plan(REQUEST, device="cuda")(jax.numpy.asarray(X), out=out)
    assert np.array_equal(jax.dlpack.from_dlpack(out), X[::-1].T)


CHECKS: dict[str, list[Callable[[Any], None]]] = {
    "torch": [pytorch_tensors, pytorch_autograd, pytorch_compile],
    "cupy": [cupy_arrays],
    "jax": [jax_arrays],
}


def main() -> int:
    outcomes = {}
    for name, checks in CHECKS.items():
        library = find_library(name)
        if name == "jax" and not (find_library("torch") or find_library("cupy")):
            library = None
        for check in checks:
            try:
                outcomes[check.__name__] = "unavailable"
                if library:
                    check(library)
                    outcomes[check.__name__] = "passed"
            except Exception:
                outcomes[check.__name__] = traceback.format_exc()
    print(json.dumps(outcomes))
    if set(outcomes.values()) == {"unavailable"}:
        return 77
    return 0 if set(outcomes.values()) <= {"passed", "unavailable"} else 1


if __name__ == "__main__":
    sys.exit(main())
