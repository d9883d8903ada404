import pytest
from playwright.sync_api import expect

from m3hg.conversation import Clip


def test_a_turn_plays_its_own_seconds_or_those_around_it_too(tab, links, add, film):
    tab.open(links["ana"], add(["Hi."], clips=[Clip(str(film), 5, 5.5)]))
    video = tab.page.locator("video")
    expect(video).to_have_js_property("currentTime", 3)
    expect(video).to_have_js_property("videoWidth", 96)
    tab.press("Space")
    expect(video).not_to_have_js_property("currentTime", 3)
    expect(video).to_have_js_property("paused", True)
    assert video.evaluate("v => [v.played.start(0), v.ended]") == [pytest.approx(3), False]
    assert video.evaluate("v => v.webkitAudioDecodedByteCount") > 0

    tab.button("±3 s").click()
    tab.page.wait_for_function("() => document.querySelector('video').played.start(0) < 1")


def test_the_whole_conversation_plays_and_takes_no_label_meanwhile(tab, served, links, add, film):
    times = [(0, 0.3), (90, 91), (1, 9)]
    number = add(clips=[Clip(str(film), *pair) for pair in times])
    tab.open(links["ana"], number)
    tab.button("All").click()
    expect(tab.current).to_have_text("3")
    tab.press("j Backspace")
    tab.button("Stop and label turn 3").click()
    expect(tab.page.locator("video")).to_have_js_property("paused", True)
    tab.press("s")
    tab.saved()
    assert {turn: label.emotion for turn, label in served.labels(number, "ana").items()} == {
        3: "sadness"
    }


def test_a_bad_clip_says_why_and_an_outage_passes(tab, links, add, film):
    clips = [Clip(str(film), 90, 91), Clip(str(film.with_name("gone.mp4"))), Clip(str(film), 4, 5)]
    tab.open(links["ana"], add(clips=clips))
    problem, video = tab.page.locator(".problem"), tab.page.locator("video")
    expect(problem).to_contain_text("does not hold these times")
    tab.press("Space")
    expect(video).to_have_js_property("paused", True)
    tab.press("ArrowDown")
    expect(problem).to_contain_text("file is missing")

    tab.page.route("**/media?*", lambda route: route.abort(), times=1)
    tab.press("ArrowDown")
    expect(video).to_have_js_property("currentTime", 3)
    expect(problem).to_be_hidden()
