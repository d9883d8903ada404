"""Which audio encoder, layer and pooling? python -m benchmarks.voices RAVDESS FOLDER

RAVDESS is a folder of that corpus's speech clips, in which actors say the same words in each
emotion. Every candidate goes through `extract` into a store in FOLDER, and a linear probe is scored
on actors that it never heard, in four folds. The best row of such a table is optimistic, so the
choosing itself is scored too: each fold uses the candidate that won on the other three.
"""

import csv
import sys
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import m3hg
from m3hg.conversation import EMOTIONS
from m3hg.extract.audio import AudioEncoder
from m3hg.extract.sources import WAV2VEC2, WHISPER, EncoderSource
from m3hg.store import Store

LAYERS = {WHISPER: (3, 4, 5, 6, 8), "openai/whisper-base": (3, 4), WAV2VEC2: (3, 6)}
CODES = {1: "neutral", 3: "joy", 4: "sadness", 5: "anger", 6: "fear", 7: "disgust", 8: "surprise"}
SENTENCES = {1: "Kids are talking by the door.", 2: "Dogs are sitting by the door."}
FOLDS = range(4)
POOLINGS = {"mean": 1, "mean+std": 2, "speech mean": 1, "speech mean+std": 2}  # with their widths
PAUSE_DECIBELS = 30  # below a clip's loudest moment; the "speech" poolings leave such steps out


def write_transcript(ravdess: Path, path: Path) -> tuple[np.ndarray, np.ndarray]:
    """A conversation for each clip. Returns their emotions and folds."""
    rows, emotions, folds = [], [], []
    for clip in sorted(ravdess.resolve().glob("**/03-01-*")):
        _, _, code, _, sentence, _, actor = map(int, clip.stem.split("-"))
        if code in CODES:  # all but "calm"
            rows.append((clip.stem, f"Actor {actor}", SENTENCES[sentence], clip))
            emotions.append(EMOTIONS.index(CODES[code]))
            folds.append((actor - 1) // 2 % len(FOLDS))  # men are odd and women even
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("conversation", "speaker", "text", "clip"), *rows])
    return np.array(emotions), np.array(folds)


class EveryReading:
    """Each of `layers` under each pooling, side by side, from one pass."""

    def __init__(self, name: str, layers: tuple[int, ...], device: torch.device) -> None:
        self.encoder = AudioEncoder(EncoderSource.find(name).folder(), device, max(layers))
        self.width = len(layers) * sum(POOLINGS.values()) * self.encoder.width
        self.states: list[np.ndarray] = []
        blocks = [m for m in self.encoder.network.modules() if "EncoderLayer" in type(m).__name__]
        for layer in layers:
            blocks[layer - 1].register_forward_hook(self.keep)

    def keep(self, _: object, __: object, output: Any) -> None:
        states = output[0] if isinstance(output, tuple) else output
        self.states.append(states[0].float().cpu().numpy())

    def encode(self, clips: list[np.ndarray]) -> np.ndarray:
        rows = []
        for clip in clips:
            self.states.clear()
            self.encoder.encode([clip])
            rows.append(np.hstack([pooled(states, clip) for states in self.states]))
        return np.array(rows)


def pooled(states: np.ndarray, sound: np.ndarray) -> np.ndarray:
    """The `states` [time, width] of `sound` under each of POOLINGS."""
    power = np.array([np.square(part).sum() for part in np.array_split(sound, len(states))])
    speech = states[power >= power.max() * 10 ** (-PAUSE_DECIBELS / 10)]
    return np.ravel([(steps.mean(0), steps.mean(0), steps.std(0)) for steps in (states, speech)])


def extracted(transcript: Path, name: str, encoder: str | None) -> np.ndarray:
    out = transcript.with_name(f"{name}.h5")
    with Store(
        m3hg.extract_features(transcript, out, modalities="a", audio_encoder=encoder)
    ) as store:
        return store.features.values["a"][:]


def candidates(transcript: Path) -> Iterator[tuple[str, np.ndarray]]:
    for encoder, layers in LAYERS.items():
        name = f"{Path(encoder).name}-{'-'.join(map(str, layers))}"
        m3hg.register_encoder(name, partial(EveryReading, encoder, layers))
        parts = np.hsplit(extracted(transcript, name, name), len(layers))
        for layer, part in zip(layers, parts, strict=True):
            ends = np.cumsum([*POOLINGS.values()]) * part.shape[1] // sum(POOLINGS.values())
            for pooling, features in zip(POOLINGS, np.hsplit(part, ends[:-1]), strict=True):
                yield f"{encoder}, layer {layer}, {pooling}", features


def right_answers(
    features: np.ndarray, labels: np.ndarray, folds: np.ndarray, held_out: tuple[int, ...]
) -> np.ndarray:
    """How many clips of each fold a probe gets right, if it never heard those `held_out`."""
    train = ~np.isin(folds, held_out)
    probe = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    right = probe.fit(features[train], labels[train]).predict(features) == labels
    return np.bincount(folds, right & ~train)


def main(ravdess: Path, folder: Path) -> None:
    transcript = folder / "ravdess.csv"
    labels, folds = write_transcript(ravdess, transcript)
    outer, inner = {}, {}  # for each fold: its own score, and the others' with it left aside
    for name, features in candidates(transcript):
        score = partial(right_answers, features, labels, folds)
        outer[name] = sum(score((fold,)) for fold in FOLDS)
        inner[name] = np.zeros(len(FOLDS))
        for first, second in combinations(FOLDS, 2):
            inner[name][[first, second]] += score((first, second))[[second, first]]
        print(f"{name}: {outer[name].sum() / len(labels):.1%}", flush=True)
    chosen = [max(inner, key=lambda name: inner[name][fold]) for fold in FOLDS]
    right = sum(outer[name][fold] for fold, name in enumerate(chosen))
    print(f"Chosen without each fold: {right / len(labels):.1%}", *chosen, sep="\n  ", flush=True)
    default = extracted(transcript, "default", None)
    right = sum(right_answers(default, labels, folds, (fold,)).sum() for fold in FOLDS)
    print(f"The default, with no options: {right / len(labels):.1%} of {len(labels)} clips")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
