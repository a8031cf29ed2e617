"""Runs clang-tidy on the project's C and C++ files, on every core.

Files that the build compiles together are checked together. What has passed is not checked again
until it, a file that it includes, its flags, the checks or clang-tidy itself changes.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CLANG_TIDY = "clang-tidy-22"
CONFIG = ROOT / ".clang-tidy"
CACHE_HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
PASSED = CACHE_HOME / "reaxis-tidy"


@functools.cache
def file_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tidy_version() -> str:
    return subprocess.check_output([CLANG_TIDY, "--version"], text=True)


def inputs_key(entry: dict[str, str]) -> str | None:
    """A hash of all that decides the verdict on a unit, wherever the checkout lies."""
    command = shlex.split(entry["command"])
    output = command.index("-o")
    del command[output : output + 2]
    scan = subprocess.run(
        [*command, "-M", "-w"], cwd=entry["directory"], capture_output=True, text=True, check=False
    )
    if scan.returncode != 0:
        return None
    includes = shlex.split(scan.stdout.replace("\\\n", " "))[1:]
    files = [CONFIG, *(Path(entry["directory"], name) for name in includes)]
    parts = [tidy_version(), shlex.join(command).replace(str(ROOT), ""), *map(file_hash, files)]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def check(source: Path, entry: dict[str, str] | None, build: Path) -> bool:
    """A file that is not in the build gets the flags of its nearest neighbour there."""
    key = entry and inputs_key(entry)
    if key and (PASSED / key).exists():
        return True
    command = [CLANG_TIDY, "--quiet", f"--config-file={CONFIG}", "-p", str(build), str(source)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    elif key:
        (PASSED / key).touch()
    return result.returncode == 0


def members(unit: Path) -> list[Path]:
    """The sources that a file of the compilation database stands for."""
    if unit.parent.name != "Unity":
        return [unit]
    return [Path(name).resolve() for name in re.findall('#include "(.*)"', unit.read_text())]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a built tree with compile_commands.json")
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()

    database = json.loads((arguments.build / "compile_commands.json").read_text())
    entries = {Path(entry["file"]).resolve(): entry for entry in database}
    units = {member: unit for unit in entries for member in members(unit)}
    sources = [source.resolve() for source in arguments.sources]
    chosen = dict.fromkeys(units.get(source, source) for source in sources)
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(
            pool.map(lambda unit: check(unit, entries.get(unit), arguments.build), chosen)
        )
    print(f"clang-tidy: {verdicts.count(True)} of {len(verdicts)} units are clean")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
