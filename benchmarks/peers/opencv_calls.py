"""The ways in which OpenCV can do `dst[...] = flip(src, flips).transpose(axes)` on dense arrays."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cv2
from numpy.typing import NDArray

Array = NDArray[Any]
Call = Callable[[], object]
Way = list[Call]

# OpenCV's own limits.
MAX_RANK = 10
MAX_CHANNELS = 128
TRANSPOSABLE_PIXEL_BYTES = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32}
# A call from Python for each image of a batch is not worth trying on images smaller than this.
MIN_IMAGE_BYTES = 4096


def ways(src: Array, dst: Array, flips: list[int], axes: list[int]) -> Iterator[Way]:
    yield from image_ways(src, dst, flips, axes)
    if src.ndim > 2 and axes[0] == 0 and src[0].nbytes >= MIN_IMAGE_BYTES:
        images = zip(src[::-1] if 0 in flips else src, dst, strict=True)
        image_flips = [axis - 1 for axis in flips if axis > 0]
        image_axes = [axis - 1 for axis in axes[1:]]
        each = [image_ways(*pair, image_flips, image_axes) for pair in images]
        for batch in zip(*each, strict=True):
            yield [call for way in batch for call in way]
    if src.ndim <= MAX_RANK:
        yield general_way(src, dst, flips, axes)


def image_ways(src: Array, dst: Array, flips: list[int], axes: list[int]) -> Iterator[Way]:
    if axes in ([1, 0], [1, 0, 2]) and src[0, 0].nbytes in TRANSPOSABLE_PIXEL_BYTES:
        if not flips:
            yield [partial(cv2.transpose, src, dst)]
        elif flips in ([0], [1]):
            turn = cv2.ROTATE_90_CLOCKWISE if flips == [0] else cv2.ROTATE_90_COUNTERCLOCKWISE
            yield [partial(cv2.rotate, src, turn, dst)]
        else:
            yield [partial(cv2.transpose, src, dst), *flips_in_place(dst, flips, axes)]
    if src.ndim == 2:
        yield from channel_ways(src, dst, flips, axes)


def channel_ways(src: Array, dst: Array, flips: list[int], axes: list[int]) -> Iterator[Way]:
    """Takes one of two axes for the channels, and the other for the pixels."""
    rows, columns = src.shape
    step = -1 if flips else 1
    if axes == [1, 0] and columns <= MAX_CHANNELS and 0 not in flips:
        yield [partial(cv2.split, as_image(src), [as_image(plane) for plane in dst[::step]])]
    if axes == [1, 0] and rows <= MAX_CHANNELS and 1 not in flips:
        yield [partial(cv2.merge, [as_image(plane) for plane in src[::step]], as_image(dst))]
    if axes == [0, 1] and columns <= MAX_CHANNELS and flips == [1]:
        pairs = [index for channel in range(columns) for index in (channel, columns - 1 - channel)]
        yield [partial(cv2.mixChannels, [as_image(src)], [as_image(dst)], pairs)]
        if columns == 3 and src.itemsize <= 4:
            yield [partial(cv2.cvtColor, as_image(src), cv2.COLOR_BGR2RGB, as_image(dst))]


def as_image(pixels: Array) -> Array:
    """In several long rows, since rows are what OpenCV shares among threads."""
    most_rows = max(len(pixels) // 1024, 1)
    rows = next(rows for rows in range(most_rows, 0, -1) if len(pixels) % rows == 0)
    return pixels.reshape(rows, -1, *pixels.shape[1:])


def general_way(src: Array, dst: Array, flips: list[int], axes: list[int]) -> Way:
    if flips and axes == sorted(axes):
        return [flip(src, dst, flips[0]), *flips_in_place(dst, flips[1:], axes)]
    transpose = partial(cv2.transposeND, one_channel(src), axes, one_channel(dst))
    return [transpose, *flips_in_place(dst, flips, axes)]


def flips_in_place(dst: Array, flips: list[int], axes: list[int]) -> Way:
    return [flip(dst, dst, axes.index(axis)) for axis in flips]


def flip(src: Array, dst: Array, axis: int) -> Call:
    """`flipND` copies and then swaps in place, so it is the last resort."""
    outer, extent, inner = math.prod(src.shape[:axis]), src.shape[axis], src[(0,) * (axis + 1)].size
    if inner <= MAX_CHANNELS:
        shape = (outer, extent, inner)
        return partial(cv2.flip, src.reshape(shape), 1, dst.reshape(shape))
    if outer == 1:
        return partial(cv2.flip, src.reshape(extent, inner), 0, dst.reshape(extent, inner))
    return partial(cv2.flipND, one_channel(src), axis, one_channel(dst))


def one_channel(array: Array) -> Any:
    """OpenCV would take the last of three axes for channels."""
    return cv2.Mat(array, wrap_channels=False)
