"""MECAD (Liang et al. 2025, github.com/redifinition/M3HG), and ECF as that repository lays it out.

{"series_1": [[{"turn": 1, "speaker": ..., "utterance": ..., "emotion": "Happy",
                "video": "series_1_1.mp4", "expanded emotion cause evidence": [1]}]]}
"""

from __future__ import annotations

import re
from pathlib import Path, PurePosixPath
from typing import Any

from m3hg.conversation import MODALITIES, Conversation
from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.rows import Row, build_conversation
from m3hg.errors import M3hgError
from m3hg.monitor import Monitor

_FIELDS = {
    "turn": "turn",
    "speaker": "speaker",
    "text": "utterance",
    "emotion": "emotion",
    "causes": "expanded emotion cause evidence",
    "cause_type": "cause_type",
    "start": "start",
    "end": "end",
    "recording": "recording",
}


def is_layout(document: dict[str, Any]) -> bool:
    """Whether a JSON document maps ids to a list that holds one list of turns."""
    match next(iter(document.values()), None):
        case [[dict() as turn, *_]]:
            return "utterance" in turn or "turn" in turn
    return False


def parse(document: dict[str, Any], path: Path, monitor: Monitor) -> list[Conversation]:
    """Read every conversation, in the file's order."""
    conversations = []
    for key, value in document.items():
        place = f"{path}, conversation {key}"
        match value:
            case [[_, *_] as turns]:
                rows = [_row(turn, f"{place}, turn {n}") for n, turn in enumerate(turns, 1)]
            case _:
                raise M3hgError(f"{place}: there are no turns. Write them as [[{{...}}, {{...}}]].")
        conversation = build_conversation(rows, cells.identifier(key), monitor)
        if numbered := re.fullmatch(r"(.+)_\d+", key):
            conversation.series = numbered[1]
        conversations.append(conversation)
    return conversations


def _row(turn: Any, place: str) -> Row:
    if not isinstance(turn, dict) or "utterance" not in turn:
        raise M3hgError(f"{place}: the turn has no `utterance`. Add its words.")
    row = Row(place, {ours: turn.get(theirs) for ours, theirs in _FIELDS.items()})
    if isinstance(cues := turn.get("cause_modality"), list):
        row.values["cause_modalities"] = [modality for modality in MODALITIES if modality in cues]
    # A bare name is a clip of the corpus, expected only once its media is at hand.
    video = PurePosixPath(cells.as_text(turn.get("video")))
    row.values["name"] = turn.get("utterance_name") or video.stem
    if len(video.parts) > 1 or video.stem not in ("", row.values["name"]):
        row.values["clip"] = str(video)
    return row
