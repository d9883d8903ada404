from dataclasses import replace

import numpy as np
import pytest
import torch

import m3hg
from m3hg.conversation import Conversation, Triplet, Utterance
from m3hg.inference.fitted import Fitted
from m3hg.inference.folder import ModelFolder
from m3hg.metrics import triplet_scores
from m3hg.model.decoding import Probabilities
from m3hg.store import Store
from m3hg.store.layout import WORDS
from m3hg.training.fit import scored_splits
from m3hg.training.validation import choose_threshold, predict_splits, turn_weights

QUICK = {"width": 16, "epochs": 3, "learning_rate": 0.02, "late_fusion": False}


@pytest.mark.parametrize(
    "settings",
    [{"config": "paper"}, *({"network": n} for n in ("mlp", "rankcp", "ecpe2d", "two-step"))],
    ids=str,
)
def test_each_network_learns_and_predicts_as_it_scored(store, tmp_path, monkeypatch, settings):
    monkeypatch.setattr("m3hg.training.spans.EPOCHS", 1)
    model = m3hg.fit(store, tmp_path / "model", **QUICK, **settings)
    with Store(store) as opened:
        gold = opened.features.split("test").conversations
    score = triplet_scores(gold, m3hg.predict_store(model, store, "test"))["f1_6avg"]
    assert score == pytest.approx(m3hg.describe(model)["scores"]["test"]["f1_6avg"])
    assert score > 40  # a guess gets about 15


def test_members_are_scored_alone_in_one_pass_and_spans_never_vanish(model, store):
    fitted, passes = Fitted.load(ModelFolder(model), torch.device("cpu")), []
    fitted.ensemble.register_forward_hook(lambda *_: passes.append(1))
    with Store(store) as opened:
        splits = scored_splits(opened, test=True)
        predicted, alone = predict_splits(fitted, splits)
        assert len(passes) == 2 and predicted["test"] == fitted.predict(splits["test"])
        assert list(alone) == ["network", "tuning_heads"] and alone["network"]["test"]["cues"] > 50
        del splits["test"].values[WORDS]
        with pytest.raises(m3hg.M3hgError, match="no word features"):
            fitted.predict(splits["test"])


def remarks(corpus, count, caused=True):
    turns, causes = [Utterance(1, "", "", "joy")], [Triplet(1, 1, "joy")] * caused
    return [Conversation(n, turns, causes, caused, corpus) for n in range(count)]


def test_no_corpus_drowns_the_others_in_late_fusion():
    sizes = {"large": 900, "small": 100, "calm": 10_000}
    weights = turn_weights([c for k, n in sizes.items() for c in remarks(k, n, k != "calm")])
    shares = [weights[corpus] * size / sum(sizes.values()) for corpus, size in sizes.items()]
    assert shares == pytest.approx([0.75 * 3 / 4, 0.75 / 4, 0.25])


def test_corpora_weigh_the_root_of_their_pairs_in_the_validation_score():
    calm = [replace(c, causes_labelled=True) for c in remarks("calm", 50, caused=False)]
    gold = remarks("found", 9) + remarks("missed", 1) + calm
    outputs = [
        Probabilities([np.eye(7)[4]], [np.array([float(c.corpus != "missed")])], [0]) for c in gold
    ]
    assert choose_threshold(gold, outputs)[1] == pytest.approx(75)
