"""Chains that also cut, pad, expand, cast and compute, against the engine's own operators."""

from pathlib import Path
from random import Random

import numpy as np
import pytest
from models import Pair, generator, noise, open_session, operators_run, parse

END = 2**63 - 1


def test_preprocessing_becomes_one_node(tmp_path: Path) -> None:
    graph = """(uint8[n,40,50,4] x) => (float[] y) {
      a = Slice(x, starts, ends, axes, steps)
      b = Pad(a, widths, grey)
      c = Transpose<perm = [0,3,1,2]>(b)
      d = Cast<to = 1>(c)
      e = Div(d, full)
      f = Sub(e, mean)
      y = Div(f, std) }"""
    lists = {"starts": [2], "ends": [-END], "axes": [3], "steps": [-1], "widths": [0, 5, 0, 0] * 2}
    mean, std = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], "f4").reshape(2, 3, 1, 1)
    weights = {"grey": np.array(114, "u1"), "full": np.array(255, "f4"), "mean": mean, "std": std}
    pair = Pair(tmp_path, parse(graph, **{k: np.array(v) for k, v in lists.items()}, **weights))
    for batch in 1, 3:
        image = generator.integers(256, size=(batch, 40, 50, 4), dtype="u1")
        pair.check(x=image)
    assert operators_run(pair.target, {"x": image}) == {"LayoutToFloat": 1}


def test_a_slice_backwards_to_the_largest_integer_takes_the_whole_axis(tmp_path: Path) -> None:
    graph = "(float[n] x) => (double[] y) { a = Slice(x, s, e, , t) y = Cast<to = 11>(a) }"
    pair = Pair(tmp_path, parse(graph, s=np.array([3]), e=np.array([END]), t=np.array([-1])))
    assert len(pair.chains) == 1
    pair.check(x=noise(6))


def draw_operator(random: Random, x: np.ndarray, name: str):
    """Its text with `{}` for the input, its constants, and an array like its result."""
    axis = random.randrange(-x.ndim, x.ndim)
    extent = x.shape[axis]
    match random.choice(
        ["Slice", "Pad", "Expand", "Cast", "Transpose", "Mul", "Div", "Add", "Sub"]
    ):
        case "Slice":
            start, end, step = random.choice(
                [(0, END, 2), (-1, -END, -2), (-99, -END - 1, -1), (-2, 99, 1)]
            )
            given = {"s": [start], "e": [end], "a": [axis], "t": [step]}
            kept = 1 if start == -99 else len(range(extent)[start:end:step])
            text, x = "Slice({}, #s, #e, #a, #t)", np.take(x, range(kept), axis)
        case "Pad":
            mode = random.choice(["constant", "edge", "reflect", "wrap"])
            widths = [random.randrange(extent), random.randrange(extent)]
            given = {"w": widths, "v": np.array(random.choice([0, -3]), x.dtype), "a": [axis]}
            text = f'Pad<mode = "{mode}">({{}}, #w, #v, #a)'
            x = np.take(x, [0] * (extent + sum(widths)), axis)
        case "Expand":
            given = {"s": [2] + [3 if extent == 1 else 1 for extent in x.shape]}
            text, x = "Expand({}, #s)", x * np.ones(given["s"], x.dtype)
        case "Cast":
            given, (code, dtype) = {}, random.choice([(1, "f4"), (11, "f8")])
            text, x = f"Cast<to = {code}>({{}})", x.astype(dtype)
        case "Transpose":
            given, text, x = {}, "Transpose({})", x.T
        case operator:
            shape = random.choice([(), (1,), (extent, *[1] * (x.ndim - 1 - axis % x.ndim))])
            given = {"c": (2 + generator.random(shape)).astype(x.dtype)}
            is_first = operator != "Div" and random.random() < 0.4
            text = f"{operator}(#c, {{}})" if is_first else f"{operator}({{}}, #c)"
    return text.replace("#", name), {name + key: np.asarray(v) for key, v in given.items()}, x


def test_random_chains(tmp_path: Path) -> None:
    random, taken = Random(17), set()
    for _ in range(80):
        x = result = noise(*random.sample([1, 3, 4, 5], 3))
        nodes, weights = [], {}
        for number in range(4):
            text, constants, result = draw_operator(random, result, f"k{number}")
            nodes.append(f"v{number + 1} = {text.format(f'v{number}')}")
            weights |= constants
        element = "float" if result.dtype == "f4" else "double"
        graph = f"(float{list(x.shape)} v0) => ({element}[] v4) {{ {' '.join(nodes)} }}"
        pair = Pair(tmp_path, parse(graph, **weights))
        pair.check(v0=x)
        taken |= {link.partition("(")[0] for chain in pair.chains for link in chain.split()}
    pads = {"Pad", "PadEdge", "PadReflect", "PadWrap"}
    assert taken >= {"Slice", "Expand", "Cast", "Mul", "Div", "Add", "Sub", "SubFrom", *pads}


@pytest.mark.parametrize(
    ("nodes", "result", "constant"),
    [
        ("y = Mul(x, c)", "float", np.array(2, "f4")),
        ("a = Div(c, x) y = Cast<to = 11>(a)", "double", np.array(2, "f4")),
        ("a = Mul(x, c) y = Cast<to = 11>(a)", "double", noise(4, 3)),
        ("a = Mul(x, c) y = Cast<to = 11>(a)", "double", noise(1, 1, 1)),
        ("a = Mul(x, c) y = Cast<to = 2>(a)", "uint8", np.array(2, "f4")),
        ("a = Pad(x, c) y = Cast<to = 11>(a)", "double", np.array([-1, 0, 2, 0])),
    ],
)
def test_what_would_gain_nothing_or_differ_stays(tmp_path, nodes, result, constant) -> None:
    pair = Pair(tmp_path, parse(f"(float[4,3] x) => ({result}[] y) {{ {nodes} }}", c=constant))
    assert pair.chains == []


@pytest.mark.parametrize(
    ("chain", "cause"),
    [
        ("Mul()[2)flip(0]", "not a list of numbers"),
        ("Transpose()[2]", "takes no values"),
        ("Slice(0,1,2)", "must have 3 numbers"),
        ("Slice(2,0,1,1)", "axis 2 is out of range"),
        ("Pad(0,-1,0)", "negative"),
        ("Expand(5,3)", "4 cannot become 5"),
        ("Cast(11)", "f64"),
    ],
)
def test_a_bad_link_is_an_error_that_names_the_cause(chain: str, cause: str) -> None:
    graph = f'(float[4,3] x) => (float[] y) {{ y = ai.reaxis.Layout<chain = "{chain}">(x) }}'
    with pytest.raises(Exception, match=cause):
        open_session(parse(graph).SerializeToString()).run(None, {"x": noise(4, 3)})
