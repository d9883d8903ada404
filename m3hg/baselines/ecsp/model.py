"""ECSP as published (Guo et al. 2024): classify emotions, then read each turn for a span."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import safetensors.torch
import torch
import transformers
from torch import Tensor, nn

from m3hg.baselines.ecsp.config import EcspConfig
from m3hg.conversation import EMOTIONS, NEUTRAL, Conversation, Span, Triplet, Utterance
from m3hg.extract.backbone import Backbone
from m3hg.extract.sources import EncoderSource
from m3hg.extract.text import BATCH_TOKENS
from m3hg.inference.folder import WEIGHTS, ModelFolder
from m3hg.model.adapter import under
from m3hg.model.batch import IGNORED_LOGIT
from m3hg.model.segments import MAX_TURNS
from m3hg.monitor import SILENT, Monitor
from m3hg.utils.batching import by_length
from m3hg.utils.hardware import autocast, halving
from m3hg.utils.words import split_words

QUESTION = (
    "The emotion utterance is {text}. What is the causal span from the context that causes the "
    "emotion {emotion} of the emotion utterance?"
)


@dataclass
class Example:
    """One tokenised input."""

    inputs: dict[str, list[int]]
    offsets: list[tuple[int, int] | None]  # in the second text, for its tokens
    target: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.offsets)


class Candidate(NamedTuple):
    """A question for the reader."""

    conversation: Conversation
    emotional: Utterance
    context: Utterance


def history(conversation: Conversation, utterance: Utterance) -> list[Utterance]:
    """H(U_i): the turns up to and including this one."""
    return conversation.utterances[max(0, utterance.turn - MAX_TURNS) : utterance.turn]


def candidates(conversations: Sequence[Conversation]) -> list[Candidate]:
    return [
        Candidate(conversation, utterance, context)
        for conversation in conversations
        for utterance in conversation.utterances
        if utterance.emotion not in (None, NEUTRAL)
        for context in history(conversation, utterance)
    ]


class TunedEncoder(nn.Module):
    """A pretrained encoder with an adapter on its top layers, and a head."""

    head: nn.Module

    def __init__(self, backbone: Backbone, config: EcspConfig) -> None:
        super().__init__()
        self.backbone, self.config = backbone, config
        tuned = max(1, round(backbone.depth * config.tuned_share))
        backbone.adapt(backbone.depth - tuned, backbone.depth, config.rank)

    def trained(self) -> nn.ModuleDict:
        return nn.ModuleDict({"adapter": self.backbone.adapter, "head": self.head})

    def tokenise(self, first: list[str], second: list[str] | None, limit: int) -> list[Example]:
        if not first:
            return []
        tokenizer = self.backbone.tokenizer
        encoded = tokenizer(
            first,
            second,
            truncation=True,
            max_length=min(limit, self.backbone.max_tokens),
            return_offsets_mapping=True,
        )
        return [
            Example(
                {name: encoded[name][i] for name in tokenizer.model_input_names if name in encoded},
                [
                    tuple(place) if side == 1 else None
                    for place, side in zip(places, encoded.sequence_ids(i), strict=True)
                ],
            )
            for i, places in enumerate(encoded["offset_mapping"])
        ]

    def encode(self, rows: Sequence[Example]) -> Any:
        batch = self.backbone.tokenizer.pad([row.inputs for row in rows], return_tensors="pt")
        with autocast(self.backbone.device):
            return self.backbone.model(**batch.to(self.backbone.device))

    @torch.no_grad()
    def logits(
        self, rows: Sequence[Example], task: str = "", monitor: Monitor = SILENT
    ) -> list[Tensor]:
        found: dict[int, Tensor] = {}
        budget = BATCH_TOKENS[self.backbone.device.type]
        for batch in by_length(range(len(rows)), lambda i: len(rows[i]), budget):
            logits = halving(lambda part: list(self([rows[i] for i in part]).cpu()), batch)
            found.update(zip(batch, logits, strict=True))
            monitor.progress(task, len(found), len(rows))
        return [found[index] for index in range(len(rows))]


class EmotionClassifier(TunedEncoder):
    """Section 3.2: a linear layer on [CLS]."""

    def __init__(self, source: EncoderSource, config: EcspConfig, device: torch.device) -> None:
        super().__init__(Backbone(source.folder(), device), config)
        self.head = nn.Linear(self.backbone.width, len(EMOTIONS), device=device)

    def rows(self, conversations: Sequence[Conversation]) -> list[Example]:
        turns = [(c, u) for c in conversations for u in c.utterances]
        # Nearest first, so that the limit cuts off what is furthest away.
        earlier = [" ".join(h.text for h in history(c, u)[-2::-1]) for c, u in turns]
        texts = [u.text for _, u in turns]
        return self.tokenise(
            texts, earlier if self.config.context else None, self.config.context_tokens
        )

    def forward(self, rows: Sequence[Example]) -> Tensor:
        """[rows, 7]"""
        return self.head(self.encode(rows).last_hidden_state[:, 0].float())


class Reader(TunedEncoder):
    """Section 3.3. The answer from token 0 to token 0 is the empty one, for a non-cause."""

    def __init__(self, source: EncoderSource, config: EcspConfig, device: torch.device) -> None:
        kind = transformers.AutoModelForQuestionAnswering
        super().__init__(Backbone(source.folder(), device, kind), config)
        linears = [m for m in self.backbone.model.modules() if isinstance(m, nn.Linear)]
        self.head = linears[-1].float().requires_grad_()

    def rows(self, asked: Sequence[Candidate]) -> list[Example]:
        questions = [QUESTION.format(text=u.text, emotion=u.emotion) for _, u, _ in asked]
        return self.tokenise(questions, [c.context.text for c in asked], self.backbone.max_tokens)

    def forward(self, rows: Sequence[Example]) -> Tensor:
        """[rows, start or end, tokens]"""
        output = self.encode(rows)
        logits = torch.stack([output.start_logits, output.end_logits], dim=1).float()
        allowed = torch.zeros(len(rows), 1, logits.shape[2], dtype=torch.bool)
        for mask, row in zip(allowed, rows, strict=True):
            mask[0, : len(row)] = torch.tensor([True, *(o is not None for o in row.offsets[1:])])
        return logits.masked_fill(~allowed.to(logits.device), IGNORED_LOGIT)

    def answers(
        self, asked: Sequence[Candidate], monitor: Monitor = SILENT
    ) -> Iterator[tuple[Span | None, float]]:
        """The best span of each context, and its probability against the empty answer."""
        rows = self.rows(asked)
        for candidate, row, logits in zip(
            asked, rows, self.logits(rows, "Spans", monitor), strict=True
        ):
            first, last, probability = best_answer(logits)
            start, end, text = row.offsets[first], row.offsets[last], candidate.context.text
            yield whole_words(text, start[0], end[1]) if start and end else None, probability


def best_answer(logits: Tensor) -> tuple[int, int, float]:
    """The best first and last token, and that span's probability against the empty answer."""
    scores = logits[0, 1:, None] + logits[1, None, 1:]
    scores = scores.masked_fill(
        ~torch.ones_like(scores, dtype=torch.bool).triu(), 2 * IGNORED_LOGIT
    )
    first, last = divmod(int(scores.argmax()), len(scores))
    return first + 1, last + 1, float((scores.max() - logits[:, 0].sum()).sigmoid())


