"""Seeded chains of arithmetic between every pair of types, against exact rationals, bit for bit.

For a long run, REAXIS_TEST_ROUNDS=20 tries 20 times as many chains.
"""

import functools
import os
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from random import Random
from typing import Any, NamedTuple

import exact
import ml_dtypes
import numpy as np
import pytest
from arrays import BACKENDS, Array
from exact import ELEMENTS, F64, Bits, Bool, Float, Number, Real

from reaxis import Plan

ROUNDS = int(os.environ.get("REAXIS_TEST_ROUNDS", "1"))

DTYPES: dict[str, Any] = {
    "bool": "?",
    "bf16": ml_dtypes.bfloat16,
    **{name: f"{name[0]}{int(name[1:]) // 8}" for name in ELEMENTS if name[0] != "b"},
}

# The reference is slow, so a few elements are repeated over a tensor that has whole vectors and
# tiles as well as remainders. Halide takes long to compile whole tiles.
DISTINCT_ELEMENTS = 24
SHAPES = {"generic": (19, 35), "mlir": (19, 35), "halide": (2, 35)}
MOVEMENTS: dict[str, Callable[[Array], Array]] = {
    "transpose()": np.transpose,
    "flip(1)": np.fliplr,
    "reshape(35,-1)": lambda array: array.reshape(35, -1),
}

TAME_FACTORS = "0.5 -0.5 2 -1 3 100 -2.5 0.1 -0.7 1.1 0.00392157 0.00390625 0.3333333333333333"
WILD_FACTORS = (
    "0 -0.0 1 1.0000000000000002 0.9999999999999999 1.0000000596046448 16777217 65520 4294967296 "
    "-9223372036854775808 6e-8 1e-40 -1e-46 1e-300 5e-324 3.4028235e38 -1e39 1.7976931348623157e308"
)


class Case(NamedTuple):
    """Factors are text: `a`, or `a,b` for a complex one."""

    source: str
    steps: str
    alpha: str = "1"
    beta: str = "0"

    def types(self) -> list[str]:
        return [self.source, *re.findall(r"cast\((\w+)\)", self.steps)]

    def reference(self) -> exact.Call:
        def factor(text: str) -> exact.Value:
            return exact.factor(*text.split(","))

        steps: list[exact.Step] = []
        for name, argument in re.findall(r"(\w+)\((.*?)\)", self.steps):
            if name == "cast":
                steps.append(exact.Cast(ELEMENTS[argument]))
            elif name == "scale":
                steps.append(exact.Scale(factor(argument)))
            elif name == "conj":
                steps.append(exact.Conj())
        return exact.Call(ELEMENTS[self.source], steps, factor(self.alpha), factor(self.beta))

    def run(self, backend: Any, src: Array, dst: Array) -> None:
        def number(text: str) -> complex:
            return complex(*map(float, text.split(","))) if "," in text else float(text)

        plan = Plan(f"{self.source}{list(src.shape)} {self.steps}", backend=backend)
        plan(src, out=dst, alpha=number(self.alpha), beta=number(self.beta))
        assert plan.tier == backend


def to_array(elements: list[Bits], name: str) -> Array:
    parts = np.array(elements, f"u{ELEMENTS[name].part.width // 8}")
    return np.frombuffer(parts.tobytes(), DTYPES[name])


def to_bits(array: Array, name: str) -> list[Bits]:
    parts = array.reshape(-1, 1).view(f"u{ELEMENTS[name].part.width // 8}")
    return list(map(tuple, parts.tolist()))


