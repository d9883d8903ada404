"""Tune a text encoder once, with LoRA and small heads in place of the graph."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from m3hg.conversation import Conversation
from m3hg.extract.backbone import Backbone
from m3hg.extract.int8 import quantise
from m3hg.extract.request import TextModel
from m3hg.extract.text import BATCH_TOKENS
from m3hg.extract.tokens import MeanPooling, Tokens, tokenise
from m3hg.model.adapter import Adapter, new_heads
from m3hg.model.batch import Logits, collate
from m3hg.model.config import FitConfig
from m3hg.model.decoding import gather_probabilities
from m3hg.model.losses import likelihood_loss
from m3hg.model.segments import Segment, cut_segments
from m3hg.monitor import Monitor
from m3hg.store.layout import first_rows
from m3hg.training.distillation import DistillationLoss
from m3hg.training.recipe import Tuning
from m3hg.training.trainer import Trainer
from m3hg.training.validation import validation_score
from m3hg.utils.batching import by_length, in_chunks
from m3hg.utils.hardware import halving, matmul_rate

if TYPE_CHECKING:
    from m3hg.training.mix import MixTuner

FEWEST_STEPS = 60  # a small corpus gets more epochs, up to four times as many
WARM_START_RATE = 0.5  # of the learning rates, so as not to undo what the adapter knows
LONG_OPERATIONS = 1e13
USUAL_EFFICIENCY = 0.7  # of the matrix-multiply rate


@dataclass
class TokenisedSegment:
    conversation: Conversation  # with only the segment's turns
    segment: Segment
    tokens: Tokens

    def __len__(self) -> int:
        return len(self.tokens)


Batch = Sequence[TokenisedSegment]


def tune(mix: MixTuner, start: TextModel, device: str, checkpoint: Path) -> Adapter:
    """Train an adapter, from `start`'s if it has one, and keep the best epoch on valid."""
    recipe, monitor = mix.recipe, mix.monitor
    backbone = Backbone(start.source.folder(monitor), torch.device(device))
    warm = Adapter.from_bytes(start.adapter) if start.adapter else None
    torch.manual_seed(recipe.seed)
    frozen, top, rank = (warm.frozen, warm.top, warm.rank) if warm else _reach(backbone, recipe)
    backbone.adapt(frozen, top, rank)
    network = asdict(FitConfig(network=recipe.head)) if recipe.head else None
    head = warm.record.get("head") if warm else network
    heads = warm.heads if warm else new_heads(backbone.width, head)
    if warm:
        backbone.adapter.load_state_dict(warm.updates)
    distillation = DistillationLoss(mix.teacher, backbone.width) if mix.teacher else None
    on_top = nn.ModuleList([heads, *filter(None, [distillation])]).to(backbone.device)
    epochs = _plan(backbone, mix, fewest_steps=0 if warm else FEWEST_STEPS)
    validation = _tokenised(backbone, mix.valid)
    tokens = sum(len(example) for epoch in epochs for batch in epoch for example in batch)
    warn_if_long(backbone, tokens, monitor)
    if start.source.options.get("int8"):
        quantise(backbone, top)

    def loss(batch: Batch) -> Tensor:
        turns, labels = collate([e.segment for e in batch], backbone.device, True)
        vectors = _turn_vectors(backbone, top, batch)
        answers = heads(vectors, turns)
        total = likelihood_loss(answers, labels)
        if distillation:
            conversations = [example.conversation for example in batch]
            standard = heads.standardise.z_scores(vectors)
            total = total + distillation(standard, answers, turns, conversations)
        return total

    def logits(batch: Batch) -> list[Logits]:
        turns, _ = collate([e.segment for e in batch], backbone.device)
        return [heads(_turn_vectors(backbone, top, batch), turns)]

    def validate() -> float:
        batches = in_chunks(validation, max(1, BATCH_TOKENS[backbone.device.type] // 1024))
        found = [part for batch in batches for part in halving(logits, batch)]
        segments = [example.segment for example in validation]
        return validation_score(mix.valid, gather_probabilities(segments, found))

    if not warm:
        with torch.no_grad():
            sample = [_turn_vectors(backbone, top, [e]) for batch in epochs[0][:8] for e in batch]
        heads.standardise.measure(torch.cat(sample))
    scale = WARM_START_RATE if warm else 1.0
    history = Trainer(
        "Tuning",
        nn.ModuleList([backbone, on_top]),
        [
            (backbone.adapter, scale * recipe.learning_rate),
            (on_top, scale * recipe.head_learning_rate),
        ],
        loss,
        validate,
        seed=recipe.seed,
        start_competes=warm is not None,
        checkpoint=checkpoint,
        monitor=monitor,
    ).run(epochs)
    record = {
        "recipe": asdict(recipe),
        "head": head,
        "history": history,
        "start": warm and warm.record,
    }
    return Adapter(frozen, top, rank, backbone.adapter.state_dict(), heads, record)


def warn_if_long(backbone: Backbone, tokens: int, monitor: Monitor) -> None:
    if backbone.device.type != "cpu":
        return
    # A weight costs two operations a token forwards and, in an adapted layer, two backwards.
    layers = max(map(int, backbone.adapter)) + len(backbone.adapter)
    operations = 2 * tokens * layers * sum(p.numel() for p in backbone.layers[0].parameters())
    if operations > LONG_OPERATIONS:
        minutes = operations / (USUAL_EFFICIENCY * matmul_rate(backbone.device)) / 60
        monitor.notice(
            f"Tuning on this CPU will take roughly {math.ceil(minutes)} minutes. "
            "It resumes if interrupted; --frozen skips it and --gpu speeds it up."
        )


def _reach(backbone: Backbone, recipe: Tuning) -> tuple[int, int, int]:
    """The last frozen layer, the last adapted one, and the rank."""
    top = max(1, round(backbone.depth * recipe.kept_share))
    return max(0, top - max(1, round(backbone.depth * recipe.tuned_share))), top, recipe.rank


def _turn_vectors(backbone: Backbone, layer: int, batch: Batch) -> Tensor:
    """[turns in all, width]"""
    rows = [row for example in batch for row in example.tokens.rows]
    starts = first_rows([example.tokens.turn_count for example in batch]).tolist()
    firsts = (start for start, e in zip(starts, batch, strict=False) for _ in e.tokens.rows)
    ids = [row.ids for row in rows]
    pool = MeanPooling.joined([row.turns for row in rows], map(len, ids), firsts)
    return pool(backbone.hidden_states(ids, [layer])[:, 0])[1]


def _tokenised(backbone: Backbone, conversations: Sequence[Conversation]) -> list[TokenisedSegment]:
    examples = []
    for segment in cut_segments(conversations):
        conversation = conversations[segment.conversation]
        turns = [conversation.utterances[i] for i in segment.window.seen]
        part = replace(conversation, utterances=turns)
        tokens = tokenise(part, backbone.tokenizer, backbone.max_tokens)
        examples.append(TokenisedSegment(part, segment, tokens))
    return examples


def _plan(backbone: Backbone, mix: MixTuner, fewest_steps: int) -> list[Sequence[Batch]]:
    recipe, random = mix.recipe, np.random.default_rng(mix.recipe.seed)
    epochs: list[Sequence[Batch]] = []
    for conversations in islice(mix.epochs(), 4 * recipe.epochs):
        examples = _tokenised(backbone, conversations)
        epochs.append(by_length(examples, len, recipe.tokens_per_step, random))
        if len(epochs) >= recipe.epochs and sum(map(len, epochs)) >= fewest_steps:
            break
    return epochs
