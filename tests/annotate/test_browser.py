"""The pages in real Chromium, against a real server."""

import shutil
import wave
from urllib.parse import urlsplit

import pytest

from m3hg.annotate.creation import create_project
from m3hg.annotate.export import export_project
from m3hg.annotate.labels import Label
from m3hg.annotate.project import Project
from m3hg.annotate.suggestions import SHOWN
from m3hg.conversation import Clip, Span, Triplet
from m3hg.datasets import read

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=alert(1)> & <b>bold</b>"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def page(browser):
    return browser.new_context(locale="en-GB").new_page()


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def visit(page, link, number):
    page.goto(f"{link}?conversation={number}")
    expect(page.locator("li[aria-current=true]")).to_be_visible()


def wait_until_saved(page):
    expect(page.get_by_role("status")).to_have_text("Saved")


@pytest.fixture(scope="module")
def export(page, start_server, talk, tmp_path_factory):
    """Three annotators label two conversations and disagree on a turn, which is adjudicated."""
    folder = tmp_path_factory.mktemp("team")
    create_project(folder, [talk("bike"), talk("again")], ["ana", "bo", "chen"])
    with Project(folder) as project:
        _, links = start_server(project)
        for name, emotion in (("ana", "a"), ("bo", "u"), ("chen", "s")):
            page.goto(links[name])
            page.get_by_role("link", name="Continue").click()
            expect(page.locator("#tools")).to_contain_text("bike")
            expect(page.locator("li .badge")).to_have_count(0)
            words = "w Shift+ArrowRight ArrowLeft Enter"
            press(page, f"n Enter {emotion} ArrowLeft {words} e t 4 Enter n Control+Enter")
            expect(page.locator("#tools")).to_contain_text("again")
            press(page, "n Enter f ArrowRight c Enter n Control+Enter")
            expect(page.get_by_text("2 of 2 finished")).to_be_visible()

        page.goto(links["adjudicator"])
        page.locator("a.entry").click()
        expect(page.locator("li[aria-current=true] .number")).to_have_text(["2"])
        expect(page.locator(".votes .badge")).to_have_text(["Anger", "Surprise", "Sadness"])
        page.get_by_role("button", name="Finish").click()
        expect(page.get_by_role("alert")).to_contain_text("Turn 2 is not fully labelled")
        page.get_by_role("button", name="Take").nth(1).click()
        page.get_by_role("button", name="Finish").click()
        expect(page.get_by_text("1 of 1 finished")).to_be_visible()
        export_project(project, folder / "export")
    return folder / "export"


def test_three_annotators_label_disagree_and_are_adjudicated(export):
    bike, again = read(export)
    assert bike.triplets == [Triplet(2, 1, "surprise", span=Span(2, 16, "sold your bike"))]
    assert again.triplets == [Triplet(2, 3, "fear")]
    turn = read(export / "mecad.json")[0].utterances[1]
    assert (turn.cause_type, turn.cause_modalities) == ("event", ["t"])


def test_the_export_goes_through_extract_and_fit(export, run, tiny_encoder, tmp_path):
    store = tmp_path / "store.h5"
    run("extract", "--dataset", export, "--text-encoder", tiny_encoder, "--out", store)
    run("fit", "--features", store, "--out", tmp_path / "model")
    assert list((tmp_path / "model").rglob("*.safetensors"))


@pytest.fixture(scope="module")
def served(start_server, talk, tmp_path_factory):
    """A project with a conversation for each test below, and its one annotator's link."""
    folder = tmp_path_factory.mktemp("alone")
    with wave.open(str(folder / "call.wav"), "wb") as recording:
        recording.setparams((1, 2, 8000, 0, "NONE", ""))
        recording.writeframes(bytes(2 * 8000 * 60))
    cuts = [Clip(str(folder / "call.wav"), start, start + 0.5) for start in (1, 3, 5)]
    chinese = talk(4, ["😢我卖了你的车。", MARKUP])
    create_project(folder, [talk(1), talk(2), talk(3, clips=cuts), chinese], ["ana"])
    with Project(folder) as project:
        yield project, start_server(project)[1]["ana"]