def landmarks(real: Real) -> list[Fraction]:
    """Magnitudes at which a cast to this type changes its behaviour."""
    if not isinstance(real, Float):
        limits = [0, 1, 3, -real.least, real.greatest, real.greatest + 1]
        return [*map(Fraction, limits), Fraction(1, 2), Fraction(5, 2)]

    def value(bits: int) -> Fraction:
        return real.decode(bits).rational()

    normal, last = 1 << real.fraction_bits, real.infinity_bits - 1
    wholes = [Fraction(1 << power) for power in (0, real.fraction_bits + 1, 30, 62)]
    starts = [0, normal - 1, *(real.encode(Number.of(whole)) for whole in wholes)]
    ties = [(value(b) + value(b + 1)) / 2 for s in starts if s < last for b in (s, s + 1)]
    overflow = value(last) + (value(last) - value(last - 1)) / 2
    return [value(0), value(1), value(normal), value(last), overflow, *ties]


@functools.cache
def awkward_bits(real: Real, towards: Real) -> list[int]:
    """On and beside the landmarks of `towards`, and what is special in `real` itself."""
    if isinstance(real, Bool):
        return [0, 1, 2, 0x80, 0xFF]
    numbers = [Number(sign, mark) for mark in landmarks(towards) for sign in (False, True)]
    centres = [real.encode(real.convert(number, F64)) for number in numbers]
    if isinstance(real, Float):
        quiet = real.encode(Number(False, exact.NAN))
        centres += [b | s << real.width - 1 for b in (real.infinity_bits, quiet) for s in (0, 1)]
    return sorted({(bits + step) % (1 << real.width) for bits in centres for step in (-1, 0, 1)})


def draw_elements(random: Random, name: str, towards: list[str]) -> list[Bits]:
    real, parts = ELEMENTS[name]

    def draw() -> int:
        chance = random.random()
        if chance < 0.15:
            return random.getrandbits(real.width)
        if chance < 0.4:
            ordinary = Number.of(Fraction(random.randint(-900, 900), 7))
            return real.encode(real.convert(ordinary, F64))
        return random.choice(awkward_bits(real, ELEMENTS[random.choice(towards)].part))

    return [tuple(draw() for _ in range(parts)) for _ in range(DISTINCT_ELEMENTS)]


def draw_factor(random: Random, name: str) -> str:
    """Mostly tame, since a wild one leaves little for the later steps to get wrong."""
    kinds = random.choices([TAME_FACTORS, WILD_FACTORS], [3, 1], k=ELEMENTS[name].parts)
    parts = [random.choice(kind.split()) for kind in kinds]
    return ",".join(parts) if random.random() < 0.7 else parts[0]


def kin(name: str) -> list[str]:
    """The types that it can be cast to."""
    return [other for other in ELEMENTS if ELEMENTS[other].parts == ELEMENTS[name].parts]


def draw_case(random: Random, source: str, result: str) -> Case:
    conj_weight = 1 if ELEMENTS[source].parts == 1 else 4
    kinds = random.choices(["cast", "scale", "conj"], [4, 5, conj_weight], k=random.randint(0, 4))
    if source != result and "cast" not in kinds:
        kinds[3:] = []
        kinds.insert(random.randint(0, len(kinds)), "cast")

    steps, current = [], source
    for index, kind in enumerate(kinds):
        if kind == "cast":
            if "cast" not in kinds[index + 1 :]:
                current = result
            elif random.random() < 0.8:
                current = random.choice(kin(source))
            steps.append(f"cast({current})")
        else:
            steps.append(f"scale({draw_factor(random, source)})" if kind == "scale" else "conj()")
    if random.random() < 0.3:
        steps.insert(random.randint(0, len(steps)), random.choice(list(MOVEMENTS)))

    alpha = draw_factor(random, source) if random.random() < 0.35 else "1"
    beta = random.choice(["1", draw_factor(random, source)]) if random.random() < 0.35 else "0"
    return Case(source, " ".join(steps), alpha, beta)


def draw_cases(random: Random, backend: str, source: str, result: str) -> Iterator[Case]:
    """Fewer where a chain needs a compile, and more for complex types, which make few pairs."""
    if backend == "generic":
        yield Case(source, f"scale({random.choice(TAME_FACTORS.split())}) cast({result})")
    chains = (6 if backend == "generic" else 1) * (1 if ELEMENTS[source].parts == 1 else 4)
    for _ in range(chains):
        yield draw_case(random, source, result)


