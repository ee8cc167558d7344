"""Options and skips for all tests."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--build", default="build", help="the build folder or bundle to test")
    parser.addoption("--backend", default="cpu", choices=["cpu", "cuda"])


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and item.config.getoption("backend") != "cuda":
        pytest.skip("needs a GPU")
    if item.get_closest_marker("root") and os.geteuid() != 0:
        pytest.skip("needs root")


@pytest.fixture(scope="session")
def build(pytestconfig):
    """A copy of the programs that any user can run. That it works shows that they relocate."""
    source = Path(pytestconfig.getoption("build")).resolve()
    with tempfile.TemporaryDirectory(prefix="gpud-build-") as folder:
        for part in ["bin", "lib", "libexec"]:
            shutil.copytree(source / part, Path(folder, part), symlinks=True)
        for path in [Path(folder), *Path(folder).rglob("*")]:
            path.chmod(0o755)
        yield Path(folder)
