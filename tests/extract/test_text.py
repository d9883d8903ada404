import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers

from m3hg.conversation import Conversation, Utterance
from m3hg.errors import M3hgError
from m3hg.extract.backbone import Backbone
from m3hg.extract.int8 import gains_from_int8, quantise
from m3hg.extract.text import TextEncoder
from m3hg.extract.tokens import speaker_letters, tokenise

CPU = torch.device("cpu")


def talk(*turns):
    return Conversation(1, [Utterance(n, *turn) for n, turn in enumerate(turns, 1)])


def compute_in(dtype, monkeypatch):
    for module in ("m3hg.extract.backbone", "m3hg.utils.hardware"):
        monkeypatch.setattr(f"{module}.compute_dtype", lambda _: dtype)


@pytest.fixture(scope="module", autouse=True)
def float32():
    """These comparisons are too close for bfloat16, which some CPUs would choose."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        compute_in(torch.float32, monkeypatch)
        yield


@pytest.fixture(scope="module")
def encoder(tiny_encoder):
    return TextEncoder(tiny_encoder, CPU)


def test_features_are_token_means_of_the_stock_model(encoder):
    conversation, backbone = talk(("Ada", "hi"), ("Ben", "no way")), encoder.backbone
    ids = torch.tensor([backbone.tokenizer("A: hi [SEP] B: no way")["input_ids"]])
    states = torch.cat(backbone.model(ids, output_hidden_states=True).hidden_states[2:], dim=2)[0]
    expected = torch.stack([states[1:6].mean(0), states[6:].mean(0)])
    alone, *_ = encoder.encode([conversation], words=False)["t"]
    padded, _ = encoder.encode([conversation, talk(("", "much longer " * 5))], words=False)["t"]
    np.testing.assert_allclose(alone, expected, atol=1e-5)
    np.testing.assert_allclose(padded, expected, atol=1e-5)


def test_threads_that_share_an_encoder_get_their_own_features(encoder):
    talks = [talk(("Ada", "tea " * n), ("Ben", "no " * (20 - n))) for n in range(1, 20)] * 4

    def encode(conversation):
        return encoder.encode([conversation], words=False)["t"][0]

    with ThreadPoolExecutor(8) as threads:
        together = list(threads.map(encode, talks))
    np.testing.assert_allclose(together, [*map(encode, talks)], atol=1e-5)


def test_token_states_are_pooled_batch_by_batch(encoder, monkeypatch):
    alive, most, real = weakref.WeakSet(), [], encoder.backbone.hidden_states

    def watched(*arguments):
        most.append(len(alive))
        alive.add(states := real(*arguments))
        return states

    monkeypatch.setattr(encoder.backbone, "hidden_states", watched)
    encoder.encode([talk(*[("Ada", "tea " * 50)] * 60)], words=True)
    assert len(most) > 10 and max(most) <= 1


def test_names_do_not_matter_but_who_speaks_does(encoder):
    cases = [("Ada", "Ben"), ("Ross", "王"), ("Ada", "ADA "), ("", "unknown")]
    named, renamed, same, nobody = encoder.encode(
        [talk((a, "hi"), (b, "no")) for a, b in cases], words=False
    )["t"]
    np.testing.assert_allclose(named, renamed, atol=1e-6)
    assert not np.allclose(named, same) and not np.allclose(named, nobody)


def test_a_crowd_reuses_the_letter_unused_for_longest():
    speakers = [*"abcdefgh", "a", "new", "b"]
    assert "".join(speaker_letters(talk(*((s, "") for s in speakers)))) == "ABCDEFGHABC"


def test_no_word_of_overlong_text_is_dropped(encoder):
    conversation = talk(("Ada", "tea " * 300), ("Ben", ""), ("Ada", "[SEP] end"))
    tokens = tokenise(conversation, encoder.backbone.tokenizer, encoder.backbone.max_tokens)
    assert max(len(row.ids) for row in tokens.rows) == 128
    means = torch.zeros(304, 1)
    for row in tokens.rows:
        groups, sums = row.words(torch.ones(len(row.ids), 1))
        means[groups] += sums
    torch.testing.assert_close(means, torch.ones(304, 1))
    features = encoder.encode([conversation], words=True)
    assert features["t"][0].any(axis=1).all() and features["words"][0].any(axis=1).all()


def test_bfloat16_agrees_with_float32_and_trains(encoder, tiny_encoder, monkeypatch):
    rows = [torch.arange(5, 30), torch.arange(30, 40)]
    exact = encoder.backbone.hidden_states(rows, [4])
    compute_in(torch.bfloat16, monkeypatch)
    backbone = Backbone(tiny_encoder, CPU)
    backbone.adapt(2, 4, rank=2)
    states = backbone.hidden_states(rows, [4])
    assert torch.cosine_similarity(states, exact, dim=2).min() > 0.995
    states[..., 0].sum().backward()
    assert backbone.adapter["3"][0].up.grad.any()


def test_a_merged_adapter_gives_the_same_states(tiny_encoder):
    backbone, rows = Backbone(tiny_encoder, CPU), [torch.arange(5, 30)]
    plain = backbone.hidden_states(rows, [4])
    backbone.adapt(1, 3, rank=2)
    for weight in backbone.adapter.parameters():
        torch.nn.init.normal_(weight, std=0.1)
    adapted = backbone.hidden_states(rows, [4])
    backbone.merge_adapter()
    assert not torch.allclose(adapted, plain, atol=0.01)
    torch.testing.assert_close(backbone.hidden_states(rows, [4]), adapted, atol=1e-4, rtol=0)


def other_model(kind, tiny_encoder, folder):
    """A small model of another family, saved in `folder` with the tiny encoder's tokenizer."""
    shutil.copytree(tiny_encoder, folder, dirs_exist_ok=True)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=120, num_hidden_layers=4, pad_token_id=0, **sizes
    )
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(folder)
    return model


