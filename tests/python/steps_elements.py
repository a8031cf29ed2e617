"""The element types of docs/requests.md as NumPy arrays: their casts, and 4-bit packing.

An array of a 4-bit type has one value a byte, as in ml_dtypes, until it is packed.
"""

import functools
import math
from typing import Any

import ml_dtypes
import numpy as np
from arrays import Array

_NUMPY_NAMES = {
    "bool": "bool",
    **{f"i{bits}": f"int{bits}" for bits in (4, 8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (4, 8, 16, 32, 64)},
    "f4e2m1": "float4_e2m1fn",
    "f8e4m3fn": "float8_e4m3fn",
    "f8e5m2": "float8_e5m2",
    "bf16": "bfloat16",
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"c{bits}": f"complex{bits}" for bits in (64, 128)},
}
_ELEMENTS = {np.dtype(name).num: element for element, name in _NUMPY_NAMES.items()}

INTEGERS = [name for name in _NUMPY_NAMES if name[0] in "iu"]
FLOATS = ["f4e2m1", "f8e4m3fn", "f8e5m2", "f16", "bf16", "f32", "f64"]
REALS = ["bool", *INTEGERS, *FLOATS]
COMPLEX = ["c64", "c128"]
FOUR_BIT = ["i4", "u4", "f4e2m1"]
SATURATING = ["f4e2m1", "f8e4m3fn", "f8e5m2"]

_NAN_BITS = {
    "f4e2m1": 0x7,
    "f8e4m3fn": 0x7F,
    "f8e5m2": 0x7E,
    "f16": 0x7E00,
    "bf16": 0x7FC0,
    "f32": 0x7FC00000,
    "f64": 0x7FF8000000000000,
}


@functools.cache
def dtype_of(element: str) -> np.dtype[Any]:
    return np.dtype(_NUMPY_NAMES.get(element) or element.replace("bytes", "V"))


def element_of(array: Array) -> str:
    return _ELEMENTS.get(array.dtype.num, f"bytes{array.itemsize}")


def width_bits(element: str) -> int:
    return 4 if element in FOUR_BIT else 8 * dtype_of(element).itemsize


def compute_type(element: str) -> str:
    return "f32" if element in [*FLOATS, "c64"] and element != "f64" else "f64"


@functools.cache
def limits(integer: str) -> tuple[int, int]:
    if integer == "bool":
        return 0, 1
    info = ml_dtypes.iinfo(dtype_of(integer))
    return int(info.min), int(info.max)


def raw(array: Array) -> Array:
    """A view that NumPy copies without looking at the values."""
    return array.view(f"V{array.itemsize}")


def pack(array: Array) -> Array:
    """The bytes of a dense tensor."""
    data = np.frombuffer(raw(array).tobytes(), "u1")
    if element_of(array) not in FOUR_BIT:
        return data
    halves = np.append(data & 15, np.zeros(data.size % 2, "u1"))
    return np.asarray(halves[::2] | halves[1::2] << 4)


def unpack(data: Array, element: str, shape: tuple[int, ...]) -> Array:
    if element in FOUR_BIT:
        data = np.stack([data & 15, data >> 4], axis=-1).ravel()[: math.prod(shape)]
    return np.ndarray(shape, dtype_of(element), data.copy())


def parts(array: Array) -> Array:
    """A real copy with one more axis, of extent 2 for a complex array and else 1."""
    part = array.real.dtype if element_of(array) in COMPLEX else array.dtype
    return raw(array).copy().reshape(*array.shape, 1).view(part)


def from_parts(values: Array, element: str) -> Array:
    part = compute_type(element) if element in COMPLEX else element
    dense = np.ascontiguousarray(cast(values, part))
    return dense.view(dtype_of(element)).reshape(values.shape[:-1])


def tidy(array: Array) -> Array:
    """Every NaN becomes the positive quiet one with no payload."""
    if element_of(array) not in FLOATS + COMPLEX:
        return array
    values = parts(array)
    values.view(f"u{values.itemsize}")[np.isnan(values)] = _NAN_BITS[element_of(values)]
    return values.view(array.dtype).reshape(array.shape)


def _to_float(exact: Array, target: str) -> Array:
    if target in ("f32", "f64"):
        return exact.astype(dtype_of(target))
    # The conversions of NumPy and ml_dtypes may round twice, so they only get values that fit.
    info = ml_dtypes.finfo(dtype_of(target))
    last_place = np.maximum(np.frexp(exact)[1] - 1, info.minexp) - info.nmant
    rounded = np.ldexp(np.rint(np.ldexp(exact, -last_place)), last_place)
    if target in SATURATING:
        rounded = np.clip(rounded, -float(info.max), float(info.max))
    result: Array = rounded.astype("f8").astype(dtype_of(target))
    result.view(f"u{result.itemsize}")[np.isnan(exact)] = _NAN_BITS[target]
    return result


def _wrap(integers: Array, target: str) -> Array:
    if target in FOUR_BIT:
        return np.asarray(integers.astype("u1") & 15).view(dtype_of(target))
    return integers.astype(dtype_of(target))


def _cast_real(values: Array, target: str) -> Array:
    source = element_of(values)
    if source == "bool":
        values = (values.view("u1") != 0).astype("u1")
    elif source in ("i4", "u4"):
        values = values.astype("i1")
    if source not in FLOATS and target in INTEGERS:
        return _wrap(values, target)

    # A long double holds every 64-bit integer, on x86-64 and on AArch64.
    exact = values.astype("g" if source in ("i64", "u64") else "f8")
    if target == "bool":
        return np.asarray(exact != 0)
    if target in FLOATS:
        return _to_float(exact, target)
    exact = np.where(np.isnan(exact), 0, exact).astype("g" if width_bits(target) == 64 else "f8")
    least, greatest = (exact.dtype.type(limit) for limit in limits(target))
    return _wrap(np.clip(exact, least, greatest).astype(f"{target[0]}8"), target)


def cast(array: Array, target: str) -> Array:
    """It leaves the sign and payload of a NaN open, as `tidy` settles them."""
    if element_of(array) == target:
        return array
    with np.errstate(all="ignore"):
        if target in COMPLEX:
            return array.astype(dtype_of(target))
        return _cast_real(array.reshape(-1), target).reshape(array.shape)
