"""`gpuctl run vecadd`, file to file: its time beside a one-shot program's, and its memory."""

import os
import statistics
import time
from pathlib import Path

import numpy as np
from rig import Rig, peak_memory, print_table, run_for_peak_memory, time_process

BLOCK = 1 << 24


def write_operands(path: Path, count: int) -> None:
    generator = np.random.default_rng(count)
    with path.open("wb") as file:
        for start in range(0, 2 * count, BLOCK):
            file.write(generator.random(min(BLOCK, 2 * count - start), dtype=np.float32).data)
        file.flush()
        os.fsync(file.fileno())  # or its write-back would fall inside the timings


def check_sum(operands: Path, result: Path) -> None:
    a, b = np.memmap(operands, np.float32, "r").reshape(2, -1)
    got = np.memmap(result, np.float32, "r")
    parts = (slice(start, start + BLOCK) for start in range(0, a.size, BLOCK))
    if got.size != a.size or not all(np.array_equal(got[p], a[p] + b[p]) for p in parts):
        raise RuntimeError(f"{result} is wrong")


def time_write_alone(path: Path, size: int) -> float:
    block = memoryview(os.urandom(min(size, 1 << 20)))
    began = time.perf_counter()
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT)
    os.posix_fallocate(descriptor, 0, size)
    for _ in range(size // len(block)):
        os.write(descriptor, block)
    os.close(descriptor)
    return time.perf_counter() - began


def compare(rig: Rig, count: int, rounds: int) -> list[str]:
    """The contenders take turns, each writing a new file. The first round is a warm-up."""
    operands, result = rig.folder / "data.bin", rig.folder / "sum.bin"
    write_operands(operands, count)
    commands = {"gpud": rig.gpuctl("run", "vecadd", operands, "-o", result)}
    if rig.backend == "cuda":
        one_shot = rig.build / "libexec/gpud-tests/one_shot"
        commands["one-shot"] = [str(one_shot), str(operands), str(result)]
    times: dict[str, list[float]] = {name: [] for name in [*commands, "write"]}
    for turn in range(1 + rounds):
        for name, command in commands.items():
            times[name].append(time_process(command))
            if turn in (0, rounds):
                check_sum(operands, result)
            result.unlink()
        times["write"].append(time_write_alone(result, 4 * count))
        result.unlink()
    operands.unlink()
    ms = {name: 1e3 * statistics.median(seconds[1:]) for name, seconds in times.items()}
    peer = ["skipped: no GPU", ""]
    if "one-shot" in ms:
        peer = [f"{ms['one-shot']:,.0f} ms", f"{ms['one-shot'] / ms['gpud']:.1f}x"]
    return [f"{count:,}", f"{ms['gpud']:,.1f} ms", *peer, f"{ms['write']:,.1f} ms"]


def weigh(rig: Rig, count: int) -> list[str]:
    operands, result = rig.folder / "data.bin", rig.folder / "sum.bin"
    write_operands(operands, count)
    with rig.daemon() as daemon:
        client = run_for_peak_memory(rig.gpuctl("run", "vecadd", operands, "-o", result))
        worker = max(peak_memory(device["worker_pid"] or 0) for device in rig.ask("devices"))
        peaks = [client, peak_memory(daemon), worker]
    check_sum(operands, result)
    operands.unlink()
    result.unlink()
    return [f"{count:,}", *(f"{peak / 2**20:.1f} MiB" for peak in peaks)]


def run(rig: Rig) -> None:
    with rig.daemon():
        rows = [compare(rig, 1024, rounds=21), compare(rig, 1 << 27, rounds=7)]
    titles = ["float32 elements", "`gpuctl run`", "one-shot CUDA", "gpud is faster by"]
    print_table([*titles, "writing the output alone"], rows)
    rows = [weigh(rig, 1 << 27), weigh(rig, 1 << 30)]
    print_table(["float32 elements", "client", "daemon", "worker"], rows)
