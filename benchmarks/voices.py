"""Which audio encoder, layer and pooling? python -m benchmarks.voices RAVDESS FOLDER

RAVDESS is a folder of that corpus's speech clips, in which actors say the same words in each
emotion. Every candidate goes through `extract` into a store in FOLDER, and a linear probe is scored
on actors that it never heard, in four folds. The best row of such a table is optimistic, so the
last line scores the choosing itself: each fold uses the candidate that won on the other three.
"""

import csv
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

import m3hg
from m3hg.conversation import EMOTIONS
from m3hg.extract.audio import AudioEncoder
from m3hg.extract.sources import WAV2VEC2, WHISPER, EncoderSource
from m3hg.store import Store

LAYERS = {WAV2VEC2: (3, 6), "openai/whisper-base": (4, 6), WHISPER: (4, 6, 8, 10, 12)}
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


def candidates(transcript: Path) -> Iterator[tuple[str, np.ndarray]]:
    for encoder, layers in LAYERS.items():
        folder = EncoderSource.find(encoder).folder()
        for layer in layers:
            name = f"{Path(encoder).name}, layer {layer}"
            m3hg.register_encoder(
                name, partial(AudioEncoder, folder, layer=layer, pooling="mean+std")
            )
            out = transcript.with_name(f"{Path(encoder).name}-{layer}.h5")
            m3hg.extract_features(transcript, out, modalities="a", audio_encoder=name)
            with Store(out) as store:
                features = store.features.values["a"][:]
            yield f"{name}, mean", features[:, : features.shape[1] // 2]
            yield f"{name}, mean+std", features


def probe(features: np.ndarray, labels: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Every clip's emotion, by logistic regression on the standardised `train` clips."""
    scaled = (features - features[train].mean(0)) / (features[train].std(0) + 1e-6)
    inputs, targets = torch.from_numpy(scaled[train]), torch.from_numpy(labels[train])
    torch.manual_seed(0)
    linear = torch.nn.Linear(inputs.shape[1], len(EMOTIONS))
    optimiser = torch.optim.LBFGS(linear.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = torch.nn.functional.cross_entropy(linear(inputs), targets, reduction="sum")
        value = value + linear.weight.square().sum() / 2
        value.backward()
        return value

    optimiser.step(loss)
    return linear(torch.from_numpy(scaled)).argmax(1).numpy()


def correct(
    features: np.ndarray, labels: np.ndarray, folds: np.ndarray, unseen: int | None = None
) -> np.ndarray:
    """Whether each clip is right when its fold is held out. The fold `unseen` plays no part."""
    right = np.zeros(len(labels), dtype=bool)
    for fold in set(FOLDS) - {unseen}:
        answers = probe(features, labels, (folds != fold) & (folds != unseen))
        right[folds == fold] = (answers == labels)[folds == fold]
    return right


def main(ravdess: Path, folder: Path) -> None:
    labels, folds = write_transcript(ravdess, folder / "ravdess.csv")
    outer, inner = {}, {}
    for name, features in candidates(folder / "ravdess.csv"):
        outer[name] = correct(features, labels, folds)
        inner[name] = [correct(features, labels, folds, unseen).sum() for unseen in FOLDS]
        print(f"{name}: {outer[name].mean():.1%}", flush=True)
    chosen = [max(inner, key=lambda name: inner[name][fold]) for fold in FOLDS]
    right = np.choose(folds, [outer[name] for name in chosen])
    print(f"Chosen without each fold ({'; '.join(chosen)}): {right.mean():.1%} of {len(right)}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
