"""The nodes of an ATen graph that only view or copy, as steps of a request."""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.fx import Node

from reaxis import _torch_types

# Writes an extent or a bound into request text. It may be a symbol, or a node that computes one.
Spell: TypeAlias = Callable[[Any], str]


class NoStepError(Exception):
    """The message says why a node cannot join a request."""


def value_of(argument: Any) -> Any:
    return argument.meta.get("val") if isinstance(argument, Node) else argument


def name_of(node: Node) -> str:
    """As in `permute`, or empty if it calls nothing of ATen's."""
    if node.target is operator.getitem and isinstance(node.args[0], Node):
        name = name_of(node.args[0])
        return name if name in _SPLITS else ""
    if isinstance(node.target, torch._ops.OpOverload) and node.target.namespace in (
        "aten",
        "prims",
    ):
        return str(node.target.overloadpacket.__name__)
    return ""


def source_of(node: Node) -> Any:
    first: Any = node.args[0]
    return first.args[0] if node.target is operator.getitem else first


class Call:
    """One node, with its arguments in the order of its schema."""

    def __init__(self, node: Node, spell: Spell) -> None:
        self.spell, self.node = spell, node
        self.source: Tensor = value_of(source_of(node))
        self.result: Tensor = value_of(node)
        called: Any = node.args[0] if node.target is operator.getitem else node
        rest = called.target._schema.arguments[len(called.args) :]
        self.arguments: list[Any] = [
            *called.args[1:],
            *(called.kwargs.get(each.name, each.default_value) for each in rest),
        ]

    def axis(self, dim: int) -> int:
        return int(dim % self.source.dim())

    def listed(self, sizes: Any) -> str:
        return ",".join(map(self.spell, sizes))

    def reshape(self, shape: Any = None) -> str:
        return f"reshape({self.listed(self.result.shape if shape is None else shape)})"

    def along(self, dim: int, item: str, rank: int | None = None) -> str:
        items = [":"] * (self.source.dim() if rank is None else rank)
        items[dim] = item
        return ",".join(items)

    def range(self, start: Any, stop: Any, step: Any = 1) -> str:
        ends = ("" if value_of(end) is None else self.spell(end) for end in (start, stop))
        return f"{':'.join(ends)}:{int(value_of(step))}"


def _permute(axes: Any) -> str:
    return f"permute({','.join(map(str, axes))})"


def _transpose(call: Call, first: int = 0, second: int = -1) -> str:
    axes = list(range(call.source.dim()))
    axes[first], axes[second] = axes[second], axes[first]
    return _permute(axes)


def _movedim(call: Call, origins: Any, places: Any) -> str:
    numbered = torch.empty(tuple(range(call.source.dim())), device="meta")
    return _permute(numbered.movedim(origins, places).shape)


def _part(call: Call, *arguments: Any) -> str:
    """One of the tensors that a split returns."""
    split: Any = call.node.args[0]
    dim, number = arguments[-1], call.node.args[1]
    earlier = value_of(split)[:number]
    if name_of(call.node) == "unbind":
        return f"slice({call.along(dim, str(number))})"
    start = sum(part.shape[dim] for part in earlier)
    return f"slice({call.along(dim, call.range(start, start + call.result.shape[dim]))})"


def _narrow(call: Call, dim: int, start: Any, _length: Any) -> str:
    first = value_of(start) + call.source.shape[dim] * bool(value_of(start) < 0)
    return f"slice({call.along(dim, call.range(first, first + call.result.shape[dim]))})"


def _roll(call: Call, shifts: Any, dims: Any) -> str:
    shifts, dims = ([each] if isinstance(each, int) else each for each in (shifts, dims or []))
    if not dims:
        flat = call.reshape([call.source.numel()])
        return f"{flat} roll(({call.listed(shifts)}),axis=0) {call.reshape()}"
    return f"roll(({call.listed(shifts)}),axis=({','.join(str(call.axis(dim)) for dim in dims)}))"


