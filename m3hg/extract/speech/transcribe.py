"""A timed, editable transcript for a recording that has none, by Whisper."""

import csv
import io
import os
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from m3hg.conversation import Clip
from m3hg.errors import M3hgError
from m3hg.extract.loading import load_model, loading, quiet_transformers
from m3hg.extract.media.features import SILENCE
from m3hg.extract.media.jobs import NOTHING_THEN, PAST_THE_END, SAMPLE_RATE, Job
from m3hg.extract.media.pool import decode_jobs
from m3hg.monitor import SILENT, Monitor
from m3hg.utils.hardware import compute_dtype

BLOCK_SECONDS = 300  # of sound held at a time; only its spectrum is kept
STEPS_A_SECOND = 100  # of Whisper's spectrum
SPEAKER = "unknown"
TASK = "Transcribing"


class Segment(NamedTuple):
    text: str
    start: float
    end: float


def transcribe(
    recording: Path,
    folder: Path,
    device: torch.device,
    monitor: Monitor = SILENT,
    out: Path | None = None,
) -> Path:
    """Write `recording`'s words to `out`, or beside it as a CSV, with the Whisper in `folder`."""
    out = out or recording.with_suffix(".csv")
    _check_free(out)
    with quiet_transformers():
        processor, model = _load(folder, device)
        spectrum, audible = _listen(recording, processor.feature_extractor)
        heard = _recognise(spectrum, processor, model, monitor) if audible.any() else []
    segments = list(_spoken(heard, audible))
    if not segments:
        raise M3hgError(f"{recording}: no speech was found. Check its sound, or add a transcript.")
    _write(out, segments)
    monitor.notice(f"Wrote {out}. Its speakers are unknown: name them there for better results.")
    return out


def _check_free(out: Path) -> None:
    if os.path.lexists(out):
        raise M3hgError(f"{out}: it exists already. Use that transcript, or move it away first.")
    if not (out.parent.is_dir() and os.access(out.parent, os.W_OK)):
        raise M3hgError(f"{out}: its folder is missing or read-only. Choose another place for it.")


def _load(folder: Path, device: torch.device) -> tuple[Any, Any]:
    with loading(folder, "a Whisper model", "Name one such as openai/whisper-small."):
        processor = transformers.WhisperProcessor.from_pretrained(folder)
        kind = transformers.WhisperForConditionalGeneration
        model = load_model(kind, folder, compute_dtype(device), use_safetensors=True)
    return processor, model.to(device)


def _blocks(recording: Path) -> Iterator[np.ndarray]:
    """The recording's sound from first to last."""
    path = str(recording.absolute())
    clips = (Clip(path, start, start + BLOCK_SECONDS) for start in count(0, BLOCK_SECONDS))
    jobs = (Job((clip,), ("a",), kept_seconds=BLOCK_SECONDS) for clip in clips)
    with closing(decode_jobs(jobs, workers=1)) as answers:
        for number, (_, [decoded]) in enumerate(answers):
            sound = decoded.streams["a"]
            if isinstance(sound, str):
                if number and sound in (PAST_THE_END, NOTHING_THEN.format("sound")):
                    return
                raise M3hgError(f"{recording}: it cannot be transcribed, as {sound}.")
            # A gap in the sound at a block's end must not shift the later times.
            yield np.pad(sound, (0, max(0, round(decoded.seconds * SAMPLE_RATE) - len(sound))))


def _listen(recording: Path, prepare: Any) -> tuple[torch.Tensor, np.ndarray]:
    """The spectrum [1, bands, steps], and for each step whether there is any sound in it."""
    step = SAMPLE_RATE // STEPS_A_SECOND
    spectra, audible = [], []
    for sound in _blocks(recording):
        steps = len(sound) // step
        audible.append(np.abs(sound[: steps * step]).reshape(steps, step).max(1) >= SILENCE)
        # This pads to 30 s, the least that Whisper takes.
        block = prepare(sound, sampling_rate=SAMPLE_RATE, truncation=False, return_tensors="pt")
        spectra.append(block.input_features)
    return torch.cat(spectra, dim=2), np.concatenate(audible)


def _recognise(
    spectrum: torch.Tensor, processor: Any, model: Any, monitor: Monitor
) -> list[Segment]:
    seconds = spectrum.shape[2] // STEPS_A_SECOND
    result = model.generate(
        spectrum.to(model.device, model.dtype),
        return_timestamps=True,
        return_segments=True,
        # Whisper's own rule for a window without speech, with no sampling: reruns agree.
        temperature=0.0,
        logprob_threshold=-1.0,
        no_speech_threshold=0.6,
        monitor_progress=lambda at: monitor.progress(
            TASK, int(at[0, 0]) // STEPS_A_SECOND, seconds
        ),
    )
    monitor.progress(TASK, seconds, seconds)
    return [
        Segment(
            processor.decode(segment["tokens"], skip_special_tokens=True).strip(),
            float(segment["start"]),
            float(segment["end"]),
        )
        for segment in result["segments"][0]
    ]


def _spoken(segments: list[Segment], audible: np.ndarray) -> Iterator[Segment]:
    """Leave out what Whisper invents over silence and past the end."""
    for text, start, end in segments:
        during = audible[round(start * STEPS_A_SECOND) : round(end * STEPS_A_SECOND)]
        if during.any() and any(map(str.isalnum, text)):
            yield Segment(text, start, min(end, len(audible) / STEPS_A_SECOND))


def _write(out: Path, segments: list[Segment]) -> None:
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["speaker", "text", "start", "end"])
    for text, start, end in segments:
        # The space keeps a spreadsheet from taking the words for a formula.
        cell = f" {text}" if text[0] in "=+-@" else text
        writer.writerow([SPEAKER, cell, f"{start:.2f}", f"{end:.2f}"])
    _check_free(out)
    with out.open("xb") as file:
        file.write(table.getvalue().encode("utf-8-sig"))
