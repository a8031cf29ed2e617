"""Every transform of every operator in every mode, against PyTorch's own operators."""

import contextlib
import io
from collections.abc import Callable
from itertools import product
from typing import Any

import pytest
import torch
from torch import Tensor, func
from torch.autograd import forward_ad

import reaxis.torch as rt

Function = Callable[[Tensor], Tensor]
Transform = Callable[[Function], Function]
SHAPE = (2, 3, 2)
PATTERN = "a batch (h d) -> h (d a) batch"


def numbered(*shape: int) -> Tensor:
    return torch.arange(1.0, 1 + torch.Size(shape).numel(), dtype=torch.float64).reshape(shape)


# Ours, and the same from PyTorch. A saved program calls the two operators directly.
OPERATORS: dict[str, tuple[Function, Function]] = {
    "permute": (lambda x: rt.permute(x, (-1, 0, 1)), lambda x: x.permute(2, 0, 1)),
    "transpose": (lambda x: rt.transpose(x, 0, -2), lambda x: x.transpose(0, 1)),
    "flip": (lambda x: rt.flip(x, [0, -1]), lambda x: x.flip(0, 2)),
    "rearrange": (
        lambda x: rt.rearrange(x, PATTERN, h=2),
        lambda x: x.reshape(2, 3, 2, 1).permute(2, 3, 0, 1).reshape(2, 2, 3),
    ),
    "adjoint": (
        lambda x: torch.ops.reaxis.adjoint(x, "permute", "", [1, 2, 0], [2, 2, 3]),
        lambda x: x.permute(2, 0, 1),
    ),
}


def loss(f: Function) -> Function:
    """Its derivatives depend on where each element goes."""

    def weighted_cubes(x: Tensor) -> Tensor:
        y = f(x).flatten()
        return (torch.arange(y.numel()) * y**3).sum()

    return weighted_cubes


def dual_tangent(f: Function, x: Tensor) -> Any:
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(f(forward_ad.make_dual(x, x * x))).tangent


TRANSFORMS: dict[str, Transform] = {
    "grad": lambda f: func.grad(loss(f)),
    "jvp": lambda f: lambda x: func.jvp(f, (x,), (x * x,))[1],
    "jacfwd": func.jacfwd,
    "hessian": lambda f: func.hessian(loss(f)),
    "vmap": lambda f: lambda x: func.vmap(f, in_dims=2)(torch.stack([x, -x, x * x], 2)),
    "functionalize": func.functionalize,
}
COMPOSITIONS: dict[str, Transform] = {
    "dual": lambda f: lambda x: dual_tangent(f, x),
    "jacrev": func.jacrev,
    "reverse twice": lambda f: func.jacrev(func.grad(loss(f))),
    "forward twice": lambda f: func.jacfwd(func.jacfwd(loss(f))),
    "reverse of forward": lambda f: func.jacrev(func.jacfwd(loss(f))),
    "grad of vmap": lambda f: func.grad(loss(TRANSFORMS["vmap"](f))),
    "vmap of grad": lambda f: TRANSFORMS["vmap"](func.grad(loss(f))),
    "empty vmap": lambda f: lambda x: func.vmap(f)(x[None][:0]),
    "functionalize of grad": lambda f: func.functionalize(func.grad(loss(f))),
    "grad of functionalize": lambda f: func.grad(loss(func.functionalize(f))),
    "grad of no_grad": lambda f: func.grad(lambda x: loss(f)(x) * torch.no_grad()(loss(f))(x)),
    "linearize": lambda f: lambda x: func.linearize(f, x)[1](x * x),
}


class Module(torch.nn.Module):
    def __init__(self, function: Function) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x)


def compiled(f: Function, backend: str = "aot_eager") -> Function:
    torch.compiler.reset()
    return torch.compile(f, backend=backend, fullgraph=True)


def exported(f: Function) -> Function:
    return torch.export.export(Module(f), (torch.zeros(SHAPE, dtype=torch.float64),)).module()


def saved(f: Function) -> Function:
    program = torch.export.export(Module(f), (torch.zeros(SHAPE, dtype=torch.float64),))
    file = io.BytesIO()
    torch.export.save(program.run_decompositions(), file)
    return torch.export.load(io.BytesIO(file.getvalue())).module()


