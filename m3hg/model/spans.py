"""The span head: it reads word features from the encoder pass that triplets need anyway."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor, nn

from m3hg.conversation import EMOTIONS, Conversation, Span, Triplet
from m3hg.model.batch import IGNORED_LOGIT, pad, padding_mask
from m3hg.model.context import run_packed
from m3hg.model.heads import Standardise, mlp
from m3hg.utils.batching import by_length
from m3hg.utils.words import Word, split_words

WIDTH = 128
LONGEST_SPAN = 96  # words
FARTHEST = 3  # turns; further causes share one distance embedding
BATCH_WORDS = 768
DROPOUT = 0.3


@dataclass
class Question:
    """One triplet whose span is wanted."""

    triplet: Triplet
    text: str  # of the cause turn
    words: list[Word]
    cause_rows: slice  # in the word features
    emotion_rows: slice

    def __len__(self) -> int:
        return len(self.words)

    @property
    def edges(self) -> list[int]:
        """The words that may open or close a span: not punctuation, unless that is all."""
        spoken = [i for i, word in enumerate(self.words) if self.text[word.start].isalnum()]
        return spoken or list(range(len(self.words)))

    @property
    def answer(self) -> tuple[int, int] | None:
        """The first and last word of the labelled span."""
        span = self.triplet.span
        words = self.words
        inside = [
            i
            for i in self.edges
            if span and words[i].start < span.end and span.start < words[i].end
        ]
        return (inside[0], inside[-1]) if inside and inside[-1] - inside[0] < LONGEST_SPAN else None


def questions(labelled: Sequence[Conversation], first_rows: np.ndarray) -> list[Question]:
    """One for each triplet whose cause has words, given each conversation's first word row."""
    found = []
    for conversation, first in zip(labelled, first_rows, strict=True):
        words = [split_words(u.text) for u in conversation.utterances]
        stops = list(accumulate(map(len, words), initial=int(first)))
        found += [
            Question(
                triplet,
                conversation.utterances[triplet.cause_turn - 1].text,
                words[triplet.cause_turn - 1],
                slice(stops[triplet.cause_turn - 1], stops[triplet.cause_turn]),
                slice(stops[triplet.emotion_turn - 1], stops[triplet.emotion_turn]),
            )
            for triplet in conversation.triplets
            if words[triplet.cause_turn - 1]
        ]
    return found


class SpanHead(nn.Module):
    """Scores every span of the cause turn by its first word, its last, and those inside."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.features = features
        self.standardise = Standardise(features)
        self.project = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(features, WIDTH))
        self.emotion = nn.Embedding(len(EMOTIONS), WIDTH)
        self.distance = nn.Embedding(2 * FARTHEST + 1, WIDTH)
        self.place = nn.Embedding(4, WIDTH)  # the turn's first word, its last, both or neither
        for embedding in (self.emotion, self.distance, self.place):
            nn.init.normal_(embedding.weight, std=0.3)
        self.likeness = nn.Linear(WIDTH, WIDTH)
        self.gru = nn.GRU(WIDTH, WIDTH // 2, batch_first=True, bidirectional=True)
        self.output = mlp(WIDTH, WIDTH, 3, DROPOUT)

    def forward(self, batch: Sequence[Question], table: np.ndarray) -> Tensor:
        """Logits [questions, first word, words after it]. `table` has a row for each word."""
        device = self.standardise.mean.device

        def tensor(values: object) -> Tensor:
            return torch.as_tensor(np.asarray(values), device=device)

        def embed(rows: np.ndarray) -> Tensor:
            return self.project(self.standardise(tensor(rows).float()))

        padding = padding_mask(tensor([len(q) for q in batch]))
        allowed, place = np.zeros(padding.shape, dtype=bool), np.zeros(padding.shape, dtype=int)
        for row, edges in enumerate(q.edges for q in batch):
            allowed[row, edges] = True
            place[row, edges[0]] += 1
            place[row, edges[-1]] += 2
        words = pad(embed(np.concatenate([table[q.cause_rows] for q in batch])), padding)
        emotion_words = [table[q.emotion_rows].astype(np.float32) for q in batch]
        emotion_turn = embed(np.stack([rows.sum(0) / max(len(rows), 1) for rows in emotion_words]))
        distance = tensor([q.triplet.emotion_turn - q.triplet.cause_turn for q in batch])
        asked = self.emotion(tensor([EMOTIONS.index(q.triplet.emotion) for q in batch]))
        asked = asked + self.distance(distance.clamp(-FARTHEST, FARTHEST) + FARTHEST)
        x = (
            words
            + asked[:, None]
            + self.place(tensor(place))
            + self.likeness(words * emotion_turn[:, None])
        )
        first, last, inside = self.output(x + run_packed(self.gru, x, padding)).unbind(dim=2)

        so_far = (inside * ~padding).cumsum(dim=1)
        opens = (first + inside - so_far).masked_fill(~tensor(allowed), IGNORED_LOGIT)
        closes = (last + so_far).masked_fill(~tensor(allowed), IGNORED_LOGIT)
        band = min(LONGEST_SPAN, padding.shape[1])
        closes = nn.functional.pad(closes, (0, band - 1), value=IGNORED_LOGIT)
        return opens[:, :, None] + closes.unfold(1, band, 1)

    @torch.no_grad()
    def answers(self, asked: Sequence[Question], table: np.ndarray) -> list[tuple[int, int]]:
        """The likeliest first and last word for each question."""
        found = {}
        for batch in by_length(range(len(asked)), lambda i: len(asked[i]), 4 * BATCH_WORDS):
            logits = self([asked[i] for i in batch], table)
            for index, best in zip(batch, logits.flatten(1).argmax(dim=1).tolist(), strict=True):
                first, more = divmod(best, logits.shape[2])
                found[index] = first, first + more
        return [found[index] for index in range(len(asked))]

    def fill_in(self, asked: Sequence[Question], table: np.ndarray) -> None:
        """Give each question's triplet its span."""
        for question, (first, last) in zip(asked, self.answers(asked, table), strict=True):
            start, end = question.words[first].start, question.words[last].end
            question.triplet.span = Span(start, end, question.text[start:end])
