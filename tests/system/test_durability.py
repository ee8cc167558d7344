"""No acknowledged job is lost and no id is reused, whatever dies."""

import os
import random
import re
import shutil
import signal
import socket
import threading

import numpy as np
import pytest
from harness import LARGE, is_alive, wait_until
from wire import Wire, make_memfd, vecadd


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_running_and_queued_jobs_outlive_the_daemon(gated, ending):
    site = gated.start(streams=2, worker_timeout="1h")
    expected = site.operands(count=LARGE)
    done = site.submit("data.bin", "--wait")
    jobs = [site.submit("gate.bin") for _ in range(4)]
    cancelled = site.submit("gate.bin")
    site.gpuctl("cancel", cancelled)
    site.await_state(jobs[0], "RUNNING")
    waiter = site.background("wait", *jobs)
    wait_until(lambda: len(os.listdir(f"/proc/{waiter.pid}/fd")) >= 6 and site.json("devices"))
    worker = site.worker_pid()

    if ending == "stop":
        site.daemon.terminate()
        wait_until(lambda: "stopping" in site.log.read_text())
        site.gate.unlink()
        site.stop()
        assert not site.socket.exists()
        assert site.sql("SELECT state FROM jobs WHERE ended_at IS NULL") == [("PENDING",)] * 4
    else:
        site.kill()
        site.gate.unlink()
    wait_until(lambda: not is_alive(worker))
    site.start()

    site.finish(waiter)
    for job in jobs:
        assert np.array_equal(site.result(job), site.expected)
    assert np.array_equal(site.result(done), expected)
    assert site.json("status", cancelled)["state"] == "CANCELLED"
    later = site.submit("data.bin", "--wait")
    assert later == cancelled + 1 if ending == "stop" else later > cancelled
    wait_until(lambda: len(site.spool()) == 6)


def test_ids_of_unsaved_attached_jobs_are_not_reused(served):
    ones = [np.ones(1, np.float32)] * 2
    seen = []
    for _ in range(2):
        wire = Wire(served)
        for _ in range(3):  # across several reserved blocks
            for _ in range(900):
                wire.send(run=vecadd(1, ones))
            seen += [wire.receive().finished.job.id for _ in range(900)]
        served.kill()
        served.start()
    assert 0 not in seen
    assert len(set(seen)) == len(seen)
    assert min(seen[2700:]) > max(seen[:2700])


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_an_attached_job_fails_clearly_with_the_daemon(gated, ending):
    site = gated.start()
    client = site.background("run", "vecadd", "gate.bin", "-o", "sum.bin")
    wait_until(lambda: site.sql("SELECT state FROM jobs") == [("RUNNING",)])
    site.daemon.send_signal(signal.SIGKILL if ending == "kill" else signal.SIGTERM)
    assert "went away during the job" in site.finish(client, code=3).stderr
    assert "sum.bin" not in site.files()
    site.gate.unlink()
    getattr(site, ending)()
    job = site.start().json("status", 1)
    assert job["state"] == "FAILED"
    assert job["reason"] == {"kill": "the daemon died", "stop": "the daemon was stopped"}[ending]


def test_wait_gives_up_on_a_daemon_that_stays_away(gated):
    site = gated.start()
    waiter = site.background(
        "submit", "vecadd", "gate.bin", "--wait", env={"GPUD_RECONNECT_TIMEOUT": "100ms"}
    )
    assert waiter.stdout.readline() == b"1\n"
    site.kill()
    assert "was not back in 100 ms" in site.finish(waiter, code=3).stderr


def test_a_repeated_key_makes_one_job(served):
    request = vecadd(1, [np.ones(1, np.float32)] * 2, key=b"once")
    wire = Wire(served)
    for _ in range(5):
        wire.send(submit=request)
    [job] = {wire.receive().job.id for _ in range(5)}
    served.kill()
    assert Wire(served.start()).ask(submit=request).job.id == job
    assert list(served.result(job)) == [2]
    assert len(served.json("status")) == 1
    wait_until(lambda: len(served.spool()) == 1)


@pytest.mark.parametrize("dies", ["client", "daemon"])
def test_an_upload_that_breaks_off_leaves_nothing(served, dies):
    wire = Wire(served)
    wire.attach(make_memfd())
    assert wire.ask(submit=vecadd(LARGE, ring=1)).HasField("transfer")
    assert len(served.spool()) == 3  # the inputs, and room for the result
    if dies == "daemon":
        served.kill()
        served.start()
    wire.close()
    wait_until(lambda: served.spool() == [])
    assert served.json("status") == []


