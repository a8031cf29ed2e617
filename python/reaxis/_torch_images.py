"""A transform for data loaders."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from reaxis import _arrays, _core, _torch_trace, _torch_types

_LIKE = torch.empty(0, dtype=torch.float32, device="cpu")


def _pixels(image: Any) -> NDArray[Any]:
    """By row, column and channel."""
    mode = getattr(image, "mode", None)
    if mode == "RGB":
        # PIL keeps four bytes for each pixel, and is slow to drop the last.
        padded = np.frombuffer(image.tobytes("raw", "RGBX"), np.uint8)
        return padded.reshape(image.height, image.width, 4)[..., :3]
    if mode == "1":
        image = image.convert("L")
    array = _arrays.as_array(image)
    if array.ndim not in (2, 3):
        raise ValueError(f"an image has 2 or 3 axes, and this has the shape {list(array.shape)}")
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    return array if array.ndim == 3 else array[:, :, None]


@functools.lru_cache(maxsize=1024)
def _operation(
    mean: tuple[float, ...], std: tuple[float, ...], element: np.dtype[Any], shape: tuple[int, ...]
) -> _core.Operation:
    dtype: Any = getattr(torch, element.name, None)
    if dtype not in _torch_types.BY_CODE.values() or dtype.is_complex:
        raise TypeError(f"an image holds real numbers, not {element}")
    steps = "permute(2,0,1) cast(f32)" + " divide(255)" * (dtype == torch.uint8)
    for name, values in ("mean", mean), ("std", std):
        if len(values) not in (1, shape[2]):
            raise ValueError(
                f"{name} has {len(values)} numbers, for an image of {shape[2]} channels"
            )
        given = values[0] if len(values) == 1 else f"{list(values)},axis=0"
        steps += f" normalize({name}={given})"
    return _torch_trace.operation(steps, (), dtype, shape)


class ToNormalizedTensor:
    """`torchvision`'s `ToTensor()` and then `Normalize(mean, std)`, in one pass and to the bit.

    It takes a PIL image, or an array by row, column and channel, and gives a `float32` tensor by
    channel, row and column. As in `ToTensor`, only `uint8` pixels are divided by 255. `mean` and
    `std` have a number for each channel, or one for all.
    """

    def __init__(self, mean: float | Sequence[float], std: float | Sequence[float]) -> None:
        self.mean: tuple[float, ...] = tuple(np.asarray(mean, float).ravel().tolist())
        self.std: tuple[float, ...] = tuple(np.asarray(std, float).ravel().tolist())
        if not np.isfinite([*self.mean, *self.std]).all() or 0 in np.array(self.std, np.float32):
            raise ValueError(f"{self!r}: each number must be finite, and no std may be 0")

    def __repr__(self) -> str:
        return f"{type(self).__name__}(mean={self.mean}, std={self.std})"

    def __call__(self, image: Any) -> Tensor:
        pixels = _pixels(image)
        job = _operation(self.mean, self.std, pixels.dtype, pixels.shape)
        out = _LIKE.new_empty(job.shape)
        job(pixels, out.numpy(), [], torch.get_num_threads())
        return out
