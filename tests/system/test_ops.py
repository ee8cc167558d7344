"""Every operation on every type, against NumPy. The tolerances are in oracle.py."""

import shlex

import numpy as np
import pytest
from oracle import (
    DTYPES,
    INEXACT,
    REDUCTIONS,
    awkward,
    open_bench,
    ordinary,
    philox_values,
    seeded,
)

every_dtype = pytest.mark.parametrize("dtype", DTYPES)
MILLION = 1_000_003  # prime
MIXED = [
    ("bool", "int8"),
    ("uint8", "int8"),
    ("int64", "uint64"),
    ("int8", "float16"),
    ("float32", "int32"),
    ("float16", "complex64"),
    ("complex64", "float64"),
]
NOT_NUMBERS = [np.nan, np.inf, -np.inf, -0.0]


@pytest.fixture(scope="module")
def bench(build, pytestconfig):
    with open_bench(build, pytestconfig) as made:
        yield made


@pytest.fixture
def rng(request):
    return seeded(request.node.name)


def terms(rng, shape, dtype, share=0.02):
    """For sums: edge values, but none so large that the order of adding decides an overflow."""
    edges = np.array(NOT_NUMBERS, dtype) if dtype in INEXACT else None
    return awkward(rng, shape, dtype, share, edges)


# Elementwise


@every_dtype
def test_vecadd_and_copy(bench, rng, dtype):
    for shape in [(), (0,), (3, 0, 2), (1,), (1009,), (3, 5, 7), (100_003,)]:
        a, b = awkward(rng, shape, dtype), awkward(rng, shape, dtype)
        bench.check(["vecadd"], [a, b], np.add)
    for shape in [(), (0, 3), (37, 41)]:
        bench.check(["copy"], [awkward(rng, shape, dtype)], np.copy)
    bench.check(["matadd"], [awkward(rng, (37, 41), dtype), awkward(rng, 41, dtype)], np.add)


@pytest.mark.parametrize(
    "shapes",
    [
        [(), (7,)],
        [(5, 1), (1, 7)],
        [(1009, 1), (1009, 997)],
        [(3, 1, 5, 1), (4, 1, 7)],
        [(2, 1) * 5, (1, 2) * 5],
        [(1, 1, 1), ()],
        [(0, 1), (1, 5)],
        [(3,), (4,)],
        [(0,), (2,)],
        [(2, 3), (3, 2)],
    ],
    ids=str,
)
def test_broadcasting(bench, rng, shapes):
    bench.check(["vecadd"], [awkward(rng, shape, "float32") for shape in shapes], np.add)


@pytest.mark.parametrize("dtypes", MIXED, ids="-".join)
def test_mixed_types(bench, rng, dtypes):
    bench.check(["vecadd"], [awkward(rng, 1009, dtype) for dtype in dtypes], np.add)
    bench.product("dot", *(ordinary(rng, 101, dtype) for dtype in dtypes))
    bench.product("matmul", *(ordinary(rng, (13, 13), dtype) for dtype in dtypes))


@every_dtype
def test_saxpy(bench, rng, dtype):
    make = ordinary if "complex" in dtype else awkward
    for alpha in [3, -2, 0.1, 300]:
        bench.check(
            ["saxpy", f"--alpha={alpha}"],
            [make(rng, 1009, dtype), make(rng, 1009, dtype)],
            lambda x, y, alpha=alpha: alpha * x + y,
            scale=lambda x, y, alpha=alpha: abs(alpha * x) + abs(y),
        )


# Reductions


@every_dtype
@pytest.mark.parametrize("name", REDUCTIONS)
def test_reduction(bench, rng, name, dtype):
    sums = name in ["sum", "mean"]
    make = ordinary if sums and "complex" in dtype else terms if sums else awkward
    for shape, axis in [((), None), ((0,), None), ((3, 0), 1), ((3, 0), 0)]:
        bench.reduce(name, make(rng, shape, dtype), axis)
    bench.reduce(name, ordinary(rng, (7, 1429), dtype))
    for axis in [0, 1, -1]:
        bench.reduce(name, make(rng, (5, 13, 37), dtype), axis)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reduction_axes(bench, rng, name):
    for shape, axes in [
        ((), [0, -1, 1]),
        ((0, 0), [0]),
        ((2, 1, 3, 5), [0, 1, 2, 3, 4, -1, -2, -3, -4, -5]),
    ]:
        for axis in axes:
            bench.reduce(name, ordinary(rng, shape, "float32"), axis)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((MILLION,), None),
        ((3, 200_003), 1),  # long rows
        ((100_003, 3), 1),  # many short rows
        ((1009, 257), 1),
        ((200_003, 3), 0),  # narrow columns
        ((3, 100_003), 0),  # wide columns
        ((521, 1031), 0),
        ((7, 1009, 37), 1),
    ],
    ids=str,
)
def test_large_reduction(bench, rng, shape, axis):
    """Bytes tie often, so the first of the greatest must be told from the others."""
    for name, dtype in [("sum", "float32"), ("argmax", "int8"), ("min", "float64")]:
        bench.reduce(name, ordinary(rng, shape, dtype), axis)


