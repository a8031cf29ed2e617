"""Sweeps, charts and comparisons of `reaxis bench`, and the conditions of `reaxis tune`."""

import csv
import io
import itertools
import json
import re
from typing import Any
from xml.etree import ElementTree

import pytest
from command import Command

QUICK = ("--time", "0.001", "--no-generic")
GENERIC = ("--time", "0.001", "--backend", "generic")


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("64..512:x2", [64, 128, 256, 512]),
        ("64..300:X2", [64, 128, 256, 300]),
        ("3..5", [3, 4, 5]),
        ("10..35:+10", [10, 20, 30, 35]),
        (" 010 .. 30 : 10", [10, 20, 30]),
        ("7/2..3/7;9", [7, 2, 3, 9]),
        ("5..5", [5]),
    ],
)
def test_a_range_has_both_ends(reaxis: Command, text: str, values: list[int]) -> None:
    cases = reaxis.json("bench", "u8[?,3] transpose()", "--extents", text, *GENERIC)["cases"]
    assert [(case["extents"], case["bytes"]) for case in cases] == [(str(n), 3 * n) for n in values]


def test_csv_has_a_row_for_each_combination(reaxis: Command) -> None:
    (reaxis.folder / "cases.txt").write_text("two u8[?,?] transpose()\nnone u8[4,5] transpose()")
    sweep = ("--extents", "8..16:x2,3/5", "--threads", "1,2", "--backend", "MLIR, generic")
    result = reaxis("bench", "cases.txt", *sweep, *QUICK, "--format", "csv")
    assert "warning" not in result.stderr
    keys = "extents", "threads", "backend", "tier"
    rows = [tuple(row[key] for key in keys) for row in csv.DictReader(io.StringIO(result.stdout))]
    combinations = itertools.product(["8,3", "8,5", "16,3", "16,5", ""], "12", ["mlir", "generic"])
    assert rows == [(*each, each[-1]) for each in combinations]


def test_a_table_shows_what_is_swept(reaxis: Command) -> None:
    sweep = ("--dst-offset", "0,16", "--cache", "hot,cold", "--extents", "9")
    lines = reaxis("bench", "u8[?,3] transpose()", *sweep, *GENERIC).stdout.splitlines()
    assert lines[0].split()[:4] == ["case", "offset", "cache", "size"]
    assert [line.split()[2:4] for line in lines[1:5]] == [
        list(each) for each in itertools.product(["0", "16"], ["hot", "cold"])
    ]


@pytest.mark.parametrize(
    ("option", "text", "cause"),
    [
        ("--extents", "9..3", "lower end"),
        ("--extents", "1..9:x1", "never lead"),
        ("--extents", "0..9:x2", "never lead"),
        ("--extents", "1..9:0", "never lead"),
        ("--extents", "1..", "64..4096:x2"),
        ("--extents", "1-9", "64..4096:x2"),
        ("--extents", "1..9000000000000000000", "at most 10000"),
        ("--threads", "1..1000", "at most 10000"),
        ("--threads", "1,2000", "2000 is not from 0 to 1024"),
        ("--chart", "chart.png", "draws SVG"),
        ("--chart", "missing/chart.svg", "no folder missing"),
        ("--backend", "mlir,llvm", "'llvm' is not one of"),
    ],
)
def test_a_bad_sweep_is_named(reaxis: Command, option: str, text: str, cause: str) -> None:
    extents = () if option == "--extents" else ("--extents", "1..20")
    assert cause in reaxis.refusal("bench", "u8[?,3] transpose()", option, text, *extents)


def test_charts_show_the_figures_and_keep_names_as_text(reaxis: Command) -> None:
    (reaxis.folder / "cases.txt").write_bytes(b"<a&b>'\xff u8[?,3] transpose()\nfixed u8[9] flip()")

    def draw(*sweep: str) -> tuple[list[float], Any]:
        cases = reaxis.json("bench", "cases.txt", *sweep, "--chart", "c.svg", *GENERIC)["cases"]
        return [case["of_copy"] for case in cases], ElementTree.parse(reaxis.folder / "c.svg")

    figures, chart = draw("--extents", "50")
    lengths = [float(bar.get("width")) for bar in chart.findall("{*}rect")[1:]]
    assert lengths[0] / lengths[1] == pytest.approx(figures[0] / figures[1], rel=1e-3)
    assert "<a&b>'\ufffd" in [text.text for text in chart.findall("{*}text")]

    figures, chart = draw("--extents", "4..64:x4", "--threads", "1,2")
    lines = [line.get("points").split() for line in chart.findall("{*}polyline")]
    assert [len(line) for line in lines] == [3, 3, 2, 2]
    heights = [-float(point.split(",")[1]) for point in lines[0]]
    assert heights[figures[:6:2].index(max(figures[:6:2]))] == max(heights)
    assert "fixed threads=2" in [text.text for text in chart.findall("{*}text")]


