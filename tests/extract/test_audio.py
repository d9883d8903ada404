import numpy as np
import pytest
import torch
import transformers

from m3hg.errors import M3hgError
from m3hg.extract import audio
from m3hg.extract.audio import AudioEncoder

CPU = torch.device("cpu")
CLIPS = [np.random.default_rng(n).normal(0, 0.1, n).astype("f4") for n in (9000, 1, 16000, 399)]
SMALL = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2}
SMALL |= {"intermediate_size": 16, "conv_dim": [8] * 7, "num_conv_pos_embedding_groups": 2}
WHISPER = {"d_model": 16, "encoder_layers": 4, "decoder_layers": 1}
WHISPER |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2, "max_source_positions": 50}
KINDS = {
    "wav2vec2": ("wav2vec2", SMALL),
    "large": ("wav2vec2", SMALL | {"do_stable_layer_norm": True, "feat_extract_norm": "layer"}),
    "hubert": ("hubert", SMALL),
    "wavlm": ("wavlm", SMALL),
    "whisper": ("whisper", WHISPER),
}


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    monkeypatch.setattr(audio, "compute_dtype", lambda _: torch.float32)


@pytest.fixture(scope="module", params=KINDS)
def saved(request, tmp_path_factory):
    """The folder of a tiny encoder, the encoder itself, and what prepares its input."""
    kind, settings = KINDS[request.param]
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, **settings))
    if kind == "whisper":
        prepare = transformers.WhisperFeatureExtractor(chunk_length=1)
    else:
        prepare = transformers.Wav2Vec2FeatureExtractor()
    folder = tmp_path_factory.mktemp(request.param)
    model.save_pretrained(folder)
    prepare.save_pretrained(folder)
    return folder, (model.encoder if kind == "whisper" else model).eval(), prepare


def test_it_is_the_mean_of_the_stock_middle_layer(saved):
    folder, model, prepare = saved
    second = CLIPS[2]  # which fills the tiny Whisper's window
    inputs = prepare(second, sampling_rate=16000, return_tensors="pt")
    expected = model(**inputs, output_hidden_states=True).hidden_states[2].mean(1).detach()
    np.testing.assert_allclose(AudioEncoder(folder, CPU).encode([second]), expected, atol=1e-5)


def test_another_layer_and_its_spread_can_be_read(saved):
    folder, model, prepare = saved
    inputs = prepare(CLIPS[2], sampling_rate=16000, return_tensors="pt")
    states = model(**inputs, output_hidden_states=True).hidden_states[3].detach()
    expected = torch.cat([states.mean(1), states.std(1, correction=0)], 1)
    encoder = AudioEncoder(folder, CPU, layer=3, pooling="mean+std")
    np.testing.assert_allclose(encoder.encode([CLIPS[2]]), expected, atol=1e-5)
    with pytest.raises(M3hgError, match="no layer 5"):
        AudioEncoder(folder, CPU, layer=5)


def test_any_length_is_the_same_alone_and_in_a_batch(saved):
    encoder = AudioEncoder(saved[0], CPU, pooling="mean+std")
    alone = np.concatenate([encoder.encode([clip]) for clip in CLIPS])
    encoder.batch_size = 3
    together = encoder.encode(CLIPS)
    assert (together.shape, together.dtype) == ((4, encoder.width), np.float32)
    np.testing.assert_allclose(together, alone, atol=1e-5, equal_nan=False)
    assert encoder.encode([]).shape == (0, 32)


def test_other_models_are_refused(tmp_path):
    with pytest.raises(M3hgError, match="not an audio encoder"):
        AudioEncoder(tmp_path, CPU)
    transformers.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(M3hgError, match="it is a bert model"):
        AudioEncoder(tmp_path, CPU)


def test_missing_weights_are_refused(tmp_path):
    model = transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(**SMALL))
    del model.feature_projection
    model.save_pretrained(tmp_path)
    with pytest.raises(M3hgError, match="weights lack feature_projection"):
        AudioEncoder(tmp_path, CPU)
