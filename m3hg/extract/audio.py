"""E^a (appendix C.1): a speech encoder's middle layer, averaged over time.

The top layers of a speech recogniser hold letters; pitch, pace and effort are plainest about
half-way up. The layers above are never loaded. benchmarks/voices.py compares other choices.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn.functional import gelu
from torch.nn.utils.rnn import pad_sequence
from transformers.masking_utils import create_bidirectional_mask

from m3hg.extract.loading import load_model, loading
from m3hg.extract.media.jobs import SAMPLE_RATE
from m3hg.utils.batching import in_chunks
from m3hg.utils.hardware import compute_dtype, halving

MIN_SAMPLES = 800  # 50 ms: shorter input is too little for the convolutions


class Wav2Vec2(nn.Module):
    """Wav2Vec2 (arxiv.org/abs/2006.11477), and HuBERT and WavLM, which share its layout."""

    def __init__(self, folder: Path, config: Any, layer: int) -> None:
        super().__init__()
        config.num_hidden_layers = layer
        self.model = _load(folder, config)
        self.prepare = transformers.AutoFeatureExtractor.from_pretrained(folder)
        if config.do_stable_layer_norm:
            self.model.encoder.layer_norm = nn.Identity()  # it belongs to the top layer
        position = self.model.encoder.pos_conv_embed.conv
        if nn.utils.parametrize.is_parametrized(position):  # or it is recomputed for every clip
            nn.utils.parametrize.remove_parametrizations(position, "weight")

    def embed(self, sound: np.ndarray) -> Tensor:
        values = self.prepare(sound, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_values
        features = self.model.feature_extractor(values.to(self.model.device, self.model.dtype))
        projected = self.model.feature_projection(features.mT)
        return (projected[0] if isinstance(projected, tuple) else projected)[0]  # [time, width]

    def forward(self, steps: Tensor, mask: Tensor | None) -> Tensor:
        return self.model.encoder(steps, attention_mask=mask)[0]


class WhisperEncoder(nn.Module):
    """Whisper's encoder (arxiv.org/abs/2212.04356) on a clip's own length, not padded to 30 s."""

    def __init__(self, folder: Path, config: Any, layer: int) -> None:
        super().__init__()
        config.encoder_layers, config.decoder_layers = layer, 0
        self.model = _load(folder, config).encoder
        self.prepare = transformers.AutoFeatureExtractor.from_pretrained(folder)

    def embed(self, sound: np.ndarray) -> Tensor:
        spectrum = self.prepare(
            sound, sampling_rate=SAMPLE_RATE, padding="longest", return_tensors="pt"
        ).input_features.to(self.model.device, self.model.dtype)
        steps = gelu(self.model.conv2(gelu(self.model.conv1(spectrum))))[0].T
        return steps + self.model.embed_positions.weight[: len(steps)]  # [time, width]

    def forward(self, steps: Tensor, mask: Tensor | None) -> Tensor:
        attention = create_bidirectional_mask(
            config=self.model.config, inputs_embeds=steps, attention_mask=mask
        )
        for layer in self.model.layers:
            steps = layer(steps, attention)
        return steps


FAMILIES: dict[str, type[Wav2Vec2 | WhisperEncoder]] = {
    "wav2vec2": Wav2Vec2,
    "hubert": Wav2Vec2,
    "wavlm": Wav2Vec2,
    "whisper": WhisperEncoder,
}


class AudioEncoder:
    """Turns 16 kHz mono clips into vectors. A clip's vector does not depend on its batch."""

    def __init__(self, folder: Path, device: torch.device, layer: int | None = None) -> None:
        remedy = "Name a Wav2Vec2, HuBERT, WavLM or Whisper model with safetensors weights."
        with loading(folder, "an audio encoder", remedy):
            config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
            if config.model_type not in FAMILIES:
                raise ValueError(f"it is a {config.model_type} model")
            layer = layer or max(1, config.num_hidden_layers // 2)
            self.network = FAMILIES[config.model_type](folder, config, layer)
        self.network.to(device, compute_dtype(device)).eval()
        self.width: int = config.hidden_size
        # On a CPU, padding costs more than batching saves. A batch norm would read the padding.
        alone = device.type == "cpu" or getattr(config, "conv_pos_batch_norm", False)
        self.batch_size = 1 if alone else 32

    def encode(self, clips: list[np.ndarray]) -> np.ndarray:
        """[clips, width] float32."""
        vectors = np.zeros((len(clips), self.width), np.float32)
        order = sorted(range(len(clips)), key=lambda index: len(clips[index]))
        for rows in in_chunks(order, self.batch_size):
            vectors[rows] = halving(self._batch, [clips[row] for row in rows])
        return vectors

    @torch.inference_mode()
    def _batch(self, clips: Sequence[np.ndarray]) -> list[np.ndarray]:
        # Normalising and convolving would take padding for sound, so they see one clip at a time.
        embedded = [
            self.network.embed(np.pad(clip, (0, max(0, MIN_SAMPLES - len(clip))))) for clip in clips
        ]
        steps = pad_sequence(embedded, batch_first=True)  # [clips, time, width]
        lengths = torch.tensor([len(clip) for clip in embedded], device=steps.device)[:, None]
        mask = torch.arange(steps.shape[1], device=steps.device) < lengths
        states = self.network(steps, mask if len(clips) > 1 else None).float()
        return list((states.where(mask[..., None], 0).sum(1) / lengths).cpu().numpy())


def _load(folder: Path, config: Any) -> Any:
    return load_model(transformers.AutoModel, folder, config=config, use_safetensors=True)