@dataclass
class Ecsp:
    classifier: EmotionClassifier
    reader: Reader
    threshold: float = 0.5
    monitor: Monitor = SILENT

    @classmethod
    def load(cls, folder: ModelFolder, device: torch.device, monitor: Monitor = SILENT) -> Self:
        config, encoders = EcspConfig(**folder.config.settings), folder.config.encoders
        model = cls(
            EmotionClassifier(EncoderSource.of(encoders["classifier"]), config, device),
            Reader(EncoderSource.of(encoders["reader"]), config, device),
            folder.config.threshold,
            monitor,
        )
        tensors = safetensors.torch.load(folder.read(WEIGHTS))
        for name, part in model.parts().items():
            part.load_state_dict(under(f"{name}.", tensors))
        return model

    def parts(self) -> nn.ModuleDict:
        return nn.ModuleDict(
            {"classifier": self.classifier.trained(), "reader": self.reader.trained()}
        )

    def predict(
        self, conversations: Sequence[Conversation], threshold: float | None = None
    ) -> list[Conversation]:
        blank = (conversation.without_labels() for conversation in conversations)
        predicted = [replace(c, causes_labelled=True, modalities=["t"]) for c in blank]
        monitor = self.monitor
        emotions = self.classifier.logits(self.classifier.rows(predicted), "Emotions", monitor)
        for utterance, logits in zip(
            (u for c in predicted for u in c.utterances), emotions, strict=True
        ):
            utterance.emotion = EMOTIONS[int(logits.argmax())]
            probabilities = logits.softmax(dim=0).tolist()
            utterance.emotion_probability = max(probabilities)
            utterance.emotion_probabilities = dict(zip(EMOTIONS, probabilities, strict=True))
        asked = candidates(predicted)
        cut = self.threshold if threshold is None else threshold
        for (conversation, emotional, context), (span, probability) in zip(
            asked, self.reader.answers(asked, monitor), strict=True
        ):
            if span and probability >= cut:
                conversation.triplets.append(
                    Triplet(emotional.turn, context.turn, str(emotional.emotion), probability, span)
                )
        return predicted


def whole_words(text: str, start: int, end: int) -> Span:
    """Widen a run of tokens that cuts through a word."""
    touched = [w for w in split_words(text) if w.start < end and start < w.end]
    if touched:
        start, end = touched[0].start, touched[-1].end
    return Span(start, end, text[start:end])
