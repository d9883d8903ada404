"""Decoding in worker processes that can be killed.

They are plain subprocesses. Those of `multiprocessing` would import the user's script again,
and cannot be started from a daemon such as a Dask worker.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import m3hg
from m3hg.errors import M3hgError
from m3hg.extract.media.jobs import Decoded, Job
from m3hg.utils.workers import cpu_count

# A job may take this long, plus twice the length of its clips.
TIMEOUT_SECONDS = 60.0
TIMEOUT_FACTOR = 2.0
JOBS_AHEAD = 2  # for each worker; this bounds memory when the encoders are the slower side
REMEDY = "run again, or convert or replace it"


class Worker:
    """One process, used by one thread at a time."""

    def __init__(self) -> None:
        # It finds modules where we do, but never in the current folder, which holds user data.
        paths = [*filter(None, sys.path), str(Path(m3hg.__file__).parents[1])]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "m3hg.extract.media.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(paths), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # so that its ffmpeg can be killed with it
        )
        assert self.process.stdin and self.process.stdout
        self.requests, self.answers = self.process.stdin, self.process.stdout
        try:
            pickle.load(self.answers)
        except EOFError, pickle.UnpicklingError:
            self.kill()
            cause = self.process.communicate()[1].decode(errors="replace")
            raise M3hgError(f"The media decoder does not start; reinstall m3hg.\n{cause}") from None

    def ask(self, job: Job) -> list[Decoded] | None:
        """The answer to `job`, or None if the process crashed on it."""
        seconds = TIMEOUT_SECONDS + TIMEOUT_FACTOR * sum(max(0, b - a) for a, b in job.intervals)
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            self.kill()

        timer = threading.Timer(seconds, expire)
        timer.start()
        try:
            pickle.dump(job, self.requests)
            self.requests.flush()
            return pickle.load(self.answers)
        except EOFError, OSError, pickle.UnpicklingError:
            self.close()
            if expired.is_set():
                return job.refused(f"decoding took over {seconds:.0f} s; {REMEDY}", retry=True)
            return None
        finally:
            timer.cancel()

    def kill(self) -> None:
        if self.process.returncode is not None:  # its id may be another process's by now
            return
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self.process.kill()
            else:
                os.killpg(self.process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self.process:  # leaving closes the pipes and waits
            pass


_idle: deque[Worker] = deque()  # kept between calls, so that only the first waits for a start
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)


@atexit.register
def close_workers() -> None:
    """End the idle workers. Later calls start new ones."""
    while _idle:
        _idle.pop().close()


def decode_jobs(
    jobs: Iterable[Job], workers: int | None = None
) -> Generator[tuple[Job, list[Decoded]]]:
    """Yield each job with its answer, in order, while the next few are being decoded."""
    workers = workers or cpu_count()
    busy: set[Worker] = set()
    stopped = threading.Event()

    def attempt(job: Job) -> list[Decoded] | None:
        worker = _take_worker()
        busy.add(worker)
        answer = None if stopped.is_set() else worker.ask(job)
        busy.discard(worker)
        if stopped.is_set():
            worker.close()
        elif worker.process.poll() is None:
            _idle.append(worker)
        return answer

    def run(job: Job) -> tuple[Job, list[Decoded]]:
        answer = attempt(job)
        if answer is None and not stopped.is_set():
            answer = attempt(replace(job, use_decord=False))
        return job, answer or job.refused(f"it crashed the decoder; {REMEDY}", retry=True)

    pending: deque[Future[tuple[Job, list[Decoded]]]] = deque()
    threads = ThreadPoolExecutor(workers)
    try:
        for job in jobs:
            pending.append(threads.submit(run, job))
            if len(pending) > JOBS_AHEAD * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        stopped.set()
        for worker in busy.copy():
            worker.kill()
        threads.shutdown(cancel_futures=True)


def _take_worker() -> Worker:
    with suppress(IndexError):
        while (worker := _idle.pop()).process.poll() is not None:
            worker.close()
        return worker
    return Worker()
