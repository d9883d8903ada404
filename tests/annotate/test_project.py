import re
import shutil
from pathlib import Path

import pytest

from m3hg.annotate import schema
from m3hg.annotate.database import Database
from m3hg.annotate.export import export_project
from m3hg.annotate.flags import open_flags
from m3hg.annotate.guidelines import read_guidelines
from m3hg.annotate.labels import Label
from m3hg.annotate.outcomes import outcome_of
from m3hg.annotate.project import Project
from m3hg.annotate.qualifying import standing_of
from m3hg.annotate.team import reassign
from m3hg.datasets import read
from m3hg.errors import M3hgError

FIXTURES = Path(__file__).parents[1] / "fixtures"
SET_TURN_2 = "UPDATE labels SET body = ? WHERE conversation = 1 AND turn = 2 AND person = ?"


@pytest.fixture
def moved(tmp_path):
    return shutil.copytree(FIXTURES / "v1" / "annotation", tmp_path / "moved")


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_an_earlier_project_opens_whole_wherever_it_is_moved(version, desk, tmp_path):
    moved = shutil.copytree(FIXTURES / version / "annotation", tmp_path / "moved")
    Project(moved).close()
    with Project(moved) as project:
        assert project.annotators() == ["a", "b", "c"]
        assert standing_of(project, "a").state == "passed"
        assert Path(desk(project, "a").clip(1, 2).path).samefile(moved / "media" / "call.wav")
        assert desk(project, "a").conversation(2)["turns"][0]["suggestion"].emotion == "joy"
        assert desk(project, "b").conversation(2)["turns"][0]["assisted"]
        assert desk(project, "b").home()["conversations"][1]["note"] == "Look again."
        assert "Guidelines" in read_guidelines(project, "en")["html"]
        assert project.labels(1, "c")[2].answers == {"cause_type": "event", "confidence": 3}
        assert [f.proposal.speaker for f in open_flags(project)] == ["Tim"] * (version == "v2")
        reassign(project, "c", "d")
        assert standing_of(project, "d").state == "open"
        export_project(project, tmp_path / "out")
    [exported] = read(tmp_path / "out")
    [triplet] = exported.triplets
    assert (triplet.emotion_turn, triplet.emotion, triplet.span.text) == (2, "surprise", "sold")
    assert [(u.clip.start, u.clip.end) for u in exported.utterances] == [(0, 0.05), (0.05, 0.1)]


@pytest.mark.parametrize(
    "decision", ['{"emotion": "anger", "causes": {"1": null}}', '{"emotion": "sadness"}']
)
def test_a_doubtful_version_1_decision_returns_to_the_queue(moved, decision):
    with Database(moved / "project.db") as old:
        for name, causes in {"a": "1", "b": "2", "c": None}.items():
            emotion = "sadness" if causes else "neutral"
            vote = Label(emotion=emotion, causes={causes: None} if causes else {})
            body = vote.model_dump_json(exclude={"decided"})
            old.sql(SET_TURN_2, body, name)
        old.sql(SET_TURN_2, decision, "adjudicator")
    with Project(moved) as project:
        verdict = outcome_of(project, 1).verdicts[2]
    assert (verdict.label.emotion, verdict.pending) == ("sadness", ["causes"])


def test_a_failed_upgrade_changes_nothing(moved, monkeypatch):
    monkeypatch.setattr(schema, "FORMAT_2", f"{schema.FORMAT_2}; SELECT no_such_thing")
    with pytest.raises(M3hgError, match="cannot be opened"):
        Project(moved)
    monkeypatch.undo()
    with Project(moved) as project:
        assert outcome_of(project, 1).resolved


def test_no_statement_is_too_new_for_sqlite_3_26():
    newer = r"RETURNING|IIF\(|ON CONFLICT DO|DROP COLUMN|STRICT|NULLS (FIRST|LAST)|FILTER \(|->>"
    for module in Path(schema.__file__).parent.glob("*.py"):
        assert not re.search(newer, module.read_text("utf-8")), module


def test_a_newer_version_is_refused(project):
    project.sql("PRAGMA user_version = 3")
    with pytest.raises(M3hgError, match="Upgrade m3hg"):
        Project(project.folder)


@pytest.mark.parametrize("content", [b"", b"not a database" * 20])
def test_a_damaged_database_is_refused(moved, content):
    (moved / "project.db").write_bytes(content)
    with pytest.raises(M3hgError, match="backup"):
        Project(moved)


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(M3hgError, match="m3hg annotate init"):
        Project(tmp_path)
