"""Each recipe of docs/recipes.md does what its comment says, bit for bit."""

import re
import subprocess
from collections.abc import Callable
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch.nn import functional as F

import reaxis

PAGE = Path(__file__).resolve().parents[2] / "docs/recipes.md"
CASE_FILE = "".join(re.findall(r"^```text\n(.*?)^```", PAGE.read_text(), re.MULTILINE | re.DOTALL))
RECIPES = dict(re.findall(r"^(\w+) +(.*)", CASE_FILE, re.MULTILINE))

f16, bf16, f32 = np.float16, ml_dtypes.bfloat16, np.float32
f8 = ml_dtypes.float8_e4m3fn
i8, u8, i16 = np.int8, np.uint8, np.int16

torch.set_num_threads(1)


class Case:
    """A reference, with the dtype and shapes of the data that it gets.

    The plan gets `view(data)`, and writes to `out()` if there is one. `operands` maps each name to
    a shape.
    """

    def __init__(self, dtype, shapes, reference, *, operands=None, view=None, out=None):
        self.dtype = dtype
        self.shapes = shapes if isinstance(shapes, list) else [shapes]
        self.reference = reference
        self.operands = operands or {}
        self.view = view or (lambda data: data)
        self.out = out or (lambda: None)


def in_torch(function: Callable) -> Callable:
    return lambda x: function(torch.from_numpy(x)).numpy()


