"""Tensors in a GPU's memory, and the libraries that own them. The extension module calls these."""

import contextlib
import ctypes
import functools
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reaxis import _core, _dlpack

# DLPack's device types for CUDA's own memory and for managed memory.
_DEVICE_TYPES = (2, 13)
# DLPack's number for the stream that the driver knows as 0.
_LEGACY_STREAM = 1


def index_of(tensor: Any) -> int | None:
    """Its GPU, or None if it is on none."""
    if isinstance(tensor, DeviceArray):
        return tensor.launch.device
    if not isinstance(tensor, _dlpack.DLPackTensor):
        return None
    kind, index = tensor.__dlpack_device__()
    return int(index) if kind in _DEVICE_TYPES else None


@dataclass(frozen=True)
class DeviceArray:
    """A view of a tensor on a GPU, with the attributes that it would have as an array."""

    tensor: Any
    launch: "Launch"
    owner: object  # Keeps the memory alive.
    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    is_writable: bool = True

    @property
    def ndim(self) -> int:
        return len(self.shape)


class Launch:
    """The GPU and the stream of one call. This class serves any producer of DLPack."""

    def __init__(self, device: int, stream: int | None) -> None:
        self.device, self.waits = device, stream is None
        self.stream = stream or 0

    def view(self, tensor: Any, what: str, is_output: bool = False) -> DeviceArray:
        if (index := index_of(tensor)) != self.device:
            where = "in host memory" if index is None else f"on cuda:{index}"
            raise ValueError(f"{what} is {where}, but the call runs on cuda:{self.device}")
        if isinstance(tensor, DeviceArray):
            return tensor
        capsule = self._export(tensor, is_output)
        owner, address, width, code, *layout = _core.read_device_capsule(capsule, is_output)
        return DeviceArray(tensor, self, owner, address, _dlpack.dtype_for(code, width), *layout)

    def allocate(self, dtype: np.dtype[Any], shape: Sequence[int]) -> DeviceArray:
        with self._current():
            return self.view(self._empty(dtype, tuple(shape)), "the result", is_output=True)

    def operand(self, given: Any, dtype: np.dtype[Any], name: str) -> DeviceArray:
        if isinstance(given, DeviceArray):
            return given
        if type(self) is not Launch and index_of(given) == self.device:
            self._export(given, False)  # So that a conversion comes after whatever writes it.
        with self._current():
            array = self.view(self._convert(given, dtype), f"the operand ${name}")
        if array.dtype != dtype:
            raise TypeError(f"the operand ${name} must have dtype {dtype}, not {array.dtype}")
        return array

    def finish(self) -> None:
        if self.waits:
            _wait_for_default_stream(self.device)

    def _export(self, tensor: Any, is_output: bool) -> Any:
        """The producer has this call's stream wait for its current one."""
        return _dlpack.export(tensor, is_output, stream=self.stream or _LEGACY_STREAM)

    @contextlib.contextmanager
    def _current(self) -> Iterator[None]:
        yield

    def _empty(self, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Any:
        raise ValueError("only PyTorch and CuPy allocate results on a GPU; give this call an out=")

    def _convert(self, given: Any, dtype: np.dtype[Any]) -> Any:
        return given


class _PyTorchLaunch(Launch):
    def __init__(self, device: int, stream: int | None) -> None:
        self._torch = torch = sys.modules["torch"]
        current = torch.cuda.current_stream(device)
        is_current = stream in (None, current.cuda_stream)
        if not is_current and stream == 0:
            current = torch.cuda.default_stream(device)
        elif not is_current:
            current = torch.cuda.ExternalStream(stream, device)
        self._stream = current
        self._is_current = is_current
        super().__init__(device, current.cuda_stream)

    def _export(self, tensor: Any, is_output: bool) -> Any:
        if not self._is_current and isinstance(tensor, self._torch.Tensor):
            tensor.record_stream(self._stream)
        with self._torch.cuda.device(self.device):
            return super()._export(tensor, is_output)

    @contextlib.contextmanager
    def _current(self) -> Iterator[None]:
        with self._torch.cuda.device(self.device), self._torch.cuda.stream(self._stream):
            yield

    def _dtype(self, dtype: np.dtype[Any]) -> Any:
        if not isinstance(own := getattr(self._torch, dtype.name, None), self._torch.dtype):
            raise TypeError(f"PyTorch has no dtype for {dtype}; give this call an out=")
        return own

    def _empty(self, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Any:
        return self._torch.empty(shape, dtype=self._dtype(dtype), device=f"cuda:{self.device}")

    def _convert(self, given: Any, dtype: np.dtype[Any]) -> Any:
        device = f"cuda:{self.device}"
        return self._torch.as_tensor(given, dtype=self._dtype(dtype), device=device).contiguous()


class _CuPyLaunch(Launch):
    def __init__(self, device: int, stream: int | None) -> None:
        self._cupy = sys.modules["cupy"]
        with self._cupy.cuda.Device(device):
            current = self._cupy.cuda.get_current_stream()
        is_current = stream in (None, current.ptr)
        self._stream = current if is_current else self._cupy.cuda.ExternalStream(stream, device)
        super().__init__(device, self._stream.ptr)

    def _export(self, tensor: Any, is_output: bool) -> Any:
        with self._cupy.cuda.Device(self.device):
            return super()._export(tensor, is_output)

    @contextlib.contextmanager
    def _current(self) -> Iterator[None]:
        with self._cupy.cuda.Device(self.device), self._stream:
            yield

    def _empty(self, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Any:
        return self._cupy.empty(shape, dtype)

    def _convert(self, given: Any, dtype: np.dtype[Any]) -> Any:
        return self._cupy.asarray(given, dtype, order="C")


def view(x: Any, device: int, stream: int | None = None) -> DeviceArray:
    """The input of a call, whose library then has the say on its stream and its result."""
    if stream is not None and stream < 0:
        raise ValueError(f"a stream is a handle of CUDA's, not {stream}")
    kind = Launch
    for module, name, own in ("torch", "Tensor", _PyTorchLaunch), ("cupy", "ndarray", _CuPyLaunch):
        if isinstance(x, getattr(sys.modules.get(module), name, ())) and index_of(x) == device:
            kind = own
    return kind(device, stream).view(x, "x")


def call_method(launch: Launch, name: str, *arguments: Any) -> Any:
    return getattr(launch, name)(*arguments)


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _wait_for_default_stream(index: int) -> None:
    def call(name: str, *arguments: Any) -> None:
        if status := getattr(_driver(), name)(*arguments):
            raise RuntimeError(f"{name} failed with CUDA's error {status}")

    device, context = ctypes.c_int(), ctypes.c_void_p()
    call("cuDeviceGet", ctypes.byref(device), index)
    # The runtime holds this context for good, so one more claim changes nothing.
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    call("cuCtxPushCurrent_v2", context)
    try:
        call("cuStreamSynchronize", None)
    finally:
        call("cuCtxPopCurrent_v2", ctypes.byref(context))
