"""Schema-Guided booking chats, from github.com/sunnweiwei/user-satisfaction-simulation.

A line is a role, words, an act and ratings of satisfaction, and a blank line ends a chat. There are
no emotion labels: the splits are for a model to label, as examples of calm, businesslike talk.
"""

from dataclasses import replace
from pathlib import Path

from m3hg.conversation import Conversation, Utterance
from m3hg.datasets.transcripts.text_files import read_text
from m3hg.errors import M3hgError
from m3hg.monitor import Monitor

TRAIN_CHATS, VALID_CHATS = 320, 80
_SPEAKERS = {"USER": "Customer", "SYSTEM": "Agent"}
_CLOSING_RATING = "OVERALL"


def load(folder: Path, monitor: Monitor) -> list[Conversation]:
    path = folder / "SGD.txt"
    chats = [chat.strip() for chat in read_text(path).split("\n\n") if chat.strip()]
    return [
        replace(_conversation(chat, n, path), split="train" if n <= TRAIN_CHATS else "valid")
        for n, chat in enumerate(chats[: TRAIN_CHATS + VALID_CHATS], 1)
    ]


def _conversation(chat: str, number: int, path: Path) -> Conversation:
    utterances: list[Utterance] = []
    for line in chat.split("\n"):
        match line.split("\t"):
            case [role, text, *_] if role in _SPEAKERS:
                if text != _CLOSING_RATING:
                    utterances.append(Utterance(len(utterances) + 1, _SPEAKERS[role], text.strip()))
            case _:
                raise M3hgError(
                    f"{path}, chat {number}: a line is not USER's or SYSTEM's. "
                    "Download the file again."
                )
    return Conversation(number, utterances, file=path)
