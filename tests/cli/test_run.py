"""`reaxis run`, against NumPy."""

from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
import pytest
from arrays import BACKENDS, Array, assert_same, random_bits
from command import Command, saved, with_header
from numpy.typing import DTypeLike

FILES = ("-i", "in.npy", "-o", "out.npy")


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("permute(2,0,1)", lambda x: x.transpose(2, 0, 1)),
        ("flip(0,-1) transpose(0,1)", lambda x: x[::-1, :, ::-1].swapaxes(0, 1)),
        ("transpose() reshape(20,18,33) transpose()", lambda x: x.T.reshape(20, 18, 33).T),
        ("rearrange('a (b c) d -> (d b) a c', b=3)",
         lambda x: x.reshape(20, 3, 6, 33).transpose(3, 1, 0, 2).reshape(99, 20, 6)),
    ],
)  # fmt: skip
def test_steps_and_their_inverse(
    reaxis: Command, backend: str, steps: str, expected: Callable[[Array], Array]
) -> None:
    x = random_bits((20, 18, 33), "f4")
    y = reaxis.run(steps, x, "--backend", backend)
    assert_same(y, expected(x))
    assert_same(reaxis.run(f"f32[20,18,33] {steps}", y, "--inverse", "--backend", backend), x)


@pytest.mark.filterwarnings("ignore:Stored array in format")
@pytest.mark.parametrize(
    "dtype",
    [
        *["?", "i1", "<u2", ">i4", "<f2", ">f8", "c8", ">c16", "g", "G"],
        *["S5", "U3", ">U2", "V3", "M8[ns]", ">m8[25s]"],
        [("x", "<f4"), ("it's", ">i2", (2, 3)), ("nested", [("a", "u1"), ("b", "S2")])],
        np.dtype([("a", "u1"), ("b", "f8")], align=True),
        [(("title", "name"), "i4"), ("größe", "u1")],
        [("温度", "f4")],
        [(f"a_rather_long_name_for_field_{index}", "u1") for index in range(2000)],
    ],
    ids=lambda dtype: str(dtype)[:24],
)
def test_any_fixed_size_dtype(reaxis: Command, dtype: DTypeLike) -> None:
    x = random_bits((3, 4, 5), dtype)
    (reaxis.folder / "in.npy").write_bytes(saved(x.view(f"V{x.itemsize}").copy().view(dtype)))
    assert_same(reaxis.run("flip(1) permute(2,0,1)", None), x[:, ::-1].transpose(2, 0, 1))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_versions_and_orders(reaxis: Command, version: tuple[int, int], order: Any) -> None:
    x = random_bits((4, 5, 6), "i2").copy(order)
    (reaxis.folder / "in.npy").write_bytes(saved(x, version))
    assert_same(reaxis.run("i16[4,?,6] permute(1,2,0)", None), x.transpose(1, 2, 0))
    assert_same(reaxis.run("i16[6,?,5] permute(1,2,0)", None, "--inverse"), x.transpose(2, 0, 1))


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (1,), (1,) * 64])
def test_degenerate_shapes(reaxis: Command, shape: tuple[int, ...]) -> None:
    x = np.full(shape, 7.0)
    assert_same(reaxis.run("transpose()", x), x.T)


def test_header_of_python_2(reaxis: Command) -> None:
    header = '{"shape": (2L, 3L), u\'descr\': "|u1", "fortran_order":False}\n'
    (reaxis.folder / "in.npy").write_bytes(with_header(header, bytes(range(6))))
    assert reaxis.run("transpose()", None).tolist() == [[0, 3], [1, 4], [2, 5]]


@pytest.mark.parametrize("order", ["<", ">"])
def test_arithmetic_in_either_byte_order(reaxis: Command, order: str) -> None:
    x = np.arange(-300, 300).reshape(20, 30).astype(f"{order}i2", order="F")
    assert_same(reaxis.run("transpose() cast(f32) scale(0.5)", x), x.T.astype("f4") / 2)
    z = (x + 1j * x[::-1]).astype(f"{order}c8")
    assert_same(reaxis.run("transpose() conj()", z), z.T.astype("c8").conj())


def test_bfloat16_is_two_raw_bytes(reaxis: Command) -> None:
    x = np.linspace(-3, 3, 24, dtype="f4").reshape(4, 6)
    y = reaxis.run("transpose() cast(bf16)", x).view(ml_dtypes.bfloat16)
    assert_same(y, x.T.astype(ml_dtypes.bfloat16))
    assert_same(reaxis.run("bf16[6,4] cast(f32)", y), y.astype("f4"))


def test_adjoint(reaxis: Command) -> None:
    gradient = np.arange(24, dtype="f2").reshape(4, 2, 3)
    found = reaxis.run("f32[2,3,4] permute(2,0,1) cast(f16) scale(2)", gradient, "--adjoint")
    assert_same(found, 2 * gradient.transpose(1, 2, 0).astype("f4"))


