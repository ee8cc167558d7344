"""Runs the cmocka programs, so that one command reports on every test."""

import subprocess

import pytest


@pytest.mark.parametrize(
    "name", ["channel", "config", "kernels", "library", "scheduler", "store", "values"]
)
def test_unit(build, name, tmp_path):
    program = build / f"libexec/gpud-tests/test_{name}"
    if name == "kernels" and not (build / "libexec/gpud/gpud-worker-cuda").exists():
        pytest.skip("built without CUDA")
    environment = {"LD_LIBRARY_PATH": str(build / "lib")}
    done = subprocess.run([program], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PASSED" in done.stderr
