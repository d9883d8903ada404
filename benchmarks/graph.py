"""A training step of the fusion layers against stock HANConv, and a whole fit."""

import shutil
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.measure import process, show, timed
from m3hg.conversation import Conversation
from m3hg.extract.run import Request, extract
from m3hg.model.batch import collate
from m3hg.model.config import FitConfig
from m3hg.model.fusion import FusionLayer, Slots
from m3hg.model.graph import META_PATHS, build_graph
from m3hg.model.heads import mlp
from m3hg.model.segments import cut_segments
from m3hg.store import Store


class StockLayer(nn.Module):
    """HANConv in the same residual block. It averages semantic attention over the batch, so it
    computes another function than ours; the tests check ours against a loop over Eq. 6 and 7."""

    def __init__(self, config: FitConfig, kinds: list[str]) -> None:
        from torch_geometric.nn import HANConv  # after m3hg, without which it fails to import

        super().__init__()
        width = config.width
        self.conv = HANConv(width, width, (kinds, [*map(tuple, META_PATHS)]), config.heads)
        self.pffn, self.dropout = mlp(width, width, width, 0.0), nn.Dropout(config.dropout)
        self.first, self.second = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x: dict[str, Tensor], edges: dict) -> dict[str, Tensor]:
        fused = self.conv(x, edges)
        x = {kind: rows for kind, rows in x.items() if fused[kind] is not None}
        nodes = self.first(torch.cat([x[kind] + self.dropout(fused[kind]) for kind in x]))
        nodes = self.second(nodes + self.dropout(self.pffn(nodes)))
        return dict(zip(x, nodes.split([len(rows) for rows in x.values()]), strict=True))


def training_step(conversations: list[Conversation], width: int, device: torch.device) -> None:
    """Two iterations and the readout. Ours builds its graph in the step; theirs is ready made."""
    config = FitConfig(modalities=("t", "a", "v"), width=width)
    turns, _ = collate(cut_segments(conversations), torch.device("cpu"))
    present = dict.fromkeys("tav", np.ones(len(turns.speakers), dtype=bool))
    graph = build_graph(turns.lengths, turns.speakers.numpy(), present, config)
    x = torch.randn(graph.blocks["c"].stop, width, device=device, requires_grad=True)
    edges = {
        tuple(path): torch.from_numpy(
            np.stack([graph.source, graph.target])[:, graph.path == number]
            - [[graph.blocks[path.source].start], [graph.blocks[path.target].start]]
        ).to(device)
        for number, path in enumerate(META_PATHS)
    }
    our_layers = nn.ModuleList(FusionLayer(config) for _ in range(2)).to(device)
    stock_layers = nn.ModuleList(StockLayer(config, [*graph.blocks]) for _ in range(2)).to(device)

    def ours() -> Tensor:
        built = build_graph(turns.lengths, turns.speakers.numpy(), present, config)
        nodes, slots = x, Slots.of(built, 0, device)
        for layer in our_layers:
            nodes, _ = layer(nodes, slots)
        return our_layers[-1](nodes, Slots.of(built, built.blocks["e"].start, device))[0]

    def stock() -> Tensor:
        nodes = dict(zip(graph.blocks, x.split([*map(len, graph.blocks.values())]), strict=True))
        for layer in stock_layers:
            nodes = layer(nodes, edges)
        nodes = stock_layers[-1](nodes, {p: e for p, e in edges.items() if p[2] in "ec"})
        return torch.cat([nodes["e"], nodes["c"]])

    timings = []
    for forward, layers in ((ours, our_layers), (stock, stock_layers)):
        optimiser = torch.optim.AdamW(layers.parameters(), fused=True)

        def step(forward=forward, optimiser=optimiser) -> None:
            optimiser.zero_grad()
            forward()[:, 0].mean().backward()
            optimiser.step()

        timed(step, 2)
        timings.append(timed(step, 7))
    show(f"graph step, {len(conversations)} conversations, width {width}", *timings)


def whole_fit(work: Path, text_store: Path) -> None:
    """`fit` on a text store, with random audio and video features of the real widths added."""
    store = Path(shutil.copy(text_store, work / "three.h5"))
    with Store(store) as opened:
        conversations = opened.conversations
    ids = [f"{c.id}_{u.turn}" for c in conversations for u in c.utterances]
    files = {m: work / f"{m}.npz" for m in "av"}
    for file, width in zip(files.values(), (768, 1024), strict=True):
        values = np.random.default_rng(0).standard_normal((len(ids), width), dtype=np.float32)
        np.savez(file, ids=ids, features=values)
    extract(conversations, store, Request(modalities="av", imports=files))
    command = ["fit", "--features", store, "--out", work / "three", "--no-test"]
    show(f"fit, {len(conversations)} conversations, three modalities", process("m3hg", *command))
