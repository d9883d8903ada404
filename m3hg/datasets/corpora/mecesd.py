"""MECESD (github.com/wwwper/MECES): Chinese TV dialogue with causes, as extra training data.

    [{"id": "series_1", "dialog": [{"Uid": 1, "Speaker": ..., "Text": ..., "Emotion": "Happy",
                                    "Cause_utterance": [1]}]}]

It labels MECAD's conversations anew, under the same ids. Those from the series of MECAD's valid
split are left out, and none is from its test split's. The rest, valid included, are from the
series of MECAD's train split.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from m3hg.conversation import Conversation
from m3hg.datasets.corpora import download
from m3hg.datasets.corpora.slips import Slips
from m3hg.datasets.corpora.splits import hold_out
from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.options import ReadOptions
from m3hg.datasets.transcripts.rows import Row
from m3hg.datasets.transcripts.text_files import read_document
from m3hg.datasets.transcripts.turns import build_conversation
from m3hg.errors import M3hgError
from m3hg.monitor import Monitor

VALID_SHARE = 0.125  # of the series
MECAD_VALID_SERIES = {
    "bianchengnidenayitian",
    "humamaoba",
    "nishiwodeyan",
    "renmindemingyi",
    "yijiarenzhiming",
    "yueguangbianzouqu",
    "zhiwomendanchundexiaomeihao",
}
_NO_CAUSE_FOUND = "无法标注"
_FIELDS = {"turn": "Uid", "speaker": "Speaker", "text": "Text", "emotion": "Emotion"}


def load(folder: Path, monitor: Monitor) -> list[Conversation]:
    everything = [c for file in download.MECESD for c in _read(folder / file.name, monitor)]
    conversations = [c for c in everything if c.series not in MECAD_VALID_SERIES]
    hold_out(conversations, VALID_SHARE)
    return conversations


def _read(path: Path, monitor: Monitor) -> list[Conversation]:
    conversations, slips = [], Slips()
    for record in read_document(path):
        match record:
            case {"id": str() as id_, "dialog": [dict(), *_] as turns}:
                rows = [_row(turn, f"{path}, conversation {id_}") for turn in turns]
            case _:
                raise M3hgError(f"{path}: this is not MECESD's file. Download it again.")
        slips.drop_from(rows)
        conversation = build_conversation(rows, id_, ReadOptions(monitor=monitor))
        conversations.append(replace(conversation, series=id_.rpartition("_")[0], file=path))
    slips.report(path, monitor)
    return conversations


def _row(turn: dict[str, Any], place: str) -> Row:
    causes = [c for c in cells.causes(turn.get("Cause_utterance")) if c != _NO_CAUSE_FOUND]
    return Row(place, {ours: turn.get(key) for ours, key in _FIELDS.items()} | {"causes": causes})
