"""The main job gives NumPy's answer, by every road."""

import os
import shutil

import numpy as np
import pytest
from harness import LARGE, make_values

DTYPES = ["float32", "float64", "int32", "int64"]
# Either side of a 16-byte load, a block, the inline limit, the in-place limit and a chunk.
SIZES = [0, 1, 3, 5, 1023, 1025, 8192, 8193, 16384, 16385, 21761, 65537, 262145, LARGE]


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_size_by_run_and_by_submit(served, dtype):
    for count in SIZES:
        expected = served.operands(count=count, dtype=np.dtype(dtype), seed=count)
        for verb in ["run", "submit"]:
            served.gpuctl(verb, "vecadd", "data.bin", "--dtype", dtype, "--verify", "-o", "sum.bin")
            assert (served.folder / "sum.bin").read_bytes() == expected.tobytes(), (verb, count)
            (served.folder / "sum.bin").unlink()


def test_submit_prints_only_the_id_and_keeps_a_snapshot(gated):
    site = gated.start()
    expected = site.operands("gate.bin", LARGE)
    assert site.text("submit", "vecadd", "gate.bin") == "1\n"
    (site.folder / "gate.bin").write_bytes(b"gone")
    site.gate.unlink()
    assert np.array_equal(site.result(1), expected)


def test_two_files_and_a_shape(served):
    a, b = make_values(24, np.int64, 1), make_values(24, np.int64, 2)
    a.tofile(served.folder / "a.bin")
    b.tofile(served.folder / "b.bin")
    text = served.text("run", "matadd", "a.bin", "b.bin", "--dtype", "int64", "--shape", "4,6")
    assert np.array_equal(np.loadtxt(text.splitlines(), np.int64), (a + b).reshape(4, 6))


def test_shape_of_one_file_is_one_operands(served):
    expected = served.operands(count=6)
    job = served.json("run", "matadd", "data.bin", "--shape", "2x3")
    assert job["outputs"] == [{"dtype": "float32", "shape": [2, 3]}]
    assert np.array_equal(np.array(job["values"], np.float32), expected.reshape(2, 3))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_special_values_and_their_text(served, dtype):
    limits = np.finfo(dtype)
    a = [np.nan, np.inf, np.inf, limits.max, -0.0, limits.smallest_subnormal, 0.1, 1e20, 100]
    b = [1, 1, -np.inf, limits.max, -0.0, 0, 0, 0, 0.5]
    np.array(a + b, dtype).tofile(served.folder / "data.bin")
    tiny = "1e-45" if dtype == "float32" else "5e-324"
    printed = served.text("run", "vecadd", "data.bin", "--dtype", dtype, "--verify").split()
    assert printed == ["nan", "inf", "nan", "inf", "-0", tiny, "0.1", "1e+20", "100.5"]
    assert served.json("run", "vecadd", "data.bin", "--dtype", dtype)["values"][:2] == [
        "nan",
        "inf",
    ]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_text_reads_back_exactly(served, dtype):
    values = np.frombuffer(np.random.default_rng(5).bytes(80000), dtype)
    values = values[np.isfinite(values)]
    np.concatenate([values, np.zeros_like(values)]).tofile(served.folder / "data.bin")
    printed = served.text("run", "vecadd", "data.bin", "--dtype", dtype).split()
    assert np.array_equal(np.array(printed, dtype), values)


def test_pipes(served):
    expected = served.operands(count=2 * LARGE)
    data = (served.folder / "data.bin").read_bytes()
    before = served.files()
    assert served.gpuctl("run", "vecadd", "-", "-o", "-", input=data).stdout == expected.tobytes()
    assert served.gpuctl("run", "vecadd", "data.bin", "-o", "/dev/stdout").stdout == bytes(expected)
    assert served.files() == before


def test_output_replaces_its_own_input_through_a_link_and_keeps_its_mode(served):
    expected = served.operands(count=LARGE)
    (served.folder / "data.bin").chmod(0o640)
    (served.folder / "link").symlink_to("data.bin")
    served.gpuctl("run", "vecadd", "data.bin", "-o", "link")
    assert (served.folder / "link").is_symlink()
    assert np.array_equal(served.load("data.bin"), expected)
    assert (served.folder / "data.bin").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("memory", ["16K", "1M"])
def test_arrays_larger_than_the_device(site, memory):
    site.start(device_memory=memory)
    expected = site.operands(count=500_009)
    for verb in ["run", "submit"]:
        job = site.json(verb, "vecadd", "data.bin", "-o", "sum.bin")
        assert job["chunks"] > 5
        assert np.array_equal(site.load("sum.bin"), expected)


def test_offsets_beyond_32_bits(served):
    """The input is sparse, with values either side of each 4 GiB mark."""
    count = 2**30 + 1001
    if shutil.disk_usage(served.folder).free < 6 * count:
        pytest.skip("needs 6 GiB of disk")
    places = [0, 2**29, 2**30 - 1, 2**30, count - 1]
    with (served.folder / "data.bin").open("wb") as file:
        file.truncate(8 * count)
        for number, place in enumerate(places, 1):
            os.pwrite(file.fileno(), np.int32(number), 4 * place)
            os.pwrite(file.fileno(), np.int32(100 * number), 4 * (count + place))
    job = served.json("run", "vecadd", "data.bin", "--dtype", "int32", "-o", "sum.bin")
    assert (job["bytes_in"], job["bytes_out"]) == (8 * count, 4 * count)
    result = np.memmap(served.folder / "sum.bin", np.int32, "r")
    assert result.size == count
    assert list(result[places]) == [101, 202, 303, 404, 505]
    assert np.count_nonzero(result) == len(places)


def test_many_clients_at_once_get_their_own_results(served):
    expected = [
        served.operands(f"{i}.bin", [700, 70_001, 900_001][i % 3], seed=i) for i in range(18)
    ]
    verbs = ["run", "submit"] * 9
    clients = [
        served.background(verb, "vecadd", f"{i}.bin", "-o", f"{i}.out")
        for i, verb in enumerate(verbs)
    ]
    for i, client in enumerate(clients):
        served.finish(client)
        assert np.array_equal(served.load(f"{i}.out"), expected[i])


@pytest.mark.parametrize("verb", ["run", "submit"])
def test_verify_names_the_first_element_that_differs(site, verb):
    """The faulty worker returns a, so the result is wrong wherever b is not 0."""
    site.start(faulty=True)
    a, b = np.full((2000, 1500), 2, np.int32), np.zeros((2000, 1500), np.int32)
    b[700, 33] = 5
    b[701:] = 1
    np.stack([a, b]).tofile(site.folder / "wrong.bin")
    options = ["--dtype", "int32", "--shape", "2000,1500", "--verify", "-o", "sum.bin"]
    said = site.gpuctl(verb, "matadd", "wrong.bin", *options, code=1).stderr
    assert "element [700,33] is 2 on the device, but 7 on the CPU" in said
    assert site.json("status", 1)["state"] == "FAILED"
    assert "sum.bin" not in site.files()
