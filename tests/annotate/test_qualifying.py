import pytest

from m3hg.annotate.desk import NotYours
from m3hg.annotate.labels import Label
from m3hg.annotate.qualifying import Standing, allow_retry, set_round, standing_of
from m3hg.annotate.suggestions import SHOWN
from m3hg.annotate.team import reassign
from m3hg.conversation import Triplet
from m3hg.errors import M3hgError

EXAM = 3  # its number, after the project's two conversations


@pytest.fixture
def project(project, talk):
    known = talk("exam")
    for utterance, emotion in zip(known.utterances, ("neutral", "anger", "neutral"), strict=True):
        utterance.emotion = emotion
    known.triplets, known.causes_labelled = [Triplet(2, 1, "anger")], True
    set_round(project, [known], "known.json")
    return project


def test_the_round_comes_first_and_keeps_its_answers(project, desk):
    project.set_option(SHOWN, True)
    assert [card["id"] for card in desk(project, "ana").home()["conversations"]] == ["exam"]
    assert "anger" not in repr(desk(project, "ana").conversation(EXAM)["turns"])
    with pytest.raises(NotYours):
        desk(project, "ana").conversation(1)


def test_passing_opens_the_corpus(project, desk, hand_in):
    hand_in(project, "ana", EXAM, {2: Label(emotion="anger", causes={1: None, 2: None})})
    assert standing_of(project, "ana") == Standing("passed", 60, 100, pytest.approx(200 / 3))
    assert [card["id"] for card in desk(project, "ana").home()["conversations"]] == [
        "bike",
        "again",
    ]


def test_failing_closes_everything_until_a_retry(project, desk, hand_in):
    hand_in(project, "bo", EXAM)
    assert standing_of(project, "bo") == Standing("failed", 60, pytest.approx(200 / 3), 0)
    for number in (1, EXAM):
        with pytest.raises(NotYours):
            desk(project, "bo").save(number, 1, Label(emotion="joy"), 0)
    allow_retry(project, "bo")
    hand_in(project, "bo", EXAM, {2: Label(emotion="anger", causes={1: None})})
    assert standing_of(project, "bo").state == "passed"


def test_a_newcomer_must_qualify_too(project, hand_in):
    assert reassign(project, "bo", "dan") == (2, 0)
    assert standing_of(project, "dan").state == "open"
    hand_in(project, "dan", EXAM)
    assert standing_of(project, "dan").state == "failed"


def test_a_new_round_is_only_for_those_who_have_not_passed(project, talk, hand_in):
    hand_in(project, "ana", EXAM, {2: Label(emotion="anger", causes={1: None})})
    hand_in(project, "bo", EXAM)
    easier = talk("easier", ["Hello."])
    easier.utterances[0].emotion, easier.causes_labelled = "neutral", True
    set_round(project, [easier], "easier.json")
    assert [standing_of(project, name).state for name in ("ana", "bo")] == ["passed", "open"]
    assert project.assigned("bo", qualifying=True) == [EXAM + 1]


def test_a_round_needs_labels(project, talk):
    with pytest.raises(M3hgError, match="conversation blank"):
        set_round(project, [talk("blank")], "known.json")
