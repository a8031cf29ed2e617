"""Views of whatever is not a plain NumPy array. The extension module calls these too."""

import functools
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, NDArray

from reaxis import _dlpack
from reaxis._dlpack import DLPackTensor

Input: TypeAlias = ArrayLike | DLPackTensor
Output: TypeAlias = NDArray[Any] | DLPackTensor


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
