"""The one-shot functions, against NumPy and einops."""

import subprocess
import sys
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import einops
import numpy as np
import pytest
from arrays import Array, Rearrangement, arrays, assert_same, random_bits, rearrangements, views
from hypothesis import given
from hypothesis import strategies as st
from numpy.exceptions import AxisError

import reaxis


def assert_fresh(found: Array, expected: Array) -> None:
    assert_same(found, expected)
    assert found.flags.c_contiguous
    assert found.flags.writeable
    assert found.ctypes.data % 64 == 0
    assert not np.shares_memory(found, expected)


def some_negative(data: st.DataObject, axes: list[int], rank: int) -> list[int]:
    return [axis - rank * data.draw(st.booleans()) for axis in axes]


@given(arrays(), st.data())
def test_permute_and_transpose(x: Array, data: st.DataObject) -> None:
    axes = some_negative(data, data.draw(st.permutations(range(x.ndim))), x.ndim)
    assert_fresh(reaxis.permute(x, axes), x.transpose(axes))
    assert_fresh(reaxis.transpose(x, np.array(axes, "i1")), x.transpose(axes))
    assert_fresh(reaxis.transpose(x), x.T)


@given(arrays(min_rank=1), st.data())
def test_swapaxes_and_flip(x: Array, data: st.DataObject) -> None:
    a, b = (data.draw(st.integers(-x.ndim, x.ndim - 1)) for _ in "ab")
    axes = some_negative(data, sorted(data.draw(st.sets(st.integers(0, x.ndim - 1)))), x.ndim)
    assert_fresh(reaxis.swapaxes(x, a, b), x.swapaxes(a, b))
    for axis in (None, a, tuple(axes)):
        assert_fresh(reaxis.flip(x, axis), np.flip(x, axis))


@given(rearrangements(), st.data())
def test_rearrange(case: Rearrangement, data: st.DataObject) -> None:
    x = data.draw(views(case.shape, "i4"))
    sizes: dict[str, Any] = case.sizes
    expected = einops.rearrange(x, case.pattern, **sizes)
    assert_fresh(reaxis.rearrange(x, case.pattern, **sizes), expected)


def test_an_axis_may_be_called_as_a_parameter_is() -> None:
    x = np.arange(24).reshape(12, 2)
    for name in ("out", "x", "pattern"):
        pattern = f"({name} g) i -> g {name} i"
        for sizes in ({name: 3}, {name: np.int8(3)}):
            assert_fresh(reaxis.rearrange(x, pattern, **sizes), einops.rearrange(x, pattern, g=4))


@given(st.data())
def test_out_may_be_strided_and_overlap_the_input(data: st.DataObject) -> None:
    def window(memory: Array, row: int, column: int, step: int) -> Array:
        return memory[row : row + 5, column::2][::step, :5]

    places = st.tuples(st.integers(0, 6), st.integers(0, 2), st.sampled_from([1, -1]))
    source, destination = data.draw(places), data.draw(places)
    memory = np.arange(144).reshape(12, 12)
    expected = memory.copy()
    np.copyto(window(expected, *destination), window(expected, *source).T)
    out = window(memory, *destination)
    assert reaxis.transpose(window(memory, *source), out=out) is out
    assert_same(memory, expected)


def test_other_array_likes() -> None:
    assert reaxis.transpose([[1, 2], [3, 4]]).tolist() == [[1, 3], [2, 4]]
    assert reaxis.flip(memoryview(b"abc")).tobytes() == b"cba"
    assert_same(reaxis.flip(np.float32(2)), np.array(2, "f4"))
    records = np.arange(6).view([("a", "i8")]).view(np.recarray)
    assert reaxis.flip(records, out=records)["a"].tolist() == [5, 4, 3, 2, 1, 0]


