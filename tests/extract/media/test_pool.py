import subprocess
import sys
import time

import psutil
import pytest

from m3hg.conversation import Clip
from m3hg.extract.media import pool
from m3hg.extract.media.jobs import Job

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script as ffmpeg")


def sound(path):
    [(_, [decoded])] = pool.decode_jobs([Job((Clip(path, 0, 1),), ("a",))])
    return decoded.streams["a"]


def soon(condition):
    for _ in range(200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def all_ended(pid_file):
    def ended(pid):
        try:
            return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return soon(lambda: all(map(ended, pid_file.read_text().split())))


def test_workers_are_reused_and_replaced(recording):
    pool.close_workers()
    sound(recording)
    [worker] = pool._idle
    sound(recording)
    assert list(pool._idle) == [worker]
    worker.kill()
    assert len(sound(recording)) == 16000


def test_decoding_keeps_only_a_little_ahead():
    jobs = iter([Job((Clip(f"/missing/{n}.wav"),)) for n in range(50)])
    answers = pool.decode_jobs(jobs, workers=1)
    assert next(answers)[0].path == "/missing/0.wav"
    answers.close()
    assert len(list(jobs)) > 45


def test_a_hung_decoder_is_killed(recording, fake_ffmpeg):
    pid = fake_ffmpeg("exec sleep 60", timeout=1)
    assert "took over 1 s" in sound(recording)
    assert all_ended(pid)


def test_a_crash_is_a_reason(recording, fake_ffmpeg):
    fake_ffmpeg("kill -9 $PPID")
    assert "crashed the decoder" in sound(recording)


def test_busy_workers_die_with_an_unguarded_script(recording, fake_ffmpeg):
    pid = fake_ffmpeg("exec sleep 60")
    script = (
        "from m3hg.conversation import Clip\n"
        "from m3hg.extract.media.pool import Job, decode_jobs\n"
        f"list(decode_jobs([Job((Clip({recording!r}),))]))"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as parent:
        started = soon(lambda: pid.exists() and pid.read_text())
        parent.kill()
    assert started
    assert all_ended(pid)
