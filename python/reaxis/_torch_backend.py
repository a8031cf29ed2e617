"""`torch.compile(model, backend="reaxis")`, which finds this through the package's entry point."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from torch._dynamo.backends.common import aot_autograd
from torch._functorch._aot_autograd.utils import make_boxed_func
from torch.fx import GraphModule

import reaxis.torch  # noqa: F401
from reaxis import _torch_operators as operators
from reaxis import _torch_rules
from reaxis._torch_fuse import fuse_graph
from reaxis._torch_idle import work_in_place
from reaxis._torch_report import Report


def fuse_module(module: GraphModule, report: Report | None = None, label: str = "") -> None:
    """For a graph whose gradient has been traced already, so that its calls need no rules."""
    fuse_graph(module.graph, report, label)
    work_in_place(module.graph)
    for node in module.graph.nodes:
        if node.target is operators.run_op and not any(node.args[2:]):
            node.target, node.args = operators.plain_run_op, node.args[:2]
        elif node.target is operators.run_op:
            node.target = operators.direct_run_op
        elif node.target is operators.adjoint_op:
            node.target = operators.direct_adjoint_op
    module.recompile()


def _compile(label: str, report: Report | None, module: GraphModule, _inputs: Any) -> Any:
    fuse_module(module, report, label)
    return make_boxed_func(module.forward)


def compile_graph(
    module: GraphModule,
    inputs: Sequence[Any],
    mode: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> Any:
    """Fuses the forward and the backward graph, and leaves the rest to PyTorch's eager kernels."""
    options = options or {}
    if mode not in (None, "default") or options.keys() - {"report"}:
        raise ValueError("the reaxis back end has no modes, and no option but 'report'")
    _torch_rules.meet_subclass()
    compilers = {
        f"{short}_compiler": functools.partial(_compile, label, options.get("report"))
        for short, label in (("fw", "forward"), ("bw", "backward"), ("inference", "inference"))
    }
    return aot_autograd(**compilers, keep_inference_input_mutations=True)(module, inputs)
