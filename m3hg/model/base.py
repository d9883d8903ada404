"""What M³HG, the baselines and users' own networks have in common."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from m3hg.conversation import MODALITIES
from m3hg.model.batch import Inputs, Logits, Turns
from m3hg.model.config import FitConfig
from m3hg.model.heads import Standardise


class Network(nn.Module):
    """What `fit` trains. `features` is the width of each modality's cached features."""

    reads: ClassVar[tuple[str, ...]] = MODALITIES  # `config.modalities` holds no others

    def __init__(self, config: FitConfig, features: dict[str, int]) -> None:
        super().__init__()
        self.config = config

    def forward(self, inputs: Inputs, turns: Turns) -> Logits:
        raise NotImplementedError

    def explain(self, inputs: Inputs, turns: Turns) -> tuple[Logits, Tensor | None]:
        """The logits and, if the network can tell, how much each turn drew on t, a, v: [N, 3]."""
        return self(inputs, turns), None


class ReadFeatures(Standardise):
    """One modality's features [N, width], zero where absent. Training measures the statistics."""

    def __init__(self, modality: str, features: dict[str, int]) -> None:
        super().__init__(features[modality])
        self.modality, self.width = modality, features[modality]
        self.turn_dropout = 0.0  # the share of turns that are zero in training too

    def raw(self, inputs: Inputs) -> Tensor:
        return inputs.values[self.modality][:, -self.width :]  # the text's last layer comes last

    def forward(self, inputs: Inputs) -> Tensor:  # type: ignore[override]
        kept = inputs.present[self.modality]
        if self.training and self.turn_dropout:
            kept = kept & (torch.rand(len(kept), device=kept.device) >= self.turn_dropout)
        return self.z_scores(self.raw(inputs)) * kept[:, None]


def feature_readers(network: nn.Module) -> list[ReadFeatures]:
    return [part for part in network.modules() if isinstance(part, ReadFeatures)]


class TurnVectors(nn.Module):
    """All of a turn's features as one vector: [N, config.width]."""

    def __init__(self, config: FitConfig, features: dict[str, int]) -> None:
        super().__init__()
        self.readers = nn.ModuleList(ReadFeatures(m, features) for m in config.modalities)
        self.dropout = nn.Dropout(config.dropout)
        self.project = nn.Linear(sum(features[m] for m in config.modalities), config.width)
        self.norm = nn.LayerNorm(config.width)

    def forward(self, inputs: Inputs) -> Tensor:
        joined = torch.cat([read(inputs) for read in self.readers], dim=1)
        return self.norm(self.project(self.dropout(joined)))
