"""Which device to use, in which precision, and what to do when it is full."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

from m3hg.errors import M3hgError
from m3hg.monitor import SILENT, Monitor

Item = TypeVar("Item")
Result = TypeVar("Result")


def choose_devices(gpus: Sequence[int] | None, monitor: Monitor = SILENT) -> list[str]:
    """The devices asked for. With no request, the first GPU if there is one."""
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if not count:
        if gpus:
            monitor.notice("No GPU was found, so the CPU is used.")
        return ["cpu"]
    for gpu in gpus or ():
        if not 0 <= gpu < count:
            raise M3hgError(f"--gpu {gpu}: no such GPU. Choose from 0 to {count - 1}.")
    return [f"cuda:{gpu}" for gpu in gpus or [0]]


def choose_device(gpu: int | None, monitor: Monitor = SILENT) -> torch.device:
    return torch.device(choose_devices(None if gpu is None else [gpu], monitor)[0])


def compute_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def autocast(device: torch.device) -> torch.autocast:
    """Mixed precision where it is native, and nothing elsewhere."""
    return torch.autocast(
        device.type, torch.bfloat16, enabled=compute_dtype(device) == torch.bfloat16
    )


def matmul_rate(device: torch.device, repeats: int = 5) -> float:
    """Operations a second on a square product, in the precision that encoders run in."""
    size = 1024 if device.type == "cpu" else 8192
    matrix = torch.rand(size, size, device=device, dtype=compute_dtype(device))
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - start)
    return 2 * size**3 / min(seconds)


def halving(run: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]) -> list[Result]:
    """`run(items)`, in halves as often as the GPU runs out of memory."""
    try:
        return run(items)
    except torch.OutOfMemoryError:
        if len(items) == 1:
            raise M3hgError(
                "The GPU has too little free memory for a single input. "
                "Free it, or choose another with --gpu."
            ) from None
    # Outside the handler, whose traceback keeps the failed attempt's tensors alive.
    torch.cuda.empty_cache()
    middle = len(items) // 2
    return halving(run, items[:middle]) + halving(run, items[middle:])
