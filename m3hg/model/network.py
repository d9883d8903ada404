"""M³HG from top to bottom (Liang et al. 2025, Figure 2)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from m3hg.conversation import MODALITIES
from m3hg.errors import M3hgError
from m3hg.model.batch import Logits, Turns
from m3hg.model.config import FitConfig
from m3hg.model.context import UnimodalEncoder
from m3hg.model.fusion import FusionLayer, Slots
from m3hg.model.graph import META_PATHS, MetaPath, build_graph
from m3hg.model.heads import Heads
from m3hg.registry import FUSION_LAYERS


class Inputs(NamedTuple):
    """Cached features for a batch, by modality."""

    values: dict[str, Tensor]  # [N, features]
    present: dict[str, Tensor]  # [N]


class M3HG(nn.Module):
    def __init__(self, config: FitConfig, features: dict[str, int]) -> None:
        super().__init__()
        layers = {"hgat": FusionLayer, **FUSION_LAYERS}
        if config.fusion not in layers:
            raise M3hgError(
                f"No fusion layer is called {config.fusion!r}. "
                "Call m3hg.register_fusion with that name first."
            )
        self.config = config
        self.encoders = nn.ModuleList(
            UnimodalEncoder(m, features[m], config) for m in config.modalities
        )
        self.fusion = nn.ModuleList(layers[config.fusion](config) for _ in range(config.layers))
        self.heads = Heads(config.width, config.width, config.dropout, config.pair_interactions)

    def forward(self, inputs: Inputs, turns: Turns) -> tuple[Logits, Tensor]:
        """The logits, and how much each emotion node drew on t, a and v: [N, 3]."""
        config, device = self.config, turns.speakers.device
        conversation = torch.repeat_interleave(torch.tensor(turns.lengths, device=device))
        present = torch.stack([inputs.present[m] for m in config.modalities])  # [modalities, N]

        # Section 4.3: unimodal context
        utterances = torch.stack(
            [
                encoder(inputs.values[m], inputs.present[m], conversation)
                for m, encoder in zip(config.modalities, self.encoders, strict=True)
            ]
        )  # [modalities, N, width]

        # Section 4.4: nodes and edges
        member = present[:, None] & (conversation == conversation.unique()[:, None])
        conversations = (member / member.sum(2, keepdim=True).clamp(min=1)) @ utterances
        contexts = [utterances[0]] * 2 if config.context_nodes else []
        x = torch.cat([utterances.flatten(0, 1), conversations.flatten(0, 1), *contexts])
        masks = dict(zip(config.modalities, present.cpu().numpy(), strict=True))
        graph = build_graph(turns.lengths, turns.speakers.cpu().numpy(), masks, config)

        # Section 4.5: fusion. The last layer updates only the nodes that the heads read.
        slots = Slots.of(graph, 0, device)
        for layer in self.fusion[:-1]:
            x, _ = layer(x, slots)
        if config.context_nodes:
            slots = Slots.of(graph, graph.blocks["e"].start, device)
        x, beta = self.fusion[-1](x, slots)

        # Section 4.6: classification
        shares = x.new_zeros(len(conversation), len(MODALITIES))
        if config.context_nodes:
            z_emotion, z_cause = x.chunk(2)
            for column, m in enumerate(MODALITIES):
                heard = slots.path == META_PATHS.index(MetaPath(m, "emotion_connection", "e"))
                shares[slots.target[heard], column] = beta.detach()[heard]
        else:
            even = present / present.sum(0).clamp(min=1)
            z_emotion = z_cause = (even[..., None] * x[: present.numel()].view_as(utterances)).sum(
                0
            )
            shares[:, [MODALITIES.index(m) for m in config.modalities]] = even.T
        return self.heads(z_emotion, z_cause, turns), shares
