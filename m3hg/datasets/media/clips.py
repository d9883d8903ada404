"""Joining turns to their media: by name or by timestamp, never by position.

A reader leaves in `Utterance.clip` only what the transcript says: a file's name as written, a
`Recording` or an `Episode`. `attach_media` turns that, or the turn's name or number, into a path.
"""

from collections import Counter
from itertools import pairwise
from pathlib import Path

from m3hg.conversation import Clip, Conversation, Utterance
from m3hg.datasets.corpora import ecf, meld
from m3hg.datasets.media.files import MediaIndex, is_media, media_in, media_under
from m3hg.datasets.transcripts.mentions import Episode, Recording
from m3hg.errors import M3hgError
from m3hg.monitor import Monitor


def attach_media(
    conversations: list[Conversation],
    transcript: Path,
    *,
    folder: Path | None = None,
    media: Path | None = None,
    offset: float = 0.0,
    monitor: Monitor,
) -> None:
    """Set each turn's clip from `media`, else from the conversation's `folder`.

    With neither, only files that the transcript names, or that share its stem, are its own.
    """
    joiner = _Joiner(conversations, transcript, media or folder, offset, monitor)
    joined = joiner.join()
    for conversation in conversations:
        for u in conversation.utterances:
            u.clip = None if isinstance(u.clip, Episode) else u.clip
    if not joined and media:
        raise M3hgError(joiner.explain_mismatch())
    if not joined and (joiner.index.files if folder else transcript.stem in joiner.index):
        monitor.notice(f"{joiner.explain_mismatch()} Only the text is used.")


def _recordings_among(files: list[Path]) -> set[Path]:
    """Of the files that turns name, those to cut by time: shared ones, or all if most turns share.

    Any other is a turn's own clip, whose times are those of the programme that it came from.
    """
    shared = {file: uses for file, uses in Counter(files).items() if uses > 1}
    return set(files if 2 * sum(shared.values()) > len(files) else shared)


