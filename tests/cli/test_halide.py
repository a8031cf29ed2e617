"""The Halide back end from the command line, in builds with and without it."""

import os
import re
import shutil
from pathlib import Path

import pytest
from arrays import BACKENDS
from command import Command

TRANSPOSE = "f32[70,96] transpose()"

needs_halide = pytest.mark.skipif("halide" not in BACKENDS, reason="this build has no Halide")


@needs_halide
def test_explain_prints_halide_code(reaxis: Command) -> None:
    code = reaxis("explain", TRANSPOSE, "--stage", "halide").stdout
    for part in ("dst(i1, i0) = input(i0, i1);", ".vectorize(", "produce dst"):
        assert part in code
    refusal = reaxis.refusal("explain", TRANSPOSE, "--stage", "halide", "--backend", "mlir")
    assert "for the back end mlir" in refusal


@needs_halide
def test_a_schedule_is_declined_with_the_reason(reaxis: Command) -> None:
    options = ("--schedule", "tile(8,16) stores(staged)", "--time", "0.001")
    message = reaxis("bench", TRANSPOSE, "--backend", "halide", *options, status=2).stderr
    assert "declines" in message
    assert "stores(staged)" in message
    assert reaxis.json("bench", TRANSPOSE, *options)["cases"][0]["tier"] == "mlir"


@needs_halide
def test_a_tuning_record_for_halide_serves_auto(reaxis: Command) -> None:
    reaxis("tune", TRANSPOSE, "--backend", "halide", "--budget", "0.5")
    assert reaxis.json("bench", TRANSPOSE, "--time", "0.001")["cases"][0]["tier"] == "halide"


@needs_halide
def test_explain_picks_the_record_that_plans_pick(reaxis: Command) -> None:
    for backend in ("mlir", "halide"):
        reaxis("tune", TRANSPOSE, "--backend", backend, "--budget", "0.001")
    for record in (reaxis.folder / "cache").glob("*.tuning"):
        if "backend: mlir" in (text := record.read_text()):
            record.write_text(re.sub("schedule: .*", "schedule: tile(3,2)", text))
            os.utime(record, (0, 0))
    assert "tile(3,2)" in reaxis.json("bench", TRANSPOSE, "--time", "0.001")["cases"][0]["schedule"]
    assert "tile(3,2)" in reaxis("explain", TRANSPOSE, "--stage", "schedule").stdout


def test_an_installation_without_halide_says_so(reaxis: Command, tmp_path: Path) -> None:
    build = Path(shutil.which("reaxis") or "").parent.parent
    (tmp_path / "lib").mkdir()
    shutil.copy((build / "lib" / "libreaxis_compiler.so").resolve(), tmp_path / "lib")
    reaxis.environment["LD_LIBRARY_PATH"] = str(tmp_path / "lib")
    for command in ("bench", "explain"):
        result = reaxis(command, TRANSPOSE, "--backend", "halide", status=1)
        assert "no Halide back end" in result.stderr
    reaxis("tune", TRANSPOSE, "--budget", "0.2")
    assert reaxis.json("bench", TRANSPOSE, "--time", "0.001")["cases"][0]["tier"] == "mlir"
