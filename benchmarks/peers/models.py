"""Whole PyTorch models with `backend="reaxis"`, beside eager PyTorch and Inductor.

Weights are random. Contenders take turns in one process, and every output is compared with eager's.
"""

import argparse
import copy
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
import torchvision
import transformers
from inductor import allow_vectors
from torch import Tensor
from torch._dynamo.backends.common import aot_autograd
from torch._functorch._aot_autograd.utils import make_boxed_func
from torch.fx import GraphModule, Interpreter, Node
from turns import ratio, take_turns, timed

import reaxis
import reaxis.torch
from reaxis._torch_backend import fuse_module

Job = tuple[torch.nn.Module, Tensor]
# The explicit layout copies that a graph can have of one tensor.
COPIES = (
    *("clone", "_to_copy", "flip", "roll", "repeat", "constant_pad_nd", "reflection_pad2d"),
    *("replication_pad2d", "pixel_shuffle", "pixel_unshuffle", "channel_shuffle"),
)
# A one-shot call gets its kernel within 16 calls, and then learns for up to 50.
WARMING_CALLS = 17, 50


class First(torch.nn.Module):
    """The first output of a model of `transformers`."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Tensor) -> Any:
        return self.model(x)[0]


def vit() -> Job:
    config = transformers.ViTConfig(attn_implementation="eager")
    return First(transformers.ViTModel(config)), torch.rand(1, 3, 224, 224)


def decoder() -> Job:
    """Four layers of Llama's, with 16 heads that share 4 of keys."""
    config = transformers.LlamaConfig(
        hidden_size=1024,
        intermediate_size=2816,
        num_hidden_layers=4,
        num_attention_heads=16,
        num_key_value_heads=4,
        vocab_size=1000,
        use_cache=False,
        attn_implementation="eager",
    )
    return First(transformers.LlamaModel(config)), torch.randint(1000, (1, 256))


def super_resolution() -> Job:
    """The lightweight Swin2SR, with four of its 24 blocks."""
    config = transformers.Swin2SRConfig(
        embed_dim=60, depths=[2, 2], num_heads=[6, 6], upscale=4, upsampler="pixelshuffledirect"
    )
    return First(transformers.Swin2SRForImageSuperResolution(config)), torch.rand(1, 3, 64, 64)


MODELS: dict[str, Callable[[], Job]] = {
    "swin": lambda: (torchvision.models.swin_t(), torch.rand(1, 3, 224, 224)),
    "vit": vit,
    "decoder": decoder,
    "shufflenet": lambda: (torchvision.models.shufflenet_v2_x1_0(), torch.rand(8, 3, 224, 224)),
    "swin2sr": super_resolution,
}


class Stopwatch(Interpreter):
    """Runs a whole graph, and adds up the time of some of its nodes."""

    def __init__(self, module: GraphModule, timed: set[Node]) -> None:
        super().__init__(module)
        self.timed, self.seconds = timed, 0.0

    def run_node(self, n: Node) -> Any:
        if n not in self.timed:
            return super().run_node(n)
        arguments, keywords = self.fetch_args_kwargs_from_env(n)
        start = time.perf_counter()
        result = n.target(*arguments, **keywords)  # type: ignore[operator]
        self.seconds += time.perf_counter() - start
        return result

    def time(self, inputs: Sequence[Any]) -> float:
        self.seconds = 0.0
        self.run(*inputs)
        return self.seconds


def operator_of(node: Node) -> str:
    return str(getattr(getattr(node.target, "overloadpacket", None), "__name__", ""))


