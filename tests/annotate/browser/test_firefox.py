"""The labelling page and the report in a stock Firefox, which Playwright cannot drive."""

import shutil

import pytest

from m3hg.annotate.labels import Label
from m3hg.conversation import Clip, Span, Triplet
from m3hg.report import render

marionette = pytest.importorskip("marionette_driver.marionette")
Wait = pytest.importorskip("marionette_driver").Wait


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs firefox on PATH")
    folder = tmp_path_factory.mktemp("firefox")
    options = {"headless": True, "port": 0, "gecko_log": str(folder / "log"), "workspace": folder}
    speakers = {"media.cubeb.force_mock_context": True}  # without any, sound ends in an error
    driver = marionette.Marionette(bin=program, prefs=speakers, **options)
    driver.start_session()
    driver.set_window_rect(width=1280, height=800)
    driver.timeout.implicit = 30
    yield driver
    instance, driver.instance = driver.instance, None
    driver.delete_session()
    instance.close()
    instance.profile.restore = False  # or it tidies its temporary folder noisily, at exit


def find(firefox, selector):
    return firefox.find_element("css selector", selector)


def until(firefox, condition):
    Wait(firefox, timeout=60).until(
        lambda _: firefox.execute_script(f"return {condition}"), message=condition
    )


def test_labelling(firefox, served, links, add, film):
    lines = ["I sold your old bike.", "真棒❤️ok👍🏽", "You did what?"]
    number = add(lines, clips=[Clip(str(film), start, start + 0.5) for start in (0, 2, 4)])
    firefox.navigate(f"{links['ana']}?conversation={number}")
    find(firefox, "[aria-label='Play turn 3']").click()
    until(
        firefox,
        "(v => v.paused && v.played.length && v.videoWidth)(document.querySelector('video'))",
    )
    assert 3.4 < find(firefox, "video").get_property("currentTime") < 6

    find(firefox, ".choice.anger").click()
    first, second = (
        firefox.find_elements("css selector", f"li:nth-of-type({turn}) .word") for turn in (1, 2)
    )
    assert [word.text for word in second] == ["真", "棒", "❤️", "ok", "👍🏽"]
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(0, 0, origin=second[4]).click().click()
    mouse.pointer_move(0, 0, origin=first[1]).pointer_down().pointer_move(0, 0, origin=first[2])
    mouse.pointer_move(0, 50, origin=first[4]).pointer_up().perform()
    keys = firefox.actions.sequence("key", "keyboard")
    keys.send_keys("e4\ue007n\ue007n").key_down("\ue009").send_keys("\ue007").key_up("\ue009")
    keys.perform()  # \ue007 is Enter, and \ue009 is Ctrl
    Wait(firefox, timeout=60).until(lambda _: served.has_finished(number, "ana"))
    answers = {"cause_type": "event", "confidence": 4}
    expected = Label(emotion="anger", causes={1: (2, 20), 2: (6, 8)}, answers=answers)
    assert served.labels(number, "ana")[3] == expected

    firefox.navigate(links["adjudicator"])
    assert "ana" in find(firefox, ".lead .entry").text


def test_the_report(firefox, talk, recording, tmp_path):
    predicted = talk("bike", clips=[Clip(str(recording), turn, turn + 0.3) for turn in range(3)])
    for utterance, emotion in zip(predicted.utterances, ("neutral", "anger", "joy"), strict=True):
        utterance.emotion, utterance.emotion_probability = emotion, 0.9
    predicted.triplets = [Triplet(2, 1, "anger", 0.8, Span(2, 6, "sold"))]
    (tmp_path / "report.html").write_text(render([predicted], "html"), "utf-8")
    firefox.navigate((tmp_path / "report.html").as_uri())
    assert "sold" in find(firefox, "#c1-2").text
    assert find(firefox, ".arrow").rect["height"] > 0
    find(firefox, "#c1-2 .play").click()
    until(firefox, "document.querySelector('#player video').ended")
    assert find(firefox, "#playing").text == "Turn 2"
