"""The meaning of short texts as vectors, from a sentence encoder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from m3hg.extract.backbone import Backbone
from m3hg.extract.text import BATCH_TOKENS
from m3hg.monitor import Monitor
from m3hg.utils.batching import by_length
from m3hg.utils.printable import printable

MOST_TOKENS = 64  # a reason is told early, if at all


class SentenceEncoder:
    def __init__(self, folder: Path, device: torch.device, monitor: Monitor) -> None:
        self.backbone, self.monitor = Backbone(folder, device), monitor

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """The mean of each text's last hidden states, at unit length."""
        backbone = self.backbone
        readable = [printable(text) for text in texts]  # a tokenizer refuses half a surrogate pair
        rows = backbone.tokenizer(readable, truncation=True, max_length=MOST_TOKENS)["input_ids"]
        vectors, done = torch.zeros(len(rows), backbone.width), 0
        budget = BATCH_TOKENS[backbone.device.type]
        for batch in by_length(range(len(rows)), lambda i: len(rows[i]), budget):
            ids = [torch.tensor(rows[i]) for i in batch]
            states = backbone.hidden_states(ids, [backbone.depth])[:, 0].cpu()
            each = states.split([len(row) for row in ids])
            vectors[batch] = torch.stack([tokens.mean(dim=0) for tokens in each])
            self.monitor.progress("Finding themes", done := done + len(batch), len(rows))
        return torch.nn.functional.normalize(vectors).numpy()
