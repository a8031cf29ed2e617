"""`reaxis.torch`, against PyTorch's own operators."""

import subprocess
import sys
from collections.abc import Callable
from typing import Any

import einops
import ml_dtypes
import numpy as np
import pytest
import torch
from arrays import Rearrangement, rearrangements
from hypothesis import given, settings
from torch import Tensor
from torch._dynamo.testing import CompileCounterWithBackend
from torch._subclasses.fake_tensor import FakeTensorMode

import reaxis
import reaxis.torch as rt

Function = Callable[[Tensor], Tensor]
PATTERN = "b ... (h d) -> h (...) 1 (d b)"

operations = pytest.mark.parametrize(
    ("ours", "stock"),
    [
        (lambda x: rt.permute(x, (-1, 0, 1)), lambda x: x.permute(-1, 0, 1)),
        (lambda x: rt.transpose(x, 0, -1), lambda x: x.transpose(0, -1)),
        (lambda x: rt.flip(x, [0, 2]), lambda x: x.flip(0, 2)),
        (lambda x: rt.flip(x, ()), lambda x: x.flip(())),
        (lambda x: rt.rearrange(x, PATTERN, h=2), lambda x: einops.rearrange(x, PATTERN, h=2)),
    ],
    ids=["permute", "transpose", "flip", "copy", "rearrange"],
)


def numbered(*shape: int, dtype: torch.dtype = torch.float64) -> Tensor:
    x = torch.arange(float(np.prod(shape))).reshape(shape)
    return (x + 1j * (x + 1) if dtype.is_complex else x).to(dtype)


@operations
def test_values(ours: Function, stock: Function) -> None:
    complex_tensor = numbered(2, 3, 4, dtype=torch.complex64)
    for x in (
        *(numbered(2, 3, 4, dtype=dtype) for dtype in (torch.bool, torch.int16, torch.bfloat16)),
        numbered(9, 6, 4).permute(2, 1, 0)[1:, ::2, 1:5],
        numbered(1, 3, 1).expand(2, 3, 4),
        numbered(0, 3, 4),
        complex_tensor.conj(),
        complex_tensor.conj().imag,
    ):
        found = ours(x)
        torch.testing.assert_close(found, stock(x), rtol=0, atol=0)
        assert found.is_contiguous()


@pytest.mark.parametrize("name", ["float4_e2m1fn_x2", "float8_e8m0fnu", "bits4x2", "bits16"])
def test_types_that_have_no_arithmetic(name: str) -> None:
    dtype = getattr(torch, name)
    integers = numbered(2, 3, dtype=torch.int8 if dtype.itemsize == 1 else torch.int16)
    found = rt.permute(integers.view(dtype), (1, 0))
    assert found.dtype == dtype
    assert torch.equal(found.view(integers.dtype), integers.T)


@pytest.mark.parametrize("sequence", [list, tuple])
def test_rearrange_stacks_a_list(sequence: Any) -> None:
    x = numbered(2, 3).requires_grad_()
    found = rt.rearrange(sequence([x, x * x]), "n a b -> a n b")
    assert torch.equal(found, torch.stack([x, x * x], 1))
    assert torch.equal(torch.autograd.grad(found.sum(), x)[0], 1 + 2 * x)


def test_scalars() -> None:
    x = torch.tensor(3.0)
    for found in (rt.permute(x, ()), rt.transpose(x, 0, -1), rt.flip(x, [0]), rt.flip(x, [])):
        torch.testing.assert_close(found, x)


