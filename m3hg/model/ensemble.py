"""Stage 2 as a whole: the graph, the tuning heads beside it, and the blend of their opinions."""

import torch
from torch import Tensor, nn

from m3hg.model.batch import Logits, Turns
from m3hg.model.config import FitConfig
from m3hg.model.heads import TuningHeads
from m3hg.model.late_fusion import LateFusion
from m3hg.model.network import M3HG, Inputs


class Ensemble(nn.Module):
    def __init__(
        self, config: FitConfig, features: dict[str, int], tuning_heads: TuningHeads | None
    ) -> None:
        super().__init__()
        self.network = M3HG(config, features)
        self.tuning_heads = tuning_heads if config.blend and "t" in config.modalities else None
        # Tuned text seems to explain every training label, so the graph would ignore audio and
        # video. It therefore also learns, and gives, an opinion without the text.
        self.listens_alone = self.tuning_heads is not None and len(config.modalities) > 1
        self.blend = LateFusion(1 + (self.tuning_heads is not None) + self.listens_alone)

    def opinions(self, inputs: Inputs, turns: Turns) -> tuple[list[Logits], Tensor]:
        """The graph's logits first, and the modalities' shares in them."""
        logits, shares = self.network(inputs, turns)
        opinions = [logits]
        if self.tuning_heads is not None:
            opinions.append(self.tuning_heads(inputs.values["t"], turns))
        if self.listens_alone:
            no_text = inputs.present | {"t": inputs.present["t"] & False}
            alone, _ = self.network(Inputs(inputs.values, no_text), turns)
            heard = torch.stack([*no_text.values()]).any(dim=0)  # else the full graph stands in
            masks = heard[:, None], heard, heard[turns.pairs[0]]
            opinions.append(Logits(*map(torch.where, masks, alone, logits)))
        return opinions, shares
