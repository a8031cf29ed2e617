"""Reaxis as a consumer of DLPack, against what the specification says of each field."""

from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
import pytest
from arrays import Array, assert_same
from capsules import IS_COPIED, IS_PADDED, READ_ONLY, Producer

import reaxis

FLOAT, FLOAT6, FLOAT4 = 2, 15, 17

calls = pytest.mark.parametrize("call", [reaxis.transpose, reaxis.Plan("u8[2,3] transpose()")])
versions = pytest.mark.parametrize("version", [None, (1, 0), (1, 99)])


def numbered(*shape: int) -> Array:
    return np.arange(1, 1 + np.prod(shape), dtype="u1").reshape(shape)


@calls
@versions
def test_each_kind_of_capsule_serves_on_both_sides(call: Callable[..., Any], version: Any) -> None:
    x, out = (Producer(each, version=version) for each in (numbered(2, 3), np.zeros((3, 2), "u1")))
    assert call(x, out=out) is out
    assert_same(out.memory, x.memory.T)
    assert x.is_released()
    assert out.is_released()
    assert "copy" not in x.options
    assert out.options["copy"] is False
    with pytest.raises(TypeError, match="used before"):
        call(x)


def test_older_producers_take_fewer_keywords() -> None:
    oldest = Producer(np.zeros((3, 2), "u1"), version=None, keywords=())
    reaxis.transpose(Producer(numbered(2, 3), version=None, keywords=()), out=oldest)
    assert_same(oldest.memory, numbered(2, 3).T)
    older = Producer(np.zeros((3, 2), "u1"), keywords=("max_version",))
    reaxis.transpose(numbered(2, 3), out=older)
    assert older.options["max_version"][0] == 1


@versions
def test_the_deleter_may_be_null(version: Any) -> None:
    x = Producer(numbered(2, 3), version=version, has_deleter=False)
    assert_same(reaxis.transpose(x), x.memory.T)


def test_strides_count_elements_and_the_offset_counts_bytes() -> None:
    memory = np.arange(12, dtype="u2").reshape(3, 4)
    x = Producer(memory, shape=(3, 2), strides=(-4, 2), byte_offset=18)
    assert_same(reaxis.transpose(x), memory[::-1, 1::2].T)


def test_only_a_scalar_may_lack_a_shape_and_only_an_empty_tensor_data() -> None:
    assert reaxis.transpose(Producer(np.array(7, "u1"), shape=None)) == 7
    x, out = (Producer(np.zeros(shape, "u1"), data=None) for shape in [(0, 3), (3, 0)])
    assert reaxis.transpose(x).shape == (3, 0)
    reaxis.transpose(x.memory, out=out)
    assert out.is_released()


@calls
@pytest.mark.parametrize(
    ("flag", "error", "cause"),
    [(READ_ONLY, ValueError, "read-only"), (IS_COPIED, BufferError, "copy")],
)
def test_a_copy_or_a_read_only_tensor_is_only_an_input(
    call: Callable[..., Any], flag: int, error: type[Exception], cause: str
) -> None:
    assert_same(call(Producer(numbered(2, 3), flags=flag)), numbered(2, 3).T)
    out = Producer(np.zeros((3, 2), "u1"), flags=flag)
    with pytest.raises(error, match=cause):
        call(numbered(2, 3), out=out)
    assert not out.memory.any()
    assert out.is_released()


@pytest.mark.parametrize(
    ("fields", "dtype"),
    [
        ({"code": FLOAT4, "bits": 4, "lanes": 2}, "V1"),
        ({"code": FLOAT6, "bits": 6, "lanes": 4}, "V3"),
        ({"code": FLOAT, "bits": 16, "lanes": 2}, "V4"),
        ({"code": FLOAT4, "bits": 4, "flags": IS_PADDED}, "V1"),
        ({"code": 0, "bits": 4, "flags": IS_PADDED}, "V1"),
        ({"code": 0, "bits": 16, "flags": IS_PADDED}, "i2"),
        ({"code": FLOAT, "bits": 128}, "V16"),
        ({"code": 200, "bits": 16}, "V2"),
        ({"code": 8, "bits": 8}, ml_dtypes.float8_e4m3),
    ],
)
def test_element_types(fields: dict[str, Any], dtype: Any) -> None:
    memory = numbered(2, 3 * np.dtype(dtype).itemsize)
    found = reaxis.transpose(Producer(memory, shape=(2, 3), **fields))
    assert_same(found, memory.view(dtype).T)


@pytest.mark.parametrize("is_output", [False, True])
@pytest.mark.parametrize(
    ("fields", "error", "cause"),
    [
        ({"version": (2, 0)}, BufferError, "version 2"),
        ({"version": (0, 8)}, BufferError, "version 0"),
        ({"data": None}, BufferError, "null pointer"),
        ({"data": None, "byte_offset": 64, "version": None}, BufferError, "null pointer"),
        ({"data": None, "ndim": 0}, BufferError, "null pointer"),
        ({"device": 2}, ValueError, "host memory"),
        ({"device": 10}, ValueError, "host memory"),
        ({"ndim": -1}, ValueError, "negative rank"),
        ({"shape": (1,) * 65}, ValueError, "rank 65"),
        ({"shape": None}, ValueError, "null pointer"),
        ({"shape": (2, -2)}, ValueError, "negative"),
        ({"strides": (2**62, 1), "bits": 32}, ValueError, "overflows"),
        ({"byte_offset": 2**64 - 1}, ValueError, "offset"),
        ({"bits": 4}, TypeError, "4 bits"),
        ({"lanes": 0}, TypeError, "0 bits"),
        ({"code": FLOAT4}, TypeError, "4 bits, not 8"),
        ({"code": FLOAT6, "bits": 4, "flags": IS_PADDED}, TypeError, "6 bits, not 4"),
        ({"bits": 4, "lanes": 2, "flags": IS_PADDED}, TypeError, "padded"),
    ],
)
def test_a_refused_tensor_is_still_released(
    fields: dict[str, Any], error: type[Exception], cause: str, is_output: bool
) -> None:
    bad, good = Producer(numbered(2, 2), **fields), numbered(2, 2)
    with pytest.raises(error, match=cause):
        reaxis.transpose(good if is_output else bad, out=bad if is_output else good)
    assert bad.is_released()
