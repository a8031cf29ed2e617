"""`reaxis explain`, `tune` and `cache`, and what all the subcommands share."""

import re

import numpy as np
import pytest
from command import Command

REQUEST = "f32[96,80] transpose()"


@pytest.mark.parametrize("name", ["run", "explain", "bench", "tune", "replay", "aot", "cache"])
def test_help(reaxis: Command, name: str) -> None:
    assert name in reaxis("--help").stdout
    assert f"Usage: reaxis {name}" in reaxis(name, "--help").stdout
    assert reaxis.refusal(name)


def test_bad_usage(reaxis: Command) -> None:
    assert "subcommand" in reaxis.refusal()
    assert "bnech" in reaxis.refusal("bnech")
    assert "absent.txt" in reaxis.refusal("bench", "absent.txt")
    assert "mlir-vector" in reaxis.refusal("explain", REQUEST, "--stage", "assembly")


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ([], r"output +f32\[80,96\](.|\n)*schedule +vector"),
        (["--inverse"], r"output +f32\[96,80\]"),
        (["--stage", "problem"], r"^bytes4 \[80:4:384, 96:320:4\]\n$"),
        (["--stage", "mlir-buffer"], r"reaxis\.copy"),
        (["--stage", "mlir-tiled"], r"scf\.for"),
        (["--stage", "mlir-vector"], r"vector\.shuffle"),
        (["--stage", "llvm"], "shufflevector"),
        (["--stage", "asm", "--target", "x86-64-v3"], r"v(p?unpck|shuf).*ymm"),
        (["--stage", "asm", "--target", "aarch64"], "zip1|trn1"),
        (["--stage", "cost"], "s  total"),
    ],
)
def test_explain(reaxis: Command, options: list[str], pattern: str) -> None:
    assert re.search(pattern, reaxis("explain", REQUEST, *options).stdout)


def test_explained_schedules_run_again(reaxis: Command) -> None:
    request = "i32[20,30] transpose() reshape(20,30) transpose()"
    schedules = reaxis("explain", request, "--stage", "schedule").stdout
    assert len(schedules.splitlines()) == 2
    x = np.arange(600, dtype="i4").reshape(20, 30)
    assert np.array_equal(reaxis.run(request, x, "--schedule", schedules), x.T.reshape(20, 30).T)


def test_later_plans_follow_a_tuning_record(reaxis: Command) -> None:
    planned = reaxis("explain", REQUEST, "--stage", "schedule").stdout.strip()
    (tuned,) = reaxis.json("tune", REQUEST, "--budget", "0.3")["cases"]
    assert tuned["candidates"] >= 1
    assert reaxis("explain", REQUEST, "--stage", "schedule").stdout.strip() == tuned["schedule"]

    def followed(*options: str) -> str:
        (case,) = reaxis.json("bench", REQUEST, "--time", "0.001", *options)["cases"]
        return str(case["schedule"])

    assert followed("--ignore-tuning") == planned
    reaxis("cache", "clear")
    assert [entry["kind"] for entry in reaxis.json("cache", "list")["entries"]] == ["tuning"]
    assert followed() == tuned["schedule"]
    reaxis("cache", "clear", "--tuning")
    assert followed() == planned


def test_warmed_cache_serves_without_a_compiler(reaxis: Command) -> None:
    (reaxis.folder / "cases.txt").write_text(f"a {REQUEST}\nb u8[?,5,3] flip(1)\n")
    assert reaxis.json("cache", "list")["entries"] == []
    assert "2 compiled and 0 already" in reaxis("cache", "warm", "cases.txt").stdout
    assert "0 compiled and 2 already" in reaxis("cache", "warm", "cases.txt").stdout
    entries = reaxis.json("cache", "list")["entries"]
    assert [(entry["kind"], entry["usable"]) for entry in entries] == [("kernel", True)] * 2

    x = np.arange(105, dtype="u1").reshape(7, 5, 3)
    cached = ("--backend", "mlir", "--mode", "cache-only")
    assert np.array_equal(reaxis.run("u8[?,5,3] flip(1)", x, *cached), x[:, ::-1])
    assert "2 removed" in reaxis("cache", "clear").stdout
    reaxis("run", "u8[?,5,3] flip(1)", "-i", "in.npy", "-o", "out.npy", *cached, status=1)


@pytest.mark.parametrize("variable", ["REAXIS_WORKER", "REAXIS_CACHE_DIR"])
def test_warm_fails_if_nothing_is_kept(reaxis: Command, variable: str) -> None:
    (reaxis.folder / "file").touch()
    reaxis.environment[variable] = str(reaxis.folder / "file" / "below")
    assert "below" in reaxis("cache", "warm", REQUEST, status=1).stderr


def test_tune_fails_if_its_record_is_not_kept(reaxis: Command) -> None:
    (reaxis.folder / "file").touch()
    reaxis.environment["REAXIS_CACHE_DIR"] = str(reaxis.folder / "file" / "below")
    result = reaxis("tune", REQUEST, "--budget", "0.001", "--backend", "mlir", status=1)
    assert "did not keep the tuning record" in result.stderr


def test_export_follows_tuning_records_only_when_asked(reaxis: Command) -> None:
    def exported(*options: str) -> bytes:
        reaxis("aot", REQUEST, "--name", "k", "-o", ".", *options)
        return (reaxis.folder / "k.o").read_bytes()

    planned = exported()
    result = reaxis("aot", REQUEST, "--name", "k", "-o", ".", "--tuned", status=1)
    assert "no tuning record" in result.stderr
    reaxis("tune", REQUEST, "--budget", "0.001", "--backend", "mlir")
    (record,) = (reaxis.folder / "cache").glob("*.tuning")
    record.write_text(re.sub("schedule: .*", "schedule: tile(3,2)", record.read_text()))
    assert exported() == planned != exported("--tuned")


@pytest.mark.parametrize("command", [["explain"], ["bench", "--time", "0.001"], ["cache", "warm"]])
def test_schedule_files_read_alike_everywhere(reaxis: Command, command: list[str]) -> None:
    (reaxis.folder / "lines.txt").write_bytes(b"\xef\xbb\xbf# mine\r\ntile(4,4)\r\npanel(8,8)\r\n")
    (reaxis.folder / "empty.txt").write_text("# nothing\n")
    reaxis(*command, REQUEST, "--schedule", "lines.txt")
    for name, cause in [("empty.txt", "holds no schedule"), ("absent.txt", "cannot read")]:
        assert cause in reaxis.refusal(*command, REQUEST, "--schedule", name)


def test_integers_are_decimal(reaxis: Command) -> None:
    bench = ("bench", "u8[?,?] transpose()", "--backend", "generic", "--time", "0.001")
    assert reaxis.json(*bench, "--extents", "010,09")["cases"][0]["bytes"] == 90
    assert "decimal" in reaxis.refusal(*bench, "--extents", "0x10,9")


def test_a_bad_target_in_the_environment_is_refused(reaxis: Command) -> None:
    reaxis.environment["REAXIS_TARGET"] = "x86-64-v9"
    for command in (["cache", "warm"], ["tune"], ["bench"], ["explain"]):
        assert "x86-64-v9" in reaxis.refusal(*command, REQUEST)
    assert not (reaxis.folder / "cache").exists()


def test_an_empty_variable_counts_as_unset(reaxis: Command) -> None:
    reaxis.environment |= {"REAXIS_TARGET": "", "REAXIS_WORKER": "", "REAXIS_THREADS": ""}
    assert not reaxis("cache", "warm", REQUEST).stderr
