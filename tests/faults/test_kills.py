"""Kill a command, run it again, and find exactly what an unbroken run leaves."""

import os
import random
import shutil
import signal
import subprocess
import sys
from collections import Counter, defaultdict
from functools import cache
from itertools import cycle, islice, pairwise
from types import SimpleNamespace

import pytest

from m3hg.inference.folder import ModelFolder

SIGNALS = ["SIGKILL", "SIGINT"]


@pytest.fixture(scope="module")
def stage(launch, contents, corpus, spoken, tiny_encoder, store, model, tmp_path_factory):
    """A command, the folder that it starts from, and what an unbroken run makes of that."""
    settings = tmp_path_factory.mktemp("settings")
    (settings / "fit.toml").write_text("width = 8\nepochs = 1\n")
    (settings / "grid.toml").write_text("width = 8\nepochs = 1\nk = [1, 2]\n")
    extract = ["extract", "--text-encoder", tiny_encoder, "--out", "s.h5", "--dataset"]
    sweep = ["sweep", "--features", store, "--study", settings / "grid.toml", "--seeds", 1]
    replacing_m = ["--out", "m", "--overwrite"]
    commands = {
        "frozen": [*extract, corpus, "--frozen"],
        "media": [*extract, spoken, "--modalities", "a", "--audio-encoder", "loudness"],
        "tuning": [*extract, corpus, "--epochs", 1],
        "fit": ["fit", "--features", store, "--config", settings / "fit.toml", *replacing_m],
        "sweep": sweep,
        "sweep in workers": sweep,
    }

    @cache
    def stage(name):
        start = tmp_path_factory.mktemp("start")
        if name == "frozen":
            shutil.copy(store, start / "s.h5")
        if name == "fit":
            (shutil.copytree(model, start / "m") / "mine").mkdir()
            (start / "m" / "mine" / "README.md").write_text("My notes.")

        def run(folder, **options):
            return launch(folder, *commands[name], cores=1 + ("workers" in name), **options)

        end = shutil.copytree(start, tmp_path_factory.mktemp("end") / "work")
        unbroken = run(end)
        assert unbroken.code == 0, unbroken.output
        assert contents(start).keys() <= contents(end).keys()
        return SimpleNamespace(run=run, start=start, end=end, events=unbroken.events)

    return stage


@pytest.fixture
def kill(contents, tmp_path_factory):
    """Signal a stage at a moment and finish it. Says whether the signal found it at work."""

    def in_use(folder):
        if (folder / "m").exists():
            model = ModelFolder(folder / "m")
            return [*map(model.read, model.config.checksums)], model.scores
        return contents(folder, "s.h5")

    def kill(stage, name, moment):
        folder = shutil.copytree(stage.start, tmp_path_factory.mktemp("killed") / "work")
        killed = stage.run(folder, signal=name, moment=moment)
        story = f"{name} at {moment} in {folder}:\n{killed.output}"
        if killed.hit:
            assert killed.code in (-signal.Signals[name], 130), story
        if name == "SIGINT":
            assert "Traceback" not in killed.output and "Warning" not in killed.output, story
        assert in_use(folder) in (in_use(stage.start), in_use(stage.end)), story
        again = stage.run(folder)
        assert again.code == 0, story + again.output
        assert contents(folder) == contents(stage.end), story
        return killed.hit

    return kill


def random_moments(events, chance):
    """(event, which occurrence, seconds after it), without end.

    Half fall evenly over the run's time. The others fall just before a change to a file, and go
    through every kind of change, since the rare ones of the final save matter most.
    """
    gaps, kinds = [], defaultdict(list)
    for (event, when), (_, then) in pairwise(events):
        kinds[event].append(len(kinds[event]) + 1)
        gaps.append((event, len(kinds[event]), then - when))
    changes = [event for event in kinds if event.split()[0] in ("rename", "remove", "rmdir")]
    for change in cycle(chance.sample(changes, len(changes))):
        ((event, number, gap),) = chance.choices(gaps, [gap for *_, gap in gaps])
        yield event, number, chance.uniform(0, gap)
        yield change, chance.choice(kinds[change]), 0


@pytest.mark.parametrize(
    ("name", "signal_name", "event", "number"),
    [
        ("frozen", "SIGKILL", "rename .shard-.h5.tmp", 2),
        ("frozen", "SIGINT", "remove shard-.h5", 1),
        ("tuning", "SIGKILL", "rename .checkpoint-.safetensors.tmp", 5),
        ("fit", "SIGKILL", "rename metrics.json", 1),
        ("sweep", "SIGKILL", "rename ..json.tmp", 2),
    ],
)
def test_a_kill_in_the_middle_of_a_save(stage, kill, name, signal_name, event, number):
    assert kill(stage(name), signal_name, (event, number, 0))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "each"),
    [("frozen", 6), ("media", 3), ("tuning", 8), ("fit", 8), ("sweep", 4), ("sweep in workers", 2)],
)
@pytest.mark.parametrize("signal_name", SIGNALS)
def test_kills_at_random_moments(stage, kill, name, signal_name, each):
    moments = random_moments(stage(name).events, random.Random(name + signal_name))
    hits = (m for m in islice(moments, 3 * each) if kill(stage(name), signal_name, m))
    counts = Counter(event for event, *_ in islice(hits, each))
    print(name, signal_name, dict(counts))
    assert counts.total() == each


@pytest.mark.parametrize(
    ("signal_name", "module"),
    [
        ("SIGINT", "typer"),
        ("SIGINT", "numpy._core"),
        pytest.param("SIGINT", "torch._C", marks=pytest.mark.slow),
        pytest.param("SIGKILL", "torch._C", marks=pytest.mark.slow),
    ],
)
def test_a_kill_during_start_up(store, tmp_path, signal_name, module):
    with subprocess.Popen(
        [sys.executable, "-X", "importtime", "-m", "m3hg", "fit", "--features", store],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as from a terminal
    ) as process:
        next(line for line in process.stderr if module in line)
        os.killpg(process.pid, signal.Signals[signal_name])
        said = [line for line in process.stderr if not line.startswith("import time:")]
    assert process.returncode in (-signal.Signals[signal_name], 130)
    assert not said and not any(tmp_path.iterdir())
