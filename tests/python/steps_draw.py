"""Draws one step that suits the tensor at the end of a chain."""

import math
from collections.abc import Sequence
from random import Random
from typing import Any

from steps_chain import EXACT_NUMBERS, NUMBERS, Chain, Recipe, Shape, listed
from steps_elements import COMPLEX, FLOATS, FOUR_BIT, INTEGERS, REALS, compute_type, limits
from steps_elements import width_bits as bits


class UnfitError(Exception):
    """The step that was drawn does not suit the tensor."""


def require(condition: object) -> None:
    if not condition:
        raise UnfitError


class Draw:
    """Each public method gives the text of a step, and leaves what follows from it in `self`."""

    def __init__(self, random: Random, recipe: Recipe, chain: Chain) -> None:
        self.random, self.recipe, self.chain = random, recipe, chain
        self.element, self.free = chain.result, list(chain.free)
        self.shape, self.rank = chain.shapes[0], len(chain.free)
        self.operands: dict[str, tuple[str, list[Shape]]] = {}
        self.borders = 0

    def _axes(self, least: int = 1, most: int = 3) -> list[int]:
        require(self.rank >= least)
        axes = self.random.sample(
            range(self.rank), self.random.randint(least, min(most, self.rank))
        )
        return [axis - self.rank * (self.random.random() < 0.3) for axis in axes]

    def _divisor(self, n: int) -> int:
        return self.random.choice([d for d in range(1, min(n, 64) + 1) if n % d == 0] or [1])

    def _require_no_lost_symbol(self) -> None:
        """A reshape must keep every `?`, which a product with a fixed 0 does not."""
        always_empty = not all(map(any, zip(*self.chain.shapes, strict=True)))
        require(not (always_empty and any(self.free)))

    def permute(self) -> str:
        axes = self._axes(self.rank, self.rank)
        self.free = [self.free[axis] for axis in axes]
        return f"permute({listed(axes)})"

    def transpose(self) -> str:
        if self.random.random() < 0.4:
            self.free.reverse()
            return "transpose()"
        a, b = self._axes(2, 2)
        self.free[a], self.free[b] = self.free[b], self.free[a]
        return f"transpose({a},{b})"

    def flip(self) -> str:
        return f"flip({listed(self._axes(0))})"

    def reshape(self) -> str:
        require(not any(self.free))
        rest, shape = math.prod(self.shape), []
        for _ in range(self.random.randint(0, 3)):
            shape.append(self._divisor(rest))
            rest //= shape[-1]
        shape.insert(self.random.randint(0, len(shape)), self.random.choice([rest, -1]))
        self.free = [False] * len(shape)
        return f"reshape({listed(shape)})"

    def join(self) -> str:
        """Half the time it splits the joined axis again, elsewhere."""
        require(self.rank >= 2)
        self._require_no_lost_symbol()
        at, names = self.random.randrange(self.rank - 1), [f"a{i}" for i in range(self.rank)]
        pair = self.random.sample([at, at + 1], 2)
        joined = [*names[:at], f"({names[pair[0]]} {names[pair[1]]})", *names[at + 2 :]]
        text = f'rearrange("{" ".join(names)} -> {" ".join(joined)}")'
        known = math.prod(self.shape[axis] for axis in pair if not self.free[axis])
        self.free[at : at + 2] = [any(self.free[at : at + 2])]
        return text if self.random.random() < 0.5 else f"{text} {self._split(at, known)}"

    def _split(self, at: int, known: int) -> str:
        names, sized = [f"a{i}" for i in range(len(self.free))], self.random.choice("pq")
        left, right = (" ".join([*names[:at], part, *names[at + 1 :]]) for part in ("(p q)", "p q"))
        self.free.insert(at + (sized == "q"), False)
        return f'rearrange("{left} -> {right}", {sized}={self._divisor(known)})'

    def split(self) -> str:
        at = self._axes()[0] % self.rank
        require(not self.free[at])
        self._require_no_lost_symbol()
        return self._split(at, self.shape[at])

    def roll(self) -> str:
        axes = self._axes()
        shifts = [self.random.randint(-self.shape[a] - 2, self.shape[a] + 2) for a in axes]
        self.borders = 2 ** len(axes) - 1
        if len(axes) == 1:
            return f"roll({shifts[0]}, axis={axes[0]})"
        return f"roll(({listed(shifts)}), axis=({listed(axes)}))"

    def _range(self, n: int) -> str:
        random = self.random
        step = random.choice([1, 1, 1, -1, 2, -2, 3])
        bounds: list[Any] = [random.randint(0, n // 3), n - random.randint(-2, n // 3)]
        if random.random() < 0.2:
            bounds = [random.randint(-n - 2, n + 2) for _ in bounds]
        bounds = [b - n if 0 <= b < n and random.random() < 0.3 else b for b in bounds]
        bounds = [b if random.random() < 0.7 else "" for b in bounds[:: 1 if step > 0 else -1]]
        return ":".join(map(str, bounds if step == 1 else [*bounds, step]))

    def slice(self) -> str:
        items, free = [], []
        for n, is_free in zip(self.shape, self.free, strict=True):
            if self.random.random() < 0.06:
                items.append("None")
                free.append(False)
            if n and self.random.random() < 0.15:
                items.append(str(self.random.randrange(-n, n)))
            else:
                items.append(self._range(n) if self.random.random() < 0.6 else ":")
                free.append(is_free)
        if not items or (items[0] == ":" and self.random.random() < 0.5):
            items[:1] = ["..."]
        elif items[-1] == ":" and len(items) > 1:
            items.pop()
        self.free = free
        return f"slice({', '.join(items)})"

    def unslice(self) -> str:
        require(self.rank and not any(self.free))
        shape, items = [], []
        for n in self.shape:
            before, after, step = (
                self.random.choice(c) for c in ([0, 0, 2], [0, 1], [1, 1, 2, -1])
            )
            end = before + n * abs(step)
            start, stop = (before, end) if step > 0 else (-after - 1, -after - 1 - n)
            shape.append(end + after)
            items.append(f"{start}:{stop}:{step}")
            self.borders += bool(before) + bool(after) + (step == 2)
        if self.random.random() < 0.15:
            at = self.random.randint(0, self.rank)
            shape.insert(at, 3)
            items.insert(at, str(self.random.randint(-3, 2)))
            self.borders += 2
        self.free = [False] * len(shape)
        return f"unslice(({listed(shape)},), {', '.join(items)})"

    def _widths(self) -> str:
        widths = [(0, 0)] * self.rank
        for axis in self._axes():
            before, after = self.random.choices([0, 1, 1, 2, 3, self.shape[axis] // 2, 17], k=2)
            widths[axis] = before, after
        self.borders = math.prod(1 + bool(before) + bool(after) for before, after in widths) - 1
        return listed(f"({listed(pair)})" for pair in widths)

    def _mode(self) -> str:
        return f", mode={self.random.choice(['edge', 'reflect', 'wrap'])}"

    def _filling(self) -> str:
        chance = self.random.random()
        if chance < 0.4:
            return self._mode()
        if chance < 0.55 or self.element.startswith("bytes"):
            return ""
        values: Sequence[float] = [114, -0.0, 0.1, math.nan, -math.inf, -1e30]
        if self.recipe.exact:
            values = EXACT_NUMBERS
        elif self.element in ["bool", *INTEGERS]:
            values = [*limits(self.element), 1, limits(self.element)[1] // 3]
        elif self.element == "f4e2m1":
            values = [-0.0, 0.3, -5.1, 6]
        elif self.element in ("f8e4m3fn", "f8e5m2", "f16"):
            values = values[: -2 if self.element == "f8e4m3fn" else -1]
        return f", value={self.random.choice(values)}"

    def pad(self) -> str:
        return f"pad({self._widths()}{self._filling()})"

    def pad_to(self) -> str:
        self.borders, multiple = 1, self.random.choice([1, 2, 3, 4, 8, 16])
        return f"pad_to({multiple}, axis={self._axes()[0]}{self._filling()})"

    def pad_to_shape(self) -> str:
        goals: list[Any] = [self.random.choice(["?", -1]) for _ in self.shape]
        for axis in self._axes():
            goals[axis] = max(s[axis] for s in self.chain.shapes) + self.random.randint(0, 5)
            self.free[axis] = False
            self.borders = 3 * self.borders + 2
        align = self.random.choice(["", ", align=center"])
        return f"pad(to=({listed(goals)},){align}{self._filling()})"

    def broadcast(self) -> str:
        extents = [1, 2, 3, 5, 20]
        shape: list[Any] = self.random.choices(extents, k=self.random.choice([0, 1, 1, 2]))
        for n, free in zip(self.shape, self.free, strict=True):
            kept = self.random.choice(["?", -1, "?" if free else n, n or "?"])
            shape.append(self.random.choice(extents) if n == 1 else kept)
        old = [False] * (len(shape) - self.rank) + self.free
        self.free = [free and n in ("?", -1) for n, free in zip(shape, old, strict=True)]
        return f"broadcast({listed(shape)})"

    def repeat(self) -> str:
        return f"repeat({self.random.choice([1, 2, 2, 3, 4, 4, 9, 0])}, axis={self._axes()[0]})"

    def bitcast(self) -> str:
        old, self.element = bits(self.element), self.random.choice(self.recipe.elements)
        if (new := bits(self.element)) != old:
            require(self.rank and (new > old or old % new == 0))
            require(all(shape[-1] * old % new == 0 for shape in self.chain.shapes))
        return f"bitcast({self.element})"

    def cast(self) -> str:
        kin = COMPLEX if self.element in COMPLEX else REALS
        require(self.element in kin)
        self.element = self.random.choice([e for e in self.recipe.elements if e in kin])
        return f"cast({self.element})"

    def _values(self, count: int, extra: Sequence[Any] = ()) -> tuple[list[str], str]:
        """So many numbers, lists or operands, and the text of their axes."""
        require(self.element in REALS + COMPLEX)
        numbers = EXACT_NUMBERS if self.recipe.exact else NUMBERS
        chance = self.random.random() if self.recipe.per_axis_values else 1
        if chance > 0.5:
            return [str(self.random.choice([*numbers, *extra])) for _ in range(count)], ""
        axes = self._axes(least=chance > 0.05)
        shapes = [tuple(shape[axis] for axis in axes) for shape in self.chain.shapes]
        values = []
        for _ in range(count):
            if chance > 0.25:
                require(len(set(shapes)) == 1 and 0 < math.prod(shapes[0]) <= 400)
                values.append(f"[{listed(self.random.choices(numbers, k=math.prod(shapes[0])))}]")
            else:
                name = f"v{len(self.chain.operands)}{'ab'[len(values)]}"
                self.operands[name] = compute_type(self.element), shapes
                values.append(f"${name}")
        text = str(axes[0]) if len(axes) == 1 else f"({listed(axes)})"
        return values, f", axis={text}" if axes else ""

    def _with_value(self, name: str, extra: Sequence[Any] = ()) -> str:
        (value,), axis = self._values(1, extra)
        return f"{name}({value}{axis})"

    def scale(self) -> str:
        return self._with_value("scale", ["1+2j", "0.5-1j"] * 2 if self.element in COMPLEX else [])

    def divide(self) -> str:
        return self._with_value("divide")

    def offset(self) -> str:
        return self._with_value("offset", [0.0, -0.0])

    def normalize(self) -> str:
        names = self.random.choice([["mean", "std"], ["mean", "std"], ["mean"], ["std"]])
        values, axis = self._values(len(names))
        return f"normalize({', '.join(map('{}={}'.format, names, values))}{axis})"

    def clip(self) -> str:
        require(self.element in REALS)
        bounds, axis = self._values(2, [0.0, -0.0, -100.5, math.inf, -math.inf])
        if self.random.random() < 0.4:
            bounds[self.random.randrange(2)] = "None"
        self.operands = {name: kind for name, kind in self.operands.items() if f"${name}" in bounds}
        return f"clip({listed(bounds)}{axis})"

    def round(self) -> str:
        require(self.element in REALS + COMPLEX)
        return "round()"

    def conj(self) -> str:
        require(self.element in COMPLEX or (self.element in REALS and self.random.random() < 0.2))
        return "conj()"

    def sum(self) -> str:
        require(self.element in FLOATS + COMPLEX and self.element not in FOUR_BIT)
        axes = self._axes()
        dropped = [axis % self.rank for axis in axes]
        self.free = [free for axis, free in enumerate(self.free) if axis not in dropped]
        return f"sum(axis={axes[0] if len(axes) == 1 else f'({listed(axes)})'})"

    def unpad(self) -> str:
        require(self.element in FLOATS + COMPLEX and self.element not in FOUR_BIT)
        return f"unpad({self._widths()}{self._mode()})"
