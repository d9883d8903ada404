import shutil
from pathlib import Path

import pytest

from m3hg.annotate.export import export_project
from m3hg.annotate.project import Project
from m3hg.annotate.qualifying import standing_of
from m3hg.conversation import Span, Triplet
from m3hg.datasets import read
from m3hg.errors import M3hgError

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "v1" / "annotation"


@pytest.fixture
def moved(tmp_path):
    return shutil.copytree(VERSION_1, tmp_path / "moved")


def test_a_version_1_project_opens_whole_wherever_it_is_moved(moved, desk, tmp_path):
    with Project(moved) as project:
        assert project.annotators() == ["a", "b", "c"]
        assert standing_of(project, "a").state == "passed"
        assert desk(project, "a").media(1, 2) == moved / "media" / "call.wav"
        assert desk(project, "a").media(1, 2).stat().st_size
        assert desk(project, "a").conversation(2)["turns"][0]["suggestion"].emotion == "joy"
        assert desk(project, "b").home()["conversations"][1]["note"] == "Look again."
        assert "Guidelines" in desk(project, "a").guidelines()["html"]
        assert project.labels(1, "c")[2].answers == {"cause_type": "event", "confidence": 3}
        export_project(project, tmp_path / "out")
    [exported] = read(tmp_path / "out")
    assert exported.triplets == [Triplet(2, 1, "surprise", span=Span(2, 6, "sold"))]
    assert [(u.clip.start, u.clip.end) for u in exported.utterances] == [(0, 0.05), (0.05, 0.1)]


def test_a_newer_version_is_refused(project):
    project.sql("PRAGMA user_version = 2")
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
