"""The sample: short English and Chinese dialogues written for this project, and model-labelled.

It is there to try the commands on. Its clips are generated from its labels, so no score on it
says anything about accuracy.
"""

import random

from filelock import FileLock

from m3hg.conversation import NEUTRAL, Clip, Conversation, Utterance
from m3hg.datasets.corpora import written
from m3hg.datasets.corpora.sample_media import Acting, write_clips
from m3hg.monitor import SILENT, Monitor
from m3hg.utils.files import cache_folder, digest

CLIPS_VERSION = 1  # raise it when sample_media draws or sounds differently
ACTED_SHARE = 0.6  # of emotions that show in the sound, and apart from that in the picture


def load(monitor: Monitor = SILENT) -> list[Conversation]:
    """The sample corpus. The first call generates its clips into the cache."""
    conversations = written.load("sample")
    folder = cache_folder() / f"sample-{digest(conversations, CLIPS_VERSION)[:8]}"
    for conversation in conversations:
        for utterance in conversation.utterances:
            utterance.name = f"{conversation.id}-{utterance.turn}"
            utterance.clip = Clip(str(folder / f"{utterance.name}.mp4"))
    cues = [_cue(u) for conversation in conversations for u in conversation.utterances]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if missing := [cue for cue in cues if not (folder / cue.name).exists()]:
            monitor.notice(f"Generating the sample's clips in {folder}.")
            write_clips(folder, missing)
    return conversations


def _cue(utterance: Utterance) -> Acting:
    chance = random.Random(utterance.name)
    emotion = utterance.emotion or NEUTRAL
    sound, picture = (emotion if chance.random() < ACTED_SHARE else NEUTRAL for _ in range(2))
    return Acting(f"{utterance.name}.mp4", sound, picture)
