"""Run one function on many tasks: in this process, in a worker for each device, or on Dask."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from multiprocessing import resource_tracker
from typing import Any, Literal

from m3hg import registry
from m3hg.errors import M3hgError
from m3hg.utils.memory import release_gpu_memory

Gpu = int | Literal["cpu"] | None  # None: the first that works, if any does
Gpus = Sequence[int] | Literal["cpu"] | None
Slot = tuple[Executor, str | None]  # takes one task at a time; None lets a worker choose a device

GPU_TASK_FACTOR = 16


@dataclass(frozen=True)
class Workers:
    """Where tasks run: on `devices`, one worker each, or on the Dask cluster at `scheduler`."""

    devices: Sequence[str] = ("cpu",)
    scheduler: str | None = None
    cpu_only: bool = False  # or each of the cluster's workers takes a GPU if it has one

    def task_size(self, on_cpu: int) -> int:
        """A GPU spends a small task waiting for Python, so it gets larger ones."""
        return on_cpu if "cpu" in self.devices else GPU_TASK_FACTOR * on_cpu

    def run[Task, Result](
        self, function: Callable[[Task, str], Result], tasks: Iterable[Task]
    ) -> Iterator[tuple[Task, Result]]:
        """Yield each task with `function(task, device)`, as they finish."""
        if not self.scheduler and len(self.devices) == 1:
            yield from ((task, function(task, self.devices[0])) for task in tasks)
            return
        release_gpu_memory()  # such as tuning's, on a card that a worker is about to use
        with ExitStack() as stack:
            free = self._cluster(stack) if self.scheduler else self._processes(stack)
            waiting = iter(tasks)
            running: dict[Future[Result], tuple[Task, Slot]] = {}
            while True:
                for task in islice(waiting, len(free)):
                    slot = executor, device = free.pop()
                    with _starting_deaf_to_ctrl_c():
                        future = executor.submit(_call, function, task, device, registry.TABLES)
                    running[future] = task, slot
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    task, slot = running.pop(future)
                    free.append(slot)
                    yield task, _result(future)

    def _processes(self, stack: ExitStack) -> list[Slot]:
        # Unlike multiprocessing, loky works from scripts with no __main__ guard and notebooks.
        import loky

        threads = {"OMP_NUM_THREADS": str(max(1, cpu_count() // len(self.devices)))}
        slots: list[Slot] = []
        for device in self.devices:
            executor = loky.ProcessPoolExecutor(
                1, initializer=_end_with, initargs=(os.getpid(),), env=threads
            )
            stack.callback(executor.shutdown, kill_workers=True)
            slots.append((executor, device))
        return slots

    def _cluster(self, stack: ExitStack) -> list[Slot]:
        try:
            from distributed import Client
        except ImportError:
            raise M3hgError(
                f"--scheduler needs Dask. Run: {sys.executable} -m pip install distributed"
            ) from None
        try:
            client = stack.enter_context(Client(self.scheduler, timeout=10, set_as_default=False))
        except (OSError, ValueError) as error:
            raise M3hgError(
                f"--scheduler {self.scheduler}: no Dask scheduler answers. Start one there."
            ) from error
        client.wait_for_workers(1)
        # Spare slots feed the workers that a batch queue starts later.
        count = max(32, 2 * sum(client.nthreads().values()))
        return [(client.get_executor(pure=False), "cpu" if self.cpu_only else None)] * count


def cpu_count() -> int:
    """The cores that this process may use, within any container's quota."""
    import loky

    return loky.cpu_count()


@contextmanager
def _starting_deaf_to_ctrl_c() -> Iterator[None]:
    """Workers inherit the mask, so Ctrl-C reaches only their parent, which then ends them."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # loky would start it, and that clears the mask
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)


def _end_with(parent: int) -> None:
    """A worker whose parent was killed must not keep its GPU."""

    def watch() -> None:
        import psutil

        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _call[Task, Result](
    function: Callable[[Task, str], Result],
    task: Task,
    device: str | None,
    parts: tuple[dict[str, Any], ...],
) -> Result:
    from m3hg.utils.hardware import choose_devices, prepared

    for table, sent in zip(registry.TABLES, parts, strict=True):
        table.update(sent)
    return function(task, prepared(device) if device else choose_devices(None)[0])


def _result[Result](future: Future[Result]) -> Result:
    killed = getattr(sys.modules.get("distributed"), "KilledWorker", BrokenExecutor)
    try:
        return future.result()
    except (BrokenExecutor, killed) as error:
        raise M3hgError(
            "A worker was killed, perhaps for want of memory. Run the command again to go on."
        ) from error
