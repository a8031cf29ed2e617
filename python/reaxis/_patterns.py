"""The output shape of an einops pattern, for shapes that PyTorch only knows as symbols.

The C++ core parses and checks patterns, but it needs numbers. This only groups the names of a
pattern that the core has accepted, and does the same sums on `torch.SymInt`.
"""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from reaxis import _steps

_NAME = r"\.\.\.|[^\s().]+"
# The other spellings of what gives a pattern its structure: an ellipsis, and wide parentheses.
_PLAIN = str.maketrans({"\u2026": "...", "\uff08": "(", "\uff09": ")"})


def _groups(side: str) -> list[str]:
    return re.findall(rf"\([^)]*\)|{_NAME}", side.translate(_PLAIN))


def _names(group: str) -> list[str]:
    return [name for name in re.findall(_NAME, group) if name != "1"]


def output_shape(pattern: str, shape: Sequence[Any], sizes: Mapping[str, Any]) -> list[Any]:
    all_ones = _steps.rearrange(pattern, tuple(sizes), (1,) * len(sizes))
    _steps.output_shape(all_ones, (1,) * len(shape))
    left, right = map(_groups, pattern.split("->"))

    named = list(shape)
    elided = []
    if "..." in left:
        start = left.index("...")
        left.remove("...")
        span = slice(start, start + len(shape) - len(left))
        elided = named[span]
        del named[span]

    extents = dict(sizes)
    for group, total in zip(left, named, strict=True):
        names = _names(group)
        known = math.prod(extents[name] for name in names if name in extents)
        extents |= {name: total // known for name in names if name not in extents}
        torch._check_value(
            math.prod(extents[name] for name in names) == total,
            lambda: "rearrange: the shape does not match the pattern and its sizes",
        )

    def extent(name: str) -> Any:
        return math.prod(elided) if name == "..." else extents[name]

    result: list[Any] = []
    for group in right:
        result += elided if group == "..." else [math.prod(map(extent, _names(group)))]
    return result
