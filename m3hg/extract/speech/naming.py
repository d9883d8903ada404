"""Speakers for a transcript that names nobody, such as subtitles, from its recording."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from m3hg.conversation import Conversation, Utterance
from m3hg.extract.media.jobs import interval
from m3hg.extract.speech.listening import Interval, Track, UnheardError, listening
from m3hg.extract.speech.rows import Row, continuing
from m3hg.extract.speech.speakers import named, tell_apart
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
    sound = tracks[0].sound
    cuts = [(turn, Interval(*interval(turn.clip))) for turn in turns if turn.clip]
    cuts = [(turn, cut) for turn, cut in cuts if cut.start < min(cut.end, sound.seconds)]
    if not cuts or not any(track.speech for track in tracks):
        return
    if len(tracks) == 1:
        times = [_spoken_part(cut, tracks[0].speech) for _, cut in cuts]
        joins = continuing([Row("", turn.text, *cut) for turn, cut in cuts])
        labels = tell_apart(sound, times, count, joins, monitor)
    else:
        labels = [int(np.argmax([t.sound.samples(*cut).std() for t in tracks])) for _, cut in cuts]
    for (turn, _), name in zip(cuts, named(labels), strict=True):
        turn.speaker = name


def _spoken_part(cut: Interval, speech: list[Interval]) -> Interval:
    """Subtitles stay on screen for longer than they are said."""
    parts = cut.within(speech)
    return Interval(parts[0].start, parts[-1].end) if parts else cut
