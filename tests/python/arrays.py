"""Arrays and patterns for the tests of the package and of the command."""

import math
import os
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from numpy.typing import DTypeLike, NDArray

# Seeded, and with no deadline: an example may have to wait for a compile.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

Array = NDArray[Any]

# CTest says whether the build has Halide.
BACKENDS = ["mlir", "generic", *(["halide"] * (os.environ.get("REAXIS_TEST_HALIDE") == "1"))]

DTYPES: list[Any] = [
    *["?", "u1", "i2", ">i4", "u8", "f2", "f4", ">f8", "g", "c8", "c16", "S3", "U2", "M8[s]"],
    ml_dtypes.bfloat16,
    ml_dtypes.float8_e4m3fn,
    [("a", "u1"), ("b", ">f4", (2,))],
]


def random_bits(shape: tuple[int, ...], dtype: DTypeLike, offset: int = 0) -> Array:
    """Every bit pattern can occur, NaN payloads among them."""
    count = math.prod(shape)
    data = bytearray(np.random.default_rng(count).bytes(count * np.dtype(dtype).itemsize + offset))
    return np.ndarray(shape, dtype, data, offset)


def assert_same(found: Array, expected: Array) -> None:
    """In type, shape and every bit."""
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    raw = f"V{found.itemsize}"
    assert found.view(raw).tobytes() == expected.view(raw).tobytes()


@st.composite
def views(draw: st.DrawFn, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Of any order and alignment, stepping over elements, backwards or not at all."""
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2, 0])) for _ in shape]
    order = draw(st.permutations(range(len(shape))))
    stored = tuple(shape[axis] * abs(steps[axis]) if steps[axis] else 1 for axis in order)
    array = random_bits(stored, dtype, offset=draw(st.sampled_from([0, 0, 1])))
    array = array.transpose(np.argsort(order).tolist())
    window: Any = (*(slice(None, None, step or 1) for step in steps), ...)
    return np.broadcast_to(array[window], shape)


@st.composite
def arrays(draw: st.DrawFn, min_rank: int = 0) -> Array:
    extents = st.sampled_from([2, 3, 1, 4, 5, 8, 17, 0])
    shape = tuple(draw(st.lists(extents, min_size=min_rank, max_size=4)))
    return draw(views(shape, draw(st.sampled_from(DTYPES))))


class Rearrangement(NamedTuple):
    pattern: str
    shape: tuple[int, ...]
    sizes: dict[str, int]


@st.composite
def _groups(draw: st.DrawFn, names: list[str]) -> list[list[str]]:
    groups: list[list[str]] = []
    for name in draw(st.permutations(names)):
        joins = draw(st.booleans())
        if groups and joins:
            groups[-1].append(name)
        else:
            groups.append([name])
    if draw(st.booleans()):
        groups.insert(draw(st.integers(0, len(groups))), [])
    return groups


@st.composite
def rearrangements(draw: st.DrawFn) -> Rearrangement:
    """With groups, unit axes in both spellings and an ellipsis."""
    names = ["b", "h", "w2", "head_dim"][: draw(st.integers(1, 4))]
    extents = {name: draw(st.integers(1, 4)) for name in names}
    elided = draw(st.none() | st.lists(st.integers(1, 3), max_size=2))
    left = draw(_groups(names))
    if elided is not None:
        left.insert(draw(st.integers(0, len(left))), ["..."])
    right = draw(_groups(names if elided is None else [*names, "..."]))

    def text(group: list[str]) -> str:
        if len(group) == 1:
            return group[0]
        return f"({' '.join(group)})" if group else draw(st.sampled_from(["1", "()"]))

    shape: list[int] = []
    for group in left:
        shape += elided or [] if group == ["..."] else [math.prod(map(extents.__getitem__, group))]
    return Rearrangement(
        f"{' '.join(map(text, left))} -> {' '.join(map(text, right))}",
        tuple(shape),
        {name: extents[name] for group in left for name in group[1:]},
    )
