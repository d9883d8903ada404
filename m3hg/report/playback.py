"""The sound and video of a page: a small cut of each turn, and nothing else of the recordings."""

import base64
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from m3hg.conversation import Clip, Conversation, Utterance
from m3hg.datasets.media.files import is_media
from m3hg.monitor import Monitor
from m3hg.report.reasons import counted_emotion, without_doubtful_causes
from m3hg.report.text import clock
from m3hg.utils.batching import in_chunks
from m3hg.utils.workers import cpu_count

if TYPE_CHECKING:
    from m3hg.utils.cuts import Cut

PAGE_BYTES = 12 * 2**20  # in base64 twice, for the page and for a mail, that is under 25 MB
VIDEO_BYTES_A_SECOND = 18_000
USUAL_SECONDS = 5.0  # of a clip that is a whole file
CHARACTERS_A_SECOND = 12


@dataclass
class Playlist:
    """The cuts of a page, as data URLs."""

    sources: list[str] = field(default_factory=list)
    numbers: dict[Clip, int] = field(default_factory=dict)  # places in `sources`
    wanted: int = 0
    seconds: float = 0.0
    has_video: bool = False

    def number(self, utterance: Utterance) -> int | None:
        clip = _own_seconds(utterance)
        return self.numbers.get(clip) if clip else None

    @property
    def contents(self) -> str:
        """What whoever gets the page can hear and see."""
        kind = "sound and video" if self.has_video else "sound"
        count = len(self.sources)
        share = f"{count:,}" if count == self.wanted else f"{count:,} of {self.wanted:,}"
        return f"the {kind} of {share} turn{'s' * (self.wanted != 1)} ({clock(self.seconds + 0.5)})"


def cut_turns(conversations: Sequence[Conversation], monitor: Monitor) -> Playlist:
    """Video if it all fits the page, else sound, and first that of emotions and their causes."""
    clips = list(
        dict.fromkeys(clip for _, clip in sorted(_clips(conversations), key=itemgetter(0)))
    )
    playlist = Playlist(wanted=len(clips))
    if not clips:
        return playlist
    from m3hg.utils import cuts

    seconds = sum(USUAL_SECONDS if c.end is None else c.end - (c.start or 0) for c in clips)
    quality = cuts.SMALL if seconds * VIDEO_BYTES_A_SECOND <= PAGE_BYTES else cuts.SOUND_ONLY
    room, done, failures = PAGE_BYTES, 0, []

    def attempt(clip: Clip) -> Cut | None:
        try:
            return cuts.cut(clip, quality)
        except cuts.BadClip as error:
            failures.append(str(error))
            return None

    with ThreadPoolExecutor(cpu_count()) as pool:
        for group in in_chunks(clips, 16):
            for clip, made in zip(group, pool.map(attempt, group), strict=True):
                if made and (room := room - len(made.content)) >= 0:
                    _add(playlist, clip, made)
            done = done + len(group) if room >= 0 else len(clips)
            monitor.progress("Cutting turns for the page", done, len(clips))
            if room < 0:
                monitor.notice("The page is full, so some turns cannot be played.")
                break
    if failures:
        monitor.notice(f"Turns that cannot be played: {len(failures):,}. {min(failures)}")
    if playlist.sources:
        monitor.notice(f"The page holds {playlist.contents}. --no-include-media leaves it out.")
    return playlist


def _add(playlist: Playlist, clip: Clip, made: Cut) -> None:
    playlist.numbers[clip] = len(playlist.sources)
    playlist.sources.append(
        f"data:{made.media_type};base64,{base64.b64encode(made.content).decode()}"
    )
    playlist.seconds += made.end - made.start
    playlist.has_video |= made.media_type.startswith("video")


def _clips(conversations: Sequence[Conversation]) -> Iterator[tuple[bool, Clip]]:
    """Each playable clip, after whether it could be spared."""
    for conversation in conversations:
        causes = {t.cause_turn for t in without_doubtful_causes(conversation).triplets}
        for u in conversation.utterances:
            clip = _own_seconds(u)
            # A transcript can name any file at all as a clip.
            if clip and is_media(Path(clip.path).resolve()) and Path(clip.path).is_file():
                yield not (counted_emotion(u) or u.turn in causes), clip


def _own_seconds(utterance: Utterance) -> Clip | None:
    """A turn with a start and no end gets the time that its words take, not all that follows."""
    clip = utterance.clip
    if clip and clip.start is not None and clip.end is None:
        return replace(clip, end=clip.start + 2 + len(utterance.text) / CHARACTERS_A_SECOND)
    return clip
