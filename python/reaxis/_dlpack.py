"""The consumer's side of the `__dlpack__` protocol. The extension module reads the capsule."""

import contextlib
import functools
import sys
from typing import Any, Protocol, runtime_checkable

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from reaxis import _core


@runtime_checkable
class DLPackTensor(Protocol):
    """A tensor of PyTorch, JAX or any other library that speaks DLPack."""

    def __dlpack__(self, /, *args: Any, **kwargs: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...


_MAX_VERSION = (1, 3)
# DLPack's device types for ordinary memory and for the pinned memory of CUDA and ROCm.
_HOST_DEVICES = (1, 3, 11)
_KINDS: dict[int | None, str] = {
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


def check_pytorch(tensor: Any) -> None:
    """Refuses the tensors for which PyTorch exports a capsule that is not true."""
    if tensor.is_neg():
        raise BufferError("the tensor is lazily negated; call resolve_neg() on it first")
    # A slice of a tensor that has no memory exports its offset as if that were an address.
    if tensor.numel() and tensor.data_ptr() == tensor.storage_offset() * tensor.element_size():
        raise BufferError(
            f"the {type(tensor).__name__} has elements but no memory: its data is a null pointer"
        )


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


def dtype_for(code: int | None, width: int) -> np.dtype[Any]:
    return dtype_of(_KINDS.get(code, "void"), width)


def _export(tensor: DLPackTensor, is_output: bool, **stream: int) -> object:
    """Asks for as much as the producer understands: older ones take fewer keywords."""
    if is_output:
        with contextlib.suppress(TypeError):
            return tensor.__dlpack__(max_version=_MAX_VERSION, copy=False, **stream)
    with contextlib.suppress(TypeError):
        return tensor.__dlpack__(max_version=_MAX_VERSION, **stream)
    return tensor.__dlpack__(**stream)


def export(tensor: DLPackTensor, is_output: bool, **stream: int) -> object:
    capsule = _export(tensor, is_output, **stream)
    if (torch := sys.modules.get("torch")) and isinstance(tensor, torch.Tensor):
        check_pytorch(tensor)
    return capsule


def view(tensor: DLPackTensor, *, is_output: bool) -> NDArray[Any]:
    """The memory of a tensor on the host."""
    device, _ = tensor.__dlpack_device__()
    if device not in _HOST_DEVICES:
        where = getattr(tensor, "device", f"DLPack device type {int(device)}")
        raise ValueError(f"the tensor is on {where}, and this call works on CPU memory")
    raw, code = _core.view_capsule(export(tensor, is_output), is_output)
    return raw.view(dtype_for(code, raw.itemsize))