@pytest.mark.parametrize("dtype", INEXACT)
def test_first_nan_wins(bench, rng, dtype):
    values = ordinary(rng, 100_003, dtype)
    values[[70_001, 70_002, 99_999]] = np.nan
    for name in ["min", "argmin", "argmax"]:
        bench.reduce(name, values)
    bench.reduce("argmin", np.full(5003, np.inf, dtype))
    bench.reduce("argmax", np.full(5003, -np.inf, dtype))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_long_sums_do_not_drift(bench, dtype):
    """Equal terms all round the same way."""
    values = np.full(MILLION, 0.1, dtype)
    bench.reduce("sum", values)
    bench.run(["cumsum", "--verify"], [values[:10_007]])


@every_dtype
def test_histogram(bench, rng, dtype):
    bench.histogram(ordinary(rng, (7, 1429), dtype))
    bench.histogram(ordinary(rng, 0, dtype), 3)
    bench.histogram(np.ones((), dtype), 5)
    bench.histogram(awkward(rng, 10_007, dtype), 7, (-1.1, 2.3))
    bench.histogram(awkward(rng, 1009, dtype), 1, (1, 1))
    bench.histogram(np.linspace(0, 100, 1001).astype(dtype), 100, (0, 100))
    bench.histogram(np.linspace(0, 1, 1001).astype(dtype), 50)


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
@pytest.mark.parametrize("bins", [256, 2049, 100_003])
def test_large_histogram(bench, rng, dtype, bins):
    bench.histogram(ordinary(rng, 300_007, dtype), bins)


def test_histogram_refusals(bench):
    values = np.array([1, 2, np.nan], "float32")
    for option in ["--bins=0", "--bins=x", "--range=2,1", "--range=0,inf", "--range=1"]:
        assert option.split("=")[0] in bench.refusal(["histogram", option], [values])
    # Only the data shows these, so they fail the job.
    assert "--range" in bench.refusal(["histogram"], [values], code=1)
    crowded = np.array([1, 1.001], "float16")
    assert "fewer bins" in bench.refusal(["histogram"], [crowded], code=1)


# Products


@every_dtype
def test_dot(bench, rng, dtype):
    for shapes in [
        [(10_007,), (10_007,)],
        [(0,), (0,)],
        [(13, 37), (37,)],
        [(13, 37), (37, 5)],
        [(3,), (4,)],
    ]:
        bench.product("dot", *(ordinary(rng, shape, dtype) for shape in shapes))


@pytest.mark.parametrize(
    "shapes",
    [
        [(), ()],
        [(), (3, 5)],
        [(1,), (1,)],
        [(MILLION,), (MILLION,)],
        [(37,), (37, 13)],
        [(2, 3, 7), (7, 5)],
        [(2, 3, 7), (4, 7, 5)],
        [(7,), (4, 7, 5)],
        [(3, 0), (2, 0, 5)],
        [(3, 1), (4,)],
    ],
    ids=str,
)
def test_dot_shapes(bench, rng, shapes):
    bench.product("dot", *(ordinary(rng, shape, "float32") for shape in shapes))


@every_dtype
def test_matmul(bench, rng, dtype):
    for shapes in [
        [(67, 71), (71, 73)],
        [(7,), (7,)],
        [(7,), (3, 7, 5)],
        [(3, 5, 7), (7,)],
        [(11, 5, 7), (11, 7, 3)],
        [(2, 1, 3, 5, 7), (4, 1, 7, 2)],
        [(3, 0), (0, 5)],
        [(0, 3, 2), (2, 5)],
    ]:
        bench.product("matmul", *(ordinary(rng, shape, dtype) for shape in shapes))


@pytest.mark.parametrize("dtype", ["int32", "float32"])
@pytest.mark.parametrize(
    "shapes",
    [
        [(257, 263), (263, 131)],
        [(70_001, 2, 3), (70_001, 3, 2)],
        [(3, 50_021), (50_021, 2)],
        [(5, 1), (1, 7)],
        [(), (3,)],
        [(2, 3), (2, 3)],
        [(2, 3, 3), (4, 3, 3)],
    ],
    ids=str,
)
def test_matmul_shapes(bench, rng, shapes, dtype):
    bench.product("matmul", *(ordinary(rng, shape, dtype) for shape in shapes))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_matmul_carries_nan_and_infinity(bench, rng, dtype):
    bench.product("matmul", terms(rng, (37, 13), dtype), terms(rng, (13, 41), dtype))


