import pytest

from m3hg.conversation import Conversation, Triplet, Utterance
from m3hg.report import render
from m3hg.report.formats import PageOptions
from m3hg.report.themes import Theme, best_reasons


def ticket(number):
    late = number % 3 == 0
    own = {"shop": "Leeds" if number % 2 else "York", "price": str(number * 2.5)}
    said = "Your parcel is delayed." if late else "The warranty has expired."
    name, chance = "Zed" if number == 1 else "Customer", 0.3 if number == 2 else 0.9
    turns = [
        Utterance(1, "Agent", said, "neutral", 0.9, extra=own),
        Utterance(2, name, "What?!", "sadness" if late else "anger", chance, extra=own),
    ]
    return Conversation(f"T{number}", turns, [Triplet(2, 1, turns[1].emotion, 0.25)])


def by_first_word(answers):
    quotes = list(best_reasons(answers))
    names = {"warranty": "The", "parcel": "Your"}
    return [Theme(n, [q for q in quotes if q.text.startswith(w)]) for n, w in names.items()]


@pytest.fixture(scope="module")
def html():
    tickets = [*map(ticket, range(1, 61)), Conversation("T61", [], problem="It is empty.")]
    return render(tickets, "html", page=PageOptions(find_themes=by_first_word))


def listed(page):
    return [title.split()[-1] for title in page.locator("#list h2").all_inner_texts()]


def test_the_summary_counts_likely_emotions_and_names_who_said_a_quote(visit, html):
    page = visit(html, 360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#themes .heading small").all_inner_texts() == [
        "39 turns in 39 conversations",
        "20 turns in 20 conversations",
    ]
    assert page.inner_text("#themes a small") == "Agent in T1"
    assert page.inner_text("#counts tbody").split() == ["Customer", "38", "20", "Zed", "1", "·"]
    shares = page.eval_on_selector_all(
        "#counts tbody .anger", "all => all.map(c => c.style.cssText)"
    )
    assert shares[0] == "--share: 1;" and shares[1].startswith("--share: 0.02")
    assert "1 only possible" in page.inner_text("#uncounted")
    assert page.inner_text("main > .problem") == "1 conversation not handled: T61"


def test_filtering_searching_and_sorting(visit, html):
    page = visit(html)
    assert len(listed(page)) == 50 and not page.locator(".turn").count()
    page.click("#more")
    assert len(listed(page)) == 61
    page.click("#counts tbody tr:nth-child(2) button")
    assert listed(page) == ["T1"]
    page.click("#clear")
    page.click("#themes .name >> text=parcel")
    page.select_option("[name=shop]", "York")
    page.select_option("#sort", label="price ↓")
    assert listed(page) == [f"T{number}" for number in range(60, 0, -6)]
    page.select_option("#by", label="shop")
    assert page.inner_text("#counts tbody").split() == ["York", "10"]
    page.fill("#search", "DELAYED t5")
    assert listed(page) == ["T54"]


def test_a_link_or_a_printer_opens_a_conversation(visit, html):
    page = visit(html)
    page.click("#themes a")
    assert page.locator(":target").get_attribute("id") == "c1-1"
    page.click("main > .problem a")
    assert "It is empty." in page.inner_text("#c61")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".turn:visible").count() == 100


def test_without_scripts_every_conversation_can_be_read(browser, html):
    page = browser.new_page(java_script_enabled=False)
    page.set_content(html)
    page.click("#c60 summary")
    assert "Your parcel is delayed." in page.inner_text("#c60")
    page.close()
