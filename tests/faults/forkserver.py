"""Runs `m3hg` commands in forks of a process that has imported everything, and harms them.

It reads a JSON job from each line of stdin and answers on stdout. A command reports an *event*
before each change to its folder and at each step of progress, so that signals can be aimed.
"""

import importlib
import json
import math
import os
import re
import resource
import signal
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import transformers

import m3hg
from m3hg import cli
from m3hg.extract import run as extraction
from m3hg.training import sweep, trainer
from m3hg.utils import terminal as console

# For speed, and because NOBODY may be unable to read Python's own files.
PRELOADED = """
    m3hg.training.tuning m3hg.extract.encoders m3hg.extract.media.features m3hg.inference.two_stage
    m3hg.pipeline m3hg.api torch._dynamo matplotlib.figure matplotlib.backends.backend_agg
    encodings.utf_8_sig encodings.unicode_escape filelock psutil py3langid loky m3hg.model.fusion
"""
NOBODY = 65534
END = "end"


class Loudness:
    width = 2

    def encode(self, clips):
        return np.array([[clip.std(), clip.max()] for clip in clips])


def send(pid, name):
    """A terminal's Ctrl-C reaches the whole group, and `kill -9` one process."""
    (os.killpg if name == "SIGINT" else os.kill)(pid, signal.Signals[name])


def command(job, events, output):
    seen = Counter()

    def report(event):
        os.write(events, f"{time.monotonic()} {event}\n".encode())
        seen[event] += 1
        if job.get("moment") == [event, seen[event], 0]:
            send(os.getpid(), job["signal"])

    def audit(action, details):
        named = action == "open" and not isinstance(details[0], int)
        writes = named and details[2] & (os.O_WRONLY | os.O_RDWR)
        if writes or action in ("os.rename", "os.remove", "os.mkdir", "os.rmdir"):
            path = Path(str(details[0])).absolute()
            if path.is_relative_to(job["folder"]):
                name = re.sub(r"[0-9a-f]{32}|\.\d+(?=\.)", "", path.name)
                report(f"{action.removeprefix('os.')} {name}")

    os.setsid()
    os.chdir(job["folder"])
    for descriptor in (1, 2):
        os.dup2(output, descriptor)
    if "largest_file" in job:
        resource.setrlimit(resource.RLIMIT_FSIZE, (job["largest_file"],) * 2)
    if job.get("unprivileged") and os.getuid() == 0:  # root may write anywhere
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    sweep.cpu_count = lambda: job.get("cores", 1)
    console.Terminal.progress = lambda _, task, *counts: report(task)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.addaudithook(audit)
    sys.argv = ["m3hg", *job["arguments"]]
    try:
        cli.main()
    finally:
        report(END)


def watch(job, pid, events):
    """Each event with its time, the exit code, and whether a signal found the command at work."""
    log, seen, sent = [], Counter(), math.inf
    target, number, delay = job.get("moment") or (None, 0, 0)
    with os.fdopen(events) as lines:
        for line in lines:
            when, event = line.strip().split(" ", 1)
            log.append((event, float(when)))
            seen[event] += 1
            if (event, seen[event]) == (target, number):
                sent = float(when)
                if delay:
                    time.sleep(delay)
                    with suppress(ProcessLookupError, PermissionError):  # it may have ended
                        send(pid, job["signal"])
                    sent = time.monotonic()
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    return {"events": log, "code": code, "hit": sent < dict(log).get(END, math.inf)}


def serve():
    for module in PRELOADED.split():
        importlib.import_module(module)
    for name in ("AutoModel", "AutoTokenizer", "BertModel", "BertTokenizer"):
        getattr(transformers, name)
    m3hg.register_encoder("loudness", lambda device: Loudness())
    trainer.CHECKPOINT_SECONDS, extraction.SHARD_CHARACTERS, extraction.SHARD_CLIPS = 0, 800, 2
    for job in map(json.loads, sys.stdin):
        reading, writing = os.pipe()
        output = os.open(job["output"], os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_CREAT)
        if not (pid := os.fork()):
            command(job, writing, output)  # it ends in SystemExit
        os.close(writing)
        os.close(output)
        print(json.dumps(watch(job, pid, reading)), flush=True)


if __name__ == "__main__":
    serve()
