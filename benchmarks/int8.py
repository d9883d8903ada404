"""What 8-bit integers gain and cost: one model, run in them and then in float32.

python -m benchmarks.int8 GOLD [--model NAME]
"""

import argparse
import sys
from unittest.mock import patch

import torch

import m3hg
from benchmarks.measure import Timing, show, timed
from m3hg.extract import int8

parser = argparse.ArgumentParser(prog="python -m benchmarks.int8", description=__doc__)
parser.add_argument("gold")
parser.add_argument("--model", default="en", help="one that was extracted with --int8")
options = parser.parse_args()
if not int8.gains_from_int8(torch.device("cpu")):
    sys.exit("m3hg does not use 8-bit integers on this CPU.")
gold = m3hg.read(options.gold)


def warm_run() -> Timing:
    pipeline = m3hg.Pipeline(options.model, gpu="cpu")
    pipeline(gold[0])
    return timed(lambda: pipeline(gold))


integers = warm_run()
with patch.object(int8, "gains_from_int8", lambda _: False):
    floats = warm_run()
show(f"predict with {options.model}, 8 bits against 32", integers, floats)
print("6 Avg:", m3hg.compare(gold, integers.result, floats.result)["scores"]["f1_6avg"])
