import numpy as np
import pytest
import torch

from m3hg.conversation import Conversation, Utterance
from m3hg.extract import backbone as backbone_module
from m3hg.extract.backbone import Backbone
from m3hg.extract.text import TextEncoder
from m3hg.extract.tokens import speaker_letters, tokenise

CPU = torch.device("cpu")


def talk(*turns):
    return Conversation(1, [Utterance(n, *turn) for n, turn in enumerate(turns, 1)])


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


def test_cached_lower_layers_give_the_same_states(encoder):
    backbone = encoder.backbone
    rows = [torch.arange(5, 14), torch.arange(20, 24)]
    lower = backbone.states(rows, [2])[:, 0].split([9, 4])
    torch.testing.assert_close(backbone.states(rows, [4], (2, lower)), backbone.states(rows, [4]))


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
    assert max(map(len, tokens.rows)) == 128
    assert set(tokens.word.tolist()) == {-1, *range(304)}
    features = encoder.encode([conversation], words=True)
    assert features["t"][0].any(axis=1).all() and features["words"][0].any(axis=1).all()


def test_bfloat16_agrees_with_float32_and_trains(encoder, tiny_encoder, monkeypatch):
    rows = [torch.arange(5, 30), torch.arange(30, 40)]
    exact = encoder.backbone.states(rows, [4])
    monkeypatch.setattr(backbone_module, "compute_dtype", lambda _: torch.bfloat16)
    monkeypatch.setattr("m3hg.hardware.compute_dtype", lambda _: torch.bfloat16)
    backbone = Backbone(tiny_encoder, CPU)
    backbone.adapt(2, 4, rank=2)
    states = backbone.states(rows, [4], (2, backbone.states(rows, [2])[:, 0].split([25, 10])))
    assert torch.cosine_similarity(states, exact, dim=2).min() > 0.995
    states[..., 0].sum().backward()
    assert backbone.adapter["3"][0].up.grad.any()


def test_a_merged_adapter_gives_the_same_states(tiny_encoder):
    backbone, rows = Backbone(tiny_encoder, CPU), [torch.arange(5, 30)]
    plain = backbone.states(rows, [4])
    backbone.adapt(1, 3, rank=2)
    for weight in backbone.adapter.parameters():
        torch.nn.init.normal_(weight, std=0.1)
    adapted = backbone.states(rows, [4])
    backbone.merge_adapter()
    assert not torch.allclose(adapted, plain, atol=0.01)
    torch.testing.assert_close(backbone.states(rows, [4]), adapted, atol=1e-4, rtol=0)
