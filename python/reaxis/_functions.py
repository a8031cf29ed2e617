"""The one-shot calls, named and behaving as in NumPy and einops, except that they copy."""

from collections.abc import Iterable, Mapping
from operator import index
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from reaxis import _core, _steps
from reaxis._arrays import Input, Output, as_input, type_name

Axes: TypeAlias = SupportsIndex | Iterable[SupportsIndex]


def integers(axes: Any) -> tuple[int, ...]:
    try:
        each = iter(axes)
    except TypeError:
        return (index(axes),)
    return tuple(map(index, each))


def move(x: Input, steps: str, out: Output | None) -> NDArray[Any]:
    array = as_input(x)
    return _core.move(array, steps, _steps.output_shape(steps, array.shape), out)


def apply(
    x: Input,
    steps: str,
    *,
    out: Output | None = None,
    operands: Mapping[str, Input] | None = None,
) -> NDArray[Any]:
    """Carries out request text with no type, such as `"slice(16:240) permute(2,0,1) cast(f32)"`."""
    array = as_input(x)
    return _steps.for_type(steps, type_name(array.dtype), array.shape)(array, out, operands)


def permute(x: Input, axes: Axes, *, out: Output | None = None) -> NDArray[Any]:
    """Copies `x` so that axis `i` of the result is its axis `axes[i]`."""
    return move(x, _steps.with_axes("permute", integers(axes)), out)


def transpose(x: Input, axes: Axes | None = None, *, out: Output | None = None) -> NDArray[Any]:
    """Copies `x` with the order of all its axes reversed, or with `axes` as for `permute`."""
    return move(x, "transpose()", out) if axes is None else permute(x, axes, out=out)


def swapaxes(
    x: Input,
    a: SupportsIndex | None = None,
    b: SupportsIndex | None = None,
    *,
    out: Output | None = None,
    axis1: SupportsIndex | None = None,
    axis2: SupportsIndex | None = None,
) -> NDArray[Any]:
    """Copies `x` with the axes `a` and `b` exchanged. They also go by NumPy's names."""
    axes = _steps.either(a, axis1, "axis1"), _steps.either(b, axis2, "axis2")
    return move(x, _steps.with_axes("transpose", integers(axes)), out)


def flip(x: Input, axis: Axes | None = None, *, out: Output | None = None) -> NDArray[Any]:
    """Copies `x` reversed along one axis or several, by default all."""
    array = as_input(x)
    axes = tuple(range(array.ndim)) if axis is None else integers(axis)
    return move(array, _steps.with_axes("flip", axes), out)


def rearrange(
    x: Input, pattern: str, /, *, out: Output | int | None = None, **sizes: SupportsIndex
) -> NDArray[Any]:
    """Copies `x` as an einops pattern says, such as `"b t (h d) -> b h t d"` with `h=12`.

    An integer for `out` is the size of the axis of that name.
    """
    if isinstance(out, int | np.integer):
        sizes["out"], out = out, None
    return move(x, _steps.rearrange(pattern, tuple(sizes), integers(sizes.values())), out)


def repeat(
    x: Input, pattern: str, /, *, out: Output | int | None = None, **sizes: SupportsIndex
) -> NDArray[Any]:
    """Like `rearrange`, but as in einops the right side may have new axes, which repeat `x`."""
    if isinstance(out, int | np.integer):
        sizes["out"], out = out, None
    array = as_input(x)
    steps = _steps.repeat(pattern, tuple(sizes), integers(sizes.values()), array.shape)
    return move(array, steps, out)
