"""Every step of docs/requests.md in plain NumPy, bit for bit, as a reference for tests.

It follows that page alone. It reads steps as Python calls, so it takes only their plain spellings.
"""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import einops
import numpy as np
from arrays import Array
from numpy.lib.array_utils import normalize_axis_tuple
from steps_elements import (
    COMPLEX,
    FLOATS,
    INTEGERS,
    cast,
    compute_type,
    element_of,
    from_parts,
    pack,
    parts,
    raw,
    tidy,
    unpack,
    width_bits,
)

Axes = int | tuple[int, ...]
Widths = tuple[int, int]


class Step(NamedTuple):
    name: str
    args: tuple[Any, ...]
    options: dict[str, Any]


class _Words(dict[str, Any]):
    """A word with no other meaning, such as a type or a mode, stands for itself."""

    def __missing__(self, word: str) -> str:
        return word


def parse(steps: str, operands: Mapping[str, Array] | None = None) -> list[Step]:
    """Steps are separated by spaces, and `?` may only stand where -1 could."""
    words = _Words(inf=math.inf, nan=math.nan, index=np.s_, operands=operands)
    words["call"] = lambda *args, **options: (args, options)
    parsed = []
    for name, text in re.findall(r"(\w+)\((.*?)\)(?= \w+\(|$)", steps.strip()):
        text = re.sub(r"\$(\w+)", r"operands['\1']", text).replace("?", "-1")
        call = f"call(*index[{text},])" if name in ("slice", "unslice") else f"call({text})"
        parsed.append(Step(name, *eval(call, {}, words)))
    return parsed


# A movement acts on an array of positions, in which this one marks what a pad or unslice adds.
FILLED = -1


