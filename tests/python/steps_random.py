"""Seeded chains of steps, each with calls that it must accept."""

import math
import os
from collections.abc import Iterator
from random import Random

import numpy as np
from steps_chain import Chain, Recipe, Shape
from steps_draw import Draw, UnfitError, require
from steps_elements import width_bits as bits
from steps_reference import MOVEMENTS, evaluate, move, parse

SCALE = float(os.environ.get("REAXIS_TEST_SCALE", "1"))


def _shape_after(shape: Shape, text: str, before: str, after: str) -> Shape:
    """Raises what NumPy does if the step does not fit."""
    name = text.partition("(")[0]
    if name == "bitcast" and shape:
        return (*shape[:-1], shape[-1] * bits(before) // bits(after))
    if name in ("sum", "unpad"):
        return evaluate(np.zeros(shape, "f4"), text).shape
    if name not in MOVEMENTS:
        return shape
    x = np.zeros(shape, "i1")
    for step in parse(text):
        x = move(x, step)
    return x.shape


def _draw_source(random: Random, recipe: Recipe) -> Chain:
    rank = random.choices(range(6), [1, 6, 14, 12, 5, 1])[0]
    shape = random.choices([0, 1, 2, 3, 4, 5, 6, 8, 12], [1, 8, 8, 8, 8, 5, 5, 5, 2], k=rank)
    if random.random() < recipe.long_axis_chance:
        for axis in random.sample(range(rank), min(rank, 2)):
            room = 12000 // max(math.prod(shape[:axis] + shape[axis + 1 :]), 1)
            shape[axis] = min(random.choice([64, random.randint(40, 300)]), max(room, 1))
    chance = random.choice([0, 0, 0.4, 0.7])
    free = [random.random() < chance for _ in shape]
    shapes = [tuple(shape)]
    for _ in range(2 * any(free)):
        others = [random.choice([n, n, n + 1, n + 4, 2 * n, n // 2, 1]) for n in shape]
        shapes.append(tuple(np.where(free, others, shape).tolist()))
    element = random.choice(recipe.elements)
    return Chain(element, free, shapes, element, free, shapes)


def draw_chain(random: Random, recipe: Recipe) -> Chain:
    chain, steps, borders = _draw_source(random, recipe), list[str](), 0
    wanted = random.randint(1, recipe.most_steps)
    for _ in range(8 * wanted):
        draw = Draw(random, recipe, chain)
        try:
            text = getattr(draw, random.choice(recipe.steps))()
            shapes = [_shape_after(s, text, chain.result, draw.element) for s in chain.shapes]
            require(all(len(shape) <= 6 and math.prod(shape) <= 40000 for shape in shapes))
            require((borders + 1) * (draw.borders + 1) - 1 <= recipe.most_borders)
            # An empty tensor hides the faults of every earlier step.
            require(0 not in shapes[0] or 0 in chain.shapes[0] or random.random() < 0.15)
        except (UnfitError, ValueError, IndexError):
            continue
        steps.append(text)
        borders = (borders + 1) * (draw.borders + 1) - 1
        chain.result, chain.free, chain.shapes = draw.element, draw.free, shapes
        chain.operands |= draw.operands
        if len(steps) == wanted:
            break
    chain.steps = " ".join(steps)
    return chain


def chains(seed: str, count: int, recipe: Recipe) -> Iterator[tuple[Random, Chain]]:
    """Each has a generator of its own, so that one can be run without those before it."""
    for number in range(math.ceil(count * SCALE)):
        random = Random(f"{seed} {number}")
        yield random, draw_chain(random, recipe)