def test_a_link_can_be_pasted_and_a_suggestion_accepted_and_undone(page, served):
    project, link = served
    suggestion = Label(emotion="joy", causes={1: None, 3: None})
    project.set_imported(1, {1: suggestion})
    project.set_option(SHOWN, True)
    page.goto(link.partition("/p/")[0])
    page.get_by_label("Your link").fill(link)
    press(page, "Enter")
    page.locator("a.entry").first.click()
    expect(page.locator("li .badge")).to_have_text("Model-labelled: Joy")

    press(page, "m")
    expect(page.locator("li .badge")).to_have_text("Joy")
    expect(page.locator(".arrows g")).to_have_count(2)
    press(page, "n")
    expect(page.locator(".arrows g")).to_have_count(0)
    press(page, "ArrowDown Control+z")
    wait_until_saved(page)
    page.reload()
    expect(page.locator(".arrows g")).to_have_count(2)
    assert project.labels(1, "ana") == {1: suggestion}


def test_a_second_tab_overwrites_nothing(page, served):
    project, link = served
    with page.context.new_page() as other:
        for tab in (page, other):
            visit(tab, link, 2)
        press(page, "j")
        wait_until_saved(page)
        press(other, "a ArrowDown s")
        wait_until_saved(other)
        expect(other.get_by_role("alert")).to_contain_text("turn 1 was not saved")
        expect(other.locator("li .badge")).to_have_text(["Joy", "Sadness"])
    assert project.labels(2, "ana") == {1: Label(emotion="joy"), 2: Label(emotion="sadness")}


def test_a_turn_plays_only_its_range(page, served):
    visit(page, served[1], 3)
    video = page.locator("video")
    expect(video).to_have_js_property("currentTime", 1)
    press(page, "ArrowDown")
    page.get_by_label("Position").fill("0.5")
    expect(video).to_have_js_property("currentTime", 3.25)
    press(page, "Space")
    expect(page.locator(".player .count")).to_have_text("0.5 / 0.5 s")
    expect(video).to_have_js_property("paused", True)
    assert video.evaluate("video => video.played.start(0)") >= 3
    assert video.evaluate("video => video.ended") is False


def test_chinese_words_are_selected_and_markup_stays_text(browser, served):
    project, link = served
    with browser.new_context(locale="zh-CN") as context:
        page, requested = context.new_page(), []
        page.on("request", lambda request: requested.append(urlsplit(request.url).netloc))
        visit(page, link, 4)
        expect(page.locator(".text").last).to_have_text(MARKUP)
        page.locator(".text").last.click()
        page.get_by_role("button", name="愤怒").click()
        first = page.locator(".text").first
        first.evaluate("p => getSelection().setBaseAndExtent(p.firstChild, 3, p.firstChild, 8)")
        first.dispatch_event("mouseup")
        expect(first.locator("mark")).to_have_text("卖了你的车")
        expect(page.get_by_role("status")).to_have_text("已保存")
    assert project.labels(4, "ana")[2] == Label(emotion="anger", causes={1: (2, 7)})
    assert set(requested) == {urlsplit(link).netloc}


def test_the_adjudicator_edits_the_guidelines(page, served):
    project, link = served
    page.goto(project.people()[-1].link(link.partition("/p/")[0]) + "?guidelines")
    page.get_by_role("button", name="Edit").click()
    page.get_by_role("textbox").fill(f"# Rules\n\n{MARKUP}")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("article h1")).to_have_text("Rules")
    page.goto(f"{link}?guidelines")
    expect(page.locator("article p")).to_have_text(MARKUP)


def test_a_failed_save_shows_and_goes_through_after_a_restart(page, project, start_server):
    server, links = start_server(project)
    visit(page, links["ana"], 1)
    server.kill()
    server.wait()
    press(page, "a c ArrowDown n")
    expect(page.get_by_role("status")).to_have_text("Not saved")
    expect(page.get_by_role("alert")).to_contain_text("not saved")

    start_server(project, urlsplit(links["ana"]).port)
    wait_until_saved(page)
    expect(page.get_by_role("alert")).to_be_hidden()
    assert project.labels(1, "ana") == {
        1: Label(emotion="anger", causes={1: None}),
        2: Label(emotion="neutral"),
    }
