"""The custom operator gives the engine's own results."""

import contextlib
import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from models import Array, Pair, call_reaxis, compiles, generator, noise, open_session, parse
from onnxruntime import OrtValue

END = -(2**63)
ATTENTION = """(float[batch,length,64] x) => (float[batch,length,64] y)
  <int64[1] heads = {4}, int64[1] rest = {-1}> {
    leading = Shape<end = 2>(x)
    split = Concat<axis = 0>(leading, heads, rest)
    joined = Concat<axis = 0>(leading, rest)
    q0 = MatMul(x, wq)  q1 = Add(bq, q0)  q2 = Reshape(q1, split)
    k0 = MatMul(x, wk)  k1 = Add(k0, bk)  k2 = Reshape(k1, split)
    q = Transpose<perm = [0,2,1,3]>(q2)
    k = Transpose<perm = [0,2,3,1]>(k2)
    scores = MatMul(q, k)
    mixed = MatMul(scores, q)
    merged = Transpose<perm = [0,2,1,3]>(mixed)
    y = Reshape(merged, joined) }"""


@pytest.fixture
def attention(tmp_path: Path) -> Pair:
    weights = {"wq": noise(64, 64), "wk": noise(64, 64), "bq": noise(64), "bk": noise(64)}
    pair = Pair(tmp_path, parse(ATTENTION, 21, **weights))
    assert len(pair.chains) == 3
    return pair


@pytest.mark.parametrize(
    ("nodes", "chain"),
    [
        ("y = Transpose(x)", "Transpose()"),
        ("y = Transpose<perm = [0,2,3,1]>(x)", "Transpose(0,2,3,1)"),
        ("y = DepthToSpace<blocksize = 2>(x)", "DepthToSpaceDCR(2)"),
        ('y = DepthToSpace<blocksize = 3, mode = "CRD">(x)', "DepthToSpaceCRD(3)"),
        ("y = SpaceToDepth<blocksize = 2>(x)", "SpaceToDepthDCR(2)"),
        ("y = Slice(x, last, end, one, last)", "Flip(1)"),
        ("y = Slice(x, last, end, , last)", "Flip(0)"),
        (
            "a = Slice(x, last, end, last, last) b = SpaceToDepth<blocksize = 2>(a)"
            " c = Reshape(b, rows) d = Transpose<perm = [2,0,1]>(c) y = Flatten<axis = -1>(d)",
            "Flip(-1) SpaceToDepthDCR(2) Reshape(0,12,-1) Transpose(2,0,1) Flatten(-1)",
        ),
        (
            "a = Unsqueeze(x, one) b = Slice(a, last, end, last, last) y = Squeeze(b, one)",
            "Unsqueeze(1) Flip(-1) Squeeze(1)",
        ),
    ],
)
def test_each_chain_is_one_node(tmp_path: Path, nodes: str, chain: str) -> None:
    graph = f"""(float[n,36,h,w] x) => (float[] y) <int64[1] last = {{-1}}, int64[1] one = {{1}},
      int64[1] end = {{{END}}}, int64[3] rows = {{0,12,-1}}> {{ {nodes} }}"""
    pair = Pair(tmp_path, parse(graph))
    assert pair.chains == [chain]
    for shape in (1, 36, 2, 2), (3, 36, 10, 6), (2, 36, 64, 48), (2, 36, 0, 4):
        pair.check(x=noise(*shape))


@pytest.mark.parametrize(
    "name",
    [
        "bool",
        "int8",
        "int16",
        "int32",
        "int64",
        "uint8",
        "uint16",
        "uint32",
        "uint64",
        "float16",
        "bfloat16",
        "float",
        "double",
        "float8e4m3fn",
        "float8e4m3fnuz",
        "float8e5m2",
        "float8e5m2fnuz",
    ],
)
def test_every_element_type(tmp_path: Path, name: str) -> None:
    pair = Pair(tmp_path, parse(f"({name}[5,7,9] x) => ({name}[9,7,5] y) {{ y = Transpose(x) }}"))
    assert pair.chains == ["Transpose()"]
    code = onnx.TensorProto.DataType.Value(name.upper())
    width = onnx.helper.tensor_dtype_to_np_dtype(code).itemsize
    bits = np.frombuffer(generator.bytes(315 * width), f"u{width}").reshape(5, 7, 9)
    for session in pair.reference, pair.session:
        moved = np.zeros((9, 7, 5), bits.dtype)
        binding = session.io_binding()
        binding.bind_ortvalue_input("x", OrtValue.ortvalue_from_numpy_with_onnx_type(bits, code))
        binding.bind_output("y", "cpu", 0, code, moved.shape, moved.ctypes.data)
        session.run_with_iobinding(binding)
        assert np.array_equal(moved, bits.T)


