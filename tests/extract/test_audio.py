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


@pytest.mark.parametrize("layer", [None, 3])
def test_it_is_the_mean_of_the_stock_middle_layer_or_another(saved, layer):
    folder, model, prepare = saved
    second = CLIPS[2]  # which fills the tiny Whisper's window
    inputs = prepare(second, sampling_rate=16000, return_tensors="pt")
    expected = model(**inputs, output_hidden_states=True).hidden_states[layer or 2].mean(1)
    found = AudioEncoder(folder, CPU, layer).encode([second])
    np.testing.assert_allclose(found, expected.detach(), atol=1e-5)


def test_any_length_is_the_same_alone_and_in_a_batch(saved):
    encoder = AudioEncoder(saved[0], CPU)
    alone = np.concatenate([encoder.encode([clip]) for clip in CLIPS])
    encoder.batch_size = 3
    together = encoder.encode(CLIPS)
    assert (together.shape, together.dtype) == ((4, encoder.width), np.float32)
    np.testing.assert_allclose(together, alone, atol=1e-5, equal_nan=False)
    assert encoder.encode([]).shape == (0, 16)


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
