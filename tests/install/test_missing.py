"""What a build says when the machine lacks something."""

from pathlib import Path

import pytest

from .machine import LLVM, Machine

PACKAGES = Path("/usr/share/cmake")


@pytest.fixture(scope="module")
def url(machine: Machine) -> str:
    return machine.publish()


def configure(*options: str) -> list[str]:
    return ["/usr/bin/cmake", "--fresh", "-G", "Ninja", "-S", "repository", "-B", "build", *options]


def test_pip_names_all_that_is_missing_at_once(machine: Machine, url: str) -> None:
    absent = [*LLVM, Path("/usr/include/dlpack"), PACKAGES / "CLI11", PACKAGES / "nlohmann_json"]
    absent += Path("/usr/include").glob("python3*")
    pip = machine.make_venv("venv") / "pip"
    output = machine.run(pip, "install", f"git+{url}", without=absent, succeeds=False)
    for name in ("DLPack", "LLVM and MLIR 22", "CLI11", "nlohmann/json", "with its headers"):
        assert name in output
    (advice,) = (line for line in output.splitlines() if "apt install" in line)
    assert {"libdlpack-dev", "libmlir-22-dev", "libcli11-dev", "python3-dev"} <= {*advice.split()}
    assert "xxHash" not in output


@pytest.mark.usefixtures("url")
@pytest.mark.parametrize(
    ("options", "environment", "advice"),
    [
        ([], {"PATH": "/nowhere"}, "needs a C++20 compiler"),
        ([], {"CXX": "g++"}, "Clang, which built the MLIR in"),
        (["-DREAXIS_BUILD_COMPILER=OFF", "-DCMAKE_IGNORE_PATH=/usr/include"], {}, "libxxhash-dev"),
        (["-DCMAKE_DISABLE_FIND_PACKAGE_zstd=ON"], {}, "apt install libzstd-dev"),
    ],
    ids=["no compiler", "the wrong compiler", "xxHash", "Zstandard"],
)
def test_cmake_says_how_to_get_it(
    machine: Machine, options: list[str], environment: dict[str, str], advice: str
) -> None:
    assert advice in machine.run(*configure(*options), environment=environment, succeeds=False)


def test_a_subproject_says_so_when_it_is_configured(machine: Machine, url: str) -> None:
    command = ["cmake", "-S", "user", "-B", "parent", f"-DURL={url}"]
    output = machine.run(*command, without=LLVM, succeeds=False)
    assert "libmlir-22-dev" in output
    assert "REAXIS_BUILD_COMPILER=OFF" in output
