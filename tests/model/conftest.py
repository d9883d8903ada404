import numpy as np
import pytest
import torch

from m3hg.conversation import Conversation, Utterance
from m3hg.model.batch import Inputs, collate
from m3hg.model.segments import cut_segments


@pytest.fixture
def random_batch():
    """Conversations with random speakers, features of width 6, and some clips missing."""

    def make(seed, lengths):
        random = np.random.default_rng(seed)
        conversations = [
            Conversation(n, [Utterance(t + 1, f"s{random.integers(3)}", "") for t in range(length)])
            for n, length in enumerate(lengths)
        ]
        turns, _ = collate(cut_segments(conversations), torch.device("cpu"))
        count = sum(lengths)
        values = {
            m: torch.tensor(random.normal(size=(count, 6)), dtype=torch.float32) for m in "tav"
        }
        present = {m: torch.tensor((random.random(count) < 0.7) | (m == "t")) for m in "tav"}
        return Inputs(values, present), turns

    return make
