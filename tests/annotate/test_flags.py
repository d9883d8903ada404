import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from m3hg.annotate.export import export_project
from m3hg.annotate.flags import Proposal, open_flags, settle
from m3hg.annotate.labels import Label
from m3hg.annotate.rewording import moved
from m3hg.annotate.suggestions import import_suggestions
from m3hg.conversation import Clip, Span, Triplet
from m3hg.datasets import read
from m3hg.errors import M3hgError

REWORDED = Proposal(text="Well, I have sold your old bike.", speaker="Ida")


def correct(project, desk, turn, proposal):
    desk(project, "ana").flag(1, turn, proposal)
    settle(project, open_flags(project)[-1].number, proposal)


@pytest.mark.parametrize(
    ("old", "words", "new", "expected"),
    [
        ("I sold your bike.", "your bike", "Well, I sold your bike!", "your bike"),
        ("I soled your bike.", "soled your", "I sold your bike.", "sold your"),
        ("I sold your bike.", "sold your bike", "I sold your old bike.", "sold your old bike"),
        ("I sold your bike.", "sold your", "I sold bike.", "sold"),
        ("No, no, no.", "no.", "Oh. No, no, no.", "no."),
        ("😢我买了你的车。", "买了你的车", "唉😢我卖了你的车。", "卖了你的车"),
        ("Um, fine.", "Um", ", fine.", None),
    ],
)
def test_words_follow_their_text(old, words, new, expected):
    span = moved((old.index(words), old.index(words) + len(words)), old, new)
    assert (span and new[slice(*span)]) == expected


@settings(max_examples=200, derandomize=True, deadline=None)
@given(*[st.text("ab 车.", min_size=1, max_size=12)] * 2, st.integers(0, 11), st.integers(1, 12))
def test_moved_words_lie_in_the_new_text(old, new, start, length):
    span = moved((start, start + length), old, new)
    assert span is None or 0 <= span[0] < span[1] <= len(new)


def test_a_correction_keeps_votes_and_decisions_on_their_words(project, desk, hand_in, tmp_path):
    for name, words in {"ana": (0, 1), "bo": (2, 6), "chen": (12, 16)}.items():
        hand_in(project, name, 1, {2: Label(emotion="anger", causes={1: words})})
    hand_in(project, "adjudicator", 1, {2: Label(emotion="anger", causes={1: (2, 16)})})
    desk(project, "bo").flag(1, 1, Proposal(speaker="Ida"))
    desk(project, "ana").flag(1, 1, REWORDED)
    assert project.conversation(1).utterances[0].speaker == "Mia"

    correct(project, desk, 1, REWORDED)
    assert export_project(project, tmp_path / "out").open_flags == 0
    [exported] = read(tmp_path / "out")
    assert exported.utterances[0].speaker == "Ida"
    assert exported.triplets == [Triplet(2, 1, "anger", span=Span(13, 31, "sold your old bike"))]
    assert project.labels(1, "bo")[2].causes == {1: (13, 17)}


def test_labels_and_suggestions_for_the_old_text_land_on_the_same_words(project, desk, talk):
    correct(project, desk, 1, REWORDED)
    desk(project, "bo").save(1, 2, Label(emotion="anger", causes={1: (2, 6)}), 0, edition=0)
    predicted = talk("bike")
    predicted.triplets = [Triplet(2, 1, "anger", span=Span(2, 6, "sold"))]
    import_suggestions(project, [predicted], "predicted.json")
    assert project.labels(1, "bo")[2].causes == project.imported(1)[2].causes == {1: (13, 17)}


def test_new_times_are_checked_and_bring_the_turn_back_to_its_skippers(
    make_project, talk, recording, desk, hand_in
):
    project = make_project([talk(1, ["Hi."], clips=[Clip(str(recording), 90, 91)])])
    hand_in(project, "ana", 1, {1: Label(emotion="skipped")})
    hand_in(project, "bo", 1)
    for bad in (Proposal(start=70), Proposal(start=9, end=8), Proposal(text=" ")):
        with pytest.raises(M3hgError, match=r"does not hold|needs text"):
            desk(project, "ana").flag(1, 1, bad)
    correct(project, desk, 1, Proposal(start=9, end=10))
    assert project.conversation(1).utterances[0].clip == Clip(str(recording), 9, 10)
    assert (project.labels(1, "ana"), list(project.votes(1))) == ({1: Label()}, ["bo"])


def test_a_flag_is_settled_once_and_only_as_the_lead_saw_it(project, desk):
    desk(project, "ana").flag(1, 1, Proposal(speaker="Ida"))
    [seen] = open_flags(project)
    desk(project, "ana").flag(1, 1, Proposal(speaker="Eva"))
    with pytest.raises(M3hgError, match="changed or settled"):
        settle(project, seen.number, seen.proposal)
    settle(project, open_flags(project)[0].number, None)
    turn = desk(project, "ana").conversation(1)["turns"][0]
    assert (turn["speaker"], turn["flag"].state, open_flags(project)) == ("Mia", "declined", [])
