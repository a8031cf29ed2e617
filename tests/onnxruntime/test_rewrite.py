"""What the command replaces, what it leaves alone, and how it treats files."""

import contextlib
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pytest
import rewrite
from models import LIBRARY, Pair, noise, open_session, operators_run, parse

END = -(2**63)
SIMPLE = "(float[n,300] x) => (float[300,n] y) { a = Add(x, w) y = Transpose(a) }"


@pytest.mark.parametrize(
    "nodes",
    [
        "t = Transpose<perm = [0,1,3,2]>(x) y = MatMul(t, x)",
        "f = Flatten<axis = 3>(x) t = Transpose<perm = [1,0]>(f) y = Gemm(t, f)",
        "a = Transpose<perm = [0,2,3,1]>(x) b = Relu(a) y = Transpose<perm = [0,3,1,2]>(b)",
        "t = Transpose(w) y = Conv(x, t)",
        "c = Conv(x, w) y = Transpose<perm = [0,2,3,1]>(c)",
        "t = Transpose<perm = [0,3,1,2]>(x) y = Conv(t, w)",
    ],
)
def test_only_what_the_engine_would_run_is_replaced(tmp_path: Path, nodes: str) -> None:
    graph = f"(float[2,16,16,16] x) => (float[] y) {{ {nodes} }}"
    pair = Pair(tmp_path, parse(graph, w=noise(16, 16, 16, 16)))
    feed = {"x": noise(2, 16, 16, 16)}
    pair.check(**feed)
    before, after = operators_run(pair.source, feed), operators_run(pair.target, feed)
    # Whether a convolution takes in a transpose depends on the CPU.
    assert "Conv" in nodes or "Transpose" not in before
    assert after.pop("Layout", 0) == before.pop("Transpose", 0)
    assert after == before


@pytest.mark.parametrize(
    ("start", "end", "step", "is_flip"),
    [(4, -6, -1, True), (99, END, -1, True), (3, END, -1, False), (-1, 0, -1, False),
     (-1, -5, -1, False), (-1, END, -2, False), (0, 3, 1, False)],
)  # fmt: skip
def test_a_lone_slice_is_taken_only_if_it_reverses_a_whole_axis(
    tmp_path: Path, start: int, end: int, step: int, is_flip: bool
) -> None:
    numbers = {"starts": [0, start], "ends": [-END - 1, end], "axes": [0, 1], "steps": [1, step]}
    arrays = {name: np.array(values) for name, values in numbers.items()}
    for extent in "5", "unknown":
        graph = (
            f"(float[n,{extent}] x) => (float[] y) {{ y = Slice(x, starts, ends, axes, steps) }}"
        )
        pair = Pair(tmp_path, parse(graph, 21, **arrays))
        assert pair.chains == (["Flip(1)"] if is_flip and extent == "5" else [])
        pair.check(x=noise(3, 5))


@pytest.mark.parametrize(
    "graph",
    [
        "(string[2,3] x) => (string[3,2] y) { y = Transpose(x) }",
        "(int4[2,3] x) => (int4[3,2] y) { y = Transpose(x) }",
        "(float[2,3] x) => (float[1,6] y) { y = Flatten<axis = 0>(x) }",
    ],
)
def test_strings_half_bytes_and_lone_views_stay(tmp_path: Path, graph: str) -> None:
    pair = Pair(tmp_path, parse(graph))
    assert pair.chains == []
    open_session(pair.target, reaxis=False)


def test_an_initializer_that_a_run_may_override_is_no_constant(tmp_path: Path) -> None:
    graph = """(float[2,6] x, int64[2] shape) => (float[] y) {
      r = Reshape(x, shape) y = Transpose(r) }"""
    pair = Pair(tmp_path, parse(graph, shape=np.array([3, 4])))
    assert pair.chains == ["Reshape(?) Transpose()"]
    pair.check(x=noise(2, 6))
    pair.check(x=noise(2, 6), shape=np.array([4, 3]))


def test_values_with_other_readers_are_kept(tmp_path: Path) -> None:
    graph = """(float[1,4,6,6] x) => (float[] a, float[] c, float[] d) {
      a = SpaceToDepth<blocksize = 2>(x)
      b = DepthToSpace<blocksize = 4>(a)
      c = SpaceToDepth<blocksize = 3>(b)
      d = Neg(b) }"""
    pair = Pair(tmp_path, parse(graph))
    assert len(pair.chains) == 3
    pair.check(x=noise(1, 4, 6, 6))


@pytest.mark.parametrize(
    ("more", "bias_shape", "spares"),
    [
        ("z = Neg(sum)", (8,), 1),
        ("f = Flatten(sum) z = Transpose(f)", (8,), 1),
        ("z = Identity(y)", (8,), 1),
        ("z = Add(product, y)", (8,), 0),
        ("z = Neg(sum)", (8, 1, 8), 0),
    ],
)
def test_a_result_takes_over_only_memory_that_is_spare(
    tmp_path: Path, more: str, bias_shape: tuple[int, ...], spares: int
) -> None:
    graph = f"""(float[n,8,8] x) => (float[] w, float[] z) {{
      product = MatMul(x, weights) sum = Add(product, bias)
      y = Transpose<perm = [1,0,2]>(sum) w = Trilu(y) {more} }}"""
    pair = Pair(tmp_path, parse(graph, weights=noise(8, 8), bias=noise(*bias_shape)))
    assert operators_run(pair.target, {"x": noise(8, 8, 8)})["LayoutInto"] == spares
    for batch in 8, 1, 8:
        pair.check(x=noise(batch, 8, 8))


