"""A request step by step, with extents that PyTorch may know only as symbols.

The core checks a request and spells it in one way, but needs numbers. This follows that spelling to
the shapes between the steps, for fake tensors and for the rules that add or shard an axis.
"""

import contextlib
import functools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import torch

from reaxis import _core, _patterns, _torch_types

Size: TypeAlias = Any  # An int or a torch.SymInt.

# Text that ends so stands for the linear part of what comes before.
LINEAR = " adjoint() adjoint()"
OPERAND = re.compile(r"\$\s*(\w+)")


class Step(NamedTuple):
    name: str
    arguments: list[str]

    def __str__(self) -> str:
        return f"{self.name}({','.join(self.arguments)})"

    def keyword(self, name: str) -> str:
        """Empty if it is not given."""
        given = (text.partition("=") for text in self.arguments)
        return next((value for key, _, value in given if key == name), "")

    def axes(self) -> list[int]:
        """Those that it names."""
        text = (
            ",".join(self.arguments) if self.name in ("permute", "flip") else self.keyword("axis")
        )
        return [int(axis) for axis in re.findall(r"\d+", text)]


def _split(text: str, separator: str) -> Iterator[str]:
    """Where that is outside brackets and quotes."""
    depth, start = 0, 0
    for token in re.finditer(rf"'[^']*'|[][(){separator}]", text + separator):
        depth += (token[0] in "([") - (token[0] in ")]")
        if token[0] == separator and depth == 0:
            if token.start() > start:
                yield text[start : token.start()]
            start = token.end()


def inside(text: str) -> list[str]:
    """The items of a list in brackets, or the one that has none."""
    return list(_split(text[1:-1], ",")) if text.startswith(("(", "[")) else [text]


def parse(text: str) -> list[Step]:
    calls = (step.partition("(") for step in _split(text, " "))
    return [Step(name, inside(f"({rest}")) for name, _, rest in calls]


class UnfollowedError(Exception):
    """A shape needs more than is known here of symbols, and so needs their values."""


def _length(extent: Size, start: Size, stop: Size, step: int) -> Size:
    """Of Python's slice. Comparing a symbol adds a guard, as in PyTorch's own."""
    low, high = (0, extent) if step > 0 else (-1, extent - 1)

    def clamp(bound: Size, default: Size) -> Size:
        if bound is None:
            return default
        bound = bound + extent if bound < 0 else bound
        return low if bound < low else high if bound > high else bound

    if step > 0:
        span = clamp(stop, high) - clamp(start, low)
    else:
        span = clamp(start, high) - clamp(stop, low)
    return (span + abs(step) - 1) // abs(step) if span > 0 else 0


@dataclass
class Trace:
    """Its steps have no `?`. A `#2` in them is that one of `values`."""

    values: list[Size]
    shapes: list[list[Size]]  # Before the first step, and after each.
    dtype: torch.dtype
    symbols: dict[str, Size] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)

    def spell(self, size: Size) -> str:
        if isinstance(size, int):
            return str(size)
        self.values.append(size)
        return f"#{len(self.values) - 1}"

    def size(self, text: str) -> Size:
        """None for nothing, and for a symbol that an earlier step derived."""
        if not text:
            return None
        if text.startswith("#"):
            return self.values[int(text[1:])]
        parts = [self.symbols.get(part) if "?" in part else int(part) for part in text.split("*")]
        return None if any(part is None for part in parts) else math.prod(parts)

    def add(self, step: Step) -> None:
        shape = self._follow(step, list(self.shapes[-1]))
        if step.name in ("reshape", "broadcast"):
            step = Step(step.name, [self.spell(extent) for extent in shape])
        elif step.name == "unslice":
            step = Step(step.name, [f"({','.join(map(self.spell, shape))})", *step.arguments[1:]])
        self.steps.append(step)
        self.shapes.append(shape)

    def _follow(self, step: Step, shape: list[Size]) -> list[Size]:
        match step.name:
            case "permute":
                return [shape[axis] for axis in step.axes()]
            case "reshape":
                return self._reshaped(step.arguments, shape)
            case "rearrange":
                sizes = (text.partition("=") for text in step.arguments[1:])
                known = {name: self.size(size) for name, _, size in sizes}
                return _patterns.output_shape(step.arguments[0][1:-1], shape, known)
            case "slice":
                return self._sliced(step.arguments, shape)
            case "unslice":
                return self._reshaped(inside(step.arguments[0]), None)
            case "broadcast":
                old = [1] * (len(step.arguments) - len(shape)) + shape
                new = [None if text == "-1" else self.size(text) for text in step.arguments]
                return [was if to is None else to for was, to in zip(old, new, strict=True)]
            case "pad" | "unpad":
                return self._padded(step, shape)
            case "pad_to":
                multiple, [axis] = self.size(step.arguments[0]), step.axes()
                shape[axis] = (shape[axis] + multiple - 1) // multiple * multiple
            case "repeat":
                shape[step.axes()[0]] *= self.size(step.arguments[0])
            case "sum":
                return [extent for axis, extent in enumerate(shape) if axis not in step.axes()]
            case "cast" | "bitcast":
                if step.arguments[0] not in _torch_types.BY_NAME:
                    raise UnfollowedError
                old_bytes, self.dtype = self.dtype.itemsize, _torch_types.BY_NAME[step.arguments[0]]
                if step.name == "bitcast" and shape:
                    shape[-1] = shape[-1] * old_bytes // self.dtype.itemsize
            case "adjoint" | "inverse":
                raise UnfollowedError
        return shape

    def _reshaped(self, extents: list[str], before: list[Size] | None) -> list[Size]:
        shape = [self.size(text) for text in extents]
        known = [extent for extent in shape if extent is not None]
        if len(known) == len(shape):
            return shape
        if before is None or len(known) + 1 < len(shape) or math.prod(known) == 0:
            raise UnfollowedError
        rest = math.prod(before) // math.prod(known)
        return [rest if extent is None else extent for extent in shape]

    def _sliced(self, items: list[str], shape: list[Size]) -> list[Size]:
        result = []
        for item, extent in zip(items, shape, strict=True):
            if item == ":":
                result.append(extent)
            elif ":" in item:
                start, stop, step = map(self.size, [*item.split(":"), ""][:3])
                result.append(_length(extent, start, stop, 1 if step is None else step))
        return result

    def _padded(self, step: Step, shape: list[Size]) -> list[Size]:
        if wanted := step.keyword("to"):
            sizes = (None if text in ("?", "-1") else self.size(text) for text in inside(wanted))
            return [was if to is None else to for was, to in zip(shape, sizes, strict=True)]
        sign = 1 if step.name == "pad" else -1
        widths = (sum(map(self.size, inside(pair))) for pair in step.arguments)
        return [extent + sign * width for extent, width in zip(shape, widths, strict=False)]


