"""Text features (Eq. 11): each turn's mean token, read with the whole conversation around it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from m3hg.conversation import Conversation
from m3hg.extract.backbone import Backbone
from m3hg.extract.int8 import quantise
from m3hg.extract.request import HIDDEN_LAYERS
from m3hg.extract.tokens import TokenRow, tokenise
from m3hg.model.adapter import Adapter
from m3hg.store.layout import WORDS
from m3hg.utils.batching import by_length
from m3hg.utils.hardware import halving

BATCH_TOKENS = {"cpu": 768, "cuda": 32768}


class TextEncoder:
    """Three evenly spaced hidden layers side by side, the highest last."""

    def __init__(
        self, folder: Path, device: torch.device, adapter: Adapter | None = None, int8: bool = False
    ) -> None:
        self.backbone = Backbone(folder, device)
        top = self.backbone.depth
        if adapter:
            top = adapter.top
            self.backbone.adapt(adapter.frozen, adapter.top, adapter.rank)
            self.backbone.adapter.load_state_dict(adapter.updates)
            self.backbone.merge_adapter()
        gap = max(1, self.backbone.depth // 6)
        self.layers = [max(1, top - gap * below) for below in reversed(range(HIDDEN_LAYERS))]
        if int8:
            quantise(self.backbone, top)

    @torch.no_grad()
    def encode(
        self, conversations: Sequence[Conversation], words: bool
    ) -> dict[str, list[np.ndarray]]:
        """For each conversation, a matrix of its turns and, if asked, one of its words.

        Each batch is pooled as it comes, so no more than a batch of token states is ever held.
        """
        backbone, width = self.backbone, self.backbone.width
        tokens = [tokenise(c, backbone.tokenizer, backbone.max_tokens) for c in conversations]
        by_turn = [torch.zeros(t.turn_count, len(self.layers) * width) for t in tokens]
        by_word = [torch.zeros(t.word_count * words, width, dtype=torch.float16) for t in tokens]
        places = [(number, row) for number, t in enumerate(tokens) for row in t.rows]

        def run(batch: Sequence[tuple[int, TokenRow]]) -> list[Tensor]:
            states = backbone.hidden_states([row.ids for _, row in batch], self.layers)
            return list(states.cpu().split([len(row.ids) for _, row in batch]))

        budget = BATCH_TOKENS[backbone.device.type]
        for batch in by_length(places, lambda place: len(place[1].ids), budget):
            for (number, row), states in zip(batch, halving(run, batch), strict=True):
                row.turns.add(states.flatten(1), into=by_turn[number])
                if words:
                    row.words.add(states.mean(dim=1), into=by_word[number])
        columns = {"t": by_turn, WORDS: by_word} if words else {"t": by_turn}
        return {name: [matrix.numpy() for matrix in found] for name, found in columns.items()}
