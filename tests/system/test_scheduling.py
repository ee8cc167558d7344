"""Jobs spread over devices and streams, and can be cancelled wherever they are. Several devices
are always simulated ones."""

import os
import signal
from collections import Counter

import numpy as np
import pytest
from harness import LARGE, is_alive, wait_until
from wire import Wire, make_memfd, vecadd


def test_several_jobs_are_in_flight_on_one_device(gated):
    site = gated.start()
    expected = site.operands(count=LARGE)
    held = [site.submit("gate.bin") for _ in range(5)]
    assert np.array_equal(site.result(site.submit("data.bin")), expected)
    assert [job["state"] for job in site.json("queue")] == ["RUNNING"] * 5
    [device] = site.json("devices")
    assert (device["state"], device["jobs"]) == ("busy", 5)
    assert device["memory_used"] > 0
    site.gate.unlink()
    site.gpuctl("wait", *held)
    [device] = site.json("devices")
    assert (device["state"], device["jobs"], device["memory_used"]) == ("idle", 0, 0)


def test_jobs_spread_evenly_over_devices(gated):
    site = gated.start(devices="cpu:4x1G", streams=4)
    jobs = [site.submit("gate.bin") for _ in range(14)]
    running = wait_until(lambda: len(r := site.json("queue", "--state", "RUNNING")) == 12 and r)
    assert Counter(job["devices"][0] for job in running) == {0: 3, 1: 3, 2: 3, 3: 3}
    devices = site.json("devices")
    assert [device["memory_total"] for device in devices] == [2**30] * 4
    assert len({device["worker_pid"] for device in devices}) == 4
    site.gate.unlink()
    for job in jobs:
        assert np.array_equal(site.result(job), site.expected)


def test_a_job_goes_only_where_it_fits(site):
    site.start(devices="cpu:1K,4K")
    site.operands()
    assert site.json("run", "vecadd", "data.bin")["devices"] == [1]
    said = site.refusal("submit", "vecadd", "data.bin", "--dtype", "float64")
    assert "needs 6 KiB of device memory, and the largest device has 4 KiB" in said


def test_cancel_a_waiting_and_a_running_job(site):
    site.start(streams=1)
    expected = site.operands(count=LARGE)
    running = site.submit("data.bin", "--repeat", 1_000_000)
    waiting, spared = site.submit("data.bin"), site.submit("data.bin")
    site.await_state(running, "RUNNING")
    worker = site.worker_pid()
    assert [job["state"] for job in site.json("cancel", waiting, running)] == ["CANCELLED"] * 2
    assert np.array_equal(site.result(spared), expected)
    assert site.worker_pid() == worker
    assert site.json("status", waiting)["started_at"] is None
    assert "had already ended as COMPLETED" in site.gpuctl("cancel", spared).stderr
    wait_until(lambda: len(site.spool()) == 1)


def test_a_cancelled_job_holds_its_stream_until_the_worker_lets_go(gated):
    site = gated.start(streams=1)
    stuck, following = site.submit("gate.bin"), site.submit("gate.bin")
    worker = site.worker_pid()
    site.await_state(stuck, "RUNNING")
    os.kill(worker, signal.SIGSTOP)
    site.gpuctl("cancel", stuck)
    assert site.json("status", following)["state"] == "PENDING"
    os.kill(worker, signal.SIGCONT)
    site.gate.unlink()
    assert np.array_equal(site.result(following), site.expected)
    assert site.json("status", stuck)["state"] == "CANCELLED"


