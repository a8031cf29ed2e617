"""`pip install git+file://...`, and the wheel for other machines."""

import email
import platform
import re
import zipfile
from pathlib import Path

import pytest

from .machine import LLVM, PYTHON, SOURCE, VERSION, Machine

# As deep in the sources as build/release, so that ccache serves both.
BUILD_FOLDER = "--config-settings=build-dir=build/wheel"


@pytest.fixture(scope="module")
def wheel(machine: Machine) -> Path:
    """Also installs into `from_git`. Given a commit, pip keeps its wheel and so builds once."""
    url = machine.publish()
    commit = machine.run("git", "-C", "repository", "rev-parse", "HEAD").strip()
    source = f"git+{url}@{commit}"
    machine.run(machine.make_venv("from_git") / "pip", "install", BUILD_FOLDER, source)
    machine.run("repository/tools/dev/wheel.sh", PYTHON, source, "dist", BUILD_FOLDER)
    machine.unpublish()
    (wheel,) = (machine.folder / "dist").iterdir()
    print(wheel.name, wheel.stat().st_size, "bytes")
    return wheel


@pytest.fixture(scope="module")
def programs(machine: Machine, wheel: Path) -> Path:
    programs = machine.make_venv("from_wheel")
    machine.run(programs / "pip", "install", wheel, without=LLVM)
    return programs


def probe(programs: Path, tier: str) -> list[str | Path]:
    return [programs / "python", "user/probe.py", tier]


def bench(programs: Path, backend: str) -> list[str | Path]:
    request = "u8[90,70,3] flip(1)"
    return [programs / "reaxis", "bench", request, "--time=0.01", f"--backend={backend}"]


@pytest.mark.usefixtures("wheel")
def test_pip_installs_from_git(machine: Machine) -> None:
    assert VERSION in machine.run("from_git/bin/python", "user/probe.py", "mlir", without=LLVM)


def test_the_wheel_needs_no_llvm(machine: Machine, programs: Path) -> None:
    # Nor what LLVM links, which a system need not have.
    absent = [*LLVM, *Path("/usr/lib").glob("*/libz3.*"), *Path("/usr/lib").glob("*/libzstd.*")]
    assert VERSION in machine.run(*probe(programs, "mlir"), without=absent)
    assert "mlir" in machine.run(*bench(programs, "mlir"), without=absent)


def test_the_probe_fails_on_the_generic_kernel(machine: Machine, programs: Path) -> None:
    worker = list(programs.parent.rglob("reaxis-worker"))
    output = machine.run(*probe(programs, "mlir"), without=worker, succeeds=False)
    assert "reaxis-worker" in output


def test_size_tag_and_metadata(wheel: Path) -> None:
    assert wheel.stat().st_size < 60_000_000
    assert re.fullmatch(rf"reaxis-{VERSION}-cp3\d+-cp3\d+-manylinux_2_\d+_.+\.whl", wheel.name)
    folder = zipfile.Path(wheel, f"reaxis-{VERSION}.dist-info/")
    metadata = email.message_from_bytes((folder / "METADATA").read_bytes())
    assert "LLVM-exception" in metadata["License-Expression"]
    for name in ("LICENSE", "NOTICE"):
        assert (folder / "licenses" / name).read_bytes() == (SOURCE / name).read_bytes()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="Halide has no wheel for this CPU")
def test_the_extra_brings_halide(machine: Machine, wheel: Path, programs: Path) -> None:
    commands = [probe(programs, "halide"), bench(programs, "halide")]
    for command in commands:
        assert "pip install 'reaxis[halide]'" in machine.run(*command, succeeds=False)
    machine.run(programs / "pip", "install", f"{wheel}[halide]")
    for command in commands:
        machine.run(*command, without=LLVM)
