"""A fitted stage 2: cached features in, triplets out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import nn

from m3hg.conversation import MODALITIES, Conversation
from m3hg.errors import M3hgError
from m3hg.inference.folder import WEIGHTS, ModelFolder
from m3hg.model.adapter import Adapter
from m3hg.model.batch import Inputs, Logits, collate
from m3hg.model.config import FitConfig
from m3hg.model.decoding import decode, gather_probabilities
from m3hg.model.ensemble import Ensemble
from m3hg.model.segments import Segment, cut_segments
from m3hg.model.spans import SpanHead, questions
from m3hg.store import Features
from m3hg.store.layout import WORDS
from m3hg.utils.batching import in_chunks
from m3hg.utils.hardware import halving

SEGMENTS_AT_ONCE = 32


def read_inputs(
    features: Features, segments: Sequence[Segment], modalities: Sequence[str], device: torch.device
) -> Inputs:
    starts = [features.starts[s.conversation] + s.window.seen.start for s in segments]
    runs = [slice(start, start + len(s)) for start, s in zip(starts, segments, strict=True)]

    def rows(matrix: Any) -> torch.Tensor:
        return torch.from_numpy(np.concatenate([matrix[run] for run in runs])).to(device)

    return Inputs(
        {m: rows(features.values[m]).float() for m in modalities},
        {m: rows(features.present[m]) for m in modalities},
    )


class Outputs(NamedTuple):
    """The ensemble's outputs for the turns and pairs of `segments`, in their order."""

    segments: list[Segment]
    members: dict[str, Logits]
    modality_weights: torch.Tensor | None


@dataclass
class Fitted:
    config: FitConfig
    ensemble: Ensemble
    device: torch.device
    threshold: float = 0.5
    span_head: SpanHead | None = None

    @classmethod
    def load(cls, folder: ModelFolder, device: torch.device) -> Fitted:
        saved, adapter = folder.config, folder.adapter
        config = FitConfig.from_saved(saved.settings, str(folder.path))
        heads = Adapter.from_bytes(adapter).heads if adapter else None
        fitted = cls(config, Ensemble(config, saved.features, heads), device, saved.threshold)
        if saved.spans:
            fitted.span_head = SpanHead(saved.features[WORDS])
        fitted.parts().load_state_dict(safetensors.torch.load(folder.read(WEIGHTS)))
        fitted.ensemble.to(device).eval()
        fitted.parts().to(device).eval()
        return fitted

    def parts(self) -> nn.ModuleDict:
        """What `fit` trains. The tuning heads are kept with the adapter."""
        network, late_fusion = self.ensemble.network, self.ensemble.late_fusion
        parts = nn.ModuleDict({"network": network, "blend": late_fusion})  # the file's names
        if self.span_head:
            parts["spans"] = self.span_head
        return parts

    def round_to_half(self) -> None:
        """Make the weights what their file will hold, so that scores describe the saved model."""
        for weight in self.parts().parameters():
            weight.detach().copy_(weight.detach().half())

    def weights(self) -> bytes:
        parts = self.parts()
        halves = {name: weight.half() for name, weight in parts.named_parameters()}
        tensors = parts.state_dict() | halves
        return safetensors.torch.save(
            {k: t.detach().cpu().contiguous() for k, t in tensors.items()}
        )

    def predict(
        self, features: Features, threshold: float | None = None, spans: bool = True
    ) -> list[Conversation]:
        """The conversations of `features`, labelled afresh."""
        return self.label(features, self.run(features), threshold, spans)

    @torch.no_grad()
    def run(self, features: Features) -> Outputs:
        """One pass of the ensemble over `features`, which sees none of their labels."""

        def forward(batch: Sequence[Segment]) -> list[Any]:
            inputs = read_inputs(features, batch, self.config.modalities, self.device)
            return [self.ensemble(inputs, collate(batch, self.device)[0])]

        segments = cut_segments([c.without_labels() for c in features.conversations])
        batches = in_chunks(segments, SEGMENTS_AT_ONCE)
        logits, weights = zip(*(out for b in batches for out in halving(forward, b)), strict=True)
        members = {
            name: Logits(*map(torch.cat, zip(*(batch[name] for batch in logits), strict=True)))
            for name in self.ensemble.members
        }
        return Outputs(segments, members, None if weights[0] is None else torch.cat(weights))

    def label(
        self,
        features: Features,
        outputs: Outputs,
        threshold: float | None = None,
        spans: bool = True,
    ) -> list[Conversation]:
        """Decode the `outputs` of `run`. With `spans`, a span head adds each cause's words."""
        logits = self.ensemble.late_fusion(outputs.members)
        probabilities = gather_probabilities(outputs.segments, [logits])
        threshold = self.threshold if threshold is None else threshold
        predicted = [
            decode(conversation, own, threshold, self.config.joint_scores)
            for conversation, own in zip(features.conversations, probabilities, strict=True)
        ]
        if outputs.modality_weights is not None:
            self._add_modality_weights(predicted, outputs.segments, outputs.modality_weights)
        if spans and self.span_head:
            if WORDS not in features.values:
                raise M3hgError(
                    "The model finds cause spans, but the store has no word features. "
                    "Extract again with this model as --text-encoder."
                )
            asked = questions(predicted, features.word_starts)
            self.span_head.fill_in(asked, features.values[WORDS])
        return predicted

    def _add_modality_weights(
        self, predicted: list[Conversation], segments: list[Segment], weights: torch.Tensor
    ) -> None:
        turns = ((segment, index) for segment in segments for index in segment.window.seen)
        for (segment, index), row in zip(turns, weights.tolist(), strict=True):
            if index in segment.window.owned:
                predicted[segment.conversation].utterances[index].modality_weights = {
                    m: row[MODALITIES.index(m)] for m in self.config.modalities
                }
