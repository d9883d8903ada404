import shutil
import wave
from dataclasses import replace

import pytest

from m3hg.conversation import Clip, Conversation, Triplet, Utterance
from m3hg.report import notebook_html, playback, render
from m3hg.report.page import arrows


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Open HTML from a file; afterwards, check that it raised no error and used no network."""
    page, problems = browser.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: request.url.startswith("http") and problems.append(request))

    def visit(html, width=1100):
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield visit
    page.close()
    assert not problems


@pytest.fixture
def recorded(chat, tmp_path):
    with wave.open(str(tmp_path / "a #1.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(2 * 8000 * 20))
    for u in chat.utterances[:3]:
        u.clip = Clip(str(tmp_path / "a #1.wav"), 4.0 * u.turn, 4.0 * u.turn + 0.2)
    chat.utterances[3].clip = Clip(str(tmp_path / "missing.wav"))
    return chat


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


def test_index_and_gold(visit, chat):
    gold = replace(chat, triplets=[chat.triplets[0], Triplet(3, 2, "sadness")])
    page = visit(render([replace(chat, id="other"), chat], "html", gold=[gold]))
    assert page.inner_text("tbody tr").split() == ["Ada", "2", "·", "2"]
    assert page.locator("#c1 .gold").count() == 0
    assert page.locator("#c2 .wrong").all_inner_texts() == ["✗ not in gold"] * 2 + ["✗ missed"]
    page.click(".strongest a")
    assert page.locator(":target").get_attribute("id") == "c1-2"


def test_words_stay_words(visit, awkward):
    words = "\"'></title><script>alert(1)</script><img src=x>{{ 7 * 7 }}&amp;"
    page = visit(render([awkward(words)] * 2, "html"))
    assert page.inner_text(".words") == page.inner_text(".turn bdi") == words
    assert page.locator("img, main script").count() == 0


@pytest.mark.parametrize("embedded", [True, False])
def test_a_turn_plays_from_its_start_to_its_end(visit, recorded, monkeypatch, embedded):
    if not embedded:
        monkeypatch.setattr(playback, "EMBEDDED_FILE_BYTES", 1000)
    html = render([recorded], "html")
    assert html.count("data:audio/wav") == embedded
    assert ("file://" in html) != embedded
    page = visit(html)
    assert page.locator(".play").count() == 3
    page.locator("video").evaluate(
        """video => {
            const times = [];
            video.ontimeupdate = () => times.push(video.currentTime);
            window.heard = new Promise(done => video.onpause = video.onerror = () => done(times));
        }"""
    )
    page.click("#c1-2 .play")
    times = page.evaluate("window.heard")
    assert 8 <= min(times) <= 8.2 <= max(times) < 11


def test_only_media_is_embedded_and_only_while_there_is_room(tmp_path, monkeypatch):
    monkeypatch.setattr(playback, "EMBEDDED_PAGE_BYTES", 15)
    playlist = playback.Playlist()
    for name in ("notes.txt", "1.mp4", "2.mp4"):
        (tmp_path / name).write_bytes(bytes(10))
        playlist.number(Clip(str(tmp_path / name)))
    assert [source[:4] for source in playlist.sources] == ["file", "data", "file"]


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
