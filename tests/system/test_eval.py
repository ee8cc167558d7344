"""The language of eval: its functions on every type, its syntax, and its messages."""

import itertools

import numpy as np
import pytest
from oracle import (
    DTYPES,
    INTEGERS,
    MATHS,
    TOLERANCES,
    awkward,
    edge_values,
    open_bench,
    ordinary,
    pairs_of,
    quietly,
    seeded,
)

COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
UNARY = [
    *["square", "negative", "isnan", "isinf", "isfinite", "invert", "logical_not", "abs", "real"],
    *["positive", "imag", "conj", "sign", "floor", "ceil", "trunc", "round", "rint", "sqrt"],
    *(name for name in MATHS if name not in ["hypot", "arctan2"]),
]
BINARY = [
    *["add", "subtract", "multiply", "divide", "floor_divide", "remainder", "fmod", "power"],
    *["minimum", "maximum", "bitwise_and", "bitwise_or", "bitwise_xor", "left_shift"],
    *["right_shift", "logical_and", "logical_or", "logical_xor", "copysign", "arctan2", "hypot"],
    *COMPARISONS,
]
ARITY = dict.fromkeys(UNARY, 1) | dict.fromkeys(BINARY, 2) | {"where": 3, "clip": 3}


@pytest.fixture(scope="module")
def bench(build, pytestconfig):
    with open_bench(build, pytestconfig) as made:
        yield made


def arguments_for(name, dtypes):
    """Every combination of edge values, and then random ones."""
    rng = seeded(name, dtypes)
    edges = [edge_values(dtype) for dtype in dtypes]
    if "complex" in dtypes[0] and name in [*TOLERANCES, "clip"]:
        # Documented: complex arithmetic need not match NumPy at infinities and NaN.
        edges = [pairs_of([0.0, -0.0, 0.5, 1, -1, 2, -3], dtype) for dtype in dtypes]
    if len(dtypes) == 3:
        edges = [rng.permutation(each)[:24] for each in edges]
    columns = []
    for grid, dtype in zip(np.meshgrid(*edges), dtypes, strict=True):
        with quietly():
            small = (rng.standard_normal(251) * 10).astype(int).astype(dtype)
        columns.append(np.concatenate([grid.ravel(), ordinary(rng, 503, dtype), small]))
    if name == "power" and dtypes[1] in INTEGERS:
        # Documented: an array of negative integer exponents is not refused.
        columns[1] = np.where(columns[1] < 0, ~columns[1], columns[1])
    return dict(zip("abc", columns, strict=False))


def check_function(bench, name, dtypes):
    inputs = arguments_for(name, dtypes)
    bench.check(["eval", f"{name}({', '.join(inputs)})"], inputs, getattr(np, name), name)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ARITY)
def test_function(bench, name, dtype):
    check_function(bench, name, [dtype] * ARITY[name])


@pytest.mark.parametrize(
    ("name", "dtypes"),
    [
        *((name, ["int64", "uint64"]) for name in COMPARISONS),
        ("less", ["uint64", "int8"]),
        ("equal", ["int64", "float32"]),
        ("arctan2", ["int8", "uint8"]),
        ("divide", ["int8", "float16"]),
        ("floor_divide", ["uint32", "int8"]),
        ("left_shift", ["int64", "uint64"]),
        ("logical_and", ["float32", "int8"]),
        ("where", ["float32", "int8", "uint8"]),
        ("clip", ["int8", "uint8", "float16"]),
    ],
    ids=str,
)
def test_function_of_mixed_types(bench, name, dtypes):
    check_function(bench, name, dtypes)


@pytest.mark.parametrize("name", ["log", "log2", "log10"])
def test_complex_logarithm_near_one(bench, name):
    values = 1 + ordinary(seeded(name), 1009, "complex128") * 1e-6
    bench.check(["eval", f"{name}(a)"], {"a": values}, getattr(np, name), name)


@pytest.mark.parametrize("source", DTYPES)
def test_casts(bench, source):
    for target in DTYPES:
        values = awkward(seeded(source), 1009, source)
        if target in INTEGERS and values.dtype.kind in "fc":
            # Documented: a float outside the integer type's range gives no particular value.
            limits, real = np.iinfo(target), values.real.astype(float)
            values = values[(real > limits.min - 1) & (real < limits.max)]
        bench.check(["eval", f"{target}(a)"], {"a": values}, lambda a, to=target: a.astype(to))


@pytest.mark.parametrize("first", DTYPES)
def test_promotion(bench, first):
    """Constants are typed as arrays are, and need no kernel of their own."""
    for second in DTYPES[DTYPES.index(first) :]:
        bench.evaluate(f"{first}(3) + {second}(5)")
    for number in ["True", "2", "-1", "300", "2.5", "2j"]:
        bench.evaluate(f"{number} * {first}(3)")


