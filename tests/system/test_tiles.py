"""Arrays larger than the device: what runs in tiles matches NumPy, and the rest is refused."""

import numpy as np
import pytest
from oracle import REDUCTIONS, awkward, open_bench, ordinary, seeded


@pytest.fixture(scope="module")
def tiny(build, pytestconfig):
    with open_bench(build, pytestconfig, device_memory="64K") as made:
        yield made


@pytest.fixture
def rng(request):
    return seeded(request.node.name)


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex128"])
def test_tiled_elementwise(tiny, rng, dtype):
    for shapes in [[(100_003,)] * 2, [(307, 1), (311,)], [(3, 1, 20_011), (2, 1)]]:
        tiny.check(["vecadd"], [awkward(rng, shape, dtype) for shape in shapes], np.add)
    tiny.makers((7, 10_007), dtype, 3)


@pytest.mark.parametrize("dtype", ["int8", "float32"])
@pytest.mark.parametrize("name", REDUCTIONS)
def test_tiled_reduction(tiny, rng, name, dtype):
    for axis in [None, 0, 1, 2]:
        tiny.reduce(name, ordinary(rng, (5, 211, 101), dtype), axis)
    tiny.reduce(name, ordinary(rng, (2, 70_001), dtype), 1)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float64"])
def test_tiled_dot_and_histogram(tiny, rng, dtype):
    a, b = ordinary(rng, 100_003, dtype), ordinary(rng, 100_003, dtype)
    tiny.product("dot", a, b)
    tiny.product("dot", ordinary(rng, (307, 311), dtype), b[:311])
    tiny.histogram(a, 37)
    tiny.histogram(a, 100, (-1, 99))


def test_tiled_eval(tiny, rng):
    a, b = ordinary(rng, (307, 1), "int32"), ordinary(rng, (307, 311), "int16")
    for text in ["where(a > b, a, b * 2)", "sum(a * b, axis=0)", "argmax(a ^ b)"]:
        tiny.evaluate(text, a=a, b=b)


@pytest.mark.parametrize(
    "name", ["cumsum", "sort", "argsort", "transpose", "fft", "ifft", "matmul", "dot"]
)
def test_what_cannot_fit_is_refused(tiny, name):
    inputs = [np.ones((200, 200), "float32")] * (2 if name in ["matmul", "dot"] else 1)
    message = tiny.refusal([name], inputs)
    assert f"{name} needs " in message
    assert "iB of device memory" in message
    assert "has 64" in message


def test_tiles_verify(tiny, rng):
    values = ordinary(rng, (307, 311), "float32")
    for name in REDUCTIONS:
        tiny.reduce(name, values, 0, ["--verify"])
    tiny.histogram(values, options=["--verify"])
