"""Inverses and adjoints of seeded chains of steps."""

import re
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np
import pytest
from arrays import Array
from steps_chain import LINEAR, MOVING, PADDING, REARRANGING, Chain, Recipe
from steps_elements import COMPLEX, FOUR_BIT
from steps_guarded import (
    Failures,
    Guarded,
    assert_bits,
    random_data,
    random_layout,
    random_operands,
    small_integers,
    stored,
)
from steps_random import chains
from steps_reference import evaluate

from reaxis import Plan

INVERTIBLE = [*REARRANGING, *PADDING, "bitcast"]
DIFFERENTIABLE: dict[str, Any] = {
    "steps": [*MOVING, *LINEAR],
    "elements": ["f32", "f64", *COMPLEX],
    "most_steps": 5,
    "exact": True,
}


def check_inverse(random: Random, chain: Chain, backend: Any) -> None:
    # A packed out= has no shape, so only the input can tell the `?` extents of a 4-bit result.
    if chain.source in FOUR_BIT and re.search("pad|rearrange", chain.steps):
        fixed = [False] * len(chain.source_free)
        chain = replace(chain, source_free=fixed, source_shapes=chain.source_shapes[:1])
    forward = Plan(f"{chain.type} {chain.steps}", backend=backend)
    inverse = forward.inverse()
    printed = Plan(inverse.request, backend="generic")
    for shape in chain.source_shapes:
        x = random_data(random, chain.source, shape)
        y = evaluate(x, chain.steps)
        options: dict[str, Any] = {}
        if chain.result in FOUR_BIT and any(chain.source_free):
            options["shape"] = y.shape
        source = Guarded(stored(y), random.random() < 0.5).array
        for plan in (inverse, printed):
            back = Guarded(stored(random_data(random, chain.source, shape)), random.random() < 0.5)
            plan(source, out=back.array, **options)
            assert_bits(back.array, stored(x))
            assert back.gaps_untouched()
        if not any(chain.source_free):
            assert_bits(inverse(source), stored(x))


@pytest.mark.parametrize(("backend", "count"), [("generic", 200), ("mlir", 4)])
def test_an_inverse_restores_the_input(backend: str, count: int) -> None:
    failures = Failures()
    recipe = Recipe(steps=INVERTIBLE, most_borders=200 if backend == "generic" else 1)
    for random, chain in chains(f"inverse {backend}", count, recipe):
        with failures.of(f"{chain.type} {chain.steps} with {chain.source_shapes}"):
            check_inverse(random, chain, backend)
    failures.assert_none()


def dot(a: Array, b: Array) -> float:
    """The real part, for which the identity holds also across a conj()."""
    return float(np.vdot(a.astype("c16"), b.astype("c16")).real)


def check_adjoint(random: Random, chain: Chain, backend: Any) -> None:
    forward = Plan(f"{chain.type} {chain.steps}", backend=backend)
    adjoint, adding = forward.adjoint(), forward.adjoint(accumulate=True)
    printed, twice = Plan(adjoint.request, backend="generic"), adjoint.adjoint()
    layout = random_layout(random, chain.result, chain.shapes, source=True)
    for call, shape in enumerate(chain.source_shapes):
        operands = random_operands(random, chain, call, exact=True)
        x, start = (small_integers(random, chain.source, shape) for _ in range(2))
        constant = evaluate(np.zeros_like(x), chain.steps, operands)
        linear = np.asarray(evaluate(x, chain.steps, operands) - constant)
        y = small_integers(random, chain.result, linear.shape)
        y = Guarded(y, random.random() < 0.5, layout.strides[call]).array

        # The adjoint has no offsets, and so none of their operands.
        for name in re.findall(r"(?:offset\(|mean=)\$(\w+)", chain.steps):
            del operands[name]
        gradient = Guarded(np.full_like(x, np.nan), random.random() < 0.5).array
        adjoint(y, out=gradient, operands=operands)
        assert dot(linear, y) == dot(x, gradient)
        assert np.array_equal(adding(y, out=start.copy(), operands=operands), start + gradient)
        assert_bits(printed(y.copy(), out=start, operands=operands), gradient)
        assert np.array_equal(twice(x, out=np.full_like(linear, np.nan), operands=operands), linear)


