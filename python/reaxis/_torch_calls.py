"""The way from a function or a plan to an operator. All of it is traced by `torch.compile`."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C import _are_functorch_transforms_active, _len_torch_dispatch_stack
from torch.autograd import forward_ad
from torch.compiler import is_compiling

from reaxis import _core, _torch_rules
from reaxis._core import Plan
from reaxis._torch_operators import explain, plain_run_op, run_op
from reaxis._torch_trace import OPERAND

_run_plainly: Callable[[Tensor, str], Tensor] = plain_run_op._op
_filled = functools.lru_cache(maxsize=1024)(_core.fill_in)
_call_on_arrays = Plan.__call__


def check(x: Tensor) -> None:
    if not torch.overrides.is_tensor_like(x):
        raise TypeError(f"reaxis.torch takes a tensor, not {type(x).__name__}")


def run(x: Tensor, request: str, values: Sequence[int], operands: Sequence[Tensor] = ()) -> Tensor:
    """A call that nothing differentiates or records goes straight to C++."""
    result: Tensor
    if is_compiling():
        result = run_op(x, request, list(values), list(operands))
    elif (
        type(x) is not Tensor
        or operands
        or (x.requires_grad and torch.is_grad_enabled())
        or forward_ad._current_level >= 0
        or _are_functorch_transforms_active()
        or _len_torch_dispatch_stack()
    ):
        check(x)
        _torch_rules.meet_subclass()
        result = run_op(x, request, list(values), list(operands))
    else:
        try:
            result = _run_plainly(x, _filled(request, tuple(values)))
        except RuntimeError as error:
            explain(error, x, request, values, operands)
            raise
    return result


def in_order(request: str, operands: Mapping[str, Any]) -> list[Tensor]:
    """As the operators take them."""
    names = sorted(set(OPERAND.findall(request))) if "$" in request else []
    for name in names:
        if name not in operands:
            raise ValueError(f"operands= does not give ${name}")
    for name in operands:
        if name not in names:
            raise ValueError(f"operands= gives {name!r}, which is not in the request")
    return [torch.as_tensor(operands[name]) for name in names]


def request_of(plan: Plan) -> str:
    """Without its strides, since tensors have their own."""
    if not isinstance(plan, Plan):
        raise TypeError(f"expected request text or a Plan, not {type(plan).__name__}")
    if not plan._writes_anew:
        raise ValueError("PyTorch cannot record a plan that accumulates, or works in place")
    return re.sub(r"(into)?\{[^}]*\}", "", plan.request)


@functools.wraps(_call_on_arrays, assigned=("__name__", "__doc__"))
def _call_plan(plan: Plan, x: Any, **options: Any) -> Any:
    if not is_compiling():
        return _call_on_arrays(plan, x, **options)
    out, operands = options.pop("out", None), options.pop("operands", None)
    for name, value in options.items():
        if value != (1 if name == "alpha" else None):
            raise ValueError(f"PyTorch cannot record a plan's {name}=; put it in the request")
    request = request_of(plan)
    result = run(torch.as_tensor(x), request, (), in_order(request, operands or {}))
    if out is not None:
        torch.as_tensor(out).copy_(result)
        return out
    # As in a call that is not traced, where that can be had.
    return result.numpy() if torch.compiler.is_dynamo_compiling() and result.is_cpu else result


# torch.compile cannot see into the extension module.
Plan.__call__ = _call_plan  # type: ignore[method-assign, assignment]
