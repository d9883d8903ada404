"""M³HG's heads on each turn's features, with no context or graph: what the graph has to beat."""

from m3hg.model.base import Network, TurnVectors
from m3hg.model.batch import Inputs, Logits, Turns
from m3hg.model.config import FitConfig
from m3hg.model.heads import Heads


class MLP(Network):
    def __init__(self, config: FitConfig, features: dict[str, int]) -> None:
        super().__init__(config, features)
        self.vectors = TurnVectors(config, features)
        self.heads = Heads(config.width, config.width, config.dropout, config.pair_interactions)

    def forward(self, inputs: Inputs, turns: Turns) -> Logits:
        x = self.vectors(inputs)
        return self.heads(x, x, turns)
