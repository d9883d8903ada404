"""The sample: short English and Chinese dialogues written for this project, and model-labelled.

It is there to try the commands on. Its clips are generated from its labels, so no score on it
says anything about accuracy.
"""

import random
import tomllib
from pathlib import Path
from typing import Any

from filelock import FileLock

from m3hg.conversation import NEUTRAL, Clip, Conversation, Span, Triplet, Utterance
from m3hg.datasets.corpora.sample_media import Cue, write_clips
from m3hg.monitor import SILENT, Monitor
from m3hg.utils.files import cache_folder, digest

DIALOGUES = Path(__file__).with_suffix(".toml")
CLIPS_VERSION = 1  # raise it when sample_media draws or sounds differently
ACTED_SHARE = 0.6  # of emotions that show in the sound, and apart from that in the picture


def load(monitor: Monitor = SILENT) -> list[Conversation]:
    """The sample corpus. The first call generates its clips into the cache."""
    source = DIALOGUES.read_text(encoding="utf-8")
    folder = cache_folder() / f"sample-{digest(source, CLIPS_VERSION)[:8]}"
    conversations = [
        _conversation(name, split, turns, folder)
        for split, dialogues in tomllib.loads(source).items()
        for name, turns in dialogues.items()
    ]
    cues = [_cue(u) for conversation in conversations for u in conversation.utterances]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if missing := [cue for cue in cues if not (folder / cue.name).exists()]:
            monitor.notice(f"Generating the sample's clips in {folder}.")
            write_clips(folder, missing)
    return conversations


def _conversation(name: str, split: str, turns: list[list[Any]], folder: Path) -> Conversation:
    utterances, triplets = [], []
    for turn, (speaker, text, *labels) in enumerate(turns, 1):
        emotion, causes = labels or (NEUTRAL, {})
        clip = Clip(str(folder / f"{name}-{turn}.mp4"))
        utterances.append(Utterance(turn, speaker, text, emotion, clip=clip, name=f"{name}-{turn}"))
        for cause, words in causes.items():
            start = turns[int(cause) - 1][1].index(words)
            span = Span(start, start + len(words), words) if words else None
            triplets.append(Triplet(turn, int(cause), emotion, span=span))
    return Conversation(
        name, utterances, triplets, causes_labelled=True, corpus="sample", split=split
    )


def _cue(utterance: Utterance) -> Cue:
    chance = random.Random(utterance.name)
    emotion = utterance.emotion or NEUTRAL
    sound, picture = (emotion if chance.random() < ACTED_SHARE else NEUTRAL for _ in range(2))
    return Cue(f"{utterance.name}.mp4", sound, picture)
