"""python -m benchmarks CASE INPUT. It uses the first GPU if there is one."""

import argparse
import tempfile
from pathlib import Path

import m3hg
from benchmarks import graph, media, text
from benchmarks.measure import agreement, show, timed
from m3hg.utils.hardware import choose_device, compute_dtype

CASES = ("model", "text", "scaling", "predict", "graph", "media", "fit", "raw-to-fitted")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("case", choices=CASES)
parser.add_argument(
    "input",
    type=lambda path: Path(path).resolve(),
    help="English conversations; for fit, a store; for media, a folder to keep generated clips in",
)
parser.add_argument("--sizes", type=int, nargs="+", default=[8, 48], help="conversations or clips")
parser.add_argument("--models", nargs="+", default=["en", "en-fast"], help="for the case `model`")
options = parser.parse_args()
device = choose_device(None)
print(f"{device}, encoders in {compute_dtype(device)}")

with tempfile.TemporaryDirectory() as folder:
    work = Path(folder)
    match options.case:
        case "model":
            for size in options.sizes:
                text.pretrained(work, text.repeated(m3hg.read(options.input), size), options.models)
        case "text":
            for size in options.sizes:
                text.extraction(work, text.repeated(m3hg.read(options.input), size), device)
        case "scaling":
            text.scaling(work, text.repeated(m3hg.read(options.input), options.sizes[-1]))
        case "predict":
            text.prediction(work, m3hg.read(options.input), device)
        case "graph":
            for size in options.sizes:
                for width in (m3hg.FitConfig.width, 512):
                    graph.training_step(m3hg.read(options.input)[:size], width, device)
        case "media":
            for size in options.sizes:
                ours, plain = map(timed, media.cases(device, size, options.input))
                show(f"media, {size} clips", ours, plain, agreement(ours.result, plain.result))
        case "fit":
            graph.whole_fit(work, options.input)
        case "raw-to-fitted":
            text.raw_to_fitted(work, options.input, device)