class _Joiner:
    """Tries each way of finding media in turn. Each method says whether it applied."""

    def __init__(
        self,
        conversations: list[Conversation],
        transcript: Path,
        location: Path | None,
        offset: float,
        monitor: Monitor,
    ) -> None:
        self.conversations, self.transcript, self.location = conversations, transcript, location
        self.offset, self.monitor = offset, monitor
        self.turns = [u for conversation in conversations for u in conversation.utterances]
        self.own: dict[int | str, MediaIndex] = {}  # subfolders named after a conversation
        if location is None:
            self.index = MediaIndex(transcript.parent, media_in(transcript.parent))
        elif location.is_dir():
            for conversation in conversations if len(conversations) > 1 else []:
                if (own := location / str(conversation.id)).is_dir():
                    self.own[conversation.id] = MediaIndex(own, media_under(own))
            self.index = MediaIndex(location, media_under(location, set(map(str, self.own))))
        else:
            self.index = MediaIndex(location.parent, [location] if is_media(location) else [])

    def join(self) -> bool:
        if self.location and self.location.is_file():
            return self._by_episode() or self._from_recording(self.conversations, self.location)
        if self._by_clip_column() or self._by_name():
            return True
        if self.location and (self._by_episode() or self._by_conversation()):
            return True
        recording = self.index.find(self.transcript.stem)
        if self.location and len(self.index.files) == 1:
            recording = self.index.files[0]
        return recording is not None and self._from_recording(self.conversations, recording)

    def explain_mismatch(self) -> str:
        first = self.turns[0]
        if len(self.index.files) == 1 or self.transcript.stem in self.index:
            recording = self.index.find(self.transcript.stem) or self.index.files[0]
            if not _is_timed(self.turns):
                return (
                    f"{self.transcript}: no turn has a start time, so {recording.name} cannot be "
                    "cut into turns. Add `start` and `end` columns, or give a clip for each turn."
                )
        return (
            f"{self.location or self.index.root}: no audio or video here matches a turn of "
            f"{self.transcript.name}. Name clips like {first.name or first.turn}.mp4, list them "
            "in a `clip` column, or pass --media with the one recording."
        )

    def _by_clip_column(self) -> bool:
        files: dict[int, Path] = {}
        for conversation in self.conversations:
            index = self.own.get(conversation.id, self.index)
            for u in conversation.utterances:
                if u.clip and not isinstance(u.clip, Episode):
                    files[id(u)] = self._locate(Path(u.clip.path.replace("\\", "/")), index)
        stated = {id(u) for u in self.turns if isinstance(u.clip, Recording)}
        shared = _recordings_among([file for turn, file in files.items() if turn not in stated])
        for conversation in self.conversations if files else []:
            for u, cut in zip(conversation.utterances, self._cuts(conversation), strict=True):
                if file := files.get(id(u)):
                    is_cut = id(u) in stated or file in shared
                    u.clip = Clip(str(file), *cut) if cut and is_cut else Clip(str(file))
        return bool(files)

    def _locate(self, written: Path, index: MediaIndex) -> Path:
        for folder in (index.root, self.index.root, self.transcript.parent):
            if (folder / written).is_file():
                return folder / written
        is_bare = len(written.parts) == 1
        found = index.find(written.stem if is_media(written) else written.name) if is_bare else None
        return found or index.root / written

    def _by_name(self) -> bool:
        """Corpora name a clip for each turn. ECF's may be MELD's, under other names."""
        names = {u.name: u.name for u in self.turns if u.name}
        files = [*self.index.files, *(file for own in self.own.values() for file in own.files)]
        index = MediaIndex(self.index.root, files) if self.own else self.index
        if index.has_meld_folders:
            if not any(name in index for name in names):
                names |= ecf.meld_names(self.turns, self._near(), self.monitor)
        elif len({name.partition("_")[0] for name in names}) == 1:  # one MELD split, one folder
            names = {name: meld.unqualified(name) for name in names}
        if not any(name in index for name in names.values()):
            return False
        for u in self.turns:
            u.clip = Clip(str(index.expect(names[u.name]))) if u.name else None
        return True

    def _by_episode(self) -> bool:
        if not self.index.has_episodes:
            return False
        ecf.add_timestamps(self.turns, self._near(), self.monitor)
        if not any(isinstance(u.clip, Episode) and u.clip.path in self.index for u in self.turns):
            return False
        for conversation in self.conversations:
            for u, cut in zip(conversation.utterances, self._cuts(conversation), strict=True):
                if isinstance(u.clip, Episode) and cut:
                    u.clip = Clip(str(self.index.expect(u.clip.path)), *cut)
        return True

    def _by_conversation(self) -> bool:
        """Numbered clips, or a recording, for each conversation."""
        unmatched = [c for c in self.conversations if not self._join_one(c)]
        if len(unmatched) == len(self.conversations):
            return False
        if unmatched:
            self.monitor.notice(
                f"{self.location}: {len(unmatched)} of {len(self.conversations)} conversations "
                f"have no media here, such as {unmatched[0].id!r}. Only their text is used."
            )
        return True

    def _join_one(self, conversation: Conversation) -> bool:
        turns = conversation.utterances
        index = self.own.get(conversation.id, self.index)
        is_own = conversation.id in self.own or len(self.conversations) == 1
        numbers = [u.source_number for u in turns]
        is_lone = len(index.files) == 1 and not any(number in index for number in numbers[1:])
        if is_own and is_lone and _is_timed(turns):
            return self._from_recording([conversation], index.files[0])
        for prefix in ("", f"{conversation.id}_") if is_own else (f"{conversation.id}_",):
            if any(f"{prefix}{number}" in index for number in numbers):
                if f"{prefix}0" in index and 0 not in numbers:
                    raise M3hgError(
                        f"{index.find(f'{prefix}0')}: clips count from 0 but turns count from 1. "
                        "Renumber the clips, or name each turn's in a `clip` column."
                    )
                for u, number in zip(turns, numbers, strict=True):
                    u.clip = Clip(str(index.expect(f"{prefix}{number}")))
                return True
        recording = index.find(str(conversation.id))
        return recording is not None and self._from_recording([conversation], recording)

    def _from_recording(self, conversations: list[Conversation], recording: Path) -> bool:
        turns = [u for conversation in conversations for u in conversation.utterances]
        episodes = {u.clip for u in turns if isinstance(u.clip, Episode)}
        if len(episodes) > 1 or (
            episodes and Episode.named(recording.stem) not in (None, *episodes)
        ):
            return False
        if not _is_timed(turns):
            if len(turns) == 1:
                turns[0].clip = Clip(str(recording))
            return len(turns) == 1
        for conversation in conversations:
            for u, cut in zip(conversation.utterances, self._cuts(conversation), strict=True):
                u.clip = Clip(str(recording), *cut) if cut else None
        if untimed := sum(u.start is None for u in turns):
            self.monitor.notice(
                f"{self.transcript}: {untimed} of {len(turns)} turns have no start time, "
                f"so nothing is cut from {recording.name} for them."
            )
        return True

    def _cuts(self, conversation: Conversation) -> list[tuple[float, float | None] | None]:
        """Each turn's seconds in the recording. With no end, it lasts until the next starts."""
        starts = sorted({u.start for u in conversation.utterances if u.start is not None})
        next_start = dict(pairwise(starts))
        cuts: list[tuple[float, float | None] | None] = []
        for u in conversation.utterances:
            if u.start is None:
                cuts.append(None)
            else:
                end = next_start.get(u.start) if u.end is None else u.end
                cuts.append((self._shifted(u.start), None if end is None else self._shifted(end)))
        return cuts

    def _shifted(self, time: float) -> float:
        return max(0.0, round(time + self.offset, 6))

    def _near(self) -> list[Path]:
        """Where a user may keep ECF's published lists."""
        return [
            self.index.root,
            self.transcript.parent,
            *self.transcript.parent.parent.glob("ecf*"),
        ]


def _is_timed(turns: list[Utterance]) -> bool:
    return any(u.start is not None for u in turns)
