"""Stage 2 as a whole: the network, the members beside it, and the late fusion of their logits."""

from collections.abc import Iterator
from dataclasses import replace

import torch
from torch import Tensor, nn

from m3hg.model.base import Network, ReadFeatures, feature_readers
from m3hg.model.batch import Inputs, Logits, Turns
from m3hg.model.config import FitConfig
from m3hg.model.heads import TuningHeads
from m3hg.model.late_fusion import LateFusion
from m3hg.registry import find_network

NETWORK, TUNING_HEADS, WITHOUT_TEXT = "network", "tuning_heads", "without_text"


class Ensemble(nn.Module):
    def __init__(
        self,
        config: FitConfig,
        features: dict[str, int],
        tuning_heads: TuningHeads | NetworkAsHeads | None,
    ) -> None:
        super().__init__()
        used = config.late_fusion and "t" in config.modalities
        self.tuning_heads = tuning_heads if used else None
        self.text_columns = slice(None)  # those that the network reads
        if used and tuning_heads and config.lower_layers and features["t"] > tuning_heads.width:
            features = features | {"t": features["t"] - tuning_heads.width}
            self.text_columns = slice(features["t"])
        self.network: Network = find_network(config.network)(config, features)
        self.members = [NETWORK]
        if self.tuning_heads is not None:
            self.members.append(TUNING_HEADS)
            for reader in feature_readers(self.network):
                reader.turn_dropout = config.turn_dropout if reader.modality == "t" else 0.0
            # Tuned text fits the training labels so well that the network would ignore audio and
            # video. So it also learns to predict without the text, and runs a second time that way.
            if len(config.modalities) > 1:
                self.members.append(WITHOUT_TEXT)
        self.late_fusion = LateFusion(len(self.members))

    def forward(self, inputs: Inputs, turns: Turns) -> tuple[dict[str, Logits], Tensor | None]:
        """Each member's logits, and the network's modality weights.

        Where a member is absent for a turn, the network's logits take its place.
        """
        logits, modality_weights = self.network.explain(self.for_network(inputs), turns)
        members = {NETWORK: logits}
        for name, own, present in self._other_members(inputs, turns):
            masks = present[:, None], present, present[turns.pairs[0]]
            members[name] = Logits(*map(torch.where, masks, own, logits, strict=True))
        return members, modality_weights

    def for_network(self, inputs: Inputs) -> Inputs:
        values = {m: x[:, self.text_columns] if m == "t" else x for m, x in inputs.values.items()}
        return Inputs(values, inputs.present)

    def _other_members(self, inputs: Inputs, turns: Turns) -> Iterator[tuple[str, Logits, Tensor]]:
        """The name and logits of each, and the turns [N] for which it is present."""
        if self.tuning_heads is not None:
            yield TUNING_HEADS, self.tuning_heads(inputs.values["t"], turns), inputs.present["t"]
        if WITHOUT_TEXT in self.members:
            media = inputs.present | {"t": torch.zeros_like(inputs.present["t"])}
            has_media = torch.stack([*media.values()]).any(dim=0)
            logits = self.network(self.for_network(Inputs(inputs.values, media)), turns)
            yield WITHOUT_TEXT, logits, has_media


class NetworkAsHeads(nn.Module):
    """Any network in the place of `TuningHeads`, to tune the text encoder through it."""

    def __init__(self, width: int, config: FitConfig) -> None:
        super().__init__()
        self.width = width
        config = replace(config, modalities=("t",))
        self.network = find_network(config.network)(config, {"t": width})

    @property
    def standardise(self) -> ReadFeatures:
        return feature_readers(self.network)[0]

    def forward(self, text: Tensor, turns: Turns) -> Logits:
        present = torch.ones(len(text), dtype=torch.bool, device=text.device)
        return self.network(Inputs({"t": text}, {"t": present}), turns)
