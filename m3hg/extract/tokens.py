"""A conversation as the text encoder reads it (appendix C.1): `A: words </s> B: words </s>`.

Letters stand for speakers, so the encoder knows who is the same person but learns no name.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from m3hg.conversation import Conversation
from m3hg.model.segments import UNKNOWN, speaker_numbers
from m3hg.utils.windows import overlapping_windows
from m3hg.utils.words import split_words

LETTERS = "ABCDEFGH"
NOBODY = "X"
NO_WORD = -1


@dataclass
class Tokens:
    """Overlapping rows of token ids, so that no word is dropped however long the text."""

    rows: list[Tensor]
    owned: Tensor  # [tokens of all rows], true once for each token of the conversation
    turn: Tensor  # [owned tokens], counting from 0
    word: Tensor  # [owned tokens], counting through the conversation, or NO_WORD
    turn_count: int
    word_count: int

    def __len__(self) -> int:
        return len(self.owned)


def speaker_letters(conversation: Conversation) -> list[str]:
    """A letter for each turn. In a crowd, a newcomer takes the letter unused for longest."""
    recent: dict[int, str] = {}
    letters = []
    for speaker in speaker_numbers(conversation).tolist():
        if speaker in recent:
            recent[speaker] = recent.pop(speaker)
        elif speaker != UNKNOWN:
            crowded = len(recent) == len(LETTERS)
            recent[speaker] = recent.pop(next(iter(recent))) if crowded else LETTERS[len(recent)]
        letters.append(recent.get(speaker, NOBODY))
    return letters


def tokenise(conversation: Conversation, tokenizer: Any, max_tokens: int) -> Tokens:
    spellings = [[w.spelling for w in split_words(u.text)] for u in conversation.utterances]
    pieces = [
        [f"{letter}:", *words]
        for letter, words in zip(speaker_letters(conversation), spellings, strict=True)
    ]
    encoded = tokenizer(
        ["".join(piece) for piece in pieces],
        add_special_tokens=False,
        split_special_tokens=True,  # a typed "</s>" is text
        return_offsets_mapping=True,
        verbose=False,
    )
    ids, turn, word = [], [], []
    word_count = 0
    for index, piece in enumerate(pieces):
        token_ends = [end for _, end in encoded["offset_mapping"][index]]
        places = np.searchsorted(np.cumsum([len(p) for p in piece]), token_ends).tolist()
        ids += [*encoded["input_ids"][index], tokenizer.sep_token_id]
        word += [word_count + place - 1 if place else NO_WORD for place in places] + [NO_WORD]
        turn += [index] * (len(places) + 1)
        word_count += len(piece) - 1
    rows, owned = [], []
    for window in overlapping_windows(len(ids), max_tokens - 1, margin=max_tokens // 8):
        rows.append(torch.tensor([tokenizer.cls_token_id, *(ids[i] for i in window.seen)]))
        owned += [False, *(i in window.owned for i in window.seen)]
    return Tokens(
        rows, torch.tensor(owned), torch.tensor(turn), torch.tensor(word), len(pieces), word_count
    )


def mean_by(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """The mean of `values` [n, width] in each of `count` groups; zeros for an empty group."""
    groups = groups.to(values.device)
    totals = values.new_zeros(count, values.shape[1]).index_add(0, groups, values)
    return totals / groups.bincount(minlength=count).clamp(min=1)[:, None]


def pool_turns(states: Tensor, tokens: Tokens) -> Tensor:
    """E^t [turns, taps x width] from the states [tokens of all rows, taps, width]."""
    return mean_by(states[tokens.owned].flatten(1), tokens.turn, tokens.turn_count)


def pool_words(states: Tensor, tokens: Tokens) -> Tensor:
    """[words, width], the taps averaged, for the span head."""
    real = tokens.word != NO_WORD
    return mean_by(states[tokens.owned][real].mean(dim=1), tokens.word[real], tokens.word_count)