def test_space_to_depth_has_a_second_mode_from_opset_28(tmp_path: Path) -> None:
    graph = '(float[n,3,4,6] x) => (float[] y) { y = SpaceToDepth<blocksize = 2, mode = "CRD">(x) }'
    pair = Pair(tmp_path, parse(graph, 28))
    assert pair.chains == ["SpaceToDepthCRD(2)"]
    pair.check(x=noise(2, 3, 4, 6))


def test_random_chains(tmp_path: Path) -> None:
    for _ in range(40):
        x = noise(*generator.permutation([2, 3, 4, 6]))
        rank, nodes, constants = 4, [], {"last": np.array([-1]), "end": np.array([END])}
        for index in range(1, 7):
            match generator.integers(3) if index > 1 else 0:
                case 0:
                    node = f"Transpose<perm = {generator.permutation(rank).tolist()}>(v{index - 1})"
                case 1:
                    constants[f"c{index}"] = generator.integers(-rank, rank, 1)
                    node = f"Slice(v{index - 1}, last, end, c{index}, last)"
                case _:
                    rank = int(generator.integers(2, 5))
                    factors = np.array_split(generator.permutation([2, 2, 2, 2, 3, 3]), rank)
                    constants[f"c{index}"] = np.array([-1, *map(np.prod, factors[1:])])
                    node = f"Reshape(v{index - 1}, c{index})"
            nodes.append(f"v{index} = {node}")
        graph = f"(float[a,b,c,d] v0) => (float[] v6) {{ {' '.join(nodes)} }}"
        pair = Pair(tmp_path, parse(graph, 21, **constants))
        assert len(pair.chains) <= 1, graph
        pair.check(v0=x)


@pytest.mark.parametrize("allow_zero", [0, 1])
def test_a_reshape_takes_its_shape_from_the_run(tmp_path: Path, allow_zero: int) -> None:
    graph = f"""(float[a,b,c] x, int64[k] shape) => (float[] y) {{
      t = Transpose<perm = [1,0,2]>(x) y = Reshape<allowzero = {allow_zero}>(t, shape) }}"""
    pair = Pair(tmp_path, parse(graph))
    cases = [((2, 3, 4), [-1]), ((2, 3, 4), [4, -1, 2]), ((1, 1, 1), []), ((0, 3, 4), [3, -1, 2])]
    cases += (
        [((2, 0, 4), [7, 0]), ((2, 0, 4), [0, -1])] if allow_zero else [((2, 3, 4), [0, 0, -1])]
    )
    for extents, shape in cases:
        pair.check(x=noise(*extents), shape=np.array(shape, np.int64))
    for shape, cause in [
        ([5, -1], r"\[5,-1\] of the shape \[3,2,4\]: the number of elements would change"),
        ([-1, -1], "only one extent may be negative"),
        ([2**62, 4], "overflows"),
        ([24] + [1] * 64, "above the limit of 64"),
    ]:
        with pytest.raises(Exception, match=cause):
            pair.session.run(None, {"x": noise(2, 3, 4), "shape": np.array(shape)})
    pair.check(x=noise(2, 3, 4), shape=np.array([24]))