@pytest.mark.parametrize(
    ("rows", "outputs", "spares"), [("s", "", 1), ("t", "", 0), ("s", ", float[] v", 0)]
)
def test_a_result_takes_over_a_matmuls_input_only_if_it_is_as_large_and_spare(
    tmp_path: Path, rows: str, outputs: str, spares: int
) -> None:
    graph = f"""(float[n,s,3,4] x, float[n,3,{rows},s] p) => (float[] y{outputs}) {{
      v = Transpose<perm = [0,2,1,3]>(x) m = MatMul(p, v)
      t = Transpose<perm = [0,2,1,3]>(m) y = Trilu(t) }}"""
    pair = Pair(tmp_path, parse(graph))
    for length in 5, 2, 9:
        feed = {"x": noise(2, length, 3, 4), "p": noise(2, 3, length + (rows == "t"), length)}
        pair.check(**feed)
    assert operators_run(pair.target, feed)["LayoutInto"] == spares


def call_every_unknown_extent(model: onnx.ModelProto, name: str) -> onnx.ModelProto:
    for value in model.graph.input:
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param:
                dim.dim_param = name
    return model


@pytest.mark.parametrize("name", ["?", "*", "-1", "None", "<unknown>"])
def test_extents_that_share_a_placeholder_may_differ(tmp_path: Path, name: str) -> None:
    graph = """(float[n,s,3,4] x, float[n,3,t,s] p) => (float[] y) {
      v = Transpose<perm = [0,2,1,3]>(x) m = MatMul(p, v)
      t = Transpose<perm = [0,2,1,3]>(m) y = Trilu(t) }"""
    pair = Pair(tmp_path, call_every_unknown_extent(parse(graph), name))
    assert len(pair.chains) == 2
    pair.check(x=noise(2, 5, 3, 4), p=noise(2, 3, 7, 5))


def test_a_placeholder_does_not_make_the_engine_reuse_a_result(tmp_path: Path) -> None:
    graph = """(float[a,b] x, float[c,1,d] w) => (float[] z) <int64[1] one = {1}> {
      t = Transpose(x) u = Unsqueeze(t, one) sum = ReduceSum<keepdims = 0>(u)
      y = Add(w, sum) z = Trilu(y) }"""
    pair = Pair(tmp_path, call_every_unknown_extent(parse(graph), "?"))
    assert pair.chains == ["Transpose() Unsqueeze(1)"]
    pair.check(x=noise(2, 5), w=noise(7, 1, 9))


def test_a_squeeze_may_repeat_an_axis(tmp_path: Path) -> None:
    graph = "(float[n,3,1] x) => (float[] y) { t = Transpose(x) y = Squeeze(t, axes) }"
    pair = Pair(tmp_path, parse(graph, axes=np.array([0, 0])))
    assert pair.chains == ["Transpose() Squeeze(0,0)"]
    pair.check(x=noise(2, 3, 1))


def test_an_operator_of_too_high_a_rank_stays(tmp_path: Path) -> None:
    graph = """(float[n,3] x) => (float[] y) {
      t = Transpose(x) r = Reshape(t, shape) n = Neg(r) y = Flatten(n) }"""
    pair = Pair(tmp_path, parse(graph, shape=np.array([1] * 64 + [-1])))
    assert pair.chains == ["Transpose()"]
    pair.check(x=noise(2, 3))


def test_shapes_are_still_inferred_downstream(tmp_path: Path) -> None:
    graph = "(float[n,8,3,5] x) => (float[] y) { t = DepthToSpace<blocksize = 2>(x) y = Relu(t) }"
    pair = Pair(tmp_path, parse(graph))
    assert pair.chains == ["DepthToSpaceDCR(2)"]
    assert pair.session.get_outputs()[0].shape == ["n", 2, 6, 10]


def test_subgraphs_are_rewritten_and_keep_what_they_read(tmp_path: Path) -> None:
    graph = """(float[n,4,4] x, bool choice, int64 turns) => (float[n,4,4] y, float[] z)
      <int64[3] shape = {0,2,8}> {
      a = Transpose<perm = [0,2,1]>(x)
      b = Reshape(a, shape)
      z = Neg(b)
      y = If(choice) <
        then_branch = yes() => (float[n,4,4] p) {
          t = Transpose<perm = [0,2,1]>(x) p = CumSum(t, one) },
        else_branch = no() => (float[n,4,4] q) {
          q = Loop(turns, , a) <body = turn(int64 i, bool go, float[n,4,4] s)
                                           => (bool more, float[n,4,4] next) {
            more = Identity(go) t = Slice(s, last, end, last, last) next = Add(t, a) }> }> }"""
    numbers = {"one": np.array(1), "last": np.array([-1]), "end": np.array([END])}
    pair = Pair(tmp_path, parse(graph, 21, **numbers))
    assert sorted(pair.chains) == ["Flip(-1)", "Transpose(0,2,1)", "Transpose(0,2,1)"]
    for choice in True, False:
        pair.check(x=noise(3, 4, 4), choice=np.array(choice), turns=np.array(3))


