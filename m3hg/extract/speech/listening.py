"""A recording's sound, and the times at which somebody speaks in it."""

import os
import shutil
import tempfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from m3hg.errors import M3hgError
from m3hg.extract.media.jobs import SAMPLE_RATE
from m3hg.monitor import SILENT, Monitor
from m3hg.utils.probe import UnreadableError, open_at, probe, run

BLOCK_SECONDS = 120  # of sound in memory at a time
FRAME = 512  # the samples that Silero judges at a time
FRAME_SECONDS = FRAME / SAMPLE_RATE
STARTS, GOES_ON = 0.5, 0.15  # Silero's probability of speech
SLOWDOWN = 1.5
LEAST_PAUSE = 0.15  # seconds
LEAST_SPEECH = 0.15
APART_DB = 10.0  # by which a channel is louder while its own speaker talks
OVER_ECHO_DB = 6.0
MIXED, LEFT, RIGHT = (0.5, 0.5), (1.0, 0.0), (0.0, 1.0)


class UnheardError(M3hgError):
    """A recording has no sound that can be decoded."""


class Interval(NamedTuple):
    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def within(self, others: list[Interval]) -> list[Interval]:
        """The parts of this that lie in `others`, which are sorted and apart."""
        first = bisect_right(others, self.start, key=lambda other: other.end)
        stop = bisect_left(others, self.end, key=lambda other: other.start)
        parts = (Interval(max(self.start, a), min(self.end, b)) for a, b in others[first:stop])
        return [part for part in parts if part.seconds > 0]


@dataclass(frozen=True)
class Sound:
    """Decoded stereo samples on disk, heard through one mix of the two channels."""

    file: IO[bytes]
    mix: tuple[float, float] = MIXED

    @property
    def seconds(self) -> float:
        return self.file.seek(0, os.SEEK_END) / (4 * SAMPLE_RATE)

    def samples(self, start: float, end: float) -> np.ndarray:
        first, last = (max(0, round(time * SAMPLE_RATE)) for time in (start, end))
        self.file.seek(4 * first)
        pairs = np.frombuffer(self.file.read(4 * max(0, last - first)), "<i2")
        return pairs.reshape(-1, 2) @ np.array(self.mix, np.float32) / 2**15


@dataclass(frozen=True)
class Track:
    """The whole recording, or one side of a call that has a person on each channel."""

    sound: Sound
    speech: list[Interval]
    other_side: Sound | None = None
    echo_db: float = 0.0  # sound this far below the other side's is only an echo of it

    def is_echo(self, start: float, end: float) -> bool:
        if self.other_side is None:
            return False
        own, other = (np.sum(s.samples(start, end) ** 2) for s in (self.sound, self.other_side))
        return bool(own < other * 10 ** (self.echo_db / 10))


@contextmanager
def listening(
    recording: Path, speakers: int | None = None, monitor: Monitor = SILENT
) -> Iterator[list[Track]]:
    """Yield the recording's one or two tracks. The samples are on disk until the block ends."""
    with tempfile.TemporaryFile() as file:  # it has no name, so a killed run leaves nothing
        _decode(recording, file, monitor)
        yield _tracks(file, speakers in (None, 2), monitor)


def _decode(recording: Path, file: IO[bytes], monitor: Monitor) -> None:
    path = str(recording.absolute())
    # Mix every channel in, as speech may be in any, and keep samples at their timestamps.
    resample = f"aresample={SAMPLE_RATE}:rematrix_maxval=1:async=1:first_pts=0"
    try:
        found = probe(path, 0, BLOCK_SECONDS)
        if "a" not in found.streams:
            raise UnheardError(f"{recording}: it has no sound. Choose another recording.")
        with tempfile.TemporaryDirectory() as folder:
            decoded = Path(folder, "sound")
            run(open_at(path, 0)["a:0"].output(str(decoded), format="s16le", ac=2, af=resample))
            with decoded.open("rb") as samples:
                shutil.copyfileobj(samples, file)
    except UnreadableError as error:
        raise UnheardError(
            f"{recording}: its sound cannot be decoded ({error}). Convert or replace it."
        ) from None
    heard = Sound(file).seconds
    if found.accountable and heard < (found.declared or 0) - 2:
        monitor.notice(f"{recording}: its sound stops after {heard:.0f} of {found.declared:.0f} s.")


