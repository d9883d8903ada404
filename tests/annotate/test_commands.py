import json

import pytest
from typer.testing import CliRunner

from m3hg.annotate import arguments, commands
from m3hg.annotate.labels import Label
from m3hg.annotate.project import Project
from m3hg.conversation import Clip, Span, Triplet
from m3hg.errors import M3hgError
from m3hg.report import render

ANGER = Label(emotion="anger", causes={1: (2, 6)})


def annotate(*words):
    result = CliRunner().invoke(commands.app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture
def predictions(tmp_path, talk):
    predicted = talk("bike")
    for utterance, emotion in zip(predicted.utterances, ("neutral", "anger", "joy"), strict=True):
        utterance.emotion, utterance.emotion_probability = emotion, 0.9
    predicted.triplets = [Triplet(2, 1, "anger", 0.8, Span(2, 6, "sold"))]
    (tmp_path / "predicted.json").write_text(render([predicted], "json"))
    return tmp_path / "predicted.json"


def test_init_reads_columns_media_and_offset_and_drops_labels(tmp_path):
    (tmp_path / "call.csv").write_text(
        "speaker,said,start,end,emotion\nA,Hi,0,1,joy\nB,Oh,1,2,fear"
    )
    (tmp_path / "tape.wav").touch()
    options = ["--columns", "text=said", "--media", tmp_path / "tape.wav", "--offset", 5]
    result = annotate(
        "init",
        tmp_path / "p",
        "--from",
        tmp_path / "call.csv",
        "--annotators",
        "a, b，陈,d",
        *options,
    )
    assert "labels are left out" in result.stderr
    with Project(tmp_path / "p") as project:
        second = project.conversation(1).utterances[1]
        assert (second.text, second.emotion) == ("Oh", None)
        assert second.clip == Clip(str(tmp_path / "tape.wav"), 6, 7)
        assert (project.annotators(), len(project.panel(1))) == (["a", "b", "陈", "d"], 3)
        assert project.people()[2].secret in annotate("links", tmp_path / "p").stdout


def test_suggestions_are_hidden_then_marked_and_never_a_vote(project, predictions, desk, hand_in):
    def offered():
        return desk(project, "ana").conversation(1)["turns"][1]

    annotate("suggest", project.folder, "--from", predictions)
    assert offered()["suggestion"] is None
    hand_in(project, "bo", 1, {2: ANGER})

    annotate("suggest", project.folder, "--show")
    assert (offered()["suggestion"], offered()["label"]) == (ANGER, Label())
    assert list(project.votes(1)) == ["bo"]
    for name in ("ana", "chen"):
        hand_in(project, name, 1, {2: ANGER})
    assert "6 labels were made with a suggestion" in annotate("agreement", project.folder).stderr
    annotate("export", project.folder)
    [turns] = json.loads((project.folder / "export/mecad.json").read_bytes())["bike"]
    assert (turns[2]["emotion"], turns[2]["model_assisted"]) == ("Neutral", True)


def test_suggestions_for_other_words_are_refused(project, predictions):
    predictions.write_text(predictions.read_text().replace("rusty", "shiny"))
    with pytest.raises(M3hgError, match="none with this id and text"):
        annotate("suggest", project.folder, "--from", predictions)


def test_a_weak_source_is_shown_and_sent_back(make_project, talk, desk, hand_in):
    project = make_project([talk(1, series="[/pilot]"), talk(2, series="finale")])
    for turn, name in enumerate(project.annotators(), 1):
        hand_in(project, name, 1, {turn: ANGER})
        hand_in(project, name, 2, {2: ANGER})
    printed = annotate("agreement", project.folder).stdout
    assert printed.index("[/pilot]") < printed.index("-0.50 weak") < printed.index("finale")
    figures = json.loads(annotate("agreement", project.folder, "--json").stdout)
    assert figures["sources"]["finale"]["cohen"]["ana"]["bo"] == {"value": 1, "turns": 3}

    annotate("send-back", project.folder, "[/pilot]", "--note", "Listen again.")
    first, second = desk(project, "bo").home()["conversations"]
    assert (first["finished"], first["note"], first["done"]) == (False, "Listen again.", 3)
    assert second["finished"]


def test_reassigning_leaves_finished_work(project, hand_in):
    hand_in(project, "bo", 1)
    assert "1 stay with bo" in annotate("reassign", project.folder, "bo", "ana").stderr
    annotate("reassign", project.folder, "bo", "dan")
    assert [list(project.panel(n)) for n in (1, 2)] == [
        ["ana", "bo", "chen"],
        ["ana", "chen", "dan"],
    ]


def test_a_note_reaches_unfinished_work_and_its_next_owner(project, hand_in):
    hand_in(project, "ana", 1)
    for note in ("Listen again.", "Mind turn 2.", "Listen again."):
        printed = annotate("send-back", project.folder, "bike", "--note", note).stdout
    assert "note on 3 unfinished" in printed
    annotate("reassign", project.folder, "bo", "dan")
    for name in ("ana", "chen", "dan"):
        assert project.note(1, name) == "Listen again.\nMind turn 2."
    with pytest.raises(M3hgError, match="bo has nothing of 'bike'"):
        annotate("send-back", project.folder, "bike", "--annotator", "bo", "--note", "Hello?")


@pytest.mark.parametrize("name", ["project.db", "project.db-wal", "settings.toml", "guidelines.md"])
def test_agreement_never_replaces_a_projects_file(project, hand_in, name):
    for annotator in project.annotators():
        hand_in(project, annotator, 1)
    with pytest.raises(M3hgError, match="it is an input"):
        annotate("agreement", project.folder, "--out", project.folder / name, "--overwrite")
    with Project(project.folder) as reopened:
        assert len(reopened.votes(1)) == 3


def test_agreement_replaces_another_file_only_on_request(project, hand_in, tmp_path):
    for name in project.annotators():
        hand_in(project, name, 1)
    (tmp_path / "notes.html").write_text("mine")
    with pytest.raises(M3hgError, match="--overwrite"):
        annotate("agreement", project.folder, "--out", tmp_path / "notes.html")
    annotate("agreement", project.folder, "--out", tmp_path / "notes.html", "--overwrite")
    assert "Fleiss" in (tmp_path / "notes.html").read_text("utf-8")


def test_add_takes_only_what_is_new(project, tmp_path):
    (tmp_path / "late.csv").write_text("speaker,text\nA,Hi\nB,Oh")
    for printed in ("Added 1 conversations; 0 were", "Added 0 conversations; 1 were"):
        assert printed in annotate("add", project.folder, "--from", tmp_path / "late.csv").stdout
    assert list(project.panel(3)) == project.annotators()


def test_qualify_sets_a_round_and_scores_it(project, predictions, hand_in):
    annotate("qualify", project.folder, "--from", predictions, "--pass-mark", 70)
    hand_in(project, "ana", 3, {2: ANGER})
    assert "failed │ 66.7" in annotate("qualify", project.folder).stdout
    assert "passed" in annotate("qualify", project.folder, "--pass-mark", 50).stdout
    assert "passed" in annotate("qualify", project.folder, "--from", predictions).stdout


def test_a_missing_extra_names_its_install_command(project, monkeypatch):
    monkeypatch.setattr(arguments, "find_spec", lambda name: name != "uvicorn")
    with pytest.raises(M3hgError, match=r'uvicorn.*pip install "m3hg\[annotate\]"'):
        annotate("serve", project.folder)
