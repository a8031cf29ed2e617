"""Views of whatever is not a plain NumPy array. The extension module calls these too."""

import functools
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reaxis import _cuda, _dlpack
from reaxis._cuda import DeviceArray
from reaxis._dlpack import DLPackTensor

Input: TypeAlias = ArrayLike | DLPackTensor | DeviceArray
Output: TypeAlias = NDArray[Any] | DLPackTensor

_NUMBERS = {
    *("bool", "bfloat16", "complex64", "complex128", "float8_e4m3fn", "float8_e5m2"),
    *(f"float{bits}" for bits in (16, 32, 64)),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}


@functools.cache
def type_name(dtype: np.dtype[Any]) -> str:
    """The element type that request text has for `dtype`."""
    is_number = dtype.name in _NUMBERS and dtype.isnative
    return dtype.name if is_number else f"bytes{dtype.itemsize}"


def as_array(x: Input) -> NDArray[Any]:
    """`x` itself or a view of it. Only what has no memory of its own, like a list, is copied."""
    if type(x) is np.ndarray:
        return x
    if isinstance(x, np.ndarray):
        if isinstance(x, np.ma.MaskedArray):
            raise TypeError("a masked array would lose its mask; pass its data and mask in turn")
    elif isinstance(x, DLPackTensor):
        return _dlpack.view(x, is_output=False)
    return np.asarray(x)


def as_input(x: Input) -> NDArray[Any] | DeviceArray:
    """The same for a call that runs wherever `x` is."""
    if type(x) is np.ndarray or isinstance(x, DeviceArray):
        return x
    device = _cuda.index_of(x)
    return as_array(x) if device is None else _cuda.view(x, device)


def as_output(out: object) -> NDArray[Any]:
    """A view of `out`, never a copy."""
    if isinstance(out, np.ndarray):
        return as_array(out)
    if isinstance(out, DLPackTensor):
        return _dlpack.view(out, is_output=True)
    raise TypeError(f"out must be a NumPy array or a DLPack tensor, not {type(out).__name__}")


def as_operands(
    dtypes: Mapping[str, np.dtype[Any]],
    given: Mapping[str, Input] | None,
    takes_spare: bool,
    launch: _cuda.Launch | None,
) -> Mapping[str, NDArray[Any] | DeviceArray]:
    """A dense array for each name in `dtypes`, of that dtype."""
    given = {} if given is None else given
    if not isinstance(given, Mapping):
        raise TypeError(f"operands must map names to arrays, not be a {type(given).__name__}")
    if missing := dtypes.keys() - given.keys():
        raise ValueError(f"operands= does not give ${min(missing)}")
    if not takes_spare and (spare := given.keys() - dtypes.keys()):
        raise ValueError(f"operands= gives {spare.pop()!r}, which is not in the request")
    if launch:
        return {name: launch.operand(given[name], dtype, name) for name, dtype in dtypes.items()}
    arrays = {name: as_array(given[name]) for name in dtypes}
    for name, array in arrays.items():
        if not np.can_cast(array.dtype, np.float64, "same_kind"):
            raise TypeError(f"the operand ${name} must hold real numbers, not {array.dtype}")
    return {name: np.asarray(array, dtypes[name], order="C") for name, array in arrays.items()}