Mode = Callable[[Transform, Function], Function]
MODES: dict[str, Mode] = {
    "compile": lambda transform, f: compiled(transform(f)),
    "export": lambda transform, f: exported(transform(f)),
    "of exported": lambda transform, f: transform(exported(f)),
}
MORE_MODES: dict[str, Mode] = {
    "inductor": lambda transform, f: compiled(transform(f), "inductor"),
    "of compiled": lambda transform, f: transform(compiled(f)),
    "saved": lambda transform, f: saved(transform(f)),
    "of saved": lambda transform, f: transform(saved(f)),
}
# PyTorch gets these right, so for them an error will not do.
MUST_WORK = {
    *((mode, name) for mode in ("of exported", "of saved") for name in TRANSFORMS),
    *((mode, name) for mode in ("export", "saved") for name in ("jvp", "vmap")),
    *(
        (mode, name)
        for mode in ("compile", "inductor")
        for name in ("grad", "jvp", "jacfwd", "hessian", "vmap")
    ),
}


def every_operator(x: Tensor) -> Tensor:
    """One trace for all of them, since tracing is what takes the time."""
    return torch.stack([ours(x).flatten() for ours, _ in OPERATORS.values()])


def every_stock_operator(x: Tensor) -> Tensor:
    return torch.stack([stock(x).flatten() for _, stock in OPERATORS.values()])


def attempt(mode: Mode, transform: Transform, f: Function) -> Tensor | Exception:
    try:
        return mode(transform, f)(numbered(*SHAPE))
    except Exception as error:  # PyTorch's errors share no narrower class.
        return error
    finally:
        # A traced graph that fails leaves its transforms active.
        torch._C._functorch.pop_dynamic_layer_stack_and_undo_to_depth(0)
        torch._C._autograd._saved_tensors_hooks_enable()
        with contextlib.suppress(RuntimeError):
            forward_ad.exit_dual_level(level=0)


def check_in_mode(mode: str, name: str) -> None:
    """The result is right. Only where stock PyTorch gets none may there be an error instead."""
    how, transform = (MODES | MORE_MODES)[mode], (TRANSFORMS | COMPOSITIONS)[name]
    expected = transform(every_stock_operator)(numbered(*SHAPE))
    found = attempt(how, transform, every_operator)
    if not isinstance(found, Exception):
        assert type(found) is Tensor
        torch.testing.assert_close(found, expected, rtol=0, atol=0)
    elif (mode, name) in MUST_WORK or type(attempt(how, transform, every_stock_operator)) is Tensor:
        raise found


@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("name", TRANSFORMS | COMPOSITIONS)
def test_eager(name: str, operator: str) -> None:
    transform = (TRANSFORMS | COMPOSITIONS)[name]
    found, expected = (transform(f)(numbered(*SHAPE)) for f in OPERATORS[operator])
    torch.testing.assert_close(found, expected, rtol=0, atol=0)


@pytest.mark.parametrize("name", TRANSFORMS)
@pytest.mark.parametrize("mode", MODES)
def test_traced(mode: str, name: str) -> None:
    check_in_mode(mode, name)


@pytest.mark.parametrize(
    ("mode", "name"), [*product(MORE_MODES, TRANSFORMS), *product(MODES, COMPOSITIONS)]
)
def test_traced_at_length(mode: str, name: str) -> None:
    check_in_mode(mode, name)


@pytest.mark.parametrize(
    ("f", "error"),
    [
        (lambda x: rt.flip(x, [-3]), IndexError),
        (lambda x: rt.transpose(x, 0, 2), IndexError),
        (lambda x: rt.permute(x, (0,)), ValueError),
        (lambda x: rt.rearrange(x, "a b c -> c b a"), ValueError),
        (lambda x: rt.rearrange(x, "a b -> b a", batch=2), ValueError),
    ],
)
def test_no_argument_reaches_the_axis_of_vmap(f: Function, error: type[Exception]) -> None:
    with pytest.raises(error):
        func.vmap(f)(numbered(*SHAPE))
