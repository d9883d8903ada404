"""Whisper (arxiv.org/abs/2212.04356) in 8-bit integers, run by faster-whisper."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from m3hg.errors import M3hgError
from m3hg.extract.media.jobs import SAMPLE_RATE
from m3hg.extract.sources import WHISPER, EncoderSource
from m3hg.monitor import SILENT, Monitor
from m3hg.utils.files import cache_folder, digest
from m3hg.utils.workers import Gpu, cpu_count

# Without an example, Whisper often leaves out punctuation, and writes Chinese in either script.
PROMPTS = {
    "en": "So, what follows is a conversation, written down word for word.",
    "zh": "以下是普通话的对话，用简体中文记录。",
}


class TimedWord(NamedTuple):
    text: str  # with the space before it, in languages that have one
    start: float
    end: float
    opens: bool = False  # whether Whisper began a segment with it


class Whisper:
    """The model that `M3HG_WHISPER` names. With no `language`, it keeps the first it hears."""

    def __init__(
        self, language: str | None = None, gpu: Gpu = None, monitor: Monitor = SILENT
    ) -> None:
        from faster_whisper.tokenizer import _LANGUAGE_CODES

        if language not in (None, *_LANGUAGE_CODES):
            raise M3hgError(
                f"--language {language}: give one of Whisper's codes, such as en or zh."
            )
        self.source = EncoderSource.find(os.environ.get("M3HG_WHISPER") or WHISPER, monitor)
        self.language, self.gpu, self.monitor = language, gpu, monitor

    def __call__(self, samples: np.ndarray) -> list[TimedWord]:
        """The words in at most 30 s of sound."""
        from faster_whisper import BatchedInferencePipeline

        samples = samples / max(np.abs(samples).max(), 1e-3)  # it skips more of a quiet recording
        self.language = self.language or self._detect_language(samples)
        prompt = PROMPTS.get(self.language)
        # Unlike `WhisperModel.transcribe`, this never returns to the silence after the last word,
        # which doubles the work and is where Whisper invents most.
        segments, _ = BatchedInferencePipeline(self.model).transcribe(
            samples,
            self.language,
            clip_timestamps=[{"start": 0, "end": (len(samples) + 0.5) / SAMPLE_RATE}],
            initial_prompt=prompt,
            beam_size=1,
            without_timestamps=False,  # with them, it punctuates better and skips less
            word_timestamps=True,
        )
        return [
            TimedWord(word.word, float(word.start), float(word.end), word is segment.words[0])
            for segment in segments
            if segment.no_speech_prob < 0.6 or segment.avg_logprob > -1  # Whisper's own rule
            if segment.text.strip() != prompt  # which it may recite when it hears nothing
            for word in segment.words
        ]

    def _detect_language(self, samples: np.ndarray) -> str:
        model = self.model
        if not model.model.is_multilingual:
            return "en"
        # Transcribing would encode the same spectrum again, which takes a third of its time.
        model.encode = _remembering_last(model.encode)
        return model.detect_language(features=model.feature_extractor(samples)[..., :-1])[0]

    @cached_property
    def model(self) -> Any:
        from faster_whisper import WhisperModel

        from m3hg.utils.hardware import choose_device

        folder = str(converted(self.source, self.monitor))
        device = choose_device(self.gpu, self.monitor)
        if device.type == "cuda":
            try:
                model = WhisperModel(folder, "cuda", device.index)
                model.encode(np.zeros((model.model.n_mels, 3000), np.float32))  # loads cuBLAS
                return model
            except RuntimeError as error:  # CTranslate2 may need another CUDA than torch brings
                self.monitor.notice(f"Whisper runs on the CPU, as the GPU failed: {error}")
        return WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=cpu_count())


def _remembering_last(encode: Callable[[np.ndarray], Any]) -> Callable[[np.ndarray], Any]:
    last: dict[bytes, Any] = {}

    def remembering(spectrum: np.ndarray) -> Any:
        if (key := spectrum.tobytes()) not in last:
            last.clear()
            last[key] = encode(spectrum)
        return last[key]

    return remembering


def converted(source: EncoderSource, monitor: Monitor = SILENT) -> Path:
    """A folder with the model in CTranslate2's format, made once."""
    target = cache_folder() / "whisper" / digest(source.name, source.revision)
    if target.is_dir():
        return target
    from ctranslate2.converters import TransformersConverter

    from m3hg.extract.loading import loading

    folder = source.folder(monitor)
    target.parent.mkdir(parents=True, exist_ok=True)
    remedy = f"Set M3HG_WHISPER to one such as {WHISPER}."
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        made = Path(scratch, "model")
        with loading(folder, "a Whisper model", remedy):
            kept = ["tokenizer.json", "preprocessor_config.json"]
            TransformersConverter(str(folder), copy_files=kept).convert(str(made), None, "int8")
        with suppress(OSError):  # another process was first
            made.rename(target)
    return target
