"""Times contenders that take turns, so that a machine's moods fall on them all alike."""

import statistics
import time
from collections.abc import Callable, Sequence

# Does its job, and returns how many seconds that took.
Contender = Callable[[], float]


def timed(job: Callable[[], object], calls: int = 1) -> Contender:
    def run() -> float:
        start = time.perf_counter()
        for _ in range(calls):
            job()
        return (time.perf_counter() - start) / calls

    return run


def take_turns(contenders: Sequence[Contender], rounds: int) -> list[list[float]]:
    """The times of each. Every other round goes backwards."""
    times: list[list[float]] = [[] for _ in contenders]
    for turn in range(rounds):
        for contender, taken in list(zip(contenders, times, strict=True))[:: 1 - turn % 2 * 2]:
            taken.append(contender())
    return times


def ratio(first: Sequence[float], second: Sequence[float]) -> float:
    """The median over the rounds."""
    return statistics.median(a / b for a, b in zip(first, second, strict=True))
