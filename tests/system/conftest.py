"""Fixtures for tests of the real programs."""

import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "wire")

from harness import Site  # noqa: E402


@pytest.fixture
def site(build, pytestconfig):
    """No daemon yet. Other users may work in its folder."""
    with tempfile.TemporaryDirectory(prefix="gpud-test-") as folder:
        Path(folder).chmod(0o1777)
        made = Site(build, Path(folder), pytestconfig.getoption("backend"))
        yield made
        made.close()


@pytest.fixture
def served(site):
    """A daemon with the default settings."""
    return site.start()


@pytest.fixture
def gated(site):
    """A daemon whose jobs on gate.bin stay RUNNING until `site.gate` is deleted."""
    site.gate.touch()
    site.expected = site.operands("gate.bin")
    site.settings["worker_dir"] = site.build / "libexec/gpud-tests"
    return site


@pytest.fixture
def small_disk(site):
    """A file system of 8 MiB."""
    disk = site.folder / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk]).returncode != 0:
        pytest.skip("cannot mount a tmpfs here")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)
