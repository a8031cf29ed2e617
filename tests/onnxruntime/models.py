"""Small models from ONNX's text syntax, run by ONNX Runtime as they are and rewritten."""

import ctypes
import json
import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from rewrite import rewrite

LIBRARY = os.environ["REAXIS_TEST_ONNXRUNTIME_LIBRARY"]
Array = np.ndarray[Any, Any]
generator = np.random.default_rng(0)


def noise(*shape: int) -> Array:
    return generator.standard_normal(shape, np.float32)


def parse(graph: str, opset: int = 21, **weights: Array) -> onnx.ModelProto:
    domains = f'"": {opset}' + (', "ai.reaxis": 1' if "ai.reaxis" in graph else "")
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{domains}]> main {graph}")
    for name, array in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return model


def open_session(model: Path | bytes, profile: Path | None = None, *, reaxis: bool = True) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 2
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if reaxis:
        options.register_custom_ops_library(LIBRARY)
    if profile:
        options.enable_profiling = True
        options.profile_file_prefix = str(profile)
    return onnxruntime.InferenceSession(model, options, enable_fallback=False)


def operators_run(path: Path, feed: dict[str, Array]) -> Counter[str]:
    """What the engine's profile says that it ran."""
    session = open_session(path, path.with_suffix(".profile"))
    session.run(None, feed)
    events = json.loads(Path(session.end_profiling()).read_text())
    return Counter(
        each["args"]["op_name"] for each in events if each["name"].endswith("kernel_time")
    )


class Pair:
    """A model and its rewritten form."""

    def __init__(self, folder: Path, model: onnx.ModelProto, **saving: Any) -> None:
        self.source, self.target = folder / "source.onnx", folder / "target.onnx"
        onnx.save(model, self.source, **saving)
        self.chains = rewrite(self.source, self.target)
        self.reference = open_session(self.source, reaxis=False)
        self.session = open_session(self.target)

    def check(self, **feed: Array) -> None:
        expected, actual = self.reference.run(None, feed), self.session.run(None, feed)
        for want, got in zip(expected, actual, strict=True):
            assert (got.shape, got.dtype) == (want.shape, want.dtype)
            assert (
                got.tolist() == want.tolist()
                if got.dtype == object
                else got.tobytes() == want.tobytes()
            )


class Stats(ctypes.Structure):
    """The start of reaxis_stats."""

    _fields_ = (("size", ctypes.c_size_t), ("compiles", ctypes.c_uint64))


def call_reaxis(function: str, *arguments: object) -> None:
    assert ctypes.CDLL(LIBRARY)[f"reaxis_{function}"](*arguments) == 0


def compiles() -> int:
    """How many kernels the process has compiled, once those in the queue are done."""
    stats = Stats(ctypes.sizeof(Stats))
    call_reaxis("wait")
    call_reaxis("stats_get", ctypes.byref(stats))
    return int(stats.compiles)
