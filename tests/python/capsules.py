"""A DLPack producer whose every field a test can set, written from DLPack's header."""

import ctypes
from typing import Any

from arrays import Array

READ_ONLY, IS_COPIED, IS_PADDED = 1, 2, 4

_Deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class _Managed(ctypes.Structure):
    _fields_ = (("tensor", _Tensor), ("context", ctypes.c_void_p), ("deleter", _Deleter))


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", _Deleter),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


_new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)


class Producer:
    """Offers one capsule: by default `memory` as dense unsigned integers, with null strides."""

    def __init__(
        self,
        memory: Array,
        *,
        version: tuple[int, int] | None = (1, 0),
        flags: int = 0,
        has_deleter: bool = True,
        keywords: tuple[str, ...] = ("max_version", "copy"),
        **fields: Any,
    ) -> None:
        self.memory, self.keywords = memory, keywords
        self.deletions = 0
        self.options: dict[str, Any] = {}
        fields = {
            "data": memory.ctypes.data,
            "device": 1,
            "ndim": len(fields.get("shape") or memory.shape),
            "code": 1,
            "bits": 8 * memory.itemsize,
            "lanes": 1,
            "shape": memory.shape,
        } | fields
        for name, value in fields.items():
            if isinstance(value, tuple):
                fields[name] = (ctypes.c_int64 * len(value))(*value)
        deleter = _Deleter(self._delete) if has_deleter else _Deleter()
        self._managed = (
            _Versioned(*version, None, deleter, flags, _Tensor(**fields))
            if version
            else _Managed(_Tensor(**fields), None, deleter)
        )
        self._name = b"dltensor_versioned" if version else b"dltensor"
        self._capsule = _new_capsule(ctypes.addressof(self._managed), self._name, None)

    def _delete(self, address: int) -> None:
        self.deletions += address == ctypes.addressof(self._managed)

    def is_released(self) -> bool:
        """Whether the consumer has marked the capsule as used, and called the deleter once."""
        return (_capsule_name(self._capsule), self.deletions) == (b"used_" + self._name, 1)

    def __dlpack__(self, **options: Any) -> Any:
        if unknown := options.keys() - self.keywords:
            raise TypeError(f"unexpected keywords {unknown}")
        self.options = options
        return self._capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0