def test_jobs_outlive_their_worker(gated):
    site = gated.start()
    large = site.operands("gate-large.bin", LARGE)
    job = site.submit("gate.bin")
    client = site.background("run", "vecadd", "gate-large.bin", "-o", "sum.bin")
    wait_until(lambda: len(site.json("queue", "--state", "RUNNING")) == 2)
    for attempt in [2, 3, 4]:
        os.kill(site.worker_pid(), signal.SIGKILL)
        wait_until(lambda: max(j["attempts"] for j in site.json("queue")) == attempt)  # noqa: B023
    site.gate.unlink()
    site.finish(client)
    assert np.array_equal(site.load("sum.bin"), large)
    assert np.array_equal(site.result(job), site.expected)


@pytest.mark.parametrize("word", ["crash", pytest.param("fault", marks=pytest.mark.gpu)])
def test_only_a_job_that_crashes_alone_is_blamed(gated, word):
    site = gated.start()
    site.operands(f"{word}.bin")
    innocent = [site.submit("gate.bin") for _ in range(3)]
    site.await_state(innocent[-1], "RUNNING")
    guilty = site.submit(f"{word}.bin")
    wait_until(lambda: site.json("status", innocent[0])["attempts"] == 2)
    assert len(site.json("queue", "--state", "RUNNING")) == 1
    site.gate.unlink()
    said = site.refusal("wait", guilty, code=1)
    assert "died while running it alone" in said
    assert ("cudaErrorIllegalAddress" if word == "fault" else "signal 10") in said
    assert site.json("status", guilty)["attempts"] == 2
    for job in [*innocent, site.submit("gate.bin")]:
        assert np.array_equal(site.result(job), site.expected)


def test_a_worker_that_hangs_is_replaced(site):
    site.start(worker_timeout="300ms" if site.backend == "cpu" else "10s")
    expected = site.operands()
    site.submit("data.bin", "--wait")
    frozen = site.worker_pid()
    os.kill(frozen, signal.SIGSTOP)
    assert np.array_equal(site.result(site.submit("data.bin")), expected)
    assert not is_alive(frozen)
    assert "did not answer" in site.log.read_text()


def test_kills_at_random_lose_nothing(served):
    sums = [served.operands(f"{i}.bin", count, seed=i) for i, count in enumerate([100, 300_007])]
    accepted, failures, stop = [], [], threading.Event()

    def submit_until_stopped(which):
        while not stop.is_set():
            client = served.background("submit", "vecadd", f"{which}.bin")
            out, err = client.communicate()
            if client.returncode == 0:
                accepted.append((int(out), which))
            elif b"no daemon is listening" not in err and b"went away\n" not in err:
                failures.append(err)

    threads = [threading.Thread(target=submit_until_stopped, args=[i]) for i in range(2)]
    for thread in threads:
        thread.start()
    chance = random.Random(1)
    try:
        for turn in range(12):
            goal = len(accepted) + chance.randint(1, 6)
            wait_until(lambda: len(accepted) >= goal)  # noqa: B023
            if turn % 3 == 2:
                os.kill(served.worker_pid(), signal.SIGKILL)
            else:
                served.kill()
                served.start()
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    assert failures == []
    for job, which in accepted:
        assert np.array_equal(served.result(job), sums[which])
    assert sorted((job,) for job, _ in accepted) == served.sql("SELECT id FROM jobs ORDER BY id")
    assert served.sql("PRAGMA integrity_check") == [("ok",)]


def test_submit_syncs_before_it_answers_and_run_does_not(site):
    if shutil.which("strace") is None:
        pytest.skip("strace is not installed")
    site.operands()
    site.environment["ASAN_OPTIONS"] = "detect_leaks=0"  # the leak checker cannot be traced
    trace = site.folder / "trace"
    site.start(wrapper=["strace", "-D", "-fyo", trace, "-e", "fsync,fdatasync,sendmsg", "-s", 200])
    site.gpuctl("run", "vecadd", "data.bin", "-J", "attached")
    site.submit("data.bin", "-J", "durable", "--wait")
    wait_until(lambda: trace.read_text().count("durable") >= 2)

    def kinds(text):
        found = re.findall(r"sync\(\d+<[^>]*?(spool/|spool>|gpud.db-wal)", text)
        return [{"spool/": "blob", "spool>": "folder"}.get(kind, "log") for kind in found]

    before_run, rest = trace.read_text().split("attached", 1)
    before_answer, before_end = rest.split("durable")[:2]
    assert "blob" not in kinds(before_run)
    for text, blobs in [(before_answer, 2), (before_end, 1)]:
        order = kinds(text)
        assert [kind for kind in order if kind != "log"] == ["blob"] * blobs + ["folder"]
        assert order[-1] == "log"


def test_a_client_that_meets_a_dying_daemon_waits_for_the_next(site):
    with socket.socket(socket.AF_UNIX) as dying:
        dying.bind(str(site.socket))
        dying.listen()
        client = site.background("devices", "--json")
        dying.accept()[0].close()
    site.start()
    assert b'"index": 0' in site.finish(client).stdout
