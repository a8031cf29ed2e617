"""Takes out of a graph the copies and allocations that change nothing.

Tracing puts in many that eager PyTorch never makes: a dropout that is off becomes a clone, and each
operator that works in place becomes one that allocates.
"""

import operator
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.fx import Graph, Node
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils._pytree import tree_leaves

from reaxis import _torch_aten as aten
from reaxis._torch_aten import value_of

_ops = torch.ops.aten
_IN_PLACE = {
    getattr(getattr(_ops, name), overload): getattr(getattr(_ops, f"{name}_"), overload)
    for overload, names in (
        ("default", ("relu", "hardtanh", "hardswish", "hardsigmoid", "silu", "leaky_relu", "elu")),
        ("Tensor", ("add", "sub", "mul", "div")),
    )
    for name in names
}


def may_write(node: Node) -> bool:
    """Whether it may change a tensor, as any part of the graph that is wrapped up may."""
    if isinstance(node.target, torch._ops.OpOverload):
        return bool(node.target._schema.is_mutable)
    is_plain = getattr(node.target, "__module__", "") in ("_operator", "math", "torch")
    return node.op.startswith("call") and (not is_plain or node.target is operator.setitem)


def _memories(*nodes: Node) -> set[StorageWeakRef]:
    tensors = (
        each for each in tree_leaves([value_of(n) for n in nodes]) if isinstance(each, Tensor)
    )
    return {StorageWeakRef(x.untyped_storage()) for x in tensors if x.layout == torch.strided}


def _is_laid_out_alike(first: Any, second: Any) -> bool:
    """Comparing symbols as text adds no guard."""

    def layout(x: Tensor) -> str:
        axes = [axis for axis in zip(x.shape, x.stride(), strict=True) if str(axis[0]) != "1"]
        return f"{x.dtype} {x.device} {x.shape} {axes} {x.storage_offset()}"

    are_dense = all(isinstance(x, Tensor) and x.layout == torch.strided for x in (first, second))
    return are_dense and layout(first) == layout(second)


def drop_idle_copies(graph: Graph) -> Iterator[Node]:
    """Yields each copy just before it goes. One that is returned stays, or if a side is written."""
    writers = [node for node in graph.nodes if may_write(node)]
    if not all(isinstance(node.target, torch._ops.OpOverload) for node in writers):
        return
    written = _memories(*(each for node in writers for each in node.all_input_nodes))
    returned = _memories(*graph.output_node().all_input_nodes)
    for node in list(graph.nodes):
        if not aten.is_layout(node) or not aten.copies(node) or aten.steps_or_none(node) != "":
            continue
        source = aten.source_of(node)
        if (
            _is_laid_out_alike(value_of(source), value_of(node))
            and not _memories(node) & returned
            and not _memories(node, source) & written
        ):
            yield node
            node.replace_all_uses_with(source)
            graph.erase_node(node)


def _allocates(node: Node) -> bool:
    """Whether its tensor has memory to itself."""
    maker: Any = node.args[0] if node.target is operator.getitem else node
    if not isinstance(maker.target, torch._ops.OpOverload) or may_write(maker):
        return False
    is_view = any(each.alias_info for each in maker.target._schema.returns)
    is_view |= aten.name_of(maker) in aten.VIEWS or aten.name_of(maker).startswith("unsafe")
    return not is_view and not _memories(node) & _memories(*maker.all_input_nodes)


def work_in_place(graph: Graph) -> None:
    """Lets operators overwrite tensors that nothing else reads. No gradient may be traced after."""
    chosen = [
        node
        for node in graph.nodes
        if node.target in _IN_PLACE
        and isinstance(source := node.args[0], Node)
        and len(source.users) == 1
        and _allocates(source)
        and _is_laid_out_alike(value_of(source), value_of(node))
    ]
    for node in chosen:
        node.target = _IN_PLACE[node.target]
