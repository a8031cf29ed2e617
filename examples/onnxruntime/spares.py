"""Finds memory that a node's result can take over.

Most of a layout change's time in a model goes on fetching the destination into the cache. A tensor
of the same size that the previous operator has just read for the last time is there already.
"""

from collections import Counter
from itertools import permutations

import onnx
from graphs import VIEWS, Constants, Types, is_standard, is_variable, uses


def float_shape(name: str, types: Types) -> list[int | str] | None:
    """The shape of a float tensor, if each of its extents is a number or a variable."""
    tensor = types.get(name, onnx.TypeProto()).tensor_type
    dims = tensor.shape.dim
    is_known = dims and all(dim.dim_value > 0 or is_variable(dim.dim_param) for dim in dims)
    if not is_known or tensor.elem_type != onnx.TensorProto.FLOAT:
        return None
    return [dim.dim_value or dim.dim_param for dim in dims]


def find_spares(
    graph: onnx.GraphProto, constants: Constants, types: Types, moved: set[str]
) -> dict[str, str]:
    """For each value that has one, a tensor as large that nothing reads once the value exists.

    A spare has its memory to itself: it is a linear layer's product before the bias, or one of the
    `moved` values, which Reaxis nodes give, that goes into a MatMul.
    """
    readers = Counter(uses(graph))
    widths: dict[str, int] = {}
    spares: dict[str, str] = {}
    for node in filter(is_standard, graph.node):
        result = node.output[0]
        if node.op_type == "MatMul":
            # The engine may yet merge two products that share their weights.
            weights = constants.get(node.input[1], onnx.TensorProto())
            is_matrix = len(weights.dims) == 2 and weights.data_type == onnx.TensorProto.FLOAT
            if is_matrix and readers[node.input[1]] == readers[result] == 1:
                widths[result] = weights.dims[1]
            # Like the engine when it reuses memory, this takes extents of one variable to be equal.
            shape = float_shape(result, types)
            for name in filter(moved.__contains__, node.input):
                if readers[name] == 1 and shape and shape == float_shape(name, types):
                    spares[result] = name
        elif node.op_type == "Add":
            for product, bias in permutations(node.input):
                if bias in constants and list(constants[bias].dims) == [widths.get(product)]:
                    spares[result] = product
        elif node.op_type in VIEWS and node.input[0] in spares:
            spares[result] = spares[node.input[0]]
    return spares
