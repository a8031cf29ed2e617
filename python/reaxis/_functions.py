"""The one-shot calls, named and behaving as in NumPy and einops, except that they copy."""

from collections.abc import Iterable
from operator import index
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from reaxis import _core, _steps
from reaxis._arrays import Input, Output, as_array

Axes: TypeAlias = SupportsIndex | Iterable[SupportsIndex]


def _integers(axes: Any) -> tuple[int, ...]:
    try:
        each = iter(axes)
    except TypeError:
        return (index(axes),)
    return tuple(map(index, each))


def _move(x: Input, steps: str, out: Output | None) -> NDArray[Any]:
    array = as_array(x)
    return _core.move(array, steps, _steps.output_shape(steps, array.shape), out)


def permute(x: Input, axes: Axes, *, out: Output | None = None) -> NDArray[Any]:
    """Copies `x` so that axis `i` of the result is its axis `axes[i]`."""
    return _move(x, _steps.with_axes("permute", _integers(axes)), out)


def transpose(x: Input, axes: Axes | None = None, *, out: Output | None = None) -> NDArray[Any]:
    """Copies `x` with the order of all its axes reversed, or with `axes` as for `permute`."""
    return _move(x, "transpose()", out) if axes is None else permute(x, axes, out=out)


def swapaxes(
    x: Input, a: SupportsIndex, b: SupportsIndex, *, out: Output | None = None
) -> NDArray[Any]:
    """Copies `x` with the axes `a` and `b` exchanged."""
    return _move(x, _steps.with_axes("transpose", (index(a), index(b))), out)


def flip(x: Input, axis: Axes | None = None, *, out: Output | None = None) -> NDArray[Any]:
    """Copies `x` reversed along one axis or several, by default all."""
    array = as_array(x)
    axes = tuple(range(array.ndim)) if axis is None else _integers(axis)
    return _move(array, _steps.with_axes("flip", axes), out)


def rearrange(
    x: Input, pattern: str, /, *, out: Output | int | None = None, **sizes: SupportsIndex
) -> NDArray[Any]:
    """Copies `x` as an einops pattern says, such as `"b t (h d) -> b h t d"` with `h=12`.

    An integer for `out` is the size of the axis of that name.
    """
    if isinstance(out, int | np.integer):
        sizes["out"], out = out, None
    return _move(x, _steps.rearrange(pattern, tuple(sizes), _integers(sizes.values())), out)
