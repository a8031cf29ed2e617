"""No argument is dropped in silence."""

import shlex

import numpy as np
import pytest
from command import Command

RUN = "run 'transpose()' -i x.npy -o y.npy"
EXPLAIN = "explain 'f32[8,8] transpose()'"
BENCH = "bench --time 0.001 --backend generic"


@pytest.fixture(autouse=True)
def files(reaxis: Command) -> None:
    np.save(reaxis.folder / "x.npy", np.zeros((8, 8), "f4"))
    np.save(reaxis.folder / "none.npy", np.zeros((0, 8), "f4"))
    (reaxis.folder / "cases.txt").write_text("one u8[?,8] flip(0)\ntwo u8[?,?] flip(0)\n")


@pytest.mark.parametrize(
    ("line", "unused"),
    [
        (f"{BENCH} 'f32[?,8] transpose()' --extents 4,5,6", "5,6"),
        (f"{BENCH} 'f32[4,8] transpose()' --extents 4", "--extents"),
        (f"{BENCH} cases.txt --extents 4,5 --filter one", "--extents"),
        (f"{BENCH} 'f32[4,8] transpose()' --seed 1", "--seed"),
        (f"{BENCH} 'f32[4,8] transpose()' --no-generic", "--no-generic"),
        (f"{BENCH} 'f32[4,8] transpose()' --ignore-tuning", "--ignore-tuning"),
        (f"{BENCH} 'f32[4,8] transpose()' --filter ''", "--filter"),
        ("tune 'f32[4,8] transpose()' --budget 0.001 --backend mlir --seed 3", "--seed"),
        (f"{RUN} --schedule ''", "--schedule"),
        (f"{RUN} --schedule 'tile(2,2)' --ignore-tuning", "--ignore-tuning"),
        (f"{RUN} --schedule 'tile(2,2)' --mode cache-only", "--schedule"),
        ("run 'transpose()' -i none.npy -o y.npy --schedule 'tile(2,2)'", "--schedule"),
        (f"{EXPLAIN} --backend generic --schedule 'tile(2,2)'", "--schedule"),
        (f"{EXPLAIN} --stage mlir --target aarch64", "--target"),
        (f"{EXPLAIN} --stage mlir --schedule 'tile(2,2)'", "--schedule"),
        (f"{EXPLAIN} --stage problem --backend mlir", "--backend"),
        (f"{EXPLAIN} --stage problem --ignore-tuning", "--ignore-tuning"),
        ("replay kernel.mlir --request 'f32[8,8] transpose()' --time 0 --extents 3", "--extents"),
        ("replay kernel.mlir --request 'f32[8,8] transpose()' --time 0 --function f", "--function"),
        ("replay kernel.mlir --request 'f32[8,8] transpose()' --time 0 -o ''", "--output"),
    ],
)
def test_argument_without_effect_draws_a_warning(reaxis: Command, line: str, unused: str) -> None:
    if line.startswith("replay"):
        reaxis.shell(f"reaxis {EXPLAIN} --stage mlir-buffer > kernel.mlir")
    (warning,) = reaxis(*shlex.split(line)).stderr.splitlines()[:1]
    assert warning.startswith("reaxis: warning: ")
    assert unused in warning


@pytest.mark.parametrize(
    "line",
    [
        f"{BENCH} cases.txt --extents 4,5",
        f"{RUN} --schedule 'tile(2,2)' --threads 1",
        f"{RUN} --ignore-tuning",
        f"{EXPLAIN} --stage mlir",
        f"{EXPLAIN} --stage schedule --target aarch64 --backend mlir --ignore-tuning",
    ],
)
def test_arguments_with_effect_draw_none(reaxis: Command, line: str) -> None:
    assert not reaxis(*shlex.split(line)).stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{RUN} -i none.npy", "--input"),
        (f"{RUN} 'flip(0)'", "flip(0)"),
        (f"{RUN} -- more", "more"),
        (f"{RUN} --threads ''", "--threads"),
        ("run 'transpose()' -i x.npy -o ''", "empty"),
        (f"{RUN} --backend generic --schedule 'tile(2,2)'", "schedule"),
        (f"{EXPLAIN} --stage asm --stage llvm", "--stage"),
        (f"{EXPLAIN} cache list", "cache"),
        (f"{EXPLAIN} explain", "explain"),
        ("cache list clear", "clear"),
        ("cache list list", "list"),
        (f"{BENCH} cases.txt cases.txt --extents 4,5", "cases.txt"),
        (f"{BENCH} cases.txt --random 1", "--random"),
    ],
)
def test_argument_that_cannot_apply_is_refused(reaxis: Command, line: str, cause: str) -> None:
    assert cause in reaxis.refusal(*shlex.split(line))
