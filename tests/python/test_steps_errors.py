"""Bad requests and calls are refused by name, and other spellings mean what they seem to."""

from typing import Any

import numpy as np
import pytest
from arrays import Array, assert_same
from steps_guarded import Guarded

from reaxis import Plan


def planned(text: str) -> Plan:
    return Plan(text, backend="generic")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("f32[4,6] slice(::0)", "slice.*step"),
        ("f32[4,6] slice(4)", "slice.*4"),
        ("f32[4,6] slice(:, -7)", "slice.*-7"),
        ("f32[4,6] slice(:, :, :)", "slice.*(3|rank)"),
        ("f32[4,6] slice(..., 0, ...)", r"slice.*(\.\.\.|ellipsis)"),
        ("f32[4,6] slice(1.5:)", r"\.5"),
        ("f32[4,6] pad((0,-1),(0,0))", "pad.*(-1|negative)"),
        ("f32[4,6,2] pad((1,1),(1,1))", "pad.*(pair|rank)"),
        ("f32[4] pad((1,1), mode=symmetric)", "symmetric"),
        ("f32[4] pad((1,1), mode=edge, value=3)", "value"),
        ("f32[4] pad((1,1), colour=3)", "colour"),
        ("f32[4] pad((4,0), mode=reflect)", "reflect"),
        ("f32[4] pad((0,5), mode=wrap)", "wrap"),
        ("f32[0] pad((0,1), mode=edge)", "edge|empty"),
        ("f32[4] pad((0,9223372036854775807))", "pad.*(large|overflow|2\\^63)"),
        ("u8[4] pad((1,1), value=256)", "256"),
        ("u8[4] pad((1,1), value=-1)", "-1"),
        ("i32[4] pad((1,1), value=0.5)", r"0\.5"),
        ("i32[4] pad((1,1), value=-inf)", "inf"),
        ("i32[4] pad((1,1), value=nan)", "nan"),
        ("i64[4] pad((1,1), value=9223372036854775808)", "9223372036854775808"),
        ("i4[4] pad((1,1), value=8)", "8"),
        ("f16[4] pad((1,1), value=1e6)", "f16"),
        ("f8e4m3fn[4] pad((1,1), value=-inf)", "inf"),
        ("f4e2m1[4] pad((1,1), value=nan)", "nan"),
        ("bool[4] pad((1,1), value=2)", "2"),
        ("bytes3[4] pad((1,1), value=1)", "bytes3|opaque"),
        ("f32[4,6] pad(to=(3,6))", "pad.*3"),
        ("f32[4,6] pad(to=(8,))", "pad.*(rank|axes|axis)"),
        ("f32[4] pad(to=(8,), align=sideways)", "sideways"),
        ("f32[4] pad_to(0, axis=0)", "pad_to.*0"),
        ("f32[4,6] pad_to(4)", "axis"),
        ("f32[4] pad_to(4, axis=1)", "axis 1"),
        ("f32[4,6] roll(1)", "axis"),
        ("f32[4,6] roll(1, axis=2)", "axis 2"),
        ("f32[4,6] roll((1,2,3), axis=(0,1))", "roll.*(shift|axes)"),
        ("f32[4,6] broadcast(5,6)", "broadcast.*(4|5)"),
        ("f32[4,6] broadcast(6)", "broadcast"),
        ("f32[4,6] broadcast(?,4,6)", "broadcast"),
        ("f32[1] broadcast(-2)", "broadcast.*negative"),
        ("f32[1] broadcast(4294967296,4294967296)", "large|overflow|2\\^63"),
        ("f32[1] broadcast(2305843009213693952)", "large|overflow|2\\^63"),
        (f"f32[] broadcast({','.join('1' * 65)})", "64"),
        ("f32[4,6] repeat(2)", "axis"),
        ("f32[4,6] repeat(-2, axis=0)", "-2"),
        ("f32[4,6] repeat(4611686018427387904, axis=0)", "large|overflow|2\\^63"),
        ("u8[4,6] bitcast(u32)", "bitcast.*6"),
        ("u8[] bitcast(u32)", "bitcast"),
        ("u8[4] bitcast(u33)", "u33"),
        ("f32[4,6] unslice((8,6), 1:3)", "unslice"),
        ("f32[?] unslice((6,), 1:5)", "unslice"),
        ("f32[4,6] scale([1,2,3], axis=0)", "scale.*3"),
        ("f32[4,6] offset([1,2,3,4], axis=(0,1))", "offset.*4"),
        ("f32[4,6] divide([1,2,3,4])", "axis"),
        ("f32[4,6] scale([1,2,3,4], axis=2)", "axis 2"),
        ("f32[2,2] scale([1,2,3,4], axis=(0,0))", "axis 0"),
        ("f32[3,6] normalize(mean=[1,2,3], std=[1,2], axis=0)", "2"),
        ("f32[4] scale(inf)", "finite"),
        ("f32[4] scale($)", r"\$|name"),
        ("f32[4] scale(1+2j)", "complex"),
        ("f32[4] clip(1,2,3)", "clip"),
        ("c64[4] clip(0,1)", "clip.*(complex|c64)"),
        ("bytes3[4] offset(1)", "bytes3|opaque"),
        ("i32[4] sum(axis=0)", "sum.*(i32|float)"),
        ("f4e2m1[4] sum(axis=0)", "sum.*(f4e2m1|4-bit)"),
        ("f32[4] sum(axis=(0,0))", "axis 0"),
        ("i32[4] unpad((1,1), mode=edge)", "unpad.*(i32|float)"),
        ("f32[4] unpad((3,2), mode=edge)", "unpad"),
        ("f32[5] unpad((3,0), mode=reflect)", "unpad|reflect"),
        ("u4[4,6]{3,1}", "strides"),
        ("u8[4,6] cast(u4) into{3,1}", "strides"),
        ("f32[4] into{4} flip(0)", "into"),
        ("f32[4] " + "clip(0,1) " * 129, "256"),
        ("f32[4] " + "".join(f"scale($s{n}) " for n in range(65)), "64"),
    ],
    ids=lambda text: text[:60],
)
def test_bad_requests(text: str, cause: str) -> None:
    with pytest.raises((ValueError, TypeError), match=cause):
        planned(text)