@operations
@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
def test_gradcheck_to_second_order(ours: Function, stock: Function, dtype: torch.dtype) -> None:
    x = numbered(2, 3, 2, dtype=dtype).requires_grad_()
    assert torch.autograd.gradcheck(ours, x, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(ours, x, check_fwd_over_rev=True)


@operations
def test_gradients_of_any_layout(ours: Function, stock: Function) -> None:
    x = numbered(2, 3, 4, dtype=torch.complex64).requires_grad_()
    shape = stock(x).shape
    dense = numbered(*shape, dtype=x.dtype)
    for gradient in (dense.conj(), dense.mT.contiguous().mT, dense.flatten()[5].expand(shape)):
        found, expected = (torch.autograd.grad(f(x), x, gradient) for f in (ours, stock))
        torch.testing.assert_close(found, expected, rtol=0, atol=0)


@settings(max_examples=40)
@given(rearrangements())
def test_rearrange_with_its_gradient_and_its_fake(case: Rearrangement) -> None:
    x = numbered(*case.shape).requires_grad_()
    found = rt.rearrange(x, case.pattern, **case.sizes)
    assert torch.equal(found, einops.rearrange(x, case.pattern, **case.sizes))
    assert torch.equal(torch.autograd.grad(found, x, found)[0], x)
    assert rt.rearrange(x.to("meta"), case.pattern, **case.sizes).shape == found.shape


def test_the_fake_tells_names_apart_as_the_operator_does() -> None:
    pattern, x = "h h° -> h h°", numbered(2, 3)
    assert rt.rearrange(x.to("meta"), pattern).shape == rt.rearrange(x, pattern).shape == (2, 3)


@pytest.mark.parametrize(
    "operation",
    [("permute", "", [2, 0, 1]), ("transpose", "", [0, 1]), ("flip", "", [1]), (PATTERN, "h", [2])],
    ids=["permute", "transpose", "flip", "rearrange"],
)
def test_opcheck(operation: tuple[Any, ...]) -> None:
    x = numbered(4, 3, 2).permute(2, 1, 0).requires_grad_()
    torch.library.opcheck(torch.ops.reaxis.apply.default, (x, *operation))
    gradient = torch.ops.reaxis.apply(x, *operation).detach().requires_grad_()
    torch.library.opcheck(torch.ops.reaxis.adjoint.default, (gradient, *operation, [2, 3, 4]))


def chain(x: Tensor) -> Tensor:
    heads = rt.rearrange(x, "b t (h d) -> (b h) t d", h=2)
    moved = rt.flip(rt.permute(rt.transpose(heads, 1, 2), (2, 0, 1)), [0])
    return rt.rearrange(moved, "t (b h) d -> b d (t h)", b=x.shape[0])


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_one_compiled_graph_serves_every_shape(backend: str) -> None:
    torch.compiler.reset()
    counter = CompileCounterWithBackend(backend)
    compiled = torch.compile(chain, fullgraph=True, dynamic=True, backend=counter)
    for shape in [(3, 5, 8), (4, 7, 12)]:
        x = numbered(*shape).requires_grad_()
        found = compiled(x)
        assert torch.equal(found, chain(x))
        assert torch.equal(torch.autograd.grad(found, x, found)[0], x)
    assert counter.frame_count == 1


def test_compiled_autograd() -> None:
    x = numbered(3, 5, 8).requires_grad_()
    loss = chain(x).square().sum()
    with torch._dynamo.compiled_autograd._enable(torch.compile(backend="aot_eager")):
        loss.backward()
    torch.testing.assert_close(x.grad, 2 * x)


def test_backward_runs_the_kernel_of_the_adjoint() -> None:
    adjoint = reaxis.Plan("f32[11,13,15] permute(2,0,1)").adjoint()
    x = torch.zeros(11, 13, 15, requires_grad=True)
    y = rt.permute(x, (2, 0, 1))
    before = reaxis.stats()
    y.backward(numbered(15, 11, 13, dtype=x.dtype))
    after = reaxis.stats()
    assert after.one_shot_calls == before.one_shot_calls + 1
    assert after.one_shot_generic_calls == before.one_shot_generic_calls
    assert x.grad is not None
    assert np.array_equal(x.grad, adjoint(numbered(15, 11, 13, dtype=x.dtype)))


def test_errors() -> None:
    x = torch.zeros(2, 3)
    with pytest.raises(IndexError, match="axis 2"):
        rt.transpose(x, 0, 2)
    with pytest.raises(ValueError, match="axis 0"):
        rt.flip(x, [0, 0])
    with pytest.raises(ValueError, match="'->'"):
        rt.rearrange(x, "flip")
    with pytest.raises(ValueError, match="needs dense tensors"):
        rt.flip(x.to_sparse(), [0])
    others: list[Any] = [x.numpy(), [x, x]]
    for other in others:
        with pytest.raises(TypeError, match="takes a tensor"):
            rt.transpose(other, 0, 1)


def test_numpy_functions_take_tensors() -> None:
    for dtype, scalar in [
        (torch.bfloat16, ml_dtypes.bfloat16),
        (torch.float8_e5m2, ml_dtypes.float8_e5m2),
    ]:
        found = reaxis.transpose(numbered(2, 3, dtype=dtype))
        assert found.dtype == scalar
        assert found.astype("f4").tolist() == [[0, 3], [1, 4], [2, 5]]
    lazy = numbered(2, 3, dtype=torch.complex64).conj()
    for unresolved in (lazy, lazy.imag):
        with pytest.raises(BufferError, match=r"conjugate|negated"):
            reaxis.transpose(unresolved)


class Wrapper(Tensor):
    """As a DTensor does, it keeps its elements somewhere else."""

    @classmethod
    def __torch_dispatch__(cls, op: Any, *_: Any) -> Any:
        assert op is torch.ops.aten.is_pinned.default
        return False


def fake(offset: int) -> Tensor:
    with FakeTensorMode():
        return torch.empty(99)[offset : offset + 4].view(2, 2)


def wrapper(offset: int) -> Tensor:
    return Tensor._make_wrapper_subclass(Wrapper, (2, 2), (2, 1), offset)


def freed(offset: int) -> Tensor:
    x = torch.empty(99)[offset : offset + 4].view(2, 2)
    x.untyped_storage().resize_(0)
    return x


@pytest.mark.filterwarnings("ignore:Accessing the data pointer of FakeTensor")
@pytest.mark.parametrize("offset", [0, 8])
@pytest.mark.parametrize("make", [fake, wrapper, freed])
def test_a_tensor_without_memory_is_refused(make: Callable[[int], Tensor], offset: int) -> None:
    with pytest.raises(BufferError, match="null pointer"):
        reaxis.transpose(make(offset))
    with pytest.raises(BufferError, match="null pointer"):
        reaxis.transpose(torch.zeros(2, 2), out=make(offset))


@pytest.mark.parametrize("offset", [0, 8])
def test_an_operator_refuses_freed_memory(offset: int) -> None:
    with pytest.raises(BufferError, match="null pointer"):
        rt.transpose(freed(offset), 0, 1)


def test_reaxis_may_be_imported_first() -> None:
    subprocess.run([sys.executable, "-c", "import reaxis.torch"], check=True)
