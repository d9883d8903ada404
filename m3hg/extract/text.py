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
from m3hg.extract.tokens import MeanPooling, TokenRow, tokenise
from m3hg.model.adapter import Adapter
from m3hg.store.layout import WORDS, first_rows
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
        counts = {"t": [t.turn_count for t in tokens], WORDS: [t.word_count for t in tokens]}
        firsts = {name: first_rows(sizes).tolist() for name, sizes in counts.items()}
        columns = {"t": torch.zeros(sum(counts["t"]), len(self.layers) * width)}
        if words:
            columns[WORDS] = torch.zeros(sum(counts[WORDS]), width, dtype=torch.float16)

        def run(batch: Sequence[tuple[int, TokenRow]]) -> list[tuple[str, Tensor, Tensor]]:
            ids = [row.ids for _, row in batch]
            states = backbone.hidden_states(ids, self.layers)
            pooled = []
            for name, column in columns.items():
                parts = [row.turns if name == "t" else row.words for _, row in batch]
                pool = MeanPooling.joined(parts, map(len, ids), (firsts[name][n] for n, _ in batch))
                groups, sums = pool(states.flatten(1) if name == "t" else states.mean(dim=1))
                pooled.append((name, groups, sums.to(column.dtype).cpu()))
            return pooled

        places = [(number, row) for number, t in enumerate(tokens) for row in t.rows]
        budget = BATCH_TOKENS[backbone.device.type]
        for batch in by_length(places, lambda place: len(place[1].ids), budget):
            for name, groups, sums in halving(run, batch):
                columns[name][groups] += sums
        return {
            name: [matrix.numpy() for matrix in column.split(counts[name])]
            for name, column in columns.items()
        }