def test_matmul_precision(bench, rng):
    for dtype in ["float32", "complex64"]:
        a = ordinary(rng, (128, 128), dtype)
        bench.product("matmul", a, a, ["--precision", "tf32"], "matmul tf32")
    assert "float64" in bench.refusal(["matmul", "--precision", "tf32"], [np.eye(2)] * 2)
    assert "fast" in bench.refusal(["matmul", "--precision", "fast"], [a, a])


# Whole arrays


@every_dtype
def test_cumsum(bench, rng, dtype):
    arrays = [ordinary(rng, shape, dtype) for shape in [(), (0, 3), (3, 5, 7), (200_003,)]]
    for array in [*arrays, terms(rng, 101, dtype)]:
        bench.check(["cumsum"], [array], np.cumsum, scale=lambda a: np.cumsum(np.abs(a)))


def check_sorts(bench, array):
    bench.check(["sort"], [array], lambda a: np.sort(a, kind="stable"))
    bench.check(["argsort"], [array], lambda a: np.argsort(a, kind="stable"))


@every_dtype
def test_sort(bench, rng, dtype):
    for shape in [(), (3, 0), (5, 1), (10_007,), (3, 5, 211)]:
        check_sorts(bench, awkward(rng, shape, dtype))


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((500_009,), "float32"),
        ((70_001, 3), "float32"),
        ((3, 50_021), "int64"),
        ((307, 311), "complex64"),
    ],
    ids=str,
)
def test_large_sort(bench, rng, shape, dtype):
    check_sorts(bench, awkward(rng, shape, dtype))


@every_dtype
def test_transpose(bench, rng, dtype):
    for shape in [(), (7,), (0, 3), (131, 67), (132, 72), (3, 1009), (9, 5, 70), (2, 3, 1, 5, 7)]:
        bench.check(["transpose"], [awkward(rng, shape, dtype)], np.transpose)


@pytest.mark.parametrize(
    "shape", [(1009, 997), (1000, 1004), (200_003, 2), (8, 70_001, 2)], ids=str
)
def test_large_transpose(bench, rng, shape):
    bench.check(["transpose"], [ordinary(rng, shape, "float32")], np.transpose)


def check_transform(bench, name, array):
    function = getattr(np.fft, name)

    def scale(values):
        sizes = np.abs(function(values))
        return np.maximum(sizes, np.sqrt(np.mean(sizes**2, axis=-1, keepdims=True)))

    bench.check([name], [array], function, scale=scale)


@every_dtype
@pytest.mark.parametrize("name", ["fft", "ifft"])
def test_fft(bench, rng, name, dtype):
    for shape in [(), (3, 0), (0, 3), (5, 1), (64,), (3, 5, 21), (2, 211)]:
        check_transform(bench, name, ordinary(rng, shape, dtype))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("shape", [(2**17,), (10_007,), (20_011, 6), (3, 31 * 29 * 5)], ids=str)
def test_large_fft(bench, rng, shape, dtype):
    check_transform(bench, "fft", ordinary(rng, shape, dtype))


# Makers


@every_dtype
def test_random_and_arange(bench, dtype):
    for shape, seed in [((0,), 0), ((3, 5, 7), 1), ((100_003,), 2**64 - 1)]:
        bench.makers(shape, dtype, seed)


def test_random_is_numpys_generator(bench):
    generator = np.random.Generator(np.random.Philox(key=7))
    words = ["random", "--shape", 1009, "--seed", 7, "--dtype", "float64"]
    bench.check(words, [], lambda: generator.random(1009))
    bench.check(["random", "--shape", 5], [], lambda: philox_values(0, 5, "float32"))
    bench.check(["arange", "--shape", 5], [], lambda: np.arange(5, dtype="float32"))


# The table


@pytest.mark.parametrize("dtype", ["int16", "float16", "float32", "float64", "complex64"])
def test_every_operation_verifies(bench, rng, dtype):
    needed = {"alpha": 3, "shape": "67,67"}
    for op in bench.site.json("ops"):
        words = [op["name"]]
        inputs = [ordinary(rng, (67, 67), dtype) for _ in op["inputs"]]
        if op["name"] == "eval":
            words.append("sin(a) * a + 1")
            inputs = {"a": ordinary(rng, (67, 67), dtype)}
        for option in op["options"]:
            if option["name"] in needed:
                words += [f"--{option['name']}", needed[option["name"]]]
        if dtype in op["dtypes"]:
            bench.run([*words, "--verify"], inputs)


def test_every_example_runs(bench, rng):
    site = bench.site
    for name in ["a.npy", "b.npy"]:
        np.save(site.folder / name, ordinary(rng, (4, 4), "float32"))
    np.savetxt(site.folder / "table.csv", ordinary(rng, (3, 4), "float64"), delimiter=",")
    site.operands("data.bin")
    for op in site.json("ops"):
        program, verb, *words = shlex.split(op["example"])
        assert (program, words[0]) == ("gpuctl", op["name"])
        printed = site.text(verb, *words)
        if verb == "submit":
            site.gpuctl("wait", int(printed))
