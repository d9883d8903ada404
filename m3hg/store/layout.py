"""The store's layout, which its shards share. docs/architecture.md describes it.

A *column* is a modality's matrix with a row for each utterance, or `words` with a row for each
word. It is filled by *entries*: runs of rows, each named by a hash of all that it depends on.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from m3hg.conversation import Clip, Conversation, Span, Triplet, Utterance

FORMAT = "m3hg-store"
FORMAT_VERSION = 2
WORDS = "words"
NO_KEY = ""  # an entry that nobody needs to compute, such as a turn with no clip
DTYPES: dict[str, Any] = {"t": np.float16, WORDS: np.float16, "a": np.float32, "v": np.float32}


class Rows(NamedTuple):
    """What an encoder made of a conversation or a clip."""

    values: np.ndarray | None  # [rows, width], or None for a clip that could not be used
    problem: str = ""  # why there are no values or, beside values, a warning
    retry: bool = False  # the problem may be only that the machine was busy


class Entry(NamedTuple):
    """`Rows` under their key."""

    key: str
    values: np.ndarray | None
    problem: str = ""
    retry: bool = False


def first_rows(sizes: Sequence[int]) -> np.ndarray:
    return np.cumsum([0, *sizes])[:-1]


def conversation_to_json(conversation: Conversation) -> str:
    record = vars(conversation) | {
        "utterances": [
            {k: v for k, v in vars(u).items() if v is not None and k != "extra"}
            for u in conversation.utterances
        ],
        "triplets": [vars(triplet) for triplet in conversation.triplets],
    }
    for name in ("file", "problem", "modalities"):  # of a reading or an answer, not of the data
        del record[name]
    return json.dumps(record, default=asdict)


def conversation_from_json(text: str | bytes) -> Conversation:
    record = json.loads(text)
    record["utterances"] = [
        Utterance(**u | {"clip": Clip(**u["clip"]) if "clip" in u else None})
        for u in record["utterances"]
    ]
    record["triplets"] = [
        Triplet(**t | {"span": t["span"] and Span(**t["span"])}) for t in record["triplets"]
    ]
    return Conversation(**record)
