import json

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

from m3hg.errors import M3hgError
from m3hg.extract import video
from m3hg.extract.media.jobs import Framing
from m3hg.extract.video import VideoEncoder

CPU = torch.device("cpu")
CLIPS = list(np.random.default_rng(0).integers(0, 256, (3, 4, 32, 32, 3), dtype=np.uint8))
MEAN, STD = [0.4, 0.5, 0.6], [0.2, 0.3, 0.4]
TINY = {"densenet121": {"growth_rate": 4, "block_config": [2, 2]}, "test_efficientnet": {}}


@pytest.fixture(params=TINY)
def model(request, tmp_path, monkeypatch):
    """A tiny image model, also saved in tmp_path."""
    monkeypatch.setattr(video, "compute_dtype", lambda _: torch.float32)
    torch.manual_seed(0)
    model = timm.create_model(request.param, **TINY[request.param]).eval()
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):  # as new, it would do nothing
            for values in (layer.running_mean, layer.running_var, layer.weight, layer.bias):
                values.data += 0.3 * torch.rand_like(values)
    save_file(model.state_dict(), tmp_path / "model.safetensors")
    preprocessing = {"input_size": [3, 32, 32], "crop_pct": 0.8, "mean": MEAN, "std": STD}
    config = {"architecture": request.param, "model_args": TINY[request.param]}
    config["pretrained_cfg"] = model.pretrained_cfg | preprocessing
    (tmp_path / "config.json").write_text(json.dumps(config))
    return model


@pytest.mark.parametrize("batch_size", [1, 2])
def test_it_is_the_mean_of_the_stock_features(model, tmp_path, batch_size):
    encoder = VideoEncoder(tmp_path, CPU)
    encoder.batch_size = batch_size
    vectors = encoder.encode(CLIPS)
    assert encoder.framing == Framing(32, 32, 0.8)
    assert (vectors.shape, vectors.dtype) == ((3, encoder.width), np.float32)
    for clip, vector in zip(CLIPS, vectors, strict=True):
        pixels = torch.tensor((clip / 255 - MEAN) / STD).float().permute(0, 3, 1, 2)
        expected = model.forward_head(model.forward_features(pixels), pre_logits=True)
        np.testing.assert_allclose(vector, expected.mean(0).detach(), atol=1e-5)


def test_the_whole_frame_keeps_both_sides_of_a_wide_picture(model, tmp_path):
    framing = VideoEncoder(tmp_path, CPU, whole_frame=True).framing
    scaled = np.arange(32 * 32 * 3).reshape(1, *framing.scaled(16 / 9), 3)
    np.testing.assert_array_equal(framing.cut(scaled), scaled)


def test_a_folder_without_safetensors_is_refused(model, tmp_path):
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(M3hgError, match=r"no model\.safetensors"):
        VideoEncoder(tmp_path, CPU)
