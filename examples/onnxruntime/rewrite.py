"""Rewrites an ONNX model so that ONNX Runtime leaves its layout changes to Reaxis.

The engine optimises the model first, and only the layout operators that it would still run are
replaced. Register libreaxis_onnxruntime.so with the session that loads the result.
"""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import onnx
import onnxruntime
from chains import DOMAIN, Findings, fuse, is_layout
from google.protobuf.message import DecodeError
from graphs import Place, all_graphs, all_nodes, all_tensors

Level = onnxruntime.GraphOptimizationLevel
# With room for the graph, under protobuf's limit of 2 GiB.
MAX_EMBEDDED_BYTES = 1900 << 20


class InputError(Exception):
    pass


def load_graph(path: Path) -> onnx.ModelProto:
    """The model, without the weights that it keeps in other files."""
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError as error:
        raise InputError(f"{path} is not an ONNX model: {error}") from error
    if not model.HasField("graph"):
        raise InputError(f"{path} is not an ONNX model: it has no graph")
    return model


def data_path(model_path: Path) -> Path:
    return model_path.with_name(model_path.name + ".data")


def external_files(model: onnx.ModelProto, folder: Path) -> set[Path]:
    entries = (entry for tensor in all_tensors(model.graph) for entry in tensor.external_data)
    return {folder / entry.value for entry in entries if entry.key == "location"}


def optimise(source: Path, result: Path, level: int, libraries: Sequence[Path]) -> onnx.ModelProto:
    """The graph that the engine would run. Its larger weights go to a file beside `result`."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.optimized_model_filepath = str(result)
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    for key, value in {
        "optimized_model_external_initializers_file_name": data_path(result).name,
        "optimized_model_external_initializers_min_size_in_bytes": "1024",
        "disable_prepacking": "1",
    }.items():
        options.add_session_config_entry(f"session.{key}", value)
    try:
        for library in libraries:
            options.register_custom_ops_library(str(library.resolve()))
        onnxruntime.InferenceSession(
            source, options, providers=["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:  # The engine's errors share no narrower class.
        raise InputError(f"ONNX Runtime cannot load the model: {error}") from error
    return load_graph(result)


def consult_engine(path: Path, libraries: Sequence[Path]) -> dict[Place, Findings]:
    """Loads the model as a session will, to see its types and which operators remain.

    At its highest level the engine folds further transposes into convolutions, but the graph that
    it then saves suits this CPU alone, and so is only looked at.
    """
    model = load_graph(path)
    for _, graph in all_graphs(model.graph):
        listed = {value.name for value in (*graph.input, *graph.output, *graph.value_info)}
        listed |= {
            tensor.name for _, each in all_graphs(model.graph) for tensor in each.initializer
        }
        nodes = list(filter(is_layout, graph.node))
        # The engine writes down the type of each value that a graph lists, but only if it has
        # changed that graph. An unused Identity gives it something to remove.
        for name in {
            name for node in nodes for name in (*node.input[:2], node.output[0]) if name
        } - listed:
            graph.value_info.add(name=name)
        for node in nodes[:1]:
            unused = f"{node.output[0]}/{DOMAIN}/unused"
            graph.node.append(onnx.helper.make_node("Identity", node.output, [unused]))
    question, answer = (path.with_name(f"{path.name}.{name}") for name in ("question", "answer"))
    question.write_bytes(model.SerializeToString())

    findings = {}
    for place, graph in all_graphs(
        optimise(question, answer, Level.ORT_ENABLE_ALL, libraries).graph
    ):
        types = {
            value.name: value.type for value in (*graph.value_info, *graph.input, *graph.output)
        }
        nodes = [node for node in graph.node if is_layout(node) and node.output[0] in types]
        survivors = {node.output[0]: (node.op_type, node.input[0]) for node in nodes}
        findings[place] = Findings(types, survivors)
    return findings


def drop_unused_domains(model: onnx.ModelProto) -> None:
    """The engine imports every domain that it knows, which another release of it may refuse."""
    nodes = (*all_nodes(model.graph), *(node for each in model.functions for node in each.node))
    used = {"", "ai.onnx", *(node.domain for node in nodes)}
    for index in reversed(range(len(model.opset_import))):
        if model.opset_import[index].domain not in used:
            del model.opset_import[index]


def check_target(target: Path, sources: set[Path]) -> None:
    if target.is_dir():
        raise InputError(f"{target} is a folder; name the file to write")
    if not target.parent.is_dir():
        raise InputError(f"the folder {target.parent} does not exist")
    for written in (target, data_path(target)):
        if written.exists() and any(path.exists() and path.samefile(written) for path in sources):
            raise InputError(f"{written} belongs to the input model; choose another output")


def rewrite(source: Path, target: Path, libraries: Sequence[Path] = ()) -> list[str]:
    """Writes the rewritten model to `target`, and returns the text of each chain in it."""
    model = load_graph(source)
    if any(node.domain == DOMAIN for node in all_nodes(model.graph)):
        raise InputError(f"{source} has been rewritten already")
    external = external_files(model, source.parent)
    check_target(target, {source, *external})

    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".reaxis-") as folder:
        draft = Path(folder, target.name)
        model = optimise(source, draft, Level.ORT_ENABLE_EXTENDED, libraries)
        chains = fuse(model, consult_engine(draft, libraries))
        drop_unused_domains(model)
        weights = external_files(model, draft.parent)
        if not external and sum(path.stat().st_size for path in weights) < MAX_EMBEDDED_BYTES:
            onnx.load_external_data_for_model(model, folder)
            weights = set()
        draft.write_bytes(model.SerializeToString())
        if weights:
            data_path(draft).replace(data_path(target))
        draft.replace(target)
    return chains


def main(command_line: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path, help="an ONNX model, which is never changed")
    parser.add_argument("output", type=Path, help="external weights go to OUTPUT.data")
    parser.add_argument(
        "--custom-ops",
        type=Path,
        action="append",
        default=[],
        metavar="LIBRARY",
        help="a library of other custom operators that the model needs; may be repeated",
    )
    arguments = parser.parse_args(command_line)
    try:
        chains = rewrite(arguments.input, arguments.output, arguments.custom_ops)
    except (InputError, OSError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2
    for text, count in Counter(chains).most_common():
        print(f"{count:5} x {text}")
    print(f"{arguments.output}: {len(chains)} Reaxis node{'' if len(chains) == 1 else 's'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
