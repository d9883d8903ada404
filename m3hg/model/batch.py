"""Several segments as flat tensors: N turns and P candidate pairs in all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from m3hg.model.segments import UNKNOWN, Segment

IGNORED_LOGIT = -1e4
REJECTED_LOGIT = -10.0  # of a pair that a network rules out; mild enough to enter a loss


class Inputs(NamedTuple):
    """Cached features for a batch, by modality."""

    values: dict[str, Tensor]  # [N, features]
    present: dict[str, Tensor]  # [N]


class Turns(NamedTuple):
    """The layout of a batch. This, and never a label, is what a network is given."""

    lengths: list[int]  # turns in each segment
    speakers: Tensor  # [N]
    pairs: Tensor  # [2, P]: emotion turn, cause turn

    @property
    def conversation(self) -> Tensor:
        """[N]: the number of each turn's segment."""
        return torch.repeat_interleave(torch.tensor(self.lengths, device=self.speakers.device))

    @property
    def padding_mask(self) -> Tensor:
        return padding_mask(torch.tensor(self.lengths, device=self.speakers.device))


class Logits(NamedTuple):
    """The three heads' outputs."""

    emotion: Tensor  # [N, 7]
    cause: Tensor  # [N]
    pair: Tensor  # [P]


@dataclass
class Labels:
    """Targets in the shapes of `Logits`, UNKNOWN where nobody gave one."""

    emotion: Tensor
    cause: Tensor
    pair: Tensor


def padding_mask(lengths: Tensor) -> Tensor:
    """[sequences, longest], true past the end of each."""
    return torch.arange(int(lengths.max()), device=lengths.device) >= lengths[:, None]


def pad(rows: Tensor, padding: Tensor) -> Tensor:
    """Lay `rows` [n, width] out as [sequences, longest, width]. `padded[~padding]` undoes it."""
    padded = rows.new_zeros(*padding.shape, rows.shape[1])
    padded[~padding] = rows
    return padded


def collate(
    segments: Sequence[Segment], device: torch.device, emotional_rows_only: bool = False
) -> tuple[Turns, Labels]:
    """Pair every turn with every turn of its segment, row by row.

    Training may keep just the rows of emotional turns, to learn P(cause | emotion).
    """
    pairs, pair_labels = [], []
    offset = 0
    for segment in segments:
        rows = segment.emotions > 0 if emotional_rows_only else np.ones(len(segment), dtype=bool)
        pairs.append(np.argwhere(np.broadcast_to(rows[:, None], segment.causes.shape)) + offset)
        pair_labels.append(segment.causes[rows].ravel())
        offset += len(segment)

    def joined(arrays: list[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.concatenate(arrays)).to(device, torch.long)

    turns = Turns(
        [len(s) for s in segments], joined([s.speakers for s in segments]), joined(pairs).T
    )
    labels = Labels(
        emotion=joined([s.emotions for s in segments]),
        cause=joined([s.causes.max(axis=0, initial=UNKNOWN) for s in segments]),
        pair=joined(pair_labels),
    )
    return turns, labels
