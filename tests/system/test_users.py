"""Real, separate Unix users on one daemon."""

import grp
import pwd
from pathlib import Path

import numpy as np
import pytest
from harness import ALICE, BOB, LARGE, wait_until

pytestmark = pytest.mark.root


def test_one_user_cannot_read_or_change_anothers_job(gated):
    site = gated.start()
    expected = site.operands("secret.bin")
    done = site.submit("secret.bin", "--wait", user=ALICE)
    running = site.submit("gate.bin", "-J", "training", user=ALICE)
    for line in [f"result {done}", f"rm job:{done}", f"cancel {running}", f"cancel {done}"]:
        assert f"belongs to {ALICE}" in site.refusal(*line.split(), code=4, user=BOB)
    site.gpuctl("cancel", "--name", "training", user=BOB)
    site.gpuctl("cancel", "--user", ALICE, code=4, user=BOB)

    for line in [f"status {done} {running}", f"wait {done}", "queue", "history"]:
        for style in [[], ["--json"]]:
            assert ".bin" not in site.text(*line.split(), *style, user=BOB)
    [seen] = site.json("queue", user=BOB)
    assert (seen["name"], seen["user"], seen["inputs"]) == ("training", str(ALICE), [])
    assert site.json("status", user=BOB) == []

    assert "secret.bin" in site.text("status", done, user=ALICE)
    assert np.array_equal(site.result(done, user=ALICE), expected)
    site.await_state(running, "RUNNING")


def test_a_failure_does_not_show_others_the_values(site):
    site.start(faulty=True)
    site.operands("wrong.bin")
    site.gpuctl("run", "vecadd", "wrong.bin", "--verify", code=1, user=ALICE)
    assert "on the CPU" in site.json("status", 1, user=ALICE)["error"]
    assert site.json("status", 1, user=BOB)["error"] is None
    site.gpuctl("run", "eval", "123 + 456", user=ALICE)
    assert site.json("status", 2, user=BOB)["options"] == {}
    assert "on the CPU" not in site.refusal("wait", 1, code=1, user=BOB)


def test_admins(gated):
    group = grp.getgrnam("daemon")
    site = gated.start(admin_group=group.gr_name)
    first, second = (site.submit("gate.bin", user=ALICE) for _ in range(2))
    assert site.json("cancel", first)["reason"] == "cancelled by root"
    assert site.json("cancel", second, user=BOB, groups=[group.gr_gid])["state"] == "CANCELLED"


def test_the_state_folder_is_private(served):
    served.operands()
    served.submit("data.bin", "--wait", user=ALICE)
    for path in served.state.rglob("*"):
        assert path.stat().st_mode & 0o077 == 0, path


def test_files_are_read_and_written_with_the_clients_rights(served):
    served.operands(count=LARGE)
    served.gpuctl("run", "vecadd", "data.bin", "-o", "sum.bin", user=ALICE)
    assert (served.folder / "sum.bin").stat().st_uid == ALICE
    assert "denied" in served.refusal("run", "vecadd", "data.bin", "-o", "sum.bin", user=BOB)
    (served.folder / "data.bin").chmod(0o600)
    assert "denied" in served.refusal("submit", "vecadd", "data.bin", user=BOB)


def test_one_users_backlog_leaves_room_for_another(gated):
    site = gated.start()
    expected = site.operands()
    for _ in range(12):
        site.submit("gate.bin", user=ALICE)
    assert np.array_equal(site.result(site.submit("data.bin", user=BOB), user=BOB), expected)
    assert len(site.json("queue", "--user", ALICE)) == 12


def test_quotas_are_each_users_own(site):
    site.start(spool_per_user="14K")
    site.operands()
    site.submit("data.bin", "--wait", user=ALICE)
    assert "quota" in site.refusal("submit", "vecadd", "data.bin", user=ALICE)
    site.submit("data.bin", "--wait", user=BOB)


def test_the_daemon_gives_up_root(site):
    nobody = pwd.getpwnam("nobody")
    site.start(user="nobody")
    expected = site.operands()
    assert np.array_equal(site.result(site.submit("data.bin", user=ALICE), user=ALICE), expected)
    for pid in [site.daemon.pid, site.worker_pid()]:
        assert "Uid:" + f"\t{nobody.pw_uid}" * 4 in Path(f"/proc/{pid}/status").read_text()
    site.stop()
    site.start().gpuctl("result", 1, user=nobody.pw_uid)


def test_a_daemon_that_is_not_root_uses_its_xdg_folders(site):
    runtime = {"XDG_RUNTIME_DIR": str(site.folder / "run")}
    daemon = site.spawn(site.build / "bin/gpud", "--devices", "cpu", env=runtime, user=ALICE)
    socket = site.folder / "run/gpud/gpud.sock"
    wait_until(socket.exists)
    site.operands()
    site.submit("data.bin", "--wait", "--socket", socket, user=ALICE)
    assert (site.folder / ".local/state/gpud/daemon/gpud.db").exists()
    daemon.terminate()
    site.finish(daemon)
