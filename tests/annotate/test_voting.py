import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from m3hg.annotate.guidelines import TEMPLATES
from m3hg.annotate.labels import Label
from m3hg.annotate.outcomes import outcome_of
from m3hg.annotate.settings import read_settings
from m3hg.annotate.team import send_back
from m3hg.annotate.voting import decide

SETTINGS = read_settings(TEMPLATES / "settings.toml")
NEUTRAL, SKIP = Label(emotion="neutral"), Label(emotion="skipped")


def anger(*causes, words=None, **answers):
    return Label(emotion="anger", causes=dict.fromkeys(causes, words), answers=answers)


@pytest.mark.parametrize(
    ("votes", "winner"),
    [
        ([anger(1), anger(1, 2), NEUTRAL], anger(1)),
        ([anger(1, cause_type="event"), NEUTRAL, NEUTRAL], NEUTRAL),
        ([anger(1), anger(), anger()], anger()),
        ([anger(1), anger(1), SKIP], anger(1)),
        ([anger(1, 2), anger(2, 3), anger(1)], anger(1, 2)),
        ([anger(1, words=(0, 6)), anger(1, words=(2, 9)), anger(1)], anger(1, words=(2, 6))),
        ([anger(1, cause_type="event"), anger(1), anger(1)], anger(1, cause_type="event")),
        (
            [anger(1, cause_modality=cues) for cues in (["t"], ["t", "a"], ["v", "a"])],
            anger(1, cause_modality=["t", "a"]),
        ),
        ([anger(1, confidence=rating) for rating in (1, 3, 5)], anger(1)),
    ],
)
def test_the_majority_decides(votes, winner):
    verdict = decide(votes, SETTINGS)
    assert (verdict.label, verdict.split) == (winner, [])


@pytest.mark.parametrize(
    ("votes", "item"),
    [
        ([anger(), Label(emotion="joy"), NEUTRAL], "emotion"),
        ([anger(), NEUTRAL], "emotion"),
        ([anger(), SKIP, SKIP], "emotion"),
        ([anger(1), anger(2), anger(3)], "causes"),
        ([anger(1), anger(2), NEUTRAL], "causes"),
        ([anger(1, 2), anger(1)], "causes"),
        ([anger(1, words=(0, 2)), anger(1, words=(4, 6)), anger(1)], "cause_words:1"),
        ([anger(1, words=words) for words in ((0, 9), (0, 2), (7, 9))], "cause_words:1"),
        ([anger(1, cause_type="event"), anger(1, cause_type="opinion"), anger(1)], "cause_type"),
    ],
)
def test_no_majority_is_a_split(votes, item):
    assert decide(votes, SETTINGS).split == [item]


LABELS = st.just(NEUTRAL) | st.builds(
    Label,
    emotion=st.sampled_from(["anger", "joy"]),
    causes=st.dictionaries(st.integers(1, 3), st.sampled_from([None, (0, 4), (2, 6), (5, 8)])),
)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(LABELS, min_size=1, max_size=5))
def test_order_is_irrelevant_and_unanimity_wins(votes):
    verdict, backwards = decide(votes, SETTINGS), decide(votes[::-1], SETTINGS)
    assert (verdict.label, set(verdict.split)) == (backwards.label, set(backwards.split))
    assert decide(votes[:1] * 3, SETTINGS).label == votes[0]


def ruling(votes, label, *items):
    return label.model_copy(update={"decided": {i: decide(votes, SETTINGS).open[i] for i in items}})


def test_a_decision_stands_item_by_item_while_its_votes_do():
    types = ("event", "opinion", "greeting")
    emotions = ("anger", "joy", "fear")
    votes = [
        Label(emotion=emotion, causes={1: None}, answers={"cause_type": kind})
        for emotion, kind in zip(emotions, types, strict=True)
    ]
    decision = ruling(votes, anger(2, cause_type="event"), "emotion", "cause_type")
    verdict = decide(votes[::-1], SETTINGS, decision)
    assert (verdict.label.emotion, verdict.label.causes) == ("anger", {1: None})
    assert verdict.pending == []

    votes[0].answers = {"cause_type": "self_reflection", "confidence": 2}
    verdict = decide(votes, SETTINGS, decision)
    assert (verdict.label.emotion, verdict.label.answers) == ("anger", {})
    assert verdict.pending == ["cause_type"]


def test_causes_chosen_for_one_emotion_return_to_the_queue_with_another():
    votes = [Label(emotion=e, causes={c: None}) for c, e in enumerate(("anger", "joy", "fear"), 1)]
    decision = ruling(votes, anger(1), "emotion", "causes")
    for vote in votes:
        vote.emotion = "sadness"
    verdict = decide(votes, SETTINGS, decision)
    assert (verdict.label, verdict.pending) == (Label(emotion="sadness"), ["causes"])


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(LABELS, min_size=2, max_size=5), LABELS)
def test_deciding_everything_resolves_a_turn_and_never_overrules_an_emotion(votes, label):
    undecided = decide(votes, SETTINGS, label)
    assert bool(undecided.pending) == bool(undecided.split)
    verdict = decide(votes, SETTINGS, ruling(votes, label, *undecided.open))
    assert verdict.pending == []
    assert verdict.label.emotion == (undecided.majority.emotion or label.emotion)
    assert verdict.label.emotional or not verdict.label.causes


def test_a_split_waits_for_the_adjudicator_and_yields_to_a_later_majority(project, desk, hand_in):
    hand_in(project, "ana", 1, {2: anger(1)})
    hand_in(project, "bo", 1, {2: anger(2)})
    assert outcome_of(project, 1).waiting_for == ["chen"]
    assert desk(project, "adjudicator").home()["conversations"] == []

    hand_in(project, "chen", 1, {2: anger(3)})
    [card] = desk(project, "adjudicator").home()["conversations"]
    assert (card["id"], card["done"], card["total"]) == ("bike", 0, 1)
    assert not outcome_of(project, 1).resolved

    hand_in(project, "adjudicator", 1, {2: anger(3)})
    assert outcome_of(project, 1).resolved
    assert outcome_of(project, 1).verdicts[2].label.causes == {3: None}

    send_back(project, "bike", annotator="bo")
    hand_in(project, "bo", 1, {2: anger(1)})
    assert outcome_of(project, 1).verdicts[2].label == anger(1)


def test_a_new_split_returns_to_the_queue(project, desk, hand_in):
    for name, cause in (("ana", 1), ("bo", 2), ("chen", 3)):
        hand_in(project, name, 1, {2: anger(cause)})
    hand_in(project, "adjudicator", 1, {2: anger(3)})
    hand_in(project, "ana", 1, {1: anger(), 2: anger(1)})
    hand_in(project, "bo", 1, {1: Label(emotion="joy"), 2: anger(2)})
    [card] = desk(project, "adjudicator").home()["conversations"]
    assert (card["done"], card["total"], card["finished"]) == (1, 2, False)
