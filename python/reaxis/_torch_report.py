"""What the pass over a graph did."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Chain:
    """Views and copies that follow one another, and end in a copy."""

    graph: str  # "forward", "backward" or "inference", or empty if that is not known.
    name: str  # Of its last node.
    operators: tuple[str, ...]
    bytes_written: int  # By its copies, each of which PyTorch would have run.
    bytes_moved: int  # The size of its result.
    request: str = ""  # What replaced it.
    reason: str = ""  # Or else why nothing did.

    def __str__(self) -> str:
        where = f"{self.graph} {self.name}".strip()
        outcome = self.request or self.reason
        return f"{self.bytes_moved:>15,}  {where} ({' '.join(self.operators)}): {outcome}"


@dataclass
class Report:
    """Pass one to `fuse`, or to `torch.compile` as `options={"report": report}`, and print it.

    Bytes are for one run of each graph, and with dynamic shapes for those that it was traced with.
    """

    fused: list[Chain] = field(default_factory=list)
    passed_over: list[Chain] = field(default_factory=list)
    dropped: list[Chain] = field(default_factory=list)  # Copies that changed nothing.

    def __str__(self) -> str:
        def total(chains: list[Chain]) -> str:
            return (
                f"{len(chains)}, whose copies wrote {sum(c.bytes_written for c in chains):,} bytes"
            )

        moved = sum(chain.bytes_moved for chain in self.fused)
        lines = [
            f"Fused: {total(self.fused)}, and now write {moved:,}",
            *map(str, self.fused),
            f"Passed over: {total(self.passed_over)}",
            *map(str, self.passed_over),
            f"Dropped, as they changed nothing: {total(self.dropped)}",
        ]
        return "\n".join(lines)
