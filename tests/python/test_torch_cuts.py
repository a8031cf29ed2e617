"""The operators that cut, pad and repeat, beside PyTorch's own."""

import pytest
import torch

import reaxis.torch

CALLS = [
    ("roll", ((-3, 9), (1, -1))),
    ("roll", (5,)),
    ("narrow", (-1, -4, 3)),
    ("repeat_interleave", (3, 1)),
    ("repeat_interleave", (2,)),
    ("broadcast_to", ((2, 3, -1, 5),)),
    ("pad", ((1, 2, 0, 3),)),
    ("pad", ((1, 2), "constant", -1.5)),
    ("pad", ((1, 2, 3, 0), "reflect")),
    ("pad", ((4, 2, 0, 1), "replicate")),
    ("pad", ((5, 2, 1, 1), "circular")),
]


def both(name, arguments):
    theirs = getattr(torch.nn.functional if name == "pad" else torch, name)
    ours = getattr(reaxis.torch, name)
    return lambda x: ours(x, *arguments), lambda x: theirs(x, *arguments)


def sample(*shape, dtype=torch.float64):
    return torch.randint(-9, 9, shape, generator=torch.Generator().manual_seed(1)).to(dtype)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.complex64])
@pytest.mark.parametrize(("name", "arguments"), CALLS)
def test_values_and_gradients(name, arguments, dtype):
    x = sample(1, 5, 4, dtype=dtype).transpose(1, 2).requires_grad_()
    ours, theirs = (function(x) for function in both(name, arguments))
    assert ours.is_contiguous()
    assert torch.equal(ours, theirs)
    grad = sample(*ours.shape, dtype=dtype)
    assert torch.equal(*torch.autograd.grad(ours, x, grad), *torch.autograd.grad(theirs, x, grad))


@pytest.mark.parametrize(("name", "arguments"), CALLS)
def test_transforms(name, arguments):
    ours, theirs = both(name, arguments)
    stack = sample(3, 1, 4, 5)
    assert torch.equal(torch.vmap(ours)(stack), torch.stack([theirs(x) for x in stack]))
    hessians = [
        torch.func.hessian(lambda x, f=f: (f(x) ** 2).sum())(stack[0]) for f in (ours, theirs)
    ]
    assert torch.equal(*hessians)


def test_compiled_with_dynamic_shapes():
    def chain(x, ops, pad):
        x = ops.repeat_interleave(ops.roll(ops.narrow(x, 1, 1, 3), 1, 0), 2, 0)
        return ops.broadcast_to(pad(x, (1, 2, 0, 1), "constant", 2), (2, -1, 6))

    compiled = torch.compile(
        lambda x: chain(x, reaxis.torch, reaxis.torch.pad),
        fullgraph=True,
        dynamic=True,
        backend="aot_eager",
    )
    for rows in (4, 7):
        x = sample(rows, 5).requires_grad_()
        ours, theirs = compiled(x), chain(x, torch, torch.nn.functional.pad)
        assert torch.equal(ours, theirs)
        assert torch.equal(
            *torch.autograd.grad(ours.sum(), x), *torch.autograd.grad(theirs.sum(), x)
        )


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("roll", ((1, 2), 0), "2 shifts are given for 1 axes"),
        ("narrow", (0, 2, 3), "has no 3 elements from 2"),
        ("repeat_interleave", (-1, 0), "count -1 is negative"),
        ("broadcast_to", ((3,),), "neither 1 nor 3"),
        ("pad", ((-1, 0),), "width -1 of axis 0 is negative"),
        ("pad", ((1, 0), "constant", 300), "cannot hold"),
        ("pad", ((1, 0), "mirror"), "'mirror' is unknown"),
    ],
)
def test_refusals(name, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        getattr(reaxis.torch, name)(sample(4, dtype=torch.int8), *arguments)
