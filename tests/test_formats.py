"""Files of every released format open whole, and mean what they meant. Never regenerate them."""

import json
import shutil
from pathlib import Path

import pytest

import m3hg
from m3hg.inference.choosing import PRETRAINED, PRETRAINED_LANGUAGES
from m3hg.inference.folder import ModelFolder

V1 = Path(__file__).parent / "fixtures" / "v1"


@pytest.fixture
def v1(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(V1, tmp_path / "v1"))  # the encoder's path is relative
    return json.loads(Path("predictions.json").read_bytes())


def assert_same(predictions, records):
    for prediction, record in zip(predictions, records, strict=True):
        for part in ("utterances", "triplets"):
            for item, expected in zip(prediction.to_dict()[part], record[part], strict=True):
                assert item.get("span") == expected.get("span")
                kept = {k: v for k, v in expected.items() if k != "span" and type(v) is not dict}
                assert {key: item[key] for key in kept} == pytest.approx(kept, abs=0.03)


def test_a_model_predicts_as_it_did_from_text_and_from_its_store(v1):
    assert any(record["triplets"] for record in v1)
    assert_same(m3hg.Pipeline("model")(m3hg.read("predictions.json")), v1)
    assert_same(m3hg.predict_store("model", "store.h5", "test"), v1)


def test_a_model_of_format_2_predicts_as_it_did(v1):
    v2 = V1.with_name("v2")  # it was fitted on the store of format 1
    records = json.loads((v2 / "predictions.json").read_bytes())
    assert any(record["triplets"] for record in records)
    assert_same(m3hg.Pipeline(v2 / "model")(m3hg.read("predictions.json")), records)
    assert ModelFolder(v2 / "model").lineage.fingerprints


def test_a_store_can_still_be_fitted(v1):
    assert m3hg.describe("store.h5")["splits"] == {"train": 40, "valid": 10, "test": 10}
    assert m3hg.describe(m3hg.fit("store.h5", width=8, epochs=1))["spans"]


@pytest.mark.parametrize(("name", "language"), PRETRAINED_LANGUAGES.items())
def test_a_pretrained_model_is_whole_small_and_pinned(name, language):
    import torch

    from m3hg.extract.sources import PINNED
    from m3hg.inference.fitted import Fitted

    folder = ModelFolder(PRETRAINED / name)
    assert Fitted.load(folder, torch.device("cpu")).ensemble.tuning_heads
    assert folder.describe()["megabytes"] <= 15 and language in folder.config.languages
    assert PINNED[folder.config.encoders["t"]["name"]] == folder.config.encoders["t"]["revision"]


@pytest.mark.slow
@pytest.mark.parametrize("example", ["dinner", "wanfan"])
def test_the_pretrained_models_understand_the_examples(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (answer,) = m3hg.Pipeline()(Path(__file__).parents[1] / "examples" / example)
    assert [u.emotion for u in answer.utterances[:2]] == ["joy", "surprise"]
    assert (2, 1) in [(t.emotion_turn, t.cause_turn) for t in answer.triplets]
