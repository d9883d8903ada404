"""A team goes from transcripts to a corpus in the browser alone."""

import pytest
from playwright.sync_api import expect

from m3hg.annotate.labels import Label
from m3hg.annotate.qualifying import set_round
from m3hg.conversation import Span, Triplet
from m3hg.datasets import read

MARKUP = "<img src=x onerror=alert(1)> & <b>bold</b>"
LATE = "speaker,text,start,end\nMia,We won!,1,2\nTom,Static.,90,91\nMia,We did.,3,4\n"


@pytest.fixture
def serve(start_server):
    servers = []

    def serve(project):
        server, links = start_server(project)
        servers.append(server)
        return links

    yield serve
    for server in servers:
        server.kill()


def submit(tab, action, **fields):
    dialog = tab.page.get_by_role("dialog")
    for name, value in fields.items():
        dialog.get_by_label(name).fill(value)
    dialog.get_by_role("button", name=action).click()


def test_a_team_makes_a_corpus_that_trains(
    tab, make_project, talk, serve, recording, run, tiny_encoder, tmp_path
):
    links = serve(make_project([talk("bike")]))
    page, dialog = tab.page, tab.page.get_by_role("dialog")
    (tmp_path / "late.csv").write_text(LATE)
    page.goto(links["adjudicator"])
    tab.button("Add conversations").click()
    dialog.get_by_label("Transcripts").set_input_files([tmp_path / "late.csv", recording])
    submit(tab, "Add conversations")
    expect(page.get_by_text("call.wav (conversation late, turn 2)")).to_be_visible()

    for name, emotion in (("ana", "a"), ("bo", "u"), ("chen", "s")):
        page.goto(links[name])
        page.get_by_role("link", name="Continue").click()
        expect(page.locator("#tools")).to_contain_text("bike")
        expect(page.locator("li .badge")).to_have_count(0)
        if name == "ana":
            tab.button("Flag or skip").click()
            submit(tab, "Send", Text="Well, I sold your bike.")
            expect(tab.row(1)).to_contain_text("Flagged")
        words = "w Shift+ArrowRight ArrowLeft Enter"
        tab.press(f"n Enter {emotion} ArrowLeft {words} e t 4 Enter n Control+Enter")
        expect(page.locator("#tools")).to_contain_text("late")
        tab.press("j ArrowRight ArrowRight c Enter")
        tab.button("Flag or skip").click()
        dialog.get_by_label("Skip this turn").check()
        submit(tab, "Send")
        expect(dialog).to_be_hidden()
        tab.press("Enter n Control+Enter")
        expect(page.get_by_text("2 of 2 finished")).to_be_visible()

    page.goto(links["adjudicator"])
    tab.button("Review").first.click()
    submit(tab, "Accept", Speaker="Ida")
    expect(page.locator(".entry.flag")).to_have_count(3)
    page.get_by_role("link", name="Adjudicate").click()
    expect(page.locator(".votes .badge")).to_have_text(["Anger", "Surprise", "Sadness"])
    tab.button("Take").nth(1).click()
    tab.button("Finish").click()
    expect(page.locator(".votes .badge")).to_have_text(["Skipped"] * 3)
    tab.press("m Control+Enter")
    tab.button("Export").click()
    with page.expect_download() as download:
        dialog.get_by_role("link", name="mecad.json").click()
    download.value.save_as(tmp_path / "mecad.json")

    export = tmp_path / "project" / "export"
    bike, late = read(export)
    assert bike.triplets == [Triplet(2, 1, "surprise", span=Span(8, 22, "sold your bike"))]
    assert late.triplets == [Triplet(1, 2, "joy")]
    assert [u.clip.start for u in late.utterances] == [1, 3]
    first, second, _ = read(tmp_path / "mecad.json")[0].utterances
    assert (first.speaker, second.cause_type, second.cause_modalities) == ("Ida", "event", ["t"])

    store, encoder = tmp_path / "store.h5", ("--text-encoder", tiny_encoder)
    run("extract", "--dataset", export, *encoder, "--modalities", "t", "--out", store)
    run("fit", "--features", store, "--out", tmp_path / "model")
    assert list((tmp_path / "model").rglob("*.safetensors"))


def test_the_lead_follows_and_steers_the_team(tab, make_project, talk, serve, desk, hand_in):
    project = make_project(annotators=["ana", "bo", "chen", "dan"], per_conversation=4)
    exam = talk("exam", ["Hello."])
    exam.utterances[0].emotion, exam.causes_labelled = "neutral", True
    set_round(project, [exam], "exam.csv")
    for name in ("ana", "bo", "chen"):
        hand_in(project, name, 3)
    hand_in(project, "dan", 3, {1: Label(emotion="joy")})
    desk(project, "ana").save(1, 1, Label(emotion="joy"), 0)
    page, team = tab.page, tab.page.get_by_role("region", name="Annotators")
    page.goto(serve(project)["adjudicator"])
    states = ["In progress", "Not started", "Not started", "Did not qualify"]
    expect(team.locator(".badge")).to_have_text(states)
    expect(team.locator(".count").first).to_have_text("1 / 6 turns")
    tab.button("Allow a retry").click()
    expect(team.locator(".badge").last).to_have_text("Qualifying")

    for turn, name in enumerate(("ana", "bo"), 1):
        hand_in(project, name, 1, {turn: Label(emotion="joy")})
    page.reload()
    expect(page.locator(".heat")).to_contain_text("-0.50")
    page.get_by_role("region", name="Agreement").get_by_role("button").click()
    submit(tab, "Send back", Note="Listen again.")
    tab.button("Close").click()
    tab.button("Reassign").nth(1).click()
    submit(tab, "Reassign", newcomer="eve")
    page.goto(page.get_by_label("Send this link to eve").input_value())
    expect(page.get_by_role("heading")).to_have_text("eve’s conversations")
    assert (project.votes(1), project.note(1, "eve")) == ({}, "Listen again.")


def test_the_lead_edits_the_guidelines(tab, links):
    tab.page.goto(f"{links['adjudicator']}?guidelines")
    tab.button("Edit").click()
    tab.page.get_by_role("textbox").fill(f"# Rules\n\n{MARKUP}")
    tab.button("Save").click()
    expect(tab.page.locator("article h1")).to_have_text("Rules")
    tab.page.goto(f"{links['ana']}?guidelines")
    expect(tab.page.locator("article p")).to_have_text(MARKUP)