class Foreign:
    """Offers an array through DLPack alone."""

    def __init__(self, array: Array, device: int = 1) -> None:
        self.array, self.device_type = array, device

    def __dlpack__(self, **options: Any) -> Any:
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device_type, 0


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "f2", "f4", "c16"])
def test_dlpack_on_both_sides(dtype: str) -> None:
    x = random_bits((4, 6), dtype)[::-1, ::2]
    x.flags.writeable = False
    assert_fresh(reaxis.transpose(Foreign(x)), x.T)
    out = np.zeros((3, 4), dtype)
    reaxis.transpose(x, out=Foreign(out))
    assert_same(out, x.T)


def test_input_is_never_copied() -> None:
    x, out = np.zeros((1000, 2000))[:, ::2], np.empty((1000, 1000))
    tracemalloc.start()
    for source in (x, x.view(">f8"), Foreign(x)):
        reaxis.transpose(source, out=out.view(getattr(source, "dtype", "f8")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < out.nbytes // 10


X = np.zeros((2, 3, 4), "f4")
READ_ONLY = np.frombuffer(X.tobytes(), "f4").reshape(X.shape)
LIST: Any = []


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: reaxis.flip(X, 3), AxisError, "axis 3"),
        (lambda: reaxis.swapaxes(X, 0, -4), AxisError, "axis -4"),
        (lambda: reaxis.permute(X, (0, 0, 1)), ValueError, "axis 0"),
        (lambda: reaxis.permute(X, (0, 1)), ValueError, "axis 2|3"),
        (lambda: reaxis.permute(X, np.array([0.0, 1, 2])), TypeError, "integer"),
        (lambda: reaxis.rearrange(X, "a b c -> a b"), ValueError, "'c'"),
        (lambda: reaxis.rearrange(X, "a (b d) c -> a b d c", d=2), ValueError, "divide"),
        (
            lambda: reaxis.rearrange(X, "...->...') flip(0) rearrange('...->..."),
            ValueError,
            "quote",
        ),
        (lambda: reaxis.flip(X.astype(object)), TypeError, "object"),
        (lambda: reaxis.flip(np.array(["a"], "T")), TypeError, "StringDType"),
        (lambda: reaxis.flip(np.ma.masked_equal(X, 0)), TypeError, "mask"),
        (lambda: reaxis.flip(Foreign(X, device=10)), ValueError, "CPU"),
        (lambda: reaxis.flip(X, out=X.astype("i4")), TypeError, "int32"),
        (lambda: reaxis.flip(X, out=X.T.copy()), ValueError, r"\[4,3,2\]"),
        (lambda: reaxis.flip(X, out=READ_ONLY), ValueError, "read-only"),
        (lambda: reaxis.flip(X, out=Foreign(READ_ONLY)), ValueError, "read-only"),
        (lambda: reaxis.flip(X, out=LIST), TypeError, "list"),
        (lambda: reaxis.configure(colour="red"), ValueError, "colour"),
    ],
)
def test_errors(call: Callable[[], object], error: type[Exception], cause: str) -> None:
    with pytest.raises(error, match=cause):
        call()


def test_repeated_calls_from_threads_move_to_a_compiled_kernel() -> None:
    x = random_bits((301, 203), "u2")
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(reaxis.transpose, [x] * 40):
            assert_same(found, x.T)
    reaxis.wait()
    before = reaxis.stats()
    assert_same(reaxis.transpose(x), x.T)
    after = reaxis.stats()
    assert (after.hits, after.one_shot_calls) == (before.hits + 1, before.one_shot_calls + 1)
    assert after.one_shot_generic_calls == before.one_shot_generic_calls


def test_pytorch_is_optional() -> None:
    program = "import sys; sys.modules['torch'] = None; import reaxis; print(reaxis.flip([1, 2]))"
    result = subprocess.run(
        [sys.executable, "-c", f"{program}; reaxis.torch"], capture_output=True, text=True
    )
    assert result.stdout == "[2 1]\n"
    assert "reaxis.torch needs PyTorch" in result.stderr
