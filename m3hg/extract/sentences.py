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


@torch.no_grad()
def embed(texts: Sequence[str], folder: Path, device: torch.device, monitor: Monitor) -> np.ndarray:
    """The mean of each text's last hidden states, at unit length."""
    backbone = Backbone(folder, device)
    readable = [printable(text) for text in texts]  # a tokenizer refuses half a surrogate pair
    rows = backbone.tokenizer(readable, truncation=True, max_length=MOST_TOKENS)["input_ids"]
    vectors, done = torch.zeros(len(rows), backbone.width), 0
    for batch in by_length(range(len(rows)), lambda i: len(rows[i]), BATCH_TOKENS[device.type]):
        states = backbone.hidden_states([torch.tensor(rows[i]) for i in batch], [backbone.depth])
        each = states[:, 0].cpu().split([len(rows[i]) for i in batch])
        vectors[batch] = torch.stack([tokens.mean(dim=0) for tokens in each])
        monitor.progress("Finding themes", done := done + len(batch), len(rows))
    return torch.nn.functional.normalize(vectors).numpy()
