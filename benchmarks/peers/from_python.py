"""What fused arithmetic and a call cost from Python, on one thread. Every result is checked."""

import timeit
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from reaxis_peers import median_seconds

import reaxis
import reaxis.torch


def compare(title: str, statements: dict[str, str], names: dict[str, Any]) -> None:
    """Prints the time of each statement, and how many times the first one's that is."""
    timers = [timeit.Timer(code, globals=names).timeit for code in statements.values()]
    times = median_seconds(timers, 1.5)
    print(f"\n{title}")
    for label, seconds in zip(statements, times, strict=True):
        print(f"  {label:44} {seconds * 1e6:12.3f} us {seconds / times[0]:7.2f}x")


def check(statements: dict[str, str], names: dict[str, Any], expected: NDArray[Any]) -> None:
    """Each statement must leave `expected` in an `out` that starts as all ones."""
    for label, code in statements.items():
        names["out"][...] = 1
        timeit.Timer(code, globals=names).timeit(1)
        np.testing.assert_array_equal(names["out"], expected, err_msg=label)


def aligned(shape: tuple[int, ...]) -> NDArray[np.float32]:
    return reaxis.flip(np.random.default_rng(1).random(shape, np.float32), ())


def accumulating_adjoint(shape: tuple[int, ...], axes: tuple[int, ...]) -> None:
    forward = reaxis.Plan(f"f32{list(shape)} permute{axes}", backend="mlir")
    gradient = aligned(tuple(shape[axis] for axis in axes))
    names = {
        "np": np,
        "adjoint": forward.adjoint(accumulate=True),
        "inverse": forward.inverse(),
        "gradient": gradient,
        "temporary": aligned(shape),
        "out": aligned(shape),
    }
    statements = {
        "accumulating adjoint": "adjoint(gradient, out=out)",
        "inverse, then np.add": "np.add(out, inverse(gradient, out=temporary), out=out)",
    }
    check(statements, names, 1 + gradient.transpose(np.argsort(axes)))
    compare(f"Gradient of {forward.request}, {gradient.nbytes >> 20} MiB", statements, names)


def image() -> None:
    request = "u8[640,640,3] flip(2) permute(2,0,1) cast(f32) scale(0.00392157)"
    pixels = np.random.default_rng(1).integers(256, size=(640, 640, 3), dtype="u1")
    out = aligned((3, 640, 640))
    view, factor = pixels[:, :, ::-1].transpose(2, 0, 1), np.float32(0.00392157)
    names = {
        "np": np,
        "torch": torch,
        "plan": reaxis.Plan(request, backend="mlir"),
        "pixels": pixels,
        "view": view,
        "factor": factor,
        "out": out,
        "planes": torch.from_numpy(pixels).permute(2, 0, 1),
        "tensor": torch.from_numpy(out),
    }
    statements = {
        "Reaxis": "plan(pixels, out=out)",
        "NumPy, one multiply": "np.multiply(view, factor, out=out)",
        "NumPy, copy then scale": "np.copyto(out, view); np.multiply(out, factor, out=out)",
        "PyTorch, flip then multiply": "torch.mul(planes.flip(0), 0.00392157, out=tensor)",
        "PyTorch, copy each plane then scale": (
            "for c in range(3): tensor[c].copy_(planes[2 - c])\ntensor.mul_(0.00392157)"
        ),
    }
    check(statements, names, view * factor)
    compare(request, statements, names)


def small_call() -> None:
    x = np.arange(9.0).reshape(3, 3)
    names = {
        "copyto": np.copyto,
        "reaxis": reaxis,
        "plan": reaxis.Plan("f64[3,3] transpose()", backend="mlir"),
        "x": x,
        "view": x.T,
        "out": np.empty((3, 3)),
    }
    statements = {
        "plan(x, out=out)": "plan(x, out=out)",
        "np.copyto(out, x.T)": "copyto(out, x.T)",
        "np.copyto, with the view made beforehand": "copyto(out, view)",
        "reaxis.transpose(x, out=out)": "reaxis.transpose(x, out=out)",
    }
    check(statements, names, x.T)
    compare("f64[3,3] transpose()", statements, names)


def in_pytorch(shape: tuple[int, ...], dims: tuple[int, ...]) -> None:
    x = torch.rand(shape)
    assert torch.equal(reaxis.torch.permute(x, dims), x.permute(dims))
    statements = {
        "reaxis.torch.permute": "permute(x, dims)",
        "permute().contiguous()": "x.permute(dims).contiguous()",
    }
    names = {"permute": reaxis.torch.permute, "x": x, "dims": dims}
    compare(f"A new tensor from f32{list(shape)} permute{dims}", statements, names)


def main() -> None:
    reaxis.configure(threads=1)
    torch.set_num_threads(1)
    accumulating_adjoint((6144, 6000), (1, 0))
    accumulating_adjoint((64, 512, 16, 64), (0, 2, 1, 3))
    accumulating_adjoint((32, 256, 56, 56), (0, 2, 3, 1))
    image()
    small_call()
    in_pytorch((3, 3), (1, 0))
    in_pytorch((8, 384, 12, 64), (0, 2, 3, 1))


if __name__ == "__main__":
    main()
