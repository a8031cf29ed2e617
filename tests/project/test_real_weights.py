"""GPT-2's weights from Hugging Face, with every matrix transposed."""

import os
import time
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from memory import peak_private_bytes
from safetensors import safe_open


def test_every_matrix_of_gpt2_is_transposed(tmp_path: Path) -> None:
    source = hf_hub_download("openai-community/gpt2", "model.safetensors")
    (tmp_path / "rules.txt").write_text("*.weight transpose()\n")
    command = ["reaxis", "run", "rules.txt", "-i", source, "-o", "out.safetensors"]
    start = time.monotonic()
    peak = peak_private_bytes(command, tmp_path, dict(os.environ))
    print(f"{time.monotonic() - start:.1f} s, {peak >> 20} MiB of private memory")

    output = tmp_path / "out.safetensors"
    largest = matrices = 0
    with safe_open(source, "np") as before, safe_open(output, "np") as after:
        assert (after.keys(), after.metadata()) == (before.keys(), before.metadata())
        for name in list(before.keys()):
            tensor = before.get_tensor(name)
            largest, matrices = max(largest, tensor.nbytes), matrices + (tensor.ndim == 2)
            expected = tensor.T if tensor.ndim == 2 else tensor
            np.testing.assert_array_equal(after.get_tensor(name), expected, name, strict=True)
    output.unlink()
    assert matrices == 50
    assert 0 < peak <= largest + (64 << 20)
