"""Arguments as request text, whose meaning and errors are the C++ core's.

Everything here is cached, because a program repeats a handful of calls.
"""

import functools
import re
from collections.abc import Iterable, Sequence
from typing import Literal, TypeVar

from reaxis import _core

_T = TypeVar("_T")
_cached = functools.lru_cache(maxsize=1024)


def either(first: _T | None, second: _T | None, name: str) -> _T:
    """An argument that has two names."""
    given = [value for value in (first, second) if value is not None]
    if len(given) != 1:
        raise TypeError(f"{name} is {'given twice' if given else 'missing'}")
    return given[0]


def number(value: object) -> str:
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float):
        return repr(float(value))
    raise TypeError(f"expected a real number, not {type(value).__name__}")


@_cached
def with_axes(step: str, axes: tuple[int, ...]) -> str:
    return f"{step}({','.join(map(str, axes))})"


def check_pattern(pattern: str, names: Iterable[str]) -> None:
    if not isinstance(pattern, str):
        raise TypeError(f"rearrange: the pattern must be a str, not {type(pattern).__name__}")
    if "'" in pattern or "\0" in pattern:
        raise ValueError(f"rearrange: the pattern {pattern!r} has a quote or a null in it")
    for name in names:
        if not name.isidentifier():
            raise ValueError(f"rearrange: {name!r} is not an axis name")


@_cached
def rearrange(pattern: str, names: tuple[str, ...], sizes: tuple[int, ...]) -> str:
    check_pattern(pattern, names)
    known = "".join(f",{name}={size}" for name, size in zip(names, sizes, strict=True))
    return f"rearrange('{pattern}'{known})"


@_cached
def repeat(
    pattern: str, names: tuple[str, ...], sizes: tuple[int, ...], shape: tuple[int, ...]
) -> str:
    """Orders the axes with a unit one for each that is new, broadcasts those, and joins groups."""
    rearrange(pattern, names, sizes)
    left, arrow, right = pattern.replace("\u2026", "...").partition("->")
    if not arrow:
        raise ValueError(f"repeat: the pattern {pattern!r} has no '->'")
    axis = re.compile(r"\.\.\.|[^\s().]+")
    old, new = axis.findall(left), axis.findall(right)
    known = dict(zip(names, sizes, strict=True))
    if unused := known.keys() - {*old, *new}:
        raise ValueError(
            f"repeat: a size is given for {min(unused)!r}, which is not in the pattern"
        )
    counts = []
    for name in new:
        if not name.isdecimal() and (new.count(name) > 1 or name not in {*old, *known}):
            raise ValueError(f"repeat: the axis {name!r} needs a size, and may occur only once")
        counts.append(int(name) if name.isdecimal() else -1 if name in old else known[name])
    if any(size < 0 for size in sizes):
        raise ValueError(f"repeat: the size {min(sizes)} is negative")
    units = " ".join(name if count == -1 else "1" for name, count in zip(new, counts, strict=True))
    split = {name: size for name, size in known.items() if name in old}
    ordering = rearrange(f"{left} -> {units}", tuple(split), tuple(split.values()))
    if "..." in new:
        at = new.index("...")
        counts[at : at + 1] = [-1] * (len(output_shape(ordering, shape)) - len(new) + 1)
    places = iter(range(len(new)))
    groups = axis.sub(lambda name: "..." if name[0] == "..." else f"a{next(places)}", right)
    joining = rearrange(f"{' '.join(axis.findall(groups))} -> {groups}", (), ())
    return ordering + with_axes("broadcast", tuple(counts)) + joining


def roll(shifts: Sequence[int], axes: Sequence[int] | Literal[True], shape: Sequence[int]) -> str:
    """With `True` for the axes, it goes along the row-major order."""
    if axes is True:
        return f"reshape(-1){roll(shifts, (0,), ())}{with_axes('reshape', tuple(shape))}"
    return f"roll({list(shifts)},axis={list(axes)})"


def pad(widths: Iterable[Sequence[int]], how: str) -> str:
    return f"pad({''.join(f'({before},{after}),' for before, after in widths)}{how})"


@_cached
def for_type(steps: str, element: str, shape: tuple[int, ...]) -> _core.Steps:
    return _core.Steps(f"{element}{list(shape)}", steps)


@_cached
def output_shape(steps: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    """Raises if `steps` do not apply to `shape`."""
    return tuple(_core.output_shape(steps, shape))
