"""Runs operations through gpuctl and holds their results against NumPy's."""

import math
import tempfile
import warnings
import zlib
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from harness import PATIENCE, Site

INTEGERS = [f"{sign}int{bits}" for sign in ["", "u"] for bits in [8, 16, 32, 64]]
INEXACT = ["float16", "float32", "float64", "complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *INEXACT]
REDUCTIONS = ["sum", "mean", "min", "max", "argmin", "argmax"]
MATHS = [
    *["exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "hypot", "arctan2"],
    *[arc + name + h for arc in ["", "arc"] for name in ["sin", "cos", "tan"] for h in ["", "h"]],
]

# The error allowed in (real, complex) results, in units of the result type's epsilon times a scale.
# Whatever is not listed must be exact, as must every integer and boolean result.
TOLERANCES = {
    # The scale is the size of the true value.
    **dict.fromkeys(MATHS, (4, 16)),
    **dict.fromkeys(["multiply", "square", "divide", "abs", "sign", "sqrt"], (0, 4)),
    "power": (8, 64),
    # The scale is the sum of the sizes of the terms.
    "saxpy": (0, 4),
    **dict.fromkeys(["sum", "mean", "dot", "matmul"], (8, 8)),
    "cumsum": (32, 32),
    "matmul tf32": (2**14, 2**14),
    # The scale is the size of the true value, or its row's root mean square if that is more.
    **dict.fromkeys(["fft", "ifft"], (32, 32)),
}
# Sums of float16 are carried in a wider type and rounded once, so they get no more than this.
HALF_SUM_TOLERANCE = 1
SUMS = ["sum", "mean", "dot", "matmul", "cumsum"]
# NumPy's choice between 0 and -0 in these depends on the processor.
EITHER_ZERO = ["minimum", "maximum", "clip", "min", "max", "sort"]


def seeded(*words):
    return np.random.default_rng(zlib.crc32(repr(words).encode()))


def edge_values(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        low, high, bits = np.iinfo(dtype).min, np.iinfo(dtype).max, 8 * dtype.itemsize
        values = [0, 1, 2, 3, 7, bits - 1, bits, 64, -1, -2, -7, low, low + 1, high - 1, high]
        return np.array([value for value in values if value >= low], dtype)
    if dtype.kind == "c":
        return pairs_of([0.0, -0.0, 1, -1, 2, np.inf, -np.inf, np.nan], dtype)
    limits = np.finfo(dtype)
    sizes = [0, 0.5, 1, 1.5, 2, 2.5, 3, limits.smallest_subnormal, limits.tiny, limits.max, np.inf]
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan], dtype)


def pairs_of(parts, dtype):
    """Every complex number with those parts."""
    grid = np.stack(np.meshgrid(parts, parts), axis=-1)
    return grid.astype(np.finfo(dtype).dtype).view(dtype).ravel()


def ordinary(generator, shape, dtype):
    """Integers from the whole range, so that they overflow, and floats around 1."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(generator.random(shape) < 0.3)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return np.asarray(generator.integers(limits.min, limits.max, shape, dtype, endpoint=True))
    values = generator.standard_normal(shape)
    if dtype.kind == "c":
        values = values + 1j * generator.standard_normal(shape)
    return np.asarray(values).astype(dtype)


def awkward(generator, shape, dtype, share=0.2, edges=None):
    """Ordinary values, with that share of them replaced by edge values."""
    edges = edge_values(dtype) if edges is None else edges
    chosen = generator.random(shape) < share
    return np.where(chosen, generator.choice(edges, shape), ordinary(generator, shape, dtype))


def philox_values(seed, count, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        return philox_values(seed, 2 * count, np.finfo(dtype).dtype).view(dtype)
    words = np.random.Philox(key=seed).random_raw(count)
    if dtype.kind in "iu":
        return words.astype(dtype)
    digits = 1 if dtype.kind == "b" else np.finfo(dtype).nmant + 1
    return ((words >> np.uint64(64 - digits)) / 2.0**digits).astype(dtype)


def widen(array):
    """To a type with more digits, for computing the true value."""
    array = np.asarray(array)
    wider = {"float16": "f8", "float32": "f8", "complex64": "c16", "complex128": np.clongdouble}
    return array.astype(wider.get(array.dtype.name, np.longdouble))


def finite(array):
    return np.nan_to_num(array, posinf=0, neginf=0)


@contextmanager
def quietly():
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def same_values(got, expected, signed_zeros):
    if got.dtype.kind == "c":
        real = same_values(got.real, expected.real, signed_zeros)
        return real & same_values(got.imag, expected.imag, signed_zeros)
    if got.dtype.kind != "f":
        return got == expected
    signs = (np.signbit(got) == np.signbit(expected)) | (not signed_zeros)
    return ((got == expected) & signs) | (np.isnan(got) & np.isnan(expected))


def tolerance_of(name, dtype):
    if dtype.kind not in "fc":
        return 0
    if dtype == np.float16 and name in SUMS:
        return HALF_SUM_TOLERANCE
    return TOLERANCES.get(name, (0, 0))[dtype.kind == "c"]


def close_values(got, true, scale, tolerance):
    if got.dtype.kind == "c":
        real = close_values(got.real, true.real, scale, tolerance)
        return real & close_values(got.imag, true.imag, scale, tolerance)
    limits = np.finfo(got.dtype)
    allowed = tolerance * (float(limits.eps) * scale + float(limits.smallest_subnormal))
    near = np.isfinite(true) & (np.abs(widen(got) - true) <= allowed)
    return near | same_values(got, true.astype(got.dtype), signed_zeros=False)


class Bench:
    """A daemon, and the means to compare what it computes with what NumPy does."""

    def __init__(self, site):
        self.site = site

    def attempt(self, words, inputs):
        """Inputs are a list of arrays, or a dict of named ones. Returns the case in words too."""
        named = inputs if isinstance(inputs, dict) else dict(zip("ab", inputs, strict=False))
        for name, array in named.items():
            np.save(self.site.folder / f"{name}.npy", array)
        files = [f"{name}={name}.npy" if named is inputs else f"{name}.npy" for name in named]
        types = [f"{name}: {array.dtype}{list(array.shape)}" for name, array in named.items()]
        (self.site.folder / "out.npy").unlink(missing_ok=True)
        process = self.site.background("run", *words, *files, "-o", "out.npy")
        _, message = process.communicate(timeout=PATIENCE)
        self.site.processes.remove(process)
        return process.returncode, message.decode(), f"{list(words)} on {types}"

    def run(self, words, inputs=()):
        code, message, case = self.attempt(words, inputs)
        assert code == 0, f"{case} exits with {code}: {message}"
        return np.load(self.site.folder / "out.npy"), case

    def refusal(self, words, inputs=(), code=2):
        got, message, case = self.attempt(words, inputs)
        assert got == code, f"{case} must be refused with {code}, but exits with {got}: {message}"
        assert message.count("\n") == 1, f"{case}: {message}"
        assert not (self.site.folder / "out.npy").exists(), case
        return message

    def check(self, words, inputs, reference, name=None, scale=None):
        """`reference` gives the type, the shape and the values, or raises if the job must be
        refused. Where `name` has a tolerance, it is run again on wider inputs for the true values,
        and `scale`, given those inputs, says what the tolerance is relative to."""
        name = name or words[0]
        arrays = list(inputs.values() if isinstance(inputs, dict) else inputs)
        with quietly():
            try:
                expected = np.asarray(reference(*arrays))
            except (TypeError, ValueError, IndexError, OverflowError):
                self.refusal(words, inputs)
                return
            got, case = self.run(words, inputs)
            assert (got.dtype, got.shape) == (expected.dtype, expected.shape), (
                f"{case} gives {got.dtype}{got.shape}, not {expected.dtype}{expected.shape}"
            )
            takes_complex = any(array.dtype.kind == "c" for array in arrays)
            tolerance = tolerance_of(name, got.dtype)
            if name == "abs" and takes_complex:
                tolerance = TOLERANCES[name][1]
            if tolerance:
                wide = [widen(a if a.dtype.kind in "fc" else a.astype(float)) for a in arrays]
                expected = np.asarray(reference(*wide))
                size = scale(*map(finite, wide)) if scale else np.abs(finite(expected))
                good = close_values(got, expected, size, tolerance)
                if not scale and not takes_complex:
                    good &= (expected != 0) | (np.signbit(got) == np.signbit(expected))
            else:
                good = same_values(got, expected, name not in EITHER_ZERO)
        if not good.all():
            at = tuple(int(i) for i in np.argwhere(~good)[0])
            operands = [array[at] for array in arrays if array.shape == got.shape]
            raise AssertionError(
                f"{case}: {np.sum(~good)} of {good.size} are wrong at tolerance {tolerance}; "
                f"element {at} is {got[at]!r}, not {expected[at]!r}, from {operands}"
            )

    def reduce(self, name, array, axis=None, options=()):
        def reference(values):
            return getattr(np, name)(values, axis=axis)

        words = [name, *options, *([] if axis is None else ["--axis", axis])]
        self.check(words, [array], reference, scale=lambda values: reference(np.abs(values)))

    def product(self, name, a, b, options=(), tolerance=None):
        function = getattr(np, name)

        def scale(x, y):
            return function(np.abs(x).astype(float), np.abs(y).astype(float))

        self.check([name, *options], [a, b], function, tolerance, scale)

    def histogram(self, array, bins=None, ends=None, options=()):
        """NumPy's edges, but counted by searching them: its shortcut for equal bins can land more
        than one bin away in float16."""

        def reference(values):
            if values.dtype.kind == "c":
                raise TypeError("complex numbers have no bins")
            values = values.astype(np.uint8) if values.dtype == bool else values
            edges = np.histogram_bin_edges(values, bins or 10, ends)
            return np.histogram(values.astype(edges.dtype).astype(float), edges.astype(float))[0]

        words = ["histogram", *options, *(["--bins", bins] if bins else [])]
        words += [f"--range={ends[0]},{ends[1]}"] if ends else []
        self.check(words, [array], reference)

    def makers(self, shape, dtype, seed):
        options = ["--shape", ",".join(map(str, shape)), "--dtype", dtype]
        count = math.prod(shape)
        self.check(["arange", *options], [], lambda: np.arange(count).astype(dtype).reshape(shape))
        words = ["random", *options, "--seed", seed]
        self.check(words, [], lambda: philox_values(seed, count, dtype).reshape(shape))

    def evaluate(self, text, **inputs):
        """The same text is given to Python, with NumPy's names. It must match exactly."""

        def reference(*arrays):
            names = vars(np) | {"np": np} | dict(zip(inputs, arrays, strict=True))
            return eval(text, {"__builtins__": {"__import__": __import__}}, names)

        self.check(["eval", f" {text}"], inputs, reference)


@contextmanager
def open_bench(build, config, **settings):
    with tempfile.TemporaryDirectory(prefix="gpud-test-") as folder:
        site = Site(build, Path(folder), config.getoption("backend"))
        try:
            yield Bench(site.start(**settings))
        finally:
            site.close()
