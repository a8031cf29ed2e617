"""What all plans and one-shot calls in the process share."""

import os
from dataclasses import dataclass

from reaxis import _core


@dataclass(frozen=True, kw_only=True)
class Stats:
    """Totals for the process."""

    compiles: int
    compile_failures: int
    compile_seconds: float
    hits: int
    """Kernels and one-shot plans found in memory or on disk."""
    disk_hits: int
    misses: int
    """Kernels that were in neither cache."""
    evictions: int
    bytes_held: int
    """By the memory cache, now."""
    one_shot_calls: int
    one_shot_generic_calls: int
    """Those of the one-shot calls that ran the generic kernel."""


def stats() -> Stats:
    """Counts what the compiler and the caches have done."""
    return Stats(**_core.counters())


def wait() -> None:
    """Waits until nothing is compiling in the background."""
    _core.wait()


def configure(**settings: str | float | os.PathLike[str] | None) -> None:
    """Changes settings such as `threads`, `cache_dir` and `memory_limit`; None restores one.

    Each starts from the environment variable of the same name, as in REAXIS_CACHE_DIR.
    """
    for name, value in settings.items():
        given = os.fsdecode(value) if isinstance(value, bytes | os.PathLike) else value
        if isinstance(given, bool | float) and given % 1 == 0:
            given = int(given)
        _core.set_setting(name, None if given is None else str(given))
