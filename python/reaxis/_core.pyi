from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeVar, final, overload

from numpy.typing import NDArray

from reaxis._arrays import Input, Output

_OutputT = TypeVar("_OutputT", bound=Output)

version: str

@final
class Plan:
    def __init__(
        self,
        request: str,
        *,
        backend: Literal["auto", "mlir", "halide", "generic"] = "auto",
        mode: Literal["block", "background", "cache-only"] = "block",
        threads: int | None = None,
        accumulate: bool = False,
        schedule: str | None = None,
        tuning_seconds: float = 0.0,
        in_place: bool = False,
        device: str = "cpu",
    ) -> None: ...
    @overload
    def __call__(
        self,
        x: Input,
        *,
        out: None = None,
        alpha: complex = 1,
        beta: complex | None = None,
        operands: Mapping[str, Input] | None = None,
        shape: Sequence[int] | None = None,
        stream: int | None = None,
    ) -> NDArray[Any]: ...
    @overload
    def __call__(
        self,
        x: Input,
        *,
        out: _OutputT,
        alpha: complex = 1,
        beta: complex | None = None,
        operands: Mapping[str, Input] | None = None,
        shape: Sequence[int] | None = None,
        stream: int | None = None,
    ) -> _OutputT: ...
    def inverse(self) -> Plan: ...
    def adjoint(self, accumulate: bool = False) -> Plan: ...
    def wait(self) -> None: ...
    @property
    def tier(self) -> Literal["generic", "mlir", "halide"]: ...
    @property
    def request(self) -> str: ...
    @property
    def _writes_anew(self) -> bool: ...
    @property
    def schedule(self) -> str: ...
    @property
    def reason(self) -> str: ...

@final
class Steps:
    def __init__(self, type: str, steps: str, /) -> None: ...
    def __call__(
        self,
        x: Input,
        out: Output | None,
        operands: Mapping[str, Input] | None = None,
        threads: int = 0,
    ) -> NDArray[Any]: ...
    @property
    def shape(self) -> list[int]: ...

@final
class Operation:
    def __init__(
        self,
        request: str,
        values: Sequence[int],
        dtype: int,
        shape: Sequence[int],
        is_adjoint: bool,
        gpu_index: int | None,
        /,
    ) -> None: ...
    def __call__(
        self,
        x: Input,
        out: Input,
        operands: Sequence[tuple[Input, int]],
        threads: int,
        /,
    ) -> None: ...
    @property
    def dtype(self) -> int: ...
    @property
    def shape(self) -> list[int]: ...
    @property
    def operand_dtypes(self) -> list[int]: ...
    @property
    def needs_dense_source(self) -> bool: ...
    @property
    def text(self) -> str: ...

def fill_in(request: str, values: Sequence[int], /) -> str: ...
def register_torch_kernels(library: str, dtypes: Sequence[tuple[str, int]], /) -> None: ...
def output_shape(steps: str, shape: Sequence[int], /) -> list[int]: ...
def move(
    x: Input, steps: str, shape: Sequence[int], out: Output | None, threads: int = 0
) -> NDArray[Any]: ...
def view_capsule(capsule: object, is_output: bool = False) -> tuple[NDArray[Any], int | None]: ...
def read_device_capsule(capsule: object, is_output: bool, /) -> tuple[Any, ...]: ...
def counters() -> dict[str, Any]: ...
def wait() -> None: ...
def set_setting(name: str, value: str | None) -> None: ...
