"""`reaxis run` on safetensors files, which the official library writes and reads here."""

import json
import os
import pty
import subprocess
from typing import Any

import numpy as np
import pytest
from command import Command
from memory import peak_private_bytes
from safetensors import deserialize, safe_open
from safetensors.numpy import load_file, save, save_file

RANDOM = np.random.default_rng(7)
TENSORS = {
    "h.0.weight": RANDOM.normal(size=(6, 10)).astype("f4"),
    "h.1.weight": RANDOM.normal(size=(3, 5)).astype("f2"),
    "h.1.bias": RANDOM.normal(size=5),
    'ü "quoted" [0]': np.arange(3, dtype="u1"),
    "empty.weight": np.zeros((0, 4), "i8"),
    "step": np.array(5, "i4"),
}
METADATA = {"format": "pt", "note": 'a "b"\n\u2603'}
FILES = ("-i", "in.safetensors", "-o", "out.safetensors")


def repack(reaxis: Command, rules: str | bytes, *options: str) -> dict[str, Any]:
    save_file(TENSORS, reaxis.folder / "in.safetensors", METADATA)
    (reaxis.folder / "rules").write_bytes(rules if isinstance(rules, bytes) else rules.encode())
    assert reaxis("run", "rules", *FILES, *options).stderr == ""
    with safe_open(reaxis.folder / "out.safetensors", "np") as result:
        assert result.metadata() == METADATA
    return load_file(reaxis.folder / "out.safetensors")


def assert_changes(result: dict[str, Any], changes: dict[str, Any]) -> None:
    assert result.keys() == TENSORS.keys()
    for name, expected in (TENSORS | changes).items():
        np.testing.assert_array_equal(result[name], expected, name, strict=True)


def file_of(header: Any, data: bytes = b"") -> bytes:
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def entry(dtype: Any, shape: Any, *offsets: Any) -> dict[str, Any]:
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


@pytest.mark.parametrize(
    "rules",
    [
        "h.[0].weight f32[?,10] flip(0) cast(f64)\n*.weight transpose()\n",
        "\ufeff# Mine\r\n\r\n h.0.*\tFLIP(0) Cast(F64) # first\r\n*weight  transpose()",
        "\"h.0.weight\": flip(0) cast(f64)\r'*.weight' = transpose()\r",
    ],
    ids=["clean", "windows", "punctuated"],
)
def test_the_first_rule_that_matches_is_followed(reaxis: Command, rules: str) -> None:
    changes = {name: TENSORS[name].T for name in ("h.1.weight", "empty.weight")}
    changes["h.0.weight"] = TENSORS["h.0.weight"][::-1].astype("f8")
    assert_changes(repack(reaxis, rules), changes)

    written = (reaxis.folder / "out.safetensors").read_bytes()
    length = int.from_bytes(written[:8], "little")
    for name, stored in json.loads(written[8 : 8 + length]).items():
        if name != "__metadata__":
            width = (TENSORS | changes)[name].itemsize
            assert (8 + length + stored["data_offsets"][0]) % width == 0


def test_options_apply_to_each_rule(reaxis: Command) -> None:
    weight, scales = TENSORS["h.0.weight"], np.arange(6.0)
    np.save(reaxis.folder / "s.npy", scales)
    result = repack(reaxis, "h.0.* scale($s, axis=0)\nstep offset(2)", "--operand", "s=s.npy")
    scaled = weight * scales.astype("f4")[:, None]
    assert_changes(result, {"h.0.weight": scaled, "step": np.array(7, "i4")})
    arguments = "-i", "in.safetensors", "-o", "-", "--operand", "s=s.npy"
    assert "has shape [6], but" in reaxis.refusal("run", "h.0.* scale($s, axis=1)", *arguments)
    assert "no effect" in reaxis("run", "other scale($s)", *FILES, *arguments[-2:]).stderr
    name = 'ü "quoted" [0]'
    assert_changes(repack(reaxis, f"'{name}' flip(0)"), {name: TENSORS[name][::-1]})
    for option in ("--inverse", "--in-place"):
        shape = "10,6" if option == "--inverse" else "6,10"
        result = repack(reaxis, f"h.0.* f32[{shape}] transpose()", option)
        assert_changes(result, {"h.0.weight": weight.T})


