"""Which device to use, in which precision, and what to do when it is full."""

import re
import time
import warnings
from collections.abc import Callable, Sequence

import torch

from m3hg.errors import M3hgError
from m3hg.monitor import SILENT, Monitor
from m3hg.utils.memory import GPU_FULL, gpu_is_full, release_gpu_memory
from m3hg.utils.threads import shorten_spins_late
from m3hg.utils.workers import Gpu, Gpus, cpu_count


def choose_devices(gpus: Gpus, monitor: Monitor = SILENT) -> list[str]:
    """The devices asked for. With no request, the first GPU that works, or else the CPU."""
    if gpus == "cpu":
        return [prepared("cpu")]
    if isinstance(gpus, str) or not all(isinstance(gpu, int) for gpu in gpus or ()):
        raise M3hgError(f'gpu={gpus!r}: give GPU numbers, or "cpu".')
    faults = _gpu_faults()
    working = [gpu for gpu, fault in enumerate(faults) if not fault]
    if not working:
        if faults:
            monitor.notice(f"The GPU cannot be used, so the CPU is. {faults[0]}")
        elif gpus:
            built = "" if torch.backends.cuda.is_built() else " This torch is built without CUDA."
            monitor.notice(f"No GPU was found, so the CPU is used.{built}")
        return [prepared("cpu")]
    for gpu in gpus or ():
        if gpu not in working:
            fault = faults[gpu] if 0 <= gpu < len(faults) else "There is no such GPU."
            raise M3hgError(f"--gpu {gpu}: {fault} Choose from {', '.join(map(str, working))}.")
    return [prepared(f"cuda:{gpu}") for gpu in gpus or working[:1]]


def choose_device(gpu: Gpu, monitor: Monitor = SILENT) -> torch.device:
    return torch.device(choose_devices([gpu] if isinstance(gpu, int) else gpu, monitor)[0])


def prepared(device: str) -> str:
    """`device`, with this process set up for it."""
    if torch.get_num_threads() > cpu_count():  # torch knows nothing of a container's quota
        torch.set_num_threads(cpu_count())
    shorten_spins_late(torch.get_num_threads())
    if device != "cpu":
        # cuDNN's attention makes a new plan for each shape, and our batches have hundreds.
        torch.backends.cuda.enable_cudnn_sdp(False)
    return device


def _gpu_faults() -> list[str]:
    """For each card, why this torch cannot drive it, or nothing. No memory is taken on any."""
    with warnings.catch_warnings(action="ignore"):  # torch would say the same, at length
        count = torch.cuda.device_count()  # the driver answers this however old it is
        if not count:
            return []
        try:
            torch.cuda.init()
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[0].split(". ")[0].rstrip(".")
            return [f"{cause}. Update the driver, or install a torch built for it."] * count
        return [
            ""
            if _has_kernels(torch.cuda.get_device_capability(gpu))
            else f"torch {torch.__version__} has no code for the {torch.cuda.get_device_name(gpu)}"
            "; pytorch.org has builds for other cards."
            for gpu in range(torch.cuda.device_count())
        ]


def _has_kernels(capability: tuple[int, int]) -> bool:
    """Machine code (sm) runs on later cards of its own generation, and PTX on all later ones."""
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    return not built or any(  # a ROCm build has none of these
        (int(major), int(minor)) <= capability and (kind != "sm" or int(major) == capability[0])
        for kind, major, minor in built
    )


def compute_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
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


def halving[Item, Result](
    run: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]
) -> list[Result]:
    """`run(items)`, in halves as often as the GPU runs out of memory."""
    try:
        return run(items)
    except RuntimeError as error:
        if not gpu_is_full(error):
            raise
        if len(items) == 1:
            raise M3hgError(GPU_FULL) from None
    release_gpu_memory()  # outside the handler, whose traceback keeps the attempt's tensors alive
    middle = len(items) // 2
    return halving(run, items[:middle]) + halving(run, items[middle:])