def test_cancel_by_filter_across_pages(gated):
    site = gated.start(streams=1)
    kept = site.submit("gate.bin", "-J", "keep")
    wire = Wire(site)
    for _ in range(3):
        for _ in range(400):
            wire.send(submit=vecadd(0, name=b"sweep"))
        assert all(wire.receive().job.id for _ in range(400))
    assert [job["id"] for job in site.json("queue")] == list(range(1, 1202))
    assert len(site.text("queue").splitlines()) == 1202
    site.gpuctl("cancel", "--name", "sweep")
    assert [job["id"] for job in site.json("queue")] == [kept]
    assert [job["id"] for job in site.json("history")] == list(range(1201, 1, -1))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_run_is_cancelled_when_its_client_goes(served, number):
    served.operands(count=LARGE)
    before = served.files()
    client = served.background("run", "vecadd", "data.bin", "--repeat", 1_000_000, "-o", "sum.bin")
    wait_until(lambda: served.json("queue", "--state", "RUNNING"))
    client.send_signal(number)
    served.finish(client, code=-number)
    assert served.await_state(1, "CANCELLED")["reason"] == "its client went away"
    wait_until(lambda: served.json("devices")[0]["state"] == "idle")
    assert served.files() == before


def test_run_reports_a_cancellation_from_elsewhere(served):
    served.operands(count=LARGE)
    client = served.background("run", "vecadd", "data.bin", "--repeat", 1_000_000)
    wait_until(lambda: served.json("queue", "--state", "RUNNING"))
    served.gpuctl("cancel", "--mine")
    done = served.finish(client, code=1)
    assert "job 1 ended as CANCELLED: cancelled by" in done.stderr
    assert done.stdout == b""


def test_ctrl_c_only_stops_submits_waiting(gated):
    site = gated.start()
    client = site.background("submit", "vecadd", "gate.bin", "-o", "sum.bin")
    assert client.stdout.readline() == b"1\n"
    client.send_signal(signal.SIGINT)
    assert "job 1 goes on" in site.finish(client, code=-signal.SIGINT).stderr
    site.gate.unlink()
    assert np.array_equal(site.result(1), site.expected)
    assert "sum.bin" not in site.files()


def test_a_client_that_stalls_loses_its_stream(site):
    site.start(streams=1, stall_timeout="100ms")
    expected = site.operands()
    wire = Wire(site)
    wire.attach(make_memfd())
    stalled = wire.ask(run=vecadd(LARGE, ring=1)).started.id
    assert np.array_equal(site.result(site.submit("data.bin")), expected)
    assert "moved no data for 100 ms" in site.json("status", stalled)["error"]


def test_workers_start_on_demand_and_stop_when_idle(gated):
    site = gated.start(worker_idle="50ms")
    assert site.json("devices")[0]["worker_pid"] is None
    job = site.submit("gate.bin")
    worker = site.worker_pid()
    site.gate.unlink()
    site.gpuctl("wait", job)
    wait_until(lambda: not is_alive(worker))
    assert np.array_equal(site.result(site.submit("gate.bin")), site.expected)


def test_jobs_wait_and_say_why_while_a_worker_cannot_start(site):
    site.start(devices="cpu", worker_dir=site.folder)
    expected = site.operands()
    job = site.submit("data.bin")
    client = site.background("run", "vecadd", "data.bin", "-o", "sum.bin")
    assert b"is waiting: device 0 is down: its worker cannot start" in client.stderr.readline()
    assert "no such file" in site.json("devices")[0]["reason"]
    assert site.json("status", job)["state"] == "PENDING"
    (site.folder / "gpud-worker-cpu").symlink_to(site.build / "libexec/gpud/gpud-worker-cpu")
    assert np.array_equal(site.result(job), expected)
    site.finish(client)


def test_the_cpu_is_no_fallback_for_gpus_that_do_not_work(site):
    site.environment["CUDA_VISIBLE_DEVICES"] = ""
    site.start(devices="cuda")
    site.operands()
    done = site.gpuctl("submit", "vecadd", "data.bin")
    assert "job 1 is waiting: no GPU can be used" in done.stderr
    assert "--devices cpu" in site.json("status", 1)["reason"]
    assert site.json("devices") == []
    site.stop()
    site.start(devices="cpu").gpuctl("wait", 1)
