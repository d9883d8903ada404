"""Every stage on a pretend card, offline. It is card 1, so that any use of card 0 shows."""

import gc
import json
from dataclasses import replace

import numpy as np
import pytest
import timm
import torch
import transformers
from safetensors.torch import save_file

import m3hg
from m3hg import api, registry
from m3hg.baselines.ecsp.config import EcspConfig
from m3hg.extract.request import Request
from m3hg.extract.run import extract
from m3hg.store import Store

FLOAT32, BFLOAT16 = (7, 5), (8, 0)
ONE_EPOCH = m3hg.Tuning(epochs=1)


@pytest.fixture(autouse=True)
def on_card_1(cards):
    yield
    assert cards.used == {1}


@pytest.fixture(scope="module")
def few(corpus, tmp_path_factory):
    """A few conversations of each split."""
    folder = tmp_path_factory.mktemp("few")
    for file in corpus.iterdir():
        (folder / file.name).write_text(json.dumps(json.loads(file.read_bytes())[:3]))
    return folder


@pytest.fixture(scope="module")
def small_store(few, model, tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "s.h5"
    return m3hg.extract_features(few, path, text_encoder=model, frozen=True, gpus="cpu")


@pytest.fixture(scope="module")
def media_encoders(tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp(name) for name in ("whisper", "wav2vec2", "densenet")}
    torch.manual_seed(0)
    heads = {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
    config = transformers.WhisperConfig(d_model=8, encoder_layers=2, decoder_layers=1, **heads)
    transformers.WhisperModel(config).save_pretrained(folders["whisper"])
    transformers.WhisperFeatureExtractor().save_pretrained(folders["whisper"])
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.Wav2Vec2Config(intermediate_size=16, conv_dim=[8] * 7, **sizes)
    transformers.Wav2Vec2Model(config).save_pretrained(folders["wav2vec2"])
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folders["wav2vec2"])
    small = {"growth_rate": 4, "block_config": [1, 1]}
    densenet = timm.create_model("densenet121", **small)
    save_file(densenet.state_dict(), folders["densenet"] / "model.safetensors")
    about = densenet.pretrained_cfg | {"input_size": [3, 32, 32]}
    config = {"architecture": "densenet121", "model_args": small, "pretrained_cfg": about}
    (folders["densenet"] / "config.json").write_text(json.dumps(config))
    return {name: str(folder) for name, folder in folders.items()}


@pytest.mark.parametrize("capability", [FLOAT32, BFLOAT16])
def test_tuning_leaves_nothing_on_the_card(cards, few, tiny_encoder, tmp_path, capability):
    cards.capabilities[1] = capability
    path = m3hg.extract_features(
        few, tmp_path / "s.h5", text_encoder=tiny_encoder, tuning=ONE_EPOCH
    )
    with Store(path) as store:
        assert store.adapter and store.features.values["t"][:].any()
    gc.collect()
    assert not cards.storages


def test_a_small_card_takes_smaller_batches_and_a_full_one_is_named(
    cards, few, tiny_encoder, model, tmp_path
):
    cards.largest = 20_000
    m3hg.extract_features(few, tmp_path / "s.h5", text_encoder=model, tuning=ONE_EPOCH)
    assert cards.refusals
    cards.largest = 100
    for stage in (
        lambda: m3hg.extract_features(few, tmp_path / "t.h5", text_encoder=tiny_encoder),
        lambda: m3hg.fit(tmp_path / "s.h5", tmp_path / "m"),
        lambda: m3hg.Pipeline(model)(few / "test.json"),
    ):
        with pytest.raises(m3hg.M3hgError, match="GPU has too little free memory"):
            stage()


@pytest.mark.parametrize(("audio", "capability"), [("whisper", BFLOAT16), ("wav2vec2", FLOAT32)])
def test_sound_and_picture_from_clips_to_answers(
    cards, sample, tiny_encoder, media_encoders, tmp_path, audio, capability
):
    cards.capabilities[1] = capability
    talks = [replace(sample[0], split="train"), replace(sample[1], split="valid")]
    encoders = {"t": str(tiny_encoder), "a": media_encoders[audio], "v": media_encoders["densenet"]}
    there = extract(talks, tmp_path / "gpu.h5", Request(encoders=encoders))
    here = extract(talks, tmp_path / "cpu.h5", Request(encoders=encoders, gpus="cpu"))
    with Store(there) as on_card, Store(here) as on_cpu:
        for name, matrix in on_cpu.features.values.items():
            np.testing.assert_allclose(on_card.features.values[name][:], matrix[:], atol=0.1)
    (answer,) = m3hg.Pipeline(m3hg.fit(there, tmp_path / "m", width=8, epochs=1))(talks[:1])
    assert answer.modalities == ["t", "a", "v"]


@pytest.mark.parametrize(
    "settings", [{"config": "paper"}, *({"network": n} for n in registry.NETWORKS)]
)
def test_fit(small_store, tmp_path, settings):
    fitted = m3hg.fit(small_store, tmp_path / "m", width=8, epochs=1, **settings)
    assert "f1_6avg" in m3hg.describe(fitted)["scores"]["test"]


def test_sweep(run, small_store, tmp_path):
    (tmp_path / "grid.toml").write_text("width = 8\nepochs = 1\nk = [1]\n")
    study = ["--study", tmp_path / "grid.toml", "--seeds", 1]
    run("sweep", "--features", small_store, *study, "--out", tmp_path / "sweep", "--gpu", 1)
    assert (tmp_path / "sweep" / "results.csv").exists()


def test_ecsp(cards, few, small_store, tiny_encoder, tmp_path):
    cards.capabilities[1] = BFLOAT16
    encoders = {"classifier": tiny_encoder, "reader": tiny_encoder}
    fitted = api.ecsp(small_store, tmp_path / "m", config=EcspConfig(epochs=1), **encoders)
    assert len(m3hg.Pipeline(fitted)(few / "test.json")) == 3


def test_predict_and_evaluate_answer_as_the_cpu_does(cards, run, few, small_store, model):
    commands = [
        ["predict", few / "test.json", "--format", "table"],
        ["evaluate", "--features", small_store],
        ["evaluate", "--gold", few / "test.json"],
    ]
    on_cpu = [run(*command, "--model", model, "--gpu", "cpu").stdout for command in commands]
    assert not cards.used
    assert [run(*command, "--model", model).stdout for command in commands] == on_cpu
