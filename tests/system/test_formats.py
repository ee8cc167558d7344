"""Files as NumPy, pandas, MATLAB and spreadsheets write them, and results that NumPy reads back."""

import gzip
import io
import json
import os
import pickle
import pty
import struct
import warnings

import numpy as np
import pytest
from harness import LARGE

INTEGERS = [f"{sign}int{bits}" for sign in ["", "u"] for bits in [8, 16, 32, 64]]
DTYPES = ["bool", *INTEGERS, "float16", "float32", "float64", "complex64", "complex128"]
TABLE = [[1.5, -2, 3], [4, 5.25, 6000]]
NAN, INF = np.nan, np.inf


def any_values(dtype, shape):
    """Random bits, so every magnitude occurs, after the values at the edges."""
    dtype = np.dtype(dtype)
    count = int(np.prod(shape))
    bits = np.random.default_rng(1).integers(0, 256, count * dtype.itemsize, np.uint8)
    if dtype.kind == "b":
        return (bits > 127).reshape(shape)
    parts = bits.view(np.empty(0, dtype).real.dtype)
    if dtype.kind in "iu":
        edges = [np.iinfo(dtype).min, np.iinfo(dtype).max, 0]
    else:
        limits = np.finfo(dtype)
        edges = [NAN, INF, -INF, -0.0, limits.max, limits.smallest_subnormal, 0.1, NAN]
    parts[: len(edges)] = edges[: len(parts)]
    return parts.view(dtype).reshape(shape)


def assert_same(got, expected):
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    for a, b in [(got.real, expected.real), (got.imag, expected.imag)]:
        np.testing.assert_array_equal(a, b)
        assert ((np.signbit(a) == np.signbit(b)) | np.isnan(b)).all()


def npy_bytes(array, **options):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, **options)
    return file.getvalue()


