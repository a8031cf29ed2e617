"""Prints a case file of transposes at and around each power of two, where cliffs hide."""

from collections.abc import Iterator

WIDTHS = {"u8": 1, "f16": 2, "f32": 4, "f64": 8, "c128": 16}
POWERS = [64 << doublings for doublings in range(8)]
MOST_BYTES = 256 << 20
BATCH = 8
SHORT_SIDE = 128


def cases() -> Iterator[str]:
    for name, width in WIDTHS.items():
        for power in POWERS:
            # A square that would be too large keeps the length of its rows.
            rows = min(power, MOST_BYTES // (power * width))
            for off in (-1, 0, 1):
                side, short = power + off, SHORT_SIDE + off
                yield f"square_{name}_{side}  {name}[{rows + off},{side}] transpose()"
                yield f"tall_{name}_{side}  {name}[{BATCH},{side},{short}] transpose(1,2)"
                yield f"wide_{name}_{side}  {name}[{BATCH},{short},{side}] transpose(1,2)"


if __name__ == "__main__":
    print(*cases(), sep="\n")
