"""Arguments as request text, whose meaning and errors are the C++ core's.

Everything here is cached, because a program repeats a handful of calls.
"""

import functools

from reaxis import _core

_cached = functools.lru_cache(maxsize=1024)


@_cached
def with_axes(step: str, axes: tuple[int, ...]) -> str:
    return f"{step}({','.join(map(str, axes))})"


@_cached
def rearrange(pattern: str, names: tuple[str, ...], sizes: tuple[int, ...]) -> str:
    if not isinstance(pattern, str):
        raise TypeError(f"rearrange: the pattern must be a str, not {type(pattern).__name__}")
    if "'" in pattern or "\0" in pattern:
        raise ValueError(f"rearrange: the pattern {pattern!r} has a quote or a null in it")
    for name in names:
        if not name.isidentifier():
            raise ValueError(f"rearrange: {name!r} is not an axis name")
    known = "".join(f",{name}={size}" for name, size in zip(names, sizes, strict=True))
    return f"rearrange('{pattern}'{known})"


@_cached
def output_shape(steps: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    """Raises if `steps` do not apply to `shape`."""
    return tuple(_core.output_shape(steps, shape))
