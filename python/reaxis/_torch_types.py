"""PyTorch's dtypes as the element types of a request."""

import torch

# Each with its name in request text, and its REAXIS_KIND. Any other moves as bytes.
_NUMBERS = {
    torch.bool: ("bool", 1),
    **{getattr(torch, f"int{bits}"): (f"i{bits}", 2) for bits in (8, 16, 32, 64)},
    **{getattr(torch, f"uint{bits}"): (f"u{bits}", 3) for bits in (8, 16, 32, 64)},
    **{getattr(torch, f"float{bits}"): (f"f{bits}", 4) for bits in (16, 32, 64)},
    torch.bfloat16: ("bf16", 5),
    torch.complex64: ("c64", 6),
    torch.complex128: ("c128", 6),
    torch.float8_e4m3fn: ("f8e4m3fn", 7),
    torch.float8_e5m2: ("f8e5m2", 8),
}


def name_of(dtype: torch.dtype) -> str:
    return _NUMBERS[dtype][0] if dtype in _NUMBERS else f"bytes{dtype.itemsize}"


def code_of(dtype: torch.dtype) -> int:
    """As a `reaxis_dtype`."""
    return dtype.itemsize << 8 | (_NUMBERS[dtype][1] if dtype in _NUMBERS else 0)


BY_NAME: dict[str, torch.dtype] = {name_of(dtype): dtype for dtype in _NUMBERS}
BY_CODE: dict[int, torch.dtype] = {code_of(dtype): dtype for dtype in _NUMBERS}


def result_dtype(code: int, source: torch.dtype) -> torch.dtype:
    if code == code_of(source):
        return source
    if code not in BY_CODE:
        raise TypeError("PyTorch has no dtype for the result")
    return BY_CODE[code]
