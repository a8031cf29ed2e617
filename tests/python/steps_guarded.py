"""Arrays that lie hard against an unreadable page, and calls on them that the reference checks."""

import contextlib
import ctypes
import math
import mmap
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
from arrays import Array
from steps_chain import EXACT_NUMBERS, NUMBERS, Chain, Shape, listed
from steps_elements import (
    COMPLEX,
    FOUR_BIT,
    REALS,
    cast,
    compute_type,
    dtype_of,
    element_of,
    from_parts,
    pack,
    raw,
    unpack,
    width_bits,
)
from steps_reference import evaluate

from reaxis import Plan

_mprotect = ctypes.CDLL(None).mprotect
_mprotect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
_PROT_NONE = 0


class Guarded:
    """A copy of `data`, whose first or last byte touches a page that faults.

    Sanitizers do not see compiled kernels, so nothing else notices a vector that reads too far.
    """

    def __init__(self, data: Array, at_end: bool, strides: Shape | None = None) -> None:
        below, span = 0, data.nbytes
        if strides is not None and data.size:
            reaches = [(n - 1) * stride for n, stride in zip(data.shape, strides, strict=True)]
            below, span = -sum(r for r in reaches if r < 0), sum(map(abs, reaches)) + data.itemsize
        page = mmap.PAGESIZE
        usable = (span // page + 1) * page
        mapping = np.frombuffer(mmap.mmap(-1, usable + 2 * page), "u1")
        for guard in (0, page + usable):
            assert _mprotect(mapping.ctypes.data + guard, page, _PROT_NONE) == 0
        self._memory = mapping[page:-page]
        self._memory[:] = 0xA5
        offset = below + (usable - span) * at_end
        self.array: Array = np.ndarray(data.shape, data.dtype, self._memory, offset, strides)
        raw(self.array)[...] = raw(data)
        self._before = self._memory.copy()
        self.before: Array = np.ndarray(data.shape, data.dtype, self._before, offset, strides)

    def untouched(self) -> bool:
        return np.array_equal(self._memory, self._before)

    def gaps_untouched(self) -> bool:
        """It puts the elements back as they were."""
        raw(self.array)[...] = raw(self.before)
        return self.untouched()


def stored(array: Array) -> Array:
    """As a plan takes or returns it."""
    return pack(array) if element_of(array) in FOUR_BIT else array


def from_values(values: Array, element: str) -> Array:
    """The last axis of `values` has two parts, of which a real type takes the first."""
    return from_parts(values[..., : 1 + (element in COMPLEX)].astype("f8"), element)


def small_integers(random: Random, element: str, shape: Shape) -> Array:
    """Without 0, whose sign a product may change."""
    generator = np.random.default_rng(random.getrandbits(32))
    return from_values(generator.choice([-4, -3, -2, -1, 1, 2, 3, 4], (*shape, 2)), element)


def random_data(random: Random, element: str, shape: Shape) -> Array:
    """Any bits, or ordinary numbers among which a sum does not end up as NaN."""
    generator = np.random.default_rng(random.getrandbits(32))
    if element not in REALS + COMPLEX or random.random() < 0.4:
        size_bytes = (math.prod(shape) * width_bits(element) + 7) // 8
        return unpack(np.frombuffer(generator.bytes(size_bytes), "u1"), element, shape)
    values = generator.integers(-900, 900, (*shape, 2)) / random.choice([2, 7, 130])
    special = generator.random(values.shape) < 0.08
    awkward = [0.0, -0.0, *[math.inf, -math.inf, -math.nan] * (random.random() < 0.3)]
    values[special] = generator.choice(awkward, special.sum())
    return from_values(values, element)


def random_operands(
    random: Random, chain: Chain, call: int, exact: bool = False
) -> dict[str, Array]:
    generator = np.random.default_rng(random.getrandbits(32))
    operands = {}
    for name, (element, shapes) in chain.operands.items():
        values = np.asarray(generator.choice(EXACT_NUMBERS if exact else NUMBERS, shapes[call]))
        operands[name] = Guarded(cast(values, compute_type(element)), random.random() < 0.5).array
    return operands


@dataclass
class Layout:
    """The strides as the request gives them, and as each call has them."""

    text: str
    strides: list[Shape | None]


def random_layout(
    random: Random, element: str, shapes: list[Shape], source: bool, whole_elements: bool = False
) -> Layout:
    # A `?` axis that is empty in every call does not tell how much room its elements need.
    unsized = len(shapes) > 1 and 0 in np.max(shapes, axis=0)
    if element in FOUR_BIT or not shapes[0] or unsized or random.random() < 0.55:
        return Layout("", [None] * len(shapes))
    rank, stride = len(shapes[0]), dtype_of(element).itemsize
    order = random.sample(range(rank), rank) if random.random() < 0.3 else [*range(rank)][::-1]
    strides, signs = [0] * rank, [1, 1, 1, 1, -1, -1, *[0] * source]
    for axis in order:
        if random.random() < 0.3:
            stride += random.choice([stride, dtype_of(element).itemsize, 1, 64])
            stride += -stride % dtype_of(element).itemsize * whole_elements
        strides[axis] = stride
        stride *= max(1, *(shape[axis] for shape in shapes))
    chance = random.choice([0, 0.5])
    unknown = [random.random() < chance for _ in strides]
    fixed = [stride * random.choice(signs) for stride in strides]
    calls: list[Shape | None] = []
    for _ in shapes:
        given = [stride * random.choice(signs) for stride in strides]
        given[order[-1]] *= random.choice([1, 2])
        calls.append(tuple(np.where(unknown, given, fixed).tolist()))
    text = listed("?" if is_unknown else n for n, is_unknown in zip(fixed, unknown, strict=True))
    return Layout(f"{{{text}}}", calls)


def assert_bits(found: Array, expected: Array) -> None:
    """Describes the first element that differs."""
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    if raw(found).tobytes() != raw(expected).tobytes():
        wrong = np.argwhere(np.atleast_1d(raw(found) != raw(expected)))
        shown = [np.atleast_1d(array)[(*wrong[0], None)] for array in (found, expected)]
        got, due = (f"{value[0]} (bytes {raw(value).tobytes().hex()})" for value in shown)
        raise AssertionError(f"{len(wrong)} differ; {wrong[0].tolist()} is {got}, not {due}")


def _random_factors(random: Random, chain: Chain) -> tuple[complex, complex]:
    if chain.result not in REALS + COMPLEX or random.random() < 0.7:
        return 1, 0
    factors = [2, -0.7, 0.1, *[1 - 2j] * (chain.result in COMPLEX)]
    beta = 0 if chain.result in FOUR_BIT else random.choice([0, 1, 1, *factors])
    return random.choice([1, 1, *factors]), beta


class Trial:
    """A chain, with strides for both sides, an alpha and a beta."""

    def __init__(self, random: Random, chain: Chain, whole_elements: bool = False) -> None:
        self.random, self.chain = random, chain
        self.source = random_layout(random, chain.source, chain.source_shapes, True, whole_elements)
        self.result = random_layout(random, chain.result, chain.shapes, False, whole_elements)
        self.alpha, self.beta = _random_factors(random, chain)
        into = self.result.text and f" into{self.result.text}"
        self.request = f"{chain.type}{self.source.text} {chain.steps}{into}"

    def __str__(self) -> str:
        calls = f"shapes {self.chain.source_shapes}, alpha {self.alpha}, beta {self.beta}"
        return f"{self.request} with {calls}"

    def check(self, plan: Plan) -> None:
        for call in range(len(self.chain.shapes)):
            self._check_call(plan, call)

    def _check_call(self, plan: Plan, call: int) -> None:
        random, chain = self.random, self.chain
        x = random_data(random, chain.source, chain.source_shapes[call])
        # Whether a beta of 1 rewrites what an unslice makes zero depends on the plan's stages.
        unsure = self.beta == 1 and "unslice" in chain.steps
        old = (small_integers if unsure else random_data)(random, chain.result, chain.shapes[call])
        src = Guarded(stored(x), random.random() < 0.5, self.source.strides[call])
        dst = Guarded(stored(old), random.random() < 0.5, self.result.strides[call])
        operands = random_operands(random, chain, call)

        options: dict[str, Any] = {"alpha": self.alpha, "beta": self.beta, "operands": operands}
        # Under a stride of 0, the source no longer holds all of x.
        x = x if chain.source in FOUR_BIT else src.before
        expected = stored(evaluate(x, chain.steps, dst=old, **options))
        if chain.source in FOUR_BIT and any(chain.source_free):
            options["shape"] = x.shape
        if self.beta == 0 and not self.result.text and random.random() < 0.2:
            assert_bits(plan(src.array, **options), expected)
        else:
            plan(src.array, out=dst.array, **options)
            assert_bits(dst.array, expected)
            assert dst.gaps_untouched()
        assert src.untouched()


class Failures:
    """Collects what goes wrong in each `with failures.of(case)`, to show the shortest."""

    def __init__(self) -> None:
        self._messages: list[str] = []
        self._cases = 0

    @contextlib.contextmanager
    def of(self, case: object) -> Iterator[None]:
        self._cases += 1
        try:
            yield
        except (AssertionError, ValueError, TypeError, RuntimeError, IndexError) as error:
            self._messages.append(f"{case}\n    {type(error).__name__}: {error}")

    def assert_none(self) -> None:
        assert self._cases
        shortest = "\n".join(sorted(self._messages, key=len)[:12])
        assert not self._messages, f"{len(self._messages)} of {self._cases} failed:\n{shortest}"
