"""MELD (Poria et al. 2019, github.com/declare-lab/MELD): how its clips are named.

Each split has a folder of clips such as `dia3_utt0.mp4`, numbered from 0 again in each.
We tell them apart as ECF's published map does: `dev_dia3_utt0`.
"""

import re

from m3hg.conversation import Conversation

CLIP_NAME = re.compile(r"dia\d+_utt\d+")


def qualified(name: str, split: str | None) -> str:
    """A clip's name with its split, where that is known."""
    return f"{'dev' if split == 'valid' else split}_{name}" if split else name


def unqualified(name: str) -> str:
    """A clip's name without its split. Other corpora's names stay as they are."""
    rest = name.partition("_")[2]
    return rest if CLIP_NAME.fullmatch(rest) else name


def name_turns(conversations: list[Conversation], split: str | None) -> None:
    """Name each turn of a MELD table as its clip is named."""
    for conversation in conversations:
        for u in conversation.utterances:
            name = f"dia{conversation.id}_utt{u.source_number}"
            u.name = qualified(name, conversation.split or split)
