"""Finds the chains of layout operators in a graph, and makes one node of each."""

from collections import Counter
from collections.abc import Mapping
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
from links import ARITHMETIC, Link, dims_of, element_of, link_of
from spares import find_spares

DOMAIN = "ai.reaxis"
# The engine is slow at these. The other passes are worth taking only where one fewer is left.
MOVERS = {"Transpose", "DepthToSpace", "SpaceToDepth"}
PASSES = MOVERS | ARITHMETIC | {"Slice", "Pad", "Expand", "Cast"}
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


@dataclass(frozen=True)
class Findings:
    """What the engine makes of one graph."""

    types: Types
    # For each output of a layout operator that it still runs, that operator's type and input.
    survivors: Mapping[str, tuple[str, str]]


def is_layout(node: onnx.NodeProto) -> bool:
    return is_standard(node) and node.op_type in PASSES | VIEWS


def is_worth_a_node(chain: list[Link], types: Types) -> bool:
    if any(link.node.op_type in MOVERS or link.name == "Flip" for link in chain):
        return True
    computes_a_shape = element_of(chain[0].source, types) == onnx.TensorProto.INT64
    return sum(link.node.op_type in PASSES for link in chain) > 1 and not computes_a_shape


def find_chains(
    graph: onnx.GraphProto, constants: Constants, findings: Findings
) -> list[list[Link]]:
    """The longest runs in which nothing but the next operator reads a result."""
    readers = Counter(uses(graph))
    by_output: dict[str, list[Link]] = {}
    products = {node.output[0] for node in graph.node if node.op_type == "MatMul"}
    for node in filter(is_layout, graph.node):
        result = node.output[0]
        if findings.survivors.get(result) != (node.op_type, node.input[0]):
            continue
        # A linear layer's bias is left to the engine, and its product becomes a spare.
        if node.op_type == "Add" and not products.isdisjoint(node.input):
            continue
        if findings.types[result].tensor_type.elem_type not in ELEMENT_TYPES:
            continue
        if max(len(dims_of(name, findings.types)) for name in (*node.input, result)) > MAX_RANK:
            continue
        if link := link_of(node, constants, findings.types):
            source = link.source
            joins = readers[source] == 1 and len(by_output.get(source, [])) < MAX_CHAIN
            by_output[result] = [*(by_output.pop(source, []) if joins else []), link]
    return [chain for chain in by_output.values() if is_worth_a_node(chain, findings.types)]


def text_of(chain: list[Link]) -> str:
    return " ".join(link.text for link in chain)


def fused(chain: list[Link], spare: str | None) -> onnx.NodeProto:
    inputs = (chain[0].source, spare, *(link.operand for link in chain))
    name = "LayoutInto" if spare else "Layout"
    for link in chain:
        if link.name == "Cast":
            name = "LayoutTo" + onnx.TensorProto.DataType.Name(attributes(link.node)["to"]).title()
    return onnx.helper.make_node(
        name,
        list(filter(None, inputs)),
        chain[-1].node.output,
        name=next(link.node.name for link in chain if link.node.op_type in PASSES),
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
        keeps_size = not any(
            link.name.startswith(("Slice", "Pad", "Expand", "Cast")) for link in chain
        )
        spare = spares.get(chain[0].source) if keeps_size else None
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
