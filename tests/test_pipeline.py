import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd
import pytest

import m3hg
from m3hg.extract.run import Request, extract
from m3hg.inference import batches
from m3hg.model.adapter import Adapter
from m3hg.store import Store

TURNS = [("Ada", "zzz zzz, tea rain."), ("Ben", "qqq qqq, a hat tea.")]


@pytest.fixture(scope="module")
def pipeline(model):
    return m3hg.Pipeline(model)


def test_every_kind_of_input_gives_the_same_answer_in_silence(pipeline, tmp_path, capfd):
    frame = pd.DataFrame(TURNS, columns=["Speaker", "Text"])
    frame.to_csv(tmp_path / "1.csv", index=False)
    results = [
        pipeline(source) for source in (TURNS, frame, tmp_path / "1.csv", m3hg.read(tmp_path))
    ]
    assert all(result[0].triplets == results[0][0].triplets for result in results)
    assert [u.emotion for u in results[0][0].utterances] == ["joy", "anger"]
    assert json.loads(results[0].render())[0]["triplets"][0]["span"]["text"] == "tea rain"
    assert "anger" in results[0]._repr_html_()
    assert capfd.readouterr() == ("", "")


def test_labels_never_reach_a_prediction(pipeline, corpus):
    labelled = m3hg.read(corpus / "test.json")
    assert pipeline(labelled) == pipeline([c.without_labels() for c in labelled])


def test_a_higher_threshold_keeps_a_subset(pipeline):
    low, high = (pipeline(TURNS * 3, threshold=t)[0].triplets for t in (0.0001, 0.6))
    assert len(high) < len(low) and high == [t for t in low if t.probability >= 0.6]


def test_one_turn_empty_turns_and_2000_turns_are_all_answered(pipeline):
    assert len(pipeline(TURNS[:1])[0].triplets) == 1
    blank = m3hg.Conversation(1, [m3hg.Utterance(1, "", ""), m3hg.Utterance(2, "", "?!")])
    spans = {t.cause_turn: t.span for t in pipeline(blank, threshold=1e-12)[0].triplets}
    assert spans[1] is None and spans[2].text in "?!"
    (long,) = pipeline(TURNS * 1000)
    assert [u.turn for u in long.utterances] == list(range(1, 2001))
    assert all(u.emotion and u.modality_weights for u in long.utterances)
    with pytest.raises(m3hg.M3hgError, match="No turn"):
        pipeline(m3hg.Conversation(1, []))


def test_a_text_model_says_that_it_ignores_media(model, sample):
    class Notices(m3hg.Monitor, list):
        notice = list.append

    m3hg.Pipeline(model, monitor=(notices := Notices()))(sample[0])
    assert any("reads text only" in notice for notice in notices)


def test_a_model_that_saw_no_causes_invents_none(store, tmp_path):
    with Store(store) as opened:
        emotions_only = [
            replace(c, triplets=[], causes_labelled=False) for c in opened.conversations
        ]
        encoder = opened.provenance["encoders"]["t"]["name"]
    extract(emotions_only, tmp_path / "s.h5", Request(encoders={"t": encoder}))
    model = m3hg.fit(tmp_path / "s.h5", tmp_path / "m", width=32, epochs=2, learning_rate=0.01)
    (answer,) = m3hg.Pipeline(model)(TURNS, threshold=0.001)
    assert [u.emotion for u in answer.utterances] == ["joy", "anger"] and not answer.triplets


def test_tuning_goes_on_from_a_fitted_model(corpus, model, tmp_path):
    path = m3hg.extract_features(
        corpus, tmp_path / "s.h5", text_encoder=model, tuning=m3hg.Tuning(epochs=1)
    )
    with Store(path) as store:
        record = Adapter.from_bytes(store.adapter).record
    best_before = max(epoch["score"] for epoch in record["start"]["history"])
    assert record["history"][0]["epoch"] == 0
    assert record["history"][0]["score"] == pytest.approx(best_before, abs=2)


def test_threads_share_one_load_and_get_their_own_answers(model, corpus, monkeypatch):
    chats = m3hg.read(corpus / "test.json")
    alone, loads, real = m3hg.Pipeline(model), [], batches.load_predictor
    expected = [alone(chat) for chat in chats]
    monkeypatch.setattr(batches, "load_predictor", lambda *given: loads.append(1) or real(*given))
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(m3hg.Pipeline(model), chats * 3)) == expected * 3
    assert len(loads) == 1


def test_every_turn_with_sound_gets_arousal(pipeline, sample):
    (answer,) = pipeline(sample[0])
    assert all(("arousal" in u.to_dict()) == bool(u.clip) for u in answer.utterances)
    assert answer.modalities == ["t"] and all(u.arousal is None for u in sample[0].utterances)


def test_a_page_outlives_an_encoder_that_cannot_be_had(run, model, corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("M3HG_THEME_ENCODER", str(tmp_path))
    result = run("predict", corpus / "test.json", "--model", model, "--format", "html")
    assert "no themes" in result.stderr and result.stdout.count("<details") == 10
