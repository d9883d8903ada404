"""ECPE-2D (Ding, Xia and Yu 2020, aclanthology.org/2020.acl-main.288) on cached turn vectors."""

import torch
from torch import Tensor, nn

from m3hg.conversation import EMOTIONS
from m3hg.model.base import Network, TurnVectors
from m3hg.model.batch import Inputs, Logits, Turns, pad
from m3hg.model.config import FitConfig
from m3hg.model.context import BiLSTM
from m3hg.model.heads import POSITION_WIDTH, DistanceEmbedding

PAIR_WIDTH = 30
LAYERS = 2


class CrossRoadLayer(nn.Module):
    """A transformer layer in which each pair attends along its row and along its column."""

    def __init__(self) -> None:
        super().__init__()
        self.rows, self.columns = (
            nn.MultiheadAttention(PAIR_WIDTH, 1, batch_first=True) for _ in range(2)
        )
        self.ffn = nn.Sequential(
            nn.Linear(PAIR_WIDTH, PAIR_WIDTH), nn.ReLU(), nn.Linear(PAIR_WIDTH, PAIR_WIDTH)
        )
        self.first_norm, self.second_norm = nn.LayerNorm(PAIR_WIDTH), nn.LayerNorm(PAIR_WIDTH)

    def forward(self, matrix: Tensor, padding: Tensor) -> Tensor:
        """`matrix` is [conversations, emotion turn, cause turn, PAIR_WIDTH]."""
        mask = padding.repeat_interleave(padding.shape[1], dim=0)

        def attend(attention: nn.Module, lines: Tensor) -> Tensor:
            flat = lines.flatten(0, 1)
            return attention(flat, flat, flat, mask, need_weights=False)[0].view_as(lines)

        along_columns = attend(self.columns, matrix.transpose(1, 2)).transpose(1, 2)
        matrix = self.first_norm(matrix + (attend(self.rows, matrix) + along_columns) / 2)
        return self.second_norm(matrix + self.ffn(matrix))


class ECPE2D(Network):
    reads = ("t",)

    def __init__(self, config: FitConfig, features: dict[str, int]) -> None:
        super().__init__(config, features)
        self.vectors = TurnVectors(config, features)
        self.emotion_lstm = BiLSTM(config.width, config.dropout)
        self.cause_lstm = BiLSTM(config.width + len(EMOTIONS), config.dropout)
        self.emotion, self.cause = (
            nn.Linear(BiLSTM.width, len(EMOTIONS)),
            nn.Linear(BiLSTM.width, 1),
        )
        # One linear layer on a pair's concatenated parts, as a sum over the parts
        self.from_emotion = nn.Linear(BiLSTM.width + len(EMOTIONS), PAIR_WIDTH)
        self.from_cause = nn.Linear(BiLSTM.width + 1, PAIR_WIDTH)
        self.from_distance = nn.Sequential(
            DistanceEmbedding(), nn.Linear(POSITION_WIDTH, PAIR_WIDTH)
        )
        self.transformer = nn.ModuleList(CrossRoadLayer() for _ in range(LAYERS))
        self.pair = nn.Linear(PAIR_WIDTH, 1)

    def forward(self, inputs: Inputs, turns: Turns) -> Logits:
        x, padding = self.vectors(inputs), turns.padding_mask
        h_emotion = self.emotion_lstm(x, padding)
        emotion = self.emotion(h_emotion)
        h_cause = self.cause_lstm(torch.cat([x, emotion.softmax(1)], dim=1), padding)
        cause = self.cause(h_cause)

        # The whole matrix, although `turns.pairs` may ask for only some of its rows
        rows = self.from_emotion(torch.cat([h_emotion, emotion.softmax(1)], dim=1))
        columns = self.from_cause(torch.cat([h_cause, cause.sigmoid()], dim=1))
        places = torch.arange(padding.shape[1], device=x.device)
        distances = self.from_distance(places[:, None] - places)
        matrix = (
            pad(rows, padding)[:, :, None] + pad(columns, padding)[:, None] + distances
        ).relu()
        for layer in self.transformer:
            matrix = layer(matrix, padding)
        conversation, place = (~padding).nonzero().T
        i, j = turns.pairs
        pair = self.pair(matrix)[conversation[i], place[i], place[j], 0]
        return Logits(emotion, cause[:, 0], pair)
