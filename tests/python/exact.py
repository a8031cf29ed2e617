"""The arithmetic of docs/requests.md on exact rationals, as a reference for tests.

It follows that page alone, and uses neither NumPy nor Python's floats. Elements come and go as bit
patterns, one for each part, and factors as decimal text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple


class NotFinite(Enum):
    INFINITY = auto()
    NAN = auto()


INFINITY, NAN = NotFinite.INFINITY, NotFinite.NAN


@dataclass(frozen=True, slots=True)
class Number:
    """The sign is kept apart, so that zero has one. The operators do not round."""

    negative: bool
    magnitude: Fraction | NotFinite

    @staticmethod
    def of(value: Fraction | int) -> "Number":
        return Number(value < 0, abs(Fraction(value)))

    def rational(self) -> Fraction:
        assert isinstance(self.magnitude, Fraction)
        return -self.magnitude if self.negative else self.magnitude

    def __neg__(self) -> "Number":
        return Number(not self.negative, self.magnitude)

    def __mul__(self, other: "Number") -> "Number":
        negative, a, b = self.negative != other.negative, self.magnitude, other.magnitude
        if isinstance(a, Fraction) and isinstance(b, Fraction):
            return Number(negative, a * b)
        return Number(negative, NAN if NAN in (a, b) or 0 in (a, b) else INFINITY)

    def __add__(self, other: "Number") -> "Number":
        a, b = self.magnitude, other.magnitude
        if isinstance(a, Fraction) and isinstance(b, Fraction):
            total = self.rational() + other.rational()
            return Number.of(total) if total else Number(self.negative and other.negative, total)
        if NAN in (a, b) or (a is b and self.negative != other.negative):
            return Number(False, NAN)
        return self if a is INFINITY else other


# Each real type decodes and encodes bits, and `convert` gives the value that a cast to it yields.


@dataclass(frozen=True)
class Bool:
    width = 8
    least = 0
    greatest = 1

    def decode(self, bits: int) -> Number:
        return Number.of(1 if bits else 0)

    def encode(self, number: Number) -> int:
        return int(number.rational())

    def convert(self, number: Number, source: "Real") -> Number:
        return Number.of(0 if number.magnitude == 0 else 1)


@dataclass(frozen=True)
class Integer:
    width: int
    signed: bool

    @property
    def least(self) -> int:
        return -(1 << self.width - 1) if self.signed else 0

    @property
    def greatest(self) -> int:
        return self.least + (1 << self.width) - 1

    def decode(self, bits: int) -> Number:
        return Number.of((bits - self.least) % (1 << self.width) + self.least)

    def encode(self, number: Number) -> int:
        return int(number.rational()) % (1 << self.width)

    def convert(self, number: Number, source: "Real") -> Number:
        if not isinstance(source, Float):
            return self.decode(self.encode(number))
        if number.magnitude is NAN:
            return Number.of(0)
        if number.magnitude is INFINITY:
            return Number.of(self.least if number.negative else self.greatest)
        return Number.of(min(max(int(number.rational()), self.least), self.greatest))


def _shifted(significand: int, exponent: int) -> Fraction:
    return Fraction(significand << max(exponent, 0), 1 << max(-exponent, 0))


@dataclass(frozen=True)
class Float:
    """A binary format of IEEE 754."""

    exponent_bits: int
    fraction_bits: int

    @cached_property
    def width(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @cached_property
    def infinity_bits(self) -> int:
        return ((1 << self.exponent_bits) - 1) << self.fraction_bits

    @cached_property
    def _least_exponent(self) -> int:
        """The least subnormal is 2 to this power."""
        return 2 - (1 << self.exponent_bits - 1) - self.fraction_bits

    def decode(self, bits: int) -> Number:
        sign, rest = divmod(bits, 1 << self.width - 1)
        if rest >= self.infinity_bits:
            return Number(bool(sign), INFINITY if rest == self.infinity_bits else NAN)
        binade = max((rest >> self.fraction_bits) - 1, 0)
        significand = rest - (binade << self.fraction_bits)
        return Number(bool(sign), _shifted(significand, self._least_exponent + binade))

    def encode(self, number: Number) -> int:
        """Rounds to nearest even. Any NaN becomes the positive quiet one with no payload."""
        sign, magnitude = number.negative << self.width - 1, number.magnitude
        if isinstance(magnitude, NotFinite):
            quiet_nan = self.infinity_bits | 1 << self.fraction_bits - 1
            return quiet_nan if magnitude is NAN else sign | self.infinity_bits
        units = magnitude * _shifted(1, -self._least_exponent)
        binade = max(int(units).bit_length() - 1 - self.fraction_bits, 0)
        # A Fraction rounds a tie to even. A significand that carries lands in the next binade.
        significand = round(units / (1 << binade))
        return sign | min((binade << self.fraction_bits) + significand, self.infinity_bits)

    def round(self, number: Number) -> Number:
        return self.decode(self.encode(number))

    def convert(self, number: Number, source: "Real") -> Number:
        return self.round(number)

    def holds(self, integer: Bool | Integer) -> bool:
        """The gaps between floats only widen away from 0, so two values at each end decide."""
        ends = (integer.least, integer.least + 1, integer.greatest - 1, integer.greatest)
        return all(self.round(number) == number for number in map(Number.of, ends))


Real = Bool | Integer | Float
F32, F64 = Float(8, 23), Float(11, 52)


class Element(NamedTuple):
    part: Real
    parts: int = 1

    @property
    def compute_type(self) -> Float:
        return F32 if isinstance(self.part, Float) and self.part != F64 else F64


ELEMENTS = {
    "bool": Element(Bool()),
    **{f"i{width}": Element(Integer(width, signed=True)) for width in (8, 16, 32, 64)},
    **{f"u{width}": Element(Integer(width, signed=False)) for width in (8, 16, 32, 64)},
    "f16": Element(Float(5, 10)),
    "bf16": Element(Float(8, 7)),
    "f32": Element(F32),
    "f64": Element(F64),
    "c64": Element(F32, parts=2),
    "c128": Element(F64, parts=2),
}

# A real part, then an imaginary one if there is any. A factor always has both.
Bits = tuple[int, ...]
Value = tuple[Number, ...]


def factor(real: str, imaginary: str = "0") -> Value:
    """Reads decimal text as `f64`."""
    return tuple(
        F64.round(Number(text.startswith("-"), abs(Fraction(text)))) for text in (real, imaginary)
    )


ZERO, ONE = factor("0"), factor("1")


@dataclass(frozen=True)
class Cast:
    to: Element


@dataclass(frozen=True)
class Scale:
    by: Value


@dataclass(frozen=True)
class Conj:
    pass


Step = Cast | Scale | Conj


def _cast(value: Value, source: Real, target: Real) -> Value:
    return value if source == target else tuple(target.convert(part, source) for part in value)


def _multiply(value: Value, by: Value, compute: Float) -> Value:
    """The value and the product are in the compute type."""
    rounded = compute.round
    a, b = _cast(by, F64, compute)
    if b.magnitude == 0:
        return tuple(rounded(a * part) for part in value)
    re, im = value
    return rounded(rounded(a * re) + -rounded(b * im)), rounded(rounded(a * im) + rounded(b * re))


def _product(left: Value, right: Value) -> Value:
    """Of two factors: part by part if either is real."""
    if right[1].magnitude == 0:
        return _multiply(left, right, F64)
    return _multiply(right, left, F64)


def _spell_out(element: Element, steps: Sequence[Step]) -> list[Step]:
    """The same arithmetic with no scale that waits, and without what is no step at all."""
    spelled: list[Step] = []
    waiting: list[Step] = []
    for step in steps:
        match step:
            case Scale():
                (spelled if isinstance(element.part, Float) else waiting).append(step)
            case Conj() if element.parts == 2:
                spelled.append(step)
            case Cast(target):
                if waiting:
                    assert not isinstance(element.part, Float)
                    goes_first = isinstance(target.part, Float) and target.part.holds(element.part)
                    element = target if goes_first else Element(F64)
                    spelled += [Cast(element), *waiting]
                    waiting = []
                if target != element:
                    spelled.append(step)
                element = target
    return spelled + waiting


class Call:
    """`dst = alpha * steps(src) + beta * dst`, an element at a time."""

    def __init__(
        self, source: Element, steps: Sequence[Step], alpha: Value = ONE, beta: Value = ZERO
    ) -> None:
        self._source = source
        self._steps = _spell_out(source, steps)
        self._beta = beta if any(part.magnitude != 0 for part in beta) else None
        self._final: Value | None = None
        if self._steps and isinstance(last := self._steps[-1], Scale):
            self._final = last.by
            self._steps.pop()
        if [part.rational() for part in alpha] != [1, 0]:
            self._final = _product(self._final, alpha) if self._final else alpha

    def __call__(self, src: Bits, dst: Bits = ()) -> Bits:
        if not (self._final or self._beta) and all(step == Conj() for step in self._steps):
            if len(self._steps) % 2 == 0:
                return src
            return src[0], src[1] ^ 1 << self._source.part.width - 1

        element, value = self._apply_steps(tuple(map(self._source.part.decode, src)))
        if self._final or self._beta:
            part, compute = element.part, element.compute_type
            value = _cast(value, part, compute)
            if self._final:
                value = _multiply(value, self._final, compute)
            if self._beta:
                old = _cast(tuple(map(part.decode, dst)), part, compute)
                terms = zip(value, _multiply(old, self._beta, compute), strict=True)
                value = tuple(compute.round(a + b) for a, b in terms)
            value = _cast(value, compute, part)
        return tuple(map(element.part.encode, value))

    def _apply_steps(self, value: Value) -> tuple[Element, Value]:
        element = self._source
        for step in self._steps:
            match step:
                case Cast(target):
                    element, value = target, _cast(value, element.part, target.part)
                case Scale(by):
                    part, compute = element.part, element.compute_type
                    value = _cast(
                        _multiply(_cast(value, part, compute), by, compute), compute, part
                    )
                case Conj():
                    value = value[0], -value[1]
        return element, value
