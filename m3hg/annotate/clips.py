"""The sound and picture of turns: checked when added, and cut when first played."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from m3hg.annotate.refusals import Refusal
from m3hg.conversation import Clip, Conversation
from m3hg.datasets.media.files import is_media
from m3hg.monitor import Monitor
from m3hg.utils import cuts
from m3hg.utils.cuts import BadClip, BadTimes, Quality
from m3hg.utils.files import digest, replacing
from m3hg.utils.workers import cpu_count

CACHE = ".cuts"  # in the project's folder
MARGIN = 3.0  # seconds before and after a turn, for context
OVERRUN = 1.0  # seconds by which a turn may end after its file does
SUFFIXES = {"audio/mpeg": ".mp3", "video/mp4": ".mp4", "video/webm": ".webm"}

_writing = threading.Lock()  # threads would share one scratch file


def clip_view(clip: Clip | None) -> dict[str, object] | None:
    """What a page needs to play a turn's cut. It never learns the path."""
    return {"start": clip.start, "end": clip.end, "margin": MARGIN} if clip else None


def playable(folder: Path, clip: Clip, webm: bool) -> tuple[bytes, str]:
    """A turn with its margins, and the media type, from the project's cache if it is there."""
    quality = Quality(webm=webm)
    with _explained():
        name = digest(_identity(clip.path), clip.start, clip.end, MARGIN, quality)
        for media_type, suffix in SUFFIXES.items():
            with suppress(OSError):
                return (folder / CACHE / f"{name}{suffix}").read_bytes(), media_type
        made = cuts.cut(clip, quality, margin=MARGIN)
    file = folder / CACHE / f"{name}{SUFFIXES[made.media_type]}"
    with _writing, suppress(OSError), replacing(file) as scratch:  # a full disk only slows it
        scratch.write_bytes(made.content)
    return made.content, made.media_type


def check_times(clip: Clip) -> None:
    """Refuse times that the file does not hold."""
    with _explained():
        cuts.end_of(clip, _duration(clip.path, _identity(clip.path)))


def clip_problems(conversations: list[Conversation], monitor: Monitor) -> list[str]:
    """A line for each file that cannot be played, and for each turn that its file does not hold."""
    turns = defaultdict(list)
    for conversation in conversations:
        for u in conversation.utterances:
            if u.clip:
                turns[u.clip.path].append(
                    (f"conversation {conversation.id}, turn {u.turn}", u.clip)
                )
    problems: list[str] = []
    pool = ThreadPoolExecutor(cpu_count())
    try:
        for done, found in enumerate(pool.map(_problems_of, turns, turns.values()), 1):
            problems += found
            monitor.progress("Checking clips", done, len(turns))
    finally:
        pool.shutdown(cancel_futures=True)
    return problems


def _problems_of(path: str, turns: list[tuple[str, Clip]]) -> list[str]:
    try:
        length = _duration(path, _identity(path))
    except BadClip as error:
        others = f" and {len(turns) - 1:,} more" if len(turns) > 1 else ""
        return [f"{path} ({turns[0][0]}{others}): {error.reason}."]
    problems = []
    for place, clip in turns:
        try:
            cuts.end_of(clip, length)
        except BadTimes as error:
            problems.append(f"{path} ({place}): {error.reason}.")
        else:
            if clip.end and clip.end > length + OVERRUN:
                problems.append(
                    f"{path} ({place}): the turn ends at {clip.end:.1f} s, "
                    f"but the file at {length:.1f} s; check the timestamps."
                )
    return problems


def _identity(path: str) -> tuple[str, int, int]:
    """What changes when a file is replaced."""
    file = Path(path)
    if not file.is_file():
        raise BadClip(path, cuts.MISSING)
    if not is_media(file.resolve()):  # a transcript can name any file as a clip, or a link to one
        raise BadClip(path, "the file is not audio or video; replace it")
    return str(file), file.stat().st_size, file.stat().st_mtime_ns


@lru_cache(64)
def _duration(path: str, _version: object) -> float:
    return cuts.duration(path)


@contextmanager
def _explained() -> Iterator[None]:
    """Say what is wrong without naming a path of the server."""
    try:
        yield
    except BadTimes as error:
        raise Refusal(
            f"The recording does not hold these times, or they span over {cuts.MAX_SECONDS} s.",
            f"录音中没有这段时间，或时长超过 {cuts.MAX_SECONDS} 秒。",
        ) from error
    except BadClip as error:
        if error.reason == cuts.MISSING:
            raise Refusal("This turn's media file is missing.", "找不到该句的媒体文件。") from error
        raise Refusal("This turn's media file is damaged.", "该句的媒体文件已损坏。") from error
