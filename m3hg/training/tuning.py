"""Tune a text encoder once, with small heads in place of the graph."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from io import BufferedRandom
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from m3hg.conversation import Conversation
from m3hg.extract.backbone import Backbone
from m3hg.extract.settings import Tuning
from m3hg.extract.text import row_states
from m3hg.extract.tokens import Tokens, pool_turns, tokenise
from m3hg.model.adapter import Adapter
from m3hg.model.batch import Logits, collate
from m3hg.model.decoding import gather_probabilities, validation_score
from m3hg.model.heads import TuningHeads
from m3hg.model.losses import likelihood_loss
from m3hg.model.segments import UNKNOWN, Segment, cut_segments
from m3hg.monitor import SILENT, Monitor
from m3hg.training.trainer import Trainer
from m3hg.utils.batching import balanced, by_length, in_chunks
from m3hg.utils.hardware import matmul_rate

NAMELESS_EVERY = 16  # one conversation in so many hides its speakers, as subtitles do
FEWEST_STEPS = 60  # a small corpus gets more epochs, up to four times as many
WARM_START_RATE = 0.5  # of the learning rates, when there is an adapter to spoil
LONG_OPERATIONS = 1e13
USUAL_EFFICIENCY = 0.7  # of the matrix-multiply rate


@dataclass
class Example:
    segment: Segment
    tokens: Tokens


@dataclass
class FrozenStates:
    """Each row after the frozen layers, which therefore run only once. It waits on disk."""

    backbone: Backbone
    layer: int
    file: BufferedRandom
    offsets: dict[Tensor, int] = field(default_factory=dict)  # a tensor hashes by identity

    def compute(self, rows: Sequence[Tensor], monitor: Monitor) -> None:
        done, total = 0, sum(map(len, rows))
        for index, states in row_states(self.backbone, rows, [self.layer]):
            self.offsets[rows[index]] = self.file.tell()
            self.file.write(states.cpu().numpy().tobytes())
            done += len(states)
            monitor.progress("Frozen layers", done, total)

    def of(self, rows: Sequence[Tensor]) -> list[Tensor]:
        found = [torch.empty(len(row), self.backbone.width) for row in rows]
        for row, states in zip(rows, found, strict=True):
            self.file.seek(self.offsets[row])
            self.file.readinto(states.numpy().data)
        return found


def tune(
    backbone: Backbone,
    train: Sequence[Conversation],
    valid: Sequence[Conversation],
    recipe: Tuning,
    scratch: BufferedRandom,
    start: Adapter | None = None,
    checkpoint: Path | None = None,
    monitor: Monitor = SILENT,
) -> Adapter:
    """Train an adapter on `train`, going on from `start`, and keep the best epoch on `valid`."""
    torch.manual_seed(recipe.seed)
    frozen, top, rank = (start.frozen, start.top, start.rank) if start else reach(backbone, recipe)
    backbone.adapt(frozen, top, rank)
    heads = (start.heads if start else TuningHeads(backbone.width)).to(backbone.device)
    if start:
        backbone.adapter.load_state_dict(start.updates)
    training = _examples(backbone, train, hide_speakers=True)
    validation = _examples(backbone, valid, hide_speakers=False)
    epochs = _plan(training, train, recipe, fewest_steps=0 if start else FEWEST_STEPS)
    tokens = sum(len(e.tokens) for epoch in epochs for batch in epoch for e in batch)
    warn_if_long(backbone, tokens, tuned=top - frozen, monitor=monitor)
    lower = FrozenStates(backbone, frozen, scratch)
    if frozen:
        lower.compute([row for e in training + validation for row in e.tokens.rows], monitor)

    def pooled(batch: Sequence[Example]) -> Tensor:
        rows = [row for example in batch for row in example.tokens.rows]
        states = backbone.states(rows, [top], (frozen, lower.of(rows)) if frozen else None)
        parts = states.split([len(example.tokens) for example in batch])
        return torch.cat([pool_turns(s, e.tokens) for s, e in zip(parts, batch, strict=True)])

    def loss(batch: Sequence[Example]) -> Tensor:
        turns, labels = collate([e.segment for e in batch], backbone.device, True)
        return likelihood_loss(heads(pooled(batch), turns), labels)

    def logits(batch: Sequence[Example]) -> Logits:
        return heads(pooled(batch), collate([e.segment for e in batch], backbone.device)[0])

    def validate() -> float:
        batches = in_chunks(validation, 1 if backbone.device.type == "cpu" else 16)
        segments = [example.segment for example in validation]
        return validation_score(valid, gather_probabilities(segments, [*map(logits, batches)]))

    if not start:
        with torch.no_grad():
            heads.standardise.measure(torch.cat([pooled(batch) for batch in epochs[0][:8]]))
    care = WARM_START_RATE if start else 1.0
    history = Trainer(
        "Tuning",
        nn.ModuleList([backbone, heads]),
        [
            (backbone.adapter, care * recipe.learning_rate),
            (heads, care * recipe.head_learning_rate),
        ],
        loss,
        validate,
        seed=recipe.seed,
        start_competes=start is not None,
        checkpoint=checkpoint,
        monitor=monitor,
    ).run(epochs)
    record = {"recipe": asdict(recipe), "history": history, "start": start and start.record}
    return Adapter(frozen, top, rank, backbone.adapter.state_dict(), heads, record)


def reach(backbone: Backbone, recipe: Tuning) -> tuple[int, int, int]:
    """The last frozen layer, the last tuned one, and the rank."""
    top = max(1, round(backbone.depth * recipe.kept_share))
    return max(0, top - max(1, round(backbone.depth * recipe.tuned_share))), top, recipe.rank


def warn_if_long(backbone: Backbone, tokens: int, tuned: int, monitor: Monitor) -> None:
    if backbone.device.type != "cpu":
        return
    # A weight costs two operations a token forwards and two backwards.
    operations = 4 * tokens * tuned * sum(p.numel() for p in backbone.layers[0].parameters())
    if operations > LONG_OPERATIONS:
        minutes = operations / (USUAL_EFFICIENCY * matmul_rate(backbone.device)) / 60
        monitor.notice(
            f"Tuning on this CPU will take roughly {math.ceil(minutes)} minutes. "
            "It resumes if interrupted; --frozen skips it and --gpu speeds it up."
        )


def _examples(
    backbone: Backbone, conversations: Sequence[Conversation], hide_speakers: bool
) -> list[Example]:
    examples = []
    for number, segment in enumerate(cut_segments(conversations), start=1):
        conversation = conversations[segment.conversation]
        utterances = [conversation.utterances[i] for i in segment.window.seen]
        if hide_speakers and number % NAMELESS_EVERY == 0:
            utterances = [replace(u, speaker="") for u in utterances]
            segment = replace(segment, speakers=np.full(len(segment), UNKNOWN))
        part = replace(conversation, utterances=utterances)
        examples.append(Example(segment, tokenise(part, backbone.tokenizer, backbone.max_tokens)))
    return examples


def _plan(
    examples: list[Example],
    conversations: Sequence[Conversation],
    recipe: Tuning,
    fewest_steps: int,
) -> list[list[list[Example]]]:
    random = np.random.default_rng(recipe.seed)
    examples = balanced(examples, lambda e: conversations[e.segment.conversation].corpus)
    steps = sum(len(e.tokens) for e in examples) / recipe.tokens_per_step
    count = min(max(recipe.epochs, math.ceil(fewest_steps / steps)), 4 * recipe.epochs)
    return [
        by_length(examples, lambda e: len(e.tokens), recipe.tokens_per_step, random)
        for _ in range(count)
    ]