def _pad(call: Call, widths: Any, mode: str = "constant", value: Any = None) -> str:
    """A negative width cuts."""
    sizes = [value_of(width) for width in widths]
    pairs = list(zip(sizes[::2], sizes[1::2], strict=True))
    pairs = [(0, 0)] * (call.source.dim() - len(pairs)) + pairs[::-1]
    cuts = [
        ":" if min(pair) >= 0 else call.range(max(-pair[0], 0), extent + min(pair[1], 0))
        for pair, extent in zip(pairs, call.source.shape, strict=True)
    ]
    if mode != "constant" and set(cuts) != {":"}:
        raise NoStepError("it pads by a mode, and also cuts")
    if not isinstance(value or 0, (int, float)):
        raise NoStepError("the value of its padding is no real constant")
    how = {"constant": f"value={0 if value is None else value + 0 if value is True else value}"}
    how |= {"reflect": "mode=reflect", "replicate": "mode=edge", "circular": "mode=wrap"}
    grown = ",".join(f"({call.listed(max(width, 0) for width in pair)})" for pair in pairs)
    steps = [f"slice({','.join(cuts)})"] * (set(cuts) != {":"})
    return " ".join(steps + [f"pad({grown},{how[mode]})"] * any(max(pair) > 0 for pair in pairs))


def _regroup(call: Call, split: list[Any], axes: tuple[int, ...]) -> str:
    """Splits the last three axes, and permutes those parts."""
    batch = call.source.dim() - 3
    order = [*range(batch), *(batch + axis for axis in axes)]
    return (
        f"{call.reshape([*call.source.shape[:batch], *split])} {_permute(order)} {call.reshape()}"
    )


def _pixel_shuffle(call: Call, factor: int) -> str:
    split = [call.result.shape[-3], factor, factor, *call.source.shape[-2:]]
    return _regroup(call, split, (0, 3, 1, 4, 2))


def _pixel_unshuffle(call: Call, factor: int) -> str:
    height, width = call.result.shape[-2:]
    return _regroup(call, [call.source.shape[-3], height, factor, width, factor], (0, 2, 4, 1, 3))


