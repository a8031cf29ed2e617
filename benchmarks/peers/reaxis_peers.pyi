from collections.abc import Callable, Sequence
from typing import TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

# Does its job as many times as it is told.
_Contender: TypeAlias = Callable[[int], object]

onednn_version: str
eigen_version: str

class Case(TypedDict):
    name: str
    request: str
    element_bytes: int
    # What moves at each point of the nest: an element, or several that stay together.
    run_bytes: int
    # In the order of the destination, each as an extent and a source stride in bytes.
    loops: list[tuple[int, int]]

def read_cases(request_or_file: str, /) -> list[Case]: ...
def median_seconds(contenders: Sequence[_Contender], budget_seconds: float, /) -> list[float]: ...

# A source and a destination. Views and contenders last until the next `fit`.
class Arena:
    def fit(self, request: str, /) -> None: ...
    def source(self) -> NDArray[np.uint8]: ...
    def destination(self) -> NDArray[np.uint8]: ...
    def poison(self) -> None: ...
    # What is wrong with the destination, which was poisoned before the request ran.
    def error(self) -> str | None: ...
    # The seconds of the fastest copy, and of each contender.
    def time(
        self, contenders: Sequence[_Contender], threads: int, budget_seconds: float, /
    ) -> tuple[float, list[float]]: ...
    def reaxis(self, backend: str, threads: int, use_tuning: bool, /) -> _Contender: ...
    # A reorder with strides in elements, and the name of its implementation.
    def onednn(
        self,
        width: int,
        shape: Sequence[int],
        src_strides: Sequence[int],
        dst_strides: Sequence[int],
        /,
    ) -> tuple[_Contender, str] | None: ...
    # Each way in which Eigen can do `flip(x, flips).transpose(axes)`.
    def eigen(
        self,
        width: int,
        shape: Sequence[int],
        flips: Sequence[int],
        axes: Sequence[int],
        threads: int,
        /,
    ) -> list[_Contender]: ...
