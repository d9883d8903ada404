import json

import pytest

import m3hg
from m3hg.inference.session import WINDOW_CHARACTERS, WINDOW_TURNS
from m3hg.inference.two_stage import TwoStage

TURNS = [("Ada", "zzz zzz, tea rain."), ("Ben", "qqq qqq, a hat tea."), ("Ada", "ooo ooo, tea.")]


@pytest.fixture(scope="module")
def pipeline(model):
    return m3hg.Pipeline(model)


def test_each_answer_is_the_pipelines_for_its_window_and_never_changes(pipeline):
    session = pipeline.session(window=2)
    answers = [session.add(*turn) for turn in TURNS * 2]
    assert [a.emotion for a in answers] == ["joy", "anger", "neutral"] * 2
    (window,) = pipeline(TURNS[:2])
    assert answers[4].emotion_probabilities == window.utterances[1].emotion_probabilities
    best = answers[4].triplets[0]
    assert (answers[4].turn, best.emotion_turn, best.cause_turn) == (5, 5, 5)
    assert (
        json.loads(json.dumps(answers[4].to_dict()))["triplets"][0]["span"]["text"] == "a hat tea"
    )
    whole = session.conversation
    assert [u.emotion_probability for u in whole.utterances] == [
        a.emotion_probability for a in answers
    ]
    assert whole.triplets == [t for a in answers for t in a.triplets]
    assert "anger" in whole._repr_html_()


def test_the_model_reads_a_bounded_window(pipeline, monkeypatch):
    windows, real = [], TwoStage.predict

    def predict(self, conversations, threshold):
        windows.append([u.text for u in conversations[0].utterances])
        return real(self, conversations, threshold)

    monkeypatch.setattr(TwoStage, "predict", predict)
    session = pipeline.session()
    for text in ["zzz"] * 12 + ["ooo " * 50] * 5:
        session.add("Ada", text)
    assert max(map(len, windows)) == WINDOW_TURNS
    assert 0 < len("".join(windows[-1][:-1])) <= WINDOW_CHARACTERS


def test_a_turn_that_cannot_be_handled_does_not_end_the_chat(pipeline):
    session = pipeline.session()
    for text in ("", "o " * 11_000):
        answer = session.add("Ada", text)
        assert answer.problem and answer.emotion is None
    with pytest.raises(m3hg.M3hgError, match="strings"):
        session.add("Ada", None)
    answer = session.add(*TURNS[0])
    assert (answer.turn, answer.emotion, answer.problem) == (3, "joy", None)
