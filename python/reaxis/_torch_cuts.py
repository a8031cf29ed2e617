"""The steps of the operators that cut, pad or repeat a tensor, and what their `values` mean.

| Step | `values` | `names` |
| --- | --- | --- |
| `roll` | the shifts, and then as many axes | |
| `narrow` | axis, start, length | |
| `repeat` | axis, count | |
| `broadcast` | an extent for each axis, or -1 to keep it | |
| `pad` | the widths before and after each axis | `mode=edge`, `value=1.5` or the like |
"""

from collections.abc import Sequence

from reaxis import _steps

STEPS = ("roll", "narrow", "repeat", "broadcast", "pad")


def text(step: str, names: str, values: list[int]) -> str:
    if step == "roll":
        return _steps.roll(values[: len(values) // 2], values[len(values) // 2 :], ())
    if step == "narrow":
        axis, start, length = values
        return f"slice({':,' * axis}{start}:{start + length})"
    if step == "repeat":
        return f"repeat({values[1]},axis={values[0]})"
    if step == "broadcast":
        return _steps.with_axes(step, tuple(values))
    return _steps.pad(zip(values[::2], values[1::2], strict=True), names)


def output_shape(step: str, values: Sequence[int], shape: Sequence[int]) -> list[int]:
    """For extents that may be symbolic."""
    result = list(shape)
    if step == "narrow":
        result[values[0]] = values[2]
    elif step == "repeat":
        result[values[0]] *= values[1]
    elif step == "broadcast":
        result = [old if new == -1 else new for old, new in zip(shape, values, strict=True)]
    elif step == "pad":
        result = [
            extent + sum(values[2 * axis : 2 * axis + 2]) for axis, extent in enumerate(shape)
        ]
    return result


def with_batch_axis(step: str, values: Sequence[int]) -> list[int]:
    if step == "roll":
        return [*values[: len(values) // 2], *(axis + 1 for axis in values[len(values) // 2 :])]
    if step in ("narrow", "repeat"):
        return [values[0] + 1, *values[1:]]
    return [-1, *values] if step == "broadcast" else [0, 0, *values]


def linear(names: str) -> str:
    """A pad's value has no part in its derivative."""
    return "value=0" if names.startswith("value=") else names
