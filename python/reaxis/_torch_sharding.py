"""The operators on a DTensor. Each rank moves its own shard wherever the sharded axis survives.

`register_sharding` will not do: it hands the local call the same arguments, and a reshape or an
adjoint has the extents of the whole tensor among them.
"""

import functools
import math
from typing import Any

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor, Replicate, Shard
from torch.distributed.tensor._dtensor_spec import DTensorSpec, TensorMeta

from reaxis import _torch_operators as operators
from reaxis import _torch_trace
from reaxis._torch_trace import Step, Trace

# These neither round nor add a constant, so they may come before a sum across ranks.
_ONLY_MOVE = ("permute", "flip", "reshape", "slice", "unslice", "roll", "broadcast", "repeat")


def _after_reshape(axis: int, before: list[int], after: list[int], parts: int) -> int | None:
    """The axis that starts where `axis` did, if that is cut in the same places."""
    for new, extent in enumerate(after):
        if math.prod(after[:new]) == math.prod(before[:axis]) and extent > 1:
            is_even = extent % parts == 0 and before[axis] % parts == 0
            return new if is_even or extent == before[axis] else None
    return None


def _after(step: Step, axis: int, before: list[int], after: list[int], parts: int) -> int | None:
    """Where `axis` is after `step`, unless a shard would need elements of another."""
    match step.name:
        case "permute":
            return step.axes().index(axis)
        case "reshape":
            return _after_reshape(axis, before, after, parts)
        case "slice":
            dropped = sum(":" not in item for item in step.arguments[:axis])
            return axis - dropped if step.arguments[axis] == ":" else None
        case "unslice":
            kept = [new for new, item in enumerate(step.arguments[1:]) if ":" in item]
            return kept[axis] if step.arguments[1 + kept[axis]] == ":" else None
        case "broadcast":
            new = axis + len(after) - len(before)
            return new if after[new] == before[axis] else None
        case "repeat" if axis in step.axes():
            return axis if before[axis] % parts == 0 else None
        case "sum" if axis not in step.axes():
            return axis - sum(other < axis for other in step.axes())
    return None if axis in step.axes() or after[axis] != before[axis] else axis


def _path(trace: Trace, axis: int, parts: int) -> list[int] | None:
    """Where `axis` is before the first step, and after each."""
    path = [axis]
    for step, before, after in zip(trace.steps, trace.shapes, trace.shapes[1:], strict=False):
        following = _after(step, path[-1], before, after, parts)
        if following is None:
            return None
        path.append(following)
    return path


def _local_steps(trace: Trace, paths: dict[int, list[int]], local_shape: torch.Size) -> str:
    """The steps, with the extents of one shard for those of the whole tensor."""
    steps = []
    for number, step in enumerate(trace.steps, 1):
        shape = list(trace.shapes[number])
        for axis, path in paths.items():
            shape[path[number]] = shape[path[number]] * local_shape[axis] // trace.shapes[0][axis]
        extents = list(map(str, shape))
        if step.name in ("reshape", "broadcast"):
            step = Step(step.name, extents)
        elif step.name == "unslice" or step.keyword("to"):
            name = "to=" if step.keyword("to") else ""
            step = Step(step.name, [f"{name}({','.join(extents)})", *step.arguments[1:]])
        steps.append(str(step))
    return " ".join(steps or ["flip()"])


def _run_sharded(is_adjoint: bool, _op: Any, arguments: Any, _keywords: Any) -> Tensor:
    x, request, *rest = arguments
    values, operands, *forward_type = rest or ([], [])
    names = sorted(set(_torch_trace.OPERAND.findall(request)))
    whole = [each.full_tensor() if isinstance(each, DTensor) else each for each in operands]
    if not isinstance(x, DTensor):
        raise TypeError("an operand is a DTensor, and so the tensor must be one too")
    shape, dtype = forward_type if is_adjoint else (x.shape, x.dtype)
    numbers = tuple(map(int, values)), dtype, tuple(map(int, shape))
    text = _torch_trace.operation(request, *numbers, is_adjoint).text
    try:
        trace = _torch_trace.follow_printed(text, x.dtype, list(map(int, x.shape)))
    except _torch_trace.UnfollowedError:
        raise NotImplementedError(f"{text!r} has no rule for a DTensor") from None

    mesh = x.device_mesh
    axes = [each.dim if type(each) is Shard else None for each in x.placements]
    paths = {}
    for axis in {axis for axis in axes if axis is not None and 0 not in x.shape}:
        parts = math.prod(mesh.size(dim) for dim in range(mesh.ndim) if axes[dim] == axis)
        if path := _path(trace, axis, parts):
            paths[axis] = path
    only_moves = all(step.name in _ONLY_MOVE for step in trace.steps)
    placements = [
        each if axis in paths or (only_moves and each.is_partial("sum")) else Replicate()
        for each, axis in zip(x.placements, axes, strict=True)
    ]
    local = (
        x if placements == list(x.placements) else x.redistribute(mesh, placements)
    )._local_tensor

    steps = _local_steps(trace, paths, local.shape)
    used = set(_torch_trace.OPERAND.findall(steps))
    needed = [operand for name, operand in zip(names, whole, strict=True) if name in used]
    result = operators.direct_run_op(local, steps, [], needed)
    meta = torch.empty(trace.shapes[-1], device="meta")
    spec = DTensorSpec(
        mesh,
        tuple(Shard(paths[each.dim][-1]) if type(each) is Shard else each for each in placements),
        TensorMeta(meta.shape, meta.stride(), result.dtype),
    )
    return DTensor(result, spec, requires_grad=False)


for _op, _is_adjoint in (
    (operators.run_op, False),
    (operators.direct_run_op, False),
    (operators.plain_run_op, False),
    (operators.adjoint_op, True),
    (operators.direct_adjoint_op, True),
):
    _rule = functools.partial(_run_sharded, _is_adjoint)
    DTensor._op_dispatcher._custom_op_handlers[_op] = _rule
