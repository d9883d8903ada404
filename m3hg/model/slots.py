"""The index tensors with which `fusion.py` treats all meta-paths at once."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from m3hg.model.graph import META_PATHS, SENDERS, Graph


@dataclass
class Slots:
    """A graph's edges into the nodes from `first` on, grouped into slots and sorted by target.

    A slot is the paper's N_i^phi: the neighbours of node i along meta-path phi. Attention over one
    neighbour returns that neighbour, so only slots with several keep their edges, which is faster.
    """

    graph: Graph
    first: int
    attended: int  # how many slots have several neighbours
    target: Tensor  # [slots]: i, counting from `first`
    path: Tensor  # [slots]: phi, as an index into META_PATHS
    row: Tensor  # [slots]: its row in the table of all senders, then all attended slots
    starts: Tensor  # [nodes from `first` on]: each one's first slot
    edges: Tensor  # [2, E]: neighbour j, attended slot
    edge_target: Tensor  # [E]: i
    edge_path: Tensor  # [E]: phi

    @classmethod
    def of(cls, graph: Graph, first: int, device: torch.device) -> Slots:
        nodes = max(block.stop for block in graph.blocks.values())
        senders = max(block.stop for kind, block in graph.blocks.items() if kind in SENDERS)
        wanted = graph.target >= first
        j, i, phi = graph.source[wanted], graph.target[wanted], graph.path[wanted]
        _, first_edge, slot, sizes = np.unique(i * len(META_PATHS) + phi, True, True, True)
        attended = sizes > 1
        number = attended.cumsum() - 1  # among the attended slots
        kept = attended[slot]
        arrays = {
            "target": i[first_edge] - first,
            "path": phi[first_edge],
            "row": np.where(attended, senders + number, j[first_edge]),
            "starts": np.searchsorted(i[first_edge], np.arange(first, nodes)),
            "edges": np.stack([j[kept], number[slot[kept]]]),
            "edge_target": i[kept],
            "edge_path": phi[kept],
        }
        tensors = {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
        return cls(graph, first, int(attended.sum()), **tensors)

    def weighted_sums(self, table: Tensor, weights: Tensor) -> Tensor:
        """For each node, the sum over its slots of `weights * table[self.row]`, in one kernel."""
        return F.embedding_bag(self.row, table, self.starts, mode="sum", per_sample_weights=weights)
