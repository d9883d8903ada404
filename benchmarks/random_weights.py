"""Encoders of the real shapes with random weights, to time a machine that is offline.

    python -m benchmarks.random_weights fetch FOLDER  # online: settings and vocabularies, 10 MB
    python -m benchmarks.random_weights fill FOLDER   # on the machine to be timed

Then run any benchmark with HF_HUB_CACHE=FOLDER and HF_HUB_OFFLINE=1. Its answers mean nothing.
"""

import argparse
import json
from pathlib import Path

import timm
import torch
import transformers
from huggingface_hub import snapshot_download
from safetensors.torch import save_model

from m3hg.extract.sources import DENSENET, PINNED, ROBERTA, ROBERTA_BASE, SMALL_FILES, WHISPER


def fetch(cache: Path) -> None:
    for name in (ROBERTA, ROBERTA_BASE, WHISPER, DENSENET):
        snapshot_download(name, revision=PINNED[name], cache_dir=cache, allow_patterns=SMALL_FILES)


def fill(cache: Path) -> None:
    torch.manual_seed(0)
    for file in cache.glob("*/snapshots/*/config.json"):
        if architecture := json.loads(file.read_bytes()).get("architecture"):
            model = timm.create_model(architecture)
        else:
            config = transformers.AutoConfig.from_pretrained(file.parent)
            model = transformers.AutoModel.from_config(config)
        save_model(model, str(file.with_name("model.safetensors")), {"format": "pt"})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["fetch", "fill"])
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    # In a real cache, random weights would pass for the real ones ever after.
    if any(options.folder.rglob("*.safetensors")):
        parser.error(f"{options.folder} holds weights already. Name a new folder.")
    {"fetch": fetch, "fill": fill}[options.step](options.folder)
