"""Named arrays and job:ID: what stays in the daemon, and what becomes of it."""

import os
import signal

import numpy as np
import pytest
from harness import ALICE, BOB, LARGE, make_values, wait_until
from wire import Wire


def put(site, name, count=1000, seed=0, **options):
    values = make_values(count, np.float32, seed)
    np.save(site.folder / f"{name}.npy", values)
    site.gpuctl("put", name, f"{name}.npy", **options)
    return values


def get(site, name, **options):
    return np.frombuffer(site.gpuctl("get", name, "-o", "-", **options).stdout, np.float32)


def arrays(site, key):
    return {array["name"]: array[key] for array in site.json("arrays")}


@pytest.mark.parametrize("count", [0, 1000, LARGE])
@pytest.mark.parametrize("verb", ["run", "submit"])
def test_a_chain_of_jobs_on_named_arrays(served, verb, count):
    x, step = put(served, "x", count), put(served, "step", count, seed=1)
    for _ in range(8):
        served.gpuctl(verb, "vecadd", "@x", "@step", "--verify", "-o", "@x")
        x = x + step
    assert np.array_equal(get(served, "@x"), x)
    served.gpuctl("run", "eval", "-x * y", "x=@x", "y=step.npy", "-o", "out.bin")
    assert np.array_equal(served.load("out.bin"), -x * step)
    assert arrays(served, "shape") == {"step": [count], "x": [count]}
    served.gpuctl("rm", "x", "@step")
    wait_until(lambda: served.spool() == [] and served.json("devices")[0]["memory_used"] == 0)


def test_an_array_is_loaded_once_and_draws_jobs_to_its_device(site):
    site.start(devices="cpu:3x1G")
    site.operands(count=LARGE)
    values = put(site, "x")
    blocker = site.submit("data.bin", "--repeat", 1_000_000)
    first = site.json("run", "max", "@x")
    site.gpuctl("cancel", blocker)
    wait_until(lambda: site.json("devices")[0]["state"] == "idle")
    second = site.json("run", "max", "@x")
    assert first["devices"] == second["devices"] == arrays(site, "devices")["x"] == [1]
    assert first["timings_us"]["copy_in"] > 0
    assert second["timings_us"]["copy_in"] == 0
    assert np.float32(second["values"]) == values.max()


def test_arrays_leave_a_device_that_is_wanted_and_come_back(site):
    site.start(device_memory="3M")
    values = {name: put(site, name, 2**18, seed) for seed, name in enumerate("abc")}
    for name in "abca":
        assert np.float32(site.text("run", "max", f"@{name}")) == values[name].max()
        assert site.json("devices")[0]["memory_used"] <= 3 * 2**20
    assert arrays(site, "devices") == {"a": [0], "b": [], "c": [0]}

    large = put(site, "large", LARGE)  # never resident: it streams from the disk and back
    site.gpuctl("run", "vecadd", "@large", "@large", "-o", "@double")
    assert np.array_equal(get(site, "double"), large + large)
    assert "to hold its arrays whole" in site.refusal("submit", "sort", "@large")


def test_put_and_submitted_outputs_survive_a_crash(gated):
    site = gated.start()
    x = put(site, "x", LARGE)
    site.gpuctl("submit", "vecadd", "@x", "@x", "-o", "@done", "--wait")
    assert site.text("submit", "vecadd", "gate.bin", "-o", "@later") == "2\n"
    site.gpuctl("submit", "vecadd", "@later", "@later", "-o", "@last")
    assert arrays(site, "state")["last"] == "pending"
    fetcher = site.background("get", "last", "-o", "last.bin")
    wait_until(lambda: len(os.listdir(f"/proc/{fetcher.pid}/fd")) >= 8 and site.json("arrays"))
    site.kill()
    site.gate.unlink()
    site.start()
    site.finish(fetcher)
    assert np.array_equal(site.load("last.bin"), 2 * site.expected)
    assert np.array_equal(get(site, "x"), x)
    assert np.array_equal(get(site, "done"), 2 * x)


