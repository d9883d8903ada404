"""The baseline for text, as a process: the stock encoder on one conversation at a time.

    python -m benchmarks.plain_text FOLDER ROWS.json OUT.npy unpadded|padded

`padded` is the authors' recipe: float32, padded to 512. `unpadded` drops the padding and uses
bfloat16 where it is native.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from m3hg.utils.hardware import compute_dtype

if __name__ == "__main__":
    folder, rows, out, mode = sys.argv[1:]
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    dtype = compute_dtype(device) if mode == "unpadded" else torch.float32
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModel.from_pretrained(folder, dtype=dtype).to(device)
    features = []
    with torch.inference_mode():
        for ids, turns in json.loads(Path(rows).read_bytes()):
            padding = {"padding": "max_length", "max_length": 512} if mode == "padded" else {}
            batch = tokenizer.pad({"input_ids": [ids]}, return_tensors="pt", **padding)
            states = model(**batch.to(device)).last_hidden_state[0, 1 : len(ids)].float().cpu()
            features += [states[torch.tensor(turns) == t].mean(0) for t in range(turns[-1] + 1)]
    np.save(out, torch.stack(features).numpy())
