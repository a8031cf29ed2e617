"""Lets Inductor write vector code with conda-forge's PyTorch, as it does with PyPI's.

conda-forge keeps SLEEF in a library of its own, which Inductor does not link. Its trial of vector
code then fails to load, and it writes scalar code without a word.
"""

import ctypes
import sys
from pathlib import Path

from torch._inductor import config


def allow_vectors() -> None:
    """Comes before the first compile."""
    if sleef := next(Path(sys.prefix, "lib").glob("libsleef.so*"), None):
        ctypes.CDLL(str(sleef), ctypes.RTLD_GLOBAL)
        config.cpp.vec_isa_ok = True
