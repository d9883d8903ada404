"""Three ways to give the pretrained model's triplets their spans, scored on the same triplets.

python -m benchmarks.spans Subtask_1_train.json ECSP_RUN valid|test
"""

import sys
from pathlib import Path

import m3hg
from benchmarks.measure import timed
from m3hg.api import read_split
from m3hg.baselines.ecsp.model import Candidate, Ecsp
from m3hg.inference.folder import ModelFolder
from m3hg.metrics import evaluate, whole_turn_span

file, run, split = sys.argv[1:]
gold, pipeline = read_split(file, split), m3hg.Pipeline("en")
pipeline(gold[0])
whole_pass = timed(lambda: pipeline(gold))
predicted = whole_pass.result
triplets = [t for c in predicted for t in c.triplets]
asked = [
    Candidate(c, c.utterances[t.emotion_turn - 1], c.utterances[t.cause_turn - 1])
    for c in predicted
    for t in c.triplets
]
reader = Ecsp.load(ModelFolder(Path(run)), pipeline.device).reader
reading = timed(lambda: [span for span, _ in reader.answers(asked)])
ways = {
    "span head": [t.span for t in triplets],
    "ECSP's reader": reading.result,
    "whole turn": [whole_turn_span(candidate.context.text) for candidate in asked],
}
for name, spans in ways.items():
    for triplet, span in zip(triplets, spans, strict=True):
        triplet.span = span
    scores = evaluate(gold, predicted)
    print(f"{name}: {scores['strict_f1']:.2f} strict, {scores['proportional_f1']:.2f} proportional")
print(f"The reader adds {reading.seconds:.0f} s to {whole_pass.seconds:.0f} s.")
