"""Plans that rearrange one buffer, against NumPy."""

import copy
import math
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from arrays import Array, assert_same, random_bits
from steps_chain import ELEMENTS, REARRANGING, Recipe, Shape, listed
from steps_elements import FOUR_BIT, dtype_of, raw
from steps_guarded import Failures, Guarded, assert_bits
from steps_random import chains
from steps_reference import move, parse

from reaxis import Plan

WHOLE_BYTES = [element for element in ELEMENTS if element not in FOUR_BIT]


def check(plan: Plan, element: str, shape: Shape, steps: str, inverse: bool = True) -> None:
    x = random_bits(shape, dtype_of(element))
    expected = x if x.dtype.kind == "u" else raw(x)
    for step in parse(steps):
        expected = move(expected, step)
    buffer = Guarded(x, at_end=sum(shape) % 2 == 0)
    found = plan(buffer.array)
    assert_bits(found, expected.copy().view(x.dtype))
    assert found.flags.c_contiguous
    assert found.ctypes.data == buffer.array.ctypes.data or not x.size
    if inverse:
        assert_bits(plan.inverse()(found), x)
        assert buffer.untouched()


@pytest.mark.parametrize(("backend", "count"), [("generic", 400), ("mlir", 4)])
def test_small_chains(backend: Any, count: int) -> None:
    failures = Failures()
    recipe = Recipe(steps=REARRANGING, elements=WHOLE_BYTES, most_steps=4, long_axis_chance=0.3)
    for random, chain in chains(f"in place {backend}", count, recipe):
        with failures.of(f"{chain.type} {chain.steps} with {chain.source_shapes}"):
            threads = random.randint(1, 2)
            plan = Plan(
                f"{chain.type} {chain.steps}", in_place=True, backend=backend, threads=threads
            )
            # Once two `?` axes are joined, the result does not tell their extents.
            told = sum(chain.free) == sum(chain.source_free)
            for shape in chain.source_shapes:
                check(plan, chain.source, shape, chain.steps, inverse=told)
    failures.assert_none()


# Each is larger than the workspace of 4 MiB, through which a smaller tensor could simply be copied.
LARGE: list[tuple[str, Shape, str]] = [
    ("u32", (1201, 1201), "transpose()"),
    ("u8", (2310, 2310), "transpose()"),
    ("u32", (1531, 877), "transpose()"),
    ("u32", (877, 1531), "transpose()"),
    ("u32", (1800, 750), "transpose()"),
    ("u8", (1999, 2729), "transpose()"),
    ("bytes3", (1009, 1753), "transpose()"),
    ("c128", (811, 409), "transpose()"),
    ("bytes5000", (29, 41), "transpose()"),
    ("u32", (23, 31, 2053), "permute(1,0,2)"),
    ("u32", (2, 3, 250007), "permute(1,0,2)"),
    ("u32", (450001, 3), "transpose()"),
    ("u32", (2, 1200007), "transpose()"),
    ("u32", (301, 53, 89), "permute(0,2,1)"),
    ("u32", (2, 1201, 907), "permute(0,2,1)"),
    ("u32", (37, 41, 29, 31), "permute(3,1,0,2) flip(1,3)"),
    ("u32", (1300, 1100), "flip(0) transpose() reshape(1300,1100) transpose()"),
    ("u8", (9000001,), "flip(0)"),
    ("bytes3", (3, 700001), "flip(1)"),
    ("u32", (3, 1000003), "flip(0)"),
    ("u8", (9500003,), "roll(4500001, axis=0)"),
    ("u32", (2400001,), "roll(-1100003, axis=0)"),
    ("u32", (1400001,), "roll(3, axis=0)"),
    ("u32", (1201, 1103), "roll((500,-7), axis=(0,1))"),
]


@pytest.mark.parametrize("row", range(len(LARGE)), ids=lambda row: "{}{} {}".format(*LARGE[row]))
def test_large(row: int) -> None:
    element, shape, steps = LARGE[row]
    extents = listed("?" * len(shape) if row % 3 == 0 and "reshape" not in steps else shape)
    request = f"{element}[{extents}] {steps}"
    plan = Plan(request, in_place=True, backend="generic", threads=1 + row % 2)
    check(plan, element, shape, steps)


