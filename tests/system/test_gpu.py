"""What only a real GPU can show."""

import os
import shutil
import subprocess

import numpy as np
import pytest

pytestmark = pytest.mark.gpu

SANITIZED_OPS = [
    "random --shape 301,67 -o @m",
    "random --shape 67 --dtype int8 -o @v",
    "random --shape 67,67 --dtype int16 -o @s",
    "random --shape 100003 -o @long",
    *(f"{op} --verify -o /dev/null" for op in [
        "eval m*v+1 m=@m v=@v", "sum @long", "argmax @m --axis 0", "min @m --axis 1",
        "histogram @long", "histogram @long --bins 5000", "cumsum @long", "sort @long",
        "argsort @m", "transpose @m", "matmul @m @s", "matmul @s @s", "fft @m", "ifft @v",
    ]),
]  # fmt: skip


def test_more_than_2_to_the_31_elements(served):
    count = 2**31 + 12345
    served.gpuctl("run", "arange", "--shape", count, "--dtype", "uint8", "-o", "@a")
    whole, rest = divmod(count, 256)
    total = whole * (255 * 256 // 2) + rest * (rest - 1) // 2
    assert int(served.text("run", "sum", "@a")) == total
    counts = served.json("run", "histogram", "@a", "--bins", 256, "--range", "0,256")["values"]
    assert counts == [whole + (value < rest) for value in range(256)]
    served.gpuctl("run", "sort", "@a", "-o", "@sorted")
    assert int(served.text("run", "argmax", "@sorted")) == count - whole
    assert int(served.text("run", "eval", "sum(a ^ 255)", "a=@sorted")) == 255 * count - total
    served.gpuctl("run", "cumsum", "@a", "-o", "@sums")
    assert served.json("run", "max", "@sums")["values"] == total
    served.gpuctl("rm", "sums", "sorted", "a")


def test_a_kernel_is_compiled_once_and_stalls_nobody(served):
    served.operands()
    served.gpuctl("run", "vecadd", "data.bin")
    slow = "+".join(f"arctan(tan(z*{k})**z)" for k in range(2, 9))
    np.save(served.folder / "z.npy", np.ones(3, np.complex128))
    job = int(served.text("submit", "eval", slow, "z=z.npy"))
    served.await_state(job, "RUNNING")
    served.gpuctl("run", "vecadd", "data.bin")
    assert len(os.listdir(served.state / "kernels")) == 1  # so it is still compiling
    served.gpuctl("cancel", job)
    served.kill()

    cached = {path: path.stat().st_ino for path in (served.state / "kernels").iterdir()}
    served.start().gpuctl("run", "vecadd", "data.bin")
    assert {path: path.stat().st_ino for path in (served.state / "kernels").iterdir()} == cached


@pytest.mark.parametrize(
    "tool", ["memcheck --leak-check full", "initcheck", "racecheck", "synccheck"]
)
def test_compute_sanitizer_finds_nothing(site, tool):
    sanitizer = shutil.which("compute-sanitizer")
    if sanitizer is None:
        pytest.skip("compute-sanitizer is not installed")
    log = site.folder / f"{tool.split()[0]}.log"
    wrapper = site.folder / "gpud-worker-cuda"
    worker = site.build / "libexec/gpud/gpud-worker-cuda"
    wrapper.write_text(f"#!/bin/sh\nexec {sanitizer} --tool {tool} --log-file {log} {worker}\n")
    wrapper.chmod(0o755)
    site.start(worker_dir=site.folder)
    for dtype, count in [("float32", 1001), ("int64", 30_001), ("float64", 1_000_003)]:
        expected = site.operands(count=count, dtype=np.dtype(dtype))
        for verb in ["run", "submit"]:
            site.gpuctl(verb, "vecadd", "data.bin", "--dtype", dtype, "-o", "sum.bin")
            assert np.array_equal(site.load("sum.bin", dtype), expected)
    for line in SANITIZED_OPS:
        site.gpuctl("run", *line.split())
    site.stop()
    summary = log.read_text().splitlines()[-1]
    assert "SUMMARY: 0 " in summary, log.read_text()


def test_the_device_is_the_one_that_nvidia_smi_shows(served):
    listed = subprocess.check_output(["nvidia-smi", "-L"], text=True)
    device = served.json("devices")[0]
    assert device["backend"] == "cuda"
    assert f"{device['name']} (UUID: {device['uuid']})" in listed
