"""A turn's seconds, cut out of any recording into a small file that every browser plays.

Browsers lack many codecs and seek by guesswork in some formats, so pages never get the original.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ffmpeg

from m3hg.conversation import Clip
from m3hg.errors import M3hgError
from m3hg.utils.probe import Probe, UnreadableError, open_at, probe, run

MAX_SECONDS = 600
ANY_LENGTH = 10**7  # seconds
MISSING = "the file is missing; check its name and --media"
CODINGS: dict[str, dict[str, Any]] = {
    "audio/mpeg": {"format": "mp3"},
    "video/mp4": {
        "format": "mp4",
        "vcodec": "libx264",
        "preset": "veryfast",
        "movflags": "faststart",
        "a53cc": 0,  # or hidden captions are copied
    },
    "video/webm": {"format": "webm", "vcodec": "libvpx", "deadline": "realtime", "b:v": "1M"},
}


@dataclass(frozen=True)
class Quality:
    """The most lines of picture, with 0 for sound only, and how hard each stream is compressed."""

    height: int = 360
    frame_rate: int = 25
    crf: int = 26
    sound_kbps: int = 64
    webm: bool = False  # for the few browsers that come without H.264


STANDARD = Quality()
SMALL = Quality(height=216, frame_rate=15, crf=31, sound_kbps=32)
SOUND_ONLY = Quality(height=0, sound_kbps=32)


@dataclass(frozen=True)
class Cut:
    """An MP4, WebM or MP3 file, in which the clip runs from second `start` to second `end`."""

    content: bytes
    media_type: str
    start: float
    end: float


class BadClip(M3hgError):
    """A clip cannot be played. `reason` holds no path, so it may be shown to other people."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"{path}: {reason}.")
        self.reason = reason


class BadTimes(BadClip):
    """The file is sound, but does not hold the clip's seconds."""


def cut(clip: Clip, quality: Quality = STANDARD, *, margin: float = 0.0) -> Cut:
    """Encode a clip, with up to `margin` seconds on each side and none of the file's metadata."""
    start = clip.start or 0.0
    first = max(0.0, start - margin)
    found = _probe(clip.path, first, ANY_LENGTH if clip.end is None else clip.end + margin)
    end = end_of(clip, found.end)
    last = min(end + margin, found.end)

    # Timestamps count from the seek, which lands before `first`; frames before it are needed too.
    source = open_at(clip.path, found.seek, noaccurate_seek=None, reinit_filter=0)
    times = {"start": round(first - found.seek, 6), "end": round(last - found.seek, 6)}
    kinds = {kind for kind, stream in found.streams.items() if stream.end > first}
    streams, media_type = [], "audio/mpeg"
    options = {"audio_bitrate": f"{quality.sound_kbps}k", "ac": 1, "threads": 1}
    if "a" in kinds:
        streams.append(_sound(source["a:0"], times))
    if "v" in kinds and quality.height:
        streams.append(_picture(source["V:0"], times, found, quality))
        media_type, options["crf"] = "video/webm" if quality.webm else "video/mp4", quality.crf
    if not streams:
        raise BadClip(clip.path, f"the file has no sound at {start:.1f} s")

    with TemporaryDirectory() as folder:
        file = Path(folder, "cut")
        bare = {"map_metadata": -1, "map_chapters": -1, "fflags": "+bitexact"}
        try:
            run(ffmpeg.output(*streams, str(file), **CODINGS[media_type], **bare, **options))
        except UnreadableError as error:
            raise BadClip(clip.path, "the file cannot be decoded; convert or replace it") from error
        return Cut(file.read_bytes(), media_type, max(0.0, start - first), end - first)


def duration(path: str) -> float:
    """The seconds that a file really holds, whatever its header says. Nothing is decoded."""
    return _probe(path, 0, ANY_LENGTH).end


def end_of(clip: Clip, length: float) -> float:
    """Where a clip ends in a file of `length` seconds. Refuse times that cannot be cut."""
    start, end = clip.start or 0.0, length if clip.end is None else min(clip.end, length)
    if start >= length:
        reason = f"the turn starts at {start:.1f} s, past the end of the file; check the timestamps"
    elif end <= max(start, 0):
        reason = f"the turn runs from {start:.1f} s to {end:.1f} s; check the timestamps"
    elif end - start > MAX_SECONDS:
        reason = f"the turn lasts over {MAX_SECONDS} s; give it a start and an end"
    else:
        return end
    raise BadTimes(clip.path, reason)


def _probe(path: str, start: float, end: float) -> Probe:
    if not Path(path).is_file():
        raise BadClip(path, MISSING)
    try:
        return probe(path, start, max(start, end))
    except UnreadableError as error:
        raise BadClip(path, "the file is damaged, or is not audio or video; replace it") from error


def _sound(stream: Any, times: dict[str, float]) -> Any:
    # Keep samples at their timestamps, across gaps and a late start.
    steady = stream.filter("aresample", 32000, **{"async": 1, "first_pts": 0})
    return steady.filter("atrim", **times).filter("asetpts", "PTS-STARTPTS")


def _picture(stream: Any, times: dict[str, float], found: Probe, quality: Quality) -> Any:
    height = min(quality.height, math.sqrt(found.pixels / found.aspect))
    even = [max(2, 2 * round(side / 2)) for side in (height * found.aspect, height)]
    return (
        stream.filter("setpts", f"PTS-{times['start']}/TB")
        .filter("fps", quality.frame_rate, start_time=0)
        .filter("trim", end=max(times["end"] - times["start"], 1 / quality.frame_rate))
        .filter("scale", *even)
        .filter("setsar", 1)
        .filter("format", "yuv420p")
    )
