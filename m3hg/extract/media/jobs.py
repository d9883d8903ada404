"""What a decoding worker is asked and what it answers, and how clips are grouped for it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from m3hg.conversation import Clip

SAMPLE_RATE = 16_000
FRAMES = 4
KEPT_SECONDS = 30.0  # of a longer clip, only the beginning is used
MAX_CLIP_SECONDS = 600.0
MAX_FILE_BYTES = 100 * 10**9
MAX_PIXELS = 8192 * 4320

# A pass over a recording ends where seeking is cheaper than decoding on, and is kept short
# so that memory stays bounded and every worker gets a share.
PASS_GAP_SECONDS = 10.0
PASS_SECONDS = 120.0
PASS_CLIPS = 16

PAST_THE_END = "it starts after the recording ends; check the timestamps and --offset"
NOTHING_THEN = "the file has no {} at that time"


@dataclass(frozen=True)
class Framing:
    """How a picture becomes an encoder's input: scaled, then cut to its centre."""

    height: int = 224
    width: int = 224
    crop: float = 1.0  # the share of the scaled picture's tighter side that is kept
    squash: bool = False  # give up the aspect ratio, so that the sides need no cutting

    def scaled(self, aspect: float) -> tuple[int, int]:
        """The height and width, before cutting, of a picture `aspect` times as wide as high."""
        height, width = int(self.height / self.crop), int(self.width / self.crop)
        if self.squash:
            return height, width
        return max(height, round(width / aspect)), max(width, round(height * aspect))

    def cut(self, frames: np.ndarray) -> np.ndarray:
        """The centre of scaled frames [n, height, width, 3]."""
        top, left = (frames.shape[1] - self.height) // 2, (frames.shape[2] - self.width) // 2
        return frames[:, top : top + self.height, left : left + self.width]


@dataclass(frozen=True)
class Job:
    """Clips of one file, to be decoded in one pass."""

    clips: tuple[Clip, ...]
    modalities: tuple[str, ...] = ("a", "v")
    framing: Framing = field(default_factory=Framing)
    kept_seconds: float = KEPT_SECONDS
    use_decord: bool = True

    @property
    def path(self) -> str:
        return self.clips[0].path

    @property
    def whole(self) -> bool:
        """Whether the job is one clip that is a whole file."""
        return self.clips == (Clip(self.path),)

    @property
    def intervals(self) -> list[tuple[float, float]]:
        return [interval(clip, self.kept_seconds) for clip in self.clips]

    def refused(self, reason: str, retry: bool = False) -> list[Decoded]:
        """The answer when nothing can be decoded."""
        return [Decoded(dict.fromkeys(self.modalities, reason), retry=retry) for _ in self.clips]


@dataclass
class Decoded:
    """For each modality an array, or the reason why there is none.

    "a" is float32 [samples] at 16 kHz; "v" is RGB uint8 [FRAMES, height, width, 3].
    """

    streams: dict[str, np.ndarray | str]
    seconds: float = 0.0  # the clip's full length, however much of it was kept
    retry: bool = False  # it may have failed only because the machine was busy


def interval(clip: Clip, kept_seconds: float = KEPT_SECONDS) -> tuple[float, float]:
    """The seconds of its file that are decoded for a clip, should the file last that long."""
    start = max(clip.start or 0.0, 0.0)
    return start, min(math.inf if clip.end is None else clip.end, start + kept_seconds)


def has_length(clip: Clip) -> bool:
    """Whether a clip's times are numbers with some time between them."""
    start, end = interval(clip)
    return start < end


def passes(clips: Iterable[Clip]) -> Iterator[tuple[Clip, ...]]:
    """Group the distinct clips so that neighbours in a recording are decoded together."""
    recordings: dict[str, list[Clip]] = {}
    for clip in dict.fromkeys(clips):
        if clip == Clip(clip.path) or not has_length(clip):
            yield (clip,)
        else:
            recordings.setdefault(clip.path, []).append(clip)
    for cuts in recordings.values():
        group: list[Clip] = []
        reached = 0.0
        for clip in sorted(cuts, key=interval):
            start, end = interval(clip)
            if group and (
                len(group) == PASS_CLIPS
                or start - reached > PASS_GAP_SECONDS
                or end - interval(group[0])[0] > PASS_SECONDS
            ):
                yield tuple(group)
                group, reached = [], 0.0
            group.append(clip)
            reached = max(reached, end)
        yield tuple(group)
