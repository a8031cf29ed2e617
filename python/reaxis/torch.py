"""Differentiable layout changes for PyTorch, and a pass that finds them in a model.

`torch.permute` and `torch.transpose` return views and move nothing. These functions replace the
copy that follows, as in `x.permute(dims).contiguous()`: they return new contiguous tensors.

They work with autograd to any order and in either mode, and with `torch.func`, `torch.compile`,
`torch.export` and a `DTensor`. `torch.compile(model, backend="reaxis")` needs no import at all.
"""

from collections.abc import Mapping, Sequence

try:
    import torch
except ModuleNotFoundError as error:
    error.msg = f"reaxis.torch needs PyTorch ({error.msg}); try: pip install 'reaxis[torch]'"
    raise

from torch import Tensor

from reaxis import _steps, _torch_calls, _torch_operators
from reaxis._core import Plan
from reaxis._torch_calls import run as _run
from reaxis._torch_fuse import fuse
from reaxis._torch_images import ToNormalizedTensor
from reaxis._torch_report import Report

__all__ = [
    "Report",
    "ToNormalizedTensor",
    "apply",
    "broadcast_to",
    "flip",
    "fuse",
    "narrow",
    "pad",
    "permute",
    "rearrange",
    "repeat_interleave",
    "roll",
    "transpose",
]


def apply(x: Tensor, steps: str | Plan, *, operands: Mapping[str, Tensor] | None = None) -> Tensor:
    """Carries out request text, such as `"slice(16:240) permute(2,0,1) cast(f32)"`, or a plan's."""
    request = steps if isinstance(steps, str) else _torch_calls.request_of(steps)
    return _run(x, request, (), _torch_calls.in_order(request, operands or {}))


def permute(x: Tensor, dims: Sequence[int]) -> Tensor:
    """Like `torch.permute(x, dims).contiguous()`, and always a copy."""
    return _run(x, "permute(#*)", dims)


def transpose(
    x: Tensor,
    a: int | None = None,
    b: int | None = None,
    *,
    dim0: int | None = None,
    dim1: int | None = None,
) -> Tensor:
    """Like `torch.transpose(x, a, b).contiguous()`, whose names work too, and always a copy."""
    _torch_calls.check(x)
    a, b = _steps.either(a, dim0, "dim0"), _steps.either(b, dim1, "dim1")
    if x.dim() == 0:
        return transpose(x[None], a, b)[0]
    return _run(x, "transpose(#*)", [a, b])


def flip(x: Tensor, dims: Sequence[int]) -> Tensor:
    """Like `torch.flip(x, dims)`, and always contiguous."""
    _torch_calls.check(x)
    if x.dim() == 0:
        return flip(x[None], dims)[0]
    return _run(x, "flip(#*)", dims)


def rearrange(
    x: Tensor | list[Tensor] | tuple[Tensor, ...], pattern: str, /, **sizes: int
) -> Tensor:
    """Like `einops.rearrange(x, pattern, **sizes).contiguous()`, and always a copy.

    A list of tensors is stacked first.
    """
    if isinstance(x, (list, tuple)):
        x = torch.stack(x)
    if "->" not in pattern:
        raise ValueError(f"rearrange: the pattern {pattern!r} has no '->'")
    return _run(x, _torch_operators.request_for(pattern, list(sizes)), list(sizes.values()))


def _axis(x: Tensor, dim: int, step: str) -> int:
    if not -x.dim() <= dim < x.dim():
        raise IndexError(f"{step}: axis {dim} is out of range for rank {x.dim()}")
    return int(dim % x.dim())


def _places(count: int) -> str:
    """Stands for the first `count` values."""
    return ",".join([f"#{number}" for number in range(count)])


def roll(x: Tensor, shifts: int | Sequence[int], dims: int | Sequence[int] | None = None) -> Tensor:
    """Like `torch.roll`, and always contiguous."""
    _torch_calls.check(x)
    if dims is None:
        return roll(x.reshape(-1), shifts, 0).view(x.shape)
    shifts = shifts if isinstance(shifts, (list, tuple)) else [shifts]  # type: ignore[list-item]
    dims = dims if isinstance(dims, (list, tuple)) else [dims]  # type: ignore[list-item]
    if len(shifts) != len(dims):
        raise ValueError(f"roll: {len(shifts)} shifts are given for {len(dims)} axes")
    axes = ",".join([f"{_axis(x, dim, 'roll')}" for dim in dims])
    return _run(x, f"roll(({_places(len(shifts))}),axis=({axes}))", shifts)


def narrow(x: Tensor, dim: int, start: int, length: int) -> Tensor:
    """Like `torch.narrow(x, dim, start, length).contiguous()`, and always a copy."""
    _torch_calls.check(x)
    axis = _axis(x, dim, "narrow")
    first = start + x.shape[axis] if start < 0 else start
    if first < 0 or not 0 <= length <= x.shape[axis] - first:
        raise ValueError(
            f"narrow: an extent of {x.shape[axis]} has no {length} elements from {start}"
        )
    items = ["#0:#1" if each == axis else ":" for each in range(x.dim())]
    return _run(x, f"slice({','.join(items)})", [first, first + length])


def repeat_interleave(x: Tensor, repeats: int, dim: int | None = None) -> Tensor:
    """Like `torch.repeat_interleave` with one count for all elements."""
    _torch_calls.check(x)
    if dim is None:
        return repeat_interleave(x.reshape(-1), repeats, 0)
    return _run(x, f"repeat(#0,axis={_axis(x, dim, 'repeat_interleave')})", [repeats])


def broadcast_to(x: Tensor, shape: Sequence[int]) -> Tensor:
    """Like `torch.broadcast_to(x, shape).contiguous()`, and always a copy."""
    _torch_calls.check(x)
    new = len(shape) - x.dim()
    if new < 0 or any(extent < 0 for extent in shape[:new]):
        raise ValueError(f"broadcast_to: {list(x.shape)} cannot become {list(shape)}")
    extents = [x.shape[axis - new] if size == -1 else size for axis, size in enumerate(shape)]
    return _run(x, f"broadcast({_places(len(shape))})", extents)


_PAD_MODES = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def pad(
    x: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None
) -> Tensor:
    """Like `torch.nn.functional.pad` with no negative width. Each mode takes any axes."""
    _torch_calls.check(x)
    if len(pad) % 2 or len(pad) > 2 * x.dim():
        raise ValueError(f"pad: {len(pad)} widths are no pairs for up to {x.dim()} axes")
    if mode != "constant" and (mode not in _PAD_MODES or value):
        raise ValueError(f"pad: the mode {mode!r} is unknown, or takes no value")
    pairs = ["(0,0)"] * (x.dim() - len(pad) // 2)
    pairs += [f"(#{end - 2},#{end - 1})" for end in range(len(pad), 0, -2)]
    how = f"mode={_PAD_MODES[mode]}" if mode in _PAD_MODES else f"value={_steps.number(value or 0)}"
    return _run(x, f"pad({','.join([*pairs, how])})", pad)
