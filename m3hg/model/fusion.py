"""Multi-scale semantic fusion (section 4.5): node attention, semantic attention, PFFN.

It follows HAN (arxiv.org/abs/1903.07293), but weighs meta-paths for each node, never over the
batch, and treats all meta-paths at once. A *slot* is one node's neighbourhood along one meta-path.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from m3hg.conversation import MODALITIES
from m3hg.model.config import FitConfig
from m3hg.model.geometric import EdgeIndex, MessagePassing, softmax
from m3hg.model.graph import META_PATHS, Graph
from m3hg.model.heads import mlp

SEMANTIC_WIDTH = 64
SENDERS = [*MODALITIES, *(f"d{m}" for m in MODALITIES)]  # context nodes only receive


@dataclass
class Slots:
    """A graph's edges into the nodes from `first` on, sorted into slots.

    Attention over one neighbour is that neighbour, so only crowded slots have edges here.
    """

    graph: Graph
    first: int
    edges: EdgeIndex  # [2, E]: source node, crowded slot
    edge_target: Tensor  # [E]
    edge_path: Tensor  # [E]
    crowded_starts: Tensor  # [crowded slots], into the edges
    row: Tensor  # [slots], into the senders followed by the crowded slots
    target: Tensor  # [slots], counting from `first`
    path: Tensor  # [slots]
    target_starts: Tensor  # [nodes from `first` on], into the slots

    @classmethod
    def of(cls, graph: Graph, first: int, device: torch.device) -> "Slots":
        nodes = max(block.stop for block in graph.blocks.values())
        senders = max(block.stop for kind, block in graph.blocks.items() if kind in SENDERS)
        key = graph.target * len(META_PATHS) + graph.path
        order = np.argsort(key, kind="stable")
        order = order[graph.target[order] >= first]
        _, starts, sizes = np.unique(key[order], return_index=True, return_counts=True)
        leaders, crowded = order[starts], sizes > 1
        kept = order[np.repeat(crowded, sizes)]
        counts = sizes[crowded]
        target = graph.target[leaders] - first
        edges, *rest = (
            torch.from_numpy(array).to(device)
            for array in (
                np.stack([graph.source[kept], np.repeat(np.arange(len(counts)), counts)]),
                graph.target[kept],
                graph.path[kept],
                counts.cumsum() - counts,
                np.where(crowded, senders + crowded.cumsum() - 1, graph.source[leaders]),
                target,
                graph.path[leaders],
                np.searchsorted(target, np.arange(nodes - first)),
            )
        )
        index = EdgeIndex(edges, sparse_size=(senders, len(counts)), sort_order="col")
        return cls(graph, first, index, *rest)


class NodeAttention(MessagePassing):
    """Eq. 6 and 7 for every crowded slot, before the last activation."""

    SUPPORTS_FUSED_EDGE_INDEX = True  # type: ignore[misc]

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(aggr="sum", node_dim=0)
        self.heads = heads
        # a_phi, as the half that meets H'_i and the half that meets H'_j
        self.a = nn.Parameter(torch.randn(2, len(META_PATHS), heads, width // heads) * width**-0.5)

    def forward(self, h: Tensor, slots: Slots) -> Tensor:
        source, slot = slots.edges.as_tensor()
        by_head = h.unflatten(1, (self.heads, -1))  # [senders, heads, width / heads]
        halves = torch.einsum("nhd,sphd->snph", by_head, self.a).flatten(1, 2)
        own = halves[0].index_select(0, slots.edge_target * len(META_PATHS) + slots.edge_path)
        scores = own + halves[1].index_select(0, source * len(META_PATHS) + slots.edge_path)
        alpha = softmax(F.leaky_relu(scores, 0.2), slot, num_nodes=len(slots.crowded_starts))
        # propagate_type: (h: Tensor, alpha: Tensor, starts: Tensor)
        return self.propagate(slots.edges, h=by_head, alpha=alpha, starts=slots.crowded_starts)

    def message_and_aggregate(  # type: ignore[override]
        self, edge_index: EdgeIndex, h: Tensor, alpha: Tensor, starts: Tensor
    ) -> Tensor:
        # One weighted bag for each head and slot, so no [edges, width] tensor is ever made.
        head = torch.arange(self.heads, device=h.device)[:, None]
        bags = weighted_sums(
            h.flatten(0, 1),
            rows=(edge_index.as_tensor()[0] * self.heads + head).flatten(),
            weights=alpha.T.flatten(),
            starts=(starts + head * len(alpha)).flatten(),
        )
        return bags.unflatten(0, (self.heads, -1)).transpose(0, 1).flatten(1)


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
        if not len(slots.row):
            return torch.zeros_like(x[slots.first :]), x.new_empty(0)
        blocks = x.split([len(block) for block in slots.graph.blocks.values()])
        h = torch.cat([layer(b) for layer, b in zip(self.project.values(), blocks, strict=False)])
        if len(slots.crowded_starts):
            h = torch.cat([h, self.node_attention(h, slots)])
        z = F.relu(h)  # Eq. 7
        scores = self.semantic_attention(z).squeeze(1).index_select(0, slots.row)
        beta = softmax(scores, slots.target, num_nodes=len(slots.target_starts))
        return weighted_sums(z, slots.row, beta, slots.target_starts), beta


def weighted_sums(table: Tensor, rows: Tensor, weights: Tensor, starts: Tensor) -> Tensor:
    """Sums of `table[rows] * weights` over the runs that begin at `starts`."""
    return F.embedding_bag(rows, table, starts, mode="sum", per_sample_weights=weights)
