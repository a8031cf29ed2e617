"""`reaxis run` on raw binary, and how it tells the formats apart."""

import numpy as np
import pytest
from command import Command, saved
from safetensors.numpy import load, save

X = np.arange(24, dtype="i2").reshape(12, 2)


@pytest.mark.parametrize("name", ["in.raw", "in.BIN", "in.pcm"])
@pytest.mark.parametrize("shape", ["12,2", "?,2", "3*?,2"])
def test_a_type_is_all_that_it_needs(reaxis: Command, name: str, shape: str) -> None:
    X.tofile(reaxis.folder / name)
    reaxis("run", f"i16[{shape}] transpose()", "-i", name, "-o", "out.pcm")
    assert (reaxis.folder / "out.pcm").read_bytes() == X.T.tobytes()


def test_to_and_from_npy(reaxis: Command) -> None:
    X.tofile(reaxis.folder / "in.raw")
    reaxis("run", "i16[2,?] transpose()", "--inverse", "-i", "in.raw", "-o", "out.npy")
    np.testing.assert_array_equal(np.load(reaxis.folder / "out.npy"), X.T, strict=True)
    result = reaxis.shell("reaxis run 'flip(0)' -i out.npy -o - --to raw")
    assert result.stdout == X.T[::-1].tobytes()
    result = reaxis.shell("cat in.raw | reaxis run 'u4[?,2] flip(1)' -i - -o -")
    assert result.stdout == bytes((byte >> 4 | byte << 4) & 255 for byte in X.tobytes())


def test_npy_stays_npy_under_any_name(reaxis: Command) -> None:
    (reaxis.folder / "in.bin").write_bytes(saved(X))
    result = reaxis("run", "i16[12,2] transpose()", "-i", "in.bin", "-o", "out.bin")
    assert "--to raw" in result.stderr
    np.testing.assert_array_equal(np.load(reaxis.folder / "out.bin"), X.T)
    reaxis("run", "u8[?] flip(0)", "-i", "in.bin", "-o", "out.bin", "--from", "raw")
    assert (reaxis.folder / "out.bin").read_bytes() == saved(X)[::-1]


@pytest.mark.parametrize(
    ("request_text", "files", "cause"),
    [
        ("transpose()", "in.raw out", "start the request with its type"),
        ("i16[12,3] flip()", "in.raw out", "has 48 bytes and not 72"),
        ("i16[11,2] flip()", "in.raw out", "has 48 bytes and not 44"),
        ("i16[?,5] flip()", "in.raw out", "not a multiple of 10"),
        ("i16[?,?] flip()", "in.raw out", "only one '?'"),
        ("u8[5] flip()", "/dev/zero out", "at least 6 bytes and not 5"),
        ("i16[24] flip()", "in.raw out.safetensors", "cannot write safetensors from raw"),
    ],
)
def test_refusals(reaxis: Command, request_text: str, files: str, cause: str) -> None:
    X.tofile(reaxis.folder / "in.raw")
    source, result = files.split()
    assert cause in reaxis.refusal("run", request_text, "-i", source, "-o", result)
    assert not (reaxis.folder / result).exists()


def test_raw_output_is_little_endian(reaxis: Command) -> None:
    np.save(reaxis.folder / "in.npy", X.astype(">c8"))
    for request in ("transpose()", "bytes8[12,2] transpose()"):
        result = reaxis.shell(f"reaxis run '{request}' -i in.npy -o - --to raw")
        assert result.stdout == X.T.astype("<c8").tobytes()


def test_the_request_tells_raw_binary_from_safetensors(reaxis: Command) -> None:
    contents = save({"w": X})
    (reaxis.folder / "in.bin").write_bytes(contents)
    assert reaxis.shell("reaxis run 'u8[?] flip(0)' -i - -o - < in.bin").stdout == contents[::-1]
    result = reaxis.shell("reaxis run '[wx] i16[?,2] flip(0)' -i in.bin -o -")
    np.testing.assert_array_equal(load(result.stdout)["w"], X[::-1])
