"""`reaxis bench` and its case files. Nothing here depends on how fast anything is."""

import csv
import io
import math
import re

import pytest
from command import Command

QUICK = ("--time", "0.001")
CASES = "# two cases\nfirst f32[40,50] transpose()\n\nsecond u8[9,30,3] flip(1) # mirrored\n"


def test_figures_agree_with_each_other(reaxis: Command) -> None:
    (reaxis.folder / "cases.txt").write_text(CASES)
    for _ in ("compiling", "cached"):
        report = reaxis.json("bench", "cases.txt", *QUICK)
        first, second = report["cases"]
        assert (first["name"], first["bytes"], first["tier"]) == ("first", 8000, "mlir")
        assert first["of_copy"] == pytest.approx(first["copy_seconds"] / first["seconds"])
        assert first["gb_per_second"] == pytest.approx(16000e-9 / first["seconds"])
        assert first["gain_over_generic"] == pytest.approx(
            first["generic_seconds"] / first["seconds"]
        )
        assert (first["calls_to_break_even"] is None) == (first["gain_over_generic"] <= 1)
        assert first["compile_seconds"] > 0
        assert first["disk_hit_seconds"] > 0
        assert report["geometric_mean_of_copy"] == pytest.approx(
            math.sqrt(first["of_copy"] * second["of_copy"])
        )
        assert report["worst_case"] == min(first, second, key=lambda row: row["of_copy"])["name"]
        assert report["threads"] == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ["f32[600,700] transpose()", "--threads", "2", "--dst-offset", "16"],
        ["f32[3,4,5] permute(1,2,0)", "--inverse", "--cache", "cold"],
        ["f32[30,40] transpose() cast(f16) scale(3)", "--adjoint", "--no-generic"],
        ["bf16[?,8,?] permute(2,0,1)", "--extents", "5,37"],
        ["bf16[?,8,?] permute(2,0,1)", "--extents", "5,37", "--inverse"],
        ["i32[20,30] transpose() reshape(20,30) transpose() reshape(600)"],
        ["f32[3,4]{16,-4} transpose() into{-64,4}"],
        ["bytes3[17,9] flip(0) transpose()", "--backend", "generic"],
        ["c128[] flip()"],
    ],
    ids=" ".join,
)
def test_outputs_pass_the_check(reaxis: Command, arguments: list[str]) -> None:
    assert "cases timed and checked: 1" in reaxis("bench", *arguments, *QUICK).stdout


def test_random_cases_follow_the_seed(reaxis: Command) -> None:
    def request(seed: str) -> str:
        options = ("--random", "3", "--filter", "-3", "--backend", "generic", *QUICK)
        (case,) = reaxis.json("bench", "--seed", seed, *options)["cases"]
        assert 64 << 10 <= case["bytes"] <= 64 << 20
        return str(case["request"])

    assert request("5") == request("5") != request("6")


def test_schedule_as_text_or_file(reaxis: Command) -> None:
    request = "f32[64,64] transpose()"
    (reaxis.folder / "mine.txt").write_bytes(b"# small tiles\r\nvector(16) tile(4,4)\r\n")
    for schedule in ("vector(16) tile(4,4)", "mine.txt"):
        (case,) = reaxis.json("bench", request, "--schedule", schedule, *QUICK)["cases"]
        assert "tile(4,4)" in case["schedule"]
    assert "tile" in reaxis("bench", request, "--schedule", "tile(4)", status=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CASES.replace("\n", "\r\n"),
        CASES.replace("\n", "\r").rstrip(),
        CASES.replace(" ", "\t").replace("\n", " \n  "),
    ],
    ids=["windows", "carriage returns", "tabs and blanks"],
)
def test_case_files_as_people_save_them(reaxis: Command, text: str) -> None:
    (reaxis.folder / "cases.txt").write_bytes(text.encode())
    cases = reaxis.json("bench", "cases.txt", "--backend", "generic", *QUICK)["cases"]
    assert [(case["name"], case["bytes"]) for case in cases] == [("first", 8000), ("second", 810)]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ((CASES + "third f32[2] flip(1)").encode(), r"cases.txt:5: .*axis 1"),
        ((CASES + "first f32[2] flip(0)").encode(), r"cases.txt:5: .*line 2"),
        (b"\r\nf32[2,3] transpose()", r"cases.txt:2: .*a name"),
        (b"# nothing", "no cases"),
        (CASES.encode("utf-16"), "UTF-8"),
        (b"open f32[?] flip(0)", "open: .*--extents"),
        (b"none f32[0] flip(0)", "none: .*empty"),
    ],
)
def test_bad_case_is_named(reaxis: Command, contents: bytes, cause: str) -> None:
    (reaxis.folder / "cases.txt").write_bytes(contents)
    assert re.search(cause, reaxis.refusal("bench", "cases.txt"))


def test_one_failure_keeps_the_other_results(reaxis: Command) -> None:
    (reaxis.folder / "cases.txt").write_text("huge u8[1000000,1000000000] flip(0)\n" + CASES)
    result = reaxis("bench", "cases.txt", *QUICK, status=1)
    assert re.search("huge: .*too large", result.stderr)
    assert "cases timed and checked: 2" in result.stdout


def test_names_stay_text_in_csv(reaxis: Command) -> None:
    (reaxis.folder / "cases.txt").write_text('=sum("a",1) u8[4,5] flip(0)')
    (row,) = csv.DictReader(
        io.StringIO(reaxis("bench", "cases.txt", "--format", "csv", *QUICK).stdout)
    )
    assert (row["name"], row["request"]) == ('\'=sum("a",1)', "u8[4,5] flip(0)")