def ones(*shape: int) -> Array:
    return np.ones(shape, "f4")


X = ones(4, 6)


@pytest.mark.parametrize(
    ("text", "result", "options", "cause"),
    [
        ("f32[?,6] pad((4,0),(0,0), mode=reflect)", (8, 6), {}, "reflect"),
        ("f32[4,?] pad((0,0),(0,7), mode=wrap)", (4, 13), {}, "wrap"),
        ("f32[?,6] slice(4:) pad((1,0),(0,0), mode=edge)", (1, 6), {}, "edge|empty"),
        ("f32[?,6] pad(to=(3,6))", (3, 6), {}, "pad.*(3|4)"),
        ("f32[?,6] slice(4)", (6,), {}, "slice.*4"),
        ("f32[?,6] slice(-5)", (6,), {}, "slice.*-5"),
        ("f32[?,6] broadcast(5,6)", (5, 6), {}, "broadcast"),
        ("f32[?,6] scale([1,2,3], axis=0)", (4, 6), {}, "scale.*3"),
        ("f32[?,6] unpad((3,2),(0,0), mode=edge)", (1, 6), {}, "unpad"),
        ("f32[4,?] bitcast(c128) bitcast(f32)", (4, 6), {}, "bitcast"),
        ("f32[?,6] pad((1,0),(0,0))", (4, 6), {}, r"\[4,6\]"),
        ("f32[4,6] scale($gain, axis=0)", (4, 6), {}, "gain"),
        ("f32[4,6] scale($gain, axis=0)", (4, 6), {"operands": {"gian": ones(4)}}, "gain|gian"),
        ("f32[4,6] scale($gain, axis=0)", (4, 6), {"operands": {"gain": ones(6)}}, "gain"),
        ("f32[?,6] scale($gain, axis=0)", (4, 6), {"operands": {"gain": ones(3)}}, "gain"),
        ("f32[4,6] scale($gain, axis=(0,1))", (4, 6), {"operands": {"gain": ones(6, 4)}}, "gain"),
        ("f32[4,6] scale($gain)", (4, 6), {"operands": {"gain": ones(4)}}, "gain"),
        ("f32[4,6] scale($gain)", (4, 6), {"operands": {"gain": 1j}}, "gain|complex"),
        ("f32[4,6]{?,8}", (4, 6), {}, "strides"),
        ("f32[4,6] into{?,8}", (4, 6), {}, "strides"),
    ],
)
def test_bad_calls_write_nothing(
    text: str, result: tuple[int, ...], options: dict[str, Any], cause: str
) -> None:
    plan, out = planned(text), Guarded(np.full(result, 7, "f4"), at_end=True)
    with pytest.raises((ValueError, TypeError), match=cause):
        plan(X, out=out.array, **options)
    assert out.untouched()


@pytest.mark.parametrize("pitch_bytes", [0, 20, -4])
def test_a_destination_whose_given_stride_overlaps_its_rows(pitch_bytes: int) -> None:
    out = Guarded(np.full((4, 6), 7, "f4"), at_end=True, strides=(pitch_bytes, 4))
    with pytest.raises(ValueError, match="overlap"):
        planned("f32[4,6] into{?,4}")(X, out=out.array)
    assert out.untouched()


