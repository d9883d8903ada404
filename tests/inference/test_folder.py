import json
import shutil

import pytest
import torch
import yaml

import m3hg
from m3hg.errors import M3hgError
from m3hg.inference.folder import ModelFolder
from m3hg.inference.predictor import load_predictor
from m3hg.model.config import WHEN_UNSAVED
from m3hg.monitor import SILENT
from m3hg.store import Store

QUICK = {"width": 8, "epochs": 1}


def each_without_one_key(record):
    for key, value in record.items():
        yield key, {k: v for k, v in record.items() if k != key}
        if isinstance(value, dict):
            for inner, changed in each_without_one_key(value):
                yield f"{key}.{inner}", record | {key: changed}


def test_a_key_missing_from_the_config_is_refused_or_does_not_matter(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "m")
    harmless = set()
    for key, record in each_without_one_key(json.loads((model / "config.json").read_text())):
        (copy / "config.json").write_text(json.dumps(record))
        try:
            load_predictor(ModelFolder(copy), torch.device("cpu"), SILENT)
            harmless.add(key)
        except M3hgError as error:
            assert str(copy) in str(error)
    notes = ("format_version", "versions.", "corpora.", "corpus_", "parents", "encoders.t.")
    later = {f"config.{name}" for name in WHEN_UNSAVED} | {"checksums.fingerprints.txt"}
    assert {key for key in harmless if not key.startswith(notes)} <= later
    assert not {"encoders.t.name", "encoders.t.revision"} & harmless


def test_the_card_has_hub_metadata_and_no_path(model, tiny_encoder):
    card = (model / "README.md").read_text(encoding="utf-8")
    assert yaml.safe_load(card.split("---")[1])["language"] == ["en"]
    assert tiny_encoder.name in card and str(tiny_encoder.parent) not in card


def test_a_model_is_replaced_unasked_only_by_repeating_its_fit(store, tmp_path):
    out, other = tmp_path / "m", shutil.copy(store, tmp_path / "other.h5")
    m3hg.fit(store, out, **QUICK)
    (out / "model.safetensors").chmod(0o600)
    m3hg.fit(store, out, **QUICK)
    assert (out / "model.safetensors").stat().st_mode & 0o077 == 0
    with pytest.raises(M3hgError, match="another input"):
        m3hg.fit(other, out, **QUICK)
    (out / "README.md").write_text("My own words.")
    with pytest.raises(M3hgError, match=r"README\.md.*--overwrite"):
        m3hg.fit(store, out, **QUICK)
    assert (out / "README.md").read_text() == "My own words."
    m3hg.fit(other, out, overwrite=True, **QUICK)


@pytest.fixture
def overlapping(corpus, tmp_path):
    """Another corpus, in whose valid and test splits are conversations that trained `model`."""
    train, valid, test = (
        json.loads((corpus / f"{split}.json").read_text()) for split in ("train", "valid", "test")
    )
    seen = [c for c in train if len(c["conversation"]) > 3]
    (folder := tmp_path / "mine").mkdir()
    parts = {"train": test[:6], "valid": valid + seen[:3], "test": test[6:] + seen[3:5]}
    for split, part in parts.items():
        (folder / f"{split}.json").write_text(json.dumps(part))
    return folder


def test_a_warm_start_keeps_its_lineage_and_its_training_data_out_of_valid(
    run, model, overlapping, tmp_path
):
    store, child = tmp_path / "s.h5", tmp_path / "child"
    said = run("extract", "--dataset", overlapping, "--text-encoder", model, "--out", store).stderr
    assert "trained on 3 of the 13 conversations in valid" in said
    with Store(store) as opened:
        assert opened.describe()["splits"] == {"train": 9, "valid": 10, "test": 6}
    m3hg.fit(store, child, **QUICK)
    assert ModelFolder(child).config.corpora == {"cues": 40, "mine": 9}
    card = (child / "README.md").read_text(encoding="utf-8")
    assert "inherits from the fit `cues`" in card and "2 of the 6 conversations in test" in card


def test_scoring_on_training_data_is_announced(run, model, corpus, overlapping):
    assert (
        "2 of the 6"
        in run("evaluate", "--gold", overlapping / "test.json", "--model", model).stderr
    )
    assert (
        "trained on" not in run("evaluate", "--gold", corpus / "test.json", "--model", model).stderr
    )


def test_spans_are_found_on_a_store_that_has_no_word_features(model, corpus, tmp_path):
    records = json.loads((corpus / "test.json").read_text())
    for record in records:
        record["emotion-cause_pairs"] = [[e, c[0]] for e, c in record["emotion-cause_pairs"]]
    (plain := tmp_path / "plain.json").write_text(json.dumps(records))
    store = m3hg.extract_features(plain, tmp_path / "s.h5", text_encoder=model, frozen=True)

    def spans(conversations):
        return {str(c.id): [t.span for t in c.triplets] for c in conversations}

    expected = spans(m3hg.Pipeline(model)(plain))
    assert spans(m3hg.predict_store(model, store)) == expected and any(expected.values())
