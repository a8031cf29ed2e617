"""Measures two pretrained models in ONNX Runtime, as they are and rewritten to use Reaxis.

Needs the packages in requirements.txt beside it, and downloads the models from Hugging Face.
"""

import argparse
import bisect
import ctypes
import json
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from rewrite import rewrite

Feed = dict[str, np.ndarray[Any, Any]]
# The Slices of both models act on shapes and positions, and reverse nothing.
COPYING = ("Transpose", "DepthToSpace", "SpaceToDepth", "Layout", "LayoutInto")
LAYOUT = (*COPYING, "Reshape")
WARM_UP_ROUNDS = 3
REAXIS_CACHE_MEMORY = 1

generator = np.random.default_rng(0)


def fetch_minilm(folder: Path) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))


def fetch_vit(folder: Path) -> Path:
    path = folder / "vit.onnx"
    if not path.exists():
        import torch
        from transformers import ViTForImageClassification

        model = ViTForImageClassification.from_pretrained("google/vit-base-patch16-224").eval()
        example = torch.zeros(2, 3, 224, 224)
        torch.onnx.export(model, (example,), path, dynamic_shapes=({0: "batch"},), verbose=False)
    return path


def text(batch: int, length: int) -> Feed:
    tokens = generator.integers(1000, 30000, (batch, length))
    return {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "token_type_ids": np.zeros_like(tokens),
    }


def images(batch: int) -> Feed:
    return {"pixel_values": generator.standard_normal((batch, 3, 224, 224), np.float32)}


@dataclass(frozen=True)
class Workload:
    label: str
    rounds: int
    feed: Callable[[], Feed]


MODELS = {
    "minilm": (
        fetch_minilm,
        [
            Workload("1 x 16", 101, lambda: text(1, 16)),
            Workload("1 x 128", 41, lambda: text(1, 128)),
            Workload("4 x 256", 9, lambda: text(4, 256)),
            Workload("1 x 32 to 256", 41, lambda: text(1, int(generator.integers(32, 257)))),
        ],
    ),
    "vit": (fetch_vit, [Workload("1", 11, lambda: images(1)), Workload("2", 7, lambda: images(2))]),
}


def open_session(path: Path, library: Path, threads: int, profile: Path | None) -> Any:
    options = onnxruntime.SessionOptions()
    options.register_custom_ops_library(str(library))
    options.intra_op_num_threads = threads
    # Otherwise a session's idle threads would spin on the cores of the one that runs next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if profile:
        options.enable_profiling = True
        options.profile_file_prefix = str(profile / path.stem)
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def take_turns(sessions: Sequence[Any], feeds: Sequence[Feed]) -> list[list[float]]:
    """Runs each feed on both sessions, checks every output bit, and returns each one's seconds."""
    seconds: list[list[float]] = [[], []]
    for turn, feed in enumerate(feeds):
        outputs = []
        for index in (turn % 2, 1 - turn % 2):
            start = time.perf_counter()
            arrays = sessions[index].run(None, feed)
            seconds[index].append(time.perf_counter() - start)
            outputs.append([(array.shape, array.tobytes()) for array in arrays])
        if outputs[0] != outputs[1]:
            raise SystemExit("the outputs differ")
    return seconds


def profiled_runs(session: Any) -> list[Counter[str]]:
    """For each run after the warm-up, the microseconds in each type of operator."""
    events = json.loads(Path(session.end_profiling()).read_text())
    starts = sorted(event["ts"] for event in events if event["name"] == "model_run")
    runs: list[Counter[str]] = [Counter() for _ in starts]
    for event in events:
        if event["name"].endswith("_kernel_time"):
            runs[bisect.bisect(starts, event["ts"]) - 1][event["args"]["op_name"]] += event["dur"]
    return runs[WARM_UP_ROUNDS:]


def compare(before: Sequence[float], after: Sequence[float], digits: int) -> list[str]:
    """The two medians, and the median over the rounds of after / before."""
    ratio = statistics.median(new / old for old, new in zip(before, after, strict=True))
    medians = (f"{statistics.median(side):,.{digits}f}" for side in (before, after))
    return [" → ".join(medians), f"{ratio:.{digits + 2}f}"]


def measure(paths: Sequence[Path], library: Path, threads: int, workload: Workload) -> list[str]:
    reaxis = ctypes.CDLL(library)
    reaxis.reaxis_cache_clear(REAXIS_CACHE_MEMORY)  # No row owes anything to those before it.
    warm_up = [workload.feed() for _ in range(WARM_UP_ROUNDS)]
    feeds = [workload.feed() for _ in range(workload.rounds)]

    def contest(profile: Path | None) -> tuple[list[Any], list[list[float]]]:
        sessions = [open_session(path, library, threads, profile) for path in paths]
        take_turns(sessions, warm_up)
        reaxis.reaxis_wait()
        return sessions, take_turns(sessions, feeds)

    # The profiler slows each node, so whole runs are timed without it.
    before_ms, after_ms = ([1e3 * each for each in side] for side in contest(None)[1])
    with tempfile.TemporaryDirectory() as folder:
        profiles = [profiled_runs(session) for session in contest(Path(folder))[0]]

    def time_in(operators: Sequence[str]) -> list[str]:
        before, after = ([sum(run[op] for op in operators) for run in side] for side in profiles)
        return compare(before, after, 0)

    return [*time_in(LAYOUT), time_in(COPYING)[1], *compare(before_ms, after_ms, 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the path of libreaxis_onnxruntime.so")
    parser.add_argument("folder", type=Path, help="where exported and rewritten models are kept")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    arguments = parser.parse_args()
    if not arguments.library.is_file():
        parser.error(f"there is no library at {arguments.library}")
    arguments.folder.mkdir(parents=True, exist_ok=True)

    def print_row(*cells: object) -> None:
        print("|", " | ".join(map(str, cells)), "|", flush=True)

    columns = "Model, Input, Threads, Layout nodes (µs), Ratio, Without Reshape, Run (ms), Ratio"
    print_row(*columns.split(", "))
    print_row(*("---" for _ in columns.split(", ")))
    for name in arguments.models:
        fetch, workloads = MODELS[name]
        paths = [fetch(arguments.folder), arguments.folder / f"{name}_reaxis.onnx"]
        rewrite(paths[0], paths[1])
        for threads in arguments.threads:
            for workload in workloads:
                cells = measure(paths, arguments.library.resolve(), threads, workload)
                print_row(name, workload.label, threads, *cells)


if __name__ == "__main__":
    main()
