"""RECCON (Poria et al. 2021, github.com/declare-lab/RECCON): DailyDialog with causes and spans.

Its layout is read by `mecad.py`. The test file is not downloaded, but is read if it is there.
"""

from pathlib import Path

from m3hg.conversation import SPLITS, Conversation
from m3hg.datasets.corpora import mecad
from m3hg.monitor import Monitor


def load(folder: Path, monitor: Monitor) -> list[Conversation]:
    return [
        conversation
        for split in SPLITS
        if (path := folder / f"dailydialog_{split}.json").is_file()
        for conversation in mecad.read_published(path, split, monitor)
    ]
