"""An annotator's slips put no wrong label in the corpus."""

import time
from urllib.parse import urlsplit

from playwright.sync_api import expect

from m3hg.annotate.labels import Label
from m3hg.annotate.suggestions import SHOWN
from m3hg.conversation import Clip

MARKUP = "<img src=x onerror=alert(1)> & <b>bold</b>"
FIVE = ["I sold your old bike.", "You did what?", "It was rusty.", "Still.", "I loved it!"]
PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}
ANSWERS = {"cause_type": "event", "cause_modality": ["t"]}


def test_playing_a_turn_makes_it_the_one_that_is_labelled(tab, served, links, add, recording):
    number = add(clips=[Clip(str(recording), start, start + 1) for start in (1, 3, 5)])
    tab.open(links["ana"], number)
    tab.press("a c")
    tab.button("Play turn 2").click()
    expect(tab.page.locator(".play")).to_contain_text("Turn 2")
    tab.button("Neutral").click()
    tab.press("ArrowLeft")
    expect(tab.row(1)).to_contain_text("as a cause of turn 2")
    expect(tab.current).to_have_text("2")
    tab.saved()
    assert served.labels(number, "ana") == {
        1: Label(emotion="anger", causes={1: None}),
        2: Label(emotion="neutral"),
    }


def test_a_double_click_or_a_drag_marks_words_and_a_slip_does_not(tab, served, links, add):
    number = add(FIVE)
    tab.open(links["ana"], number)
    x, y = tab.word(5, "loved")
    tab.drag((x, y), (x + 2, y + 1))
    expect(tab.current).to_have_text("5")
    tab.press("a")
    tab.page.mouse.dblclick(*tab.word(1, "sold"), delay=30)
    x, y = tab.word(3, "rusty")
    tab.drag(tab.word(3, "was"), (x, y + 70))
    expect(tab.current).to_have_text("5")
    tab.saved()
    assert served.labels(number, "ana") == {
        5: Label(emotion="anger", causes={1: (2, 6), 3: (3, 12)})
    }


def test_a_finger_marks_whole_emoji_in_chinese_and_markup_stays_text(new_tab, served, links, add):
    number = add(["真棒❤️ok👍🏽！", MARKUP])
    tab, requested = new_tab(locale="zh-CN", **PHONE), set()
    tab.page.on("request", lambda request: requested.add(urlsplit(request.url).netloc))
    tab.open(links["ana"], number)
    expect(tab.row(1).locator(".word")).to_have_text(["真", "棒", "❤️", "ok", "👍🏽", "！"])
    expect(tab.row(2).locator(".text")).to_have_text(MARKUP)
    tab.row(2).locator(".text").tap()
    tab.button("喜悦").tap()
    screen = tab.page.context.new_cdp_session(tab.page)
    for kind, word in (("Start", "❤️"), ("Move", "ok"), ("Move", "👍🏽"), ("End", None)):
        points = [dict(zip("xy", tab.word(1, word), strict=True))] if word else []
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    expect(tab.row(1).locator(".marked")).to_have_text(["❤️", "ok", "👍🏽"])
    expect(tab.page.get_by_role("status")).to_have_text("已保存")
    assert served.labels(number, "ana") == {2: Label(emotion="joy", causes={1: (2, 8)})}
    now, points = time.time(), [dict(zip("xy", tab.word(1, "棒"), strict=True))]
    for step, kind in enumerate(("touchStart", "touchEnd") * 2):  # a double tap
        touch = {"type": kind, "touchPoints": points * (step % 2 == 0)}
        screen.send("Input.dispatchTouchEvent", touch | {"timestamp": now + 0.05 * step})
    expect(tab.row(1).locator(".marked")).to_have_text(["棒"])
    expect(tab.current).to_have_text("2")
    assert requested == {urlsplit(links["ana"]).netloc}

    tab.page.goto(links["ana"])
    name = tab.page.locator(".entry b").last
    assert name.evaluate("name => name.clientWidth > 0 && name.scrollWidth <= name.clientWidth")


def test_a_cause_comes_back_with_its_words_type_and_cues(tab, served, links, add):
    number = add()
    tab.open(links["ana"], number)
    tab.press("a w ArrowLeft Enter e t")
    for keys in ("c c", "n a"):
        tab.press(keys)
        tab.saved()
        expected = Label(emotion="anger", causes={1: (0, 16)}, answers=ANSWERS)
        assert served.labels(number, "ana") == {1: expected}
    tab.button("Remove cause 1").click()
    tab.press("c")
    tab.saved()
    assert served.labels(number, "ana") == {1: expected.model_copy(update={"causes": {1: None}})}