def cut(x, size, axis):
    """Stacks the pieces of that size along a new first axis. Zeros fill the last."""
    widths = [(0, 0)] * x.ndim
    widths[axis] = (0, -x.shape[axis] % size)
    x = np.pad(x, widths)
    return np.stack(np.split(x, x.shape[axis] // size, axis))


def heads(x):
    return np.stack(np.split(x, 12, axis=-1), axis=1)


def windows(x, size):
    """[batch, row, column, channel] to [window, token, channel]."""
    tiles = [tile for image in x for band in cut(image, size, 0) for tile in cut(band, size, 1)]
    return np.stack(tiles).reshape(len(tiles), size * size, -1)


def unshift_windows(x):
    maps = x.reshape(-1, 8, 8, 7, 7, 96)
    maps = np.stack([np.vstack([np.hstack(band) for band in image]) for image in maps])
    return np.roll(maps, (3, 3), axis=(1, 2))


def vnni(b, group):
    """[K, N] to panels of 16 columns in which `group` neighbours along K lie together."""
    return cut(np.stack([b[k::group] for k in range(group)], axis=-1), 16, 1)


def unpatchify(x):
    columns = x.unflatten(2, (4, 4)).permute(0, 3, 2, 1).flatten(1, 2)
    return F.fold(columns, (32, 32), 2, stride=2)


def depth_to_space(x):
    n, c, h, w = x.shape
    y = np.empty((n, c // 4, 2 * h, 2 * w), x.dtype)
    for index, part in enumerate(np.split(x, 4, axis=1)):
        y[..., index // 2 :: 2, index % 2 :: 2] = part
    return y


def crop_and_normalise(x):
    pixels = x[16:-16, 16:-16].astype(f32) / 255
    return np.moveaxis((pixels - f32([0.485, 0.456, 0.406])) / f32([0.229, 0.224, 0.225]), 2, 0)


def letterbox(x):
    square = np.full((640, 640, 3), 114, f32)
    h, w, _ = x.shape
    top, left = (640 - h) // 2, (640 - w) // 2
    square[top : top + h, left : left + w] = x
    return np.stack([square[..., c] for c in (2, 1, 0)]) / 255


def bricks(x):
    return x.unfold(0, 32, 32).unfold(1, 32, 32).unfold(2, 32, 32).flatten(0, 2)


def nibbles(packed):
    return np.stack([packed & 15, packed >> 4], axis=-1).reshape(len(packed), -1)


def dequantise_u4(x, zero, s):
    centred = (nibbles(x) - zero.repeat(128, axis=1)).astype(f16)
    return (centred * s.repeat(128, axis=1)).astype(f16)


def dequantise_mxfp4(x, s):
    magnitudes = f32([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    values = np.concatenate([magnitudes, -magnitudes])[nibbles(x)]
    return (values * s.repeat(32, axis=1)).astype(bf16)


def transpose_u4(x):
    values = nibbles(x).T.ravel()
    return values[0::2] | values[1::2] << 4


CASES = {
    # Attention heads
    "split_heads": Case(f16, (2, 37, 768), heads),
    "merge_heads": Case(f16, (2, 12, 37, 64), lambda x: np.concatenate(x.swapaxes(0, 1), axis=-1)),
    "split_qkv": Case(
        f16, (2, 37, 2304), lambda x: np.stack([heads(part) for part in np.split(x, 3, axis=-1)])
    ),
    "keys_from_qkv": Case(
        f16, (2, 37, 2304), lambda x: heads(np.split(x, 3, axis=-1)[1]).swapaxes(-1, -2)
    ),
    "rotate_half": Case(
        f16, (32, 37, 128), lambda x: np.concatenate([-x[..., 64:], x[..., :64]], axis=-1)
    ),
    # KV caches
    "cache_append": Case(
        bf16,
        (5, 8, 128),
        lambda x: np.stack(list(x), axis=1),
        out=lambda: np.zeros((8, 2048, 128), bf16)[:, 100:105],
    ),
    "cache_last_tokens": Case(bf16, [(8, 700, 128), (8, 37, 128)], lambda x: x[:, -512:]),
    "repeat_kv": Case(bf16, (1, 8, 37, 128), lambda x: x[:, np.arange(32) // 4]),
    "paged_keys": Case(
        bf16,
        [(37, 8, 128), (64, 8, 128)],
        lambda x: np.stack([cut(page, 8, 2).transpose(2, 0, 1, 3) for page in cut(x, 16, 0)]),
    ),
    "cache_to_fp8": Case(
        bf16,
        (8, 37, 128),
        lambda x, s: (x.astype(f32) / s[:, None, None]).clip(-448, 448).astype(f8),
        operands={"s": (8,)},
    ),
    # NCHW and blocked layouts
    "nchw_to_nhwc": Case(f32, (2, 64, 28, 37), lambda x: np.moveaxis(x, 1, -1)),
    "nhwc_to_nchw": Case(f32, (2, 28, 37, 64), lambda x: np.moveaxis(x, -1, 1)),
    "nchw_to_blocked": Case(
        f32, (2, 58, 28, 28), lambda x: np.stack([cut(np.dstack(image), 16, 2) for image in x])
    ),
    "blocked_to_nchw": Case(
        f32,
        (2, 4, 28, 28, 16),
        lambda x: np.stack([x[:, c // 16, :, :, c % 16] for c in range(58)], axis=1),
    ),
    "blocked_weights": Case(
        f32, (128, 64, 3, 3), in_torch(lambda x: x.unfold(1, 16, 16).unfold(0, 16, 16))
    ),
    # GEMM packing
    "pack_a": Case(f32, [(100, 256), (96, 256)], lambda x: cut(x.T, 6, 1)),
    "pack_b": Case(f32, (100, 1000), lambda x: cut(x, 16, 1)),
    "pack_bf16_pairs": Case(f32, (768, 512), lambda x: vnni(x.T.astype(bf16), 2)),
    "pack_i8_fours": Case(i8, (512, 768), lambda x: vnni(x, 4)),
    # Patches
    "patchify": Case(f32, (2, 3, 224, 224), in_torch(lambda x: F.unfold(x, 16, stride=16).mT)),
    "unpatchify": Case(f32, (2, 256, 16), in_torch(unpatchify)),
    "merge_patches": Case(
        f32,
        (2, 56, 56, 96),
        lambda x: np.concatenate(
            [x[:, 0::2, 0::2], x[:, 1::2, 0::2], x[:, 0::2, 1::2], x[:, 1::2, 1::2]], axis=-1
        ),
    ),
    "im2col": Case(
        f32,
        (16, 58, 58),
        in_torch(lambda x: F.unfold(x, 3)),
        view=lambda x: sliding_window_view(x, (3, 3), axis=(1, 2)),
    ),
    # Pixel shuffles
    "pixel_shuffle": Case(f32, (1, 12, 45, 70), in_torch(lambda x: F.pixel_shuffle(x, 2))),
    "pixel_unshuffle": Case(f32, (1, 3, 90, 140), in_torch(lambda x: F.pixel_unshuffle(x, 2))),
    "depth_to_space": Case(f32, (1, 12, 45, 70), depth_to_space),
    "upsample_nearest": Case(
        f32, (1, 64, 20, 37), in_torch(lambda x: F.interpolate(x, scale_factor=2))
    ),
    # Windows
    "windows": Case(f32, (2, 56, 56, 96), lambda x: windows(x, 7)),
    "shifted_windows": Case(
        f32, (2, 56, 56, 96), lambda x: windows(np.roll(x, (-3, -3), axis=(1, 2)), 7)
    ),
    "unshift_windows": Case(f32, (128, 49, 96), unshift_windows),
    "padded_windows": Case(f16, [(64, 37, 256), (28, 14, 256)], lambda x: windows(x[None], 14)),
    # Images
    "crop_and_normalise": Case(u8, (256, 256, 3), crop_and_normalise),
    "letterbox": Case(u8, [(427, 640, 3), (640, 361, 3)], letterbox),
    "planes_to_pixels": Case(
        f32, (3, 90, 141), lambda x: np.rint(np.dstack(x) * 255).clip(0, 255).astype(u8)
    ),
    "rotate_clockwise": Case(u8, (90, 141, 4), lambda x: np.rot90(x, -1)),
    "bgra_to_rgb": Case(
        u8, (90, 160, 4), lambda x: x[5:80, 3:144, [2, 1, 0]], view=lambda x: x[5:80, 3:144]
    ),
    # Audio
    "pcm_to_planes": Case(i16, (4801, 2), lambda x: (x.T / 32768).astype(f32)),
    "planes_to_pcm": Case(
        f32, (2, 4801), lambda x: np.rint(x.T * 32768).clip(-32768, 32767).astype(i16)
    ),
    "stereo_to_mono": Case(i16, (4801, 2), lambda x: (x / 32768).mean(axis=1).astype(f32)),
    "pad_or_trim": Case(
        f32, [(16001,), (500000,)], in_torch(lambda x: F.pad(x, (0, 480000 - len(x))))
    ),
    "stft_frames": Case(
        f32,
        (16000,),
        lambda x, window: torch.from_numpy(x).unfold(0, 400, 160).numpy() * window,
        operands={"window": (400,)},
        view=lambda x: sliding_window_view(x, 400)[::160],
    ),
    # Volumes
    "lps_to_ras": Case(i16, (19, 256, 256), lambda x: x.T[::-1, ::-1]),
    "ct_window": Case(i16, (19, 256, 256), lambda x: (x.clip(-160, 240) + 160).astype(f32) / 400),
    "bricks": Case(f32, (64, 96, 128), in_torch(bricks)),
    "periodic_halo": Case(f32, (19, 32, 45), lambda x: np.pad(x, 1, mode="wrap")),
    # Quantised weights. The 4-bit ones come as rows of bytes.
    "quantise_rows": Case(
        f32,
        (100, 1024),
        lambda x, s: np.rint(x / s[:, None]).clip(-127, 127).astype(i8),
        operands={"s": (100,)},
    ),
    "dequantise_u4": Case(
        u8, (512, 512), dequantise_u4, operands={"zero": (512, 8), "s": (512, 8)}
    ),
    "dequantise_fp8": Case(
        f8,
        (512, 1024),
        lambda x, s: (x.astype(f32) * np.kron(s, np.ones((128, 128), f32))).astype(bf16),
        operands={"s": (4, 8)},
    ),
    "dequantise_mxfp4": Case(u8, (512, 512), dequantise_mxfp4, operands={"s": (512, 32)}),
    "transpose_u4": Case(u8, (512, 512), transpose_u4),
}


def random_data(rng, dtype, shape):
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    return rng.standard_normal(shape, f32).astype(dtype)


def random_operand(rng, name, shape):
    """Scales are small enough for some quotients to saturate."""
    values = rng.integers(16, size=shape) if name == "zero" else rng.uniform(0.002, 0.02, shape)
    return values.astype(f32)


def test_recipes_and_references_pair_up() -> None:
    assert sorted(RECIPES) == sorted(CASES)


def test_each_recipe_has_one_comment_and_its_own_name() -> None:
    lines = CASE_FILE.splitlines()
    assert all(line.startswith("# ") for line in lines[0::2])
    assert [line.split()[0] for line in lines[1::2]] == list(RECIPES)


@pytest.mark.parametrize("name", RECIPES)
def test_recipe(name: str) -> None:
    case = CASES[name]
    plan = reaxis.Plan(RECIPES[name], backend="mlir", threads=1)
    assert plan.tier == "mlir"
    rng = np.random.default_rng(0)
    for shape in case.shapes:
        data = random_data(rng, case.dtype, shape)
        operands = {key: random_operand(rng, key, size) for key, size in case.operands.items()}
        result = plan(case.view(data), out=case.out(), operands=operands)
        expected = case.reference(data, **operands)
        assert result.dtype == expected.dtype
        bits = f"u{result.itemsize}"
        np.testing.assert_array_equal(result.view(bits), expected.view(bits), strict=True)


def test_the_blocks_are_a_case_file(tmp_path: Path) -> None:
    cases = tmp_path / "recipes.txt"
    cases.write_text(CASE_FILE)
    # The command parses every line before it applies the filter.
    command = ["reaxis", "cache", "warm", cases, "--filter", "split_heads"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
