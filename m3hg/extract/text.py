"""Text features (Eq. 11): each turn's mean token, read with the whole conversation around it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from m3hg.conversation import Conversation
from m3hg.extract.backbone import Backbone
from m3hg.extract.settings import HIDDEN_LAYERS
from m3hg.extract.tokens import pool_turns, pool_words, tokenise
from m3hg.model.adapter import Adapter
from m3hg.store.layout import WORDS
from m3hg.utils.batching import by_length
from m3hg.utils.hardware import halving

BATCH_TOKENS = {"cpu": 768, "cuda": 32768}


class TextEncoder:
    """Three evenly spaced upper layers side by side, the highest last."""

    def __init__(self, folder: Path, device: torch.device, adapter: Adapter | None = None) -> None:
        self.backbone = Backbone(folder, device)
        top = self.backbone.depth
        if adapter:
            top = adapter.top
            self.backbone.adapt(adapter.frozen, adapter.top, adapter.rank)
            self.backbone.adapter.load_state_dict(adapter.updates)
            self.backbone.merge_adapter()
        gap = max(1, self.backbone.depth // 6)
        self.taps = [max(1, top - gap * below) for below in reversed(range(HIDDEN_LAYERS))]

    def encode(
        self, conversations: Sequence[Conversation], words: bool
    ) -> dict[str, list[np.ndarray]]:
        """For each conversation, a matrix of its turns and, if asked, one of its words."""
        backbone = self.backbone
        tokens = [tokenise(c, backbone.tokenizer, backbone.max_tokens) for c in conversations]
        found = dict(row_states(backbone, [row for t in tokens for row in t.rows], self.taps))
        rows = (found.pop(index) for index in range(len(found)))
        poolings = {"t": pool_turns, WORDS: pool_words} if words else {"t": pool_turns}
        features: dict[str, list[np.ndarray]] = {column: [] for column in poolings}
        for one in tokens:
            states = torch.cat([next(rows) for _ in one.rows])
            for column, pool in poolings.items():
                features[column].append(pool(states, one).cpu().numpy())
        return features


@torch.no_grad()
def row_states(
    backbone: Backbone, rows: Sequence[Tensor], taps: Sequence[int]
) -> Iterator[tuple[int, Tensor]]:
    """Each row's index and states [tokens, taps, width], in batches of like length."""

    def run(indices: Sequence[int]) -> list[Tensor]:
        states = backbone.states([rows[i] for i in indices], taps)
        return list(states.split([len(rows[i]) for i in indices]))

    budget = BATCH_TOKENS[backbone.device.type]
    for batch in by_length(range(len(rows)), lambda i: len(rows[i]), budget):
        yield from zip(batch, halving(run, batch), strict=True)
