"""`apply`, and the one-shot functions named after NumPy's and einops', against those."""

from collections.abc import Callable
from typing import Any

import einops
import numpy as np
import pytest
from arrays import Array, arrays, assert_same, random_bits, views
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.exceptions import AxisError
from steps_chain import ELEMENTS, Recipe
from steps_elements import FOUR_BIT, raw
from steps_guarded import (
    Failures,
    Guarded,
    assert_bits,
    random_data,
    random_layout,
    random_operands,
)
from steps_random import chains
from steps_reference import evaluate

import reaxis

few_examples = settings(max_examples=25)


def assert_like_numpy(name: str, x: Array, *args: Any, **options: Any) -> None:
    """NumPy moves raw elements, so that it keeps every bit."""
    expected = getattr(np, name)(raw(x), *args, **options).view(x.dtype)
    found = getattr(reaxis, name)(x, *args, **options)
    assert_same(found, expected)
    assert found.flags.c_contiguous
    assert not np.shares_memory(found, x)
    out = random_bits(expected.shape[::-1], x.dtype).T
    assert getattr(reaxis, name)(x, *args, out=out, **options) is out
    assert_same(out, expected)


def some_axes(data: st.DataObject, rank: int, count: int) -> tuple[int, ...]:
    axes = data.draw(st.permutations(range(rank)))[:count]
    return tuple(axis - rank * data.draw(st.booleans()) for axis in axes)


@few_examples
@given(arrays(min_rank=1), st.data())
def test_moveaxis_and_swapaxes(x: Array, data: st.DataObject) -> None:
    count = data.draw(st.integers(1, x.ndim))
    source, destination = (some_axes(data, x.ndim, count) for _ in range(2))
    assert_like_numpy("moveaxis", x, source, destination)
    assert_like_numpy("moveaxis", x, source=source[0], destination=destination[0])
    assert_like_numpy("swapaxes", x, axis1=source[0], axis2=destination[0])


@few_examples
@given(arrays(min_rank=2), st.integers(-5, 5), st.data())
def test_quarter_turns_and_mirrors(x: Array, k: int, data: st.DataObject) -> None:
    assert_like_numpy("rot90", x, k=k, axes=some_axes(data, x.ndim, 2))
    for name in ("rot90", "fliplr", "flipud"):
        assert_like_numpy(name, x)


@few_examples
@given(arrays())
def test_ascontiguousarray(x: Array) -> None:
    assert_like_numpy("ascontiguousarray", x)


@few_examples
@given(arrays(min_rank=1), st.data())
def test_roll(x: Array, data: st.DataObject) -> None:
    # NumPy adds up the shifts of an axis that is named twice.
    axes = tuple(data.draw(st.lists(st.integers(-x.ndim, x.ndim - 1), min_size=1, max_size=3)))
    shifts = tuple(data.draw(st.integers(-20, 20)) for _ in axes)
    assert_like_numpy("roll", x, shifts, axes)
    assert_like_numpy("roll", x, shift=shifts[0], axis=axes)
    assert_like_numpy("roll", x, shifts, axis=axes[0])
    assert_like_numpy("roll", x, shifts[0])


def per_side(values: st.SearchStrategy[int], rank: int) -> st.SearchStrategy[Any]:
    """Each form in which np.pad takes widths and constants."""
    pair = st.tuples(values, values)
    return st.lists(pair, min_size=rank, max_size=rank) | values | pair | st.tuples(pair)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
@few_examples
@given(data=st.data())
def test_pad(mode: Any, data: st.DataObject) -> None:
    shape = tuple(data.draw(st.lists(st.integers(mode != "constant", 5), min_size=1, max_size=3)))
    x = data.draw(views(shape, data.draw(st.sampled_from(["u1", "i2", ">i4", "f4", "c8"]))))
    widths = data.draw(per_side(st.integers(0, 3) | st.integers(0, 12), x.ndim))
    options: dict[str, Any] = {}
    if mode == "constant" and data.draw(st.booleans()):
        options["constant_values"] = data.draw(per_side(st.integers(0, 100), x.ndim))
    assert_same(reaxis.pad(x, widths, mode, **options), np.pad(x, widths, mode, **options))


