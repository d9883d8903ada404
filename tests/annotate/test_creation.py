from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from m3hg.annotate.creation import create_project, share_out
from m3hg.errors import M3hgError


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 40), max_size=30), st.integers(1, 4), st.integers(0, 6))
def test_conversations_are_shared_evenly(lengths, size, spare):
    names = list("abcdefghij"[: size + spare])
    panels = share_out(lengths, names, size)
    counts = [sum(name in panel for panel in panels) for name in names]
    assert all(len(set(panel)) == size for panel in panels)
    assert max(counts) - min(counts) <= 1


def test_every_pair_meets():
    panels = share_out([10] * 60, list("abcdef"), 3)
    assert len(Counter(pair for panel in panels for pair in combinations(sorted(panel), 2))) == 15


@pytest.mark.parametrize(
    ("names", "size", "message"),
    [
        (["ana", "Ana", "bo"], None, "given twice"),
        (["ana", "bo", "adjudicator"], None, "cannot also annotate"),
        (["ana", "bo"], 3, "3 of 2"),
        ([], None, "--annotators"),
    ],
)
def test_a_bad_team_leaves_nothing_behind(tmp_path, talk, names, size, message):
    with pytest.raises(M3hgError, match=message):
        create_project(tmp_path, [talk(1)], names, per_conversation=size)
    assert list(tmp_path.iterdir()) == []


def test_a_project_is_never_overwritten(project, talk, hand_in):
    hand_in(project, "ana", 1)
    with pytest.raises(M3hgError, match="already exists"):
        create_project(project.folder, [talk(1)], ["dan"])
    assert (project.folder / "project.db").exists()
    assert list(project.votes(1)) == ["ana"]


def test_a_chinese_corpus_gets_chinese_guidelines(make_project, talk, desk):
    project = make_project([talk(1, ["我把你的车卖了。", "什么？"])])
    assert "标注指南" in desk(project, "ana").guidelines()["html"]