def npy_with(header, data=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


class Converter:
    """The library's readers and writers, without a daemon. `said` is the last notes or error."""

    def __init__(self, site):
        self.site, self.said = site, ""

    def run(self, name, content, out, *options, code=0):
        data = content.encode() if isinstance(content, str) else content
        (self.site.folder / name).write_bytes(data)
        tool = self.site.build / "libexec/gpud-tests/convert_array"
        self.said = self.site.finish(self.site.spawn(tool, name, out, *options), code).stderr
        return self.site.folder / out

    def read(self, name, content, *options):
        return np.load(self.run(name, content, "out.npy", *options))

    def write(self, array, out, *options):
        return self.run("in.npy", npy_bytes(array), out, *options)

    def refusal(self, name, content, *options):
        assert not self.run(name, content, "refused.npy", *options, code=2).exists()
        assert self.said.count("\n") == 1
        return self.said


@pytest.fixture
def convert(site):
    return Converter(site)


# .npy


@pytest.mark.parametrize("dtype", DTYPES)
def test_npy_in_every_layout(convert, dtype):
    for shape in [(), (0,), (3, 0, 2), (7,), (1, 5), (3, 1, 4, 5)]:
        values = any_values(dtype, shape)
        for version, ends, order in [(1, "<", "C"), (2, ">", "C"), (3, "<", "F"), (1, ">", "F")]:
            stored = values.astype(values.dtype.newbyteorder(ends), order=order)
            got = convert.read("in.NPY", npy_bytes(stored, version=(version, 0)))
            assert_same(got, values)
            assert convert.said == ""


@pytest.mark.parametrize(
    "shape", [(2053, 1031), (2, 70001), (70001, 3), (37, 41, 3, 43, 31), (2,) * 21, (LARGE,)]
)
def test_npy_of_many_tiles(convert, shape):
    values = np.arange(np.prod(shape), dtype=np.int64).reshape(shape)
    assert_same(convert.read("in.npy", npy_bytes(values.astype(">i8", order="F"))), values)


def test_npy_from_other_writers(convert):
    values = np.arange(6, dtype=np.int16).reshape(2, 3)
    for header in [
        "{'shape': (2L, 3L), 'fortran_order': False, u'descr': '<i2'}\n",
        '{"fortran_order":False,"descr":"=i2","shape":(2,3,),}',
        "{ 'descr' : '<i2', 'fortran_order' : False, 'shape' : ( 2 , 3 ) }" + " " * 5001,
    ]:
        for name in ["in.npy", "in.bin", "in.csv"]:
            assert_same(convert.read(name, npy_with(header, values.tobytes())), values)


def test_odd_bool_bytes(convert):
    odd = bytes([0, 1, 2, 255])
    for content in [odd, npy_bytes(np.frombuffer(odd, bool))]:
        assert convert.read("in.bin", content, "dtype=bool").tobytes() == bytes([0, 1, 1, 1])


def test_bad_npy(convert):
    good = npy_bytes(np.arange(4.0))
    start = "{'descr': '<f8', 'fortran_order': False"
    for content, complaint in [
        (npy_bytes(np.array([None])), "is an object array"),
        (npy_bytes(np.array(["a"])), "is a string array ('<U1')"),
        (npy_bytes(np.zeros(2, "i4,f4")), "is a structured array"),
        (npy_bytes(np.zeros(2, "M8[ns]")), "is a datetime array"),
        (npy_bytes(np.zeros(2, np.longdouble)), "is an extended-precision array"),
        (good[:-1], "is truncated: float64[4] takes 32 bytes, but 31 follow"),
        (good + good, "is too long"),
        (good[:6], "ends inside its .npy header"),
        (good[:40], "ends inside its .npy header"),
        (good[:6] + b"\x04" + good[7:], "version 4"),
        (npy_with(start + "}"), "with no 'shape'"),
        (npy_with(start + ", 'shape': (-1,)}"), "expected a length"),
        (npy_with(start + ", 'shape': (4294967296, 4294967296)}"), "too large"),
        (npy_with(start + ", 'shape': (" + "1," * 65 + ")}"), "expected the shape's end"),
        (npy_with(start + ", 'sha"), "damaged"),
        (bytes(16), "does not start as a .npy file does"),
    ]:
        said = convert.refusal("in.npy", content)
        assert said.startswith("in.npy")
        assert complaint in said


# Text

PLAIN = "1.5,-2,3\n4,5.25,6000\n"
ORDINARY = [
    (PLAIN, ""),
    (PLAIN.rstrip(), ""),
    (PLAIN.replace("\n", "\r"), ""),
    (PLAIN.replace("\n", "\r\n").encode("utf-8-sig"), ""),
    (PLAIN.encode("utf-16"), ""),
    (("\ufeff" + PLAIN).encode("utf-16-be"), ""),
    (PLAIN.encode("utf-16-le"), ""),
    (PLAIN.replace(",", "\t"), ""),
    (PLAIN.replace(",", " , "), ""),
    (PLAIN.replace(",", ";").replace(".", ","), ""),
    (PLAIN.replace(",", "\t").replace(".", ","), ""),
    ('"1,5","-2","3"\n"4","5,25","6000"\n', ""),
    ('1.5,-2,3\n4,5.25,"6,000.0"\n', ""),
    ("1,5;-2;3\n4;5,25;6.000,0\n", ""),
    ("1.5,-2,3,\n4,5.25,6000,\n", ""),
    ("# x,y,z\n\n1.5,-2,3 # first\n  \n% more\n4,5.25,6e3\n\n", ""),
    ("   1.5000000e+00  -2.0000000e+00   3.0\n   4.  +5.25D0   6.0E+03\n", ""),
    ("1.5,\u22122,\u00a03\n4,5.25,6000\n", ""),
    ("x,y,z\n" + PLAIN, "skipped the header on line 1\n"),
    ('"x, in\nm","""y""",z\n' + PLAIN, "skipped the header on line 1\n"),
    ("Größe,µ,z\n".encode("cp1252") + PLAIN.encode(), "header on line 1\n"),
    ("Run 7,,\nDate,2024,\n,,\nx,y,z\n" + PLAIN, "header on lines 1 to 4\n"),
    (",x,y,z\n0,1.5,-2,3\n1,4,5.25,6000\n", "and the index column"),
    (",0,1,2\na,1.5,-2,3\nb,4,5.25,6000\n", "and the index column"),
    (",,x,y,z\n,,1.5,-2,3\n,,4,5.25,6000\n", "header on line 1\n"),
    ("1.5,-2,3\n,,\n4,5.25,6000\n", "line 2: skipped this and any later row of empty cells"),
]


def test_ordinary_text(convert):
    for content, note in ORDINARY:
        assert convert.read("in.csv", content).tolist() == TABLE, content
        assert note in convert.said if note else convert.said == "", content


def test_text_shapes_and_special_values(convert):
    for content, options, expected in [
        ("1 2 3\n", [], [1, 2, 3]),
        ("1\n2\n3\n", [], [1, 2, 3]),
        ("7", [], [7]),
        ("# nothing\n", [], []),
        ("1 2 3\n", ["shape=1,3"], [[1, 2, 3]]),
        ("1 2\n3 4\n\n5 6\n7 8\n", ["shape=2,2,2"], [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]),
        ("NaN,-Inf,infinity,TRUE,False\n", [], [NAN, -INF, INF, 1, 0]),
        ("a,b\n1.0,\n,2.0\n#N/A,NA\n", [], [[1, NAN], [NAN, 2], [NAN, NAN]]),
        ('a\n""\n1.0\n""\n', [], [NAN, 1, NAN]),
        ('Title\n""\na\n1.0\n', [], [1]),
        ("a,b\n1.0,\n2.0,\n", [], [[1, NAN], [2, NAN]]),
        (",0\n0,1.5\n1,2.5\n", [], [1.5, 2.5]),
        (",".join(map(str, range(100_000))), [], range(100_000)),
    ]:
        assert_same(convert.read("in.txt", content, *options), np.array(expected, float))


# Each is refused with a message, and read once its option settles the doubt.
DOUBTFUL = [
    ("1,,3\n", "line 1: column 2 has no value", "missing=0", [1, 0, 3]),
    ("1,x\n3,4\n", "line 1: 'x' is not a number", "skip-rows=1", [3, 4]),
    ("id,2024\n3,4\n", "line 1: 'id' is not a number", "skip-rows=1", [3, 4]),
    ("a,1\nb,2\n", "line 1: 'a' is not a number", "index-column=yes", [1, 2]),
    ("0,1\n0.5,1.5\n", "line 1: counting from 0", "skip-rows=1", [0.5, 1.5]),
    ("0,1\n0.5,1.5\n", "line 1: counting from 0", "skip-rows=0", [[0, 1], [0.5, 1.5]]),
    ("x\n1,5\n2,25\n", "line 2: the comma may part", "decimal=comma", [1.5, 2.25]),
    ("1,05\n2,25\n", "line 1: the comma may part", "delimiter=comma", [[1, 5], [2, 25]]),
    ("1,5\n2\n", "line 2: 1 value, but line 1 has 2", "decimal=comma", [1.5, 2]),
    ("1,234\t5\n", "line 1: '1,234' may be a fraction or thousands", "decimal=point", [1234, 5]),
    ("1.234;5,5\n", "line 1: '5,5' has a comma, but '1.234'", "decimal=comma", [1234, 5.5]),
    ("1 234\t2\n", "line 1: '1 234' is not a plain number", "decimal=point", [1234, 2]),
    ("(1+2j) 3-4i\n", "line 1: '(1+2j)' is complex", "dtype=complex64", [1 + 2j, 3 - 4j]),
]


def test_doubtful_text(convert):
    for content, complaint, option, expected in DOUBTFUL:
        said = convert.refusal("in.csv", content)
        assert f"in.csv, {complaint}" in said
        assert "--" + option.split("=")[0] in said
        assert convert.read("in.csv", content, option).tolist() == expected


def test_broken_text(convert):
    for content, options, complaint in [
        ("1,2\n\n3,oops\n", [], "line 3: 'oops' is not a number"),
        ("1\n#DIV/0!\n", [], "line 2: '#DIV/0!' is not a number"),
        ("1\n1.#INF\n", [], "line 2: '1.#INF' is not a number"),
        ("1\n(5)\n", [], "line 2: '(5)' is not a number"),
        ("#REF!\n1\n", [], "line 1: '#REF!' is not a number"),
        ("x\ty\nabout 1\t2\n3\t4\n5\t6\n", [], "line 2: 'about 1' is not a number"),
        ("1,234.5;2,5\n", [], "line 1: '2,5' is not a plain number with a decimal point"),
        ("1.5x\n2\n", [], "line 1: '1.5x' is not a number"),
        ("1\n" + "1" * 5000, [], "line 2: '111"),
        ("1,2,3\n4,5\n", [], "line 2: 2 values, but line 1 has 3"),
        ("1 2\n3 4 5\n", [], "line 2: 3 values, but line 1 has 2"),
        ("a,b\n1,5,2,5\n", [], "line 2: 4 values under 2 names"),
        ("a\n", [], "line 1: 'a' is not a number, and no row of numbers follows"),
        ('1\n"2\n3\n', [], "line 2: a quote is never closed"),
        ("1\n2\x00\n", [], "line 2: a zero byte"),
        ("1e999\n", [], "line 1: '1e999' is out of range"),
        ("70000\n", ["dtype=float16"], "line 1: '70000' is out of range"),
        ("127\n128\n", ["dtype=int8"], "line 2: '128' is out of range"),
        ("-1\n", ["dtype=uint64"], "line 1: '-1' is out of range"),
        ("18446744073709551616\n", ["dtype=uint64"], "is out of range"),
        ("1e99999999999999999999\n", ["dtype=int64"], "is out of range"),
        ("2\n", ["dtype=bool"], "line 1: '2' is out of range"),
        ("1.00000000000000000001\n", ["dtype=int32"], "is not a whole number"),
        ("nan\n", ["dtype=int32"], "line 1: 'nan' is not a whole number"),
        ("a,b\n1,\n", ["dtype=int32"], "line 2: column 2 has no value"),
    ]:
        assert complaint in convert.refusal("in.csv", content, *options), content


def test_integers_in_text_are_exact(convert):
    content = "9007199254740993 -9223372036854775808 3.000000000000000000e+00 1e18 1200e-2 -0"
    expected = [2**53 + 1, -(2**63), 3, 10**18, 12, 0]
    assert convert.read("in.txt", content, "dtype=int64").tolist() == expected


@pytest.mark.parametrize("dtype", DTYPES)
def test_text_both_ways(convert, dtype):
    values = any_values(dtype, (300, 7))
    for name, delimiter in [("out.csv", ","), ("out.TSV", "\t"), ("out.txt", " ")]:
        path = convert.write(values, name)
        assert_same(np.loadtxt(path, dtype, delimiter=delimiter), values)
        assert_same(convert.read("again.csv", path.read_bytes(), f"dtype={dtype}"), values)
    assert convert.write(values, "out.bin").read_bytes() == values.tobytes()
    file = io.BytesIO()
    np.savetxt(file, values, "%d" if dtype in INTEGERS else "%.18e", header="made by NumPy")
    assert_same(convert.read("in.txt", file.getvalue(), f"dtype={dtype}"), values)


def test_every_float16_prints_shortest(convert):
    values = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    path = convert.write(values, "out.txt")
    assert_same(np.loadtxt(path, np.float16), values)
    np.testing.assert_array_equal(np.loadtxt(path), [float(str(value)) for value in values])


def test_printed_forms(convert):
    for values, text, listed in [
        (np.array([True, False]), "1\n0\n", [True, False]),
        (np.array([2**64 - 1], np.uint64), f"{2**64 - 1}\n", [2**64 - 1]),
        (np.array([0.1, -INF], np.float16), "0.1\n-inf\n", [0.1, "-inf"]),
        (np.array([0.1 - 2j, 1e20], np.complex64), "0.1-2j\n1e+20+0j\n", ["0.1-2j", "1e+20+0j"]),
        (np.array(2.5), "2.5\n", 2.5),
        (np.zeros((2, 0)), "", [[], []]),
        (np.arange(4).reshape(2, 1, 2), "0 1\n\n2 3\n", [[[0, 1]], [[2, 3]]]),
    ]:
        assert convert.write(values, "out.txt").read_text() == text
        assert json.loads(convert.write(values, "out", "out-format=json").read_text()) == listed


def test_a_table_has_two_dimensions(convert):
    said = convert.refusal("in.npy", npy_bytes(np.zeros((2, 2, 2))), "out-format=csv")
    assert "cannot hold float64[2,2,2]" in said


# Casts, and files that are something else


@pytest.mark.parametrize("source", DTYPES)
def test_casts_are_astype(convert, source):
    wild = any_values(source, 20_000)
    tame = np.linspace(0, 127.9, 300).astype(source)  # NumPy leaves the rest to the processor
    for dtype in DTYPES:
        values = tame if wild.dtype.kind in "fc" and dtype in INTEGERS else wild
        with warnings.catch_warnings(action="ignore"):
            expected = values.astype(dtype)
        assert_same(np.load(convert.write(values, "out.npy", f"out-dtype={dtype}")), expected)


def test_float16_ties_round_to_even(convert):
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(float)
    ties = (halves[:-1] + halves[1:]) / 2
    values = np.concatenate([ties, np.nextafter(ties, 0), -np.nextafter(ties, INF)])
    got = np.load(convert.write(values, "out.npy", "out-dtype=float16"))
    assert_same(got, values.astype(np.float16))


def test_casts_say_what_they_lose(convert):
    path = convert.write(np.array([-1.9 + 1j, NAN, 3e9]), "out.txt", "out-dtype=int32")
    assert path.read_text().split() == ["-1", "-2147483648", "-2147483648"]
    assert "dropped the result's imaginary parts" in convert.said
    assert "int32 cannot hold 2 of the result's values" in convert.said


def test_other_files_are_not_taken_for_raw(convert):
    archive = io.BytesIO()
    np.savez(archive, np.arange(4))
    for content, complaint in [
        (archive.getvalue(), "is a zip archive, such as .npz"),
        (gzip.compress(PLAIN.encode()), "is compressed with gzip"),
        (b"\x89HDF\r\n\x1a\n" + bytes(8), "is an HDF5 file"),
        (b"MATLAB 5.0 MAT-file".ljust(128) + bytes(8), "is a MATLAB .mat file"),
        (pickle.dumps(np.arange(4)), "is a Python pickle"),
        (b"1 2 3 4\n", "holds text, not raw float32"),
        (PLAIN.encode("utf-16"), "holds text, not raw float32"),
    ]:
        assert f"in.bin {complaint}" in convert.refusal("in.bin", content)
        assert convert.read("in.bin", content, "format=raw", "dtype=uint8").tobytes() == content
        assert convert.said == ""
    assert "compressed with gzip" in convert.refusal("in.csv", gzip.compress(PLAIN.encode()))
    assert convert.read("in.bin", b"1 2\n", "dtype=uint8").tolist() == [49, 32, 50, 10]
    assert "looks like text" in convert.said


# gpuctl


@pytest.fixture
def files(served):
    """The same int32 matrix, `site.values`, in three formats."""
    served.values = np.array([[1, -2, 3], [4, 5, 6]], np.int32)
    np.save(served.folder / "a.npy", served.values)
    served.values.tofile(served.folder / "a.bin")
    (served.folder / "a.csv").write_text("x,y,z\n1,-2,3\n4,5,6\n")
    return served


def test_mixed_inputs(files):
    for line, said in [
        ("a.npy a.bin --dtype int32 --shape 2,3", ""),
        ("a.npy a.csv --dtype int32", "gpuctl: a.csv: skipped the header on line 1\n"),
        ("a.npy a.csv --dtype int32 --skip-rows 1", ""),
    ]:
        done = files.gpuctl("run", "vecadd", *line.split())
        assert (done.stdout, done.stderr) == (b"2 -4 6\n8 10 12\n", said)
    piped = ["run", "vecadd", "-", "a.npy", "--in-format", "csv", "--dtype", "int32"]
    assert files.text(*piped, input=b"0;0;0\n1;1;1\n") == "1 -2 3\n5 6 7\n"


@pytest.mark.parametrize("verb", ["run", "submit"])
def test_refusals_come_before_the_job(files, verb):
    np.save(files.folder / "cube.npy", np.zeros((2, 2, 2)))
    before = files.files()
    for line, complaint in [
        ("a.npy", "only a raw file is halved; give two files"),
        ("a.csv", "only a raw file is halved; give two files"),
        ("a.npy a.npy --dtype float64", "a.npy holds int32[2,3], which --dtype float64 cannot"),
        ("a.csv a.csv --shape 3,2", "a.csv holds float64[2,3], which --shape 3,2 cannot"),
        ("a.csv a.csv --delimiter x", "'x' is not a delimiter"),
        ("a.npy a.npy -o sum.bin --out-dtype real", "'real' is not an element type"),
        ("cube.npy cube.npy -o sum.csv", "cannot hold float64[2,2,2]"),
    ]:
        assert complaint in files.refusal(verb, "vecadd", *line.split()), line
    assert files.json("status") == []
    assert files.files() == before


def test_results_in_every_format(files):
    job = files.submit("a.npy", "a.npy")
    files.gpuctl("wait", job)
    for command in [["run", "vecadd", "a.npy", "a.npy"], ["result", job]]:
        for kind, load in [
            ("npy", np.load),
            ("csv", lambda path: np.loadtxt(path, np.float16, delimiter=",")),
            ("tsv", lambda path: np.loadtxt(path, np.float16, delimiter="\t")),
            ("txt", lambda path: np.loadtxt(path, np.float16)),
            ("raw", lambda path: np.fromfile(path, np.float16).reshape(2, 3)),
        ]:
            path = files.folder / f"sum.{kind}"
            files.gpuctl(*command, "--out-dtype", "float16", "-o", path)
            assert_same(load(path), (2 * files.values).astype(np.float16))
            printed = files.gpuctl(*command, "--out-dtype", "float16", "--out-format", kind)
            assert printed.stdout == path.read_bytes()
    assert "needs -o FILE" in files.refusal("submit", "vecadd", "a.bin", "--out-dtype", "int8")


def test_a_raw_result_of_another_type_gets_a_note(files):
    def said(line):
        return files.gpuctl("run", "vecadd", *line.split()).stderr

    assert "sum.bin is raw int32, not float32; read it with --dtype int32" in said(
        "a.npy a.npy -o sum.bin"
    )
    assert "is raw int8, not int32" in said("a.bin --dtype int32 --out-dtype int8 -o -")
    assert said("a.bin --dtype int32 -o sum.bin") == ""
    assert said("a.npy a.npy -o sum.bin --out-dtype float32") == ""
    assert said("a.npy a.npy -o sum.npy") == ""


def test_large_npy_files_need_no_temporary_copy(served):
    values = np.arange(LARGE, dtype=np.float64)
    np.save(served.folder / "a.npy", values)
    nowhere = {"TMPDIR": str(served.folder / "nowhere")}
    served.gpuctl("run", "vecadd", "a.npy", "a.npy", "-o", "sum.npy", env=nowhere)
    assert_same(np.load(served.folder / "sum.npy", mmap_mode="r"), 2 * values)


def test_npy_is_not_written_to_a_terminal(files):
    ours, theirs = pty.openpty()
    try:
        said = files.refusal("run", "vecadd", "a.bin", "--out-format", "npy", stdout=theirs)
    finally:
        os.close(ours)
        os.close(theirs)
    assert "will not write npy bytes to a terminal" in said