def test_rules_on_the_command_line_pipes_and_one_file(reaxis: Command) -> None:
    path = reaxis.folder / "model.safetensors"
    save_file(TENSORS, path)
    reaxis.shell("cat model.* | reaxis run 'h.0.* transpose()' -i - -o - | cat > piped")
    assert_changes(load_file(reaxis.folder / "piped"), {"h.0.weight": TENSORS["h.0.weight"].T})
    # With a second name, the file is written over while it is the input.
    os.link(path, reaxis.folder / "link")
    reaxis("run", "h.0.* cast(f64)", "-i", path.name, "-o", path.name)
    assert_changes(
        load_file(reaxis.folder / "link"), {"h.0.weight": TENSORS["h.0.weight"].astype("f8")}
    )


def test_narrow_and_unknown_dtypes(reaxis: Command) -> None:
    header = {
        "scales": entry("F8_E8M0", [2, 2], 0, 4),
        "fp4": entry("F4", [2, 2], 4, 6),
        "packed": entry("U8", [2], 6, 8),
        "wide": entry("BF16", [2], 8, 12),
        "six": entry("F6_E2M3", [4], 12, 15),
    }
    data = bytes([1, 2, 3, 4, 0x21, 0x43, 0x21, 0x43, 0x80, 0x3F, 0, 0xC0, 7, 8, 9])
    (reaxis.folder / "in.safetensors").write_bytes(file_of(header, data))
    rules = "scales transpose()\nfp4 transpose()\npacked u4[2,2] flip(1)\nwide cast(f8e4m3fn)"
    reaxis("run", rules, *FILES)
    result = deserialize((reaxis.folder / "out.safetensors").read_bytes())
    assert {name: (t["dtype"], t["shape"], bytes(t["data"])) for name, t in result} == {
        "scales": ("F8_E8M0", [2, 2], bytes([1, 3, 2, 4])),
        "fp4": ("F4", [2, 2], bytes([0x31, 0x42])),
        "packed": ("U8", [2, 1], bytes([0x12, 0x34])),
        "wide": ("F8_E4M3", [2], bytes([0x38, 0xC0])),
        "six": ("F6_E2M3", [4], bytes([7, 8, 9])),
    }
    assert "cannot be read as u8" in reaxis.refusal("run", "scales u8[2,2] cast(f32)", *FILES)
    reaxis("run", "fp4 reshape(4,1)", *FILES)
    flat = dict(deserialize((reaxis.folder / "out.safetensors").read_bytes()))["fp4"]
    assert (flat["dtype"], flat["shape"]) == ("U8", [2])
    assert "no type for the dtype 'F6_E2M3'" in reaxis.refusal("run", "six flip()", *FILES)


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("transpose()", "RULES:1: expected a tensor's name"),
        ("permute(1, 0)", "RULES:1: expected a tensor's name"),
        ("step flip()\n*.weight permute(2,0,1)", "RULES:2: for '"),
        ("h.1.weight f32[3,5] flip(0)", "'h.1.weight', which is 'F16': the tensor holds"),
        ("f32[6,10] transpose()", "RULES:1: expected a tensor's name"),
        ("h.0.weight i4[480] flip(0)", "cannot be read as i4"),
        ("h.0.weight cast(f64) bitcast(c128)", "no dtype for c128"),
        ("h.0.weight scale($s)", "--operand s=FILE.npy"),
        ("missing.txt", "cannot read missing.txt"),
        ("# none()", "holds no rules"),
    ],
)
def test_a_bad_rule_is_named_and_nothing_is_written(
    reaxis: Command, rules: str, cause: str
) -> None:
    save_file(TENSORS, reaxis.folder / "in.safetensors")
    assert cause in reaxis.refusal("run", rules, *FILES)
    assert not list(reaxis.folder.glob("*out*"))


