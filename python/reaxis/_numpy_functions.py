"""One-shot calls that NumPy defines by others, or that need more than one step."""

from collections.abc import Sequence
from operator import index
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike, NDArray

from reaxis import _steps
from reaxis._arrays import Input, Output, as_input, as_output
from reaxis._functions import Axes, apply, flip, integers, move, permute


def ascontiguousarray(x: Input, *, out: Output | None = None) -> NDArray[Any]:
    """Copies `x` in row-major order, even if it is so already. Like NumPy's, it has an axis."""
    array = as_input(x)
    return move(array, "flip()" if array.ndim else "reshape(1)", out)


def fliplr(x: Input, *, out: Output | None = None) -> NDArray[Any]:
    """Copies `x` reversed along axis 1."""
    return flip(x, 1, out=out)


def flipud(x: Input, *, out: Output | None = None) -> NDArray[Any]:
    """Copies `x` reversed along axis 0."""
    return flip(x, 0, out=out)


def moveaxis(
    x: Input, source: Axes, destination: Axes, *, out: Output | None = None
) -> NDArray[Any]:
    """Copies `x` with some axes moved to new places, and the others in their order."""
    array = as_input(x)
    moved = normalize_axis_tuple(integers(source), array.ndim, "source")
    places = normalize_axis_tuple(integers(destination), array.ndim, "destination")
    if len(moved) != len(places):
        raise ValueError(f"moveaxis: {len(moved)} axes cannot go to {len(places)} places")
    order = [axis for axis in range(array.ndim) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return permute(array, order, out=out)


def rot90(
    x: Input, k: SupportsIndex = 1, axes: Axes = (0, 1), *, out: Output | None = None
) -> NDArray[Any]:
    """Copies `x` turned `k` times by a right angle, from the first of `axes` towards the second."""
    array = as_input(x)
    plane = normalize_axis_tuple(integers(axes), array.ndim, "axes")
    if len(plane) != 2:
        raise ValueError(f"rot90: takes two axes, not {len(plane)}")
    turns = index(k) % 4
    flips = _steps.with_axes("flip", ((), plane[1:], plane, plane[:1])[turns])
    return move(array, flips + (_steps.with_axes("transpose", plane) if turns % 2 else ""), out)


def roll(
    x: Input, shift: Axes, axis: Axes | None = None, *, out: Output | None = None
) -> NDArray[Any]:
    """Copies `x` shifted round along some axes, or with none along its row-major order."""
    array = as_input(x)
    return move(
        array, _steps.roll(integers(shift), axis is None or integers(axis), array.shape), out
    )


def _pairs(given: ArrayLike, rank: int, name: str) -> NDArray[Any]:
    try:
        return np.broadcast_to(given, (rank, 2))
    except ValueError:
        raise ValueError(f"pad: {name} must be one number, a pair, or {rank} pairs") from None


def _pad_one_axis(widths: Sequence[int], axis: int, rank: int, how: str) -> str:
    return _steps.pad([widths if other == axis else (0, 0) for other in range(rank)], how)


def _pad_by_values(widths: list[list[int]], values: NDArray[Any]) -> str:
    """A later axis decides the corners."""
    texts = [[f"value={_steps.number(value)}" for value in pair] for pair in values.tolist()]
    if len(distinct := {text for pair in texts for text in pair}) <= 1:
        return _steps.pad(widths, "".join(distinct))
    return "".join(
        _pad_one_axis(side, axis, len(widths), text)
        for axis, (before, after) in enumerate(widths)
        for side, text in zip(((before, 0), (0, after)), texts[axis], strict=True)
    )


def _pad_far(widths: list[list[int]], shape: tuple[int, ...], mode: str) -> str:
    """One step reaches only as far as the axis. So this adds whole periods, and cuts them back."""
    steps, bounds = "", []
    for axis, ((before, after), extent) in enumerate(zip(widths, shape, strict=True)):
        added, length = 0, extent
        while added < max(before, after):
            if length == 0:
                raise ValueError(f"pad: axis {axis} is empty, so mode={mode} has nothing to copy")
            is_point = mode == "reflect" and length == 1
            reach = max(before, after) if is_point else length - (mode == "reflect")
            how = "mode=edge" if is_point else f"mode={mode}"
            steps += _pad_one_axis((reach, reach), axis, len(shape), how)
            added, length = added + reach, length + 2 * reach
        bounds.append(f"{added - before}:{added + extent + after}")
    return f"{steps}slice({','.join(bounds)})"


def pad(
    x: Input,
    pad_width: ArrayLike,
    mode: Literal["constant", "edge", "reflect", "wrap"] = "constant",
    *,
    constant_values: ArrayLike | None = None,
    out: Output | None = None,
) -> NDArray[Any]:
    """Copies `x` with borders, of so many elements before and after each axis."""
    array = as_input(x)
    widths = [list(integers(pair)) for pair in _pairs(pad_width, array.ndim, "pad_width")]
    if mode not in ("constant", "edge", "reflect", "wrap"):
        raise ValueError(f"pad: the mode {mode!r} is not one of constant, edge, reflect and wrap")
    if constant_values is not None:
        if mode != "constant":
            raise ValueError(f"pad: the mode {mode!r} takes no constant_values")
        values = _pairs(constant_values, array.ndim, "constant_values")
        if isinstance(array, np.ndarray) and not array.dtype.isnative and array.dtype.kind in "iuf":
            bits = np.dtype(f"u{array.itemsize}")
            steps = _pad_by_values(widths, values.astype(array.dtype).view(bits))
            raw_out = None if out is None else as_output(out).view(bits)
            return apply(array.view(bits), steps, out=raw_out).view(array.dtype)
        return apply(array, _pad_by_values(widths, values), out=out)
    steps = _steps.pad(widths, f"mode={mode}")
    if mode in ("reflect", "wrap") and all(min(pair) >= 0 for pair in widths):
        reaches = [max(extent - (mode == "reflect"), 0) for extent in array.shape]
        if any(max(pair) > reach for pair, reach in zip(widths, reaches, strict=True)):
            steps = _pad_far(widths, array.shape, mode)
    return move(array, steps, out)
