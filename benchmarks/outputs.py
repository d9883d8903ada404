"""Writing a large result in each format, and opening its page in Chromium.

python -m benchmarks.outputs RESULT.json [--conversations 2000]
"""

import argparse
import shutil
import tempfile
import time
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

import m3hg
from benchmarks.measure import show, timed
from m3hg.report.records import read_results

parser = argparse.ArgumentParser(prog="python -m benchmarks.outputs", description=__doc__)
parser.add_argument("result", help="it is repeated to make up the size")
parser.add_argument("--conversations", type=int, default=2000)
options = parser.parse_args()
copies = (c for _ in count() for c in read_results(options.result))
answers = [replace(c, id=n) for n, c in enumerate(islice(copies, options.conversations), 1)]
predictions = m3hg.Predictions([m3hg.Prediction(**vars(c)) for c in answers], [])
print(f"{len(answers):,} conversations, {sum(len(c.utterances) for c in answers):,} turns")

with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    for format in ("table", "json", "causes", "xlsx", "html"):
        out = Path(folder, f"result.{format}")
        timing = timed(lambda out=out: predictions.save(out))
        show(format, timing, note=f"{out.stat().st_size / 1e6:.1f} MB")
    page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    painted = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
    for name, step in {
        "opening the page": lambda: page.goto(out.as_uri()),
        "searching it": lambda: page.fill("#search", "you"),
    }.items():
        start = time.perf_counter()
        step()
        page.evaluate(painted)
        seconds = time.perf_counter() - start
        largest = max(p.memory_info().rss for p in psutil.Process().children(recursive=True))
        print(f"{name}: {seconds:.2f} s; the browser's largest process has {largest / 1e9:.2f} GB")