def disagreement(backend: str, case: Case, src: list[Bits], dst: list[Bits]) -> str | None:
    """Describes the first element that is wrong, if any is."""
    result, reference = case.types()[-1], case.reference()
    expected = [reference(*pair) for pair in zip(src, dst, strict=True)]

    before = after = np.resize(np.arange(len(src)), SHAPES[backend])
    for movement, move in MOVEMENTS.items():
        if movement in case.steps:
            after = move(after)
    out = np.ascontiguousarray(to_array(dst, result)[after])
    case.run(backend, to_array(src, case.source)[before], out)

    for index, found in zip(after.flat, to_bits(out, result), strict=True):
        if found != expected[index]:
            row = {"src": src[index], "dst": dst[index], "found": found, "exact": expected[index]}
            shown = (f"{label} {','.join(map(hex, bits))}" for label, bits in row.items())
            return f"{case}: {'; '.join(shown)}"
    return None


@pytest.mark.parametrize("source", ELEMENTS)
@pytest.mark.parametrize("backend", BACKENDS)
def test_chains(backend: str, source: str) -> None:
    failures = []
    for seed in range(ROUNDS):
        random = Random(f"{backend} {source} {seed}")
        for result in kin(source):
            for case in draw_cases(random, backend, source, result):
                src = draw_elements(random, source, towards=case.types())
                dst = draw_elements(random, result, towards=[result])
                if failure := disagreement(backend, case, src, dst):
                    failures.append(failure)
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("source", [name for name in ELEMENTS if ELEMENTS[name].parts == 1])
def test_casts_at_every_landmark(source: str) -> None:
    for result in kin(source):
        src: list[Bits] = [(b,) for b in awkward_bits(ELEMENTS[source].part, ELEMENTS[result].part)]
        failure = disagreement("generic", Case(source, f"cast({result})"), src, [(0,)] * len(src))
        assert not failure


