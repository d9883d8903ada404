from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from m3hg.model.config import FitConfig
from m3hg.model.graph import META_PATHS, build_graph

FULL = FitConfig(modalities=("t", "a", "v"))


def algorithm_1(speakers, k):
    """The paper's pseudo-code, line by line, with turns counted from 0."""
    edges = set()
    for i in range(1, len(speakers)):
        c, w = 0, i - 1
        while w >= 0 and c < k:
            if speakers[w] == speakers[i]:
                edges.add((w, i, "same_speaker"))
                c += 1
            else:
                edges.add((w, i, "different_speaker"))
            w -= 1
    return edges


def edges_of(conversations, config, present=None):
    speakers = np.array([s for conversation in conversations for s in conversation])
    present = present or {m: np.ones(len(speakers), dtype=bool) for m in "tav"}
    graph = build_graph([len(c) for c in conversations], speakers, present, config)
    name = {node: (kind, n) for kind, block in graph.blocks.items() for n, node in enumerate(block)}
    edges = [
        (name[s], META_PATHS[p].relation, name[t])
        for s, t, p in zip(graph.source, graph.target, graph.path, strict=True)
    ]
    assert len(edges) == len(set(edges))
    return set(edges)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=12), min_size=1, max_size=3),
    st.integers(1, 6),
)
def test_the_graph_is_algorithm_1(conversations, k):
    expected, first = set(), 0
    for d, speakers in enumerate(conversations):
        for (w, i, relation), m, n in product(algorithm_1(speakers, k), "tav", "tav"):
            expected.add(((m, first + w), relation, (n, first + i)))
        for i, m in product(range(first, first + len(speakers)), "tav"):
            expected |= {((m, i), "intra", (n, i)) for n in "tav" if n != m}
            expected.add(((m, i), "emotion_connection", ("e", i)))
            expected.add(((m, i), "cause_connection", ("c", i)))
            expected.add(((m, i), "global_connection", (f"d{m}", d)))
            expected.add(((f"d{m}", d), "global_connection", (m, i)))
        first += len(speakers)
    assert edges_of(conversations, replace(FULL, k=k)) == expected


def is_context(edge):
    return edge[2][0] in ("e", "c")


@pytest.mark.parametrize(
    ("change", "removed"),
    [
        ({"context_nodes": False}, is_context),
        ({"inter_fusion": False}, lambda e: e[1].endswith("speaker") or e[1].startswith("global")),
        ({"intra_fusion": False}, lambda e: e[1] == "intra" or (is_context(e) and e[0][0] != "t")),
        ({"modalities": ("t", "a")}, lambda e: "v" in e[0][0] + e[2][0]),
        ({"context_nodes": False, "inter_fusion": False, "intra_fusion": False}, lambda e: True),
    ],
)
def test_each_switch_removes_just_its_edges(change, removed):
    full = edges_of([[0, 1, 0, 1]], FULL)
    assert any(map(removed, full))
    assert edges_of([[0, 1, 0, 1]], replace(FULL, **change)) == {e for e in full if not removed(e)}


def test_a_missing_clip_has_no_edges():
    present = {"t": np.ones(2, bool), "a": np.array([True, False]), "v": np.zeros(2, bool)}
    gone = {("a", 1), ("v", 0), ("v", 1), ("dv", 0)}
    expected = {e for e in edges_of([[0, 1]], FULL) if not {e[0], e[2]} & gone}
    assert edges_of([[0, 1]], FULL, present) == expected
