"""From the rows of one conversation to its turns and triplets."""

import statistics
import unicodedata
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from m3hg.conversation import NEUTRAL, Clip, Conversation, Triplet, Utterance
from m3hg.datasets.transcripts import cells, limits
from m3hg.datasets.transcripts.mentions import Episode, Recording
from m3hg.datasets.transcripts.options import ReadOptions
from m3hg.datasets.transcripts.rows import CellError, Row
from m3hg.errors import M3hgError
from m3hg.monitor import Monitor

_IMPLAUSIBLE_TURN_SECONDS = 200


def build_conversation(rows: list[Row], id_: int | str, options: ReadOptions) -> Conversation:
    """One conversation from its rows. One with too many is not built, so as to answer quickly."""
    if not options.keep_going:
        _check_limits(rows)
    if len(rows) > limits.MAX_TURNS:
        return Conversation(id_, [], problem=limits.TOO_MANY_TURNS)
    numbered = _numbered(rows)
    rows = list(numbered.values())
    utterances = [_utterance(row, turn, n) for turn, (n, row) in enumerate(numbered.items(), 1)]
    _unify_speakers(utterances)
    _settle_times(utterances, rows, options.monitor)
    conversation = Conversation(
        id_,
        utterances,
        _triplets(numbered, utterances),
        split=_shared(rows, "split", cells.split),
        series=_shared(rows, "series", lambda value: cells.as_text(value).strip() or None),
    )
    conversation.causes_labelled = conversation.labelled and any("causes" in r.values for r in rows)
    conversation.problem = limits.problem_of(conversation) if options.keep_going else None
    return conversation


def _check_limits(rows: list[Row]) -> None:
    if len(rows) > limits.MAX_TURNS:
        place = rows[limits.MAX_TURNS].place
        raise M3hgError(f"{place}: the conversation is too long. {limits.TOO_MANY_TURNS}")
    for row in rows:
        if len(text := row.text("text")) > limits.MAX_TURN_CHARACTERS:
            raise M3hgError(f"{row.place}: the turn {limits.too_long(text)}")


def _numbered(rows: list[Row]) -> dict[int | str, Row]:
    """Rows in order, by the number that `causes` knows them by: `turn`, else their position."""
    numbered: dict[int | str, Row] = {}
    for row in rows:
        number = cells.identifier(row.text("turn"))
        if number == "" or number in numbered:
            if any(r.text("turn") for r in rows) and any(
                r.parse("causes", cells.causes) for r in rows
            ):
                raise CellError(
                    f"{row.place}: the turn number is {'repeated' if number != '' else 'missing'}, "
                    "so the causes are ambiguous. Give each turn of a conversation its own number.",
                    "causes",
                )
            return dict(enumerate(rows, 1))
        numbered[number] = row
    if all(isinstance(number, int) for number in numbered):
        return dict(sorted(numbered.items()))
    return numbered


def _utterance(row: Row, turn: int, number: int | str) -> Utterance:
    text, speaker = row.text("text"), " ".join(row.text("speaker").split())
    return Utterance(
        turn,
        "" if speaker.casefold() == "unknown" else speaker,
        text,
        row.parse("emotion", cells.emotion),
        clip=_mentioned_clip(row),
        name=row.text("name") or None,
        source_id=None if number == turn else number,
        start=row.parse("start", cells.seconds),
        end=row.parse("end", cells.seconds),
        cause_type=row.text("cause_type") or None,
        cause_modalities=row.values.get("cause_modalities"),
        extra=row.extra(),
    )


def _mentioned_clip(row: Row) -> Clip | None:
    """What the row says of its media, for `clips.attach_media` to resolve."""
    if name := row.text("clip").strip():
        return Clip(name)
    if name := row.text("recording").strip():
        return Recording(name)
    season, episode = row.text("season").strip(), row.text("episode").strip()
    return Episode.named(f"S{season}E{episode}" if season else episode)


def _unify_speakers(utterances: list[Utterance]) -> None:
    """ "ANN", "Ann" and "Ann:" are one person, spelt as at first."""
    spelling: dict[str, str] = {}
    for utterance in utterances:
        key = unicodedata.normalize("NFKC", utterance.speaker).casefold().rstrip(".:")
        utterance.speaker = spelling.setdefault(key, utterance.speaker)


def _settle_times(utterances: list[Utterance], rows: list[Row], monitor: Monitor) -> None:
    """Bring times to seconds, and refuse impossible ones."""
    timed = [(u.start, u.end) for u in utterances if u.start is not None and u.end is not None]
    starts = [u.start for u in utterances if u.start is not None]
    lengths = [end - start for start, end in timed or pairwise(starts)]
    # Whisper's TSV and several speech services count milliseconds without saying so.
    if (
        lengths
        and statistics.median(lengths) >= _IMPLAUSIBLE_TURN_SECONDS
        and all(r.text(f).strip().isdecimal() for r in rows for f in ("start", "end") if r.text(f))
    ):
        monitor.notice(f"{rows[0].place}: turns would last minutes, so times are read as ms.")
        for u in utterances:
            u.start, u.end = (None if time is None else time / 1000 for time in (u.start, u.end))

    for u, row in zip(utterances, rows, strict=True):
        if max(u.start or 0, u.end or 0) >= limits.MAX_SECONDS:
            raise CellError(
                f"{row.place}: the time is past the limit of {limits.MAX_SECONDS // 3600} hours. "
                "Count from the start of the recording.",
                "start",
            )
        # A published corpus is not the user's to mend: there, the decoder masks that one clip.
        if u.end is not None and u.end < (u.start or 0) and not isinstance(u.clip, Episode):
            raise CellError(
                f"{row.place}: the turn ends ({u.end:g} s) before it starts ({u.start:g} s). "
                "Correct the times.",
                "end",
            )


def _triplets(numbered: dict[int | str, Row], utterances: list[Utterance]) -> list[Triplet]:
    turn_of = {number: turn for turn, number in enumerate(numbered, 1)}
    triplets = []
    for row, utterance in zip(numbered.values(), utterances, strict=True):
        for cause in row.parse("causes", cells.causes):
            if cause not in turn_of:
                first, *_, last = [*turn_of, *turn_of]
                raise CellError(
                    f"{row.place}: cause {cells.quoted(cause)} is not a turn of this conversation. "
                    f"List turn numbers from {first} to {last}, as in 2;3.",
                    "causes",
                )
            if utterance.emotion is None or utterance.emotion == NEUTRAL:
                raise CellError(
                    f"{row.place}: the turn has causes but {utterance.emotion or 'no'} emotion. "
                    "Label its emotion or clear its causes.",
                    "causes",
                )
            triplets.append(Triplet(utterance.turn, turn_of[cause], utterance.emotion))
    return triplets


def _shared(rows: list[Row], field: str, parser: Callable[[Any], str | None]) -> str | None:
    """The one value that a conversation's rows give for a field."""
    shared = None
    for row in rows:
        value = row.parse(field, parser) if field in row.values else None
        if shared and value and value != shared:
            raise CellError(
                f"{row.place}: one conversation is in {field} {shared!r} and in {value!r}. "
                "Give each conversation its own id in a `conversation` column.",
                field,
            )
        shared = shared or value
    return shared