@pytest.mark.parametrize("dies", ["worker", "daemon", "nothing"])
def test_an_array_that_never_reached_the_disk_is_lost_not_stale(gated, dies):
    site = gated.start()
    put(site, "x")
    new = site.operands("unsaved.bin")
    site.gpuctl("run", "vecadd", "unsaved.bin", "-o", "@x")
    assert arrays(site, "state") == {"x": "saving"}
    assert np.float32(site.text("run", "max", "@x")) == new.max()
    if dies == "nothing":
        site.daemon.terminate()
        wait_until(lambda: "stopping" in site.log.read_text())
        site.gate.unlink()
        site.stop()
        assert np.array_equal(get(site.start(), "x"), new)
        return
    if dies == "worker":
        os.kill(site.worker_pid(), signal.SIGKILL)
    else:
        site.kill()
        site.start()
    assert "@x is lost" in site.refusal("get", "x")
    assert "@x is lost" in site.refusal("run", "sum", "@x")
    assert arrays(site, "state") == {"x": "lost"}
    site.gpuctl("rm", "x")


def test_submit_is_not_confirmed_before_its_named_input_is_on_disk(gated):
    site = gated.start()
    new = site.operands("unsaved.bin")
    site.gpuctl("run", "vecadd", "unsaved.bin", "-o", "@x")
    client = site.background("submit", "vecadd", "@x", "@x")
    site.gpuctl("run", "max", "@x")
    assert site.json("queue") == []
    site.gate.unlink()
    assert np.array_equal(site.result(int(site.finish(client).stdout)), 2 * new)


def test_a_job_keeps_the_inputs_it_was_given(gated):
    site = gated.start(streams=1)
    x = put(site, "x")
    site.submit("gate.bin")
    job = site.submit("@x", "@x")
    put(site, "x", seed=5)
    site.gpuctl("rm", "x")
    site.kill()
    site.gate.unlink()
    assert np.array_equal(site.start().result(job), 2 * x)


def test_job_ids_as_inputs(gated):
    site = gated.start()
    first = site.submit("gate.bin")
    second = site.submit(f"job:{first}", f"job:{first}")
    client = site.background("run", "vecadd", f"job:{first}", f"job:{second}", "-o", "out.bin")
    wait_until(lambda: len(site.json("queue")) == 3)
    assert site.json("status", second)["reason"] == f"waiting for the result of job {first}"
    site.gate.unlink()
    site.finish(client)
    assert np.array_equal(site.load("out.bin"), site.expected + 2 * site.expected)
    site.gpuctl("put", "kept", f"job:{second}")
    site.gpuctl("rm", f"job:{second}")
    assert np.array_equal(get(site, "kept"), 2 * site.expected)
    assert "no longer kept" in site.refusal("submit", "sum", f"job:{second}")


def test_what_depends_on_a_cancelled_job_is_cancelled(gated):
    site = gated.start(streams=1)
    site.submit("gate.bin")
    jobs = [site.submit("gate.bin")]
    for _ in range(3):
        jobs.append(site.submit(f"job:{jobs[-1]}", f"job:{jobs[0]}"))
    named = site.submit(f"job:{jobs[-1]}", f"job:{jobs[-1]}", "-o", "@x")
    site.gpuctl("cancel", jobs[0])
    assert [job["state"] for job in site.json("wait", *jobs, named, code=1)] == ["CANCELLED"] * 5
    assert f"job {jobs[0]} left no result" in site.json("status", jobs[1])["reason"]
    assert f"@x is lost: job {named} did not complete" in site.refusal("get", "x")


def test_a_run_that_fails_leaves_the_name_alone(site):
    site.start(faulty=True)
    x = put(site, "x")
    site.operands("wrong.bin")
    site.gpuctl("run", "vecadd", "wrong.bin", "--verify", "-o", "@x", code=1)
    assert np.array_equal(get(site, "x"), x)
    wait_until(lambda: len(site.spool()) == 1)