@pytest.mark.parametrize(("backend", "count"), [("generic", 300), ("mlir", 4)])
def test_adjoint_identity(backend: str, count: int) -> None:
    failures = Failures()
    recipe = Recipe(**DIFFERENTIABLE, most_borders=200 if backend == "generic" else 1)
    for random, chain in chains(f"adjoint {backend}", count, recipe):
        with failures.of(f"{chain.type} {chain.steps} with {chain.source_shapes}"):
            check_adjoint(random, chain, backend)
    failures.assert_none()


@pytest.mark.parametrize(
    ("steps", "adjoint"),
    [
        ("slice(1::2, ::-1)", "unslice((5,6), 1::2, ::-1)"),
        ("pad((1,2),(0,3), value=7)", "slice(1:6, :6)"),
        ("pad((3,2),(1,4), mode=edge)", "unpad((3,2),(1,4), mode=edge)"),
        ("pad((3,2),(1,4), mode=reflect)", "unpad((3,2),(1,4), mode=reflect)"),
        ("pad((3,4),(1,6), mode=wrap)", "unpad((3,4),(1,6), mode=wrap)"),
        ("broadcast(7,3,5,6)", "sum(axis=(0,1))"),
        ("repeat(9, axis=0)", "reshape(5,9,6) sum(axis=1)"),
        ("offset(3) divide(0.7)", "divide(0.7)"),
    ],
)
@pytest.mark.parametrize("element", ["bf16", "f32"])
def test_an_adjoint_rounds_as_its_spelling_does(element: str, steps: str, adjoint: str) -> None:
    forward = Plan(f"{element}[5,6] {steps}", backend="generic")
    y = forward(small_integers(Random(0), element, (5, 6)))
    y[...] = np.random.default_rng(0).normal(size=y.shape)
    assert_bits(forward.adjoint()(y), evaluate(y, adjoint))


@pytest.mark.parametrize("backend", ["generic", "mlir"])
def test_accumulating_leaves_what_a_slice_left_out(backend: Any) -> None:
    """Adding a zero would quieten the NaN, and turn -0 into 0."""
    adjoint = Plan("f32[4,40] slice(1:3, ::2)", backend=backend).adjoint(accumulate=True)
    total = np.resize(np.array([0xFF800001, 0x80000000, 0x80000000], "u4"), (4, 40)).view("f4")
    total[1:3, ::2] = 2
    expected = total.copy()
    expected[1:3, ::2] = 3
    assert_bits(adjoint(np.ones((2, 20), "f4"), out=total), expected)


@pytest.mark.parametrize(
    "steps",
    ["pad((1,2),(0,3), mode=wrap)", "repeat(2, axis=0)", "broadcast(2,?,?)"],
)
def test_an_adjoint_finds_extents_that_its_input_tells(steps: str) -> None:
    forward = Plan(f"f32[?,?] {steps}", backend="generic")
    x = small_integers(Random(0), "f32", (3, 5))
    y = forward(x)
    assert dot(y, y) == dot(x, forward.adjoint()(y))


def test_inverse_and_adjoint_as_text() -> None:
    y = np.array([1, 2, 4, 8], "f4")
    assert Plan("f32[2] pad((1,1)) inverse()", backend="generic")(y).tolist() == [2, 4]
    assert Plan("f32[2] repeat(2, axis=0) adjoint()", backend="generic")(y).tolist() == [3, 12]
    unslice = Plan("f32[?] slice(1:) adjoint()", backend="generic")
    assert unslice(y, out=np.ones(5, "f4")).tolist() == [0, 1, 2, 4, 8]
