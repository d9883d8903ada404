"""A generated corpus in which each emotion shows in one modality only.

An emotional turn carries its emotion in its words, its sound or its picture, a third each. Its
other two modalities are drawn as a neutral turn's are, so they cannot give it away. The corpus
tests that audio and video reach the prediction; it says nothing about accuracy on people.
"""

import csv
import random
from pathlib import Path

from m3hg.conversation import EMOTIONS, MODALITIES, NEUTRAL
from m3hg.datasets.corpora.sample_media import Acting, write_clips

COLUMNS = ("conversation", "speaker", "text", "emotion", "causes", "clip", "split")
SPLIT_CYCLE = ("train", "valid", "test", "train", "train")
EMOTIONAL_SHARE = 0.7
SPEAKERS = ("Ada", "Ben", "Cleo", "Dev", "Eli", "Hana", "Kofi", "Rosa")
TOPICS = ("report", "parcel", "meeting", "kitchen", "letter", "garden", "schedule", "invoice")
PHRASES = {
    "neutral": ("I looked at the {}.", "That is the {}.", "We talked about the {}."),
    "anger": ("I am furious about the {}!", "That {} makes me so angry!", "Damn that {}!"),
    "disgust": ("The {} is revolting.", "Ugh, what a disgusting {}.", "That {} is gross."),
    "fear": ("The {} terrifies me.", "I am scared of the {}.", "That {} is frightening."),
    "joy": ("I love the {}!", "What a wonderful {}!", "The {} makes me so happy!"),
    "sadness": ("The {} breaks my heart.", "I am so sad about the {}.", "I wept over the {}."),
    "surprise": ("Wow, is that the {}?", "The {}? No way!", "I never expected the {}!"),
}
# A turn that opens so is caused by the one before it too. Neutral turns open so as often.
REPLY = "As you say. "


def write_corpus(folder: Path, conversations: int, seed: int = 0) -> None:
    """Write `transcript.csv` and a clip for each turn into `folder`."""
    chance = random.Random(seed)
    rows, cues = [], []
    for number in range(conversations):
        speakers = chance.sample(SPEAKERS, 2)
        split = SPLIT_CYCLE[number % len(SPLIT_CYCLE)]
        for turn in range(1, chance.randint(4, 6) + 1):
            emotional = chance.random() < EMOTIONAL_SHARE
            emotion = chance.choice(EMOTIONS[1:]) if emotional else NEUTRAL
            shown = dict.fromkeys(MODALITIES, NEUTRAL) | {chance.choice(MODALITIES): emotion}
            text = chance.choice(PHRASES[shown["t"]]).format(chance.choice(TOPICS))
            causes = str(turn)
            if turn > 1 and chance.random() < 0.3:
                text, causes = REPLY + text, f"{turn - 1};{turn}"
            clip = f"{number + 1}-{turn}.mp4"
            cues.append(Acting(clip, shown["a"], shown["v"]))
            labels = (emotion, causes if emotional else "")
            rows.append((number + 1, speakers[turn % 2], text, *labels, clip, split))
    write_clips(folder, cues, seed)
    with (folder / "transcript.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *rows])