def _channel_shuffle(call: Call, groups: Any) -> str:
    batch, channels, *rest = call.source.shape
    split = call.reshape([batch, value_of(groups), channels // value_of(groups), *rest])
    return f"{split} {_permute([0, 2, 1, *range(3, 3 + len(rest))])} {call.reshape()}"


def _repeat(call: Call, counts: Any) -> str:
    shape = [1] * (len(counts) - call.source.dim()) + list(call.source.shape)
    units = [size for extent in shape for size in (1, extent)]
    copies = [size for pair in zip(counts, shape, strict=True) for size in pair]
    return f"{call.reshape(units)} broadcast({call.listed(copies)}) {call.reshape()}"


def _repeat_interleave(call: Call, count: Any, dim: int | None = None, *_: Any) -> str:
    if isinstance(value_of(count), Tensor):
        raise NoStepError("its counts are a tensor")
    flat = "" if dim is not None else call.reshape([call.source.numel()]) + " "
    return f"{flat}repeat({call.spell(count)},axis={0 if dim is None else call.axis(dim)})"


def _unslice(call: Call, dim: int, item: str) -> str:
    return f"unslice(({call.listed(call.result.shape)}),{call.along(dim, item, call.result.dim())})"


_HALVES = (torch.float16, torch.bfloat16)
_SMALL = (torch.bool, torch.uint8, torch.int8, *_HALVES)
# For each result, the sources that PyTorch too rounds once, and never out of range.
_SAME_CASTS = {
    **dict.fromkeys(_HALVES, (*_SMALL, torch.int16, torch.float32)),
    torch.float32: (*_SMALL, torch.int16, torch.int32, torch.int64, torch.float64),
    torch.float64: (*_SMALL, torch.int16, torch.int32, torch.int64, torch.float32),
}


def _convert(call: Call, *_: Any) -> str:
    source, result = call.source.dtype, call.result.dtype
    if source == result:
        return ""
    if source not in _SAME_CASTS.get(result, ()):
        raise NoStepError(f"PyTorch has rules of its own for a cast from {source} to {result}")
    return f"cast({_torch_types.name_of(result)})"


def _reshape(call: Call, *_: Any) -> str:
    if call.source.dtype != call.result.dtype:
        raise NoStepError("it views the bytes as another type")
    return call.reshape()


def _padding(mode: str) -> Callable[..., str]:
    return lambda call, widths: _pad(call, widths, mode)


_SPLITS = ("split", "split_with_sizes", "chunk", "unbind")
_RESHAPES = ("view", "_unsafe_view", "view_as", "squeeze", "unsqueeze", "unflatten")
VIEWS: dict[str, Callable[..., str]] = {
    **dict.fromkeys(_RESHAPES, _reshape),
    **dict.fromkeys(_SPLITS, _part),
    **dict.fromkeys(("transpose", "swapaxes", "swapdims", "t"), _transpose),
    **dict.fromkeys(("movedim", "moveaxis"), _movedim),
    **dict.fromkeys(
        ("expand", "expand_as", "broadcast_to"),
        lambda call, *_: f"broadcast({call.listed(call.result.shape)})",
    ),
    "alias": lambda call: "",
    "mT": lambda call: _transpose(call, -2, -1),
    "permute": lambda call, dims: _permute(map(call.axis, dims)),
    "numpy_T": lambda call: _permute(reversed(range(call.source.dim()))),
    "slice": lambda call, dim, *bounds: f"slice({call.along(dim, call.range(*bounds))})",
    "select": lambda call, dim, index: f"slice({call.along(dim, call.spell(index))})",
    "narrow": _narrow,
}
# Each of these is a view if it can be.
MAY_COPY: dict[str, Callable[..., str]] = {
    **dict.fromkeys(("reshape", "reshape_as", "flatten"), _reshape),
    **dict.fromkeys(("contiguous", "to", "type_as"), _convert),
}
COPIES: dict[str, Callable[..., str]] = {
    **dict.fromkeys(("clone", "_to_copy", "convert_element_type"), _convert),
    **dict.fromkeys(
        ("flip", "rev"),
        lambda call, dims: f"flip({','.join(str(call.axis(dim)) for dim in dims)})",
    ),
    **{f"reflection_pad{rank}d": _padding("reflect") for rank in (1, 2, 3)},
    **{f"replication_pad{rank}d": _padding("replicate") for rank in (1, 2, 3)},
    "constant_pad_nd": lambda call, widths, value: _pad(call, widths, "constant", value),
    "pad": _pad,
    "roll": _roll,
    "pixel_shuffle": _pixel_shuffle,
    "pixel_unshuffle": _pixel_unshuffle,
    "channel_shuffle": _channel_shuffle,
    "repeat": _repeat,
    "repeat_interleave": _repeat_interleave,
    "slice_backward": lambda call, _, dim, *bounds: _unslice(call, dim, call.range(*bounds)),
    "select_backward": lambda call, _, dim, index: _unslice(call, dim, call.spell(index)),
}
_ALL = VIEWS | MAY_COPY | COPIES


def is_layout(node: Node) -> bool:
    """Whether it makes one tensor by viewing or copying another."""
    return name_of(node) in _ALL and all(
        isinstance(value_of(each), Tensor) for each in (node, source_of(node))
    )


def copies(node: Node) -> bool:
    if name_of(node) not in MAY_COPY:
        return name_of(node) in COPIES
    source, result = value_of(source_of(node)), value_of(node)
    return not torch._C._is_alias_of(source, result)  # type: ignore[attr-defined, unused-ignore]


def steps_of(node: Node, spell: Spell) -> str:
    """For a node that `is_layout`."""
    call = Call(node, spell)
    for tensor in (call.source, call.result):
        if tensor.device.type not in ("cpu", "cuda") or tensor.device != call.source.device:
            raise NoStepError("it is not on the CPU alone, or on one CUDA device")
        if tensor.layout != torch.strided or tensor.is_quantized:
            raise NoStepError("it is not on dense tensors")
        if tensor.is_conj() or tensor.is_neg() or tensor.dim() == 0 or tensor.is_nested:
            raise NoStepError("it is on a scalar, or a nested or lazily conjugated tensor")
    if node.kwargs.get("pin_memory"):
        raise NoStepError("its result is pinned")
    return _ALL[name_of(node)](call, *call.arguments)


def steps_or_none(node: Node) -> str | None:
    """To see what kind they are, and so with any text for their sizes."""
    try:
        return steps_of(node, str)
    except NoStepError:
        return None


def hint(size: Any) -> int:
    """The value that a symbol was traced with. Asking adds no guard."""
    known = size.node.hint if isinstance(size, torch.SymInt) else size
    if known is None:
        raise NoStepError("a size depends on the data")
    return int(known)


def bytes_of(node: Node) -> int:
    tensor = value_of(node)
    return math.prod(map(hint, tensor.shape)) * int(tensor.element_size())
