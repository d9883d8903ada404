from collections import Counter
from itertools import combinations
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from m3hg.annotate.creation import add_conversations, create_project, share_out
from m3hg.annotate.team import reassign
from m3hg.conversation import Clip
from m3hg.errors import M3hgError


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 40), max_size=30), st.integers(1, 4), st.integers(0, 6))
def test_conversations_are_shared_evenly(lengths, size, spare):
    names = list("abcdefghij"[: size + spare])
    panels = share_out(lengths, dict.fromkeys(names, 0), size)
    counts = [sum(name in panel for panel in panels) for name in names]
    assert all(len(set(panel)) == size for panel in panels)
    assert max(counts) - min(counts) <= 1


def test_every_pair_meets():
    panels = share_out([10] * 60, dict.fromkeys("abcdef", 0), 3)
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


def test_a_chinese_corpus_gets_chinese_guidelines(make_project, talk):
    project = make_project([talk(1, ["我把你的车卖了。", "什么？"])])
    assert "标注指南" in (project.folder / "guidelines.md").read_text("utf-8")


def test_each_bad_clip_and_time_is_named(make_project, talk, recording, tmp_path):
    (tmp_path / "torn.mp4").write_text("not a film")
    clips = [Clip(str(recording), *times) for times in ((0, 1), (58, 75), (90, 91))]
    clips += [Clip(str(tmp_path / name)) for name in ("gone.mp4", "lost.mp4", "torn.mp4")]
    notices = []
    monitor = SimpleNamespace(notice=notices.append, progress=lambda *_: None)
    make_project([talk("call", ["Hi."] * 6, clips=clips)], monitor=monitor)
    faults = ("ends at 75.0 s", "90.0 s, past the end", "missing", "missing", "damaged")
    for turn, (notice, fault) in enumerate(zip(notices, faults, strict=True), 2):
        assert notice.startswith(f"{clips[turn - 1].path} (conversation call, turn {turn}): ")
        assert fault in notice


def test_added_conversations_go_to_those_still_at_work(make_project, talk):
    project = make_project([talk(1)], list("abcd"), per_conversation=2)
    leaver = next(iter(project.panel(1)))
    reassign(project, leaver, "e")
    for id in range(2, 7):
        assert add_conversations(project, [talk(1), talk(id)]) == 1
    loads = {name: len(project.assigned(name)) for name in project.annotators()}
    assert loads == dict.fromkeys("abcde", 3) | {leaver: 0}


def test_an_added_conversation_needs_its_own_id_and_a_full_panel(project, talk):
    for added in ([talk("new"), talk("bike", ["Other words."])], [talk(9), talk(9, ["Oh."])]):
        with pytest.raises(M3hgError, match="another id"):
            add_conversations(project, added)
    with pytest.raises(M3hgError, match="needs 3 annotators, not 2"):
        add_conversations(project, [talk("new")], ["ana", "bo", "ana"])
    assert project.numbers() == [1, 2]
