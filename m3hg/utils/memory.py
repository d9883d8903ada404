"""Running out of memory, and giving it back. Imports no torch."""

import gc
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from m3hg.errors import M3hgError

GPU_FULL = (
    "The GPU has too little free memory. Free some, or choose another with --gpu, "
    "or the CPU with --gpu cpu."
)


def gpu_is_full(error: BaseException) -> bool:
    """Only torch's allocator has an exception for it; the driver, cuBLAS and cuDNN do not."""
    torch = sys.modules.get("torch")
    return bool(torch and isinstance(error, torch.OutOfMemoryError)) or bool(
        re.search(r"(CUDA|HIP) error: out of memory|_ALLOC(ATION)?_FAILED", str(error))
    )


def release_gpu_memory() -> None:
    """Hand back to the driver what is no longer used, so that another process can have it."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        gc.collect()
        torch.cuda.empty_cache()


@contextmanager
def guarding_memory() -> Iterator[None]:
    """Turn running out of memory into one message. It also decorates a function."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if gpu_is_full(error):
            raise M3hgError(GPU_FULL) from None
        if isinstance(error, MemoryError) or "DefaultCPUAllocator" in str(error):
            raise M3hgError(
                "This machine has too little free memory. Free some, or use a smaller encoder."
            ) from None
        raise
