"""Finds the chains of layout operators in a graph, and makes one node of each."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import onnx
from graphs import (
    VIEWS,
    Constants,
    Place,
    Types,
    all_graphs,
    attributes,
    inner_graphs,
    is_standard,
    is_variable,
    keep_only,
    uses,
)
from spares import find_spares

DOMAIN = "ai.reaxis"
MOVERS = {"Transpose", "DepthToSpace", "SpaceToDepth", "Slice"}
ELEMENT_TYPES = {
    onnx.TensorProto.DataType.Value(name)
    for family in (
        "BOOL INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 FLOAT16 BFLOAT16 FLOAT DOUBLE",
        "FLOAT8E4M3FN FLOAT8E4M3FNUZ FLOAT8E5M2 FLOAT8E5M2FNUZ",
    )
    for name in family.split()
}
# An operator takes up to three of a request's 256 steps.
MAX_CHAIN = 80
MAX_RANK = 64
# Exporters write the limits of int32 or int64 for "to the end of the axis".
UNBOUNDED = 2**31 - 1


@dataclass(frozen=True)
class Findings:
    """What the engine makes of one graph."""

    types: Types
    # For each output of a layout operator that it still runs, that operator's type and input.
    survivors: Mapping[str, tuple[str, str]]


@dataclass(frozen=True)
class Link:
    node: onnx.NodeProto
    text: str
    # The value that holds its arguments, where only a run can tell them.
    operand: str | None = None


def is_layout(node: onnx.NodeProto) -> bool:
    return is_standard(node) and node.op_type in MOVERS | VIEWS


def spell(name: str, arguments: Iterable[int]) -> str:
    return f"{name}({','.join(map(str, arguments))})"


def constant(name: str, constants: Constants) -> list[int] | None:
    if name not in constants or constants[name].data_location == onnx.TensorProto.EXTERNAL:
        return None
    return [int(number) for number in onnx.numpy_helper.to_array(constants[name]).flat]


def dims_of(name: str, types: Types) -> Sequence[onnx.TensorShapeProto.Dimension]:
    """Empty if the rank is not known."""
    return list(types.get(name, onnx.TypeProto()).tensor_type.shape.dim)


def covers(start: int, end: int, step: int, extent: int) -> bool:
    """Whether a slice takes every index of an axis, forwards or backwards."""
    return range(extent)[start:end:step] == range(extent)[:: 1 if step > 0 else -1]


def reversed_axes(node: onnx.NodeProto, constants: Constants, types: Types) -> list[int]:
    """The axes that a Slice reverses, if it does nothing else."""
    if len(node.input) < 5:
        return []
    starts, ends, axes, steps = (constant(name, constants) for name in node.input[1:])
    if starts is not None and not node.input[3]:
        axes = list(range(len(starts)))
    if starts is None or ends is None or axes is None or steps is None:
        return []
    if not len(starts) == len(ends) == len(axes) == len(steps):
        return []
    dims = dims_of(node.input[0], types)
    for start, end, axis, step in zip(starts, ends, axes, steps, strict=True):
        if -len(dims) <= axis < len(dims) and dims[axis].dim_value > 0:
            extents = [dims[axis].dim_value]
        else:
            extents = [2, UNBOUNDED - 1]
        if abs(step) != 1 or not all(covers(start, end, step, extent) for extent in extents):
            return []
    return [axis for axis, step in zip(axes, steps, strict=True) if step < 0]


def link_of(node: onnx.NodeProto, constants: Constants, types: Types) -> Link | None:
    given = attributes(node)
    name = node.op_type
    match name:
        case "Transpose":
            return Link(node, spell(name, given.get("perm", [])))
        case "DepthToSpace" | "SpaceToDepth":
            name += given.get("mode", b"DCR").decode()
            return Link(node, spell(name, [given["blocksize"]]))
        case "Slice":
            axes = reversed_axes(node, constants, types)
            return Link(node, spell("Flip", axes)) if axes else None
        case "Flatten":
            return Link(node, spell(name, [given.get("axis", 1)]))
    name += "AllowZero" if given.get("allowzero") else ""
    if len(node.input) < 2 or not node.input[1]:
        return Link(node, spell(name, given.get("axes", given.get("shape", []))))
    if (arguments := constant(node.input[1], constants)) is not None:
        return Link(node, spell(name, arguments))
    return Link(node, f"{name}(?)", node.input[1])


def find_chains(
    graph: onnx.GraphProto, constants: Constants, findings: Findings
) -> list[list[Link]]:
    """The longest runs in which nothing but the next operator reads a result."""
    readers = Counter(uses(graph))
    by_output: dict[str, list[Link]] = {}
    for node in filter(is_layout, graph.node):
        source, result = node.input[0], node.output[0]
        if findings.survivors.get(result) != (node.op_type, source):
            continue
        if findings.types[result].tensor_type.elem_type not in ELEMENT_TYPES:
            continue
        if max(len(dims_of(name, findings.types)) for name in (source, result)) > MAX_RANK:
            continue
        if link := link_of(node, constants, findings.types):
            joins = readers[source] == 1 and len(by_output.get(source, [])) < MAX_CHAIN
            by_output[result] = [*(by_output.pop(source, []) if joins else []), link]
    return [
        chain for chain in by_output.values() if any(link.node.op_type in MOVERS for link in chain)
    ]


def text_of(chain: list[Link]) -> str:
    return " ".join(link.text for link in chain)


def fused(chain: list[Link], spare: str | None) -> onnx.NodeProto:
    inputs = (chain[0].node.input[0], spare, *(link.operand for link in chain))
    return onnx.helper.make_node(
        "LayoutInto" if spare else "Layout",
        [name for name in inputs if name],
        chain[-1].node.output,
        name=next(link.node.name for link in chain if link.node.op_type in MOVERS),
        domain=DOMAIN,
        chain=text_of(chain),
    )


def state_type(graph: onnx.GraphProto, name: str, inferred: onnx.TypeProto) -> None:
    """Leaves out placeholders, since the engine shares memory between shapes that read the same."""
    stated = graph.value_info.add(name=name).type
    stated.CopyFrom(inferred)
    for dim in stated.tensor_type.shape.dim:
        if not is_variable(dim.dim_param):
            dim.ClearField("dim_param")


def replace(
    graph: onnx.GraphProto, chains: list[list[Link]], constants: Constants, types: Types
) -> None:
    spares = find_spares(graph, constants, types, {chain[-1].node.output[0] for chain in chains})
    replacements = {}
    for chain in chains:
        spare = spares.get(chain[0].node.input[0])
        spares = {name: other for name, other in spares.items() if other != spare}
        replacements[chain[-1].node.output[0]] = fused(chain, spare)
    absorbed = {link.node.output[0] for chain in chains for link in chain[:-1]}
    for index in reversed(range(len(graph.node))):
        result = next(iter(graph.node[index].output), "")
        if result in absorbed:
            del graph.node[index]
        elif result in replacements:
            graph.node[index].CopyFrom(replacements[result])

    # Nothing can infer the shape that a custom operator gives, so the model states it.
    stated = {value.name for value in graph.value_info} - absorbed - replacements.keys()
    keep_only(graph.value_info, stated)
    outputs = {value.name for value in graph.output}
    for name in replacements:
        if name not in outputs:
            state_type(graph, name, types[name])


def fuse_graph(
    graph: onnx.GraphProto, place: Place, outer: Constants, findings: Mapping[Place, Findings]
) -> list[str]:
    # An initializer that is also an input is only a default.
    inputs = {value.name for value in graph.input}
    visible = {**outer, **{tensor.name: tensor for tensor in graph.initializer}}
    constants = {name: tensor for name, tensor in visible.items() if name not in inputs}
    texts: list[str] = []
    for inner_place, inner in inner_graphs(graph, place):
        texts += fuse_graph(inner, inner_place, constants, findings)
    if place in findings:
        chains = find_chains(graph, constants, findings[place])
        texts += map(text_of, chains)
        replace(graph, chains, constants, findings[place].types)
    return texts


def fuse(model: onnx.ModelProto, findings: Mapping[Place, Findings]) -> list[str]:
    """Rewrites `model` in place, and returns the text of each chain."""
    texts = fuse_graph(model.graph, (), {}, findings)
    for _, graph in all_graphs(model.graph):
        keep_only(graph.initializer, {*uses(graph), *(value.name for value in graph.input)})
    if texts:
        model.opset_import.add(domain=DOMAIN, version=1)
    return texts
