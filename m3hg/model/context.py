"""Unimodal context (section 4.3): from a modality's features E to its nodes H'."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from m3hg.model.config import FitConfig
from m3hg.model.heads import Standardise, mlp


class SelfAttentionContext(nn.Module):
    """Text: multi-head self-attention over a conversation's utterances."""

    def __init__(self, width: int, config: FitConfig) -> None:
        super().__init__()
        heads = config.heads if width % config.heads == 0 else 1
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True)
        self.dropout = nn.Dropout(config.dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, e: Tensor, real: Tensor) -> Tensor:
        padded = pad(e, real)
        attended, _ = self.attention(padded, padded, padded, ~real, need_weights=False)
        return self.norm(e + self.dropout(attended[real]))


class GRUContext(nn.Module):
    """Audio and video: Eq. 2, in both directions along the turns."""

    def __init__(self, width: int, config: FitConfig) -> None:
        super().__init__()
        self.gru = nn.GRU(width, (width + 1) // 2, batch_first=True, bidirectional=True)
        self.ffn = mlp(width, width, width, config.dropout)
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, e: Tensor, real: Tensor) -> Tensor:
        recurrent = both_ways(self.gru, pad(e, real), real)
        e_prime = self.first_norm(e + recurrent[real][:, : e.shape[1]])
        return self.second_norm(e + e_prime + self.ffn(e_prime))


class UnimodalEncoder(nn.Module):
    """Turns whose clip is missing are left out altogether: zeros would count as evidence."""

    def __init__(self, modality: str, features: int, config: FitConfig) -> None:
        super().__init__()
        self.features, self.width = features, config.width
        self.standardise = Standardise(features)
        projection = nn.Linear(features, config.width)
        early = config.project_first
        self.before = nn.Sequential(*([nn.Dropout(config.dropout), projection] if early else []))
        context = SelfAttentionContext if modality == "t" else GRUContext
        self.context = context(config.width if early else features, config)
        self.after = nn.Identity() if early else projection

    def forward(self, e: Tensor, present: Tensor, conversation: Tensor) -> Tensor:
        """[N, features] to [N, width]. `conversation` [N] says whose each turn is."""
        h = e.new_zeros(len(e), self.width)
        if present.any():
            counts = conversation[present].unique_consecutive(return_counts=True)[1]
            real = torch.arange(int(counts.max()), device=e.device) < counts[:, None]
            e = self.before(self.standardise(e[present, -self.features :]))
            h[present] = self.after(self.context(e, real))
        return h


def both_ways(gru: nn.GRU, padded: Tensor, real: Tensor) -> Tensor:
    """Run `gru` packed, so that its backward direction does not start in the padding."""
    packed = pack_padded_sequence(padded, real.sum(1).cpu(), True, enforce_sorted=False)
    return pad_packed_sequence(gru(packed)[0], batch_first=True)[0]


def pad(rows: Tensor, real: Tensor) -> Tensor:
    """Lay `rows` [n, width] out as [conversations, longest, width], where `real` is true."""
    padded = rows.new_zeros(*real.shape, rows.shape[1])
    padded[real] = rows
    return padded
