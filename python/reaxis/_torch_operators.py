"""The two operators of `torch.library`, each the other's gradient, and what they compute.

Saved programs name them, so their schemas never change. `step` is the name of a step whose axes are
`values`, or an einops pattern in which the axes `names` have those sizes, or one of `_torch_cuts`.
"""

import functools
from collections.abc import Sequence
from operator import index
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined, unused-ignore]

from reaxis import _arrays, _core, _dlpack, _patterns, _steps, _torch_cuts

library = torch.library.Library("reaxis", "DEF")
library.define(
    "apply(Tensor x, str step, str names, SymInt[] values) -> Tensor",
    tags=[torch.Tag.pt2_compliant_tag],
)
library.define(
    "adjoint(Tensor grad, str step, str names, SymInt[] values, SymInt[] shape) -> Tensor",
    tags=[torch.Tag.pt2_compliant_tag],
)
apply_op = torch.ops.reaxis.apply.default
adjoint_op = torch.ops.reaxis.adjoint.default

AXIS_STEPS = ("permute", "transpose", "flip")
# DLPack has no code for PyTorch's types of uninterpreted bits.
_INTEGER_FOR_BITS = {
    torch.bits1x8: torch.int8,
    torch.bits2x4: torch.int8,
    torch.bits4x2: torch.int8,
    torch.bits8: torch.int8,
    torch.bits16: torch.int16,
}


def _step_text(step: str, names: str, values: Sequence[int]) -> str:
    if step in AXIS_STEPS:
        return _steps.with_axes(step, tuple(map(index, values)))
    if step in _torch_cuts.STEPS:
        return _torch_cuts.text(step, names, list(map(index, values)))
    return _steps.rearrange(step, tuple(names.split()), tuple(values))


@functools.lru_cache(maxsize=1024)
def _adjoint_text(steps: str, shape: tuple[int, ...]) -> str:
    """The adjoint of a movement is the same for every type. Its text follows that type."""
    forward = _core.Plan(f"f32[{','.join(map(str, shape))}] {steps}", backend="generic")
    return forward.adjoint().request.partition("]")[2] or "flip()"


@functools.lru_cache(maxsize=256)
def _typed_plan(request: str, threads: int) -> _core.Plan:
    return _core.Plan(request, threads=threads, mode="background")


def _elements(x: Tensor) -> NDArray[Any]:
    exportable = x.view(_INTEGER_FOR_BITS[x.dtype]) if x.dtype in _INTEGER_FOR_BITS else x
    return _core.view_capsule(to_dlpack(exportable))[0]


def _move(x: Tensor, steps: str, shape: Sequence[int], *, computes: bool = False) -> Tensor:
    if not x.is_cpu or x.layout != torch.strided:
        raise ValueError(f"Reaxis needs a dense CPU tensor, not a {x.layout} one on {x.device}")
    _dlpack.check_pytorch(x)
    out = x.new_empty(shape)
    if computes:
        array = _arrays.as_array(x.detach())
        strides = ",".join(map(str, array.strides))
        request = f"{_arrays.type_name(array.dtype)}{list(array.shape)}{{{strides}}} {steps}"
        _typed_plan(request, torch.get_num_threads())(array, out=out)
    else:
        _core.move(_elements(x), steps, shape, _elements(out), torch.get_num_threads())
    return out


def _output_shape(step: str, names: str, values: list[int], x: Tensor) -> tuple[int, ...]:
    return _steps.output_shape(_step_text(step, _torch_cuts.linear(names), values), tuple(x.shape))


def _run_apply(x: Tensor, step: str, names: str, values: list[int]) -> Tensor:
    steps = _step_text(step, names, values)
    return _move(
        x, steps, _output_shape(step, names, values, x), computes=names != _torch_cuts.linear(names)
    )


def _run_adjoint(
    grad: Tensor, step: str, names: str, values: list[int], shape: list[int]
) -> Tensor:
    steps = _adjoint_text(_step_text(step, _torch_cuts.linear(names), values), tuple(shape))
    return _move(grad, steps, shape, computes="sum(" in steps or "unpad(" in steps)


def _fake_apply(x: Tensor, step: str, names: str, values: list[int]) -> Tensor:
    if step in _torch_cuts.STEPS:
        return x.new_empty(_torch_cuts.output_shape(step, values, x.shape))
    if step not in AXIS_STEPS:
        sizes = dict(zip(names.split(), values, strict=True))
        return x.new_empty(_patterns.output_shape(step, x.shape, sizes))
    # With each axis as long as its own number, the output's shape tells where each one went.
    order = _steps.output_shape(_step_text(step, names, values), tuple(range(x.dim())))
    return x.new_empty([x.shape[axis] for axis in order])


def _fake_adjoint(
    grad: Tensor, step: str, names: str, values: list[int], shape: list[int]
) -> Tensor:
    return grad.new_empty(shape)


for _name, _run, _fake in (
    ("reaxis::apply", _run_apply, _fake_apply),
    ("reaxis::adjoint", _run_adjoint, _fake_adjoint),
):
    torch.library.impl(_name, "CompositeExplicitAutograd", _run, lib=library)
    torch.library.register_fake(_name, _fake, lib=library)
