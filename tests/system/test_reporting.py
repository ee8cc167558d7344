"""What gpuctl and the database say about jobs, devices and operations."""

import fcntl
import os
import pty
import pwd
import re
import struct
import termios
from datetime import datetime, timezone

import pytest
from harness import LARGE, wait_until

VERBS = [
    "submit",
    "run",
    "status",
    "queue",
    "history",
    "wait",
    "result",
    "cancel",
    "put",
    "get",
    "arrays",
    "rm",
    "devices",
    "ops",
]
PHASES = ["queue", "copy_in", "kernel", "copy_out", "total"]


def on_terminal(site, *arguments, columns=80, **options):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    process = site.background(*arguments, stdout=theirs, **options)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal:
        try:
            while block := terminal.read(4096):
                shown += block
        except OSError:  # how a terminal says that the other side has closed
            pass
    site.finish(process)
    return shown.decode().replace("\r\n", "\n")


@pytest.mark.parametrize("count", [1000, LARGE])
@pytest.mark.parametrize("verb", ["run", "submit"])
def test_timings_reach_status_and_the_database(served, verb, count):
    served.operands(count=count)
    began = datetime.now(timezone.utc)
    served.gpuctl(verb, "vecadd", "data.bin", "-o", "sum.bin", "-J", "mine")
    user = pwd.getpwuid(os.geteuid()).pw_name
    job = served.json("status", 1)
    expected = {"id": 1, "name": "mine", "user": user, "kind": "op", "op": "vecadd"}
    expected |= {"state": "COMPLETED", "devices": [0], "bytes_in": 8 * count}
    expected |= {"bytes_out": 4 * count, "gpus": 0, "attached": verb == "run"}
    expected |= dict.fromkeys(["reason", "error", "exit_code", "parent_id", "array_job_id"])
    assert {key: job[key] for key in expected} == expected
    assert (job["streams"] > 1) == (count == LARGE)
    moments = [job[f"{event}_at"] for event in ["submitted", "started", "ended"]]
    moments = [datetime.strptime(text, "%Y-%m-%dT%H:%M:%S.%f%z") for text in moments]
    assert began <= moments[0] <= moments[1] <= moments[2] <= datetime.now(timezone.utc)

    times = [job["timings_us"][phase] for phase in PHASES]
    assert all(time > 0 for time in times)
    columns = ", ".join(f"{phase}_us" for phase in PHASES)
    query = f"SELECT user, op, devices, {columns} FROM job_timings WHERE state = 'COMPLETED'"
    assert wait_until(lambda: served.sql(query)) == [(user, "vecadd", "0", *times)]
    shown = served.text("status", 1)
    for label in ["Queue", "Copy in", "Kernel", "Copy out", "Total"]:
        assert re.search(rf"^{label} +[\d.]+ (ns|us|ms|s)\b", shown, re.M), shown


@pytest.mark.parametrize("count", [1000, LARGE])
def test_repeat_leaves_out_the_warm_up(served, count):
    """The device's time covers every run, so it is more than the timed ones add up to."""
    site = served
    site.operands(count=count)
    job = site.json("submit", "vecadd", "data.bin", "--repeat", 5, "--wait")
    repeat = job["repeat"]
    assert repeat["runs"] == 5
    for phase in PHASES[1:]:
        assert 0 < repeat["min_us"][phase] <= repeat["median_us"][phase]
        assert repeat["min_us"][phase] <= repeat["mean_us"][phase]
    assert job["timings_us"]["kernel"] == repeat["median_us"]["kernel"]
    [(all_runs,)] = site.sql("SELECT device_ns / 1e3 FROM jobs")
    assert all_runs > 5 * sum(repeat["mean_us"][phase] for phase in PHASES[1:4])


def test_run_reports_repeats_beside_its_values(served):
    served.operands(count=4)
    done = served.gpuctl("run", "vecadd", "data.bin", "--repeat", 3)
    assert len(done.stdout.split()) == 4
    assert [line.split()[0] for line in done.stderr.splitlines()] == ["3", "min", "median", "mean"]