def write_result(reaxis: Command, name: str, rows: dict[str, dict[str, Any]]) -> None:
    usual = {"request": "u8[?]", "extents": "2", "seconds": 1.0, "copy_seconds": 0.5}
    cases = [{"name": key} | usual | row for key, row in rows.items()]
    (reaxis.folder / name).write_text(json.dumps({"threads": 1, "cases": cases}))


def test_a_comparison_marks_what_exceeds_the_noise(reaxis: Command) -> None:
    changes = {
        "gain": ({"seconds": 0.8, "spread": 0.1}, "faster"),
        "loss": ({"seconds": 1.1}, "slower"),
        "slight": ({"seconds": 1.03}, ""),
        "unsteady": ({"seconds": 0.8, "spread": 0.3}, ""),
        "busy machine": ({"seconds": 1.4, "copy_seconds": 0.75}, ""),
        "longer": ({"extents": "9"}, "another request"),
        "edited": ({"request": "u8[3]"}, "another request"),
    }
    write_result(reaxis, "old.json", {name: {} for name in [*changes, "gone"]})
    write_result(
        reaxis, "new.json", {name: row for name, (row, _) in changes.items()} | {"more": {}}
    )
    report = reaxis.json("bench", "--compare", "old.json", "new.json")
    marks = {name: mark for name, (_, mark) in changes.items()} | {
        "more": "added",
        "gone": "removed",
    }
    assert {case["name"]: case["change"] for case in report["cases"]} == marks
    assert (report["cases"][0]["speedup"], report["faster"], report["slower"]) == (1.25, 1, 1)


def test_real_results_pair_by_what_they_sweep(reaxis: Command) -> None:
    for backend in ("generic", "mlir"):
        arguments = ("u8[?,3] transpose()", "--extents", "5..6", "--backend", backend)
        report = reaxis.json("bench", *arguments, "--time", "0.001")
        (reaxis.folder / f"{backend}.json").write_text(json.dumps(report))
    cases = reaxis.json("bench", "--compare", "generic.json", "mlir.json")["cases"]
    assert [(case["name"].split()[-1], case["new_seconds"]) for case in cases] == [
        (f"extents={row['extents']}", row["seconds"]) for row in report["cases"]
    ]


def test_a_bad_comparison_is_named(reaxis: Command) -> None:
    write_result(reaxis, "a.json", {"a": {}})
    write_result(reaxis, "b.json", {"b": {}})
    write_result(reaxis, "zero.json", {"a": {"seconds": 0}})
    (reaxis.folder / "cut.json").write_text('{"cases": [{"name": "a"')
    for arguments, cause in [
        ("", "two files"),
        ("b.json", "no case in common"),
        ("zero.json", "zero.json: .*positive"),
        ("cut.json", "cut.json: not what"),
        ("a.json --threads 2", "--compare excludes --threads"),
    ]:
        assert re.search(cause, reaxis.refusal("bench", "--compare", "a.json", *arguments.split()))


def test_tune_searches_and_reports_for_the_call_that_is_given(reaxis: Command) -> None:
    request = "f32[?,300] pad((1,1),(0,0)) transpose()"
    conditions = ("--extents", "777", "--threads", "2", "--dst-offset", "20", "--backend", "mlir")
    (tuned,) = reaxis.json("tune", request, *conditions, "--budget", "0.6")["cases"]
    assert tuned["extents"] == "777"
    assert tuned["gain"] == pytest.approx(tuned["default_seconds"] / tuned["best_seconds"])
    (timed,) = reaxis.json("bench", request, *conditions, *QUICK)["cases"]
    assert timed["schedule"] == tuned["schedule"]
    huge = reaxis("tune", request, "--extents", str(1 << 40), "--budget", "0.01", status=1)
    assert "too large" in huge.stderr
    assert "nothing to tune" in reaxis.refusal("tune", request, "--extents", "0")
    assert "each of its 2 '?'" in reaxis.refusal("tune", "u8[?,?] transpose()", "--extents", "4")


def test_tune_gives_no_gain_that_it_could_not_time(reaxis: Command) -> None:
    report = reaxis.json(
        "tune", "f32[8,9]{?,4} transpose()", "--budget", "0.01", "--backend", "mlir"
    )
    assert (report["cases"][0]["gain"], report["geometric_mean_gain"]) == (None, None)