@pytest.mark.parametrize(
    ("operator", "chain"),
    [
        ("Squeeze", "Squeeze(?)"),
        ("Unsqueeze", "Unsqueeze(?)"),
        ("Reshape", "Reshape(?)"),
        ("Reshape<allowzero = 1>", "ReshapeAllowZero(?)"),
    ],
)
def test_any_arguments_that_the_engine_takes_are_taken(operator: str, chain: str) -> None:
    stock, ours = (
        open_session(
            parse(
                f"(float[] x, int64[] a) => (float[] y) {{ y = {node}(x, a) }}"
            ).SerializeToString()
        )
        for node in (operator, f'ai.reaxis.Layout<chain = "{chain}">')
    )
    shapes = [shape for rank in range(4) for shape in itertools.product(range(3), repeat=rank)]
    lists = [each for count in range(3) for each in itertools.product(range(-2, 3), repeat=count)]
    taken = 0
    for shape, arguments in itertools.product(shapes, lists):
        feed = {"x": noise(*shape), "a": np.array(arguments, np.int64)}
        try:
            expected = stock.run(None, feed)[0]
        except Exception:  # The engine's errors share no narrower class.
            continue
        assert np.array_equal(ours.run(None, feed)[0], expected), (shape, arguments)
        taken += 1
    assert taken > len(shapes)


def test_new_lengths_share_their_kernels(attention: Pair) -> None:
    call_reaxis("setting_set", b"cache_dir", b"")
    call_reaxis("cache_clear", 1)
    counts = [compiles()]
    for lengths in range(1, 20), range(20, 60):
        for length in lengths:
            x = noise(2, length, 64)
            for _ in range(20):
                attention.session.run(None, {"x": x})
            attention.check(x=x)
        counts.append(compiles())
    assert counts[0] < counts[1] == counts[2]


def test_sessions_run_from_several_threads(attention: Pair) -> None:
    inputs = [noise(int(generator.integers(1, 4)), length, 64) for length in range(1, 400, 7)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda x: attention.check(x=x), inputs))


def test_large_tensors_use_no_threads_but_the_engines(tmp_path: Path) -> None:
    pair = Pair(tmp_path, parse("(float[700,900] x) => (float[900,700] y) { y = Transpose(x) }"))
    for _ in range(5):
        pair.check(x=noise(700, 900))
        compiles()
    names = set()
    for path in Path("/proc/self/task").glob("*/comm"):
        with contextlib.suppress(OSError):  # The compiler's thread may be ending.
            names.add(path.read_text().strip())
    assert names
    assert "reaxis-pool" not in names


@pytest.mark.parametrize(
    ("chain", "x", "cause"),
    [
        ("Rotate(1)", noise(2), "'Rotate.1.' is not a known operator"),
        ("Flip(0", noise(2), "in parentheses"),
        ("Flip(one)", noise(2), "'one' is not an integer"),
        ("", noise(2), "no operators"),
        ("Reshape(?)", noise(2), "takes 2 inputs, not 1"),
        ("Flip(1)", noise(2), "axis 1 is out of range"),
        ("Transpose(0,0)", noise(2, 2), "axis 0 is repeated"),
        ("Transpose(0)", noise(2, 2), "must name every axis"),
        ("Reshape(0,0)", noise(2), "an axis that the input lacks"),
        ("Squeeze(0)", noise(2), "is not 1"),
        ("Flatten(2)", noise(2), "out of range"),
        ("DepthToSpaceDCR(2)", noise(2), "rank 4"),
        ("DepthToSpaceDCR(0)", noise(1, 4, 1, 1), "must be positive"),
        ("DepthToSpaceCRD(2)", noise(1, 6, 1, 1), "channels must divide"),
        ("SpaceToDepthDCR(2)", noise(1, 1, 2, 3), "width must divide"),
        ("Flip(0)", np.array(["a"], object), "numbers of whole bytes"),
    ],
)
def test_a_bad_node_is_an_error_that_names_the_cause(chain: str, x: Array, cause: str) -> None:
    kind = "string" if x.dtype == object else "float"
    model = parse(f'({kind}[] x) => ({kind}[] y) {{ y = ai.reaxis.Layout<chain = "{chain}">(x) }}')
    with pytest.raises(Exception, match=cause):
        open_session(model.SerializeToString()).run(None, {"x": x})


def test_a_spare_is_never_given_wider_elements_than_its_own() -> None:
    model = parse(
        """(double[8,8] x) => (double[8,8] z) {
            spare = Cast<to = 1>(x)
            y = ai.reaxis.LayoutInto<chain = "Transpose()">(x, spare)
            z = Neg(y)
        }"""
    )
    with pytest.raises(Exception, match="only floats"):
        open_session(model.SerializeToString()).run(None, {"x": np.ones((8, 8))})
