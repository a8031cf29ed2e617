"""The two promises of docs/contributing.md: callers keep working, and stored files keep opening."""

import json
import platform
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import xxhash
from safetensors.numpy import load_file, save_file
from surface import surface

HERE = Path(__file__).parent
RELEASES = sorted((HERE / "stored").iterdir())
# What each level of the psABI adds, as Linux names it.
X86_LEVELS = {
    "x86-64-v2": "cx16 lahf_lm popcnt pni sse4_1 sse4_2 ssse3",
    "x86-64-v3": "abm avx avx2 bmi1 bmi2 f16c fma movbe xsave",
    "x86-64-v4": "avx512bw avx512cd avx512dq avx512f avx512vl",
}


def reaxis(*arguments: str | Path) -> str:
    result = subprocess.run(["reaxis", *arguments], capture_output=True, text=True, check=False)
    # Every case is given an extent, and only some have a '?'.
    assert (result.returncode, re.sub(r".*--extents has more.*\n", "", result.stderr)) == (0, "")
    return result.stdout


def followed_by(*arguments: str | Path) -> dict[str, str]:
    """Runs and checks each case, and gives the schedule of its kernel."""
    options = ("--extents", "80", "--time", "0.001", "--no-generic", "--format", "json")
    cases = json.loads(reaxis("bench", *arguments, *options))["cases"]
    return {case["name"]: case["schedule"] for case in cases}


def fields(schedule: str) -> set[str]:
    return set(re.findall(r"\w+\([\w,]*\)", re.sub(r"#.*", "", schedule)))


def test_the_public_surface_is_the_recorded_one() -> None:
    recorded = (HERE / "surface.txt").read_text()
    assert surface() == recorded, "see 'Compatibility' in docs/contributing.md"


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_tuning_records_are_followed(
    release: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("REAXIS_CACHE_DIR", str(tmp_path))
    for path in release.glob("*.tuning"):
        Path(shutil.copy(path, tmp_path)).chmod(0o600)
    records = json.loads(reaxis("cache", "list", "--format", "json"))["entries"]
    assert all(record["schedule"] for record in records)

    for record in records:
        if record["target"].startswith("sm_"):
            arguments = "f32[64,96] transpose()", "--target", record["target"]
            assert record["schedule"] in reaxis("explain", *arguments, "--stage", "schedule")

    architecture = platform.machine().replace("_", "-")
    records = [record for record in records if record["target"].split()[0] == architecture]
    monkeypatch.setenv("REAXIS_TARGET", records[0]["target"])
    schedules = followed_by(release / "cases.txt").values()
    for record in records:
        assert any(fields(record["schedule"]) <= fields(schedule) for schedule in schedules)


def target_in_0_1() -> str:
    """The highest whole level of this CPU, and the sizes of its first core's data caches."""
    level = platform.machine().replace("_", "-")
    flags = set(Path("/proc/cpuinfo").read_text().split())
    for name, features in X86_LEVELS.items():
        if not set(features.split()) <= flags:
            break
        level = name
    sizes = {1: 32 << 10, 2: 1 << 20, 3: 32 << 20}
    for cache in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*"):
        if (cache / "size").exists() and (cache / "type").read_text() != "Instruction\n":
            sizes[int((cache / "level").read_text())] = int((cache / "size").read_text()[:-2]) << 10
    return f"{level} l1={sizes[1]} l2={sizes[2]} l3={sizes[3]}"


def test_a_record_that_0_1_wrote_on_this_machine_is_followed(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("REAXIS_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("REAXIS_TARGET", raising=False)
    problem, target, schedule = "bytes4 [40:4:96, 24:160:4]", target_in_0_1(), "tile(3,2)"
    name = xxhash.xxh3_128_hexdigest(f"{problem}\n{target}\nauto".encode())
    record = tmp_path / f"{name}.tuning"
    record.touch(0o600)
    record.write_text(
        f"reaxis tuning record 1\nproblem: {problem}\ntarget: {target}\nbackend: mlir\n"
        f"schedule: {schedule}\n"
    )
    request = "f32[24,40] transpose()"
    assert [schedule in followed for followed in followed_by(request).values()] == [True]
    assert schedule in reaxis("explain", request, "--stage", "schedule")


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_schedule_files_are_followed(release: Path) -> None:
    paths = sorted(release.glob("*.schedule"))
    assert paths
    for path in paths:
        schedules = followed_by(release / "cases.txt", "--filter", path.stem, "--schedule", path)
        assert fields(path.read_text()) <= fields(schedules[path.stem])


def test_what_0_2_was_the_first_to_store(tmp_path: Path) -> None:
    release = HERE / "stored/0.2"
    schedule = release / "gathered.gpu-schedule"
    arguments = "f32[64,96] transpose()", "--target", "sm_75", "--schedule", schedule
    assert reaxis("explain", *arguments, "--stage", "schedule") == schedule.read_text()

    x, path = np.arange(6, dtype="f4").reshape(2, 3), tmp_path / "model.safetensors"
    save_file({"h.1.weight": x, "h.4.weight": x}, path)
    reaxis("run", release / "rules.txt", "-i", path, "-o", path)
    np.testing.assert_array_equal(load_file(path)["h.1.weight"], x[::-1], strict=True)
    np.testing.assert_array_equal(load_file(path)["h.4.weight"], x.T.astype("f2"), strict=True)

    sweep = "--filter", "windows", "--extents", "8/16", "--time", "0.001", "--format", "json"
    (tmp_path / "new.json").write_text(reaxis("bench", release / "cases.txt", *sweep))
    files = release / "bench.json", tmp_path / "new.json"
    rows = json.loads(reaxis("bench", "--compare", *files, "--format", "json"))["cases"]
    assert [row["speedup"] > 0 for row in rows] == [True, True]
