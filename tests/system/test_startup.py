"""Starting gpud: its options, its state folder, and the private daemon of --local."""

import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from harness import wait_until


def refusal(site, *arguments, code):
    said = site.finish(site.spawn(*site.gpud_command(), *arguments), code).stderr
    assert said.count("\n") == 1, said
    return said


def test_a_second_daemon_is_refused(served):
    assert "another gpud is using" in refusal(served, "--socket", "other.sock", code=3)
    assert "another daemon is listening" in refusal(served, "--state-dir", "other", code=3)
    assert len(served.json("devices")) == 1


def test_a_file_in_the_sockets_place_is_spared(site):
    site.socket.write_text("precious")
    said = refusal(site, "--state-dir", site.state, "--socket", site.socket, code=1)
    assert "is not a socket" in said
    assert site.socket.read_text() == "precious"


def test_a_long_socket_path_works(site):
    socket = site.folder / ("long" * 40) / "gpud.sock"
    site.start(wrapper=["sh", "-c", f'exec "$@" --socket {socket}', "sh"])
    assert socket.is_socket()
    assert len(site.json("devices", "--socket", socket)) == 1


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ("PRAGMA user_version = 999", "a newer gpud wrote it (schema 999"),
        ("PRAGMA application_id = 7", "another program's"),
        (None, "restore it from a backup"),
    ],
)
def test_a_database_that_is_not_ours_is_refused_untouched(served, change, complaint):
    served.stop()
    path = served.state / "gpud.db"
    if change is None:
        path.write_bytes(b"damaged" * 1000)
    else:
        with closing(sqlite3.connect(path)) as database:
            database.execute(change)
    before = path.read_bytes()
    assert complaint in refusal(served, code=1)
    assert path.read_bytes() == before


def test_check_and_bad_settings(site):
    site.settings = {"streams": 4, "devices": "cpu:2x1G"}
    assert b"valid" in site.finish(site.spawn(*site.gpud_command(), "--check")).stdout
    assert "'gpu:1' is not a list" in refusal(site, "--devices", "gpu:1", "--check", code=2)
    assert "--stat-dir is not an option" in refusal(site, "--stat-dir", "--check", code=2)
    site.settings["result_age"] = "7"
    assert "gpud.conf:3: result-age: '7' is not a duration" in refusal(site, "--check", code=2)


def test_auto_picks_the_cpu_only_without_a_gpu(site):
    if site.backend == "cpu" and os.path.exists("/dev/nvidiactl"):
        pytest.skip("this host has a GPU, and this run is for the CPU backend")
    assert site.start(devices="auto").json("devices")[0]["backend"] == site.backend


def test_local_starts_one_private_daemon_that_goes_when_idle(site):
    settings = site.folder / ".config/gpud/local.conf"
    settings.parent.mkdir(parents=True)
    settings.write_text(f"idle-exit = 300ms\ndevices = {site.backend}\n")
    private = site.folder / ".local/state/gpud/local"
    expected = site.operands()
    site.refusal("devices", code=3)
    assert not private.exists()

    clients = [site.background("--local", "submit", "vecadd", "data.bin") for _ in range(4)]
    jobs = {int(site.finish(client).stdout) for client in clients}
    assert jobs == {1, 2, 3, 4}
    assert private.stat().st_mode & 0o077 == 0
    wait_until(lambda: not (private / "gpud.sock").exists())

    site.gpuctl("--local", "result", 4, "-o", "sum.bin")
    assert np.array_equal(site.load("sum.bin"), expected)
    wait_until(lambda: not (private / "gpud.sock").exists())
    assert "Sanitizer" not in (private / "gpud.log").read_text()

    settings.write_text("streams = many\n")
    assert "local.conf:1: streams" in site.refusal("--local", "devices")
