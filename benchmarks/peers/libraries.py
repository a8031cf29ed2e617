"""Each peer in its best form.

A peer gets the request already reduced, with axes merged and unit axes dropped, in each element
type that might suit it. Its plan or compile is outside the timing, and it writes to memory that
exists already wherever its API allows.
"""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import cv2
import inductor
import jax
import numpy as np
import onnx
import onnxruntime
import opencv_calls
import reaxis_peers
import torch
from numpy.typing import NDArray
from reaxis_peers import Arena

if TYPE_CHECKING:
    from reaxis_peers import Case

NUMPY_TYPES = {1: "u1", 2: "u2", 4: "f4", 8: "f8", 16: "c16"}


@dataclass(frozen=True)
class Movement:
    """`flip(x, flips).transpose(axes)` on a dense `x` with elements of `width` bytes."""

    width: int
    shape: list[int]
    flips: list[int]
    axes: list[int]

    @property
    def output_shape(self) -> list[int]:
        return [self.shape[axis] for axis in self.axes]

    def arrays(self, arena: Arena) -> tuple[NDArray[Any], NDArray[Any]]:
        dtype = NUMPY_TYPES[self.width]
        return (
            arena.source().view(dtype).reshape(self.shape),
            arena.destination().view(dtype).reshape(self.output_shape),
        )


@dataclass(frozen=True)
class Form:
    """One way to do the job."""

    repeat: Callable[[int], object]
    own_output: Callable[[], Any] | None = None
    """Runs it once and returns the result, if that does not go to the arena's destination."""


def split_run(case: "Case") -> tuple[list[tuple[int, int]], int]:
    """The loops around the bytes that are contiguous on both sides, and how many those are."""
    loops, run_bytes = case["loops"], case["run_bytes"]
    if loops and loops[-1][1] == run_bytes:
        return loops[:-1], run_bytes * loops[-1][0]
    return loops, run_bytes


