"""Real daemons and real gpuctl processes, in a folder of the test's own."""

import json
import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np

PATIENCE = 60
ALICE, BOB = 61001, 61002
LARGE = 3_000_017  # elements: several rings' worth, and prime


def wait_until(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)
    return value


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except OSError:
        return False


def make_values(count, dtype, seed):
    generator = np.random.default_rng(seed)
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        return generator.integers(limits.min, limits.max, count, dtype, endpoint=True)
    return generator.standard_normal(count, dtype)


def as_user(user, groups=()):
    return {} if user is None else {"user": user, "group": user, "extra_groups": list(groups)}


class Site:
    """A folder to work in, with an environment that leads to no daemon but the test's own."""

    def __init__(self, build, folder, backend):
        self.build, self.folder, self.backend = build, folder, backend
        self.state = folder / "state"
        self.socket = folder / "gpud.sock"
        self.gate = folder / "closed"
        self.log = folder / "gpud.log"
        self.daemon = None
        self.settings = {}
        self.processes = []
        kept = ["PATH", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES"]
        self.environment = {name: os.environ[name] for name in kept if name in os.environ} | {
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "GPUD_SOCKET": str(self.socket),
            "GPUD_TEST_GATE": str(self.gate),
        }

    def spawn(self, *command, env=None, user=None, groups=(), **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        words = [word if isinstance(word, bytes) else str(word) for word in command]
        process = subprocess.Popen(
            words,
            cwd=self.folder,
            env=self.environment | (env or {}),
            **(pipes | as_user(user, groups) | options),
        )
        self.processes.append(process)
        return process

    # The daemon

    def gpud_command(self):
        """Settings are the config file's, with _ for -."""
        lines = [f"{key.replace('_', '-')} = {value}\n" for key, value in self.settings.items()]
        (self.folder / "gpud.conf").write_text("".join(lines))
        return [self.build / "bin/gpud", "--config", self.folder / "gpud.conf"]

    def start(self, faulty=False, wrapper=(), **settings):
        devices = "cuda:0" if self.backend == "cuda" else "cpu"
        defaults = {"devices": devices, "state_dir": self.state, "socket": self.socket}
        self.settings = defaults | self.settings | settings
        if faulty:
            self.settings["worker_dir"] = self.build / "libexec/gpud-tests"
        with self.log.open("a") as log:
            starts = self.log.read_text().count("is listening")
            self.daemon = self.spawn(*wrapper, *self.gpud_command(), stdout=log, stderr=log)

        def listening():
            assert self.daemon.poll() is None, self.log.read_text()
            return self.log.read_text().count("is listening") > starts

        wait_until(listening)
        return self

    def stop(self):
        self.daemon.terminate()
        assert self.daemon.wait(PATIENCE) == 0, self.log.read_text()
        self.daemon = None

    def kill(self):
        self.daemon.kill()
        assert self.daemon.wait() == -signal.SIGKILL, self.log.read_text()
        self.daemon = None

    def close(self):
        self.gate.unlink(missing_ok=True)
        try:
            if self.daemon is not None:
                self.stop()
        finally:
            for process in self.processes:
                with process:
                    process.kill()
        log = self.log.read_text() if self.log.exists() else ""
        assert "Sanitizer" not in log, log
        assert "runtime error" not in log, log

    def worker_pid(self, device=0):
        return wait_until(lambda: self.json("devices")[device]["worker_pid"])

    def sql(self, query, *parameters):
        uri = f"file:{self.state / 'gpud.db'}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True)) as database:
            return database.execute(query, parameters).fetchall()

    def spool(self):
        return sorted(os.listdir(self.state / "spool"))

    # gpuctl

    def background(self, *arguments, **options):
        return self.spawn(self.build / "bin/gpuctl", *arguments, **options)

    def finish(self, process, code=0, input=None):
        out, err = process.communicate(input, timeout=PATIENCE)
        self.processes.remove(process)
        err = (err or b"").decode()
        assert process.returncode == code, err
        assert "Sanitizer" not in err, err
        return subprocess.CompletedProcess(process.args, code, out, err)

    def gpuctl(self, *arguments, code=0, input=None, **options):
        if input is not None:
            options["stdin"] = subprocess.PIPE
        return self.finish(self.background(*arguments, **options), code, input)

    def text(self, *arguments, **options):
        return self.gpuctl(*arguments, **options).stdout.decode()

    def json(self, *arguments, **options):
        return json.loads(self.text(*arguments, "--json", **options))

    def refusal(self, *arguments, code=2, **options):
        """Returns the one line that gpuctl must print, and nothing else."""
        done = self.gpuctl(*arguments, code=code, **options)
        assert not done.stdout
        assert done.stderr.startswith("gpuctl: ")
        assert done.stderr.count("\n") == 1, done.stderr
        return done.stderr

    def submit(self, *arguments, **options):
        return int(self.text("submit", "vecadd", *arguments, **options))

    def await_state(self, job, state):
        return wait_until(lambda: (s := self.json("status", job))["state"] == state and s)

    def result(self, job, dtype=np.float32, **options):
        self.gpuctl("wait", job, **options)
        return np.frombuffer(self.gpuctl("result", job, "-o", "-", **options).stdout, dtype)

    def operands(self, name="data.bin", count=1000, dtype=np.float32, seed=0):
        """Writes both operands to one file, and returns their sum."""
        values = make_values(2 * count, dtype, seed)
        values.tofile(self.folder / name)
        (self.folder / name).chmod(0o644)
        return values[:count] + values[count:]

    def load(self, name, dtype=np.float32):
        return np.fromfile(self.folder / name, dtype)

    def files(self):
        return sorted(os.listdir(self.folder))
