import pytest
import torch
from torch.nn.functional import leaky_relu

from m3hg.model.config import FitConfig
from m3hg.model.fusion import FusionLayer, Slots
from m3hg.model.graph import build_graph

CONFIG = FitConfig(modalities=("t", "a", "v"), width=8, heads=2, k=2)


def plain_loop(layer, x, graph):
    """Eq. 6 and 7 for one node and meta-path at a time, then semantic attention."""
    kind = {node: kind for kind, block in graph.blocks.items() for node in block}

    def projected(node):
        return layer.project[f"from_{kind[node]}"](x[node]).view(CONFIG.heads, -1)

    fused = []
    for i in range(len(x)):
        z = []
        for path in sorted(set(graph.path[graph.target == i])):
            h = [projected(j) for j in graph.source[(graph.target == i) & (graph.path == path)]]
            own = torch.zeros_like(h[0]) if kind[i] in ("e", "c") else projected(i)
            a = torch.cat(list(layer.node_attention.a[:, path]), dim=1)
            scores = [leaky_relu((a * torch.cat([own, h_j], dim=1)).sum(1), 0.2) for h_j in h]
            alpha = torch.stack(scores).softmax(dim=0)
            z.append((alpha[..., None] * torch.stack(h)).sum(0).relu().flatten())
        z = torch.stack(z) if z else torch.zeros(1, CONFIG.width)
        fused.append((layer.semantic_attention(z).softmax(dim=0) * z).sum(0))
    return torch.stack(fused)


@pytest.mark.parametrize(("seed", "lengths"), [(0, [1]), (1, [6, 2]), (2, [3, 1, 7])])
def test_fusion_and_its_gradient_equal_a_plain_loop(random_batch, seed, lengths):
    inputs, turns = random_batch(seed, lengths)
    present = {m: mask.numpy() for m, mask in inputs.present.items()}
    graph = build_graph(lengths, turns.speakers.numpy(), present, CONFIG)
    torch.manual_seed(seed)
    layer = FusionLayer(CONFIG)
    x = torch.randn(graph.blocks["c"].stop, CONFIG.width, requires_grad=True)
    expected = plain_loop(layer, x, graph)
    for first in (graph.blocks["e"].start, 0):
        fused, _ = layer.fuse(x, Slots.of(graph, first, x.device))
        torch.testing.assert_close(fused, expected[first:])
    ours, plain = (torch.autograd.grad(y.square().sum(), x)[0] for y in (fused, expected))
    torch.testing.assert_close(ours, plain)
