"""Makes one call of each chain of views and copies in a graph that ends in a copy.

%1 = aten.roll(%x, [-3], [1])           %3 = reaxis.run(%x, "roll((-3),axis=(1)) permute(1,0)")
%2 = aten.permute(%1, [1, 0])
%3 = aten.clone(%2, contiguous)
"""

import contextlib
import operator
from collections.abc import Sequence
from typing import Any, overload

import torch
from torch import Tensor
from torch.export import ExportedProgram
from torch.fx import Graph, GraphModule, Node

from reaxis import _torch_aten as aten
from reaxis import _torch_operators, _torch_rules, _torch_trace  # noqa: F401
from reaxis._torch_aten import NoStepError, hint, value_of
from reaxis._torch_idle import drop_idle_copies, may_write
from reaxis._torch_nodes import Values, build_size, call, stop_measuring_layouts
from reaxis._torch_report import Chain, Report

# Below this, a call costs what the kernel could save. A call for a GPU goes through Python.
_LEAST_BYTES = {"cpu": 4096, "cuda": 4 << 20}


def _find_chain(last: Node, epochs: dict[Node, int]) -> list[Node]:
    """A copy joins only if nothing else needs its result, and nothing is written in between."""
    chain, is_private = [last], True
    while aten.is_layout(node := aten.source_of(chain[0])) and aten.steps_or_none(node) is not None:
        reader: Any = chain[0].args[0]
        is_private &= len(node.users) == 1 and len(reader.users) == 1
        if epochs[node] != epochs[last] or (aten.copies(node) and not is_private):
            break
        chain.insert(0, node)
    return chain


def _memory_order(tensor: Tensor) -> list[int]:
    """Its axes from the outermost in. Those of extent 1 stay where they are."""
    long = [axis for axis, extent in enumerate(tensor.shape) if hint(extent) != 1]
    by_stride = iter(sorted(long, key=lambda axis: -hint(tensor.stride(axis))))
    return [next(by_stride) if axis in long else axis for axis in range(tensor.dim())]


def _is_plain_copy(chain: list[Node], order: list[int]) -> bool:
    """Whether PyTorch runs it as one `memcpy`, or one pass of conversions."""
    last = chain[-1]
    if sum(map(aten.copies, chain)) > 1:
        return False
    source = value_of(aten.source_of(last))
    step = aten.steps_of(last, str)
    return (not step or step.startswith("cast")) and bool(source.permute(order).is_contiguous())


def _replace(chain: list[Node]) -> str:
    """The result keeps the strides that it had, as later views and kernels may count on them."""
    last, source = chain[-1], aten.source_of(chain[0])
    given, result = value_of(source), value_of(last)
    order, values = _memory_order(result), Values()
    steps = [aten.steps_of(node, values.spell) for node in chain]
    if aten.bytes_of(last) < (least := _LEAST_BYTES[result.device.type]):
        raise NoStepError(f"it writes under {least} bytes")
    if _is_plain_copy(chain, order):
        raise NoStepError("it moves nothing, and PyTorch copies as fast")
    is_dense = order == sorted(order)
    steps += [] if is_dense else [f"permute({','.join(map(str, order))})"]
    request = " ".join(filter(None, steps)) or "flip()"
    try:
        hints = tuple(map(hint, values)), given.dtype, tuple(map(hint, given.shape))
        _torch_trace.operation(request, *hints)
    except (ValueError, TypeError) as error:
        raise NoStepError(f"Reaxis refuses it: {error}") from None

    with getattr(result, "fake_mode", contextlib.nullcontext()):
        dense = result.new_empty([result.shape[axis] for axis in order])
    sizes = [build_size(last, size.node.expr) for size in values]
    new = call(last, _torch_operators.run_op, source, request, sizes, [], value=dense)
    if not is_dense:
        back = [order.index(axis) for axis in range(len(order))]
        new = call(last, torch.ops.aten.permute.default, new, back, value=result)
    last.replace_all_uses_with(new)
    for node in reversed(chain):
        parts = node.args[0] if node.target is operator.getitem else None
        for unused in (node, parts):
            if isinstance(unused, Node) and not unused.users:
                last.graph.erase_node(unused)
    new._rename(last.name)
    return request


def fuse_graph(graph: Graph, report: Report | None, label: str = "") -> None:
    report = Report() if report is None else report
    stop_measuring_layouts(graph)
    for node in drop_idle_copies(graph):
        with contextlib.suppress(NoStepError):
            operators: tuple[str, ...] = (aten.name_of(node),)
            report.dropped.append(Chain(label, node.name, operators, aten.bytes_of(node), 0))
    epochs, writes = {}, 0
    for node in graph.nodes:
        writes += may_write(node)
        epochs[node] = writes
    found = []
    for last in reversed(list(graph.nodes)):
        if last._erased or not aten.is_layout(last) or not aten.copies(last):
            continue
        chain = _find_chain(last, epochs)
        name, written, moved = last.name, 0, 0
        try:
            moved = aten.bytes_of(last)
            written = sum(aten.bytes_of(node) for node in chain if aten.copies(node))
            operators = tuple(map(aten.name_of, chain))
            found.append(Chain(label, name, operators, written, moved, _replace(chain)))
        except NoStepError as error:
            found.append(Chain(label, name, (aten.name_of(last),), moved, moved, reason=str(error)))
    for each in reversed(found):
        (report.fused if each.request else report.passed_over).append(each)


@overload
def fuse(
    program: ExportedProgram, example_inputs: None = None, *, report: Report | None = None
) -> ExportedProgram: ...
@overload
def fuse(program: Graph, example_inputs: None = None, *, report: Report | None = None) -> Graph: ...
@overload
def fuse(
    program: torch.nn.Module,
    example_inputs: Sequence[Any] | None = None,
    *,
    report: Report | None = None,
) -> GraphModule: ...
def fuse(
    program: Any, example_inputs: Sequence[Any] | None = None, *, report: Report | None = None
) -> Any:
    """Makes one Reaxis call of each chain of views and layout operations that ends in a copy.

    `program` is an exported program, or a graph or graph module of ATen operators with known
    shapes, as from `make_fx`. It is changed, and returned. Any other module needs `example_inputs`,
    and the result is a new module for their shapes. As a pass inside Inductor:

        torch.compile(model, options={"post_grad_custom_pre_pass": reaxis.torch.fuse})
    """
    if example_inputs is not None:
        program = torch.export.export(program, tuple(example_inputs)).module()
    module = program.graph_module if isinstance(program, ExportedProgram) else program
    graph = module if isinstance(module, Graph) else getattr(module, "graph", None)
    if not isinstance(graph, Graph) or not any("val" in node.meta for node in graph.nodes):
        raise TypeError(
            f"fuse cannot tell the operators and shapes of this {type(program).__name__}; "
            "give it example_inputs"
        )
    fuse_graph(graph, report)
    if isinstance(module, GraphModule):
        module.recompile()
    return program
