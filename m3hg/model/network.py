"""M³HG from top to bottom (Liang et al. 2025, Figure 2)."""

import torch
from torch import Tensor, nn

from m3hg.conversation import MODALITIES
from m3hg.model.base import Network
from m3hg.model.batch import Inputs, Logits, Turns
from m3hg.model.config import FitConfig
from m3hg.model.context import UnimodalEncoder
from m3hg.model.graph import META_PATHS, MetaPath, build_graph
from m3hg.model.heads import Heads
from m3hg.model.slots import Slots
from m3hg.registry import find_fusion


class M3HG(Network):
    def __init__(self, config: FitConfig, features: dict[str, int]) -> None:
        super().__init__(config, features)
        self.encoders = nn.ModuleList(
            UnimodalEncoder(m, features, config) for m in config.modalities
        )
        self.fusion = nn.ModuleList(
            find_fusion(config.fusion)(config) for _ in range(config.layers)
        )
        self.heads = Heads(config.width, config.width, config.dropout, config.pair_interactions)

    def forward(self, inputs: Inputs, turns: Turns) -> Logits:
        return self.explain(inputs, turns)[0]

    def explain(self, inputs: Inputs, turns: Turns) -> tuple[Logits, Tensor]:
        """The logits, and each emotion node's semantic attention to t, a and v: [N, 3]."""
        config, conversation, device = self.config, turns.conversation, turns.speakers.device
        present = torch.stack([inputs.present[m] for m in config.modalities])  # [modalities, N]

        # Section 4.3: unimodal context, [modalities, N, width]
        utterances = torch.stack([encode(inputs, conversation) for encode in self.encoders])

        # Section 4.4: nodes and edges
        belongs = present[:, None] & (conversation == conversation.unique()[:, None])
        conversations = (belongs / belongs.sum(2, keepdim=True).clamp(min=1)) @ utterances
        contexts = [utterances[0]] * 2 if config.context_nodes else []
        x = torch.cat([utterances.flatten(0, 1), conversations.flatten(0, 1), *contexts])
        masks = dict(zip(config.modalities, present.cpu().numpy(), strict=True))
        graph = build_graph(turns.lengths, turns.speakers.cpu().numpy(), masks, config)

        # Section 4.5: fusion. Context nodes hear only their own turn, so they are a hop behind it.
        # A last step for them alone lets the last iteration reach the heads.
        slots = Slots.of(graph, 0, device)
        all_iterations = config.readout or not config.context_nodes
        for layer in self.fusion if all_iterations else self.fusion[:-1]:
            x, _ = layer(x, slots)
        weights = x.new_zeros(len(conversation), len(MODALITIES))
        if config.context_nodes:
            slots = Slots.of(graph, graph.blocks["e"].start, device)
            x, beta = self.fusion[-1](x, slots)
            z_emotion, z_cause = x.chunk(2)
            for column, m in enumerate(MODALITIES):
                on_path = slots.path == META_PATHS.index(MetaPath(m, "emotion_connection", "e"))
                weights[slots.target[on_path], column] = beta.detach()[on_path]
        else:
            even = present / present.sum(0).clamp(min=1)
            utterances = x[: present.numel()].view_as(utterances)
            z_emotion = z_cause = (even[..., None] * utterances).sum(0)
            weights[:, [MODALITIES.index(m) for m in config.modalities]] = even.T

        # Section 4.6: classification
        return self.heads(z_emotion, z_cause, turns), weights
