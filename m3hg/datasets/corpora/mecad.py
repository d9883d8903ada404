"""MECAD (Liang et al. 2025, github.com/redifinition/M3HG), and its layout.

    {"series_1": [[{"turn": 1, "speaker": ..., "utterance": ..., "emotion": "Happy",
                    "video": "series_1_1.mp4", "expanded emotion cause evidence": [1]}]]}

That repository lays out ECF so too. The layout is RECCON's, which adds the words of each cause.
"""

import re
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from m3hg.conversation import MODALITIES, Conversation
from m3hg.datasets.corpora.slips import Slips
from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.columns import Header
from m3hg.datasets.transcripts.options import Columns, ReadOptions
from m3hg.datasets.transcripts.quotes import locate
from m3hg.datasets.transcripts.rows import Row
from m3hg.datasets.transcripts.text_files import read_document
from m3hg.datasets.transcripts.turns import build_conversation
from m3hg.errors import M3hgError
from m3hg.monitor import Monitor

LAYOUT = "the JSON of ECF, MECAD and RECCON"
_CAUSES = "expanded emotion cause evidence"
_SPANS = "expanded emotion cause span"
_NOT_IN_THE_TEXT = "b"  # RECCON's cause for an emotion that no turn explains
_SERIES = re.compile(r"(?!tr_|va_|te_|.*Ses0\d)(.+)_\d+")  # RECCON's ids look alike, but name none
_FIELDS = {
    "turn": "turn",
    "speaker": "speaker",
    "text": "utterance",
    "emotion": "emotion",
    "causes": _CAUSES,
    "cause_type": "cause_type",
    "start": "start",
    "end": "end",
    "recording": "recording",
}


def is_layout(document: Any) -> bool:
    """Whether a JSON document maps ids to a list that holds one list of turns."""
    match isinstance(document, dict) and next(iter(document.values()), None):
        case [[dict() as turn, *_]]:
            return "utterance" in turn or "turn" in turn
    return False


def read_published(path: Path, split: str, monitor: Monitor) -> list[Conversation]:
    """One split of a corpus that is published in this layout."""
    if not isinstance(document := read_document(path), dict) or not document:
        raise M3hgError(f"{path}: this is not the published file. Download it again.")
    conversations = parse(document, path, ReadOptions(monitor=monitor), published=True)
    return [replace(conversation, split=split, file=path) for conversation in conversations]


def parse(
    document: dict[str, Any], path: Path, options: ReadOptions, *, published: bool
) -> list[Conversation]:
    """Read every conversation, in the file's order."""
    conversations, slips = [], Slips()
    for key, value in document.items():
        place = f"{path}, conversation {key}"
        match value:
            case [[_, *_] as turns]:
                pass
            case _ if options.keep_going:
                turns = []
            case _ if published:
                slips["conversation with no turns"] += 1
                continue
            case _:
                raise M3hgError(f"{place}: there are no turns. Write them as [[{{...}}, {{...}}]].")
        rows = [
            _row(turn, f"{place}, turn {n}", options.columns, published)
            for n, turn in enumerate(turns, 1)
        ]
        if published or options.keep_going:
            slips.drop_from(rows)
        conversation = build_conversation(rows, cells.identifier(key), options)
        _add_spans(conversation, rows)
        conversation.series = series[1] if (series := _SERIES.fullmatch(key)) else None
        conversations.append(conversation)
    slips.report(path, options.monitor)
    return conversations


def _row(turn: Any, place: str, columns: Columns, published: bool) -> Row:
    if not isinstance(turn, dict) or not ("utterance" in turn or published or columns):
        raise M3hgError(f"{place}: the turn has no `utterance`. Add its words.")
    values = {ours: turn.get(theirs) for ours, theirs in _FIELDS.items()}
    if columns:
        picked = Header(list(turn), columns).row(place, list(turn.values())).values
        values |= {field: picked.get(field) for field in map(cells.folded, columns)}
    causes = cells.causes(values["causes"])
    values["causes"] = [cause for cause in causes if cause != _NOT_IN_THE_TEXT]
    if columns.get("emotion") == "":
        del values["causes"]
    if isinstance(turn.get(_CAUSES), list) and isinstance(turn.get(_SPANS), list):
        values["spans"] = list(zip(turn[_CAUSES], turn[_SPANS], strict=False))
    if isinstance(cues := turn.get("cause_modality"), list):
        values["cause_modalities"] = [modality for modality in MODALITIES if modality in cues]
    # A bare name is a clip of the corpus, expected only once its media is at hand.
    video = PurePosixPath(cells.as_text(turn.get("video")))
    values["name"] = turn.get("utterance_name") or video.stem
    if len(video.parts) == 1 and published:
        values["name"] = video.stem
    elif len(video.parts) > 1 or video.stem not in ("", values["name"]):
        values["clip"] = str(video)
    return Row(place, values)


def _add_spans(conversation: Conversation, rows: list[Row]) -> None:
    """Repeat each triplet for each of its spans. Words that are not in their turn give no span."""
    numbers = [cells.identifier(row.values["turn"]) or n for n, row in enumerate(rows, 1)]
    quotes = {n: row.values.get("spans", []) for n, row in zip(numbers, rows, strict=True)}
    triplets = []
    for triplet in conversation.triplets:
        effect = conversation.utterances[triplet.emotion_turn - 1]
        cause = conversation.utterances[triplet.cause_turn - 1]
        spans = dict.fromkeys(
            locate(cells.as_text(words).strip(), cause.text)
            for number, words in quotes.get(effect.source_number, [])
            if cells.identifier(number) == cause.source_number
        )
        triplets += [replace(triplet, span=span) for span in spans if span.end] or [triplet]
    conversation.triplets = triplets
