"""A fitted stage 2: cached features in, triplets out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import nn

from m3hg.conversation import MODALITIES, Conversation
from m3hg.inference.folder import WEIGHTS, ModelFolder
from m3hg.model.adapter import Adapter
from m3hg.model.batch import Logits, collate
from m3hg.model.config import FitConfig
from m3hg.model.decoding import decode, gather_probabilities
from m3hg.model.ensemble import Ensemble
from m3hg.model.network import Inputs
from m3hg.model.segments import Segment, cut_segments
from m3hg.model.spans import SpanHead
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


@dataclass
class Fitted:
    config: FitConfig
    ensemble: Ensemble
    device: torch.device
    threshold: float = 0.5
    span_head: SpanHead | None = None

    @classmethod
    def load(cls, folder: ModelFolder, device: torch.device) -> "Fitted":
        saved, adapter = folder.config, folder.adapter
        config = FitConfig().changed(saved.settings, str(folder.path))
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
        parts = nn.ModuleDict({"network": self.ensemble.network, "blend": self.ensemble.blend})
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

    @torch.no_grad()
    def opinions(
        self, features: Features, segments: Sequence[Segment]
    ) -> Iterator[tuple[list[Logits], torch.Tensor]]:
        """`Ensemble.opinions` for batch after batch of `segments`."""

        def run(batch: Sequence[Segment]) -> list[tuple[list[Logits], torch.Tensor]]:
            inputs = read_inputs(features, batch, self.config.modalities, self.device)
            return [self.ensemble.opinions(inputs, collate(batch, self.device)[0])]

        for batch in in_chunks(segments, SEGMENTS_AT_ONCE):
            yield from halving(run, batch)

    def predict(self, features: Features, threshold: float | None = None) -> list[Conversation]:
        """The conversations of `features`, labelled afresh."""
        blank = [conversation.without_labels() for conversation in features.conversations]
        segments = cut_segments(blank)
        answers = [(self.ensemble.blend(o), s.cpu()) for o, s in self.opinions(features, segments)]
        probabilities = gather_probabilities(segments, [logits for logits, _ in answers])
        cut = self.threshold if threshold is None else threshold
        joint = self.config.joint_decoding
        predicted = [decode(c, b, cut, joint) for c, b in zip(blank, probabilities, strict=True)]
        shares = iter(torch.cat([shares for _, shares in answers]).tolist())
        for segment in segments:
            for index, row in zip(segment.window.seen, shares, strict=False):
                if index in segment.window.owned:
                    predicted[segment.conversation].utterances[index].modality_weights = {
                        m: share
                        for m, share in zip(MODALITIES, row, strict=True)
                        if m in self.config.modalities
                    }
        if self.span_head and WORDS in features.values:
            self.span_head.fill_in(predicted, features)
        return predicted
