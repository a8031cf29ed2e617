"""ONNX's own node tests for five operators, each translated to a request."""

import functools
import importlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
import pytest
from arrays import Array
from onnx.backend.test.case import node as node_cases
from steps_chain import listed
from steps_elements import FOUR_BIT, INTEGERS, element_of, unpack
from steps_guarded import stored

from reaxis import Plan

Translation = tuple[str, dict[str, Array]]


def slice_steps(
    x: Array, starts: Array, ends: Array, axes: Array | None = None, steps: Array | None = None
) -> Translation:
    index = [":"] * x.ndim
    for i, (start, end) in enumerate(zip(starts, ends, strict=True)):
        index[i if axes is None else axes[i]] = f"{start}:{end}:{1 if steps is None else steps[i]}"
    return f"slice({listed(index)})", {}


def pad_steps(
    x: Array,
    pads: Array,
    value: Array | None = None,
    axes: Array | None = None,
    *,
    mode: bytes = b"constant",
) -> Translation:
    widths = np.zeros((x.ndim, 2), int)
    widths[slice(None) if axes is None else axes] = pads.reshape(2, -1).T
    pairs = listed(f"({listed(pair)})" for pair in widths.clip(min=0))
    # A negative width cuts. It may cut into a constant border, while a mode copies what is left.
    cut = listed(f"{-before}:{after or ''}" for before, after in widths.clip(max=0))
    if mode == b"constant":
        return f"pad({pairs}, value={0 if value is None else value.item()}) slice({cut})", {}
    return f"slice({cut}) pad({pairs}, mode={mode.decode()})", {}


def expand_steps(x: Array, shape: Array) -> Translation:
    return f"broadcast({listed(np.broadcast_shapes(x.shape, tuple(shape)))})", {}


def quantised(
    template: str, x: Array, scale: Array, zero: Array | None, axis: int, block_size: int
) -> Translation:
    """In `template`, `{0}` stands where the axes of an operand go."""
    zero = np.zeros(scale.shape) if zero is None else zero
    operands = {"scale": scale.astype("f4"), "zero": zero.astype("f4")}
    if block_size:
        blocks = [*x.shape[:axis], -1, block_size, *x.shape[axis + 1 :]]
        axes = listed(a for a in range(len(blocks)) if a != axis + 1)
        steps = template.format(f", axis=({axes})")
        return f"reshape({listed(blocks)}) {steps} reshape({listed(x.shape)})", operands
    if scale.size == 1:
        return template.format(""), {name: values.reshape(()) for name, values in operands.items()}
    return template.format(f", axis={axis}"), operands


def quantize_steps(
    x: Array,
    scale: Array,
    zero: Array | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = onnx.TensorProto.UINT8,
) -> Translation:
    like = np.zeros(0, onnx.helper.tensor_dtype_to_np_dtype(output_dtype)) if zero is None else zero
    rounding = "round()" if element_of(like) in INTEGERS else ""
    template = f"divide($scale{{0}}) {rounding} offset($zero{{0}}) cast({like.dtype.name})"
    return quantised(template, x, scale, zero, axis, block_size)


def dequantize_steps(
    x: Array, scale: Array, zero: Array | None = None, *, axis: int = 1, block_size: int = 0
) -> Translation:
    template = f"cast(f32) normalize(mean=$zero{{0}}) scale($scale{{0}}) cast({scale.dtype.name})"
    return quantised(template, x, scale, zero, axis, block_size)


# With the number of cases that can be expressed. A later ONNX may have more.
OPERATORS: dict[str, tuple[Callable[..., Translation], int]] = {
    "Slice": (slice_steps, 8),
    "Pad": (pad_steps, 11),
    "Expand": (expand_steps, 2),
    "QuantizeLinear": (quantize_steps, 11),
    "DequantizeLinear": (dequantize_steps, 12),
}

INEXPRESSIBLE = {
    "test_quantizelinear_int2": "there is no type of 2 bits",
    "test_quantizelinear_uint2": "there is no type of 2 bits",
    "test_dequantizelinear_int2": "there is no type of 2 bits",
    "test_dequantizelinear_uint2": "there is no type of 2 bits",
}


@functools.cache
def cases_of(operator: str) -> list[Any]:
    """Importing a module registers its cases. `collect_testcases` would import some hundreds."""
    importlib.import_module(f"{node_cases.__name__}.{operator.lower()}")
    return [
        case
        for case in node_cases._NodeTestCases
        if [node.op_type for node in case.model.graph.node] == [operator]
    ]


def as_array(value: Any) -> Array:
    is_proto = isinstance(value, onnx.TensorProto)
    return np.asarray(onnx.numpy_helper.to_array(value) if is_proto else value)


def check_case(case: Any, translate: Callable[..., Translation], backend: Any) -> None:
    (node,), ((inputs, (output,)),) = case.model.graph.node, case.data_sets
    given = map(as_array, inputs)
    x, *others = (next(given) if name else None for name in node.input)
    assert x is not None
    attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
    steps, operands = translate(x, *others, **attributes)

    plan = Plan(f"{x.dtype.name}[{listed(x.shape)}] {steps}", backend=backend)
    found, expected = plan(stored(np.array(x, order="C")), operands=operands), as_array(output)
    if element_of(expected) in FOUR_BIT:
        assert found.shape == (math.ceil(expected.size / 2),), case.name
        found = unpack(found, element_of(expected), expected.shape)
    assert found.dtype == expected.dtype, case.name
    np.testing.assert_array_equal(found.astype("f8"), expected.astype("f8"), case.name, strict=True)


@pytest.mark.parametrize("operator", OPERATORS)
def test_node_cases(operator: str) -> None:
    translate, count = OPERATORS[operator]
    cases = [case for case in cases_of(operator) if case.name not in INEXPRESSIBLE]
    assert len(cases) >= count
    for case in cases:
        check_case(case, translate, "generic")
    check_case(cases[-1], translate, "mlir")