@pytest.mark.parametrize("shape", [(1201, 1201), (1531, 877)])
def test_large_on_compiled_kernels(shape: Shape) -> None:
    plan = Plan(f"u32[{listed(shape)}] transpose()", in_place=True, backend="mlir", threads=2)
    check(plan, "u32", shape, "transpose()")


def test_large_chains() -> None:
    """A `?` plan serves every size, so small chains are run on larger extents."""
    failures = Failures()
    recipe = Recipe(steps=["permute", "permute", "flip", "roll"], elements=["u32", "u64", "c128"])
    for random, chain in chains("large in place", 8, recipe):
        weights = [random.uniform(0.2, 1) for _ in chain.source_free]
        count = 6 * 2**20 / dtype_of(chain.source).itemsize
        shape = tuple(math.ceil(count ** (weight / sum(weights))) for weight in weights)
        request = f"{chain.source}[{listed('?' * len(shape))}] {chain.steps}"
        with failures.of(f"{request} with {shape}"):
            plan = Plan(request, in_place=True, backend="generic", threads=random.randint(1, 2))
            check(plan, chain.source, shape, chain.steps)
    failures.assert_none()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("f32[4,6] slice(1:)", "slice"),
        ("f32[4,6] pad((1,0),(0,0))", "pad"),
        ("f32[4,6] repeat(2, axis=0)", "repeat"),
        ("f32[4,6] scale(2)", "scale|arithmetic"),
        ("f32[4,6]{48,4} transpose()", "dense|strides"),
        ("f32[4,6] transpose() into{32,4}", "dense|strides"),
        ("u4[4,6] transpose()", "4-bit|u4|whole bytes"),
    ],
)
def test_refused_requests(text: str, cause: str) -> None:
    with pytest.raises((ValueError, TypeError), match=cause):
        Plan(text, in_place=True, backend="generic")


def read_only(x: Array) -> Array:
    view = x.view()
    view.flags.writeable = False
    return view


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda plan, x: plan(x, out=np.empty((6, 4), "f4")), "out"),
        (lambda plan, x: plan(x, alpha=2), "alpha"),
        (lambda plan, x: plan(x, beta=1), "beta"),
        (lambda plan, x: plan(read_only(x)), "read-only|writable"),
        (lambda plan, x: plan(x[::2]), "contiguous|dense|strides"),
        (lambda plan, x: plan(x.reshape(6, 4)), r"\[6,4\]"),
        (lambda plan, x: plan(x.view("u2")), "4 bytes"),
    ],
)
def test_a_refused_call_leaves_the_data(call: Callable[[Plan, Array], object], cause: str) -> None:
    plan = Plan("f32[?,6] flip(0) transpose()", in_place=True, backend="generic")
    buffer = Guarded(random_bits((4, 6), "f4"), at_end=True)
    with pytest.raises((ValueError, TypeError), match=cause):
        call(plan, buffer.array)
    assert buffer.untouched()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda plan: pickle.loads(pickle.dumps(plan))])
def test_a_copy_stays_in_place(clone: Callable[[Plan], Plan]) -> None:
    plan = Plan("i32[?,6] roll(1, axis=1) transpose()", in_place=True, backend="generic")
    x = random_bits((4, 6), "i4")
    before = x.copy()
    y = clone(plan)(x)
    assert np.shares_memory(x, y)
    assert_same(y, np.roll(before, 1, 1).T)
    assert np.shares_memory(x, clone(plan.inverse())(y))
    assert_same(x, before)


@pytest.mark.parametrize("shape", [(4096, 4096), (4099, 4093)])
def test_a_call_needs_no_more_memory_than_its_workspace(shape: Shape) -> None:
    script = f"""
import resource, numpy, reaxis
peak_mib = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
plan = reaxis.Plan("f64{list(shape)} transpose()", in_place=True, backend="generic", threads=2)
x = numpy.ones({shape})
before = peak_mib()
plan(x)
print(peak_mib() - before)
"""
    grown_mib = float(subprocess.check_output([sys.executable, "-c", script]))
    assert grown_mib < 128 / 16 + 2