def movement(case: "Case", width: int) -> Movement:
    loops, run_bytes = split_run(case)
    if run_bytes > width or not loops:
        loops = [*loops, (run_bytes // width, width)]
    stored = sorted(loops, key=lambda loop: -abs(loop[1]))
    return Movement(
        width,
        shape=[extent for extent, _ in stored],
        flips=[axis for axis, (_, stride) in enumerate(stored) if stride < 0],
        axes=[stored.index(loop) for loop in loops],
    )


def movements(case: "Case", widest: int = 16) -> list[Movement]:
    """In the request's own elements, and in wider ones if a short run fits one, as a pixel may."""
    _, run_bytes = split_run(case)
    widths = {math.gcd(case["element_bytes"], widest)}
    if run_bytes <= 64:
        widths.add(math.gcd(run_bytes, widest))
    return [movement(case, width) for width in sorted(widths)]


def repeating(function: Callable[..., object], *arguments: object) -> Callable[[int], None]:
    def repeat(calls: int) -> None:
        for _ in range(calls):
            function(*arguments)

    return repeat


def numpy_forms(case: "Case", arena: Arena, threads: int) -> Iterator[Form]:
    for move in movements(case):
        src, dst = move.arrays(arena)
        view = np.flip(src, tuple(move.flips)).transpose(move.axes)
        yield Form(repeating(np.copyto, dst, view))


def tensors(move: Movement, arena: Arena) -> tuple[torch.Tensor, torch.Tensor]:
    src, dst = map(torch.from_numpy, move.arrays(arena))
    return (src.view(torch.bfloat16), dst.view(torch.bfloat16)) if move.width == 2 else (src, dst)


def torch_forms(case: "Case", arena: Arena, threads: int) -> Iterator[Form]:
    torch.set_num_threads(threads)
    for move in movements(case):
        src, dst = tensors(move, arena)
        if move.flips:
            yield from torch_flip_forms(move, src, dst)
        else:
            yield Form(repeating(dst.copy_, src.permute(move.axes)))


def torch_flip_forms(move: Movement, src: torch.Tensor, dst: torch.Tensor) -> Iterator[Form]:
    """PyTorch has no negative strides, and its flip has to allocate."""
    if move.axes == sorted(move.axes):
        flip = functools.partial(torch.flip, src, move.flips)
        yield Form(repeating(flip), lambda: flip().view(torch.uint8).numpy())
    else:
        yield Form(repeating(lambda: dst.copy_(src.flip(move.flips).permute(move.axes))))
    if len(move.flips) == 1:
        axis = move.axes.index(move.flips[0])
        backwards = torch.arange(dst.shape[axis]).flip(0)
        view = src.permute(move.axes)
        yield Form(repeating(lambda: torch.index_select(view, axis, backwards, out=dst)))


def inductor_forms(case: "Case", arena: Arena, threads: int) -> Iterator[Form]:
    """Inductor generates no code for complex numbers, so 8 bytes is its widest element."""
    torch.set_num_threads(threads)
    inductor.allow_vectors()
    # All cases share one function, which Dynamo will only compile so many times.
    torch.compiler.reset()
    move = movements(case, widest=8)[-1]
    # With vectors and without: either may be the faster, whichever its heuristics would choose.
    yield inductor_form(move, arena, {"cpp.enable_tiling_heuristics": False})
    yield inductor_form(move, arena, {"cpp.simdlen": 1})


def inductor_form(move: Movement, arena: Arena, options: dict[str, Any]) -> Form:
    flips, axes = tuple(move.flips), tuple(move.axes)

    def traced(src: torch.Tensor, dst: torch.Tensor) -> None:
        dst.copy_((src.flip(flips) if flips else src).permute(axes))

    # With fullgraph, Dynamo raises where it would otherwise fall back to eager mode.
    compiled = torch.compile(
        traced, fullgraph=True, dynamic=False, options={"size_asserts": False, **options}
    )
    src, dst = tensors(move, arena)
    compiled(src, dst)
    return Form(repeating(compiled, src, dst))


def jax_forms(case: "Case", arena: Arena, threads: int) -> Iterator[Form]:
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    for move in movements(case):
        yield jax_form(move, arena)


def jax_form(move: Movement, arena: Arena) -> Form:
    """Each call donates the last result, so that XLA writes to that memory again."""

    def traced(x: Any, _donated: Any) -> Any:
        return jax.numpy.flip(x, move.flips).transpose(move.axes)

    src = jax.dlpack.from_dlpack(move.arrays(arena)[0])
    result = jax.numpy.zeros(move.output_shape, src.dtype)
    compiled = jax.jit(traced, donate_argnums=1, keep_unused=True).lower(src, result).compile()

    def call() -> Any:
        nonlocal result
        result = compiled(src, result).block_until_ready()
        return result

    return Form(repeating(call), call)


def onnx_model(move: Movement) -> bytes:
    helper = onnx.helper
    nodes, constants, value = [], {}, "x"
    if move.flips:
        count = len(move.flips)
        constants = {
            "starts": [-1] * count,
            "ends": [-(1 << 62)] * count,
            "axes": move.flips,
            "steps": [-1] * count,
        }
        nodes.append(helper.make_node("Slice", [value, *constants], ["flipped"]))
        value = "flipped"
    if move.axes != sorted(move.axes) or not nodes:
        nodes.append(helper.make_node("Transpose", [value], ["transposed"], perm=move.axes))
        value = "transposed"
    element = helper.np_dtype_to_tensor_dtype(np.dtype(NUMPY_TYPES[move.width]))
    graph = helper.make_graph(
        nodes,
        "movement",
        [helper.make_tensor_value_info("x", element, move.shape)],
        [helper.make_tensor_value_info(value, element, move.output_shape)],
        [onnx.numpy_helper.from_array(np.array(data), name) for name, data in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return bytes(model.SerializeToString())


def onnxruntime_forms(case: "Case", arena: Arena, threads: int) -> Iterator[Form]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Otherwise its threads would spin on through the next contender's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    for move in movements(case, widest=8):
        session = onnxruntime.InferenceSession(onnx_model(move), options, ["CPUExecutionProvider"])
        src, dst = move.arrays(arena)
        binding = session.io_binding()
        binding.bind_input("x", "cpu", 0, src.dtype, src.shape, src.ctypes.data)
        name = session.get_outputs()[0].name
        binding.bind_output(name, "cpu", 0, dst.dtype, dst.shape, dst.ctypes.data)
        yield Form(repeating(session.run_with_iobinding, binding))


def onednn_forms(case: "Case", arena: Arena, threads: int) -> Iterator[Form]:
    """A reorder cannot flip. Its reference code for bf16 is far slower than moving bytes."""
    widest = math.gcd(split_run(case)[1], 4)
    for width in [2, 1] if widest == 2 else [widest]:
        move = movement(case, width)
        src, dst = move.arrays(arena)
        src_strides = [stride // width for stride in src.transpose(move.axes).strides]
        dst_strides = [stride // width for stride in dst.strides]
        found = None if move.flips else arena.onednn(width, dst.shape, src_strides, dst_strides)
        if found and (width != 2 or found[1].startswith("jit")):
            yield Form(found[0])


def opencv_forms(case: "Case", arena: Arena, threads: int) -> Iterator[Form]:
    cv2.setNumThreads(threads)
    for move in movements(case, widest=8):
        for calls in opencv_calls.ways(*move.arrays(arena), move.flips, move.axes):
            yield Form(repeating(calls[0]) if len(calls) == 1 else repeating(call_each, calls))


def call_each(calls: list[opencv_calls.Call]) -> None:
    for call in calls:
        call()


def eigen_forms(case: "Case", arena: Arena, threads: int) -> Iterator[Form]:
    for move in movements(case):
        yield from map(Form, arena.eigen(move.width, move.shape, move.flips, move.axes, threads))


PEERS: dict[str, Callable[["Case", Arena, int], Iterator[Form]]] = {
    "NumPy": numpy_forms,
    "PyTorch": torch_forms,
    "torch.compile": inductor_forms,
    "ONNX Runtime": onnxruntime_forms,
    "JAX": jax_forms,
    "oneDNN": onednn_forms,
    "OpenCV": opencv_forms,
    "Eigen": eigen_forms,
}

VERSIONS = {
    "NumPy": np.__version__,
    "PyTorch": str(torch.__version__),
    "torch.compile": str(torch.__version__),
    "ONNX Runtime": onnxruntime.__version__,
    "JAX": jax.__version__,
    "oneDNN": reaxis_peers.onednn_version,
    "OpenCV": cv2.__version__,
    "Eigen": reaxis_peers.eigen_version,
}
