"""What every benchmark needs: a daemon of its own, and ways to time and weigh processes."""

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Rig:
    build: Path
    folder: Path
    backend: str

    def gpuctl(self, *arguments: object) -> list[str]:
        socket = self.folder / "gpud.sock"
        return [str(word) for word in (self.build / "bin/gpuctl", "--socket", socket, *arguments)]

    def ask(self, *arguments: object) -> Any:
        return json.loads(subprocess.check_output(self.gpuctl(*arguments, "--json")))

    @contextmanager
    def daemon(self) -> Iterator[int]:
        """Runs a daemon with the default settings, and yields its process id."""
        command = [str(self.build / "bin/gpud"), "--config", os.devnull, "--devices", self.backend]
        command += ["--state-dir", str(self.folder / "state")]
        command += ["--socket", str(self.folder / "gpud.sock")]
        log = self.folder / "gpud.log"
        with log.open("w") as errors, subprocess.Popen(command, stderr=errors) as process:
            try:
                while "listening" not in log.read_text():
                    if process.poll() is not None:
                        raise RuntimeError(log.read_text())
                    time.sleep(0.01)
                yield process.pid
            finally:
                process.terminate()


def time_process(command: list[str]) -> float:
    """Seconds from spawning it to reaping it."""
    began = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - began
    if status != 0:
        raise RuntimeError(f"{command} failed")
    return seconds


def peak_memory(pid: int) -> int:
    """The most bytes that the process has had resident, or 0 if it has ended."""
    try:
        found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    except OSError:
        return 0
    return int(found[1]) * 1024 if found else 0


def run_for_peak_memory(command: list[str]) -> int:
    """Sampled, because the figure that wait4 gives includes this interpreter's."""
    peak = 0
    with subprocess.Popen(command) as process:
        while process.poll() is None:
            peak = max(peak, peak_memory(process.pid))
            time.sleep(0.002)
    if process.returncode != 0:
        raise RuntimeError(f"{command} failed")
    return peak


def print_table(titles: list[str], rows: list[list[str]]) -> None:
    print()
    for row in [titles, ["---"] * len(titles), *rows]:
        print("| " + " | ".join(row) + " |", flush=True)
