import json
import os
from dataclasses import replace

import pytest

from m3hg.annotate.export import export_project
from m3hg.annotate.labels import Label
from m3hg.annotate.team import send_back
from m3hg.conversation import Clip, Span, Triplet
from m3hg.datasets import load_corpus, read
from m3hg.errors import M3hgError

NAMES = ("ana", "bo", "chen")
ANSWERS = {"cause_type": "event", "cause_modality": ["t", "a"], "confidence": 4}
SAD = {2: Label(emotion="sadness", causes={1: (2, 6), 3: None}, answers=ANSWERS)}


def clips_of(conversations):
    return {str(c.id): [u.clip and resolved(u.clip) for u in c.utterances] for c in conversations}


def resolved(clip):
    return replace(clip, path=os.path.normpath(clip.path))


@pytest.fixture
def sources(tmp_path, talk):
    """Cut from a recording, with a clip for each turn, and in Chinese with no media."""
    for name in ("call.wav", "1.mp4", "2.mp4", "3.mp4"):
        (tmp_path / name).touch()
    cuts = [Clip(str(tmp_path / "call.wav"), *times) for times in ((0, 1.5), (2, 3), (3, None))]
    files = [Clip(str(tmp_path / f"{turn}.mp4")) for turn in (1, 2, 3)]
    chinese = talk("家_1", ["😢我卖了你的车。", "什么？", "它生锈了。"], series="家")
    return [talk("cut", clips=cuts), talk(7, clips=files), replace(chinese, split="test")]


@pytest.fixture
def exported(make_project, sources, hand_in, tmp_path):
    project = make_project(sources)
    for number in project.numbers():
        for name in NAMES:
            hand_in(project, name, number, SAD)
    export_project(project, tmp_path / "out")
    return tmp_path / "out"


@pytest.mark.parametrize(
    ("file", "has_spans", "has_media"),
    [(".", True, True), ("mecad.json", False, True), ("semeval.json", True, False)],
)
def test_each_format_reads_back(exported, sources, file, has_spans, has_media):
    conversations = read(exported / file)
    for source, found in zip(sources, conversations, strict=True):
        span = Span(2, 6, source.utterances[0].text[2:6]) if has_spans else None
        assert found.id == source.id
        assert found.triplets == [Triplet(2, 1, "sadness", span=span), Triplet(2, 3, "sadness")]
        assert [u.emotion for u in found.utterances] == ["neutral", "sadness", "neutral"]
        assert [u.text for u in found.utterances] == [u.text for u in source.utterances]
        assert found.causes_labelled
    assert (clips_of(conversations) == clips_of(sources)) == has_media


def test_series_and_splits_are_kept(exported):
    last = load_corpus(exported)[-1]
    assert (last.id, last.series, last.split) == ("家_1", "家", "test")


def test_a_turn_has_mecads_own_fields(exported, real_data):
    [[theirs, *_]], *_ = json.loads(
        (real_data / "mecad/valid_data_pair.json").read_bytes()
    ).values()
    ours = json.loads((exported / "mecad.json").read_bytes())["7"][0][1]
    assert {key: type(ours[key]) for key in ours} == {key: type(theirs[key]) for key in theirs}
    assert (ours["emotion"], ours["confidence"]) == ("Sad", [4, 4, 4])


def test_unresolved_conversations_are_reported(make_project, talk, hand_in, tmp_path):
    project = make_project([talk("done"), talk("split"), talk("late")])
    with pytest.raises(M3hgError, match="3 wait for annotators"):
        export_project(project, tmp_path / "out")
    for name, emotion in zip(NAMES, ("anger", "fear", "joy"), strict=True):
        hand_in(project, name, 1)
        hand_in(project, name, 2, {3: Label(emotion=emotion)})
    hand_in(project, "bo", 3)

    *_, report = export_project(project, tmp_path / "out").files
    assert [conversation.id for conversation in read(tmp_path / "out")] == ["done"]
    assert json.loads(report.read_bytes()) == [
        {
            "id": "split",
            "waiting_for": [],
            "split_turns": [{"turn": 3, "no_majority_on": ["emotion"]}],
        },
        {"id": "late", "waiting_for": ["ana", "chen"], "split_turns": []},
    ]


def test_an_export_replaces_only_its_own_and_never_leaves_stale_labels(project, hand_in, tmp_path):
    out = tmp_path / "out"
    for number in (1, 2):
        for name in NAMES:
            hand_in(project, name, number)
        assert export_project(project, out).exported == number
    (out / "mecad.json").write_text("corrected")
    for source in ("bike", "again"):
        send_back(project, source)
    with pytest.raises(M3hgError, match=r"mecad\.json.*--overwrite"):
        export_project(project, out)
    assert len(read(out)) == 2
    with pytest.raises(M3hgError, match="No conversation is decided"):
        export_project(project, out, overwrite=True)
    assert [file.name for file in out.iterdir()] == ["unresolved.json"]


def test_a_turn_that_the_adjudicator_skips_is_left_out(project, hand_in, tmp_path):
    skipped = {1: Label(emotion="skipped")}
    for name in NAMES:
        hand_in(project, name, 1, skipped | SAD)
    hand_in(project, "adjudicator", 1, skipped)
    assert export_project(project, tmp_path / "out").skipped_turns == 1
    [left] = read(tmp_path / "out")
    assert [u.text for u in left.utterances] == ["You did what?", "It was rusty."]
    assert left.triplets == [Triplet(1, 2, "sadness")]


def test_a_users_transcript_is_never_overwritten(project, tmp_path):
    (tmp_path / "transcript.json").write_text("mine")
    with pytest.raises(M3hgError, match="--overwrite"):
        export_project(project, tmp_path)
    assert (tmp_path / "transcript.json").read_text() == "mine"


@pytest.mark.parametrize("file", [".", "mecad.json"])
def test_cuts_and_whole_clips_are_told_apart(make_project, talk, hand_in, tmp_path, file):
    for name in ("call.wav", "lone.wav", "own.wav"):
        (tmp_path / name).touch()
    cuts = [Clip(str(tmp_path / "call.wav"), turn, turn + 1) for turn in range(3)]
    mixed = talk("b", clips=[Clip(str(tmp_path / "own.wav")), None, None])
    mixed.utterances[0].start = 60  # in the programme that its clip came from
    lone = talk("c", clips=[Clip(str(tmp_path / "lone.wav"), 5, 6), None, None])
    for name, sources in {"mixed": [talk("a", clips=cuts), mixed], "lone": [lone]}.items():
        project = make_project(sources, name=name)
        for number in project.numbers():
            for annotator in NAMES:
                hand_in(project, annotator, number)
        export_project(project, tmp_path / name / "out")
        assert clips_of(read(tmp_path / name / "out" / file)) == clips_of(sources)
