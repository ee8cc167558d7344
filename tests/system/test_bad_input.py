"""Bad input gets one clear line and the documented exit code, and leaves nothing behind."""

import os
import resource

import numpy as np
import pytest
from harness import LARGE, wait_until

BAD_JOBS = [
    ("vecadd missing.bin", "cannot read missing.bin: No such file"),
    ("vecadd .", ". is a folder"),
    ("vecadd /dev/zero", "/dev/zero is a device"),
    ("vecadd ragged.bin", "ragged.bin has 10 bytes, which is no whole number of 4-byte float32"),
    ("vecadd three.bin", "three.bin has 3 float32 elements, which cannot be halved"),
    ("vecadd three.bin four.bin", "three.bin is float32[3], but four.bin is float32[4]"),
    ("vecadd four.bin --shape 3", "four.bin has 16 bytes, but two of float32[3] take 24"),
    ("vecadd four.bin --shape 2,,1", "'2,,1' is not a shape"),
    ("vecadd four.bin --shape -2", "'-2' is not a shape"),
    ("vecadd four.bin --shape 4294967296,4294967296", "too large"),
    ("vecadd four.bin --dtype float", "'float' is not an element type"),
    ("vecadd four.bin --dtype int32 --dtype int32", "--dtype is given 2 times for 1 input"),
    ("vecadd four.bin four.bin four.bin", "vecadd takes 2 inputs, not 3"),
    ("vecadd", "vecadd takes 2 inputs, not 0"),
    ("vecadd - -", "only one input can be stdin"),
    ("vecsub four.bin", "there is no operation 'vecsub'"),
    ("vecadd --verfy four.bin", "there is no option --verfy"),
    ("vecadd four.bin --repeat 0", "--repeat: '0' is not a whole number from 1"),
    ("vecadd four.bin --repeat", "--repeat needs a value"),
    ("vecadd four.bin --verify=no", "--verify takes no value"),
    ("vecadd four.bin -J " + "n" * 300, "name has at most 256 bytes"),
    ("vecadd four.bin -o nowhere/sum.bin", "cannot write nowhere/sum.bin: No such file"),
    ("vecadd four.bin -o .", "cannot write .: Is a directory"),
    ("vecadd four.bin -o sum.bin --out-format xml", "'xml' is not a format"),
]


@pytest.mark.parametrize("verb", ["run", "submit"])
def test_bad_jobs(served, verb):
    for name, size in [("ragged.bin", 10), ("three.bin", 12), ("four.bin", 16)]:
        (served.folder / name).write_bytes(bytes(size))
    before = served.files()
    for line, complaint in BAD_JOBS:
        output = [] if " -o " in line else ["-o", "sum.bin"]
        assert complaint in served.refusal(verb, *output, *line.split()), line
    assert served.json("status") == []
    assert served.files() == before
    assert served.spool() == []


def test_bad_usage(served):
    served.operands()
    for line, complaint in [
        ("", "give a verb"),
        ("sumbit", "there is no verb 'sumbit'"),
        ("wait", "wait needs ID"),
        ("status abc", "'abc' is not a job's id"),
        ("status 99999999999999999999", "is not a job's id"),
        ("status 7", "there is no job 7"),
        ("wait 7", "there is no job 7"),
        ("result 7", "there is no job 7"),
        ("cancel 7", "there is no job 7"),
        ("cancel", "either ids, or options"),
        ("cancel --name=", "cannot be empty"),
        ("queue --state DONE", "'DONE' is not a state"),
        ("queue --verify", "queue has no option --verify"),
        ("devices 0", "did not expect '0'"),
        ("ops nothing", "there is no operation 'nothing'"),
        ("submit vecadd data.bin -o -", "use 'run'"),
        ("run vecadd data.bin -o - --json", "cannot share stdout"),
    ]:
        assert complaint in served.refusal(*line.split()), line


def test_no_daemon(site):
    site.operands()
    for line in ["submit vecadd data.bin", "run vecadd data.bin -o sum.bin", "wait 1", "devices"]:
        assert f"no daemon is listening on {site.socket}" in site.refusal(*line.split(), code=3)
    assert site.files() == ["data.bin"]


def test_jobs_without_a_result(gated):
    site = gated.start()
    site.operands()
    site.gpuctl("run", "vecadd", "data.bin")
    assert "only 'submit' keeps one" in site.refusal("result", 1, "-o", "sum.bin")
    job = site.submit("gate.bin")
    assert f"'gpuctl wait {job}'" in site.refusal("result", job, "-o", "sum.bin", code=1)
    site.gpuctl("cancel", job)
    assert "CANCELLED" in site.refusal("result", job, "-o", "sum.bin", code=1)
    assert "CANCELLED" in site.refusal("wait", 1, job, code=1)
    assert "sum.bin" not in site.files()


