"""E^v (appendix C.1): a timm image model's pooled features, averaged over a clip's frames."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import timm
import torch
from safetensors import SafetensorError
from timm.models.densenet import DenseLayer, DenseTransition
from torch import nn

from m3hg.errors import M3hgError
from m3hg.extract.media.jobs import Framing
from m3hg.utils.batching import in_chunks
from m3hg.utils.hardware import compute_dtype, halving


class VideoEncoder:
    """Turns clips, each RGB uint8 [frames, height, width, 3] as `framing` says, into vectors.

    A store that records no `whole_frame` saw only the centre, as the model's own config cuts it.
    """

    def __init__(self, folder: Path, device: torch.device, whole_frame: bool = False) -> None:
        try:
            if not (weights := folder / "model.safetensors").is_file():
                raise ValueError("it has no model.safetensors")
            # With `pretrained=True`, some versions of timm prefer a pickle that lies beside it.
            model: Any = timm.create_model(f"local-dir:{folder}")
            timm.models.load_checkpoint(model, str(weights))
            model.reset_classifier(0)
        except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
            raise M3hgError(
                f"{folder}: not a video encoder ({str(error).splitlines()[0]}). "
                "Name a timm image model, such as timm/densenet121.tv_in1k."
            ) from error
        config = timm.data.resolve_model_data_config(model)
        _, height, width = config["input_size"]
        centre = Framing(height, width, config["crop_pct"], config["crop_mode"] == "squash")
        self.framing = Framing(height, width, squash=True) if whole_frame else centre
        self.width: int = getattr(model, "head_hidden_size", None) or model.num_features
        # A CPU is fastest while a batch's activations fit in its cache.
        self.batch_size = 1 if device.type == "cpu" else 32
        self.device, self.dtype = device, compute_dtype(device)
        self.mean = 255 * torch.tensor(config["mean"], device=device)
        self.std = 255 * torch.tensor(config["std"], device=device)
        _shorten_densenet(model.eval())
        self.model = model.to(device, self.dtype, memory_format=torch.channels_last)

    def encode(self, clips: list[np.ndarray]) -> np.ndarray:
        """[clips, width] float32."""
        batches = in_chunks(clips, self.batch_size)
        vectors = [vector for batch in batches for vector in halving(self._batch, batch)]
        return np.array(vectors, np.float32).reshape(len(clips), self.width)

    @torch.inference_mode()
    def _batch(self, clips: Sequence[np.ndarray]) -> list[np.ndarray]:
        frames = torch.from_numpy(np.concatenate(clips)).to(self.device)
        pixels = ((frames - self.mean) / self.std).to(self.dtype).permute(0, 3, 1, 2)
        features = self.model(pixels).float().cpu()  # [frames of all clips, width]
        return [part.mean(0).numpy() for part in features.split([len(clip) for clip in clips])]


def _shorten_densenet(model: Any) -> None:
    """Rewrite DenseNet's layers as cheaper ones that compute the same function."""
    for layer in list(model.modules()):
        if isinstance(layer, DenseLayer) and isinstance(layer.norm2, nn.BatchNorm2d):
            layer.conv1 = nn.utils.fuse_conv_bn_eval(cast(nn.Conv2d, layer.conv1), layer.norm2)
            layer.norm2 = layer.norm2.act
        elif isinstance(layer, DenseTransition) and isinstance(layer.pool, nn.AvgPool2d):
            # Averaging commutes with a 1x1 convolution, and leaves it a quarter of the pixels.
            layer.conv, layer.pool = layer.pool, layer.conv