@functools.lru_cache(maxsize=1024)
def operation(
    request: str,
    values: tuple[int, ...],
    dtype: torch.dtype,
    shape: tuple[int, ...],
    is_adjoint: bool = False,
    gpu_index: int | None = None,
) -> _core.Operation:
    code = _torch_types.code_of(dtype)
    return _core.Operation(request, values, code, shape, is_adjoint, gpu_index)


def specialised(
    request: str, values: Sequence[Size], dtype: torch.dtype, shape: Sequence[Size]
) -> _core.Operation:
    """Each symbol gets a guard on the value that it has now."""
    return operation(request, tuple(map(int, values)), dtype, tuple(map(int, shape)))


def are_numbers(sizes: Sequence[Size]) -> bool:
    return all(isinstance(size, int) for size in sizes)


def follow_printed(text: str, dtype: torch.dtype, shape: Sequence[Size]) -> Trace:
    """For a whole request as the core prints it."""
    element, _, rest = text.partition("[")
    extents, _, steps = rest.partition("]")
    declared = inside(f"[{extents}]")
    if element in ("i4", "u4", "f4e2m1") or len(declared) != len(shape):
        raise UnfollowedError
    trace = Trace([], [list(shape)], dtype)
    for spelt, extent in zip(declared, shape, strict=True):
        numbered = f"{spelt}{len(trace.symbols)}" if spelt.endswith("?") else spelt
        if alone := re.fullmatch(r"(?:(\d+)\*)?(\?\d+)", numbered):
            trace.symbols[alone[2]] = extent // int(alone[1] or 1)
        if trace.size(numbered) is None or trace.size(numbered) != extent:
            raise UnfollowedError
    for step in parse(steps):
        trace.add(step)
    return trace


def _spell_with_symbols(steps: str, dtype: torch.dtype, shape: Sequence[Size], kept: int) -> str:
    """The first `kept` axes that are symbols stay so."""
    symbolic = [axis for axis, extent in enumerate(shape) if not isinstance(extent, int)][:kept]
    extents = ("?" if axis in symbolic else str(int(extent)) for axis, extent in enumerate(shape))
    text = f"{_torch_types.name_of(dtype)}[{','.join(extents)}] {steps}"
    return _core.Plan(text, backend="generic").request


def follow(
    request: str, values: Sequence[Size], dtype: torch.dtype, shape: Sequence[Size]
) -> Trace:
    """It passes over a closing LINEAR, which changes no shape."""
    request = request.removesuffix(LINEAR)
    if request.endswith("(#*)"):
        request, values = request.replace("#*", ",".join(str(int(v)) for v in values)), []
    if re.match(r"[^(]*\[", request):
        return follow_printed(_core.Plan(request, backend="generic").request, dtype, shape)
    if values and not are_numbers([*values, *shape]):
        # Only this package writes a `#`, and then in the core's spelling or as one rearrange.
        trace = Trace(list(values), [list(shape)], dtype)
        for step in parse(request):
            trace.add(step)
        return trace
    # A step may split or index an axis in a way that not every extent allows.
    for kept in range(sum(not isinstance(extent, int) for extent in shape), 0, -1):
        with contextlib.suppress(ValueError, UnfollowedError):
            return follow_printed(_spell_with_symbols(request, dtype, shape, kept), dtype, shape)
    text = specialised(request, values, dtype, shape).text
    return follow_printed(text, dtype, list(map(int, shape)))
