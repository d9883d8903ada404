"""The baseline for text, as a process: the stock encoder on tokens that are ready made.

    python -m benchmarks.plain_text FOLDER ROWS.json OUT.npy unpadded|padded

`padded` is the authors' recipe: float32, padded to 512. `unpadded` uses bfloat16 where it is
native. A CPU takes one conversation at a time, and a GPU a batch of like lengths.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from m3hg.utils.hardware import choose_device, compute_dtype

if __name__ == "__main__":
    folder, file, out, mode = sys.argv[1:]
    device = choose_device(None)
    dtype = compute_dtype(device) if mode == "unpadded" else torch.float32
    padding = {"padding": "max_length", "max_length": 512} if mode == "padded" else {}
    batch_size = 1 if device.type == "cpu" else 64
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModel.from_pretrained(folder, dtype=dtype).to(device)
    rows = json.loads(Path(file).read_bytes())
    order = sorted(range(len(rows)), key=lambda number: len(rows[number][0]))
    features = {}
    with torch.inference_mode():
        for start in range(0, len(order), batch_size):
            numbers = order[start : start + batch_size]
            ids = {"input_ids": [rows[number][0] for number in numbers]}
            batch = tokenizer.pad(ids, return_tensors="pt", **padding).to(device)
            for number, states in zip(numbers, model(**batch).last_hidden_state, strict=True):
                member = torch.nn.functional.one_hot(torch.tensor(rows[number][1])).T
                means = (member / member.sum(1, keepdim=True)).to(device)
                features[number] = means @ states[1 : 1 + means.shape[1]].float()
    np.save(out, torch.cat([features[number] for number in range(len(rows))]).cpu().numpy())
