"""Runs Reaxis beside its peers, with every output checked.

They are NumPy, PyTorch, torch.compile, ONNX Runtime, JAX, oneDNN, OpenCV and Eigen.
With no cases it runs benchmarks/cases/models.txt and draws docs/peers.svg.
"""

import argparse
import dataclasses
import json
import os
import platform
import re
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import TYPE_CHECKING

from results import REAXIS, Result, fractions_by_library

if TYPE_CHECKING:
    from libraries import Form
    from reaxis_peers import Arena, Case

ROOT = Path(__file__).resolve().parents[2]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="REQUEST|FILE")
    parser.add_argument("--filter", default="", help="keep the cases whose name holds this")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--backend", choices=["auto", "mlir", "halide"], default="auto")
    parser.add_argument("--tuned", action="store_true", help="let Reaxis use tuning records")
    parser.add_argument("--time", type=float, default=0.6, help="seconds of timing for each case")
    parser.add_argument("--chart", type=Path, help="draw the results in this SVG or PNG file")
    parser.add_argument("--json", type=Path, help="write the results to this file")
    arguments = parser.parse_args()
    if not 1 <= arguments.threads <= len(os.sched_getaffinity(0)):
        parser.error("--threads must be from 1 to the number of usable CPUs")
    for path in filter(None, (arguments.chart, arguments.json)):
        if not path.parent.is_dir():
            parser.error(f"there is no folder {path.parent}")
    if not arguments.cases:
        arguments.cases = [str(ROOT / "benchmarks/cases/models.txt")]
        if not arguments.filter:
            arguments.chart = arguments.chart or ROOT / "docs/peers.svg"
    return arguments


def confine_to(threads: int) -> None:
    """XLA and OpenMP size their pools as they load, so this comes before any peer is imported."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    os.environ["OMP_NUM_THREADS"] = str(threads)
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"  # No pool of compilers beside the timing.
    os.environ["JAX_PLATFORMS"] = "cpu"


def check(library: str, form: "Form", arena: "Arena") -> None:
    import numpy as np

    arena.poison()
    if form.own_output:
        arena.destination()[:] = np.asarray(form.own_output()).reshape(-1).view("u1")
    else:
        form.repeat(1)
    if error := arena.error():
        sys.exit(f"{library}: {error}")


def measure(case: "Case", arena: "Arena", arguments: argparse.Namespace) -> Result:
    from libraries import PEERS, Form

    threads = arguments.threads
    arena.fit(case["request"])
    forms = [(REAXIS, Form(arena.reaxis(arguments.backend, threads, arguments.tuned)))]
    forms += [(name, form) for name, make in PEERS.items() for form in make(case, arena, threads)]
    for library, form in forms:
        check(f"{case['name']}: {library}", form, arena)

    copy_seconds, times = arena.time([form.repeat for _, form in forms], threads, arguments.time)
    seconds: dict[str, float] = {}
    for (library, _), time in zip(forms, times, strict=True):
        seconds[library] = min(time, seconds.get(library, time))
    return Result(case["name"], case["request"], copy_seconds, seconds)


def run_suite(cases: list["Case"], arena: "Arena", arguments: argparse.Namespace) -> list[Result]:
    from libraries import PEERS

    libraries = [REAXIS, *PEERS]
    width = max(len("speed as a fraction of copy"), *(len(case["name"]) for case in cases))

    headings = [*libraries, "over fastest"]
    cell_widths = [max(len(heading), 6) + 1 for heading in headings]

    def print_row(label: str, cells: list[str]) -> None:
        print(label.ljust(width), *map(str.rjust, cells, cell_widths), flush=True)

    def print_figures(label: str, fractions: dict[str, float], lead: float) -> None:
        cells = [f"{fractions[name]:.3f}" if name in fractions else "-" for name in libraries]
        print_row(label, [*cells, f"{lead:.2f}x"])

    print_row("\nspeed as a fraction of copy".ljust(width + 1), headings)
    results = []
    for case in cases:
        results.append(measure(case, arena, arguments))
        print_figures(case["name"], results[-1].of_copy(), results[-1].lead())

    means = {name: geometric_mean(each) for name, each in fractions_by_library(results).items()}
    print_figures("geometric mean", means, geometric_mean(map(Result.lead, results)))
    worst = min(results, key=Result.lead)
    behind = sum(result.lead() < 0.9 for result in results)
    print(f"Least lead: {worst.lead():.2f}x ({worst.name}). Cases over 10% behind: {behind}.")
    return results


def cpu_name() -> str:
    found = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()


def main() -> None:
    arguments = parse_arguments()
    confine_to(arguments.threads)
    import reaxis_peers
    from chart import draw
    from libraries import VERSIONS

    suites = {}
    for source in arguments.cases:
        try:
            cases = reaxis_peers.read_cases(source)
        except RuntimeError as error:
            sys.exit(str(error))
        if kept := [case for case in cases if arguments.filter in case["name"]]:
            suites[Path(source).name] = kept
    if not suites:
        sys.exit(f"no case's name holds {arguments.filter!r}")

    conditions = f"{cpu_name()}, {arguments.threads} thread{'s' * (arguments.threads > 1)}"
    print(conditions, *(f"{name} {version}" for name, version in VERSIONS.items()), sep=", ")
    arena = reaxis_peers.Arena()
    results = {name: run_suite(cases, arena, arguments) for name, cases in suites.items()}

    if arguments.json:
        document = {"conditions": conditions, "versions": VERSIONS, "suites": results}
        arguments.json.write_text(json.dumps(document, indent=2, default=dataclasses.asdict))
    if arguments.chart:
        draw(results, conditions, arguments.chart)
        print(f"The chart is {arguments.chart}.")


if __name__ == "__main__":
    main()
