"""Spells one ONNX operator as a link of a chain, if Reaxis gives the engine's own result for it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from graphs import Constants, Types, attributes
from numpy.typing import NDArray

Type = onnx.TensorProto
ARITHMETIC = {"Mul", "Div", "Add", "Sub"}
# Exporters write the limits of int32 or int64 for "to the end of the axis".
UNBOUNDED = 2**31 - 1
# They become part of the text that each run looks up.
MAX_VALUES = 16

SMALL = {Type.BOOL, Type.INT8, Type.UINT8, Type.INT16, Type.UINT16, Type.FLOAT16, Type.FLOAT}
NUMBERS = SMALL | {Type.INT32, Type.UINT32, Type.INT64, Type.UINT64, Type.DOUBLE}
# For each result, the sources that the engine too rounds once. To an integer it does not saturate.
CASTS = {Type.FLOAT16: SMALL, Type.FLOAT: NUMBERS, Type.DOUBLE: NUMBERS}


@dataclass(frozen=True)
class Link:
    node: onnx.NodeProto
    text: str
    # The value that holds its arguments, where only a run can tell them.
    operand: str | None = None
    source_index: int = 0

    @property
    def source(self) -> str:
        return str(self.node.input[self.source_index])

    @property
    def name(self) -> str:
        return self.text.partition("(")[0]


def spell(name: str, arguments: Iterable[int], values: Iterable[float] = ()) -> str:
    listed = ",".join(map(repr, values))
    return f"{name}({','.join(map(str, arguments))})" + (f"[{listed}]" if listed else "")


def array_of(name: str, constants: Constants) -> NDArray[Any] | None:
    if name not in constants or constants[name].data_location == Type.EXTERNAL:
        return None
    return np.asarray(onnx.numpy_helper.to_array(constants[name]))


def integers(
    node: onnx.NodeProto, index: int, constants: Constants, default: Iterable[int] | None = None
) -> list[int] | None:
    """Those of an input, or `default` if it is left out. None unless they are constants."""
    if index >= len(node.input) or not node.input[index]:
        return None if default is None else list(default)
    array = array_of(node.input[index], constants)
    return None if array is None else [int(number) for number in array.flat]


def dims_of(name: str, types: Types) -> Sequence[onnx.TensorShapeProto.Dimension]:
    """Empty if the rank is not known."""
    return list(types.get(name, onnx.TypeProto()).tensor_type.shape.dim)


def element_of(name: str, types: Types) -> int:
    return int(types.get(name, onnx.TypeProto()).tensor_type.elem_type)


def extent_of(name: str, axis: int, types: Types) -> int:
    """0 if it is not known."""
    dims = dims_of(name, types)
    return dims[axis].dim_value if -len(dims) <= axis < len(dims) else 0


def covers(start: int, end: int, step: int, extent: int) -> bool:
    """Whether a slice takes every index of an axis, forwards or backwards."""
    extents = [extent] if extent else [2, UNBOUNDED - 1]
    return abs(step) == 1 and all(range(n)[start:end:step] == range(n)[::step] for n in extents)


def slice_link(node: onnx.NodeProto, constants: Constants, types: Types) -> Link | None:
    starts, ends = integers(node, 1, constants), integers(node, 2, constants)
    if starts is None or ends is None:
        return None
    axes = integers(node, 3, constants, range(len(starts)))
    steps = integers(node, 4, constants, [1] * len(starts))
    if axes is None or steps is None or not len(starts) == len(ends) == len(axes) == len(steps):
        return None
    items = list(zip(axes, starts, ends, steps, strict=True))
    flipped = [axis for axis, *_, step in items if step < 0]
    if flipped and all(
        covers(start, end, step, extent_of(node.input[0], axis, types))
        for axis, start, end, step in items
    ):
        return Link(node, spell("Flip", flipped))
    return Link(node, spell("Slice", (number for item in items for number in item)))


def pad_link(node: onnx.NodeProto, constants: Constants, types: Types) -> Link | None:
    given, source = attributes(node), node.input[0]
    widths = integers(node, 1, constants, given.get("pads"))
    if widths is None or min(widths, default=0) < 0:
        return None
    count = len(widths) // 2
    axes = integers(node, 3, constants, range(count))
    if axes is None or 2 * len(axes) != len(widths):
        return None
    items = [item for item in zip(axes, widths, widths[count:], strict=False) if any(item[1:])]
    mode = given.get("mode", b"constant").decode()
    # The engine may reach further than once across an axis.
    if mode in ("reflect", "wrap") and any(
        max(sides) + (mode == "reflect") > extent_of(source, axis, types) for axis, *sides in items
    ):
        return None
    value: NDArray[Any] | None = np.array(given.get("value", 0.0))
    if len(node.input) > 2 and node.input[2]:
        value = array_of(node.input[2], constants)
    if value is None or value.size != 1 or not items:
        return None
    has_value = mode == "constant" and any(value.tobytes())
    if has_value and element_of(source, types) not in NUMBERS:
        return None
    name = "Pad" if mode == "constant" else f"Pad{mode.title()}"
    numbers = (number for item in items for number in item)
    return Link(node, spell(name, numbers, [1 * value.item()] if has_value else []))


def arithmetic_link(node: onnx.NodeProto, constants: Constants, types: Types) -> Link | None:
    """By one number, or one for each index of an axis."""
    index = int(node.input[0] in constants)
    source, values = node.input[index], array_of(node.input[1 - index], constants)
    if values is None or element_of(source, types) not in (Type.FLOAT, Type.DOUBLE):
        return None
    axes = [axis - values.ndim for axis, extent in enumerate(values.shape) if extent != 1]
    if (
        values.ndim > len(dims_of(source, types))
        or not 0 < values.size <= MAX_VALUES
        or any(extent_of(source, axis, types) != values.size for axis in axes)
        or len(axes) > 1
        or not np.isfinite(values).all()
        or (index == 1 and node.op_type == "Div")
    ):
        return None
    name = "SubFrom" if index == 1 and node.op_type == "Sub" else node.op_type
    return Link(node, spell(name, axes, values.ravel().tolist()), source_index=index)


def link_of(node: onnx.NodeProto, constants: Constants, types: Types) -> Link | None:
    given = attributes(node)
    name = node.op_type
    match name:
        case "Transpose":
            return Link(node, spell(name, given.get("perm", [])))
        case "DepthToSpace" | "SpaceToDepth":
            name += given.get("mode", b"DCR").decode()
            return Link(node, spell(name, [given["blocksize"]]))
        case "Flatten":
            return Link(node, spell(name, [given.get("axis", 1)]))
        case "Slice":
            return slice_link(node, constants, types)
        case "Pad":
            return pad_link(node, constants, types)
        case "Cast":
            is_same = element_of(node.input[0], types) in CASTS.get(given["to"], ())
            return Link(node, spell(name, [given["to"]])) if is_same else None
        case _ if name in ARITHMETIC:
            return arithmetic_link(node, constants, types)
    name += "AllowZero" if given.get("allowzero") else ""
    arguments = integers(node, 1, constants, given.get("axes", given.get("shape", [])))
    if arguments is None:
        return Link(node, f"{name}(?)", node.input[1])
    return Link(node, spell(name, arguments))