def test_an_input_that_changes_mid_job_fails_it_and_spares_the_old_output(gated):
    site = gated.start()
    site.operands("gate.bin", LARGE)
    (site.folder / "sum.bin").write_text("precious")
    client = site.background("run", "vecadd", "gate.bin", "-o", "sum.bin")
    wait_until(lambda: site.json("queue", "--state", "RUNNING"))
    os.truncate(site.folder / "gate.bin", 4 * LARGE + 8)
    site.gate.unlink()
    assert "while it was being read" in site.finish(client, code=2).stderr
    assert site.json("status", 1)["state"] == "FAILED"
    assert (site.folder / "sum.bin").read_text() == "precious"


def test_a_file_size_limit(served):
    served.operands(count=LARGE)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    said = served.refusal("run", "vecadd", "data.bin", "-o", "sum.bin", preexec_fn=limit)
    assert "File too large" in said
    assert "sum.bin" not in served.files()


def test_a_full_stdout(served):
    served.operands()
    with open("/dev/full", "w") as full:
        assert "standard output" in served.refusal("run", "vecadd", "data.bin", stdout=full)
        assert "standard output" in served.refusal("devices", stdout=full)


@pytest.mark.root
@pytest.mark.parametrize("verb", ["run", "submit"])
def test_the_users_disk_is_full(served, small_disk, verb):
    served.operands(count=LARGE)
    assert "No space left" in served.refusal(verb, "vecadd", "data.bin", "-o", "disk/sum.bin")
    assert os.listdir(small_disk) == []
    assert served.json("status") == []


@pytest.mark.root
def test_the_daemons_disk_is_full(site, small_disk):
    site.state = small_disk / "state"
    site.start(min_free_space="1M")
    expected = site.operands()
    site.operands("large.bin", LARGE)
    assert "the daemon's disk is too full" in site.refusal("submit", "vecadd", "large.bin")
    assert site.json("status") == []
    assert site.spool() == []
    assert np.array_equal(site.result(site.submit("data.bin")), expected)


@pytest.mark.root
def test_a_disk_that_fills_under_a_job_recovers(gated, small_disk):
    site = gated
    site.state = small_disk / "state"
    site.start(min_free_space=0)
    site.operands()
    job = site.submit("gate.bin")
    wait_until(lambda: site.sql("SELECT state FROM jobs") == [("RUNNING",)])
    wait_until(
        lambda: [(site.state / "spool" / n).stat().st_size for n in site.spool()] == [4000] * 3
    )
    with pytest.raises(OSError, match="No space"):
        (small_disk / "filler").write_bytes(bytes(8 << 20))
    assert "disk is too full" in site.refusal("submit", "vecadd", "data.bin")
    site.gate.unlink()
    assert np.array_equal(site.result(job), site.expected)
    assert "cannot save jobs" in site.log.read_text()

    (small_disk / "filler").unlink()
    wait_until(lambda: site.sql("SELECT state FROM jobs") == [("COMPLETED",)])
    site.submit("data.bin", "--wait")
    site.kill()
    assert np.array_equal(site.start().result(job), site.expected)


@pytest.mark.root
def test_an_accepted_job_has_room_for_its_result(gated, small_disk):
    site = gated
    site.state = small_disk / "state"
    site.start(min_free_space="1M", streams=1)
    site.submit("gate.bin")
    job = ["submit", "arange", "--shape", 2**19]  # 2 MiB of the disk's 8
    accepted = [int(site.text(*job)) for _ in range(2)]
    assert "disk is too full" in site.refusal(*job)
    site.gate.unlink()
    site.gpuctl("wait", *accepted)


@pytest.mark.root
def test_a_result_can_be_deleted_from_a_disk_that_others_filled(site, small_disk):
    site.state = small_disk / "state"
    site.start(min_free_space=0)
    site.operands()
    job = site.submit("data.bin", "--wait")
    wait_until(lambda: len(site.spool()) == 1)
    with pytest.raises(OSError, match="No space"):
        (small_disk / "filler").write_bytes(bytes(8 << 20))
    assert "disk is full" in site.refusal("rm", f"job:{job}")
    site.gpuctl("rm", f"job:{job}")
    wait_until(lambda: site.spool() == [])
