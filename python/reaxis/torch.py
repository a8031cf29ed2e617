"""Differentiable layout changes for PyTorch, as operators of `torch.library`.

`torch.permute` and `torch.transpose` return views and move nothing. These functions replace the
copy that follows, as in `x.permute(dims).contiguous()`: they return new contiguous tensors.

They work with autograd to any order and in either mode, and with `torch.func`, `torch.compile`
and `torch.export`.
"""

from collections.abc import Callable, Sequence

try:
    import torch
except ModuleNotFoundError as error:
    error.msg = f"reaxis.torch needs PyTorch ({error.msg}); try: pip install 'reaxis[torch]'"
    raise

from torch import Tensor

from reaxis import _steps, _torch_operators, _torch_rules  # noqa: F401

__all__ = [
    "broadcast_to",
    "flip",
    "narrow",
    "pad",
    "permute",
    "rearrange",
    "repeat_interleave",
    "roll",
    "transpose",
]

_apply_op, _adjoint_op = _torch_operators.apply_op, _torch_operators.adjoint_op
_apply: Callable[..., Tensor] = _apply_op


def _check(x: Tensor) -> None:
    if not torch.overrides.is_tensor_like(x):
        raise TypeError(f"reaxis.torch takes a tensor, not {type(x).__name__}")


def permute(x: Tensor, dims: Sequence[int]) -> Tensor:
    """Like `torch.permute(x, dims).contiguous()`, and always a copy."""
    _check(x)
    return _apply(x, "permute", "", list(dims))


def transpose(
    x: Tensor,
    a: int | None = None,
    b: int | None = None,
    *,
    dim0: int | None = None,
    dim1: int | None = None,
) -> Tensor:
    """Like `torch.transpose(x, a, b).contiguous()`, whose names work too, and always a copy."""
    _check(x)
    a, b = _steps.either(a, dim0, "dim0"), _steps.either(b, dim1, "dim1")
    if x.dim() == 0:
        return transpose(x[None], a, b)[0]
    return _apply(x, "transpose", "", [a, b])


def flip(x: Tensor, dims: Sequence[int]) -> Tensor:
    """Like `torch.flip(x, dims)`, and always contiguous."""
    _check(x)
    if x.dim() == 0:
        return flip(x[None], dims)[0]
    return _apply(x, "flip", "", list(dims))


def rearrange(
    x: Tensor | list[Tensor] | tuple[Tensor, ...], pattern: str, /, **sizes: int
) -> Tensor:
    """Like `einops.rearrange(x, pattern, **sizes).contiguous()`, and always a copy.

    A list of tensors is stacked first.
    """
    if isinstance(x, (list, tuple)):
        x = torch.stack(x)
    _check(x)
    if "->" not in pattern:
        raise ValueError(f"rearrange: the pattern {pattern!r} has no '->'")
    return _apply(x, pattern, " ".join(sizes), list(sizes.values()))


def _axis(x: Tensor, dim: int, step: str) -> int:
    if not -x.dim() <= dim < x.dim():
        raise IndexError(f"{step}: axis {dim} is out of range for rank {x.dim()}")
    return dim % x.dim()


def roll(x: Tensor, shifts: int | Sequence[int], dims: int | Sequence[int] | None = None) -> Tensor:
    """Like `torch.roll`, and always contiguous."""
    _check(x)
    if dims is None:
        return roll(x.reshape(-1), shifts, 0).view(x.shape)
    shifts = shifts if isinstance(shifts, (list, tuple)) else [shifts]  # type: ignore[list-item]
    dims = dims if isinstance(dims, (list, tuple)) else [dims]  # type: ignore[list-item]
    if len(shifts) != len(dims):
        raise ValueError(f"roll: {len(shifts)} shifts are given for {len(dims)} axes")
    return _apply(x, "roll", "", [*shifts, *(_axis(x, dim, "roll") for dim in dims)])


def narrow(x: Tensor, dim: int, start: int, length: int) -> Tensor:
    """Like `torch.narrow(x, dim, start, length).contiguous()`, and always a copy."""
    _check(x)
    axis = _axis(x, dim, "narrow")
    first = start + x.shape[axis] if start < 0 else start
    if first < 0 or not 0 <= length <= x.shape[axis] - first:
        raise ValueError(
            f"narrow: an extent of {x.shape[axis]} has no {length} elements from {start}"
        )
    return _apply(x, "narrow", "", [axis, first, length])


def repeat_interleave(x: Tensor, repeats: int, dim: int | None = None) -> Tensor:
    """Like `torch.repeat_interleave` with one count for all elements."""
    _check(x)
    if dim is None:
        return repeat_interleave(x.reshape(-1), repeats, 0)
    return _apply(x, "repeat", "", [_axis(x, dim, "repeat_interleave"), repeats])


def broadcast_to(x: Tensor, shape: Sequence[int]) -> Tensor:
    """Like `torch.broadcast_to(x, shape).contiguous()`, and always a copy."""
    _check(x)
    if len(shape) < x.dim() or any(extent < 0 for extent in shape[: len(shape) - x.dim()]):
        raise ValueError(f"broadcast_to: {list(x.shape)} cannot become {list(shape)}")
    return _apply(x[(None,) * (len(shape) - x.dim())], "broadcast", "", list(shape))


_PAD_MODES = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def pad(
    x: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None
) -> Tensor:
    """Like `torch.nn.functional.pad` with no negative width. Each mode takes any axes."""
    _check(x)
    if len(pad) % 2 or len(pad) > 2 * x.dim():
        raise ValueError(f"pad: {len(pad)} widths are no pairs for up to {x.dim()} axes")
    if mode != "constant" and (mode not in _PAD_MODES or value):
        raise ValueError(f"pad: the mode {mode!r} is unknown, or takes no value")
    widths = [0] * (2 * x.dim() - len(pad))
    for end in range(len(pad), 0, -2):
        widths += pad[end - 2 : end]
    how = f"mode={_PAD_MODES[mode]}" if mode in _PAD_MODES else f"value={_steps.number(value or 0)}"
    return _apply(x, "pad", how, widths)
