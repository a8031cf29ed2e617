"""The package on a GPU: chains of every step, and whose stream a call takes."""

import contextlib
import os
import pickle
import re
import subprocess
import sys
import types
from typing import Any

import numpy as np
import pytest
from device_arrays import OnGpu, call, like, new_stream
from steps_chain import Recipe
from steps_guarded import Failures, Trial
from steps_random import chains
from test_steps import RECIPES

import reaxis
from reaxis import Plan

X = np.arange(24, dtype="f4").reshape(2, 3, 4)


class HostFace:
    """A plan for a GPU that seems to take the host's arrays."""

    def __init__(self, plan: Plan, on_cpu: Plan) -> None:
        self.plan, self.on_cpu = plan, on_cpu

    def __call__(self, x: Any, out: Any = None, *, operands: Any, **options: Any) -> Any:
        if out is None:
            out = np.zeros_like(self.on_cpu(x, operands=operands, **options))
        result = OnGpu(out)
        given = {name: OnGpu(values) for name, values in operands.items()}
        while True:
            try:
                self.plan(OnGpu(x), out=result, operands=given, **options)
                return result.copy_back()
            except TypeError as error:
                # Where a cast goes first, an operand has its float. The CPU converts by itself.
                if not (found := re.search(r"\$(\w+) must have dtype float32, not", str(error))):
                    raise
                given[found[1]] = OnGpu(operands[found[1]].astype("f4"))


def check_chains(seed: str, count: int, recipe: Recipe, backend: Any) -> None:
    failures = Failures()
    for random, chain in chains(f"cuda {seed}", count, recipe):
        # DLPack counts strides in elements. The differential suite has the others.
        trial = Trial(random, chain, whole_elements=True)
        with failures.of(trial):
            plan = Plan(trial.request, backend=backend, device="cuda")
            trial.check(HostFace(plan, Plan(trial.request, backend="generic")))
            assert plan.tier == backend or 0 in chain.shapes[0]
    failures.assert_none()


@pytest.mark.parametrize("recipe", RECIPES)
def test_chains_on_the_generic_kernel(recipe: str) -> None:
    check_chains(recipe, 60, RECIPES[recipe], "generic")


@pytest.mark.parametrize("recipe", RECIPES)
def test_chains_on_compiled_kernels(recipe: str) -> None:
    fields = vars(RECIPES[recipe]) | {"most_borders": 4, "long_axis_chance": 0.6}
    check_chains(recipe, 30, Recipe(**fields), "mlir")


def test_one_shot_calls_take_the_device_from_the_input() -> None:
    for function, arguments in [
        ("transpose", ()),
        ("flip", (1,)),
        ("roll", (1, 2)),
        ("rot90", ()),
        ("pad", (1,)),
        ("moveaxis", (0, 2)),
        ("ascontiguousarray", ()),
    ]:
        expected = getattr(np, function)(X[:, ::-1], *arguments)
        out = like(expected)
        assert getattr(reaxis, function)(OnGpu(X[:, ::-1]), *arguments, out=out) is out
        np.testing.assert_array_equal(out.copy_back(), expected)
    out, scales = like(X.astype("f2")), np.array([1, 2, 3], "f4")
    reaxis.apply(OnGpu(X), "scale($s, axis=1) cast(f16)", out=out, operands={"s": OnGpu(scales)})
    np.testing.assert_array_equal(out.copy_back(), X * scales[:, None])


def test_inverses_adjoints_and_copies_keep_the_device() -> None:
    plan = pickle.loads(pickle.dumps(Plan("f32[2,3,4] permute(2,0,1)", device="cuda:0")))
    moved = X.transpose(2, 0, 1)
    np.testing.assert_array_equal(plan.inverse()(OnGpu(moved), out=like(X)).copy_back(), X)
    total = plan.adjoint(accumulate=True)(OnGpu(moved), out=OnGpu(X.copy()), alpha=2)
    np.testing.assert_array_equal(total.copy_back(), 3 * X)


def test_each_producer_is_told_the_stream() -> None:
    plan, stream = Plan("f32[2,3,4] scale($s, axis=0)", device="cuda"), new_stream()
    tensors = x, out, scales = OnGpu(X), like(X), OnGpu(np.array([1, 2], "f4"))
    for given in (None, 0, stream):
        plan(x, out=out, operands={"s": scales}, stream=given)
    assert [tensor.streams for tensor in tensors] == [[1, 1, stream]] * 3
    call("cuStreamSynchronize", stream)
    np.testing.assert_array_equal(out.copy_back()[1], 2 * X[1])


