"""How well themes recover known topics, and how they scale.

python -m benchmarks.themes [--data FOLDER] [--sizes 6 50000]

A booking chat's opening request stands in for a cause. Its service is not in the file, so it is
the one whose words, below, occur in the chat's first four turns. A model wrote those lists.
"""

import argparse
import random
import re

import numpy as np
from sklearn.metrics import adjusted_rand_score, homogeneity_completeness_v_measure

from benchmarks.measure import show, timed
from m3hg.conversation import Conversation, Triplet, Utterance
from m3hg.datasets import load_corpus
from m3hg.themes import find_themes
from m3hg.themes.finding import load_encoder
from m3hg.themes.grouping import group

SERVICES = {
    "attractions": "attraction|places? to visit|landmark|museum",
    "banking": "balance|checking|savings",
    "buses": "bus|buses",
    "calendar": "calendar|my schedule|availab\\w+ times?",
    "cars": "rental car|rent a car|car rental|cars?",
    "events": "events?|concerts?|games?",
    "films": "movies?|films?",
    "flights": "flights?|plane|airlines?|fly",
    "health": "doctors?|dentists?|dental|practitioner|dermatologist|gynecologist",
    "homes": "apartments?",
    "hotels": "hotels?|house|to stay",
    "music": "songs?|album|tunes?",
    "restaurants": "restaurants?|eat|food|cuisine",
    "rides": "cab|taxi|ride",
    "salons": "salons?|stylists?|haircut",
    "weather": "weather",
}


def service_of(chat: Conversation) -> str | None:
    opening = " ".join(u.text for u in chat.utterances[:4]).lower()
    found = [name for name, words in SERVICES.items() if re.search(rf"\b({words})\b", opening)]
    return found[0] if len(found) == 1 else None


def as_causes(texts: list[str]) -> list[Conversation]:
    turns = ([Utterance(1, "", text), Utterance(2, "", "!", "anger")] for text in texts)
    return [Conversation(n, pair, [Triplet(2, 1, "anger")]) for n, pair in enumerate(turns)]


def scores(topics: list[str | None], groups: list[int]) -> str:
    homogeneity, completeness, _ = homogeneity_completeness_v_measure(topics, groups)
    return (
        f"{len(topics)} requests, {len(set(topics))} services, {len(set(groups))} themes: "
        f"adjusted Rand {adjusted_rand_score(topics, groups):.2f}, "
        f"homogeneity {homogeneity:.2f}, completeness {completeness:.2f}"
    )


parser = argparse.ArgumentParser(prog="python -m benchmarks.themes", description=__doc__)
parser.add_argument("--data", help="the folder of the booking chats, else they download")
parser.add_argument("--sizes", type=int, nargs="*", default=[], help="distinct causes to time")
options = parser.parse_args()
chats = load_corpus("service", data=options.data)
known = [chat for chat in chats if service_of(chat)]
tuning, held_out = known[::2], known[1::2]

vectors = load_encoder()([chat.utterances[0].text.lower() for chat in tuning])
for similarity in np.arange(0.25, 0.56, 0.05):
    found = group(vectors, np.ones(len(vectors)), similarity).tolist()
    print(f"Tuning half at {similarity:.2f}: {scores([*map(service_of, tuning)], found)}")

themes = find_themes(as_causes([chat.utterances[0].text for chat in held_out]))
numbers = {q.conversation.id: n for n, theme in enumerate(themes) for q in theme.quotes}
found = [numbers.get(n, -1) for n in range(len(held_out))]
print(f"Other half: {scores([*map(service_of, held_out)], found)}")
print(*(f"{theme.name} ({theme.turns})" for theme in themes), sep="; ")

said = sorted({u.text for chat in chats for u in chat.utterances})
for size in options.sizes:
    draw = random.Random(0)
    causes = as_causes([f"{draw.choice(said)} (order {n})" for n in range(size)])
    timing = timed(lambda causes=causes: find_themes(causes))
    show(f"themes, {size:,} causes", timing, note=f"{len(timing.result)} themes")
