"""Ways around an ONNX model whose graphs may hold others."""

from collections.abc import Iterator, Mapping
from typing import Any

import onnx

# Where a graph is: for each node that encloses it, that node's outputs and the attribute's name.
Place = tuple[str, ...]
Constants = Mapping[str, onnx.TensorProto]
Types = Mapping[str, onnx.TypeProto]

# The operators whose result shares the memory of their input, and so costs no copy.
VIEWS = {"Reshape", "Flatten", "Squeeze", "Unsqueeze"}

# What converters call any extent that they do not know.
PLACEHOLDERS = {"none", "null", "unk", "unknown", "dyn", "dynamic", "any"}


def is_variable(name: str) -> bool:
    """Whether extents of this name are meant to be equal, unlike those called "?" or "-1"."""
    return any(map(str.isalpha, name)) and name.lower().strip(" <>_") not in PLACEHOLDERS


def is_standard(node: onnx.NodeProto) -> bool:
    return node.domain in ("", "ai.onnx")


def subgraphs(node: onnx.NodeProto) -> Iterator[tuple[str, onnx.GraphProto]]:
    for attribute in node.attribute:
        if attribute.HasField("g"):
            yield attribute.name, attribute.g


def inner_graphs(graph: onnx.GraphProto, place: Place) -> Iterator[tuple[Place, onnx.GraphProto]]:
    for node in graph.node:
        for name, inner in subgraphs(node):
            yield (*place, *node.output, name), inner


def all_graphs(
    graph: onnx.GraphProto, place: Place = ()
) -> Iterator[tuple[Place, onnx.GraphProto]]:
    yield place, graph
    for inner_place, inner in inner_graphs(graph, place):
        yield from all_graphs(inner, inner_place)


def all_nodes(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    for _, each in all_graphs(graph):
        yield from each.node


def uses(graph: onnx.GraphProto) -> Iterator[str]:
    """The name of a value each time that a node reads it or a graph returns it, at any depth."""
    for _, each in all_graphs(graph):
        yield from (output.name for output in each.output)
        for node in each.node:
            yield from node.input


def all_tensors(graph: onnx.GraphProto) -> Iterator[onnx.TensorProto]:
    for _, each in all_graphs(graph):
        yield from each.initializer
        for node in each.node:
            yield from (attribute.t for attribute in node.attribute if attribute.HasField("t"))


def attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}


def keep_only(field: Any, names: set[str]) -> None:
    """Deletes from a repeated field, in place, the entries with other names."""
    for index in reversed(range(len(field))):
        if field[index].name not in names:
            del field[index]
