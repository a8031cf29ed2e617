"""What a random chain of steps holds, and the recipe that it is drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from steps_elements import COMPLEX, REALS

Shape = tuple[int, ...]

ELEMENTS = [*REALS, *COMPLEX, "bytes1", "bytes3", "bytes12", "f32", "f32", "u8"]
REARRANGING = ["permute", "transpose", "flip", "reshape", "join", "split", "roll"]
PADDING = ["pad", "pad_to", "pad_to_shape", "unslice"]
MOVING = [*REARRANGING, *PADDING, "slice", "slice", "broadcast", "repeat"]
LINEAR = ["cast", "scale", "divide", "offset", "normalize", "conj", "sum", "unpad"]
ALL_STEPS = [*MOVING, *LINEAR, "cast", "cast", "round", "clip", "bitcast"]

NUMBERS = [0.5, -2.0, 3.0, 0.1, -0.7, 255.0, 0.00392157, 1.0, 100.0, 1 / 3, -1.0, 1e-40, 65520.0]
EXACT_NUMBERS = [2.0, -1.0, 0.5, -2.0]


@dataclass(frozen=True)
class Recipe:
    steps: Sequence[str] = tuple(ALL_STEPS)
    elements: Sequence[str] = tuple(ELEMENTS)
    most_steps: int = 6
    # Each border is a box, and a compiled tier needs a kernel for each.
    most_borders: int = 200
    long_axis_chance: float = 0.15
    per_axis_values: bool = True
    # Keeps arithmetic on small integers free of rounding.
    exact: bool = False


@dataclass
class Chain:
    """Lists have an entry for each call. An axis is free if its extent may hold a `?`."""

    source: str
    source_free: list[bool]
    source_shapes: list[Shape]
    result: str
    free: list[bool]
    shapes: list[Shape]
    steps: str = ""
    operands: dict[str, tuple[str, list[Shape]]] = field(default_factory=dict)

    @property
    def type(self) -> str:
        pairs = zip(self.source_shapes[0], self.source_free, strict=True)
        return f"{self.source}[{listed('?' if free else n for n, free in pairs)}]"


def listed(items: Any) -> str:
    return ",".join(map(str, items))
