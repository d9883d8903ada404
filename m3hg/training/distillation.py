"""Knowledge distillation, from a teacher's logits (arxiv.org/abs/1503.02531) and its vectors."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from m3hg.conversation import Conversation
from m3hg.model.adapter import Adapter
from m3hg.model.batch import Logits, Turns
from m3hg.model.losses import PAIR_WEIGHT
from m3hg.training.teacher import Teacher

TEMPERATURE = 2.0
FEATURE_WEIGHT = 2.0


class DistillationLoss(nn.Module):
    """Only `project`, from the student's width to the teacher's, is trained here."""

    def __init__(self, teacher: Teacher, width: int) -> None:
        super().__init__()
        self.teacher = teacher
        self.heads = Adapter.from_bytes(teacher.adapter).heads.requires_grad_(False)
        self.project = nn.Linear(width, self.heads.width)

    def forward(
        self, vectors: Tensor, logits: Logits, turns: Turns, conversations: Sequence[Conversation]
    ) -> Tensor:
        """The loss for each turn, given the student's `vectors` and `logits` for them."""
        target = vectors.new_zeros(len(vectors), self.heads.width)
        known = vectors.new_zeros(len(vectors))
        parts = zip(target.split(turns.lengths), known.split(turns.lengths), strict=True)
        for conversation, (rows, flags) in zip(conversations, parts, strict=True):
            if self.teacher.knows(conversation):
                rows.copy_(
                    torch.from_numpy(self.teacher.vectors(conversation))[:, -rows.shape[1] :]
                )
                flags.fill_(1)
        soft = self.heads.eval()(target, turns)
        emotions = F.kl_div(
            (logits.emotion / TEMPERATURE).log_softmax(dim=1),
            (soft.emotion / TEMPERATURE).softmax(dim=1),
            reduction="none",
        ).sum(dim=1)
        standard = self.heads.standardise.z_scores(target)
        features = (self.project(vectors) - standard).square().mean(dim=1)
        pairs = F.binary_cross_entropy_with_logits(
            logits.pair, soft.pair.sigmoid(), known[turns.pairs[0]], reduction="sum"
        )
        of_turns = known @ (TEMPERATURE**2 * emotions + FEATURE_WEIGHT * features)
        return (of_turns + PAIR_WEIGHT * pairs) / len(vectors)