def test_an_old_opset_and_the_models_metadata(tmp_path: Path) -> None:
    graph = """(float[n,4,2] x) => (float[] y) {
      u = Unsqueeze<axes = [3]>(x) y = DepthToSpace<blocksize = 2>(u) }"""
    model = parse(graph, 9)
    model.metadata_props.add(key="licence", value="MIT")
    pair = Pair(tmp_path, model)
    assert pair.chains == ["Unsqueeze(3) DepthToSpaceDCR(2)"]
    pair.check(x=noise(3, 4, 2))
    result = onnx.load(pair.target)
    onnx.checker.check_model(onnx.shape_inference.infer_shapes(result))
    assert result.metadata_props == model.metadata_props
    assert {each.domain for each in result.opset_import} == {"", "ai.reaxis"}


@pytest.mark.parametrize("is_external", [False, True])
def test_the_result_stands_alone_with_its_weights_kept_the_same_way(
    tmp_path: Path, is_external: bool
) -> None:
    graph = """(float[n,300] x, bool choice) => (float[300,n] y) {
      a = Add(x, w) b = Mul(a, small)
      c = If(choice) <then_branch = yes() => (float[n,300] p) { p = Add(b, inner) },
                      else_branch = no() => (float[n,300] q) { q = Neg(b) }>
      y = Transpose(c) }"""
    model = parse(graph, w=noise(300), small=noise(1))
    inner = onnx.numpy_helper.from_array(noise(300), "inner")
    model.graph.node[2].attribute[0].g.initializer.append(inner)
    pair = Pair(
        tmp_path, model, save_as_external_data=is_external, location="weights", size_threshold=0
    )
    feed = {"x": noise(2, 300), "choice": np.array(True)}
    expected = pair.reference.run(None, feed)[0]
    pair.source.unlink()
    (tmp_path / "weights").unlink(missing_ok=not is_external)
    names = sorted(path.name for path in tmp_path.iterdir())
    assert names == ["target.onnx", "target.onnx.data"][: 1 + is_external]
    assert np.array_equal(open_session(pair.target).run(None, feed)[0], expected)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("model.onnx model.onnx", "belongs to the input model"),
        ("model.onnx link.onnx", "belongs to the input model"),
        ("model.onnx weights.data", "belongs to the input model"),
        ("model.onnx weights", "weights.data belongs to the input model"),
        ("model.onnx .", "is a folder"),
        ("model.onnx absent/out.onnx", "does not exist"),
        ("absent.onnx out.onnx", "No such file"),
        ("text.onnx out.onnx", "is not an ONNX model"),
        ("empty.onnx out.onnx", "has no graph"),
        ("unknown.onnx out.onnx", "cannot load the model.*Mystery"),
        ("done.onnx out.onnx", "rewritten already"),
        ("model.onnx out.onnx --custom-ops absent.so", "absent.so"),
    ],
)
def test_bad_input_is_refused_and_changes_no_file(
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    capsys: pytest.CaptureFixture[str],
    arguments: str,
    cause: str,
) -> None:
    monkeypatch.chdir(tmp_path)
    model = parse(SIMPLE, w=noise(300))
    onnx.save(model, "model.onnx", save_as_external_data=True, location="weights.data")
    onnx.save(parse("(float[1] x) => (float[1] y) { y = Mystery(x) }"), "unknown.onnx")
    Path("link.onnx").symlink_to("model.onnx")
    Path("text.onnx").write_text("not a model")
    Path("empty.onnx").touch()
    rewrite.rewrite(Path("model.onnx"), Path("done.onnx"))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert rewrite.main(arguments.split()) == 2
    assert re.search(cause, capsys.readouterr().err)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_manuals_example(tmp_path: Path) -> None:
    weights, x = noise(300), noise(2, 300)
    onnx.save(parse(SIMPLE, w=weights), tmp_path / "model.onnx")
    command = [sys.executable, rewrite.__file__, "model.onnx", "fast.onnx"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert printed == "    1 x Transpose()\nfast.onnx: 1 Reaxis node\n"

    (tmp_path / "build/release").mkdir(parents=True)
    (tmp_path / "build/release/lib").symlink_to(Path(LIBRARY).parent)
    page = (Path(__file__).parents[2] / "docs/onnxruntime.md").read_text()
    (snippet,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    names: dict[str, Any] = {}
    with contextlib.chdir(tmp_path):
        exec(snippet, names)
    assert np.array_equal(names["session"].run(None, {"x": x})[0], (x + weights).T)
