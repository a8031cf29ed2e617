"""Arrays on a GPU that speak DLPack, made with nothing but the driver."""

import ctypes
import functools
import weakref
from typing import Any

import numpy as np
from capsules import Producer
from numpy.lib.array_utils import byte_bounds

CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5, "bool": 6}
CODES |= {"float8_e4m3fn": 10, "float8_e5m2": 12}
MARGIN = 256
# A consumer may call an export's deleter after the array is gone.
EXPORTS: list[Producer] = []


@functools.cache
def driver() -> ctypes.CDLL:
    library = ctypes.CDLL("libcuda.so.1")
    assert library.cuInit(0) == 0
    return library


def call(function: Any, *arguments: Any, device: int = 0) -> None:
    context = ctypes.c_void_p()
    assert driver().cuDevicePrimaryCtxRetain(ctypes.byref(context), device) == 0
    assert driver().cuCtxPushCurrent_v2(context) == 0
    wide = [ctypes.c_uint64(each) if isinstance(each, int) else each for each in arguments]
    status = (getattr(driver(), function) if isinstance(function, str) else function)(*wide)
    driver().cuCtxPopCurrent_v2(ctypes.byref(context))
    assert status == 0, f"{function} failed with {status}"


def new_stream() -> int:
    """It does not wait for the default stream."""
    stream = ctypes.c_void_p()
    call("cuStreamCreate", ctypes.byref(stream), 1)
    return stream.value or 0


class OnGpu:
    """A copy of an array, with its strides, its alignment and whatever lies in its gaps."""

    def __init__(self, array: Any, device: int = 0) -> None:
        self.host, self.device, self.streams = array, device, []
        self._low, high = byte_bounds(array) if array.size else (array.ctypes.data,) * 2
        self._bytes = high - self._low
        start = ctypes.c_uint64()
        call("cuMemAlloc_v2", ctypes.byref(start), self._bytes + MARGIN, device=device)
        weakref.finalize(self, call, "cuMemFree_v2", start.value, device=device).atexit = False
        self._start = start.value + self._low % MARGIN
        self.address = self._start + array.ctypes.data - self._low
        call("cuMemcpyHtoD_v2", self._start, self._low, self._bytes, device=device)
        if hasattr(driver(), "test_driver_restrict"):
            driver().test_driver_restrict(*map(ctypes.c_uint64, (self._start, self._bytes)))

    def copy_back(self) -> Any:
        """Into the array that it was made from, after all that the default stream holds."""
        call("cuMemcpyDtoH_v2", self._low, self._start, self._bytes, device=self.device)
        return self.host

    def element_strides(self) -> tuple[int, ...]:
        return tuple(stride // self.host.itemsize for stride in self.host.strides)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, self.device

    def __dlpack__(self, *, stream: int, **_options: Any) -> Any:
        self.streams.append(stream)
        array, name = self.host, self.host.dtype.name
        assert all(stride % array.itemsize == 0 for stride in array.strides)
        EXPORTS.append(
            Producer(
                array,
                data=self.address,
                device=2,
                device_id=self.device,
                code=CODES.get(name, CODES.get(name.rstrip("0123456789"), 3)),
                strides=self.element_strides(),
            )
        )
        return EXPORTS[-1].__dlpack__()


def like(array: Any) -> OnGpu:
    return OnGpu(np.zeros(array.shape, array.dtype))
