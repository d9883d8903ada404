import csv
import io
import json
import re
import weakref

import pytest

import m3hg
from m3hg.inference import batches
from m3hg.inference.two_stage import TwoStage

SPANISH = "Compré una cafetera hace dos semanas y todavía no ha llegado. Nadie me ha avisado. " * 3


@pytest.fixture
def chats(corpus, monkeypatch):
    """Ten conversations, a batch each."""
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 1)
    return m3hg.read(corpus / "test.json")


@pytest.fixture
def predicted(monkeypatch):
    """The ids that reach the model. Ctrl-C comes once, before the fifth."""
    ids, real = [], TwoStage.predict

    def predict(self, conversations, threshold):
        if len(ids) == 4 and not predict.interrupted:
            predict.interrupted = True
            raise KeyboardInterrupt
        ids.extend(c.id for c in conversations)
        return real(self, conversations, threshold)

    predict.interrupted = False
    monkeypatch.setattr(TwoStage, "predict", predict)
    return ids


def test_what_cannot_be_handled_is_named_and_marked(run, model, tmp_path, monkeypatch):
    def default(language, monitor):
        return m3hg.Pipeline(model).model if language == "en" else None

    monkeypatch.setattr("m3hg.pipeline.default_model", default)
    texts = {"es": SPANISH, "ok": "zzz zzz, tea rain.", "blank": "", "long": "o " * 11_000}
    rows = [f'{id},Ann,"{text}",Leeds' for id, text in texts.items()]
    (tmp_path / "in.csv").write_text("\n".join(["conversation,speaker,text,shop", *rows]), "utf-8")
    result = run("predict", tmp_path / "in.csv", "--format", "json")
    problems = {record["id"]: record.get("problem") for record in json.loads(result.stdout)}
    assert [id for id in texts if not problems[id]] == ["ok"] and "'es'" in problems["es"]
    assert sorted(re.findall(r"Not handled: conversation (\w+)", result.stderr)) == [
        *("blank", "es", "long")
    ]
    table = run("predict", tmp_path / "in.csv", "--format", "csv").stdout.lstrip("\ufeff")
    rows = {row["conversation"]: row for row in csv.DictReader(io.StringIO(table))}
    assert (rows["ok"]["emotion"], rows["ok"]["modalities"]) == ("joy", "text")
    assert rows["es"]["shop"] == "Leeds" and rows["es"]["note"].startswith("Not handled")


def test_answers_are_written_as_they_come_and_not_kept(model, chats, predicted):
    pipeline, written = m3hg.Pipeline(model), io.BytesIO()
    with pytest.raises(KeyboardInterrupt):
        pipeline.write(chats, written, "json")
    assert written.getvalue().count(b'"triplets"') == 4
    alive = [weakref.ref(answer.utterances[0]) for answer in pipeline.stream(chats)]
    assert not any(turn() for turn in alive[:-1])


@pytest.mark.parametrize("format", ["json", "csv", "html"])
def test_an_interrupted_batch_goes_on_to_the_same_file(model, chats, predicted, tmp_path, format):
    pipeline, out = m3hg.Pipeline(model), tmp_path / f"out.{format}"
    with pytest.raises(KeyboardInterrupt):
        pipeline.write(chats, out, themes=False)
    (journal,) = tmp_path.iterdir()
    assert journal.stat().st_mode & 0o077 == 0
    journal.write_bytes(journal.read_bytes()[:-9])  # as a kill would leave the fourth
    chats[1].utterances[0].text += " More."
    pipeline.write(chats, out, themes=False)
    assert predicted[4:] == [c.id for c in [chats[1], *chats[3:]]]
    assert out.read_bytes().decode() == pipeline(chats).render(format, themes=False)
    assert list(tmp_path.iterdir()) == [out]


def test_answers_for_another_threshold_are_not_reused(model, chats, predicted, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        m3hg.Pipeline(model).write(chats, tmp_path / "out.json")
    m3hg.Pipeline(model).write(chats, tmp_path / "out.json", threshold=0.9)
    assert len(predicted) == 4 + len(chats)


def test_a_users_file_with_the_journals_name_is_left_alone(model, chats, tmp_path):
    (tmp_path / "out.json.partial").write_text("mine")
    with pytest.raises(m3hg.M3hgError, match="another --out"):
        m3hg.Pipeline(model).write(chats, tmp_path / "out.json")
    assert (tmp_path / "out.json.partial").read_text() == "mine"


def test_workers_that_finish_in_any_order_give_the_same_answers(model, chats, monkeypatch):
    alone = m3hg.Pipeline(model)(chats)

    def backwards(self, function, tasks):
        assert len(self.devices) == 2
        return ((task, function(task, "cpu")) for task in reversed(tasks))

    monkeypatch.setattr("m3hg.utils.hardware.choose_devices", lambda *_: ["cpu", "cpu"])
    monkeypatch.setattr(batches.Workers, "run", backwards)
    assert m3hg.Pipeline(model, gpu=[0, 1])(chats) == alone


def test_a_dask_cluster_gives_the_same_answers(model, chats):
    distributed = pytest.importorskip("distributed")
    options = {"processes": False, "n_workers": 1, "threads_per_worker": 2}
    with distributed.LocalCluster(**options, dashboard_address="127.0.0.1:0") as cluster:
        shared = m3hg.Pipeline(model, scheduler=cluster.scheduler_address)(chats)
    assert shared == m3hg.Pipeline(model)(chats)
