"""How the operators are differentiated and batched.

The rules belong to the operators, as those of PyTorch's own do. So they hold wherever an operator
turns up, also in a compiled graph or an exported program, which keep no Python around it.
`torch.library.register_autograd` will not do: `torch.func.grad` refuses its rule, and forward mode
passes it by and gives zeros.
"""

import functools
import importlib
import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd.forward_ad import _set_fwd_grad_enabled

from reaxis import _torch_trace
from reaxis._torch_operators import adjoint_op, explain, library, run_op
from reaxis._torch_trace import LINEAR, Size, Step

_is_exporting = getattr(torch.compiler, "is_exporting", bool)  # PyTorch 2.6 cannot tell.


def meet_subclass() -> None:
    """The rule for a DTensor is slow to import, and so waits until there may be one."""
    if "torch.distributed.tensor" in sys.modules:
        importlib.import_module("reaxis._torch_sharding")


class Movement(torch.autograd.Function):
    """An affine operator for one level of differentiation. The dispatcher visits the others."""

    @classmethod
    def apply(cls, *inputs: Any) -> Any:
        # `Function.apply` would start again from the first transform of `torch.func`.
        with enable_single_level_autograd_function():
            return super(torch.autograd.Function, cls).apply(*inputs)  # type: ignore[misc]

    @staticmethod
    def forward(ctx: Any, x: Tensor, op: Any, arguments: tuple[Any, ...], run: Any) -> Tensor:
        ctx.request, ctx.values, operands, *ctx.forward_type = arguments
        ctx.save_for_backward(*operands)
        ctx.save_for_forward(*operands)
        ctx.op, ctx.type = op, (x.shape, x.dtype)
        result: Tensor = run()
        return result

    @staticmethod
    def _linear_part(ctx: Any, x: Tensor) -> Any:
        request = ctx.request
        if re.search(r"offset|normalize|value|round|clip|bitcast|cast\W*[iu]", request.lower()):
            request = request.removesuffix(LINEAR) + LINEAR
        return run_op(x, request, ctx.values, list(ctx.saved_tensors))

    @staticmethod
    def _adjoint(ctx: Any, grad: Tensor, shape: Sequence[Size], dtype: torch.dtype) -> Any:
        return adjoint_op(grad, ctx.request, ctx.values, list(ctx.saved_tensors), shape, dtype)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        if ctx.op is run_op:
            return Movement._linear_part(ctx, tangents[0])
        return Movement._adjoint(ctx, tangents[0], *ctx.forward_type)

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        if ctx.op is run_op:
            return Movement._adjoint(ctx, grads[0], *ctx.type), None, None, None
        return Movement._linear_part(ctx, grads[0]), None, None, None


def _differentiate(op: Any, keys: torch.DispatchKeySet, x: Tensor, *arguments: Any) -> Any:
    if type(x) is not Tensor:
        meet_subclass()
    if _is_exporting() and x.requires_grad and torch._C._functorch.is_gradtrackingtensor(x):
        raise NotImplementedError(
            "torch.export cannot trace the reverse mode of torch.func: its program would return a "
            "fake tensor. Export the function, and transform the exported module."
        )
    reverse_mode, forward_mode = torch.is_grad_enabled(), torch._C._is_fwd_grad_enabled()
    if reverse_mode and any(operand.requires_grad for operand in arguments[2]):
        raise ValueError("an operand gets no gradient, and this one requires it; detach it")

    def run() -> Any:
        try:
            # `Movement.apply` turns both modes off, but outer `torch.func` transforms need them.
            with (
                torch.set_grad_enabled(reverse_mode),
                _set_fwd_grad_enabled(forward_mode),
                torch._C._AutoDispatchBelowAutograd(),
            ):
                return op.redispatch(keys & torch._C._after_autograd_keyset, x, *arguments)
        except RuntimeError as error:
            explain(error, x, *arguments)
            raise

    return Movement.apply(x, op, arguments, run)


def _with_batch_axis(step: Step, rank: int, batch: str) -> Iterator[Step]:
    """What does `step` to each of a stack of tensors that have `rank`."""

    def shifted(text: str) -> str:
        if text.startswith("to=("):
            return text.replace("(", "(-1,")
        if step.name in ("permute", "flip") or text.startswith("axis="):
            return re.sub(r"\d+", lambda axis: str(int(axis[0]) + 1), text)
        return text

    arguments = list(map(shifted, step.arguments))
    match step.name:
        case "permute":
            arguments.insert(0, "0")
        case "slice":
            arguments.insert(0, ":")
        case "reshape":
            arguments.insert(0, batch)
        case "broadcast":
            yield Step("slice", [":", *["None"] * (len(arguments) - rank), "..."])
            arguments.insert(0, batch)
        case "unslice":
            arguments[:1] = [arguments[0].replace("(", f"({batch},"), ":"]
        case "pad" | "unpad" if not step.keyword("to"):
            arguments.insert(0, "(0,0)")
        case "rearrange":
            name = "batch"
            while name in str(step):
                name += "0"
            arguments[0] = f"'{name} " + arguments[0][1:].replace("->", f"-> {name} ")
    yield Step(step.name, arguments)


def _batched(
    info: Any, dims: Any, request: str, values: list[Size], dtype: torch.dtype, shape: list[Size]
) -> tuple[str, list[Size]]:
    if any(dim is not None for dim in dims[3] or ()):
        raise NotImplementedError("vmap cannot map over an operand; give it an axis in the request")
    try:
        trace = _torch_trace.follow(request, values, dtype, shape)
    except _torch_trace.UnfollowedError:
        _torch_trace.specialised(request, values, dtype, shape)
        raise NotImplementedError(f"vmap cannot add an axis to {request!r}") from None
    batch = trace.spell(info.batch_size)
    steps = [
        str(each)
        for step, before in zip(trace.steps, trace.shapes, strict=False)
        for each in _with_batch_axis(step, len(before), batch)
    ]
    return " ".join(steps or ["flip()"]) + LINEAR * request.endswith(LINEAR), trace.values


def _batch_run(
    info: Any, dims: Any, x: Tensor, request: str, values: list[Size], operands: list[Tensor]
) -> tuple[Tensor, int]:
    stack = x.movedim(dims[0] or 0, 0)
    batched = _batched(info, dims, request, values, x.dtype, list(stack.shape[1:]))
    return run_op(stack, *batched, operands), 0


def _batch_adjoint(info: Any, dims: Any, grad: Tensor, *arguments: Any) -> tuple[Tensor, int]:
    request, values, operands, shape, dtype = arguments
    batched = _batched(info, dims, request, values, dtype, shape)
    stack = grad.movedim(dims[0], 0)
    return adjoint_op(stack, *batched, operands, [info.batch_size, *shape], dtype), 0


for _name, _op, _batch in (
    ("run", run_op, _batch_run),
    ("run_adjoint", adjoint_op, _batch_adjoint),
):
    library.impl(_name, functools.partial(_differentiate, _op), "Autograd", with_keyset=True)
    torch.library.register_vmap(_op, _batch, lib=library)
