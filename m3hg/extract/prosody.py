"""Prosody as audio features: how a turn sounds beside its speaker's and its scene's other turns.

Levels depend on the microphone and the person, and differences within a conversation do not. So a
model that learned from the published measurements of MELD's clips can read any recording.
"""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from m3hg.conversation import Conversation, Utterance
from m3hg.datasets.corpora import download, ecf
from m3hg.errors import M3hgError
from m3hg.extract.media.lengths import speaking_seconds
from m3hg.extract.sources import EncoderSource, Kind
from m3hg.extract.speech.voice import measure_clips
from m3hg.monitor import Monitor
from m3hg.store.layout import Rows

NAME = "meld-prosody"
SOURCE = EncoderSource(Kind.MEASURED, "prosody", "1")  # a change of features needs a new revision
# Praat's measures of MELD, from github.com/zehuiwu/SpeechCueLLM
_LOCATION = "zehuiwu/SpeechCueLLM/8ad62951c928fb17a174817f36104d4329dec7ea/speech_features"
_CHECKSUMS = {
    "train": "15a57f19533e9302630e78d83e733ac2e1cd0346f5a18ec3dd824f685d1996e8",
    "dev": "7684614e6623a623e3558aa07dc245220223866f35342ffa7437e3907e74ee0e",
    "test": "910628c4669a6e7fdc8cd5640e4b5642a53370f1a655972297b465e917fbb28b",
}
FILES = {
    split: download.Published(NAME, f"{_LOCATION}/meld_{split}_audio_features.csv", checksum)
    for split, checksum in _CHECKSUMS.items()
}

Measures = Mapping[str, float]  # by the names of `Voice`'s fields, which are also the files'


def is_published(path: Path) -> bool:
    """Whether --audio-features names MELD's measurements, or a folder of their files."""
    return path.name == NAME or (path / FILES["train"].name).is_file()


def published_rows(
    conversations: Sequence[Conversation], folder: Path, monitor: Monitor
) -> list[Rows]:
    """A row for each of ECF's turns, from the measurements in `folder` or else downloaded ones."""
    turns = [u for conversation in conversations for u in conversation.utterances]
    clips = ecf.meld_names(turns, [folder, *folder.parent.glob("ecf*")], monitor)
    if not clips:
        raise M3hgError(f"{NAME} has only ECF's turns, and these are not. Use --dataset ecf.")
    table = {}
    for split, file in FILES.items():
        if not (path := folder / file.name).is_file():
            path = download.fetch(file, monitor)
        elif not file.matches(path):
            raise M3hgError(f"{path}: not as published. Remove it, and it will be downloaded.")
        for row in csv.DictReader(path.read_text("utf-8").splitlines()):
            clip = f"{split}_{row.pop('filename').removesuffix('.wav')}"
            table[clip] = {name: float(value or "nan") for name, value in row.items()}
    measures = [table.get(clips.get(u.name or "", "")) for u in turns]
    monitor.notice(f"{NAME} has {sum(map(bool, measures)):,} of the {len(turns):,} turns.")
    return _rows(conversations, measures)


def measured_rows(conversations: Sequence[Conversation]) -> list[Rows]:
    """The same rows, from the turns' own sound."""
    clips = [u.clip for conversation in conversations for u in conversation.utterances]
    voices = measure_clips([clip for clip in clips if clip])
    rows = _rows(conversations, [vars(voices[c]) if c and c in voices else None for c in clips])
    return [
        Rows(None, f"{clip.path}: no sound to measure") if clip and clip not in voices else row
        for clip, row in zip(clips, rows, strict=True)
    ]


def _rows(conversations: Sequence[Conversation], measures: Sequence[Measures | None]) -> list[Rows]:
    remaining, rows = iter(measures), []
    for conversation in conversations:
        turns = [(u, next(remaining)) for u in conversation.utterances]
        heard = [(u, voice) for u, voice in turns if voice]
        features = iter(_relative(heard) if heard else ())
        rows += [Rows(next(features)[None] if voice else None) for _, voice in turns]
    return rows


def _relative(turns: Sequence[tuple[Utterance, Measures]]) -> np.ndarray:
    """[turns, 16]: eight levels less the speaker's means, then less the scene's. 0 if unknown."""
    levels = np.ma.masked_invalid([_levels(u.text, voice) for u, voice in turns])
    speakers = np.array([u.speaker for u, _ in turns])
    by_speaker = levels.copy()
    for speaker in set(speakers):
        by_speaker[speakers == speaker] -= levels[speakers == speaker].mean(0)
    return np.ma.hstack([by_speaker, levels - levels.mean(0)]).filled(0).astype(np.float32)


def _levels(text: str, voice: Measures) -> list[float]:
    """On scales where a difference means the same for every voice."""
    seconds, pitch = np.float64(voice["duration"]), np.float64(voice["avg_pitch"])
    with np.errstate(all="ignore"):  # a clip may have no pitch, and a turn no words
        return [
            np.log(seconds),
            np.log(speaking_seconds(text) / seconds),  # pace
            voice["avg_intensity"],
            voice["intensity_variation"],
            np.log(pitch),
            voice["pitch_std"] / pitch,
            voice["pitch_range"] / pitch,
            voice["mean_hnr"],
        ]
