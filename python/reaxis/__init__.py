"""Permutes, transposes and flips at the speed of a copy, by kernels compiled for the shape.

Every function takes a NumPy array of any layout and fixed-size dtype, or a DLPack tensor. It
returns a new row-major array, or fills and returns `out`, which on the CPU may overlap the input. A
tensor on a CUDA device is moved there, and its result is a tensor of its own library.
`reaxis.torch` has differentiable versions for PyTorch.
"""

import importlib
from typing import TYPE_CHECKING

# Before the extension: a process gets one libstdc++, the first that is loaded. In a conda
# environment NumPy brings the newer one that PyTorch needs, and the extension the system's.
import numpy as _numpy  # noqa: F401

from reaxis._core import Plan
from reaxis._core import version as __version__
from reaxis._functions import apply, flip, permute, rearrange, repeat, swapaxes, transpose
from reaxis._numpy_functions import ascontiguousarray, fliplr, flipud, moveaxis, pad, roll, rot90
from reaxis._process import Stats, configure, stats, wait

__all__ = [
    "Plan",
    "Stats",
    "__version__",
    "apply",
    "ascontiguousarray",
    "configure",
    "flip",
    "fliplr",
    "flipud",
    "moveaxis",
    "pad",
    "permute",
    "rearrange",
    "repeat",
    "roll",
    "rot90",
    "stats",
    "swapaxes",
    "transpose",
    "wait",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports PyTorch only when `reaxis.torch` is first used."""
        if name == "torch":
            return importlib.import_module("reaxis.torch")
        raise AttributeError(f"module 'reaxis' has no attribute {name!r}")
