import csv
import hashlib
import json
import os
import subprocess
import sys
import time
import wave
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import psutil
import pytest

collect_ignore_glob = ["*"] * (sys.platform != "linux")  # torch survives a fork only there


@pytest.fixture(scope="session")
def launch(tmp_path_factory):
    """Run the command as a process of its own in `folder`. forkserver.py reads the options."""
    output = tmp_path_factory.mktemp("forkserver") / "output"
    with subprocess.Popen(
        [sys.executable, Path(__file__).with_name("forkserver.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"},
    ) as server:

        def launch(folder, *arguments, **options):
            job = {"folder": folder.resolve(), "arguments": [*map(str, arguments)]}
            job |= {"output": output, **options}
            print(json.dumps(job, default=str), file=server.stdin, flush=True)
            answer = json.loads(server.stdout.readline())
            deadline = time.monotonic() + 45
            while left := working_in(folder.resolve()):
                assert time.monotonic() < deadline, f"{left} outlived the command"
                time.sleep(0.1)
            return SimpleNamespace(**answer, output=output.read_text())

        yield launch


def working_in(folder):
    others = (p for p in psutil.process_iter(["cwd"]) if p.pid != os.getpid())
    return [process for process in others if process.info["cwd"] == str(folder)]


@pytest.fixture(scope="session")
def contents():
    """Every file and folder under a folder, hidden or not, with what it holds apart from times."""

    def content(path):
        if path.suffix == ".h5":
            with h5py.File(path) as file:
                names = []
                file.visit(names.append)
                tables = [file[n][:].tolist() for n in names if isinstance(file[n], h5py.Dataset)]
                return repr([dict(file.attrs), names, tables]).encode()
        if path.name == "config.json" or path.match("runs/*.json"):
            return repr(json.loads(path.read_bytes()) | {"created": 0, "seconds": 0}).encode()
        if path.name == "results.csv":
            rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
            return repr([row | {"seconds": 0} for row in rows]).encode()
        return path.read_bytes() if path.is_file() else b""

    return lambda folder, pattern="**/*": {
        str(path.relative_to(folder)): hashlib.sha256(content(path)).hexdigest()[:8]
        for path in folder.glob(pattern)
    }


@pytest.fixture(scope="session")
def spoken(tmp_path_factory):
    """A conversation folder with a clip for each of its six turns."""
    folder = tmp_path_factory.mktemp("spoken")
    (folder / "talk.csv").write_text("speaker,text\n" + "Ada,Tea is ready.\nBen,Oh good.\n" * 3)
    for turn in range(1, 7):
        with wave.open(str(folder / f"{turn}.wav"), "w") as clip:
            clip.setparams((1, 2, 16000, 0, "NONE", ""))
            clip.writeframes((np.sin(np.arange(16000) / 5) * 2000 * turn).astype("<i2").tobytes())
    return folder
