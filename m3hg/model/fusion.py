"""Multi-scale semantic fusion (section 4.5): node attention, semantic attention, PFFN.

It follows HAN (arxiv.org/abs/1903.07293), but weighs meta-paths for each node, never over the
batch, and passes the messages of all meta-paths at once.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from m3hg.model.config import FitConfig
from m3hg.model.geometric import MessagePassing, softmax
from m3hg.model.graph import META_PATHS, SENDERS
from m3hg.model.heads import mlp
from m3hg.model.slots import Slots

SEMANTIC_WIDTH = 64


class NodeAttention(MessagePassing):
    """Attention over the neighbours j of node i along meta-path phi, with several heads:

    Eq. 6   alpha_ij = softmax_j LeakyReLU(a_phi . [H'_i || H'_j])
    Eq. 7   Z_i = ReLU(sum_j alpha_ij H'_j)
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(aggr="sum", node_dim=0)
        self.heads = heads
        # a_phi, as the half that meets H'_i and the half that meets H'_j
        self.a = nn.Parameter(torch.randn(2, len(META_PATHS), heads, width // heads) * width**-0.5)

    def forward(self, h: Tensor, slots: Slots) -> Tensor:
        """From H' [senders, width] to a table of Z, in which `slots.row` finds each slot's."""
        by_head = h.unflatten(1, (self.heads, -1))
        i, j, phi = slots.edge_target, slots.edges[0], slots.edge_path
        # As in GAT, the dot product is the sum of two halves, each computed once for a node.
        a_i, a_j = torch.einsum("nhd,sphd->snph", by_head, self.a).flatten(1, 2)
        paths = len(META_PATHS)
        score = a_i.index_select(0, i * paths + phi) + a_j.index_select(0, j * paths + phi)
        sums = self.propagate(slots.edges, h=by_head, score=score, size=(len(h), slots.attended))
        return torch.cat([h, sums.flatten(1)]).relu_()  # a sole neighbour has alpha = 1

    def message(self, h_j: Tensor, score: Tensor, index: Tensor) -> Tensor:  # type: ignore[override]
        alpha = softmax(F.leaky_relu(score, 0.2), index)  # [E, heads]
        return alpha[..., None] * h_j


class FusionLayer(nn.Module):
    """One iteration. Returns the nodes from `slots.first` on, and each slot's semantic weight."""

    def __init__(self, config: FitConfig) -> None:
        super().__init__()
        width = config.width
        kinds = [kind for kind in SENDERS if kind[-1] in config.modalities]
        self.project = nn.ModuleDict({f"from_{kind}": nn.Linear(width, width) for kind in kinds})
        self.node_attention = NodeAttention(width, config.heads)
        self.semantic_attention = nn.Sequential(
            nn.Linear(width, SEMANTIC_WIDTH), nn.Tanh(), nn.Linear(SEMANTIC_WIDTH, 1, bias=False)
        )
        self.pffn = mlp(width, width, width, dropout=0.0)
        self.dropout = nn.Dropout(config.dropout)
        self.fused_norm, self.output_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x: Tensor, slots: Slots) -> tuple[Tensor, Tensor]:
        fused, beta = self.fuse(x, slots)
        x = self.fused_norm(x[slots.first :] + self.dropout(fused))
        return self.output_norm(x + self.dropout(self.pffn(x))), beta

    def fuse(self, x: Tensor, slots: Slots) -> tuple[Tensor, Tensor]:
        """Each node's Z along its meta-paths, summed with the semantic attention's weights beta."""
        if not len(slots.row):
            return torch.zeros_like(x[slots.first :]), x.new_empty(0)
        blocks = x.split([len(block) for block in slots.graph.blocks.values()])
        h = torch.cat([layer(b) for layer, b in zip(self.project.values(), blocks, strict=False)])
        z = self.node_attention(h, slots)
        beta = softmax(self.semantic_attention(z)[:, 0].index_select(0, slots.row), slots.target)
        return slots.weighted_sums(z, beta), beta
