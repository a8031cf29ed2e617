"""Seeded chains of every step against a NumPy reference, bit for bit, between guard pages.

For a long run, REAXIS_TEST_SCALE=20 tries 20 times as many chains.
"""

import platform
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import pytest
from arrays import BACKENDS
from steps_chain import ALL_STEPS, ELEMENTS, LINEAR, MOVING, Recipe
from steps_elements import COMPLEX, FOUR_BIT, SATURATING, dtype_of
from steps_guarded import Failures, Guarded, Trial, assert_bits, random_data, stored
from steps_random import SCALE, chains
from steps_reference import evaluate

import reaxis
from reaxis import Plan

tiers = pytest.mark.parametrize("backend", ["generic", "mlir"])

RECIPES = {
    "mixed": Recipe(),
    "long": Recipe(most_steps=12),
    "movement": Recipe(steps=[*MOVING, "bitcast"]),
    "boxes then reshapes": Recipe(
        steps=["pad", "roll", "slice", "repeat", "reshape", "join", "split", "permute", "flip"],
        elements=["u16"],
    ),
    "arithmetic": Recipe(steps=[*LINEAR, "cast", "round", "clip", "pad", "bitcast", "permute"]),
    "sums": Recipe(
        steps=[*MOVING, *["sum", "unpad"] * 4, "scale", "offset", "cast"],
        elements=["f8e5m2", "bf16", "f16", "f32", "f64", *COMPLEX],
    ),
    "4-bit": Recipe(elements=[*FOUR_BIT, *FOUR_BIT, "u8", "f32"]),
}


def check_chains(seed: str, count: int, recipe: Recipe, backend: Any) -> None:
    failures = Failures()
    for random, chain in chains(seed, count, recipe):
        trial = Trial(random, chain)
        with failures.of(trial):
            plan = Plan(trial.request, backend=backend)
            trial.check(plan)
            assert plan.tier == backend or 0 in chain.shapes[0]
    failures.assert_none()


@pytest.mark.parametrize("recipe", RECIPES)
def test_chains_on_the_generic_kernel(recipe: str) -> None:
    check_chains(recipe, 250, RECIPES[recipe], "generic")


def runnable_targets() -> list[str]:
    if platform.machine() != "x86_64":
        return ["host"]
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {
        "x86-64": "",
        "x86-64-v2": "sse4_2 popcnt",
        "x86-64-v3": "avx2 bmi2 f16c fma movbe",
        "host": "",
    }
    return [target for target, needed in needs.items() if flags >= set(needed.split())]


@pytest.fixture
def _restored_settings() -> Iterator[None]:
    yield
    reaxis.wait()
    reaxis.configure(target=None, learning=None)


@pytest.mark.usefixtures("_restored_settings")
@pytest.mark.parametrize("target", runnable_targets())
def test_chains_on_compiled_kernels(target: str) -> None:
    # Several roundings to f4e2m1 can take seconds to compile, so only a long run draws them.
    elements = [element for element in ELEMENTS if element != "f4e2m1" or SCALE > 1]
    recipe = Recipe(elements=elements, most_steps=5, most_borders=2, long_axis_chance=0.7)
    reaxis.configure(target=None if target == "host" else target, learning=False)
    check_chains(target, 22, recipe, "mlir")
    reaxis.configure(learning=None)
    check_chains(f"{target} learning", 1, recipe, "mlir")


if "halide" in BACKENDS:

    def test_chains_on_halide() -> None:
        recipe = Recipe(
            steps=[step for step in ALL_STEPS if step not in ("sum", "unpad")],
            elements=[element for element in ELEMENTS if element not in FOUR_BIT + SATURATING],
            most_borders=1,
            long_axis_chance=0,
            per_axis_values=False,
        )
        check_chains("halide", 6, recipe, "halide")

    @pytest.mark.parametrize(
        ("text", "reason"),
        [
            ("f32[4,3] scale([2,3,4], axis=1)", "each index of an axis"),
            ("f32[4,3] offset($b, axis=0)", "from the call"),
            ("f32[4,3] sum(axis=0)", "sums"),
            ("f32[4,3] cast(f8e4m3fn)", "8-bit floats"),
            ("u4[4,6] transpose()", "4-bit"),
        ],
    )
    def test_halide_says_what_it_declines(text: str, reason: str) -> None:
        with pytest.raises(RuntimeError, match=reason):
            Plan(text, backend="halide")


def test_a_printed_request_means_the_same() -> None:
    failures = Failures()
    for random, chain in chains("printed", 200, Recipe()):
        trial = Trial(random, chain)
        with failures.of(trial):
            printed = Plan(trial.request, backend="generic").request
            again = Plan(printed, backend="generic")
            assert again.request == printed
            trial.check(again)
    failures.assert_none()