@pytest.mark.parametrize(
    "text",
    [
        "a + b * 2 - a // 3 % 5",
        "a - b - a",
        "-a ** 2 + 2 ** 3 ** 2",
        "a | b ^ a & b << 1 + 1",
        "~a >> 2 >= +b",
        "(a < b) & (b != 0) | (a == 1)",
        "a / b / 2",
        "x * 2 ** -1 - -x",
        "x * 1e-3 + .5 - 2. * 1E+2",
        "x * pi + e",
        "where(x > 0, inf, nan)",
        "where(a > b, x, 0)",
        "np.sqrt(x*x + np.float32(b)*2)",
        "abs(x) ** 0.5",
        "a // 0 + a % 0",
        "x + 1e300",
        "u + 200",
        "u + 256",
        "u + -1",
        "u / 1000",
        "(u < 256) & (u > -1) & (u != 18446744073709551615)",
        "clip(u, -5, 300)",
        "clip(u, 3, 300)",
        "clip(u, x * 1000, 300)",
        "clip(u > 9, -1, u)",
        "clip(x, 0, 1)",
        "a ** -1",
        "(a > b) - (a < b)",
        "+(a > b)",
        "x & 1",
        "7 // 2 + 7 % -2 + 7 / 2",
        "-9223372036854775808",
        "2 ** 63",
        "(1 + 2 ** 63) % (2 ** 63 + 2)",
        "2 ** 63 - 1 + a * 0",
        "(1 << 63) - 3 * 2 ** 62",
        "(a > b) ^ True",
        "1 < 2",
        "sum(a * b)",
        "sum(a > b, axis=0)",
        "np.max(x - a, axis=-1)",
        "argmin(abs(a), 1)",
        "min(u, axis=2)",
        "sum(3)",
    ],
)
def test_expression(bench, text):
    rng = seeded(text)
    arrays = {
        "a": awkward(rng, (13, 37), "int32"),
        "b": awkward(rng, 37, "int16"),
        "u": awkward(rng, (13, 37), "uint8"),
        "x": ordinary(rng, (13, 1), "float32"),
    }
    used = compile(text, "", "eval").co_names
    bench.evaluate(text, **{name: array for name, array in arrays.items() if name in used})


def test_aliases(bench):
    aliases = {"absolute(-.5)": "abs(-.5)", "conjugate(2j)": "conj(2j)", "atanh(.5)": "arctanh(.5)"}
    aliases |= {"mod(-7, 3)": "remainder(-7, 3)", "pow(2, 5)": "power(2, 5)"}
    aliases |= {"atan2(1, 2)": "arctan2(1, 2)"}
    for name, h in itertools.product(["sin", "cos", "tan"], ["", "h"]):
        aliases[f"a{name}{h}(.5j)"] = f"arc{name}{h}(.5j)"
    for alias, original in aliases.items():
        assert bench.run(["eval", alias])[0] == bench.run(["eval", original])[0], alias


def test_philox(bench):
    places = {"a": np.arange(101, dtype="uint64")}
    bench.check(["eval", "philox(a, 9)"], places, lambda _: np.random.Philox(key=9).random_raw(101))


def test_negative_integer_exponents_truncate(bench):
    inputs = {"a": np.array([2, 1, -1, -1, 0]), "b": np.array([-1, -5, -3, -2, -1])}
    assert bench.run(["eval", "a ** b"], inputs)[0].tolist() == [0, 1, -1, 1, 0]


def test_an_input_may_have_a_constants_or_functions_name(bench):
    inputs = {"e": np.arange(3), "sum": np.arange(3), "_x1": np.arange(3)}
    assert bench.run(["eval", "sum + e * _x1"], inputs)[0].tolist() == [0, 2, 6]


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("a +", 4, "expected a name"),
        ("a + * a", 5, "expected a name"),
        ("(a + 1", 7, "')'"),
        ("a + 1)", 6, "expected an operator"),
        ("a a", 3, "expected an operator"),
        ("a[0]", 2, "expected an operator"),
        ("a; }", 2, "expected an operator"),
        ("a + é", 5, "expected a name"),
        ("a + other", 5, "no input 'other'"),
        ("1 + frob(a)", 5, "no function 'frob'"),
        ("1 + sqrt(a, a)", 5, "takes 1 argument"),
        ("where(a, a)", 1, "takes 3 arguments"),
        ("a + 0x10", 5, "decimal number"),
        ("a + 1.2.3", 5, "decimal number"),
        ("a + 1e", 5, "decimal number"),
        ("a + 18446744073709551616", 5, "64-bit"),
        ("a + 2 ** 64", 7, "64-bit"),
        ("a + 1 // 0", 7, "by zero"),
        ("0 < a < 1", 7, "do not chain"),
        ("a and a", 3, "use &"),
        ("a - mean(a)", 5, "whole expression"),
        ("sum(a) + 1", 8, "whole expression"),
        ("max(a, a)", 8, "maximum"),
        ("a << 1", 3, "not defined for float32"),
        ("int8(a) + 128", 9, "128 does not fit in int8"),
        ("int8(a) ** -1", 9, "negative power"),
        ("(" * 64 + "a" + ")" * 64, 65, "nested"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_an_error_points_at_its_column(bench, text, column, cause):
    message = bench.refusal(["eval", text], {"a": np.ones(3, "float32")})
    assert f"column {column}," in message
    assert cause in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 + 2", "does not use a"),
        ("sum(a, axis=1)", "no axis 1"),
        ("a" + "+a" * 300, "250 steps"),
        ("a" + "+1" * 65, "64 numbers"),
        ("a" + " " * 4096, "4096 bytes"),
    ],
    ids=lambda value: value[:16],
)
def test_limits(bench, text, cause):
    assert cause in bench.refusal(["eval", text], {"a": np.ones(3, "float32")})