def test_finished_work_changes_only_once_it_is_reopened(tab, served, links, add, hand_in):
    hand_in(served, "ana", number := add())
    tab.open(links["ana"], number)
    tab.press("j Backspace z")
    expect(tab.alert).to_contain_text("Press Reopen")
    assert served.votes(number)["ana"][1] == Label(emotion="neutral")
    tab.button("Reopen").click()
    expect(tab.button("Finish")).to_be_visible()
    tab.press("j")
    tab.finish()
    assert served.votes(number)["ana"][1] == Label(emotion="joy")


def test_a_label_is_model_assisted_if_its_maker_saw_a_suggestion(new_tab, served, links, add):
    number, suggestion = add(), Label(emotion="joy", causes={1: None, 3: None})
    served.set_imported(number, {1: suggestion})
    ana, bo = new_tab(), new_tab()
    bo.open(links["bo"], number)
    served.set_option(SHOWN, True)
    bo.press("j")
    bo.saved()
    ana.open(links["ana"], number)
    expect(ana.row(1)).to_contain_text("Model-labelled: Joy")
    served.set_option(SHOWN, False)

    ana.press("m n ArrowDown Control+z")
    ana.saved()
    ana.page.reload()
    expect(ana.page.locator(".arrows g")).to_have_count(2)
    expect(ana.row(1)).to_contain_text("Model-assisted")
    assert served.labels(number, "ana") == {1: suggestion}
    query = "SELECT person, assisted FROM labels WHERE conversation = ?"
    assert served.sql(query, number) == [("ana", 1), ("bo", 0)]


def test_finish_names_what_is_missing(tab, project, start_server):
    settings = project.folder / "settings.toml"
    settings.write_text(settings.read_text().replace("required = false", "required = true", 1))
    server, links = start_server(project)
    tab.open(links["ana"], 1)
    tab.press("n Enter a c ArrowDown n Control+Enter")
    expect(tab.alert).to_contain_text("Turn 2 still needs: Cause type.")
    expect(tab.current).to_have_text("2")
    server.kill()


def test_the_form_and_the_current_turn_stay_in_view(tab, links, add, film):
    tab.open(links["ana"], add(FIVE * 8, clips=[Clip(str(film), 0, 1)] * 40))
    tab.row(40).click()
    tab.press("a c ArrowLeft c")
    tab.row(1).get_by_role("button", name="Cause of 40").click()
    expect(tab.page.locator("video")).to_be_visible()
    for part in (tab.row(1), tab.row(40), tab.page.locator(".form")):
        expect(part).to_be_in_viewport(ratio=0.99)


def test_labels_can_be_read(tab, served, links, add, hand_in):
    number = add()
    for name, emotion in {"ana": "joy", "bo": "fear", "chen": "anger"}.items():
        hand_in(served, name, number, {1: Label(emotion=emotion)})
    tab.open(links["adjudicator"], number)
    contrast = """element => {
        const style = getComputedStyle(element), pen = new OffscreenCanvas(1, 1).getContext("2d");
        const [ink, paper] = [style.color, style.backgroundColor].map((colour) => {
            pen.fillStyle = colour;
            pen.fillRect(0, 0, 1, 1);
            const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((c) => (c / 255) ** 2.2);
            return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
        });
        return style.opacity * Math.max(ink / paper, paper / ink);
    }"""
    for selector in (".cause", ".badge.joy", ".badge.split"):
        assert tab.page.locator(selector).last.evaluate(contrast) >= 4.5


def test_a_second_click_without_its_first_marks_a_cause_of_the_current_turn(
    tab, served, links, add
):
    number = add(["I sold the piano.", "Hooray!"])
    tab.open(links["ana"], number)
    tab.press("ArrowDown j")
    tab.page.mouse.move(*tab.word(1, "piano"))
    tab.page.mouse.down(click_count=2)
    tab.page.mouse.up(click_count=2)
    expect(tab.row(1).locator(".marked")).to_have_text(["piano"])
    tab.saved()
    assert served.labels(number, "ana") == {2: Label(emotion="joy", causes={1: (11, 16)})}