def test_large_array_on_threads_over_its_own_file(reaxis: Command) -> None:
    x = random_bits((1500, 1100), "u4")
    np.save(reaxis.folder / "in.npy", x)
    reaxis("run", "transpose()", "-i", "in.npy", "-o", "in.npy", "--threads", "2")
    assert_same(np.load(reaxis.folder / "in.npy"), x.T)


def test_second_process_needs_no_compiler(reaxis: Command) -> None:
    np.save(reaxis.folder / "in.npy", random_bits((40, 50), "f4"))
    command = ("run", "transpose()", *FILES, "--backend", "mlir", "--verbose")
    assert "compiled now" in reaxis(*command).stderr
    reaxis.environment["REAXIS_WORKER"] = str(reaxis.folder / "absent")
    assert "from the disk cache" in reaxis(*command).stderr
    assert "absent" in reaxis("run", "flip(1)", *FILES, "--backend", "mlir", status=1).stderr


GOOD = saved(np.zeros((2, 3, 4), "f4"))
HEADER = "{{'descr': {}, 'fortran_order': False, 'shape': {}}}"


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "truncated"),
        (GOOD[:40], "truncated"),
        (GOOD[:-1], "truncated"),
        (b"1,2,3\n4,5,6\n", "not a .npy file"),
        (b"PK\x03\x04", ".npz"),
        (GOOD[:6] + b"\x04" + GOOD[7:], "version 4.0"),
        (saved(np.array([None, "a"])), "Python objects"),
        (saved(np.zeros(2, [("a", "O")])), "Python objects"),
        (with_header(" " * (2 << 20)), "1 MiB"),
        (with_header("[" * 100_000), "nests"),
        (with_header("{'descr': '<f4'}"), "fortran_order"),
        (with_header(HEADER.format("'<q4'", "()")), "'q4'"),
        (with_header(HEADER.format("'<f4'", "(-1,)")), "-1"),
        (with_header(HEADER.format("'<f4'", (1 << 40, 1 << 40))), "overflow"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file_leaves_the_output_whole(reaxis: Command, contents: bytes, cause: str) -> None:
    (reaxis.folder / "in.npy").write_bytes(contents)
    (reaxis.folder / "out.npy").write_bytes(GOOD)
    message = reaxis.refusal("run", "transpose()", *FILES)
    assert "in.npy" in message
    assert cause in message
    assert (reaxis.folder / "out.npy").read_bytes() == GOOD


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["flip(3)"], "axis 3"),
        ([""], "empty"),
        (["i32[2,3,4] flip(0)"], "holds f32[2,3,4]"),
        (["f32[2,3,5] flip(0)"], "[2,3,4]"),
        (["f32[2,3,4]{4,8,24} flip(0)"], "strides"),
        (["flip(0)", "--inverse"], "type"),
        (["f32[2,3,4] scale(2)", "--inverse"], "arithmetic"),
        (["i32[2,3,4] flip(0)", "--adjoint"], "no gradient"),
        (["flip(0)", "--inverse", "--adjoint"], "excludes"),
        (["flip(0)", "--backend", "gpu"], "gpu"),
        (["flip(0)", "--threads", "-1"], "--threads"),
    ],
)
def test_bad_request(reaxis: Command, arguments: list[str], cause: str) -> None:
    (reaxis.folder / "in.npy").write_bytes(GOOD)
    assert cause in reaxis.refusal("run", *arguments, *FILES)
    assert not (reaxis.folder / "out.npy").exists()


def test_missing_input_and_unwritable_output(reaxis: Command) -> None:
    assert "No such file" in reaxis.refusal("run", "flip(0)", *FILES)
    (reaxis.folder / "in.npy").write_bytes(GOOD)
    result = reaxis("run", "flip(0)", "-i", "in.npy", "-o", "absent/out.npy", status=1)
    assert "absent/out.npy" in result.stderr


def test_an_operand_comes_from_a_file(reaxis: Command) -> None:
    x, divisors = np.arange(12, dtype="f4").reshape(3, 4), np.array([1, 3, 7])
    np.save(reaxis.folder / "s.npy", divisors)
    y = reaxis.run("divide($s, axis=0) pad((0,0),(1,0), value=9)", x, "--operand", "s=s.npy")
    assert_same(y, np.pad(x / divisors[:, None].astype("f4"), ((0, 0), (1, 0)), constant_values=9))


def test_in_place(reaxis: Command) -> None:
    x = random_bits((37, 50), "f4")
    assert_same(reaxis.run("roll(3, axis=0) transpose()", x, "--in-place"), np.roll(x, 3, 0).T)


def test_4_bit_elements_stay_packed(reaxis: Command) -> None:
    y = reaxis.run("u4[2,4] transpose()", np.array([0x10, 0x32, 0x54, 0x76], "u1"))
    assert_same(y, np.array([0x40, 0x51, 0x62, 0x73], "u1"))
