"""Other tabs, outages and the lead's changes lose no label."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from m3hg.annotate.flags import Proposal, open_flags, settle
from m3hg.annotate.labels import Label
from m3hg.annotate.team import send_back

ANGER, NEUTRAL = Label(emotion="anger", causes={1: None}), Label(emotion="neutral")


def test_each_conflict_with_another_tab_is_named(tab, served, links, add, desk):
    tab.open(links["ana"], number := add(["Hi."] * 4))
    for turn in (1, 2, 3):
        desk(served, "ana").save(number, turn, Label(emotion="joy"), 0)
    tab.page.route("**/turns/*", lambda route: route.abort())
    tab.press("a ArrowDown a ArrowDown a ArrowDown s")
    tab.page.unroute("**/turns/*")
    tab.saved()
    expect(tab.alert.locator("p")).to_contain_text([f"turn {t} was not saved" for t in (1, 2, 3)])
    expect(tab.page.locator("li .badge")).to_have_text(["Joy"] * 3 + ["Sadness"])
    assert [label.emotion for label in served.labels(number, "ana").values()] == [
        *["joy"] * 3,
        "sadness",
    ]


def test_labels_outlive_an_outage_a_closed_tab_and_a_renewed_link(new_tab, project, start_server):
    server, links = start_server(project)
    tab, port = new_tab(), urlsplit(links["ana"]).port
    tab.open(links["ana"], 1)
    server.kill()
    server.wait()
    tab.press("a c")
    expect(tab.page.get_by_role("status")).to_have_text("Not saved")
    expect(tab.alert).to_contain_text("trying again")
    tab.page.close()

    server, _ = start_server(project, port)
    tab = new_tab()
    tab.open(links["ana"], 1)
    tab.saved()
    assert project.labels(1, "ana") == {1: ANGER}

    project.renew_secret("ana")
    tab.press("n")
    expect(tab.alert).to_contain_text("Your link no longer works")
    expect(tab.alert).not_to_contain_text("trying again")
    tab.page.reload()
    expect(tab.page.get_by_text("This link does not work")).to_be_visible()
    tab.page.get_by_label("Your link").fill(project.people()[0].link(f"http://127.0.0.1:{port}"))
    tab.press("Enter")
    tab.page.get_by_role("link", name="Continue").click()
    tab.saved()
    assert project.labels(1, "ana") == {1: ANGER, 2: NEUTRAL}
    server.kill()


def test_a_page_whose_work_was_sent_back_says_so_and_stops(tab, served, links, add, hand_in):
    number = add()
    for name, emotion in {"ana": "joy", "bo": "fear", "chen": "anger"}.items():
        hand_in(served, name, number, {1: Label(emotion=emotion)})
    tab.open(links["adjudicator"], number)
    send_back(served, served.conversation(number).id)
    tab.press("j")
    expect(tab.alert).to_contain_text("sent back or reassigned")
    expect(tab.alert).not_to_contain_text("trying again")
    expect(tab.button("Anger")).to_be_disabled()


def test_a_note_is_read_before_finishing(tab, served, links, add):
    tab.open(links["ana"], number := add(["Hi."]))
    send_back(served, served.conversation(number).id, "Listen again.")
    tab.press("n Control+Enter")
    expect(tab.page.locator(".note")).to_contain_text("Listen again.")
    assert not served.has_finished(number, "ana")
    tab.finish()
    assert served.has_finished(number, "ana")


def test_words_marked_during_a_correction_stay_the_same_words(tab, served, links, add, desk):
    tab.open(links["ana"], number := add())
    proposal = Proposal(text="Well, I sold your bike.")
    desk(served, "bo").flag(number, 1, proposal)
    settle(served, open_flags(served)[-1].number, proposal)
    tab.page.mouse.dblclick(*tab.word(1, "sold"))
    expect(tab.row(1).locator(".text")).to_have_text(proposal.text)
    expect(tab.row(1).locator(".marked")).to_have_text(["sold"])
    assert served.labels(number, "ana")[1].causes == {1: (8, 12)}