@pytest.mark.parametrize(
    ("pattern", "sizes"),
    [
        ("h w c -> h w c n", {"n": 3}),
        ("h w c -> n c h w", {"n": 2}),
        ("h w c -> (h n) w c", {"n": 2}),
        ("h w c -> (n h) w c", {"n": 2}),
        ("h w c -> (h p) (w q) c", {"p": 2, "q": 3}),
        ("h w c -> h (w 2) 3 c", {}),
        ("h w c -> w 1 h c", {}),
        ("... c -> ... (c n)", {"n": 4}),
        ("h ... -> (n ...) h", {"n": 2}),
        ("(a b) w c -> b (n a) (c w)", {"a": 2, "n": 5}),
        ("h w c -> h out w c", {"out": 2}),
    ],
)
def test_repeat(pattern: str, sizes: dict[str, Any]) -> None:
    x = random_bits((4, 10, 3), "i2")[::-1, ::2]
    assert_same(reaxis.repeat(x, pattern, **sizes), einops.repeat(x, pattern, **sizes))


def test_apply_on_chains() -> None:
    failures = Failures()
    recipe = Recipe(elements=[element for element in ELEMENTS if element not in FOUR_BIT])
    for random, chain in chains("apply", 200, recipe):
        strides = random_layout(random, chain.source, chain.source_shapes, source=True).strides[0]
        data = random_data(random, chain.source, chain.source_shapes[0])
        x, operands = Guarded(data, True, strides).array, random_operands(random, chain, 0)
        with failures.of(f"{chain.source}{list(x.shape)} {chain.steps}"):
            found = reaxis.apply(x, chain.steps, operands=operands)
            assert_bits(found, evaluate(x, chain.steps, operands))
    failures.assert_none()


def test_apply_on_crops_of_frames_of_varying_pitch() -> None:
    steps = "flip(2) permute(2,0,1) cast(f32) divide(255)"
    plan = reaxis.Plan(f"u8[?,?,3]{{?,3,1}} {steps}", backend="mlir")
    crops = [
        random_bits((90, width, 3), "u1")[5 : 5 + width // 4, 7 : width - 9][::direction]
        for width in (64, 101, 320, 17)
        for direction in (1, -1)
    ]
    expected = [crop[..., ::-1].transpose(2, 0, 1) / np.float32(255) for crop in crops]
    for crop, planes in zip(crops, expected, strict=True):
        assert_same(plan(crop), planes)
    assert plan.tier == "mlir"
    # The second round meets the kernels that the first asked for.
    for _ in range(2):
        for crop, planes in zip(crops, expected, strict=True):
            assert_same(reaxis.apply(crop, steps), planes)
        reaxis.wait()


def test_apply_converts_operands_and_may_write_over_its_input() -> None:
    x = np.arange(12, dtype="f4").reshape(3, 4)
    for gains in ([1, 2, 3], np.array([3, 2, 1], "i1")[::-1], np.array([1, 2, 3], ">f8")):
        found = reaxis.apply(x, "scale($g, axis=0)", operands={"g": gains})
        assert_same(found, x * np.array([[1], [2], [3]], "f4"))
    expected = np.roll(x, 1, 1) + 1
    assert_same(reaxis.apply(x, "roll(1, axis=1) offset(1)", out=x), expected)


X = np.zeros((2, 3), "u1")
UNKNOWN: Any = "median"


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: reaxis.moveaxis(X, 2, 0), AxisError, "axis 2"),
        (lambda: reaxis.moveaxis(X, (0, 1), 0), ValueError, "2 axes"),
        (lambda: reaxis.rot90(X, axes=(0, 0)), ValueError, "ax[ei]s"),
        (lambda: reaxis.fliplr(X[0]), ValueError, "axis 1"),
        (lambda: reaxis.roll(X, 1, 2), AxisError, "axis 2"),
        (lambda: reaxis.pad(X, -1), ValueError, "-1|negative"),
        (lambda: reaxis.pad(X, 1, UNKNOWN), ValueError, "median"),
        (lambda: reaxis.pad(X, 1, "edge", constant_values=1), ValueError, "constant_values"),
        (lambda: reaxis.pad(X[:0], 1, "wrap"), ValueError, "empty|wrap"),
        (lambda: reaxis.repeat(X, "h w -> h w n"), ValueError, "'n'"),
        (lambda: reaxis.repeat(X, "h w -> h n", n=2), ValueError, "'w'"),
        (lambda: reaxis.apply(X, "shear(1)"), ValueError, "shear"),
        (lambda: reaxis.apply(X, "scale($gain)"), ValueError, "gain"),
        (lambda: reaxis.apply(X, "cast(f32)", out=X.copy()), TypeError, "uint8"),
    ],
)
def test_errors(call: Callable[[], object], error: type[Exception], cause: str) -> None:
    with pytest.raises(error, match=cause):
        call()