class Graphs:
    """The graph that the back end fuses, before and after, with the inputs of one call."""

    def __init__(self, model: torch.nn.Module, x: Tensor) -> None:
        self.inputs: Sequence[Any] = []
        torch.compile(model, backend=self._backend, fullgraph=True, dynamic=False)(x)
        # Tracing makes a clone of a dropout that is off. Eager PyTorch does not.
        copies = [
            node
            for node in self.before.graph.nodes
            if operator_of(node) in COPIES
            and "dropout" not in str(node.meta["source_fn_stack"][-1]).lower()
        ]
        left = {node.name for node in self.after.graph.nodes if operator_of(node) in COPIES}
        replaced = {node for node in copies if node.name not in left}
        self.share = sum(node.meta["val"].nbytes for node in replaced) / sum(
            node.meta["val"].nbytes for node in copies
        )
        ours = {node for node in self.after.graph.nodes if "reaxis" in str(node.target)}
        self.watches = Stopwatch(self.before, replaced), Stopwatch(self.after, ours)
        self.calls = [(node.target, node.args[0].meta["val"], node.args[1:]) for node in ours]

    def _backend(self, module: GraphModule, inputs: Sequence[Any]) -> Any:
        return aot_autograd(fw_compiler=self._keep)(module, inputs)

    def _keep(self, module: GraphModule, _inputs: Any) -> Any:
        self.before = module
        self.after = GraphModule(module, copy.deepcopy(module.graph))
        fuse_module(self.after)

        def run(*inputs: Any) -> Any:
            self.inputs = inputs
            return module(*inputs)

        return make_boxed_func(run)

    def warm(self) -> None:
        """Does for the kernels what some dozens of runs of the model would."""
        for count in WARMING_CALLS:
            for op, source, rest in self.calls:
                x = torch.empty_strided(source.shape, source.stride(), dtype=source.dtype).zero_()
                for _ in range(count):
                    op(x, *rest)
            reaxis.wait()


def measure(name: str, arguments: argparse.Namespace) -> dict[int, float]:
    """Prints a row for each number of threads, and returns the ratio of the replaced operations."""
    model, x = MODELS[name]()
    model.eval()
    graphs, report = Graphs(model, x), reaxis.torch.Report()
    compilers: list[dict[str, Any]] = [{"backend": "reaxis", "options": {"report": report}}]
    compilers += [{"options": {"cpp.dynamic_threads": True}}] * arguments.inductor
    compiled: list[Any] = [
        torch.compile(model, fullgraph=True, dynamic=False, **how) for how in compilers
    ]
    ratios = {}
    for threads in arguments.threads:
        torch.set_num_threads(threads)
        graphs.warm()
        expected = model(x)
        assert torch.equal(compiled[0](x), expected)
        torch.testing.assert_close(compiled[-1](x), expected, rtol=1e-3, atol=1e-3)
        eager, ours, *inductor = take_turns(
            [timed(partial(function, x)) for function in [model, *compiled]], arguments.rounds
        )
        before, after = take_turns(
            [partial(watch.time, graphs.inputs) for watch in graphs.watches],
            arguments.rounds // 2,
        )
        ratios[threads] = ratio(after, before)
        before_ms, after_ms, eager_ms = (1e3 * statistics.median(t) for t in (before, after, eager))
        print(
            f"| {name} | {threads} | {graphs.share:.0%} | {before_ms:.2f} → {after_ms:.2f} "
            f"| {ratios[threads]:.2f} | {eager_ms:.0f} | {ratio(eager, ours):.3f} "
            f"| {f'{ratio(eager, inductor[0]):.3f}' if inductor else ''} |",
            flush=True,
        )
    if arguments.report:
        print(report)
    return ratios


def check_gradients(name: str) -> None:
    model, x = MODELS[name]()
    model.eval()
    report = reaxis.torch.Report()
    options: dict[str, Any] = {"report": report}
    compiled = torch.compile(model, backend="reaxis", fullgraph=True, options=options)
    weights = list(model.parameters())
    ours, theirs = (
        torch.autograd.grad(f(x).square().sum(), weights, allow_unused=True, materialize_grads=True)
        for f in (compiled, model)
    )
    torch.testing.assert_close(ours, theirs)
    print(
        f"{name}: {sum(map(torch.equal, ours, theirs))} of {len(weights)} gradients are identical, "
        f"and the backward graph has {sum(c.graph == 'backward' for c in report.fused)} calls",
        flush=True,
    )


def main() -> None:
    allow_vectors()
    parser = argparse.ArgumentParser(prog="./dev bench models", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--inductor", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--report", action="store_true", help="print what was fused")
    parser.add_argument("--gradients", action="store_true", help="compare those, and time nothing")
    arguments = parser.parse_args()
    if not arguments.gradients:
        print(
            "| Model | Threads | Bytes replaced | Their time (ms) | Ratio | Eager (ms) "
            "| Gain of Reaxis | Of Inductor |\n" + "| --- " * 8 + "|"
        )
    rows = []
    for name in arguments.models:
        torch.manual_seed(0)
        torch.compiler.reset()
        if arguments.gradients:
            check_gradients(name)
            continue
        with torch.no_grad():
            rows.append(measure(name, arguments))
    for threads in arguments.threads if rows else []:
        mean = statistics.geometric_mean(row[threads] for row in rows)
        print(f"Threads: {threads}. The replaced operations take {mean:.2f} of their time.")


if __name__ == "__main__":
    main()
