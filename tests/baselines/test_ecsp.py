import json

import pytest
import torch

from m3hg.baselines.ecsp.config import EcspConfig
from m3hg.baselines.ecsp.model import EmotionClassifier, Reader, best_answer
from m3hg.baselines.ecsp.training import EMPTY, reader_rows
from m3hg.conversation import Conversation, Span, Triplet, Utterance
from m3hg.extract.sources import EncoderSource

CPU = torch.device("cpu")
TEXTS = ["hi", "so, it rained.", "oh no", "later"]
TALK = Conversation(
    1,
    [Utterance(n, "", t, "sadness" if n == 3 else "neutral") for n, t in enumerate(TEXTS, 1)],
    [Triplet(3, 2, "sadness", span=Span(4, 14, "it rained.")), Triplet(3, 4, "sadness")],
    causes_labelled=True,
)


def test_the_history_gives_one_positive_and_the_negatives(tiny_encoder):
    reader = Reader(EncoderSource.find(tiny_encoder), EcspConfig(), CPU)
    *negatives, positive = reader_rows(reader, [TALK], EcspConfig())
    assert [row.target for row in negatives] == [EMPTY, EMPTY]
    first, last = (positive.offsets[token] for token in positive.target)
    assert TEXTS[1][first[0] : last[1]] == "it rained"
    question = reader.backbone.tokenizer.decode(positive.inputs["input_ids"])
    assert question.startswith("[CLS] the emotion utterance is oh no. what is the causal span")
    assert len(reader_rows(reader, [TALK], EcspConfig(negatives=1))) == 2


@pytest.mark.parametrize(
    ("context", "expected"),
    [(False, "[CLS] oh no [SEP]"), (True, "[CLS] oh no [SEP] so, it rained. hi [SEP]")],
)
def test_the_classifier_sees_earlier_turns_only_with_context(tiny_encoder, context, expected):
    classifier = EmotionClassifier(
        EncoderSource.find(tiny_encoder), EcspConfig(context=context), CPU
    )
    row = classifier.rows([TALK])[2]
    assert classifier.backbone.tokenizer.decode(row.inputs["input_ids"]) == expected


def test_an_answer_never_ends_before_it_starts():
    first, last, probability = best_answer(torch.tensor([[3.0, 0, 1, 5], [3.0, 4, 0, 1]]))
    assert (first, last, probability) == (3, 3, 0.5)


def test_it_trains_predicts_and_is_scored_from_the_command_line(
    run, store, corpus, tiny_encoder, tmp_path
):
    encoders = ["--classifier", tiny_encoder, "--reader", tiny_encoder]
    options = ["--no-context", "--negatives", 0.5, "--epochs", 4, "--out", tmp_path / "m"]
    assert "negatives, 0.5 for" in run("ecsp", "--features", store, *encoders, *options).stderr
    model = ["--model", tmp_path / "m", "--threshold", 0.01]
    run("predict", corpus / "test.json", *model, "--out", tmp_path / "p.json")
    from_file = run(
        "evaluate", "--gold", corpus / "test.json", "--pred", tmp_path / "p.json", "--json"
    )
    from_store = run("evaluate", "--features", store, *model, "--json")
    scores = [json.loads(result.stdout)["proportional_f1"] for result in (from_file, from_store)]
    assert scores[0] == scores[1] > 0