def test_queue_history_and_their_filters(gated):
    site = gated.start(streams=1)
    site.operands()
    done = site.submit("data.bin", "--wait", "-J", "first")
    running, waiting, behind, cancelled = (site.submit("gate.bin", "-J", n) for n in "abbc")
    site.await_state(running, "RUNNING")
    site.gpuctl("cancel", cancelled)

    def ids(*arguments):
        return [job["id"] for job in site.json(*arguments)]

    assert ids("queue") == [running, waiting, behind]
    assert ids("queue", "--state", "pending", "--limit", 1) == [waiting]
    assert ids("queue", "--name", "a") == [running]
    assert ids("queue", "--user", "someone-else") == []
    assert ids("history") == [cancelled, done]
    assert ids("history", "--mine", "--state", "COMPLETED", "--name", "first") == [done]
    assert ids("status") == [done, running, waiting, behind, cancelled]
    assert ids("status", behind, done) == [behind, done]
    reasons = [job["reason"] for job in site.json("queue")]
    assert reasons == [None, "waiting for a free stream", "behind this user's earlier jobs"]
    assert "waiting for a free stream" in site.text("queue")


def test_a_users_text_stays_text(served):
    served.operands()
    name = b"\x1b[31m\n\xff\xc2\x9b'; DROP TABLE jobs; %s \xe2\x9c\x93"
    job = served.submit("data.bin", "--wait", "-J", name)
    for verb in [("status", job), ("history",), ("status",)]:
        assert r"\x1b[31m\n\xff\xc2\x9b'; DROP TABLE jobs; %s ✓" in served.text(*verb)
    assert served.text("status", job, "--json").isascii()
    assert served.json("status", job)["name"] == name.decode(errors="replace")
    assert served.sql("SELECT name FROM job_timings") == [(name,)]
    assert len(served.json("history", "--name", name)) == 1
    assert r"no\x1b\nfile" in served.refusal("run", "vecadd", "no\x1b\nfile")


def test_tables_fit_and_colour_only_a_terminal(served):
    served.operands()
    served.submit("data.bin", "--wait", "-J", "long" * 50)
    assert "\x1b" not in served.text("history")
    assert "long" * 50 in served.text("history")
    assert "\x1b[32mCOMPLETED" in on_terminal(served, "history")
    for columns in [50, 80]:
        for verb in ["history", "status", "devices", "ops", "arrays"]:
            shown = on_terminal(served, verb, columns=columns, env={"NO_COLOR": "1"})
            assert "\x1b" not in shown
            assert max(map(len, shown.splitlines())) <= columns, shown


def test_long_arrays_are_abridged_only_on_a_terminal(served):
    served.operands(count=2000)
    lines = served.text("run", "vecadd", "data.bin").splitlines()
    assert len(lines) == 2000
    assert on_terminal(served, "run", "vecadd", "data.bin").split() == [
        *lines[:3],
        "...",
        *lines[-3:],
    ]


def test_ops(served):
    assert {"vecadd", "matadd"} <= {op["name"] for op in served.json("ops")}
    assert served.json("ops", "vecadd")["inputs"] == ["a", "b"]
    assert "gpuctl submit vecadd data.bin" in served.text("ops", "vecadd")


@pytest.mark.parametrize("verb", VERBS)
def test_help_needs_no_daemon_and_has_examples(site, verb):
    assert f"\n  {verb} " in site.text("--help")
    shown = site.text(verb, "--help")
    assert f"gpuctl {verb}" in shown.split("Examples:")[1]
    assert max(map(len, shown.splitlines())) <= 80


def test_status_shows_an_operations_options(served):
    job = served.json("run", "eval", "1 + 2")
    assert (job["options"], job["values"]) == ({"expression": "1 + 2"}, 3)
    assert "expression: 1 + 2" in served.text("status", job["id"])
