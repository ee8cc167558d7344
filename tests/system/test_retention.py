"""Results, inputs and history have limits."""

import numpy as np
from harness import wait_until
from wire import LIMIT, Wire, make_memfd


def test_inputs_go_when_a_job_ends_and_results_when_they_are_deleted(served):
    served.operands()
    job = served.submit("data.bin", "--wait")
    wait_until(lambda: len(served.spool()) == 1)
    served.gpuctl("rm", f"job:{job}")
    wait_until(lambda: served.spool() == [])
    assert "no longer kept" in served.refusal("result", job)
    assert served.json("status", job)["state"] == "COMPLETED"


def test_results_expire(site):
    site.start(result_age="10ms", sweep_interval="10ms")
    site.operands()
    job = site.submit("data.bin", "--wait")
    wait_until(lambda: site.spool() == [])
    assert "no longer kept" in site.refusal("result", job)


def test_fetched_results_make_way_and_unfetched_ones_never_do(site):
    site.start(spool_per_user="20K")  # a job takes 12 KiB, and its result 4
    expected = site.operands()
    first, second, third = (site.submit("data.bin", "--wait") for _ in range(3))
    site.kill()
    site.start()
    assert "unfetched results hold 12 KiB" in site.refusal("submit", "vecadd", "data.bin")
    with open("/dev/full", "w") as full:  # a fetch that fails does not count
        site.gpuctl("result", first, stdout=full, code=2)
    site.result(second)
    site.result(third)
    site.submit("data.bin", "--wait")
    assert "no longer kept" in site.refusal("result", second)
    for job in [first, third]:
        assert np.array_equal(site.result(job), expected)

    site.operands("large.bin", 2000)
    assert "over your quota" in site.refusal("submit", "vecadd", "large.bin")
    assert site.json("status", first)["has_result"]
    site.gpuctl("run", "vecadd", "large.bin")


def test_old_history_folds_into_totals(gated):
    site = gated.start(history_per_user=3, sweep_interval="10ms")
    site.operands()
    with_result, unfinished = site.submit("data.bin", "--wait"), site.submit("gate.bin")
    ran = [site.json("run", "vecadd", "data.bin")["id"] for _ in range(6)]
    wait_until(lambda: [job["id"] for job in site.json("history")] == [*ran[:-4:-1], with_result])
    assert site.sql("SELECT jobs, bytes_in FROM user_totals") == [(8, 8 * 8000)]
    assert "there is no job" in site.refusal("status", ran[0])

    site.kill()
    site.start(history_age="1ms")
    wait_until(lambda: set(site.sql("SELECT id FROM jobs")) == {(with_result,), (unfinished,)})
    assert site.sql("SELECT jobs, bytes_in FROM user_totals") == [(8, 8 * 8000)]


def test_jobs_per_user(gated):
    site = gated.start(jobs_per_user=2)
    jobs = [site.submit("gate.bin") for _ in range(2)]
    for verb in ["run", "submit"]:
        assert "already have 2 jobs" in site.refusal(verb, "vecadd", "gate.bin")
    site.gate.unlink()
    site.gpuctl("wait", *jobs)
    for _ in range(5):
        site.gpuctl("run", "vecadd", "gate.bin")


def test_connections_and_shared_memory_per_user(site):
    site.start(connections_per_user=2, shared_memory_per_user="1M")
    first, second = Wire(site), Wire(site)
    assert "already have 2 connections" in site.refusal("devices")
    assert first.attach(make_memfd()).HasField("done")
    assert second.attach(make_memfd()).error.code == LIMIT
    assert first.ask(release_buffer={"id": 1}).HasField("done")
    assert second.attach(make_memfd()).HasField("done")
