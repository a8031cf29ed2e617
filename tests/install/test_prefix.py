"""`cmake --install`, into a prefix that is then moved."""

import shlex
import subprocess
from pathlib import Path

import pytest

from .machine import BUILD, LLVM, SOURCE, VERSION, Machine


@pytest.fixture(scope="module")
def prefix(machine: Machine) -> Path:
    first = machine.folder / "first"
    subprocess.check_output(["cmake", "--install", BUILD, "--prefix", first])
    return first.rename(machine.folder / "moved")


@pytest.fixture(scope="module")
def probe(machine: Machine, prefix: Path) -> Path:
    search_path = f"-DCMAKE_PREFIX_PATH={prefix}"
    machine.run("cmake", "-S", "user", "-B", "build", search_path, without=LLVM)
    machine.run("cmake", "--build", "build", without=LLVM)
    return machine.folder / "build/probe"


def test_find_package(machine: Machine, probe: Path) -> None:
    assert VERSION in machine.run(probe, without=LLVM)
    machine.run(probe.with_name("planar"), without=LLVM)


def test_pkg_config(machine: Machine, prefix: Path) -> None:
    (description,) = prefix.rglob("reaxis.pc")

    def ask(*question: str) -> list[str]:
        where = {"PKG_CONFIG_PATH": str(description.parent)}
        return shlex.split(machine.run("pkg-config", *question, "reaxis", environment=where))

    assert ask("--modversion") == [VERSION]
    rpath = f"-Wl,-rpath,{ask('--variable=libdir')[0]}"
    machine.run("gcc", "user/probe.c", *ask("--cflags", "--libs"), rpath, "-o", "probe")
    assert VERSION in machine.run("./probe", without=LLVM)
    assert "[libreaxis.so.1]" in machine.run("readelf", "--dynamic", "probe")


def test_the_command(machine: Machine, prefix: Path) -> None:
    command = prefix / "bin/reaxis"
    assert VERSION in machine.run(command, "--version", without=LLVM)
    machine.run(
        command, "bench", "u8[90,70,3] flip(1)", "--backend=mlir", "--time=0.01", without=LLVM
    )


def test_the_probe_fails_on_the_generic_kernel(machine: Machine, prefix: Path, probe: Path) -> None:
    worker = prefix / "bin/reaxis-worker"
    assert "reaxis-worker" in machine.run(probe, without=[worker], succeeds=False)


def test_what_is_hidden_is_out_of_reach(machine: Machine, prefix: Path) -> None:
    for file in (SOURCE / "README.md", BUILD / "bin/reaxis-worker"):
        assert file.exists()
        assert "No such file" in machine.run("ls", file, succeeds=False)
    optimiser = prefix / "bin/reaxis-opt"
    machine.run(optimiser, "--version")
    assert "libMLIR" in machine.run(optimiser, "--version", without=LLVM, succeeds=False)
