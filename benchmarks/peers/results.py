"""What a comparison found."""

from dataclasses import dataclass

REAXIS = "Reaxis"
FASTEST_PEER = "fastest peer"


@dataclass(frozen=True)
class Result:
    name: str
    request: str
    copy_seconds: float
    seconds: dict[str, float]
    """Of Reaxis, and of each peer that can do the case."""

    def of_copy(self) -> dict[str, float]:
        fractions = {name: self.copy_seconds / time for name, time in self.seconds.items()}
        fractions[FASTEST_PEER] = max(fractions[name] for name in self.seconds if name != REAXIS)
        return fractions

    def lead(self) -> float:
        """How many times as fast as the fastest peer Reaxis is."""
        fractions = self.of_copy()
        return fractions[REAXIS] / fractions[FASTEST_PEER]


def fractions_by_library(results: list[Result]) -> dict[str, list[float]]:
    """Each library's fraction of copy, on the cases that it can do."""
    fractions: dict[str, list[float]] = {}
    for result in results:
        for library, fraction in result.of_copy().items():
            fractions.setdefault(library, []).append(fraction)
    return fractions
