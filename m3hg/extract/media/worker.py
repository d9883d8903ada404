"""A decoding process: jobs in on stdin, answers out on stdout. `pool` starts it."""

import os
import pickle
import queue
import signal
import sys
import threading
from typing import BinaryIO

from m3hg.extract.media.decode import decode
from m3hg.extract.media.jobs import Job


def listen(requests: BinaryIO, jobs: queue.SimpleQueue[Job]) -> None:
    """Pass jobs on. The pipe closes when the parent dies, and then so do we, even mid-job."""
    try:
        while True:
            jobs.put(pickle.load(requests))
    finally:
        if sys.platform != "win32" and os.getpgrp() == os.getpid():
            os.killpg(0, signal.SIGKILL)  # our own group: this process and its ffmpeg
        os._exit(0)


def main() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):  # decoders chatter, and must not touch the pipes
        os.dup2(nowhere, descriptor)
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    threading.Thread(target=listen, args=(requests, jobs), daemon=True).start()
    answer: object = "ready"
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        job = jobs.get()
        try:
            answer = decode(job)
        except Exception as error:  # one strange file must not end a run over thousands
            answer = job.refused(f"it cannot be read ({error})")


if __name__ == "__main__":
    main()