@pytest.mark.parametrize(
    ("text", "source", "options", "cause"),
    [
        ("u4[4,6] transpose()", np.zeros(11, "u1"), {}, "11|12"),
        ("u4[4,6] transpose()", np.zeros(24, "u1")[::2], {}, "contiguous"),
        ("u4[?,6] transpose()", np.zeros(12, "u1"), {}, "shape"),
        ("u4[?,6] transpose()", np.zeros(12, "u1"), {"shape": (6, 4)}, r"\[6,4\]"),
        ("u4[4,6] transpose()", np.zeros(12, "u1"), {"beta": 1}, "4-bit|u4"),
        ("u8[12] bitcast(i8) bitcast(u8)", np.zeros(12, "i1"), {}, "int8"),
        ("u8[10] pad((1,1), value=200)", np.zeros(10, "i1"), {}, "int8"),
    ],
)
def test_bad_sources(text: str, source: Array, options: dict[str, Any], cause: str) -> None:
    plan, out = planned(text), Guarded(np.full(12, 7, "u1"), at_end=True)
    with pytest.raises((ValueError, TypeError), match=cause):
        plan(source, out=out.array, **options)
    assert out.untouched()


@pytest.mark.parametrize(
    ("reverse", "step", "cause"),
    [
        ("inverse", "slice(1:)", "slice"),
        ("inverse", "broadcast(2,4,6)", "broadcast"),
        ("inverse", "repeat(2, axis=0)", "repeat"),
        ("inverse", "offset(1)", "offset|arithmetic"),
        ("inverse", "sum(axis=0)", "sum|arithmetic"),
        ("adjoint", "bitcast(f16)", "bitcast"),
        ("adjoint", "round()", "round"),
        ("adjoint", "clip(0,1)", "clip"),
        ("adjoint", "cast(i4) cast(f32)", "i4"),
    ],
)
def test_steps_that_cannot_be_reversed(reverse: str, step: str, cause: str) -> None:
    text = f"f32[4,6] flip(0) {step} transpose()"
    with pytest.raises((ValueError, TypeError), match=cause):
        getattr(planned(text), reverse)()
    with pytest.raises((ValueError, TypeError), match=cause):
        planned(f"{text} {reverse}()")


@pytest.mark.parametrize("step", ["slice(:2)", "pad(to=(8,))"])
def test_an_adjoint_that_cannot_tell_its_extents_asks_for_out(step: str) -> None:
    forward = planned(f"f32[?] {step}")
    with pytest.raises(ValueError, match="out="):
        forward.adjoint()(forward(ones(5)))


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("SLICE( 1 : 3 , : : -2 )", "slice(1:3, ::-2)"),
        ("slice(\u2026, \u22121)", "slice(..., -1)"),
        ("slice(none, 1:)", "slice(None, 1:)"),
        ("slice(-99999999999:99999999999)", "slice(:)"),
        ("Pad((1,0),(0,2), MODE=Edge)", "pad((1,0),(0,2), mode=edge)"),
        ('pad((1,0),(0,2), mode="edge")', "pad((1,0),(0,2), mode=edge)"),
        ("pad((1,0),(0,2), mode = 'wrap')", "pad((1,0),(0,2), mode=wrap)"),
        ("pad((1,0),(0,2), mode=\u201creflect\u201d)", "pad((1,0),(0,2), mode=reflect)"),
        ("pad([1,0],[0,2])", "pad((1,0),(0,2), value=0)"),
        ("pad(((1,0),(0,2)))", "pad((1,0),(0,2))"),
        ("pad([[1,0],[0,2]], value=-INF)", "pad((1,0),(0,2), value=-inf)"),
        ("pad(to=[7,-1], align='center')", "pad((1,2),(0,0))"),
        ("PAD_TO( 4 , axis = -1 )", "pad((0,0),(0,2))"),
        ("roll([1,-2], axis=[0,1])", "roll(1, axis=0) roll(-2, axis=1)"),
        ("roll((1,), axis=(0,))", "roll(1, axis=0)"),
        ("broadcast([2,-1,?])", "broadcast(2,4,6)"),
        ("bitcast(UINT16)", "bitcast(u16)"),
        ("cast(float8_e4m3fn); cast(Float8_E5M2)", "cast(f8e4m3fn) cast(f8e5m2)"),
        ("cast(float4_e2m1fn) | cast(int4).cast(uint4)", "cast(f4e2m1) cast(i4) cast(u4)"),
        ("scale((1,2,3,4), axis=0)", "scale([1,2,3,4], axis=0)"),
        ("offset([1/2, 1/4, -1/8, 1e0], axis=[0])", "offset([0.5,0.25,-0.125,1], axis=0)"),
        ("divide(1/4)", "divide(0.25)"),
        ("normalize(std=3, mean=2)", "offset(-2) divide(3)"),
        ("clip(5)", "clip(5, None)"),
        ("clip(None, 5)", "clip(-inf, 5)"),
        ("sum(axis=[1,0])", "sum(axis=(0,1))"),
    ],
)
def test_spellings(typed: str, plain: str) -> None:
    x = np.arange(24, dtype="f4").reshape(4, 6) - 9
    assert_same(planned(f"f32[4,6] {typed}")(x), planned(f"f32[4,6] {plain}")(x))
