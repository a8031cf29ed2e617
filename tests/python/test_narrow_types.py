"""Casts to and from the types of 8 and 4 bits, against ml_dtypes."""

from typing import Any

import ml_dtypes
import numpy as np
import pytest
from arrays import Array, assert_same, random_bits
from steps_elements import FOUR_BIT, REALS, SATURATING, cast, dtype_of, element_of, limits, tidy
from steps_guarded import Guarded, assert_bits, stored

import reaxis
from reaxis import Plan

NARROW = ["f8e4m3fn", "f8e5m2", *FOUR_BIT]
NAN_CODES = {"f8e4m3fn": 0x7F, "f8e5m2": 0x7E, "f4e2m1": 0x7}

tiers = pytest.mark.parametrize("backend", ["generic", "mlir"])


def run_cast(x: Array, target: str, backend: Any) -> Array:
    plan = Plan(f"{element_of(x)}[{x.size}] cast({target})", backend=backend)
    assert plan.tier == backend
    return plan(Guarded(stored(x), at_end=True).array)


def every_code(element: str) -> Array:
    """Each in both halves of a byte, and an odd number in all."""
    codes = np.arange(16 if element in FOUR_BIT else 256, dtype="u1")
    return np.concatenate([codes, codes[:1], codes] * 3).view(dtype_of(element))


def boundaries(element: str, source: Any) -> Array:
    """Each value and each tie, with its neighbours in `source`, and what lies beyond them all."""
    values = np.unique(np.abs(every_code(element).astype("f8")))
    values = values[np.isfinite(values)]
    values = np.append(values, [2 * values[-1] - values[-2], 1e30])
    marks = np.concatenate([values, (values[1:] + values[:-1]) / 2]).astype(source)
    near = [marks, np.nextafter(marks, source(0)), np.nextafter(marks, source(np.inf))]
    positive = np.concatenate([*near, np.array([np.inf, np.nan], source)])
    return np.concatenate([positive, -positive])


def by_ml_dtypes(x: Array, target: str) -> Array:
    """It neither saturates nor tidies NaN, so that is done round it. `x` must fit in f32."""
    with np.errstate(invalid="ignore"):
        x = x.astype("f4")
    nan = np.isnan(x)
    if target in SATURATING:
        largest = float(ml_dtypes.finfo(dtype_of(target)).max)
        result: Array = np.clip(np.where(nan, 0, x), -largest, largest).astype(dtype_of(target))
        result.view("u1")[nan] = NAN_CODES[target]
        return result
    return np.asarray(np.clip(np.where(nan, 0, x), *limits(target)).astype(dtype_of(target)))


@tiers
@pytest.mark.parametrize("source", NARROW)
def test_every_code_to_f32(backend: str, source: str) -> None:
    x = every_code(source)
    assert_bits(run_cast(x, "f32", backend), tidy(x.astype("f4")))


@tiers
@pytest.mark.parametrize("source", ["f8e4m3fn", "f8e5m2", "i8", "u8"])
def test_every_byte_to_bf16(backend: str, source: str) -> None:
    x = every_code(source)
    with np.errstate(invalid="ignore"):
        expected = tidy(x.astype("f4").astype(ml_dtypes.bfloat16))
    assert_bits(run_cast(x, "bf16", backend), expected)


@tiers
@pytest.mark.parametrize("target", ["f16", "bf16", "f32"])
@pytest.mark.parametrize("source", FOUR_BIT)
def test_groups_that_share_a_scale(backend: Any, source: str, target: str) -> None:
    scales = np.array([0.1, -3, 0, -0.0, 1e-7, 1e-40, 3e4, 3e38, np.inf, np.nan], "f4")
    x = np.resize(every_code(source), (len(scales), 128))
    plan = Plan(f"{source}[{len(scales)},128] cast({target}) scale($s, axis=0)", backend=backend)
    with np.errstate(all="ignore"):
        expected = tidy((x.astype("f4") * scales[:, None]).astype(dtype_of(target)))
    assert_bits(plan(Guarded(stored(x), at_end=True).array, operands={"s": scales}), expected)


@tiers
@pytest.mark.parametrize("target", NARROW)
def test_every_rounding_boundary_from_f32(backend: str, target: str) -> None:
    x = boundaries(target, np.float32)
    assert_bits(run_cast(x, target, backend), stored(by_ml_dtypes(x, target)))
    assert_bits(stored(cast(x, target)), stored(by_ml_dtypes(x, target)))


@tiers
@pytest.mark.parametrize("target", SATURATING)
def test_f64_is_rounded_once(backend: str, target: str) -> None:
    """A neighbour of a tie in f64 must go where its neighbour in f32 goes."""
    expected = by_ml_dtypes(boundaries(target, np.float32), target)
    assert_bits(run_cast(boundaries(target, np.float64), target, backend), stored(expected))


@pytest.mark.parametrize("source", ["f16", "bf16"])
@pytest.mark.parametrize("target", NARROW)
def test_every_code_of_16_bits(source: str, target: str) -> None:
    x = np.arange(1 << 16, dtype="u2").view(dtype_of(source))
    assert_bits(run_cast(x, target, "generic"), stored(by_ml_dtypes(x, target)))


@pytest.mark.parametrize("narrow", NARROW)
def test_to_and_from_every_real_type(narrow: str) -> None:
    x = every_code(narrow)
    for other in (element for element in REALS if element != narrow):
        wide = tidy(cast(x, other))
        assert_bits(run_cast(x, other, "generic"), stored(wide))
        assert_bits(run_cast(wide, narrow, "generic"), stored(cast(wide, narrow)))


@tiers
@pytest.mark.parametrize("target", ["i4", "u4"])
def test_integers_wrap(backend: str, target: str) -> None:
    x = np.arange(-128, 127, dtype="i1")
    assert_bits(run_cast(x, target, backend), stored(x.astype(dtype_of(target))))


def test_the_first_of_two_lies_in_the_low_bits() -> None:
    found = Plan("u8[3] cast(u4)", backend="generic")(np.array([1, 2, 3], "u1"))
    assert_same(found, np.array([0x21, 0x03], "u1"))
    flip = Plan("u4[3] flip(0)", backend="generic")
    assert flip(np.array([0x21, 0xF3], "u1"), out=np.full(2, 0xFF, "u1")).tolist() == [0x23, 0x01]


def test_packed_input_is_any_contiguous_array_of_that_many_bytes() -> None:
    plan = Plan("u4[?,4] transpose()", backend="generic")
    data = np.array([0x10, 0x32, 0x54, 0x76], "u1")
    for x in (data, data.reshape(2, 2), data.view("i4"), data.view("f2")):
        assert_same(plan(x, shape=(2, 4)), np.array([0x40, 0x51, 0x62, 0x73], "u1"))


@pytest.mark.parametrize("element", NARROW)
def test_arrays_of_ml_dtypes_move_as_bytes(element: str) -> None:
    x = random_bits((5, 7), dtype_of(element))
    assert_same(Plan("bytes1[5,7] transpose()", backend="generic")(x), x.T)
    assert_same(Plan("u8[5,7] flip(1)", backend="generic")(x), x[:, ::-1])
    assert_same(reaxis.transpose(x), x.T)
    assert_same(reaxis.apply(x, "slice(1:, ::2) roll(1, axis=0)"), np.roll(x[1:, ::2], 1, 0))
