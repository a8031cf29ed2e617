"""Reaxis as a subproject, fetched from git into a project that GCC builds with Make."""

import json
import os
import shlex
from pathlib import Path

import pytest

from .machine import LLVM, VERSION, Machine

# Reaxis must neither break under these nor add to them.
FLAGS = ["-Werror", "-fno-exceptions", "-fno-rtti", "-ffast-math", "-std=c++11"]


@pytest.fixture(scope="module")
def build(machine: Machine) -> Path:
    options = [f"-DURL={machine.publish()}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    toolchain = {"CC": "gcc", "CXX": "g++", "CXXFLAGS": " ".join(FLAGS)}
    machine.run("cmake", "-S", "user", "-B", "build", *options, environment=toolchain)
    machine.run("cmake", "--build", "build", f"--parallel={os.cpu_count()}")
    machine.unpublish()
    return machine.folder / "build"


def test_the_program_finds_the_worker(machine: Machine, build: Path) -> None:
    assert VERSION in machine.run(build / "probe", without=LLVM)


def test_kernels_are_exported_ahead_of_time(machine: Machine, build: Path) -> None:
    machine.run(build / "planar", without=LLVM)


def test_the_parent_installs_all_that_it_needs(machine: Machine, build: Path) -> None:
    machine.run("cmake", "--install", build, "--prefix", machine.folder / "prefix")
    assert VERSION in machine.run("prefix/bin/probe", without=[*LLVM, build])


def test_the_parent_keeps_its_flags(build: Path) -> None:
    commands = json.loads((build / "compile_commands.json").read_text())
    (own,) = (entry for entry in commands if entry["file"].endswith("own_code.cpp"))
    compiler, *arguments = shlex.split(own["command"])
    assert Path(compiler).name == "g++"
    flags = [word for word in arguments if word.startswith("-") and not word.startswith("-I")]
    assert flags == [*FLAGS, "-o", "-c"]


def test_no_test_example_or_benchmark_is_built(machine: Machine, build: Path) -> None:
    assert "Total Tests: 0" in machine.run("ctest", "--test-dir", build, "--show-only")
    for folder in ("tests", "examples", "benchmarks"):
        assert not (build / "reaxis/build" / folder).exists()
