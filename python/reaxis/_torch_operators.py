"""The operators of `torch.library`, and what they compute. Saved programs name them, so their
schemas never change.

`run` carries out request text in which `#2` stands for that one of `values` and `#*` for them all.
`operands` go by the alphabetical order of its `$` names. `run_adjoint` is the gradient of that call
on a tensor of `shape` and `dtype`. The overload `direct` of each has no rules for gradients, and so
runs no Python. `run.plain` is the same without the two lists, which take the dispatcher a third of
a call.

`apply` and `adjoint` come to those two. Their `step` is the name of a step whose axes are `values`,
or an einops pattern in which the axes `names` have those sizes.
"""

import contextlib
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined, unused-ignore]

from reaxis import _arrays, _core, _cuda, _dlpack, _steps, _torch_trace, _torch_types

_RUN = "(Tensor x, str request, SymInt[] values, Tensor[] operands) -> Tensor"
_RUN_ADJOINT = (
    "(Tensor grad, str request, SymInt[] values, Tensor[] operands, SymInt[] shape,"
    " ScalarType dtype) -> Tensor"
)

library = torch.library.Library("reaxis", "DEF")
for _schema in (
    "apply(Tensor x, str step, str names, SymInt[] values) -> Tensor",
    "adjoint(Tensor grad, str step, str names, SymInt[] values, SymInt[] shape) -> Tensor",
    "run.plain(Tensor x, str request) -> Tensor",
    *(f"run{overload}{_RUN}" for overload in ("", ".direct")),
    *(f"run_adjoint{overload}{_RUN_ADJOINT}" for overload in ("", ".direct")),
):
    # They read any strides, so Inductor need not copy a view first.
    library.define(_schema, tags=[torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout])

run_op, adjoint_op = torch.ops.reaxis.run.default, torch.ops.reaxis.run_adjoint.default
direct_run_op, plain_run_op = torch.ops.reaxis.run.direct, torch.ops.reaxis.run.plain
direct_adjoint_op = torch.ops.reaxis.run_adjoint.direct

# DLPack has no code for PyTorch's types of uninterpreted bits.
_INTEGER_FOR_BITS = {
    torch.bits1x8: torch.int8,
    torch.bits2x4: torch.int8,
    torch.bits4x2: torch.int8,
    torch.bits8: torch.int8,
    torch.bits16: torch.int16,
}


def _elements(x: Tensor, launch: _cuda.Launch | None) -> _arrays.Input:
    if x.layout != torch.strided or not (x.is_cuda if launch else x.is_cpu):
        raise ValueError(
            f"Reaxis needs dense tensors on the CPU or one GPU, not a {x.layout} one on {x.device}"
        )
    x = x.detach().resolve_conj().resolve_neg()
    _dlpack.check_pytorch(x)
    if launch:
        raw = _dlpack.dtype_of("void", x.element_size())
        strides = tuple(stride * raw.itemsize for stride in x.stride())
        # An empty tensor has no address, and an array must have one.
        return _cuda.DeviceArray(x, launch, x, x.data_ptr() or 1, raw, tuple(x.shape), strides)
    exportable = x.view(_INTEGER_FOR_BITS[x.dtype]) if x.dtype in _INTEGER_FOR_BITS else x
    return _core.view_capsule(to_dlpack(exportable))[0]


def run_in_python(
    x: Tensor,
    request: str,
    values: Sequence[int] = (),
    operands: Sequence[Tensor] = (),
    shape: Sequence[int] | None = None,
    dtype: torch.dtype | None = None,
) -> Tensor:
    """The kernel of both operators on a GPU, and on the CPU for a PyTorch before 2.10."""
    gpu, dtype = x.device.index if x.is_cuda else None, dtype or x.dtype
    launch = None if gpu is None else _cuda.Launch(gpu, torch.cuda.current_stream(gpu).cuda_stream)
    source = _elements(x, launch)
    forward_shape = tuple(x.shape if shape is None else shape)
    job = _torch_trace.operation(
        request, tuple(values), dtype, forward_shape, shape is not None, gpu
    )
    out = x.new_empty(job.shape, dtype=_torch_types.result_dtype(job.dtype, dtype))
    if launch:
        source = _elements(x.contiguous(), launch) if job.needs_dense_source else source
        operands = [
            operand.to(x.device, _torch_types.BY_CODE.get(code, operand.dtype)).contiguous()
            for operand, code in zip(operands, job.operand_dtypes, strict=True)
        ]
    typed = [(_elements(each, launch), _torch_types.code_of(each.dtype)) for each in operands]
    job(source, _elements(out, launch), typed, torch.get_num_threads())
    return out


def explain(error: RuntimeError, x: Tensor, *arguments: Any) -> None:
    """The dispatcher makes a RuntimeError of every error in C++. This raises it in its class."""
    if type(error) is RuntimeError and type(x) in (Tensor, torch.nn.Parameter):
        try:
            with contextlib.suppress(RuntimeError):
                run_in_python(x, *arguments)
        except (ValueError, TypeError, BufferError) as exact:
            raise exact from None


def _fake_run(x: Tensor, request: str, values: Sequence[int] = (), _operands: Any = ()) -> Tensor:
    if not _torch_trace.are_numbers([*values, *x.shape]):
        with contextlib.suppress(_torch_trace.UnfollowedError):
            trace = _torch_trace.follow(request, values, x.dtype, x.shape)
            return x.new_empty(trace.shapes[-1], dtype=trace.dtype)
    job = _torch_trace.specialised(request, values, x.dtype, x.shape)
    return x.new_empty(job.shape, dtype=_torch_types.result_dtype(job.dtype, x.dtype))


def _fake_adjoint(grad: Tensor, *arguments: Any) -> Tensor:
    *_, shape, dtype = arguments
    return grad.new_empty(shape, dtype=dtype)


def request_for(step: str, names: Sequence[str]) -> str:
    if step in ("permute", "transpose", "flip"):
        return f"{step}(#*)"
    _steps.check_pattern(step, names)
    return f"rearrange('{step}'{''.join([f',{name}=#{k}' for k, name in enumerate(names)])})"


def _apply(x: Tensor, step: str, names: str, values: list[int]) -> Any:
    return run_op(x, request_for(step, names.split()), values, [])


def _adjoint(grad: Tensor, step: str, names: str, values: list[int], shape: list[int]) -> Any:
    return adjoint_op(grad, request_for(step, names.split()), values, [], shape, grad.dtype)


def _register() -> bool:
    """Returns whether the kernels are those in C++."""
    for name in ("run", "run.direct", "run.plain", "run_adjoint", "run_adjoint.direct"):
        library.impl(name, run_in_python, "CompositeExplicitAutograd")
        fake = _fake_adjoint if "adjoint" in name else _fake_run
        torch.library.register_fake(f"reaxis::{name}", fake, lib=library)
        if "." in name:
            library.impl(name, torch.library.fallthrough_kernel, "Autograd")
    # Not CompositeImplicitAutograd: `run_decompositions` keeps such an operator whole, and then
    # gives zeros for its forward derivative.
    for key in ("Autograd", "CompositeExplicitAutograd", "FuncTorchBatchedDecomposition"):
        library.impl("apply", _apply, key)
        library.impl("adjoint", _adjoint, key)
    if torch.__version__ < "2.10":
        return False
    names = [(str(to).removeprefix("torch."), code) for code, to in _torch_types.BY_CODE.items()]
    _core.register_torch_kernels(torch._C.__file__, names)
    return True


is_native = _register()
