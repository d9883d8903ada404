"""RankCP (Wei, Zhao and Mao 2020, aclanthology.org/2020.acl-main.289) on cached turn vectors."""

import torch
from torch import nn
from torch.nn import functional as F

from m3hg.conversation import EMOTIONS
from m3hg.model.base import Network, TurnVectors
from m3hg.model.batch import REJECTED_LOGIT, Inputs, Logits, Turns
from m3hg.model.config import FitConfig
from m3hg.model.geometric import GATConv
from m3hg.model.heads import MAX_DISTANCE, POSITION_WIDTH, RelativePositionEncoding


class RankCP(Network):
    reads = ("t",)

    def __init__(self, config: FitConfig, features: dict[str, int]) -> None:
        super().__init__(config, features)
        width, heads = config.width, config.heads
        self.vectors = TurnVectors(config, features)
        self.attention = GATConv(width, width // heads, heads, add_self_loops=False)
        self.gate = nn.Linear(width, width)
        self.dropout = nn.Dropout(config.dropout)
        self.emotion, self.cause = nn.Linear(width, len(EMOTIONS)), nn.Linear(width, 1)
        self.position = RelativePositionEncoding()
        pair = 2 * width + POSITION_WIDTH
        self.rank = nn.Sequential(nn.Linear(pair, pair), nn.ReLU(), nn.Linear(pair, 1))

    def forward(self, inputs: Inputs, turns: Turns) -> Logits:
        x, conversation = self.vectors(inputs), turns.conversation
        fully_connected = (conversation[:, None] == conversation).nonzero().T
        gate = self.gate(x).sigmoid()
        h = self.dropout(gate * F.elu(self.attention(x, fully_connected)) + (1 - gate) * x)
        i, j = turns.pairs
        pairs = torch.cat([h.index_select(0, i), h.index_select(0, j), self.position(i - j)], dim=1)
        ranks = self.rank(pairs)[:, 0].masked_fill((i - j).abs() > MAX_DISTANCE, REJECTED_LOGIT)
        return Logits(self.emotion(h), self.cause(h)[:, 0], ranks)
