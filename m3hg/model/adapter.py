"""What tuning leaves behind: the encoder's LoRA weights and the heads on it, in one file."""

import json
from dataclasses import dataclass
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from m3hg.model.config import FitConfig
from m3hg.model.ensemble import NetworkAsHeads
from m3hg.model.heads import TuningHeads


@dataclass
class Adapter:
    """Updates of rank `rank` to the layers above `frozen`, up to `top`."""

    frozen: int
    top: int
    rank: int
    updates: dict[str, Tensor]
    heads: TuningHeads | NetworkAsHeads
    record: dict[str, Any]  # how it was tuned, for the model card

    def to_bytes(self) -> bytes:
        """A safetensors file in half precision."""
        tensors = {f"updates.{name}": t for name, t in self.updates.items()}
        tensors |= {f"heads.{name}": t for name, t in self.heads.state_dict().items()}
        tensors = {name: t.detach().to("cpu", torch.float16) for name, t in tensors.items()}
        about = json.dumps([self.frozen, self.top, self.rank, self.heads.width, self.record])
        tensors["about"] = torch.tensor(list(about.encode()), dtype=torch.uint8)
        return safetensors.torch.save(tensors)

    @classmethod
    def from_bytes(cls, content: bytes) -> Adapter:
        tensors = safetensors.torch.load(content)
        frozen, top, rank, width, record = json.loads(tensors["about"].numpy().tobytes())
        heads = new_heads(width, record.get("head"))
        heads.load_state_dict(under("heads.", tensors))
        return cls(frozen, top, rank, under("updates.", tensors), heads.eval(), record)


def new_heads(width: int, settings: dict[str, Any] | None) -> TuningHeads | NetworkAsHeads:
    """The small heads or, given the settings of a `FitConfig`, its network."""
    if settings:
        return NetworkAsHeads(width, FitConfig.from_saved(settings, "The adapter"))
    return TuningHeads(width)


def under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): t for k, t in tensors.items() if k.startswith(prefix)}
