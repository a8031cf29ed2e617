"""Views of whatever is not a plain NumPy array. The extension module calls these too."""

import functools
from collections.abc import Mapping
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, NDArray

from reaxis import _dlpack
from reaxis._dlpack import DLPackTensor

Input: TypeAlias = ArrayLike | DLPackTensor
Output: TypeAlias = NDArray[Any] | DLPackTensor

_NUMBERS = {
    *("bool", "bfloat16", "complex64", "complex128", "float8_e4m3fn", "float8_e5m2"),
    *(f"float{bits}" for bits in (16, 32, 64)),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}


@functools.cache
def dtype_of(kind: str, width: int) -> np.dtype[Any]:
    """The dtype of NumPy or ml_dtypes with this kind and width in bytes, or else raw bytes."""
    sized = f"{kind}{8 * width}"
    scalar = getattr(ml_dtypes, sized, None) or getattr(ml_dtypes, kind, None)
    scalar = scalar or np.sctypeDict.get("bool" if kind == "bool" else sized)
    # NumPy's float128 is C's long double, which need not be the IEEE type of that width.
    if scalar and np.dtype(scalar).itemsize == width and np.dtype(scalar).char not in "gG":
        return np.dtype(scalar)
    return np.dtype((np.void, width))


@functools.cache
def type_name(dtype: np.dtype[Any]) -> str:
    """The element type that request text has for `dtype`."""
    is_number = dtype.name in _NUMBERS and dtype.isnative
    return dtype.name if is_number else f"bytes{dtype.itemsize}"


def _view_dlpack(tensor: DLPackTensor, *, is_output: bool) -> NDArray[Any]:
    raw, kind = _dlpack.view(tensor, is_output=is_output)
    return raw.view(dtype_of(kind, raw.itemsize))


def as_array(x: Input) -> NDArray[Any]:
    """`x` itself or a view of it. Only what has no memory of its own, like a list, is copied."""
    if type(x) is np.ndarray:
        return x
    if isinstance(x, np.ndarray):
        if isinstance(x, np.ma.MaskedArray):
            raise TypeError("a masked array would lose its mask; pass its data and mask in turn")
    elif isinstance(x, DLPackTensor):
        return _view_dlpack(x, is_output=False)
    return np.asarray(x)


def as_output(out: object) -> NDArray[Any]:
    """A view of `out`, never a copy."""
    if isinstance(out, np.ndarray):
        return as_array(out)
    if isinstance(out, DLPackTensor):
        return _view_dlpack(out, is_output=True)
    raise TypeError(f"out must be a NumPy array or a DLPack tensor, not {type(out).__name__}")


def as_operands(
    dtypes: Mapping[str, np.dtype[Any]], given: Mapping[str, Input] | None, takes_spare: bool
) -> dict[str, NDArray[Any]]:
    """A dense array for each name in `dtypes`, of that dtype."""
    given = {} if given is None else given
    if not isinstance(given, Mapping):
        raise TypeError(f"operands must map names to arrays, not be a {type(given).__name__}")
    if missing := dtypes.keys() - given.keys():
        raise ValueError(f"operands= does not give ${min(missing)}")
    if not takes_spare and (spare := given.keys() - dtypes.keys()):
        raise ValueError(f"operands= gives {spare.pop()!r}, which is not in the request")
    arrays = {name: as_array(given[name]) for name in dtypes}
    for name, array in arrays.items():
        if not np.can_cast(array.dtype, np.float64, "same_kind"):
            raise TypeError(f"the operand ${name} must hold real numbers, not {array.dtype}")
    return {name: np.asarray(array, dtypes[name], order="C") for name, array in arrays.items()}
