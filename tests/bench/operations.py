"""Kernel times on large resident float32 arrays, beside PyTorch's on the same values."""

import importlib.util
import os
import statistics
import subprocess
from collections.abc import Callable
from typing import Any

import numpy as np
from rig import Rig, print_table

RUNS = 20
COUNT = 1 << 28
SHAPES = {"a": f"{COUNT}", "b": f"{COUNT}", "m": "8192,8192", "signal": f"{1 << 26}"}


def time_in_torch(torch: Any, work: Callable[[], Any]) -> float:
    """Median milliseconds between CUDA events on an idle GPU, after a warm-up."""
    times = []
    for _ in range(1 + RUNS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda.synchronize()
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return float(statistics.median(times[1:]))


def fetch(rig: Rig, torch: Any, name: str) -> Any:
    path = rig.folder / "array.npy"
    subprocess.run(rig.gpuctl("get", name, "-o", path), check=True)
    values = torch.from_numpy(np.load(path)).cuda()
    os.unlink(path)
    return values


def compare(rig: Rig, torch: Any) -> None:
    for seed, (name, shape) in enumerate(SHAPES.items()):
        rig.ask("run", "random", "--shape", shape, "--seed", seed, "-o", f"@{name}")
    a, b, m, signal = (fetch(rig, torch, name) for name in SHAPES)
    out = torch.empty_like(a)
    copy_rate = 8 * COUNT / time_in_torch(torch, lambda: out.copy_(a))

    # The job, its peer, and the bytes that it must move if memory is what bounds it.
    cases: list[tuple[list[str], Callable[[], Any], int]] = [
        (["vecadd", "@a", "@b"], lambda: a + b, 12 * COUNT),
        (["sum", "@a"], a.sum, 4 * COUNT),
        (["max", "@a"], a.max, 4 * COUNT),
        (["cumsum", "@a"], lambda: a.cumsum(0), 8 * COUNT),
        (["sort", "@a"], lambda: a.sort().values, 0),
        (
            ["histogram", "@a", "--bins", "256", "--range", "0,1"],
            lambda: a.histc(256, 0, 1),
            4 * COUNT,
        ),
        (["matmul", "@m", "@m"], lambda: m @ m, 0),
        (["fft", "@signal"], lambda: torch.fft.fft(signal), 0),
        (["transpose", "@m"], lambda: m.t().contiguous(), 8 * m.numel()),
        (["eval", "sqrt(a*a + b*b)", "a=@a", "b=@b"], lambda: (a * a + b * b).sqrt(), 12 * COUNT),
    ]
    rows = []
    for words, peer, traffic in cases:
        ours = rig.ask("run", *words, "--repeat", RUNS, "-o", "@out")["timings_us"]["kernel"] / 1e3
        got, expected = fetch(rig, torch, "out"), peer()
        if (got - expected).abs().max() > 1e-4 * expected.abs().max():
            raise RuntimeError(f"{words} is wrong")
        theirs = time_in_torch(torch, peer)
        share = f"{traffic / ours / copy_rate:.0%}" if traffic else ""
        times = [f"{ours:.3f} ms", f"{theirs:.3f} ms", f"{ours / theirs:.2f}"]
        rows.append([f"`{' '.join(words)}`", *times, share])
    print(
        f"\nPyTorch {torch.__version__}; a device-to-device copy moves {copy_rate / 1e6:,.0f} GB/s"
    )
    print_table(["job", "gpud", "PyTorch", "gpud / PyTorch", "of the copy's bandwidth"], rows)


def run(rig: Rig) -> None:
    if rig.backend != "cuda" or importlib.util.find_spec("torch") is None:
        print("\nskipped the operations: they need a GPU, and PyTorch as their peer")
        return
    import torch

    with rig.daemon():
        compare(rig, torch)
