"""Timing a call or a command, with its peak memory."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import torch

ROOT = Path(__file__).parents[1]
LEAST_COSINE = 0.995


@dataclass
class Timing:
    seconds: float
    gigabytes: float
    result: Any = None


def timed(call: Callable[[], Any], repeats: int = 1, children_only: bool = False) -> Timing:
    """The median time, and the peak of resident memory plus any on the GPU."""
    me, peak, done = psutil.Process(), [0], threading.Event()
    on_gpu = torch.cuda.is_available() and not children_only

    def watch() -> None:
        while True:
            with suppress(psutil.Error):
                family = me.children(recursive=True) + [me] * (not children_only)
                peak[0] = max(peak[0], sum(process.memory_info().rss for process in family))
            if done.wait(0.25):
                return

    if on_gpu:
        torch.cuda.reset_peak_memory_stats()
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        if on_gpu:
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    done.set()
    watcher.join()
    gpu_bytes = torch.cuda.max_memory_allocated() if on_gpu else 0
    return Timing(float(np.median(seconds)), (peak[0] + gpu_bytes) / 1e9, result)


def in_turns(cases: Sequence[Callable[[], Timing]], rounds: int = 3) -> list[Timing]:
    """Each case's median round. They take turns, so that a machine's slow spell hits them all."""
    taken = [[case() for case in cases] for _ in range(rounds)]
    return [sorted(own, key=lambda t: t.seconds)[rounds // 2] for own in zip(*taken, strict=True)]


def process(module: str, *arguments: object, repeats: int = 1) -> Timing:
    """`python -m module ...`, from start to exit."""

    def call() -> None:
        command = [sys.executable, "-m", module, *map(str, arguments)]
        ran = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        if ran.returncode:
            sys.exit(ran.stderr)

    return timed(call, repeats, children_only=True)


def show(case: str, ours: Timing, baseline: Timing | None = None, note: str = "") -> None:
    line = f"{case}: {ours.seconds:.3g} s, {ours.gigabytes:.1f} GB"
    if baseline:
        line += f"; baseline {baseline.seconds:.3g} s, {baseline.gigabytes:.1f} GB"
        line += f"; {baseline.seconds / ours.seconds:.2f}x"
    print(line + (f"; {note}" if note else ""), flush=True)


def agreement(ours: np.ndarray, baseline: np.ndarray) -> str:
    """Stop unless every row points the same way in both."""
    first, second = (torch.as_tensor(rows).double() for rows in (ours, baseline))
    cosine = float(torch.cosine_similarity(first, second).min())
    if not cosine >= LEAST_COSINE:
        sys.exit(f"The two sides disagree: the least cosine is {cosine:.4f}.")
    return f"least cosine {cosine:.4f}"
