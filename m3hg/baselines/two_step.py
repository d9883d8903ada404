"""MC-ECPE-2steps (Wang et al. 2023, arxiv.org/abs/2110.08020) on cached features."""

import torch
from torch import nn

from m3hg.conversation import EMOTIONS
from m3hg.model.base import Network, ReadFeatures
from m3hg.model.batch import REJECTED_LOGIT, Inputs, Logits, Turns
from m3hg.model.config import FitConfig
from m3hg.model.context import BiLSTM
from m3hg.model.heads import POSITION_WIDTH, DistanceEmbedding

WIDTH = 200  # of each modality
DROPOUT = 0.5


class JoinedFeatures(nn.ModuleList):
    def __init__(self, config: FitConfig, features: dict[str, int]) -> None:
        super().__init__(
            nn.Sequential(
                ReadFeatures(m, features),
                nn.Dropout(DROPOUT),
                nn.Linear(features[m], WIDTH),
                nn.LayerNorm(WIDTH),
                nn.ReLU(),
            )
            for m in config.modalities
        )

    def forward(self, inputs: Inputs) -> torch.Tensor:
        return torch.cat([encode(inputs) for encode in self], dim=1)


class TwoStep(Network):
    """The steps share no weight and no gradient, so one loop trains them apart."""

    def __init__(self, config: FitConfig, features: dict[str, int]) -> None:
        super().__init__(config, features)
        width = WIDTH * len(config.modalities)
        self.first_features = JoinedFeatures(config, features)
        self.emotion_lstm, self.cause_lstm = (BiLSTM(width, config.dropout) for _ in range(2))
        self.emotion, self.cause = (
            nn.Linear(BiLSTM.width, len(EMOTIONS)),
            nn.Linear(BiLSTM.width, 1),
        )
        self.second_features = JoinedFeatures(config, features)
        self.distance = DistanceEmbedding()
        self.category = nn.Embedding(len(EMOTIONS), POSITION_WIDTH)
        self.pair = nn.Linear(2 * width + 2 * POSITION_WIDTH, 1)

    def forward(self, inputs: Inputs, turns: Turns) -> Logits:
        # Step 1: emotion turns and cause turns
        x, padding = self.first_features(inputs), turns.padding_mask
        emotion = self.emotion(self.emotion_lstm(x, padding))
        cause = self.cause(self.cause_lstm(x, padding))[:, 0]

        # Step 2: classify the pairs of a predicted emotion turn and a predicted cause turn
        x, (i, j) = self.second_features(inputs), turns.pairs
        predicted = emotion.argmax(dim=1)[i]
        parts = x.index_select(0, i), x.index_select(0, j), self.distance(i - j)
        pair = self.pair(torch.cat([*parts, self.category(predicted)], dim=1))[:, 0]
        candidate = (predicted > 0) & (cause[j] > 0)
        return Logits(emotion, cause, pair.masked_fill(~candidate, REJECTED_LOGIT))
