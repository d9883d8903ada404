"""Reading corpora and transcripts."""

from __future__ import annotations

import json
from pathlib import Path

from m3hg.conversation import SPLITS, Conversation, Triplet, Utterance
from m3hg.datasets.splits import fix_splits, in_split_order
from m3hg.monitor import SILENT, Monitor

SYNONYMS = {"happy": "joy", "sad": "sadness"}


def is_named_corpus(name: str | Path) -> bool:
    return name in ("ecf", "mecad", "semeval", "sample")


def read(
    path: str | Path,
    *,
    media: str | Path | None = None,
    columns: dict[str, str] | None = None,
    offset: float = 0.0,
    monitor: Monitor = SILENT,
) -> list[Conversation]:
    """Read a file in the layout of ECF and MECAD."""
    conversations = []
    for key, (turns,) in json.loads(Path(path).read_bytes()).items():
        series = None if key.isdigit() else key.rpartition("_")[0]
        conversation = Conversation(key if series else int(key), [], [], True, series=series)
        for turn, record in enumerate(turns, 1):
            emotion = SYNONYMS.get(record["emotion"].lower(), record["emotion"].lower())
            conversation.utterances.append(
                Utterance(
                    turn,
                    record["speaker"],
                    record["utterance"],
                    emotion,
                    name=Path(record["video"]).stem,
                    cause_type=record.get("cause_type"),
                    cause_modalities=record.get("cause_modality"),
                )
            )
            for cause in record.get("expanded emotion cause evidence", []):
                conversation.triplets.append(Triplet(turn, cause, emotion))
        conversations.append(conversation)
    return conversations


def load_corpus(
    name_or_path: str | Path,
    *,
    data: str | Path | None = None,
    media: str | Path | None = None,
    columns: dict[str, str] | None = None,
    offset: float = 0.0,
    monitor: Monitor = SILENT,
) -> list[Conversation]:
    """Read a corpus and fix its splits."""
    conversations = []
    for split in SPLITS:
        file = Path(data or name_or_path) / f"{split}_data_pair.json"
        for conversation in read(file) if file.exists() else []:
            conversation.corpus, conversation.split = Path(name_or_path).stem, split
            conversations.append(conversation)
    fix_splits(conversations, str(name_or_path), monitor)
    return in_split_order(conversations)
