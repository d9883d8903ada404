"""References for real recordings, and recordings put together from shorter ones."""

import random
import wave
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from m3hg.extract.media.jobs import SAMPLE_RATE
from m3hg.extract.speech.rows import Passage
from m3hg.utils.probe import open_at, run


@cache
def samples_of(path: Path) -> np.ndarray:
    written, _ = run(open_at(str(path), 0).output("pipe:", format="s16le", ac=1, ar=SAMPLE_RATE))
    return np.frombuffer(written, "<i2")


def write_wave(path: Path, parts: Iterable[np.ndarray]) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for part in parts:
            file.writeframes(part.tobytes())
    return path


def read_rttm(path: Path) -> dict[str, list[Passage]]:
    """Who speaks when, in each recording."""
    recordings: dict[str, list[Passage]] = {}
    for line in path.read_text("utf-8").splitlines():
        _, name, _, start, seconds, _, _, speaker, *_ = line.split()
        row = Passage(speaker, "", float(start), float(start) + float(seconds))
        recordings.setdefault(name, []).append(row)
    return recordings


def read_stm(path: Path) -> list[Passage]:
    lines = (line.split(maxsplit=5) for line in path.read_text("utf-8").splitlines())
    return [Passage(who, text, float(start), float(end)) for _, _, who, start, end, text in lines]


def takes_by_actor(folder: Path) -> dict[int, list[Path]]:
    """RAVDESS's clips. A name's fields: 3 is the emotion, 4 its strength and 7 the actor."""
    actors: dict[int, list[Path]] = {}
    for path in sorted(folder.rglob("03-01-*")):
        actors.setdefault(int(path.stem[-2:]), []).append(path)
    return actors


def acted_conversation(actors: dict[int, list[Path]], seed: int, path: Path) -> list[Passage]:
    """Write two to four actors' takes, three to six each, in any emotions and any order."""
    chance = random.Random(seed)
    cast = chance.sample(sorted(actors), 2 + seed % 3)
    takes = [(a, take) for a in cast for take in chance.sample(actors[a], chance.randint(3, 6))]
    chance.shuffle(takes)
    parts = [samples_of(take) for _, take in takes]
    write_wave(path, parts)
    times = np.cumsum([0, *map(len, parts)]) / SAMPLE_RATE
    return [Passage(str(actor), "Words.", *times[i : i + 2]) for i, (actor, _) in enumerate(takes)]


def repeated(recording: Path, minutes: float, pause: float, path: Path) -> Path:
    """`recording` again and again, with `pause` seconds of silence after each time."""
    once = np.pad(samples_of(recording), (0, round(pause * SAMPLE_RATE)))
    return write_wave(path, [once] * round(minutes * 60 * SAMPLE_RATE / len(once)))