@pytest.mark.parametrize("kind", ["roberta", "modernbert", "mpnet", "distilbert"])
def test_other_families_give_their_own_states(kind, tiny_encoder, tmp_path):
    model = other_model(kind, tiny_encoder, tmp_path)
    backbone, rows = Backbone(tmp_path, CPU), [torch.arange(5, 25), torch.arange(8, 12)]
    expected = model(rows[1][None], output_hidden_states=True).hidden_states[3][0]
    torch.testing.assert_close(backbone.hidden_states(rows, [3])[20:, 0], expected)


def test_what_is_no_whole_encoder_is_refused(tiny_encoder, tmp_path):
    other_model("t5", tiny_encoder, tmp_path)
    with pytest.raises(M3hgError, match="it is a t5 model"):
        Backbone(tmp_path, CPU)
    model = other_model("bert", tiny_encoder, tmp_path)
    del model.encoder.layer[3]
    model.save_pretrained(tmp_path)
    with pytest.raises(M3hgError, match=r"weights lack encoder\.layer\.3"):
        Backbone(tmp_path, CPU)


def test_weights_in_torchs_oldest_format_are_refused(tiny_encoder, tmp_path):
    weights = other_model("bert", tiny_encoder, tmp_path).state_dict()
    (tmp_path / "model.safetensors").unlink()
    torch.save(weights, tmp_path / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    with pytest.raises(M3hgError, match="without running code"):
        Backbone(tmp_path, CPU)


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_an_encoder_with_no_vocabulary_is_refused(kind, tiny_encoder, tmp_path):
    other_model(kind, tiny_encoder, tmp_path)
    for file in tmp_path.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(M3hgError, match="no vocabulary"):
        Backbone(tmp_path, CPU)


@pytest.mark.parametrize("kind", ["bert", "modernbert"])
def test_int8_is_close_to_float32_whatever_the_batch(kind, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setattr("m3hg.extract.int8.compute_dtype", lambda _: torch.float32)
    if not gains_from_int8(CPU):
        pytest.skip("needs an x86 CPU")
    other_model(kind, tiny_encoder, tmp_path)
    talks = [talk(("Ada", "hi there"), ("Ben", "no way!")), talk(("", "much longer " * 5))]
    exact, _ = TextEncoder(tmp_path, CPU).encode(talks, words=False)["t"]
    encoder = TextEncoder(tmp_path, CPU, int8=True)
    together, _ = encoder.encode(talks, words=False)["t"]
    (alone,) = encoder.encode(talks[:1], words=False)["t"]
    error = np.abs(together - exact).max()
    assert 0 < error < 0.02 * exact.std() and np.abs(together - alone).max() < error / 10


def test_int8_gives_an_adapter_nearly_the_same_gradient(tiny_encoder, monkeypatch):
    monkeypatch.setattr("m3hg.extract.int8.gains_from_int8", lambda _: True)
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        pytest.skip("needs an x86 CPU")
    backbone = Backbone(tiny_encoder, CPU)
    backbone.adapt(1, 4, rank=2)
    for layer in backbone.layers:  # so that the gradient goes through the products, not round them
        layer.output.dense.weight.data *= 30

    def gradient():
        total = backbone.hidden_states([torch.arange(5, 30)], [4])[..., :8].sum()
        parts = torch.autograd.grad(total, list(backbone.adapter["2"].parameters()))
        return torch.cat([part.flatten() for part in parts])

    exact = gradient()
    quantise(backbone, 4)
    assert 0 < (gradient() - exact).norm() < 0.05 * exact.norm()
