"""Plans, their arithmetic and their adjoints, against NumPy."""

import copy
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import pytest
from arrays import BACKENDS, Array, assert_same, random_bits
from hypothesis import given, settings
from hypothesis import strategies as st

import reaxis
from reaxis import Plan

backends = pytest.mark.parametrize("backend", BACKENDS)


def small_integers(shape: tuple[int, ...], dtype: Any, seed: int = 0) -> Array:
    """Sums and products of these are exact."""
    real, imaginary = np.random.default_rng(seed).integers(-8, 9, (2, *shape))
    values = real + 1j * imaginary if np.dtype(dtype).kind == "c" else real
    return np.asarray(values).astype(dtype)


@backends
@pytest.mark.parametrize("shape", [(2, 3, 4), (40, 30, 20), (2, 0, 4)])
def test_movement_and_inverse_on_any_dtype_of_its_width(backend: Any, shape: Any) -> None:
    plan = Plan(f"f32{list(shape)} flip(0) permute(1,2,0)", backend=backend)
    for dtype in ("f4", ">i4", "U1"):
        x = random_bits(shape, dtype)
        assert_same(plan(x), x[::-1].transpose(1, 2, 0))
        assert_same(plan.inverse()(plan(x)), x)
    assert plan.tier == backend or 0 in shape


@backends
def test_image_in_one_pass(backend: Any) -> None:
    plan = Plan("u8[?,?,3] flip(2) permute(2,0,1) cast(f32) scale(0.00392157)", backend=backend)
    for shape in [(64, 48, 3), (1, 7, 3)]:
        x = random_bits(shape, "u1")
        assert_same(plan(x), x[..., ::-1].transpose(2, 0, 1) * np.float32(0.00392157))


@backends
@pytest.mark.parametrize("dtype", ["float16", ml_dtypes.bfloat16, "float64", "complex64"])
def test_alpha_and_beta(backend: Any, dtype: Any) -> None:
    request = f"{np.dtype(dtype).name}[17,33] transpose()"
    x, start = small_integers((17, 33), dtype), small_integers((33, 17), dtype, seed=1)
    plan = Plan(request, backend=backend)
    assert np.array_equal(plan(x, out=np.full_like(start, np.nan), alpha=2), 2 * x.T)
    assert np.array_equal(plan(x, out=start.copy(), alpha=2, beta=-3), 2 * x.T - 3 * start)
    adding = Plan(request, backend=backend, accumulate=True)
    assert np.array_equal(adding(x, out=start.copy()), x.T + start)
    assert np.array_equal(adding(x, beta=0), x.T)


@backends
@settings(max_examples=20)
@given(st.data())
def test_adjoint_identity(backend: Any, data: st.DataObject) -> None:
    shape = tuple(data.draw(st.lists(st.integers(1, 9), min_size=1, max_size=4)))
    axes = data.draw(st.permutations(range(len(shape))))
    flips = data.draw(st.sets(st.integers(0, len(shape) - 1)))
    dtype, arithmetic, alpha = data.draw(
        st.sampled_from([("f4", "cast(f64) scale(3)", 2), ("c16", "scale(1+2j) conj()", 2 - 1j)])
    )
    steps = f"flip{tuple(flips)} permute{tuple(axes)} {arithmetic}"
    plan = Plan(f"{np.dtype(dtype).name}{list(shape)} {steps}", backend=backend)
    x = small_integers(shape, dtype)
    y = plan(x, alpha=alpha)
    gradient = small_integers(y.shape, y.dtype, seed=1)
    back = plan.adjoint()(gradient, alpha=alpha)
    assert back.dtype == x.dtype
    assert np.vdot(y, gradient).real == np.vdot(x, back).real


@backends
def test_adjoint_reads_any_strides_and_accumulates(backend: Any) -> None:
    adjoint = Plan("f32[2,64] transpose()", backend=backend).adjoint(accumulate=True)
    wide = small_integers((64, 4), "f4")
    total, expected = np.zeros((2, 2, 64), "f4")
    for gradient in (np.broadcast_to(np.float32(3), (64, 2)), wide[::-1, ::2], wide[:, :2].copy()):
        for _ in range(2):
            adjoint(gradient, out=total)
            expected += gradient.T
    assert_same(total, expected)


@pytest.mark.parametrize("extent", [3, 100])
def test_out_may_be_the_input(extent: int) -> None:
    x = small_integers((extent, extent), "f4")
    plan = Plan(f"f32[{extent},{extent}] transpose()")
    expected = x.T.copy()
    assert_same(plan(x, out=x), expected)
    assert_same(plan(x, out=x, beta=1), expected + expected.T)


def test_strides_in_the_request() -> None:
    plan = Plan("f32[3,4]{16,-4} transpose() into{64,4}")
    x, wide = np.arange(12, dtype="f4").reshape(3, 4)[:, ::-1], np.zeros((4, 16), "f4")
    plan(x, out=wide[:, :3])
    assert_same(wide, np.pad(x.T, [(0, 0), (0, 13)]))
    for gradient in (wide[:, :3], x.T.copy()):
        assert_same(plan.inverse()(gradient), x)


