"""`reaxis run` reads a .npy file as `np.load` does, however its header is spelt."""

import numpy as np
import pytest
from arrays import assert_same
from command import Command, saved, with_header

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")

GENERIC = ("--backend", "generic")
NAMES = [
    name
    for name in [*map(str, np.sctypeDict), *str(np.typecodes["All"]), "c"]
    if np.dtype(name).type.__module__ == "numpy" and not np.dtype(name).hasobject
]
STRINGS = [
    *["<f", ">f", "=d", "|h", ">H", ">D", ">?", "f4", "=i2", "|u4", ">c8", "f04", "f+4", "f 4"],
    *["M8", ">m8", "<M8[25us]", "M8[s/4]", "datetime64[D]", ">timedelta64[3h]"],
    *["S0", "<U0", "V0", "3S", ">2U", "1f4", ">(1,1)i2", "()f4", "(1,)>u2"],
    *["f4,", "f4,i2", ">f4, 2i2 ", "u1,(2,3)>i2", "2,3f4,?", "2float32,int8", "M8[ns],3S", "0f4,b"],
]
LITERALS = [
    *["('<f4', ())", "('>i2', (1,))", "('f4', 1)", "('U', 3)", "(('S', 2), [1])", "('<f4', '<i4')"],
    *["('<i4', [('a', 'i2'), ('b', 'i2')])", "('V', 'f8')", "[]", "[('', 'V4')]", "[['a', 'f']]"],
    *["[('a', 'f4', 2)]", "[('a', 'f4', [2, 3])]", "[('a', ('f4', (2,)), (3,))]"],
    *["[('a', 'S', 3)]", "[(('title', 'a'), 'float32')]"],
    *["[('a', 'S0'), ('b', '?')]", "[('a', 'f4', (2L,))]", "[('a', 'f4,i1')]", "[('a', [])]"],
    *["[((1.5e-3, 'a'), 'f4'), ((-1, 'b'), 'e'), ((b'c', 'c'), 'B'), ((None, 'd'), 'B')]"],
    *[r"[('\\', 'u1'), ('\'\u6e29\n', 'u1'), (r'\'#', 'u1')]", "[(u'a', u'<f4')]"],
    *["'<' \"f4\"", "r'<f4'", "U'<f4'", "'''>f4'''", r"'\x3ef\64'", r"'\u003ef4'", "('>f4')"],
]
HEADERS = [
    *(
        f"{{'descr': {descr}, 'fortran_order': True, 'shape': (2, 3)}}"
        for descr in [*map(repr, NAMES + STRINGS), *LITERALS]
    ),
    *(
        f"{{'descr': '<i2', 'fortran_order': (False), 'shape': {shape}}}"
        for shape in ["(+2, 0x3)", "(1_0, 0b11, 0o2,)", "((2), (3))", "(2 L, 3L)", "(-0, 00)"]
    ),
    "{'descr': ('<f4', (3,)), 'fortran_order': False, 'shape': (0, 2)}",
    "{'shape': (9,), 'descr': 'f8', 'fortran_order': False, 'shape': (2, 3), 'descr': 'u2'}",
    " \t({'descr':'i2', # it's }\r\n\f'fortran_order':\\\nFalse,'shape':(2,3,),}) # end\n\n",
]


@pytest.mark.parametrize("header", HEADERS)
def test_header(reaxis: Command, header: str) -> None:
    path = reaxis.folder / "in.npy"
    path.write_bytes(with_header(header, bytes(1000)))
    path.write_bytes(with_header(header, bytes(range(1, 1 + np.load(path).nbytes))))
    x = np.load(path)
    y = reaxis.run("transpose()", None, *GENERIC)
    assert (y.dtype, y.shape) == (x.dtype, x.T.shape)
    if x.nbytes > 0:
        assert_same(y, x.T)
    # Moving the right bytes does not show that they were taken for the right numbers.
    if x.dtype.kind in "biuf" and x.itemsize <= 8 and x.dtype.names is None:
        assert_same(reaxis.run("cast(f64)", None, *GENERIC), x.astype("f8"))


def test_numbers_are_written_as_numpy_spells_them(reaxis: Command) -> None:
    header = "{'descr': 'float32', 'fortran_order': False, 'shape': (2,)}"
    (reaxis.folder / "in.npy").write_bytes(with_header(header, bytes(8)))
    reaxis.run("flip(0)", None, *GENERIC)
    assert b"'descr': '<f4'" in (reaxis.folder / "out.npy").read_bytes()


@pytest.mark.parametrize(
    "descr", ["'float33'", "'f4,O'", "'object'", "'f4[s]'", "'<2>f4'", "'2f4'"]
)
def test_what_numpy_refuses(reaxis: Command, descr: str) -> None:
    header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': (2,)}}"
    (reaxis.folder / "in.npy").write_bytes(with_header(header, bytes(16)))
    with pytest.raises(ValueError):  # noqa: PT011
        np.load(reaxis.folder / "in.npy")
    message = reaxis.refusal("run", "flip(0)", "-i", "in.npy", "-o", "out.npy")
    assert "in.npy" in message
    assert "''" not in message


def test_elements_of_no_bytes_are_no_numbers(reaxis: Command) -> None:
    np.save(reaxis.folder / "in.npy", np.empty(3, "V0"))
    assert "no bytes" in reaxis.refusal("run", "u8[3] cast(f32)", "-i", "in.npy", "-o", "out.npy")


def test_only_the_first_of_several_arrays_is_read(reaxis: Command) -> None:
    x = np.arange(6, dtype=">i2").reshape(2, 3)
    both = saved(x) + saved(x + 1)
    (reaxis.folder / "in.npy").write_bytes(both)
    result = reaxis("run", "cast(f32)", "-i", "in.npy", "-o", "out.npy", *GENERIC)
    assert "warning: in.npy: more follows" in result.stderr
    assert_same(np.load(reaxis.folder / "out.npy"), np.load(reaxis.folder / "in.npy").astype("f4"))
    assert "lost" in reaxis.refusal("run", "flip(0)", "-i", "in.npy", "-o", "./in.npy")
    assert (reaxis.folder / "in.npy").read_bytes() == both