# The bits of src, of dst before, and of dst after, each worked out from docs/requests.md.
WORKED: list[tuple[Case, int | Bits, int | Bits, int | Bits]] = [
    # The page's own examples. The floats are 255 and 1.5.
    (Case("u16", "scale(0.00390625) cast(u8)"), 40000, 0, 156),
    (Case("u8", "scale(100) cast(u8) cast(f32)"), 3, 0, 0x437F0000),
    (Case("i64", "scale(0.5) cast(f64)"), 3, 0, 0x3FF8000000000000),
    (Case("u8", "scale(0.5) cast(f32)"), 3, 0, 0x3FC00000),
    (Case("u8", "scale(0.5) scale(2)"), 3, 0, 2),
    (Case("f16", "scale(0.1)"), 0x3C00, 0, 0x2E66),
    (Case("f32", "cast(f16) cast(f32)"), 0x3F800001, 0, 0x3F800000),
    # Ties go to even: 2049 to 2048, 2051 to 2052, 65520 to infinity and -2^-25 to -0.
    (Case("i16", "cast(f16)"), 2049, 0, 0x6800),
    (Case("i16", "cast(f16)"), 2051, 0, 0x6802),
    (Case("u16", "cast(f16)"), 65519, 0, 0x7BFF),
    (Case("u16", "cast(f16)"), 65520, 0, 0x7C00),
    (Case("f32", "cast(f16)"), 0xB3000000, 0, 0x8000),
    (Case("f32", "cast(f16)"), 0x33000001, 0, 0x0001),
    # Just above a tie, which a detour through f32 or f64 would turn into one.
    (Case("u64", "cast(bf16)"), 2**62 + 2**54 + 1, 0, 0x5E81),
    # -2.5 truncates, infinity saturates, NaN is 0 but true, -0 is false, and integers wrap.
    (Case("f32", "cast(i8)"), 0xC0200000, 0, 0xFE),
    (Case("f16", "cast(i32)"), 0xFC00, 0, 0x80000000),
    (Case("f16", "cast(i32)"), 0x7E01, 0, 0),
    (Case("f16", "cast(bool)"), 0x7E01, 0, 1),
    (Case("f16", "cast(bool)"), 0x8000, 0, 0),
    (Case("i8", "cast(u16)"), 0xFF, 0, 0xFFFF),
    (Case("bool", "cast(i8)"), 0x80, 0, 1),
    # What is no step keeps every bit, and a scale by 1 is a step.
    (Case("bool", "cast(bool) conj()"), 0x80, 0, 0x80),
    (Case("f16", "cast(f16)"), 0xFC01, 0, 0xFC01),
    (Case("f16", "scale(1)"), 0xFC01, 0, 0x7E00),
    (Case("i64", "scale(1)"), 2**53 + 1, 0, 2**53),
    (Case("c64", "conj()"), (0xFF800001, 0x7F800001), (0, 0), (0xFF800001, 0xFF800001)),
    # Infinity times 0, and 0 times -1.
    (Case("f16", "scale(0)"), 0x7C00, 0, 0x7E00),
    (Case("u8", "scale(-1) cast(f16)"), 0, 0, 0x8000),
    # (3+4j)(1+2j) is -5+10j. A b that is 0 in f32 does not meet the infinity.
    (Case("c64", "scale(1,2)"), (0x40400000, 0x40800000), (0, 0), (0xC0A00000, 0x41200000)),
    (Case("c64", "scale(1,1e-300)"), (0x7F800000, 0), (0, 0), (0x7F800000, 0)),
    # Waiting scales do not truncate. After a cast that goes first, 2^17 overflows f16.
    (Case("u8", "scale(0.5) scale(2) cast(u8)"), 3, 0, 3),
    (Case("u8", "scale(131072) scale(0.25) cast(f16)"), 1, 0, 0x7C00),
    (Case("u16", "scale(131072) scale(0.25) cast(f16)"), 1, 0, 0x7800),
    # Alpha joins a final scale, and follows a cast. With beta, only the sum is truncated.
    (Case("u8", "scale(0.5)", alpha="2"), 3, 0, 3),
    (Case("u8", "scale(0.5) cast(u8)", alpha="2"), 3, 0, 2),
    (Case("u8", "scale(0.5)", beta="0.5"), 3, 5, 4),
    (Case("u8", "scale(0.5) cast(u8)", beta="0.5"), 3, 5, 3),
    # -1 + 1 is +0, -0 + -0 is -0, and only a beta of 0 leaves a NaN in dst unread.
    (Case("f16", "", beta="1"), 0xBC00, 0x3C00, 0),
    (Case("f16", "", beta="1"), 0x8000, 0x8000, 0x8000),
    (Case("f16", "", alpha="2"), 0x3C00, 0x7E00, 0x4000),
    (Case("f16", "", beta="1e-300"), 0x3C00, 0x7E00, 0x7E00),
]


@pytest.mark.parametrize("row", WORKED, ids=lambda row: " ".join(row[0]))
def test_worked_values(row: tuple[Case, int | Bits, int | Bits, int | Bits]) -> None:
    case = row[0]
    src, dst, expected = ((bits,) if isinstance(bits, int) else bits for bits in row[1:])
    assert case.reference()(src, dst) == expected
    assert not disagreement("generic", case, [src], [dst])


def test_reference_derives_the_floats_that_hold_each_integer() -> None:
    floats = {name: real for name in kin("f32") if isinstance(real := ELEMENTS[name].part, Float)}
    holders = {
        name: " ".join(holder for holder in floats if floats[holder].holds(real))
        for name in kin("f32")
        if not isinstance(real := ELEMENTS[name].part, Float)
    }
    assert holders == {
        **dict.fromkeys(["bool", "i8", "u8"], "f16 bf16 f32 f64"),
        **dict.fromkeys(["i16", "u16"], "f32 f64"),
        **dict.fromkeys(["i32", "u32"], "f64"),
        **dict.fromkeys(["i64", "u64"], ""),
    }