def test_modes_and_counters(tmp_path: Path) -> None:
    reaxis.wait()
    reaxis.configure(cache_dir=tmp_path)
    try:
        request, before = "f32[37,41] transpose()", reaxis.stats()
        cached = Plan(request, mode="cache-only")
        assert cached.tier == "generic"
        assert cached.reason
        with pytest.raises(RuntimeError):
            Plan(request, mode="cache-only", backend="mlir")
        plan = Plan(request, mode="background")
        plan.wait()
        assert (plan.tier, plan.reason) == ("mlir", "")
        assert Plan("i32[37,41] permute(1,0)").schedule == plan.schedule
        assert reaxis.stats().compiles == before.compiles + 1
        assert "tile(4,4)" in Plan(request, schedule="vector(16) tile(4,4)").schedule
    finally:
        reaxis.configure(cache_dir=None)


@pytest.mark.parametrize("call", [reaxis.transpose, Plan("f32[999,999] transpose()", threads=1)])
def test_gil_is_released(call: Callable[..., object]) -> None:
    """With no switch of threads by time, the helper only runs if a call lets it."""
    x, out = np.zeros((2, 999, 999), "f4")
    gate, ran = threading.Lock(), []
    gate.acquire()
    helper = threading.Thread(target=lambda: ran.append(gate.acquire()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        helper.start()
        gate.release()
        assert any(call(x, out=out) is out and ran for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        helper.join()


def test_a_signal_ends_tuning() -> None:
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        with pytest.raises(KeyboardInterrupt):
            Plan("f32[2000,3000] transpose()", tuning_seconds=600)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert Plan("f32[20,30] transpose()").tier == "mlir"


X = np.zeros((2, 3), "f4")
MOVE = Plan("f32[2,3] transpose()")
UNKNOWN: Any = "gpu"


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: MOVE(X.T.copy()), ValueError, r"\[3,2\]"),
        (lambda: MOVE(X.copy("F")), ValueError, "strides"),
        (lambda: MOVE(X.astype("f8")), TypeError, "4 bytes"),
        (lambda: MOVE(X.astype("i4"), alpha=2), TypeError, "int32"),
        (lambda: MOVE(X.astype(">f4"), alpha=2), TypeError, ">f4"),
        (lambda: MOVE(X, alpha=1j), TypeError, "complex"),
        (lambda: MOVE(X, beta=1), ValueError, "out="),
        (lambda: MOVE(X, out=X.copy()), ValueError, "destination"),
        (lambda: MOVE(X, out=X.copy().T), ValueError, "strides"),
        (lambda: Plan("f32[2,3] cast(f16)")(X.view("i4")), TypeError, "float32"),
        (lambda: Plan("f32[2,3] into{4,8}")(X), ValueError, "out="),
        (lambda: Plan("f32[2,3] scale(2)").inverse(), ValueError, "arithmetic"),
        (lambda: Plan("i32[2,3] flip(0)").adjoint(), TypeError, "no gradient"),
        (lambda: Plan("f32[2,3] flip(2)"), np.exceptions.AxisError, "axis 2"),
        (lambda: Plan("f32[2,3]\0 flip(0)"), ValueError, "null"),
        (lambda: Plan("f32[2]", backend=UNKNOWN), ValueError, "gpu"),
        (lambda: Plan("f32[2]", threads=0), ValueError, "threads"),
        (lambda: Plan("f32[9,9] transpose()", schedule="tile(4)"), ValueError, "tile"),
    ],
)
def test_errors(call: Callable[[], object], error: type[Exception], cause: str) -> None:
    with pytest.raises(error, match=cause):
        call()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda plan: pickle.loads(pickle.dumps(plan))])
def test_plans_are_copied_and_pickled(clone: Callable[[Plan], Plan]) -> None:
    x = small_integers((6, 8), "c8")
    plan = Plan("c64[6,8] flip(0) transpose()", backend="mlir", schedule="tile(2,3)")
    assert (clone(plan).tier, clone(plan).schedule) == ("mlir", plan.schedule)
    assert_same(clone(plan.inverse())(clone(plan)(x)), x)
    gradient = x.copy()
    clone(plan.adjoint(accumulate=True))(plan(x), out=gradient, alpha=1j)
    assert np.array_equal(gradient, x - 1j * x)
    assert b"_core" not in pickle.dumps(plan)


def test_settings_take_python_values() -> None:
    try:
        reaxis.configure(memory_limit=32e6, perf_map=False)
        with pytest.raises(ValueError, match="memory_limit"):
            reaxis.configure(memory_limit=0.5)
    finally:
        reaxis.configure(memory_limit=None, perf_map=None)


def test_a_shifted_grid_of_odd_tiles_reaches_the_end() -> None:
    schedule = "tile(3,19) panel(3,19) block(3,19) tails(overlap) stores(cached) grid(shifted)"
    x = np.arange(1, 286).astype("u1").reshape(95, 3)
    plan = Plan("u8[95,3] transpose()", backend="mlir", schedule=schedule)
    assert np.array_equal(plan(x, out=np.zeros((3, 95), "u1")), x.T)
