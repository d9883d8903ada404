"""Emotion-cause classification (section 4.6). Tuning and the graph stage both end in these."""

import torch
from torch import Tensor, nn

from m3hg.conversation import EMOTIONS
from m3hg.model.batch import Logits, Turns
from m3hg.model.segments import UNKNOWN

MAX_DISTANCE = 12
POSITION_WIDTH = 50


class DistanceEmbedding(nn.Module):
    """A learned vector for each distance between two turns."""

    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(2 * MAX_DISTANCE + 1, POSITION_WIDTH))

    def vectors(self) -> Tensor:
        return self.table

    def forward(self, distance: Tensor) -> Tensor:
        rows = distance.clamp(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
        return nn.functional.embedding(rows, self.vectors())


class RelativePositionEncoding(DistanceEmbedding):
    """RPE: each distance's vector is smoothed over its neighbours' by an RBF kernel."""

    def vectors(self) -> Tensor:
        distances = torch.arange(len(self.table), device=self.table.device).float()
        return torch.softmax(-((distances[:, None] - distances) ** 2), dim=1) @ self.table


class PairMLP(nn.Module):
    """Eq. 9. A linear layer on `Z^e || Z^c || RPE` is a sum of three, taken once for each turn.

    `interactions` adds the two nodes' product and whether one person speaks both turns.
    """

    def __init__(self, width: int, hidden: int, dropout: float, interactions: bool) -> None:
        super().__init__()
        self.emotion = nn.Linear(width, hidden)
        self.cause = nn.Linear(width, hidden)
        self.position = nn.Sequential(RelativePositionEncoding(), nn.Linear(POSITION_WIDTH, hidden))
        self.interactions = interactions
        if interactions:
            self.product = nn.Linear(hidden, hidden)
            self.speaker = nn.Embedding(3, hidden)  # different, same, unknown
            nn.init.normal_(self.speaker.weight, std=0.3)
        self.output = nn.Sequential(nn.GELU(), nn.Dropout(dropout), nn.Linear(hidden, 1))

    def forward(self, z_emotion: Tensor, z_cause: Tensor, turns: Turns) -> Tensor:
        i, j = turns.pairs
        emotion = self.emotion(z_emotion).index_select(0, i)  # [P, hidden]
        cause = self.cause(z_cause).index_select(0, j)
        hidden = emotion + cause + self.position(i - j)
        if self.interactions:
            first, second = turns.speakers[i], turns.speakers[j]
            unknown = (first == UNKNOWN) | (second == UNKNOWN)
            relation = torch.where(unknown, 2, (first == second).long())
            hidden = hidden + self.product(emotion * cause) + self.speaker(relation)
        return self.output(hidden).squeeze(-1)


class Heads(nn.Module):
    """The Emotion MLP, the Cause MLP and the pair MLP."""

    def __init__(self, width: int, hidden: int, dropout: float, interactions: bool = True) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.emotion = mlp(width, hidden, len(EMOTIONS), dropout)
        self.cause = mlp(width, hidden, 1, dropout)
        self.pair = PairMLP(width, hidden, dropout, interactions)

    def forward(self, z_emotion: Tensor, z_cause: Tensor, turns: Turns) -> Logits:
        z_emotion, z_cause = self.dropout(z_emotion), self.dropout(z_cause)
        return Logits(
            self.emotion(z_emotion).float(),
            self.cause(z_cause).squeeze(-1).float(),
            self.pair(z_emotion, z_cause, turns).float(),
        )


class Standardise(nn.Module):
    """Zero mean and unit variance for each feature, by the training data's statistics."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("deviation", torch.ones(width))

    def measure(self, rows: Tensor) -> None:
        deviation = rows.float().std(dim=0, correction=0)
        self.mean.copy_(rows.float().mean(dim=0))
        # A feature that hardly varied in training must not explode on other data.
        self.deviation.copy_(deviation.clamp(min=0.1 * float(deviation.mean()) + 1e-3))

    def z_scores(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) / self.deviation

    forward = z_scores


class TuningHeads(nn.Module):
    """Small heads on the text encoder's last layer, trained with its adapter."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.standardise = Standardise(width)
        self.heads = Heads(width, hidden=128, dropout=0.1)

    def forward(self, text: Tensor, turns: Turns) -> Logits:
        z = self.standardise(text[:, -self.width :])
        return self.heads(z, z, turns)


def mlp(width: int, hidden: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(width, hidden), nn.GELU(), nn.Dropout(dropout), nn.Linear(hidden, outputs)
    )