def _pad(
    x: Array,
    *widths: Widths,
    value: float = 0,
    mode: Any = "constant",
    to: tuple[int, ...] | None = None,
    align: str = "end",
) -> Array:
    if to is not None:
        extra = [0 if goal == -1 else goal - n for n, goal in zip(x.shape, to, strict=True)]
        widths = tuple((e // 2, e - e // 2) if align == "center" else (0, e) for e in extra)
    for n, pair in zip(x.shape, widths, strict=True):
        if max(pair) > {"reflect": max(n - 1, 0), "wrap": n}.get(mode, math.inf):
            raise ValueError(f"{mode} does not reach {pair} on an axis of {n}")
    if mode == "constant":
        return np.pad(x, widths, constant_values=FILLED)
    return np.pad(x, widths, mode)


def _pad_to(x: Array, multiple: int, axis: int, **options: Any) -> Array:
    widths = [(0, 0)] * x.ndim
    widths[axis] = (0, -x.shape[axis] % multiple)
    return _pad(x, *widths, **options)


def _broadcast(x: Array, *shape: int) -> Array:
    kept = (1,) * (len(shape) - x.ndim) + x.shape
    return np.broadcast_to(x, [k if n == -1 else n for n, k in zip(shape, kept, strict=True)])


def _unslice(x: Array, shape: tuple[int, ...], *index: Any) -> Array:
    result = np.full(shape, FILLED)
    if result[index].shape != x.shape:
        raise ValueError(f"that slice of {shape} is not of shape {x.shape}")
    result[index] = x
    return result


MOVEMENTS: dict[str, Callable[..., Any]] = {
    "permute": lambda x, *axes: x.transpose(axes),
    "transpose": lambda x, *axes: x.swapaxes(*axes) if axes else x.T,
    "flip": lambda x, *axes: np.flip(x, axes),
    "reshape": lambda x, *shape: x.reshape(shape),
    "rearrange": einops.rearrange,
    "slice": lambda x, *index: x[index],
    "pad": _pad,
    "pad_to": _pad_to,
    "roll": np.roll,
    "broadcast": _broadcast,
    "repeat": np.repeat,
    "unslice": _unslice,
}


def move(x: Array, step: Step) -> Array:
    return np.asarray(MOVEMENTS[step.name](x, *step.args, **step.options))


def _gather(x: Array, step: Step) -> Array:
    fill = np.zeros(1, x.dtype)
    if (value := step.options.get("value")) is not None:
        element = element_of(x)
        # Unlike a cast, a pad does not saturate an infinity.
        fill = np.array([value], x.dtype if element in INTEGERS or math.isinf(value) else "f8")
        fill = tidy(cast(fill, element))
    positions = move(np.arange(x.size).reshape(x.shape), step)
    elements = np.concatenate([raw(x).ravel(), raw(fill)])
    return np.asarray(elements[positions.ravel()].reshape(positions.shape).view(x.dtype))


def _bitcast(x: Array, target: str) -> Array:
    old, new = width_bits(element_of(x)), width_bits(target)
    shape = x.shape if old == new else (*x.shape[:-1], x.shape[-1] * old // new)
    return unpack(pack(x), target, shape)


# Arithmetic acts on an array in the compute type, whose last axis holds the parts of an element.


def _laid(values: Any, x: Array, axis: Axes = ()) -> Array:
    """A number, list or operand in the compute type, ready to broadcast."""
    axes = normalize_axis_tuple(axis, x.ndim - 1)
    table = np.asarray(values, "f8").astype(x.dtype).reshape([x.shape[a] for a in axes])
    shape = [n if a in axes else 1 for a, n in enumerate(x.shape)]
    return table.transpose(np.argsort(axes).tolist()).reshape(shape)


def _scale(x: Array, factor: Any, axis: Axes = ()) -> Any:
    if not isinstance(factor, complex):
        return x * _laid(factor, x, axis)
    a, b = _laid(factor.real, x), _laid(factor.imag, x)
    if not b.any():
        return x * a
    real, imaginary = x[..., :1], x[..., 1:]
    return np.concatenate([a * real - b * imaginary, a * imaginary + b * real], axis=-1)


def _addend(values: Any, x: Array, axis: Axes) -> Array:
    real = _laid(values, x, axis)
    return np.concatenate([real, np.zeros_like(real)], axis=-1)[..., : x.shape[-1]]


def _sum(x: Array, axis: Axes) -> Array:
    axes = sorted(normalize_axis_tuple(axis, x.ndim - 1))
    moved = np.moveaxis(x, axes, range(len(axes)))
    terms = moved.reshape(math.prod(moved.shape[: len(axes)]), *moved.shape[len(axes) :])
    # Unlike np.sum, an accumulation adds in order.
    return np.add.accumulate(terms)[-1] if len(terms) else np.zeros(terms.shape[1:], x.dtype)


def _unpad(x: Array, *widths: Widths, mode: Any) -> Array:
    for axis, (before, after) in enumerate(widths):
        rows = np.moveaxis(x, axis, 0)
        n = len(rows) - before - after
        origins = _pad(np.arange(n), (before, after), mode=mode)
        kept = rows[before : before + n].copy()
        for border in (slice(0, before), slice(before + n, None)):
            if mode != "edge":
                kept[origins[border]] += rows[border]
            elif len(rows[border]):
                kept[origins[border][0]] += _sum(rows[border], 0)
        x = np.moveaxis(kept, 0, axis)
    return x


_ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "scale": _scale,
    "divide": lambda x, by, axis=(): x / _laid(by, x, axis),
    "offset": lambda x, by, axis=(): x + _addend(by, x, axis),
    "subtract": lambda x, by, axis=(): x - _addend(by, x, axis),
    "round": np.rint,
    "at_least": lambda x, by, axis=(): np.where(x < (bound := _laid(by, x, axis)), bound, x),
    "at_most": lambda x, by, axis=(): np.where(x > (bound := _laid(by, x, axis)), bound, x),
}
_ARITHMETIC: dict[str, Callable[..., Any]] = {**_ELEMENTWISE, "sum": _sum, "unpad": _unpad}

_WIDE = ["f16", "bf16", "f32", "f64"]
_HOLDERS = {
    "bool": FLOATS,
    "i4": ["f8e4m3fn", "f8e5m2", *_WIDE],
    "u4": ["f8e4m3fn", *_WIDE],
    **dict.fromkeys(["i8", "u8"], _WIDE),
    **dict.fromkeys(["i16", "u16"], _WIDE[2:]),
    **dict.fromkeys(["i32", "u32"], _WIDE[3:]),
    **dict.fromkeys(["i64", "u64"], _WIDE[4:]),
}


def _halves(step: Step) -> list[Step]:
    """Each half of a normalize or a clip keeps its own rounding."""
    options = dict(step.options)
    if step.name == "normalize":
        halves = {"subtract": options.pop("mean", None), "divide": options.pop("std", None)}
    elif step.name == "clip":
        halves = dict(zip(["at_least", "at_most"], step.args, strict=True))
    else:
        return [step]
    return [
        Step(name, (by,), options if np.ndim(by) else {})
        for name, by in halves.items()
        if by is not None
    ]


def _spell_out(element: str, steps: list[Step]) -> list[Step]:
    """The same steps with none that waits, and without what is no step at all."""
    steps = [half for step in steps for half in _halves(step)]
    spelled = []
    for at, step in enumerate(steps):
        if step.name in _ELEMENTWISE and element in _HOLDERS:
            ahead = next((s for s in steps[at:] if s.name in ("cast", "bitcast")), None)
            if ahead and ahead.name == "cast":
                element = ahead.args[0] if ahead.args[0] in _HOLDERS[element] else "f64"
                spelled.append(Step("cast", (element,), {}))
        if step.name == "cast" and step.args[0] == element:
            continue
        if step.name == "conj" and element not in COMPLEX:
            continue
        if step.name in ("cast", "bitcast"):
            element = step.args[0]
        spelled.append(step)
    return spelled


def _take_final_scale(steps: list[Step]) -> complex | None:
    for at, step in reversed(list(enumerate(steps))):
        if step.name == "scale" and isinstance(step.args[0], int | float | complex):
            return complex(steps.pop(at).args[0])
        fills = step.name in ("pad", "pad_to", "unslice") and "mode" not in step.options
        if fills or step.name not in MOVEMENTS:
            break
    return None


def _product(left: complex, right: complex) -> complex:
    if right.imag != 0:
        left, right = right, left
    return left * right if right.imag else complex(left.real * right.real, left.imag * right.real)


def _load(x: Array) -> Array:
    return cast(parts(x), compute_type(element_of(x)))


def evaluate(
    x: Array,
    steps: str,
    operands: Mapping[str, Array] | None = None,
    alpha: complex = 1,
    beta: complex = 0,
    dst: Array | None = None,
) -> Array:
    """`alpha * steps(x) + beta * dst`."""
    spelled = _spell_out(element_of(x), parse(steps, operands))
    factor = _take_final_scale(spelled)
    if alpha != 1:
        factor = complex(alpha) if factor is None else _product(factor, complex(alpha))

    computed = False
    with np.errstate(all="ignore"):
        for step in spelled:
            if step.name in MOVEMENTS:
                x = _gather(x, step)
            elif step.name == "bitcast":
                x, computed = _bitcast(tidy(x) if computed else x, *step.args), False
            elif step.name == "conj":
                values = parts(x)
                values.view("u1")[..., -1] ^= 0x80
                x = values.view(x.dtype).reshape(x.shape)
            elif step.name == "cast":
                x, computed = cast(x, *step.args), True
            else:
                values = _ARITHMETIC[step.name](_load(x), *step.args, **step.options)
                x, computed = from_parts(values, element_of(x)), True

        if factor is not None or beta != 0:
            values = _load(x) if factor is None else _scale(_load(x), factor)
            if beta != 0:
                assert dst is not None
                values = values + _scale(_load(dst), complex(beta))
            x, computed = from_parts(values, element_of(x)), True
        return tidy(x) if computed else x