def _tracks(file: IO[bytes], may_split: bool, monitor: Monitor) -> list[Track]:
    whole, left, right = Sound(file), Sound(file, LEFT), Sound(file, RIGHT)
    speaking = _speech_probabilities(whole, monitor)
    lead, spoken = _levels(left) - _levels(right), speaking > STARTS
    if not (may_split and _one_on_each_side(lead[spoken])):
        return [Track(whole, _intervals(speaking))]
    tracks = []
    for side, other, own_lead in ((left, right, lead), (right, left, -lead)):
        echo_db = float(np.median(own_lead[spoken & (own_lead < -APART_DB)])) + OVER_ECHO_DB
        speech = _intervals(_speech_probabilities(side, monitor) * (own_lead > echo_db))
        tracks.append(Track(side, speech, other, echo_db))
    return tracks


def _one_on_each_side(lead: np.ndarray) -> bool:
    """Whether most speech is on one side or the other, and each side has a second of its own."""
    left, right = int((lead > APART_DB).sum()), int((lead < -APART_DB).sum())
    return left + right > 0.7 * len(lead) and min(left, right) * FRAME_SECONDS > 1


def _blocks(sound: Sound) -> Iterator[np.ndarray]:
    """The sound as [frames, FRAME], a block at a time."""
    for start in np.arange(0, sound.seconds, BLOCK_SECONDS):
        samples = sound.samples(start, start + BLOCK_SECONDS)
        yield np.pad(samples, (0, -len(samples) % FRAME)).reshape(-1, FRAME)


def _levels(sound: Sound) -> np.ndarray:
    """Each frame's decibels."""
    power = np.concatenate([[], *((block**2).mean(axis=1) for block in _blocks(sound))])
    return 10 * np.log10(power + 1e-10)


def _speech_probabilities(sound: Sound, monitor: Monitor) -> np.ndarray:
    """Silero misses shrieks and sobs, so it also hears the sound slowed to a lower pitch."""
    probabilities, total = [np.empty(0)], int(np.ceil(sound.seconds))
    for done, block in enumerate(_blocks(sound), 1):
        probabilities.append(np.maximum(_silero(block, 1), _silero(block, SLOWDOWN)))
        monitor.progress("Finding speech", min(done * BLOCK_SECONDS, total), total)
    return np.concatenate(probabilities)


def _silero(block: np.ndarray, slowdown: float) -> np.ndarray:
    from faster_whisper.vad import get_vad_model

    def stretched(values: np.ndarray, length: int) -> np.ndarray:
        return np.interp(np.linspace(0, len(values) - 1, length), np.arange(len(values)), values)

    slowed = stretched(block.ravel(), round(len(block) * slowdown) * FRAME)
    return stretched(get_vad_model()(slowed.astype(np.float32)).ravel(), len(block))


def _intervals(probabilities: np.ndarray) -> list[Interval]:
    """The runs of frames that stay over GOES_ON and reach STARTS."""
    found = [
        Interval(float(first * FRAME_SECONDS), float(stop * FRAME_SECONDS))
        for first, stop in runs(probabilities > GOES_ON)
        if probabilities[first:stop].max() > STARTS
    ]
    return [interval for interval in joined(found, LEAST_PAUSE) if interval.seconds >= LEAST_SPEECH]


def runs(flags: np.ndarray) -> np.ndarray:
    """The first and the stop index [runs, 2] of each run of true `flags`."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def joined(intervals: list[Interval], pause: float) -> list[Interval]:
    """Sorted `intervals`, with the gaps shorter than `pause` closed."""
    result = intervals[:1]
    for interval in intervals[1:]:
        if interval.start - result[-1].end < pause:
            result[-1] = Interval(result[-1].start, max(result[-1].end, interval.end))
        else:
            result.append(interval)
    return result
