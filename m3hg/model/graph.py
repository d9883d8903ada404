"""Graph construction (section 4.4, Algorithm 1) and its meta-paths (Eq. 5 and 8).

A batch is one graph in which no edge joins two conversations. Nodes come in blocks of one type:
the utterances in each modality, the conversations in each modality, then N^e and N^c.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from m3hg.conversation import MODALITIES
from m3hg.model.config import FitConfig


class MetaPath(NamedTuple):
    """Node types are t, a, v (utterance), dt, da, dv (conversation), e and c (context)."""

    source: str
    relation: str
    target: str


INTRA_PATHS = [
    *(MetaPath(m, "intra", n) for m, n in product(MODALITIES, repeat=2) if m != n),
    *(MetaPath(m, "emotion_connection", "e") for m in MODALITIES),
    *(MetaPath(m, "cause_connection", "c") for m in MODALITIES),
]
INTER_PATHS = [
    *(MetaPath(m, "same_speaker", n) for m, n in product(MODALITIES, repeat=2)),
    *(MetaPath(m, "different_speaker", n) for m, n in product(MODALITIES, repeat=2)),
    *(MetaPath(m, "global_connection", f"d{m}") for m in MODALITIES),
    *(MetaPath(f"d{m}", "global_connection", m) for m in MODALITIES),
]
META_PATHS = INTRA_PATHS + INTER_PATHS
SENDERS = [*MODALITIES, *(f"d{m}" for m in MODALITIES)]  # context nodes only receive


@dataclass
class Graph:
    blocks: dict[str, range]  # the nodes of each type
    source: np.ndarray  # [E]
    target: np.ndarray  # [E]
    path: np.ndarray  # [E], index into META_PATHS


def speaker_edges(speakers: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Algorithm 1, lines 6 to 17: same-speaker and different-speaker edges, each [(from, to)].

    A turn gets an edge from every turn back to its own speaker's k-th last.
    """
    earlier = np.tri(len(speakers), k=-1, dtype=bool)  # [to, from]
    same = earlier & (speakers[:, None] == speakers)
    same_in_between = same[:, ::-1].cumsum(axis=1)[:, ::-1] - same
    in_context = earlier & (same_in_between < k)
    return np.argwhere(in_context & same)[:, ::-1], np.argwhere(in_context & ~same)[:, ::-1]


def active_paths(config: FitConfig) -> list[MetaPath]:
    """The meta-paths that the modalities and Table 6's switches leave.

    Without intra-fusion, context nodes keep the one edge from the modality that initialised
    them. With none at all, nothing that the graph did could reach the heads.
    """
    types = {*config.modalities, *(f"d{m}" for m in config.modalities)}
    types |= {"e", "c"} if config.context_nodes else set()
    intra = [
        path
        for path in INTRA_PATHS
        if config.intra_fusion or (path.relation != "intra" and path.source == config.modalities[0])
    ]
    paths = intra + (INTER_PATHS if config.inter_fusion else [])
    return [path for path in paths if {path.source, path.target} <= types]


def build_graph(
    lengths: list[int], speakers: np.ndarray, present: dict[str, np.ndarray], config: FitConfig
) -> Graph:
    """The graph of conversations of `lengths` turns. A missing clip's node has no edges."""
    turns = np.arange(len(speakers))
    conversation = np.repeat(np.arange(len(lengths)), lengths)
    exists = {m: present[m] for m in config.modalities}
    for m in config.modalities:
        exists[f"d{m}"] = np.bincount(conversation, weights=present[m]) > 0
    if config.context_nodes:
        exists |= dict.fromkeys("ec", np.ones(len(turns), dtype=bool))
    stops = np.cumsum([len(nodes) for nodes in exists.values()]).tolist()
    blocks = {t: range(stop - len(exists[t]), stop) for t, stop in zip(exists, stops, strict=True)}

    starts = np.cumsum(lengths) - lengths
    local = [
        [edges + start for edges in speaker_edges(speakers[start : start + n], config.k)]
        for start, n in zip(starts, lengths, strict=True)
    ]
    same, different = (np.concatenate(edges).T for edges in zip(*local, strict=True))

    edges = [np.empty((3, 0), dtype=np.int64)]
    for path in active_paths(config):
        if path.relation == "global_connection":
            source, target = (
                (turns, conversation) if path.source in present else (conversation, turns)
            )
        else:
            by_speaker = {"same_speaker": same, "different_speaker": different}
            source, target = by_speaker.get(path.relation, (turns, turns))
        joined = np.stack(
            [
                source + blocks[path.source].start,
                target + blocks[path.target].start,
                np.full(len(source), META_PATHS.index(path)),
            ]
        )
        edges.append(joined[:, exists[path.source][source] & exists[path.target][target]])
    return Graph(blocks, *np.concatenate(edges, axis=1))