def test_a_rule_with_no_effect_draws_a_warning(reaxis: Command) -> None:
    save_file(TENSORS, reaxis.folder / "in.safetensors")
    warnings = reaxis("run", "h.* flip()\nh.0.* flip()\nH.* flip()", *FILES).stderr.splitlines()
    assert [line.split(": ")[2] for line in warnings] == ["RULES:2", "RULES:3"]


WHOLE = save({"a": np.zeros((4, 4), "f4")})


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "truncated"),
        (WHOLE[:20], "truncated"),
        (WHOLE[:-1], "truncated"),
        (WHOLE + b"x", "more follows"),
        (b"version https://git-lfs", "not a safetensors file"),
        ((1 << 62).to_bytes(8, "little") + b"{}", "limit of 32 MiB"),
        (file_of(b'{"a":'), "not JSON"),
        (file_of(b'{"\xff":1}'), "not JSON"),
        (file_of(b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}"), "needs a 'dtype'"),
        (file_of({"__metadata__": {"a": 1}}), "names to strings"),
        (file_of({"a": entry("U8", [-1], 0, 1)}, b"x"), "'shape' as a list of counts"),
        (file_of({"a": entry("U8", [1], 1, 0)}, b"x"), "a start and an end"),
        (file_of({"a": entry("F32", [2], 0, 4)}, b"xxxx"), "not the size of F32"),
        (file_of({"a": entry("U8", [1 << 32] * 2, 0, 0)}), "not the size of U8"),
        (file_of({"a": entry("U8", [1], 1, 2)}, b"xx"), "leaves a gap"),
        (file_of({"a": entry("U8", [2], 0, 2), "b": entry("U8", [1], 1, 2)}, b"xx"), "overlaps"),
        (file_of({"a": entry("U8", [1 << 50], 0, 1 << 50)}), "truncated"),
    ],
    ids=range(17),
)
def test_a_bad_file_leaves_the_output_alone(reaxis: Command, contents: bytes, cause: str) -> None:
    (reaxis.folder / "in.safetensors").write_bytes(contents)
    (reaxis.folder / "out.safetensors").write_text("old")
    message = reaxis.refusal("run", "* flip()", *FILES)
    assert "in.safetensors" in message
    assert cause in message
    assert (reaxis.folder / "out.safetensors").read_text() == "old"


def test_a_terminal_shows_progress(reaxis: Command) -> None:
    save_file(TENSORS, reaxis.folder / "in.safetensors")
    reader, terminal = pty.openpty()
    command = ["reaxis", "run", "h.* flip()", *FILES]
    subprocess.run(command, cwd=reaxis.folder, env=reaxis.environment, stderr=terminal, check=True)
    shown = b""
    while b"100%" not in shown:
        shown += os.read(reader, 4096)
    assert b"] 0% of " in shown
    assert b"[" + b"#" * 40 + b"] 100%" in shown


@pytest.mark.parametrize("extension", ["safetensors", "npy", "raw"])
def test_a_large_file_takes_no_private_copy(reaxis: Command, extension: str) -> None:
    def run(rows: int) -> int:
        x = np.arange(rows * 4099, dtype="i4").reshape(rows, -1)
        source, result = (reaxis.folder / f"{name}.{extension}" for name in ("in", "out"))
        if extension == "safetensors":
            save_file({"before": x[0].astype("i8"), "x": x, "after": x[0].astype("u1")}, source)
        else:
            np.save(source, x) if extension == "npy" else x.tofile(source)
        request = "x " * (extension == "safetensors") + "i32[?,4099] transpose()"
        command = ["reaxis", "run", request, "-i", source.name, "-o", result.name]
        peak = peak_private_bytes(command, reaxis.folder, reaxis.environment)
        if extension == "safetensors":
            tensors = load_file(result)
            assert np.array_equal(tensors["after"], x[0].astype("u1"))
            assert np.array_equal(tensors["x"], x.T)
        else:
            moved = np.load(result) if extension == "npy" else np.fromfile(result, "i4")
            assert np.array_equal(moved.reshape(4099, -1), x.T)
        return peak

    assert run(4000) - run(1) < 32 << 20