NORMALIZE = "normalize(mean=[0.485,0.456,0.406], std=[0.229,0.224,0.225], axis=0)"
EXAMPLES = {
    "letterbox": (
        "u8[120,640,4]",
        "slice(..., 2::-1) pad((20,20),(0,0),(0,0), value=114) permute(2,0,1) cast(f32) "
        "divide(255)",
    ),
    "crop": (
        "u8[256,256,3]",
        f"slice(16:240, 16:240) permute(2,0,1) cast(f32) divide(255) {NORMALIZE}",
    ),
    "shifted windows": (
        "f32[2,28,28,96]",
        'roll((-3,-3), axis=(1,2)) rearrange("b (h p) (w q) c -> (b h w) (p q) c", p=7, q=7)',
    ),
    "blocked channels": (
        "f32[1,58,28,28]",
        'pad_to(16, axis=1) rearrange("n (c k) h w -> n c h w k", k=16)',
    ),
    "grouped queries": ("bf16[1,8,?,128]", "repeat(4, axis=1) transpose(-1,-2)"),
    "packed weights": ("u4[512,768]", "transpose()"),
}


def check_request(type_text: str, steps: str, **options: Any) -> None:
    element, _, extents = type_text.rstrip("]").partition("[")
    plan, random = Plan(f"{type_text} {steps}", **options), Random(steps)
    for extent in ["77", "1", "16"] if "?" in extents else [""]:
        x = random_data(random, element, tuple(map(int, extents.replace("?", extent).split(","))))
        assert_bits(plan(Guarded(stored(x), at_end=True).array), stored(evaluate(x, steps)))
    assert plan.tier == options["backend"]


@tiers
@pytest.mark.parametrize("example", EXAMPLES)
def test_examples(backend: str, example: str) -> None:
    check_request(*EXAMPLES[example], backend=backend)


def test_an_axis_padded_to_a_multiple_splits_for_every_extent() -> None:
    check_request("f32[2,?,3,5]", EXAMPLES["blocked channels"][1], backend="generic")


@tiers
@pytest.mark.parametrize(
    ("type_text", "steps"),
    [
        ("f32[601,523]", "pad((0,3),(0,0), mode=reflect) transpose() offset(0.1)"),
        ("f32[7,301,211]", "sum(axis=1)"),
        ("i4[1501,1503]", "transpose()"),
    ],
)
def test_two_threads(backend: str, type_text: str, steps: str) -> None:
    check_request(type_text, steps, backend=backend, threads=2)


# Each result is worked out from docs/requests.md, and so checks the reference too.
WORKED: list[tuple[str, list[float], str, list[float]]] = [
    ("u8", [255, 51], "divide(255) cast(f32)", [1, 0.2]),
    ("u8", [3], "offset(-0.5) scale(2) cast(u8)", [5]),
    ("u8", [3], "offset(-0.5) scale(2)", [4]),
    ("u8", [3], "scale(0.5) bitcast(i8) cast(f32)", [1]),
    ("i16", [3], "pad((0,1), value=300) cast(u8)", [3, 44]),
    ("i16", [3], "scale(2) pad((0,1), value=300) cast(u8)", [6, 255]),
    ("f32", [3], "scale(2) pad((1,0), value=5) offset(1)", [6, 7]),
    ("f32", [0.5, 1.5, -0.5, 2.5], "round()", [0, 2, -0.0, 2]),
    ("f32", [0, 9, np.nan], "clip(5,2)", [2, 2, np.nan]),
    ("f32", [2**24, 1, 1, -(2**24)], "reshape(1,4) sum(axis=1)", [0]),
    ("f16", [2048, 1, 1], "reshape(1,3) sum(axis=1)", [2050]),
    ("f32", [-0.0], "reshape(1,1) sum(axis=0)", [-0.0]),
    ("f32", [1, 1, 2**24, 5], "unpad((2,0), mode=edge)", [2**24 + 2, 5]),
    ("f32", [1, 2, 4, 8, 16], "unpad((1,1), mode=reflect)", [2, 21, 8]),
    ("f32", [1, 2, 4, 8, 16], "unpad((1,1), mode=wrap)", [18, 4, 9]),
    ("f32", [1, 2], "pad(to=(5,), align=center)", [0, 1, 2, 0, 0]),
    ("f32", [np.inf, -1e9], "cast(f8e5m2) cast(f32)", [57344, -57344]),
    ("f32", [np.nan, -np.inf, 2.5], "cast(f4e2m1) cast(f32)", [6, -6, 2]),
    ("u8", [0x21, 0x0F], "bitcast(i4) cast(i8)", [1, 2, -1, 0]),
]


@pytest.mark.parametrize(("element", "values", "steps", "result"), WORKED)
def test_worked_values(element: str, values: list[float], steps: str, result: list[float]) -> None:
    x = np.array(values, dtype_of(element))
    found = Plan(f"{element}[{x.size}] {steps}", backend="generic")(x)
    assert_bits(found, np.array(result, found.dtype))
    assert_bits(evaluate(x, steps), found)
