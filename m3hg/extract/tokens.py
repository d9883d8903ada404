"""A conversation as the text encoder reads it (appendix C.1): `A: words </s> B: words </s>`.

Letters stand for speakers, so the encoder knows who is the same person but learns no name.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from m3hg.conversation import Conversation
from m3hg.model.segments import UNKNOWN, speaker_numbers
from m3hg.utils.windows import Window, overlapping_windows
from m3hg.utils.words import split_words

LETTERS = "ABCDEFGH"
NOBODY = "X"
NO_GROUP = -1


@dataclass
class MeanPooling:
    """How one row's tokens count towards the means of their turns, or of their words."""

    token: Tensor  # positions in the row
    group: Tensor  # counting through the conversation
    share: Tensor  # one over the group's size

    @classmethod
    def joined(cls, parts: Sequence[Self], lengths: Iterable[int], firsts: Iterable[int]) -> Self:
        """That of rows of these `lengths` laid end to end, with groups counting from `firsts`."""
        starts = accumulate(lengths, initial=0)
        return cls(
            torch.cat([part.token + start for part, start in zip(parts, starts, strict=False)]),
            torch.cat([part.group + first for part, first in zip(parts, firsts, strict=True)]),
            torch.cat([part.share for part in parts]),
        )

    def __call__(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The groups, and what `states` [tokens, width] add to the mean of each."""
        groups, member = self.group.unique(return_inverse=True)
        token, share, member = (x.to(states.device) for x in (self.token, self.share, member))
        sums = states.new_zeros(len(groups), states.shape[1])
        return groups, sums.index_add_(0, member, states[token] * share[:, None])


@dataclass
class TokenRow:
    """As many tokens as the encoder reads at once."""

    ids: Tensor
    turns: MeanPooling
    words: MeanPooling


@dataclass
class Tokens:
    """Overlapping rows, so that no word is dropped however long the text."""

    rows: list[TokenRow]
    turn_count: int
    word_count: int

    def __len__(self) -> int:
        return sum(len(row.ids) for row in self.rows)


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
        word += [word_count + place - 1 if place else NO_GROUP for place in places] + [NO_GROUP]
        turn += [index] * (len(places) + 1)
        word_count += len(piece) - 1
    windows = overlapping_windows(len(ids), max_tokens - 1, margin=max_tokens // 8)
    rows = [
        TokenRow(torch.tensor([tokenizer.cls_token_id, *(ids[i] for i in window.seen)]), *poolings)
        for window, *poolings in zip(
            windows, _poolings(turn, windows), _poolings(word, windows), strict=True
        )
    ]
    return Tokens(rows, len(pieces), word_count)


def _poolings(group_of_token: list[int], windows: list[Window]) -> Iterator[MeanPooling]:
    """Each token counts once, in the window that owns it."""
    groups = torch.tensor(group_of_token)
    sizes = groups[groups != NO_GROUP].bincount()
    for seen, owned in windows:
        tokens = torch.arange(owned.start, owned.stop)
        tokens = tokens[groups[tokens] != NO_GROUP]
        after_cls = tokens - seen.start + 1
        yield MeanPooling(after_cls, groups[tokens], 1 / sizes[groups[tokens]])
