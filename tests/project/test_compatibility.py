"""The two promises of docs/contributing.md: callers keep working, and stored files keep opening."""

import json
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from surface import surface

HERE = Path(__file__).parent
RELEASES = sorted((HERE / "stored").iterdir())


def reaxis(*arguments: str | Path) -> str:
    result = subprocess.run(["reaxis", *arguments], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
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

    architecture = platform.machine().replace("_", "-")
    records = [record for record in records if record["target"].split()[0] == architecture]
    monkeypatch.setenv("REAXIS_TARGET", records[0]["target"])
    schedules = followed_by(release / "cases.txt").values()
    for record in records:
        assert any(fields(record["schedule"]) <= fields(schedule) for schedule in schedules)


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_schedule_files_are_followed(release: Path) -> None:
    paths = sorted(release.glob("*.schedule"))
    assert paths
    for path in paths:
        schedules = followed_by(release / "cases.txt", "--filter", path.stem, "--schedule", path)
        assert fields(path.read_text()) <= fields(schedules[path.stem])
