"""Speakers for a transcript that names nobody, such as subtitles, from its recording."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from m3hg.conversation import Conversation, Utterance
from m3hg.extract.media.jobs import interval
from m3hg.extract.speech.listening import Interval, Track, UnheardError, joined, listening
from m3hg.extract.speech.rows import Passage
from m3hg.extract.speech.speakers import numbered, tell_apart
from m3hg.extract.speech.transcribe import INSTALL, check_count, has_speech_extra
from m3hg.monitor import SILENT, Monitor

NOBODY = {"", "unknown"}


def name_speakers(
    conversations: Sequence[Conversation], speakers: int | None = None, monitor: Monitor = SILENT
) -> None:
    """Set `speaker` in each conversation that names nobody and is cut from a recording."""
    check_count(speakers)
    recordings: dict[str, list[Utterance]] = defaultdict(list)
    for conversation in conversations:
        names = {utterance.speaker for utterance in conversation.utterances}
        if names <= NOBODY:
            for turn in conversation.utterances:
                if turn.clip and turn.clip.start is not None:
                    recordings[turn.clip.path].append(turn)
        elif speakers and speakers != len(names) and len(conversations) == 1:
            monitor.notice(
                f"--speakers is not used, as the transcript has its own {len(names)}. "
                "`m3hg transcribe` makes a new one."
            )
    if recordings and not has_speech_extra():
        monitor.notice(f"Nobody is named. The `speech` extra tells voices apart. {INSTALL}")
        return
    for path, turns in recordings.items():
        try:
            with listening(Path(path), speakers, monitor) as tracks:
                _name(turns, tracks, speakers, monitor)
        except UnheardError:
            continue  # the turns' clips are reported as they are decoded


def _name(turns: list[Utterance], tracks: list[Track], count: int | None, monitor: Monitor) -> None:
    speech = joined(sorted(part for track in tracks for part in track.speech), 0)
    heard, phrases = [], []
    for turn in turns:
        # Subtitles stay on screen for longer than they are said, and some are only "[music]".
        if turn.clip and (parts := Interval(*interval(turn.clip)).within(speech)):
            heard.append(turn)
            phrases.append(Passage("", turn.text, parts[0].start, parts[-1].end))
    if len(tracks) == 1:
        phrases = tell_apart(tracks[0].sound, phrases, count, monitor)
    else:
        phrases = numbered([row._replace(speaker=_louder_side(row, tracks)) for row in phrases])
    for turn, phrase in zip(heard, phrases, strict=True):
        turn.speaker = phrase.speaker


def _louder_side(phrase: Passage, tracks: list[Track]) -> str:
    left, right = (np.sum(track.sound.samples(*phrase.interval) ** 2) for track in tracks)
    return "left" if left > right else "right"
