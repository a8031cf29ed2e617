"""How the operators are differentiated and batched.

The rules belong to the operators, as those of PyTorch's own do. So they hold wherever an operator
turns up, also in a compiled graph or an exported program, which keep no Python around it.
`torch.library.register_autograd` will not do: `torch.func.grad` refuses its rule, and forward mode
passes it by and gives zeros.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd.forward_ad import _set_fwd_grad_enabled

from reaxis import _torch_cuts
from reaxis._torch_operators import AXIS_STEPS, adjoint_op, apply_op, library

_is_exporting = getattr(torch.compiler, "is_exporting", bool)  # PyTorch 2.6 cannot tell.


class Movement(torch.autograd.Function):
    """A linear operator for one level of differentiation. The dispatcher visits the others."""

    @classmethod
    def apply(cls, *inputs: Any) -> Any:
        # `Function.apply` would start again from the first transform of `torch.func`.
        with enable_single_level_autograd_function():
            return super(torch.autograd.Function, cls).apply(*inputs)  # type: ignore[misc]

    @staticmethod
    def forward(ctx: Any, x: Tensor, op: Any, arguments: tuple[Any, ...], run: Any) -> Tensor:
        step, names, *rest = arguments
        ctx.op, ctx.arguments, ctx.shape = op, (step, _torch_cuts.linear(names), *rest), x.shape
        result: Tensor = run()
        return result

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        return ctx.op(tangents[0], *ctx.arguments)

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        if ctx.op is apply_op:
            return adjoint_op(grads[0], *ctx.arguments, ctx.shape), None, None, None
        return apply_op(grads[0], *ctx.arguments[:-1]), None, None, None


def _differentiate(op: Any, keys: torch.DispatchKeySet, x: Tensor, *arguments: Any) -> Any:
    if _is_exporting() and x.requires_grad and torch._C._functorch.is_gradtrackingtensor(x):
        raise NotImplementedError(
            "torch.export cannot trace the reverse mode of torch.func: its program would return a "
            "fake tensor. Export the function, and transform the exported module."
        )
    reverse_mode, forward_mode = torch.is_grad_enabled(), torch._C._is_fwd_grad_enabled()

    def run() -> Any:
        # `Movement.apply` turns both modes off, but any outer `torch.func` transform needs them.
        with (
            torch.set_grad_enabled(reverse_mode),
            _set_fwd_grad_enabled(forward_mode),
            torch._C._AutoDispatchBelowAutograd(),
        ):
            return op.redispatch(keys & torch._C._after_autograd_keyset, x, *arguments)

    return Movement.apply(x, op, arguments, run)


def _with_batch_axis(
    step: str, names: str, values: Sequence[int], rank: int
) -> tuple[str, str, Sequence[int]]:
    """The same operation on each of a stack of tensors that have `rank`."""
    if step in _torch_cuts.STEPS:
        return step, names, _torch_cuts.with_batch_axis(step, values)
    if step not in AXIS_STEPS:
        batch = "batch"
        while batch in step + names:
            batch += "0"
        return f"{batch} " + step.replace("->", f"-> {batch} "), names, values
    for axis in values:
        if not -rank <= axis < rank:
            raise IndexError(f"{step}: axis {axis} is out of range for rank {rank}")
    axes = [axis % rank + 1 for axis in values]
    return step, names, [0, *axes] if step == "permute" else axes


def _batch_apply(
    info: Any, dims: Any, x: Tensor, step: str, names: str, values: list[int]
) -> tuple[Tensor, int]:
    return apply_op(x.movedim(dims[0], 0), *_with_batch_axis(step, names, values, x.dim() - 1)), 0


def _batch_adjoint(
    info: Any, dims: Any, grad: Tensor, step: str, names: str, values: list[int], shape: list[int]
) -> tuple[Tensor, int]:
    operation = _with_batch_axis(step, names, values, len(shape))
    return adjoint_op(grad.movedim(dims[0], 0), *operation, [info.batch_size, *shape]), 0


def _register(name: str, op: Any, batch: Callable[..., Any]) -> None:
    library.impl(name, functools.partial(_differentiate, op), "Autograd", with_keyset=True)
    torch.library.register_vmap(op, batch, lib=library)


_register("apply", apply_op, _batch_apply)
_register("adjoint", adjoint_op, _batch_adjoint)
