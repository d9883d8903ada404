"""Speaker encoders: from a phrase's sound to a vector that is alike for one person's phrases."""

import os
from collections.abc import Callable
from importlib.metadata import distribution

import numpy as np
import torch
from torch import nn
from transformers.audio_utils import mel_filter_bank, spectrogram, window_function

from m3hg.errors import M3hgError
from m3hg.extract.media.jobs import SAMPLE_RATE

WINDOW, STEP = 400, 160  # samples for each column of a spectrogram


class Resemblyzer(nn.Module):
    """Resemble AI's GE2E encoder (arxiv.org/abs/1710.10467).

    Only the weights are taken from its package, whose code needs a setuptools that is gone.
    """

    FRAMES, STRIDE = 160, 40  # it was trained on 1.6 s at a time
    LEVEL = 10 ** (-22 / 20)  # its input is not logarithmic, so loudness would pass for identity

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(40, 256, num_layers=3, batch_first=True)
        self.linear = nn.Linear(256, 256)
        path = str(distribution("resemblyzer").locate_file("resemblyzer/pretrained.pt"))
        # The file is too old for `weights_only`. It is the installed package's, never a user's.
        weights = torch.load(path, "cpu", weights_only=False)["model_state"]
        self.load_state_dict({name: weights[name] for name in self.state_dict()})
        filters = mel_filter_bank(WINDOW // 2 + 1, 40, 0, 8000, SAMPLE_RATE, "slaney", "slaney")
        self.filters = torch.tensor(filters).float()

    @torch.inference_mode()
    def forward(self, samples: np.ndarray) -> np.ndarray:
        sound = torch.tensor(samples * self.LEVEL / (samples.std() + 1e-9)).float()
        window = torch.hann_window(WINDOW)
        spectrum = sound.stft(WINDOW, STEP, window=window, pad_mode="constant", return_complex=True)
        mels = spectrum.abs().T ** 2 @ self.filters
        if len(mels) < self.FRAMES:
            mels = mels.repeat(self.FRAMES // len(mels) + 1, 1)[: self.FRAMES]
        last = len(mels) - self.FRAMES
        starts = np.linspace(0, last, -(-last // self.STRIDE) + 1).astype(int)
        _, (states, _) = self.lstm(torch.stack([mels[i : i + self.FRAMES] for i in starts]))
        return nn.functional.normalize(self.linear(states[-1]).relu(), dim=1).mean(0).numpy()


class OnnxEncoder:
    """A model from WeSpeaker or 3D-Speaker, which take Kaldi's filter banks [1, frames, 80]."""

    LEAST_SAMPLES = SAMPLE_RATE // 2

    def __init__(self, path: str) -> None:
        import onnxruntime

        self.filters = mel_filter_bank(257, 80, 20, 8000, SAMPLE_RATE, None, "kaldi", True)
        try:
            self.session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
            self(np.zeros(SAMPLE_RATE))
        except Exception as error:  # onnxruntime's errors have no common class
            raise M3hgError(
                f"{path}: not a speaker encoder. Set M3HG_VOICES to an .onnx file from WeSpeaker "
                f"or 3D-Speaker, or unset it.\n{error}"
            ) from None

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        banks = spectrogram(
            np.resize(samples, max(len(samples), self.LEAST_SAMPLES)) * 2**15,
            window_function(WINDOW, "povey", periodic=False),
            WINDOW,
            STEP,
            fft_length=512,
            power=2,
            center=False,
            preemphasis=0.97,
            mel_filters=self.filters,
            mel_floor=1e-7,
            log_mel="log",
            remove_dc_offset=True,
        ).T
        inputs = {self.session.get_inputs()[0].name: (banks - banks.mean(axis=0))[None]}
        return self.session.run(None, inputs)[0].ravel()


def speaker_encoder() -> Callable[[np.ndarray], np.ndarray]:
    path = os.environ.get("M3HG_VOICES")
    return OnnxEncoder(path) if path else Resemblyzer()