def test_arrays_count_against_the_quota(site):
    site.start(spool_per_user="8K")
    put(site, "a")
    put(site, "b")
    assert "quota" in site.refusal("put", "c", "a.npy")
    assert "quota" in site.refusal("run", "copy", "@a", "-o", "@c")
    site.gpuctl("rm", "b")
    site.gpuctl("run", "copy", "@a", "-o", "@c")


def test_bad_names(served):
    put(served, "x")
    for line, complaint in [
        ("get y", "you have no array @y"),
        ("rm y", "you have no array @y"),
        ("run sum @y", "you have no array @y"),
        ("run sum @", "is not a stored array"),
        ("run sum job:x", "is not a stored array"),
        ("submit sum job:99", "there is no job 99"),
        ("put a/b x.npy", "'a/b' cannot name an array"),
        ("run sum @x -o @", "an array needs a name"),
        ("run sum @x --dtype int32", "has its own type"),
        ("run sum @x -o @y --out-dtype int32", "needs -o FILE"),
        ("run vecadd @x", "takes 2 inputs, not 1"),
    ]:
        assert complaint in served.refusal(*line.split()), line
    assert served.json("status") == []


@pytest.mark.root
def test_arrays_and_results_are_private(served):
    hers = put(served, "x", user=ALICE)
    job = served.submit("@x", "@x", user=ALICE)
    assert served.json("arrays", user=BOB) == []
    for line in ["get x", "rm x", "run sum @x"]:
        assert "you have no array @x" in served.refusal(*line.split(), user=BOB)
    for line in [f"run sum job:{job}", f"put mine job:{job}"]:
        served.refusal(*line.split(), code=4, user=BOB)
    put(served, "x", seed=1, user=BOB)
    assert np.array_equal(get(served, "x", user=ALICE), hers)


def test_a_waiting_get_follows_the_name_and_may_be_abandoned(gated):
    site = gated.start()
    site.submit("gate.bin", "-o", "@x")
    patient, impatient = Wire(site), Wire(site)
    for wire in [patient, impatient]:
        wire.send(describe_array={"name": b"x"})
        assert wire.ask(list_ops={}).HasField("ops")
    impatient.close()
    put(site, "x", 7)
    assert patient.receive().arrays.arrays[0].type.shape == [7]


def test_put_of_an_array_that_never_comes_keeps_the_old_value(gated):
    site = gated.start(streams=1)
    old = put(site, "y")
    site.submit("gate.bin")
    job = site.submit("gate.bin")
    wire = Wire(site)
    wire.send(put={"operation": {"op": b"copy", "inputs": [{"job": job}], "store_as": b"y"}})
    assert wire.ask(list_ops={}).HasField("ops")
    site.gpuctl("cancel", job)
    assert f"job {job} left no result" in wire.receive().error.message
    assert np.array_equal(get(site, "y"), old)


def test_a_repeated_submit_is_known_even_if_it_replaced_its_input(served):
    put(served, "x")
    operation = {"op": b"sort", "inputs": [{"array": b"x"}], "store_as": b"x"}
    wire = Wire(served)
    job = wire.ask(submit={"operation": operation, "key": b"once"}).job.id
    served.gpuctl("rm", "x")
    assert wire.ask(submit={"operation": operation, "key": b"once"}).job.id == job != 0


def test_a_vast_broadcast_of_small_arrays_can_be_cancelled(served):
    for name, shape in [("a", "30000,1,1"), ("b", "30000,1"), ("c", "30000")]:
        served.gpuctl("run", "random", "--shape", shape, "-o", f"@{name}")
    job = int(served.text("submit", "eval", "sum(a*b*c)", "a=@a", "b=@b", "c=@c"))
    served.await_state(job, "RUNNING")
    worker = served.worker_pid()
    served.gpuctl("cancel", job)
    wait_until(lambda: served.json("devices")[0]["state"] == "idle")
    assert served.worker_pid() == worker
