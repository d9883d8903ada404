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

LAYERS = {WHISPER: (4, 6, 8, 10, 12), "openai/whisper-base": (2, 4, 6), WAV2VEC2: (2, 4, 6)}
CODES = {1: "neutral", 3: "joy", 4: "sadness", 5: "anger", 6: "fear", 7: "disgust", 8: "surprise"}
SENTENCES = {1: "Kids are talking by the door.", 2: "Dogs are sitting by the door."}
FOLDS = range(4)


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


class SeveralLayers:
    """What AudioEncoder would give at each of `layers`, side by side, from one pass."""

    def __init__(self, name: str, layers: tuple[int, ...], device: torch.device) -> None:
        self.encoder = AudioEncoder(EncoderSource.find(name).folder(), device, max(layers))
        self.width = 2 * len(layers) * self.encoder.width
        self.pooled: list[torch.Tensor] = []
        blocks = [m for m in self.encoder.network.modules() if "EncoderLayer" in type(m).__name__]
        for layer in layers:
            blocks[layer - 1].register_forward_hook(self.pool)

    def pool(self, _: object, __: object, output: Any) -> None:
        states = (output[0] if isinstance(output, tuple) else output)[0].float().cpu()
        self.pooled += [states.mean(0), states.std(0, correction=0)]

    def encode(self, clips: list[np.ndarray]) -> np.ndarray:
        self.pooled.clear()
        for clip in clips:
            self.encoder.encode([clip])
        return torch.cat(self.pooled).reshape(len(clips), self.width).numpy()


def extracted(transcript: Path, name: str, encoder: str | None) -> np.ndarray:
    out = transcript.with_name(f"{name}.h5")
    with Store(
        m3hg.extract_features(transcript, out, modalities="a", audio_encoder=encoder)
    ) as store:
        return store.features.values["a"][:]


def candidates(transcript: Path) -> Iterator[tuple[str, np.ndarray]]:
    for encoder, layers in LAYERS.items():
        name = f"{Path(encoder).name}-{'-'.join(map(str, layers))}"
        m3hg.register_encoder(name, partial(SeveralLayers, encoder, layers))
        parts = np.hsplit(extracted(transcript, name, name), len(layers))
        for layer, features in zip(layers, parts, strict=True):
            yield f"{encoder}, layer {layer}, mean", np.hsplit(features, 2)[0]
            yield f"{encoder}, layer {layer}, mean+std", features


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
