"""How often the first cause of an emotion is a labelled one, under each rule for ranking them.

m3hg predict GOLD --model en --out result.json
python -m benchmarks.causes GOLD result.json
"""

import sys

import m3hg
from m3hg.metrics.matching import match, triplet_keys
from m3hg.report import reasons
from m3hg.report.records import read_results

gold_file, result_file = sys.argv[1:]
matches = match(m3hg.read(gold_file), read_results(result_file))
print("Content words in a reason | first cause is right | states no reason | own turn")
for needed in range(5):  # 0 ranks by probability alone
    firsts = []
    for gold, answer in matches:
        pairs = {(effect, cause) for effect, cause, _ in triplet_keys(gold)}
        likely = reasons.without_doubtful_causes(answer)
        for turn, (first, *_) in reasons.ranked_causes(likely, needed).items():
            if any(effect == turn for effect, _ in pairs):  # else no order could be right
                right, own = (turn, first.cause_turn) in pairs, first.cause_turn == turn
                firsts.append((right, not reasons.states_reason(answer, first), own))
    shares = (f"{sum(column) / len(firsts):.1%}" for column in zip(*firsts, strict=True))
    print(f"{needed}, {len(firsts)} turns", *shares, sep=" | ")
