import random

import pytest
from playwright.sync_api import expect

from m3hg.annotate.labels import Label
from m3hg.annotate.outcomes import outcome_of
from m3hg.annotate.team import send_back


def vote(emotion, cause=1, words=None, **answers):
    return Label(emotion=emotion, causes={cause: words}, answers=answers)


@pytest.fixture
def adjudicate(tab, served, links, add, hand_in):
    """Open a conversation with these votes on turn 2."""

    def adjudicate(*votes, number=None):
        number = number or add()
        for name, label in zip(served.annotators(), votes, strict=True):
            hand_in(served, name, number, {2: label})
        tab.open(links["adjudicator"], number)
        return number

    return adjudicate


def final(project, number):
    outcome = outcome_of(project, number)
    return outcome.resolved and outcome.verdicts[2].label.model_copy(update={"decided": {}})


def test_take_leaves_what_the_majority_decided(tab, served, adjudicate):
    number = adjudicate(
        vote("joy", 3, cause_type="event"),
        vote("anger", cause_type="opinion"),
        vote("anger", cause_type="greeting"),
    )
    tab.press("s")
    expect(tab.alert).to_contain_text("the majority has decided this")
    tab.button("Take").first.click()
    tab.finish()
    assert final(served, number) == vote("anger", cause_type="event")


def test_only_an_answer_to_what_is_split_is_a_decision(tab, served, adjudicate):
    number = adjudicate(*(vote("anger", cause) for cause in (1, 2, 3)))
    for keys in ("m z", "4", "c c"):
        tab.press(f"{keys} Control+Enter")
        expect(tab.alert).to_contain_text("Turn 2 still needs: Causes.")
        assert not final(served, number)
    tab.button("No cause").click()
    tab.finish()
    assert final(served, number) == Label(emotion="anger", answers={"confidence": 4})


def test_a_decision_lapses_with_its_votes(tab, served, adjudicate):
    number = adjudicate(*(vote(e, cause_type="event") for e in ("anger", "joy", "fear")))
    tab.press("n a")
    tab.finish()
    assert final(served, number) == vote("anger", cause_type="event")

    send_back(served, served.conversation(number).id)
    adjudicate(*(vote("sadness", cause) for cause in (1, 2, 3)), number=number)
    assert not final(served, number)
    expect(tab.page.get_by_text("To decide: Causes")).to_be_visible()
    tab.row(3).get_by_role("button", name="Cause of 2").click()
    tab.finish()
    assert final(served, number) == vote("sadness", 3)


def test_split_words_are_chosen_on_their_own(tab, served, adjudicate):
    number = adjudicate(*(vote("anger", words=words) for words in ((0, 1), (2, 6), (12, 16))))
    expect(tab.row(2)).to_contain_text("Words of cause 1")
    tab.drag(tab.word(1, "sold"), tab.word(1, "bike"))
    tab.finish()
    assert final(served, number) == vote("anger", words=(2, 16))


def test_the_page_and_the_server_agree_on_any_decision(tab, served, links, add, hand_in):
    chance, turns = random.Random(0), range(1, 13)

    def any_vote():
        emotion = chance.choice(["anger", "anger", "joy", "neutral", "skipped"])
        if emotion in ("neutral", "skipped"):
            return Label(emotion=emotion)
        words, kind = chance.choice([None, (0, 1), (2, 6)]), chance.choice(["event", "opinion"])
        return vote(emotion, chance.choice([1, 1, 2]), words, cause_type=kind)

    def shown():
        tab.row(1).locator(".number").click()
        forms = []
        for _ in turns:
            forms.append(tab.page.locator(".form").inner_html())
            tab.press("ArrowDown")
        return forms

    number = add(["I sold your bike."] * len(turns))
    for name in served.annotators():
        hand_in(served, name, number, {turn: any_vote() for turn in turns})
    tab.open(links["adjudicator"], number)
    keys = ["ArrowLeft " * 12 + "w Enter", "Backspace", *"mmanjcceot4z"]
    for _ in turns:
        tab.press(" ".join([*chance.choices(keys, k=4), "ArrowDown"]))
    tab.saved()
    before = shown()
    tab.open(links["adjudicator"], number)
    assert shown() == before
