"""Views of whatever is not a plain NumPy array. The extension module calls these too."""

import functools
from typing import Any, Protocol, TypeAlias, runtime_checkable

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, NDArray

from reaxis import _core


@runtime_checkable
class DLPackTensor(Protocol):
    """A tensor of PyTorch, JAX or any other library that speaks DLPack."""

    def __dlpack__(self, /, *args: Any, **kwargs: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...


Input: TypeAlias = ArrayLike | DLPackTensor
Output: TypeAlias = NDArray[Any] | DLPackTensor

# DLPack's device types for ordinary memory and for the pinned memory of CUDA and ROCm.
_HOST_DEVICES = (1, 3, 11)
_DLPACK_KINDS: dict[int | None, str] = {
    0: "int",
    1: "uint",
    2: "float",
    4: "bfloat",
    5: "complex",
    6: "bool",
    7: "float8_e3m4",
    8: "float8_e4m3",
    9: "float8_e4m3b11fnuz",
    10: "float8_e4m3fn",
    11: "float8_e4m3fnuz",
    12: "float8_e5m2",
    13: "float8_e5m2fnuz",
    14: "float8_e8m0fnu",
}


@functools.cache
def dtype_of(kind: str, width: int) -> np.dtype[Any]:
    """The dtype of NumPy or ml_dtypes with this kind and width in bytes, or else raw bytes."""
    sized = f"{kind}{8 * width}"
    scalar = getattr(ml_dtypes, sized, None) or getattr(ml_dtypes, kind, None)
    scalar = scalar or np.sctypeDict.get("bool" if kind == "bool" else sized)
    if scalar and np.dtype(scalar).itemsize == width:
        return np.dtype(scalar)
    return np.dtype((np.void, width))


def _view_dlpack(tensor: DLPackTensor) -> NDArray[Any]:
    device, _ = tensor.__dlpack_device__()
    if device not in _HOST_DEVICES:
        where = getattr(tensor, "device", f"DLPack device type {int(device)}")
        raise ValueError(f"the tensor is on {where}, and Reaxis only works on CPU memory")
    # PyTorch refuses to export a lazy conjugate, but drops a lazy negation without a word.
    if getattr(tensor, "is_neg", bool)():
        raise BufferError("the tensor is lazily negated; call resolve_neg() on it first")
    try:
        capsule = tensor.__dlpack__(max_version=(1, 0))
    except TypeError:
        capsule = tensor.__dlpack__()
    raw, code = _core.view_capsule(capsule)
    return raw.view(dtype_of(_DLPACK_KINDS.get(code, "void"), raw.itemsize))


def as_array(x: Input) -> NDArray[Any]:
    """`x` itself or a view of it. Only what has no memory of its own, like a list, is copied."""
    if type(x) is np.ndarray:
        return x
    if isinstance(x, np.ndarray):
        if isinstance(x, np.ma.MaskedArray):
            raise TypeError("a masked array would lose its mask; pass its data and mask in turn")
    elif isinstance(x, DLPackTensor):
        return _view_dlpack(x)
    return np.asarray(x)


def as_output(out: object) -> NDArray[Any]:
    """A view of `out`, never a copy."""
    if not isinstance(out, np.ndarray | DLPackTensor):
        raise TypeError(f"out must be a NumPy array or a DLPack tensor, not {type(out).__name__}")
    return as_array(out)
