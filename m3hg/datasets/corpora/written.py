"""Dialogues written for this project by a language model, and model-labelled.

Each TOML file has a table for each split. A neutral turn is [speaker, text]. Any other adds its
emotion and its causes, as { turn = "the words that are the cause" }. Empty words mark no span.
"""

import tomllib
from pathlib import Path
from typing import Any

from m3hg.conversation import NEUTRAL, Conversation, Span, Triplet, Utterance

FOLDER = Path(__file__).with_name("dialogues")


def load(name: str) -> list[Conversation]:
    """The conversations in `name`.toml."""
    splits = tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    return [
        Conversation(id_, *_labelled(turns), causes_labelled=True, corpus=name, split=split)
        for split, dialogues in splits.items()
        for id_, turns in dialogues.items()
    ]


def _labelled(turns: list[list[Any]]) -> tuple[list[Utterance], list[Triplet]]:
    utterances, triplets = [], []
    for turn, (speaker, text, *labels) in enumerate(turns, 1):
        emotion, causes = labels or (NEUTRAL, {})
        utterances.append(Utterance(turn, speaker, text, emotion))
        for cause, words in causes.items():
            start = turns[int(cause) - 1][1].index(words)
            span = Span(start, start + len(words), words) if words else None
            triplets.append(Triplet(turn, int(cause), emotion, span=span))
    return utterances, triplets