def test_with_no_stream_a_call_waits(monkeypatch: pytest.MonkeyPatch) -> None:
    waits = []
    monkeypatch.setattr("reaxis._cuda._wait_for_default_stream", waits.append)
    plan = Plan("f32[2,3,4] flip(0)", device="cuda")
    plan(x := OnGpu(X), out=(out := like(X)), stream=0)
    assert waits == []
    plan(x, out=out)
    assert waits == [0]


def test_a_library_gives_its_stream_and_allocates(monkeypatch: pytest.MonkeyPatch) -> None:
    """This stands in for CuPy, whose own arrays `./dev gpu-check` tries."""

    current, other = new_stream(), new_stream()
    entered = [current]

    class Stream:
        def __init__(self, ptr: int, _device: int = 0) -> None:
            self.ptr = ptr

        def __enter__(self) -> None:
            entered.append(self.ptr)

        def __exit__(self, *_error: object) -> None:
            entered.pop()

    class Array(OnGpu):
        def __dlpack__(self, **options: Any) -> Any:
            self.waited_for = entered[-1]
            return super().__dlpack__(**options)

        def element_strides(self) -> tuple[int, ...]:
            return tuple(stride % 2**64 // self.host.itemsize for stride in self.host.strides)

    cuda = types.SimpleNamespace(
        Device=contextlib.nullcontext,
        ExternalStream=Stream,
        get_current_stream=lambda: Stream(entered[-1]),
    )
    library = types.SimpleNamespace(
        ndarray=Array,
        cuda=cuda,
        empty=lambda shape, dtype: Array(np.zeros(shape, dtype)),
        asarray=lambda given, dtype, order: Array(np.asarray(given, dtype, order)),
    )
    monkeypatch.setitem(sys.modules, "cupy", library)
    plan, x = Plan("f32[2,3,4] scale($s, axis=0) cast(f64)", device="cuda"), Array(X)
    for stream, used in (None, current), (other, other):
        result = plan(x, operands={"s": [2, 2]}, stream=stream)
        assert (type(result), result.streams, x.streams[-1]) == (Array, [used], used)
        assert x.waited_for == current
        call("cuStreamSynchronize", used)
        np.testing.assert_array_equal(result.copy_back(), 2 * X.astype("f8"), strict=True)
    result = reaxis.transpose(backwards := Array(X[::-1]))
    call("cuStreamSynchronize", current)
    np.testing.assert_array_equal(result.copy_back(), backwards.host.T)


def test_refusals() -> None:
    plan, x = Plan("f32[2,3,4] flip(0)", device="cuda"), OnGpu(X)
    scaling = Plan("f32[2,3,4] scale($s, axis=0)", device="cuda")
    for attempt, error, words in [
        (lambda: plan(x), ValueError, "give this call an out="),
        (lambda: plan(X, out=like(X)), ValueError, "x is in host memory"),
        (lambda: plan(x, out=X.copy()), ValueError, "out is in host memory"),
        (lambda: plan(x, out=x), ValueError, "overlap"),
        (lambda: plan(x, out=like(X.astype("i4"))), TypeError, "dtype int32"),
        (lambda: plan(x, out=like(X), stream=-1), ValueError, "a stream is a handle"),
        (lambda: scaling(x, out=like(X), operands={"s": [1, 2]}), ValueError, r"\$s is in host"),
        (lambda: scaling(x, out=like(X), operands={"s": like(np.ones(2))}), TypeError, "float32"),
        (lambda: Plan("f32[2,3,4]")(x), ValueError, "runs on the CPU"),
        (lambda: Plan("f32[2,3,4]")(X, stream=0), ValueError, "runs on the CPU"),
        (lambda: reaxis.flip(X, out=x), ValueError, "CPU memory"),
        (lambda: Plan("f32[4]", device="gpu"), ValueError, "unknown device 'gpu'"),
        (lambda: Plan("f32[4]", device="cuda:-1"), ValueError, "unknown device"),
        (lambda: Plan("f32[4]", device="cuda:63"), RuntimeError, "no CUDA device 63"),
        (lambda: Plan("f32[4]", device="cuda", in_place=True), ValueError, "in place"),
    ]:
        with pytest.raises(error, match=words):
            attempt()


def run_python(code: str, **environment: str) -> str:
    command = [sys.executable, "-c", code]
    result = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    return result.stdout + result.stderr


def test_the_cpu_never_opens_the_driver() -> None:
    code = "import reaxis; reaxis.Plan('u8[3] flip(0)')(bytearray(3)); reaxis.flip([1, 2])\n"
    assert run_python(code + "print('libcuda' in open('/proc/self/maps').read())") == "False\n"


def test_no_gpu_is_an_error_and_never_a_run_on_the_cpu() -> None:
    output = run_python(
        "import reaxis; reaxis.Plan('u8[3]', device='cuda')", CUDA_VISIBLE_DEVICES=""
    )
    assert "RuntimeError: CUDA is unavailable: there is no usable GPU" in output
