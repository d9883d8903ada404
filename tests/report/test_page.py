from copy import deepcopy
from dataclasses import replace

import pytest

from m3hg.conversation import Conversation, Triplet, Utterance
from m3hg.report import notebook_html, render
from m3hg.report.formats import PageOptions
from m3hg.report.layout import arrows
from m3hg.report.themes import Theme, best_reasons


def chain(turns):
    utterances = [Utterance(n, f"S{n}", "some words", "joy", 0.5) for n in range(1, turns + 1)]
    return Conversation(1, utterances, [Triplet(n, max(1, n - 9), "joy") for n in range(1, turns)])


@pytest.mark.parametrize("width", [1100, 360])
def test_arrows_join_their_turns_at_any_width(visit, chat, width):
    chat.utterances[0].text += " And more." * 30 + "x" * 200
    chat.utterances[1].modality_weights = {"t": 0.5, "a": 0.3, "v": 0.2}
    page = visit(render([chat], "html", gold=[chat]), width)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert "text 50% · audio 30% · video 20%" in page.inner_text("#c1-2")
    assert page.locator("mark").all_inner_texts() == ["sold the piano", "奶奶留下"]
    for kind, turns in {"down": (1, 2), "own": (3, 3), "up": (3, 4)}.items():
        arrow = page.locator(f".arrow.{kind}").bounding_box()
        for y, turn in zip((arrow["y"], arrow["y"] + arrow["height"]), turns, strict=True):
            card = page.locator(f"#c1-{turn} .said").bounding_box()
            assert card["y"] < y < card["y"] + card["height"]
    page.hover("#c1-2")
    assert page.locator(".turn.lit").get_attribute("id") == "c1-1"


def test_gold_stands_beside_the_prediction(visit, chat):
    gold = replace(chat, triplets=[chat.triplets[0], Triplet(3, 2, "sadness")])
    page = visit(render([replace(chat, id="other"), chat], "html", gold=[gold]))
    assert page.locator("#c1 .gold").count() == 0
    assert page.locator("#c2 .wrong").all_inner_texts() == ["✗ not in gold"] * 2 + ["✗ missed"]


def test_doubt_a_missing_cause_a_raised_voice_and_the_modalities_are_told(visit, chat):
    chat.utterances[1].emotion_probability, chat.utterances[0].emotion = 0.3, "joy"
    chat.utterances[0].arousal, chat.utterances[1].arousal, chat.modalities = 1.8, 0.2, ["t"]
    page = visit(render([chat], "html"))
    assert "possibly surprise" in page.inner_text("#c1-2")
    assert page.locator(".title .chip").all_inner_texts() == ["joy\n×1", "sadness\n×1"]
    assert "no cause found" in page.inner_text("#c1-1") and "text alone" in page.inner_text(
        "header"
    )
    assert page.locator(".voice").all_inner_texts() == ["raised voice +1.8", "voice +0.2"]


def test_paper_gets_the_whole_timeline_and_no_arrows(visit):
    page = visit(render([chain(100)], "html"), 700)
    page.emulate_media(media="print")
    timeline, last = (page.locator(part).last.bounding_box() for part in (".timeline", ".rail a"))
    assert last["x"] < 700 and last["y"] < timeline["y"] + timeline["height"]
    assert page.locator(".rail a").count() == 100 and not page.locator(".arrow:visible").count()


@pytest.mark.parametrize("copies", [1, 20])
def test_words_stay_words(visit, awkward, copies):
    words = "\"'></title></noscript></script><script>alert(1)</script><img src=x>{{ 7 * 7 }}&amp;"
    talk = awkward(words)
    talk.utterances[0].extra = {words: words}
    themes = PageOptions(find_themes=lambda answers: [Theme(words, [*best_reasons(answers)])])
    page = visit(render([deepcopy(talk) for _ in range(copies)], "html", page=themes))
    page.click("#themes a")
    assert page.inner_text(".words") == page.inner_text(".turn bdi") == words
    assert page.inner_text("#themes .name") == page.inner_text("#themes q") == words
    assert page.locator("img, main script").count() == 0


def test_a_notebook_keeps_its_own_look(visit, chat):
    host = '<meta charset="utf-8"><div id="host"><h2>a</h2><mark class="chip joy">b</mark></div>'
    styles = """() => [...document.querySelectorAll("html, body, #host *")].map(element => {
        const { color, background, font, margin, boxSizing, display } = getComputedStyle(element);
        return [color, background, font, margin, boxSizing, display];
    })"""
    before = visit(host).evaluate(styles)
    page = visit(host + notebook_html(chat))
    assert page.evaluate(styles) == before
    assert page.locator(".m3hg .arrow").first.bounding_box()["height"] > 10
    assert page.locator("script, .m3hg [id], .m3hg [href]").count() == 0


def test_the_page_grows_linearly():
    small, large = (render([chain(turns)], "html") for turns in (200, 2000))
    assert large.count('class="said"') == 2000
    assert len(large) < 10.5 * len(small)


def test_arrows_that_overlap_take_different_lanes():
    conversation = chain(6)
    conversation.triplets = [Triplet(e, c, "joy") for e, c in [(4, 1), (3, 2), (5, 4), (5, 5)]]
    lanes = {arrow.triplet.emotion_turn: arrow.lane for arrow in arrows(conversation)}
    assert lanes == {3: 0, 4: 1, 5: 0}


def test_nothing_to_show():
    assert "0 conversations" in render([], "html")
    assert "0 turns" in render([Conversation(1, [])], "html")
