"""Differentiable permutes, transposes and flips for PyTorch, as operators of `torch.library`.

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

from reaxis import _torch_operators, _torch_rules  # noqa: F401

__all__ = ["flip", "permute", "rearrange", "transpose"]

_apply_op, _adjoint_op = _torch_operators.apply_op, _torch_operators.adjoint_op
_apply: Callable[..., Tensor] = _apply_op


def _check(x: Tensor) -> None:
    if not torch.overrides.is_tensor_like(x):
        raise TypeError(f"reaxis.torch takes a tensor, not {type(x).__name__}")


def permute(x: Tensor, dims: Sequence[int]) -> Tensor:
    """Like `torch.permute(x, dims).contiguous()`, and always a copy."""
    _check(x)
    return _apply(x, "permute", "", list(dims))


def transpose(x: Tensor, a: int, b: int) -> Tensor:
    """Like `torch.transpose(x, a, b).contiguous()`, and always a copy."""
    _check(x)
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
