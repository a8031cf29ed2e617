"""New nodes for a graph, and among them the sizes that a request takes as values."""

import contextlib
import operator
from typing import Any

import torch
from torch import Tensor
from torch.fx import Graph, Node

from reaxis._torch_aten import NoStepError, is_layout, value_of

_ARITHMETIC: dict[str, Any] = {
    "Add": operator.add,
    "Mul": operator.mul,
    "Pow": operator.pow,
    **dict.fromkeys(("FloorDiv", "CleanDiv"), operator.floordiv),
    **dict.fromkeys(("Mod", "PythonMod"), operator.mod),
    "Max": torch.sym_max,
    "Min": torch.sym_min,
}


def call(before: Node, function: Any, *arguments: Any, value: Any = None) -> Node:
    """Adds a node, with the value that later passes expect it to have."""
    with before.graph.inserting_before(before):
        node = before.graph.call_function(function, arguments)
    kept = ("stack_trace", "nn_module_stack", "source_fn_stack", "torch_fn")
    node.meta = {key: before.meta[key] for key in kept if key in before.meta}
    node.meta["val"] = function(*map(value_of, arguments)) if value is None else value
    return node


def _find_size(before: Node, expression: Any) -> Node | None:
    """Among the scalars and the inputs. To ask any other tensor would keep it alive."""
    node = before.prev
    while node.op != "root":
        value = value_of(node)
        is_input = node.op == "placeholder" and isinstance(value, Tensor)
        for axis, size in enumerate(value.shape if is_input else [value]):
            if isinstance(size, torch.SymInt) and size.node.expr == expression:
                return call(before, torch.ops.aten.sym_size.int, node, axis) if is_input else node
        node = node.prev
    return None


def build_size(before: Node, expression: Any) -> Any:
    """A number, or a node that comes `before` that one and computes this expression of SymPy's."""
    if expression.is_Integer:
        return int(expression)
    if found := _find_size(before, expression):
        return found
    function = _ARITHMETIC.get(type(expression).__name__)
    if not function:
        raise NoStepError(f"the graph does not compute the size {expression}")
    result, *rest = (build_size(before, term) for term in expression.args)
    for term in rest:
        result = call(before, function, result, term)
    return result


def stop_measuring_layouts(graph: Graph) -> None:
    """A copy whose size is asked for would have to be made, so this works the size out instead."""
    for node in graph.find_nodes(op="call_function", target=torch.ops.aten.sym_size.int):
        if is_layout(node.args[0]) and isinstance(value_of(node), torch.SymInt):
            with contextlib.suppress(NoStepError):
                if isinstance(size := build_size(node, value_of(node).node.expr), Node):
                    node.replace_all_uses_with(size)
                    graph.erase_node(node)


class Values(list[Any]):
    """The sizes of one request that are symbols."""

    def spell(self, argument: Any) -> str:
        size = value_of(argument)
        if isinstance(size, int) or size.node.expr.is_number:
            return str(int(size))
        self.append(size)
        return f"#{len(self) - 1}"
