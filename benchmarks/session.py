"""What answering turn by turn costs in accuracy, and how long a turn takes as a chat grows.

python -m benchmarks.session accuracy GOLD [--model NAME] [--window TURNS]
python -m benchmarks.session speed CONVERSATIONS [--model NAME] [--turns N]
"""

import argparse
import time
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

import m3hg
from m3hg.inference.session import WINDOW_TURNS

parser = argparse.ArgumentParser(prog="python -m benchmarks.session", description=__doc__)
parser.add_argument("case", choices=("accuracy", "speed"))
parser.add_argument("input")
parser.add_argument("--model", default="en")
parser.add_argument("--window", type=int, default=WINDOW_TURNS)
parser.add_argument("--turns", type=int, default=300, help="of the one chat that is timed")
options = parser.parse_args()
given, pipeline = m3hg.read(options.input), m3hg.Pipeline(options.model)

if options.case == "accuracy":
    live = []
    for conversation in given:
        session = pipeline.session(window=options.window)
        for u in conversation.utterances:
            session.add(u.speaker, u.text)
        live.append(replace(session.conversation, id=conversation.id))
    scores = m3hg.compare(given, pipeline(given), live)["scores"]["f1_6avg"]
    print("6 Avg, first for whole conversations and second for sessions:", scores)
else:
    pipeline(given[0])
    session, seconds = pipeline.session(window=options.window), []
    for u in islice(cycle(u for c in given for u in c.utterances), options.turns):
        start = time.perf_counter()
        session.add(u.speaker, u.text)
        seconds.append(time.perf_counter() - start)
    for name, part in zip(("first", "middle", "last"), np.array_split(seconds, 3), strict=True):
        print(f"The {name} third: median {np.median(part):.3f} s, longest {part.max():.3f} s")
