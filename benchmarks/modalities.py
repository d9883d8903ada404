"""Do audio and video count? python -m benchmarks.modalities FOLDER [CONVERSATIONS]

Generates a corpus in which each emotion shows in one modality only, runs it through real
decoding, pretrained encoders and tuning, and fits each set of modalities.
"""

import subprocess
import sys
from pathlib import Path

from benchmarks.modalities_data import write_corpus
from m3hg.extract.sources import MINI_LM

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    corpus, store = folder / "generated", folder / "generated.h5"
    if not (corpus / "transcript.csv").exists():
        write_corpus(corpus, int(sys.argv[2]) if len(sys.argv) > 2 else 100)
    for command in (
        ["extract", "--dataset", corpus, "--text-encoder", MINI_LM, "--out", store],
        ["sweep", "--features", store, "--study", "modalities", "--out", folder / "study"],
    ):
        subprocess.run([sys.executable, "-m", "m3hg", *command], check=True)
