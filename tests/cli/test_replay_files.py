"""`reaxis replay` treats its files as `reaxis run` does."""

import numpy as np
import pytest
from command import Command, saved

X = np.arange(6, dtype="f4").reshape(2, 3)
REPLAY = "reaxis replay --request 'f32[2,3] transpose()' --time 0.001"


@pytest.fixture(autouse=True)
def files(reaxis: Command) -> None:
    np.save(reaxis.folder / "x.npy", X)
    reaxis.shell("reaxis explain 'f32[2,3] transpose()' --stage mlir-buffer > kernel.mlir")


def test_standard_output_holds_only_the_array(reaxis: Command) -> None:
    result = reaxis.shell(f"{REPLAY} kernel.mlir -i - -o - < x.npy")
    assert result.stdout == saved(X.T.copy())
    assert b"right" in result.stderr


@pytest.mark.parametrize("stage", ["mlir", "mlir-buffer", "llvm"])
def test_large_file_of_ir(reaxis: Command, stage: str) -> None:
    text = reaxis("explain", "f32[2,3] transpose()", "--stage", stage).stdout
    (reaxis.folder / "large").write_text(text + "\n" * 100_000)
    assert b"right" in reaxis.shell(f"{REPLAY} - < large").stdout


@pytest.mark.parametrize("reader", [REPLAY, f"{REPLAY} kernel.mlir -i"])
@pytest.mark.parametrize("source", ["cat /dev/zero", "yes", "yes 1.5,2.5"])
def test_junk_is_refused_from_its_start(reaxis: Command, reader: str, source: str) -> None:
    assert b"standard input: this is not" in reaxis.shell(f"{source} | {reader} -", status=2).stderr


def test_tile_without_effect_draws_a_warning(reaxis: Command) -> None:
    assert b"warning: --tile" in reaxis.shell(f"{REPLAY} kernel.mlir --tile 8").stderr


def test_two_results_cannot_share_a_file(reaxis: Command) -> None:
    (reaxis.folder / "two.mlir").write_text("""
        func.func @two(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
          %a = arith.addf %x, %x : tensor<4xf32>
          %b = arith.mulf %x, %x : tensor<4xf32>
          return %a, %b : tensor<4xf32>, tensor<4xf32>
        }""")
    assert "two outputs" in reaxis("replay", "two.mlir", "-o", "y.npy,./y.npy", status=2).stderr
    assert not (reaxis.folder / "y.npy").exists()
