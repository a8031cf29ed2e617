"""Differentiable permutes, transposes and flips for PyTorch, as operators of `torch.library`.

`torch.permute` and `torch.transpose` return views and move nothing. These functions replace the
copy that follows, as in `x.permute(dims).contiguous()`: they return new contiguous tensors.

They work with autograd to any order and in either mode, and with `torch.func`, `torch.compile`
and `torch.export`.
"""

import functools
from collections.abc import Callable, Sequence
from operator import index
from typing import Any, TypeAlias

try:
    import torch
except ModuleNotFoundError as error:
    error.msg = f"reaxis.torch needs PyTorch ({error.msg}); try: pip install 'reaxis[torch]'"
    raise

from torch import Tensor
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined, unused-ignore]

from reaxis import _core, _patterns, _steps

__all__ = ["flip", "permute", "rearrange", "transpose"]


def permute(x: Tensor, dims: Sequence[int]) -> Tensor:
    """Like `torch.permute(x, dims).contiguous()`, and always a copy."""
    return _apply(x, "permute", "", list(dims))


def transpose(x: Tensor, a: int, b: int) -> Tensor:
    """Like `torch.transpose(x, a, b).contiguous()`, and always a copy."""
    if x.dim() == 0:
        return transpose(x[None], a, b)[0]
    return _apply(x, "transpose", "", [a, b])


def flip(x: Tensor, dims: Sequence[int]) -> Tensor:
    """Like `torch.flip(x, dims)`, and always contiguous."""
    if x.dim() == 0:
        return flip(x[None], dims)[0]
    return _apply(x, "flip", "", list(dims))


def rearrange(x: Tensor, pattern: str, /, **sizes: int) -> Tensor:
    """Like `einops.rearrange(x, pattern, **sizes).contiguous()`, and always a copy."""
    if "->" not in pattern:
        raise ValueError(f"rearrange: the pattern {pattern!r} has no '->'")
    return _apply(x, pattern, " ".join(sizes), list(sizes.values()))


# Two operators, each the other's gradient. `step` is the name of a step whose axes are `values`, or
# an einops pattern in which the axes `names` have those sizes.
_library = torch.library.Library("reaxis", "DEF")
_library.define(
    "apply(Tensor x, str step, str names, SymInt[] values) -> Tensor",
    tags=[torch.Tag.pt2_compliant_tag],
)
_library.define(
    "adjoint(Tensor grad, str step, str names, SymInt[] values, SymInt[] shape) -> Tensor",
    tags=[torch.Tag.pt2_compliant_tag],
)
_apply_op = torch.ops.reaxis.apply.default
_adjoint_op = torch.ops.reaxis.adjoint.default

_Map: TypeAlias = Callable[[Tensor], Tensor]
_AXIS_STEPS = ("permute", "transpose", "flip")


def _maps(operation: tuple[Any, ...], shape: Sequence[int]) -> tuple[_Map, _Map]:
    """The operation on tensors of `shape`, and its adjoint."""
    return lambda x: _apply_op(x, *operation), lambda grad: _adjoint_op(grad, *operation, shape)


def _apply(x: Tensor, *operation: Any) -> Tensor:
    return _linear(x, *_maps(operation, x.shape))


def _linear(x: Tensor, function: _Map, adjoint: _Map) -> Tensor:
    """`function(x)`, under whatever is differentiating it."""
    if torch.compiler.is_compiling() or not (
        torch._C._are_functorch_transforms_active() or forward_ad.unpack_dual(x).tangent is not None
    ):
        return function(x)
    result: Tensor = _Linear.apply(x, function, adjoint)  # type: ignore[no-untyped-call, unused-ignore]
    return result


class _Linear(torch.autograd.Function):
    """For `torch.func` and forward mode, where a rule of `torch.library` fails or gives zeros."""

    generate_vmap_rule = True

    @staticmethod
    def forward(x: Tensor, function: _Map, adjoint: _Map) -> Tensor:
        return function(x)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        _, ctx.function, ctx.adjoint = inputs

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Tensor:
        return _linear(tangents[0], ctx.function, ctx.adjoint)

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        return _linear(grads[0], ctx.adjoint, ctx.function), None, None


def _step_text(step: str, names: str, values: Sequence[int]) -> str:
    if step in _AXIS_STEPS:
        return _steps.with_axes(step, tuple(map(index, values)))
    return _steps.rearrange(step, tuple(names.split()), tuple(values))


@functools.lru_cache(maxsize=1024)
def _adjoint_text(steps: str, shape: tuple[int, ...]) -> str:
    """The adjoint of a movement is the same for every type. Its text follows that type."""
    forward = _core.Plan(f"f32[{','.join(map(str, shape))}] {steps}", backend="generic")
    return forward.adjoint().request.partition("]")[2] or "flip()"


def _move(x: Tensor, steps: str, shape: Sequence[int]) -> Tensor:
    if not x.is_cpu or x.layout != torch.strided:
        raise ValueError(f"Reaxis needs a dense CPU tensor, not a {x.layout} one on {x.device}")
    out = x.new_empty(shape)
    source, destination = (_core.view_capsule(to_dlpack(tensor))[0] for tensor in (x, out))
    _core.move(source, steps, shape, destination, torch.get_num_threads())
    return out


def _run_apply(x: Tensor, step: str, names: str, values: list[int]) -> Tensor:
    steps = _step_text(step, names, values)
    return _move(x, steps, _steps.output_shape(steps, tuple(x.shape)))


def _run_adjoint(
    grad: Tensor, step: str, names: str, values: list[int], shape: list[int]
) -> Tensor:
    return _move(grad, _adjoint_text(_step_text(step, names, values), tuple(shape)), shape)


def _fake_apply(x: Tensor, step: str, names: str, values: list[int]) -> Tensor:
    if step not in _AXIS_STEPS:
        sizes = dict(zip(names.split(), values, strict=True))
        return x.new_empty(_patterns.output_shape(step, x.shape, sizes))
    # With each axis as long as its own number, the output's shape tells where each one went.
    order = _steps.output_shape(_step_text(step, names, values), tuple(range(x.dim())))
    return x.new_empty([x.shape[axis] for axis in order])


def _fake_adjoint(
    grad: Tensor, step: str, names: str, values: list[int], shape: list[int]
) -> Tensor:
    return grad.new_empty(shape)


def _setup_apply(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.function, ctx.adjoint = _maps(inputs[1:], inputs[0].shape)
    ctx.input_count = len(inputs)


def _setup_adjoint(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.adjoint, ctx.function = _maps(inputs[1:-1], output.shape)
    ctx.input_count = len(inputs)


def _backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
    return _linear(grad, ctx.adjoint, ctx.function), *[None] * (ctx.input_count - 1)


for _name, _run, _fake, _setup in (
    ("reaxis::apply", _run_apply, _fake_apply, _setup_apply),
    ("reaxis::adjoint", _run_adjoint, _fake_adjoint, _setup_adjoint),
):
    torch.library.impl(_name, "CompositeExplicitAutograd", _run, lib=_library)
    torch.library.register_fake(_name, _fake, lib=_library)
    torch.library.register_autograd(_name, _backward, setup_context=_setup, lib=_library)
