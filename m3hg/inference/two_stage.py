"""M³HG as a predictor: the encoders and then the graph, with no store between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from m3hg.conversation import MODALITY_NAMES, Conversation
from m3hg.errors import M3hgError
from m3hg.extract import prosody
from m3hg.extract.encoders import Encoders
from m3hg.extract.sources import EncoderSource, Kind
from m3hg.inference.fitted import Fitted
from m3hg.inference.folder import ModelFolder
from m3hg.monitor import Monitor, report_problems
from m3hg.store import Features
from m3hg.store.layout import DTYPES, WORDS, Rows, first_rows
from m3hg.utils.batching import in_chunks

CONVERSATIONS_AT_ONCE = 16


@dataclass
class TwoStage:
    folder: ModelFolder
    encoders: Encoders
    fitted: Fitted
    monitor: Monitor

    @classmethod
    def load(cls, folder: ModelFolder, device: torch.device, monitor: Monitor) -> Self:
        if not folder.config.finds_causes:
            monitor.notice("This model gives emotions only: its training data had no causes.")
        sources = {m: EncoderSource.of(record) for m, record in folder.config.encoders.items()}
        encoders = Encoders(sources, folder.adapter, str(device))
        return cls(folder, encoders, Fitted.load(folder, device), monitor)

    def predict(
        self, conversations: Sequence[Conversation], threshold: float | None = None
    ) -> list[Conversation]:
        modalities = self._modalities(conversations)
        for modality in modalities:
            if not self._is_measured(modality):
                self.encoders.get(modality, self.monitor)
        features = self._features(list(conversations), modalities)
        answers = self.fitted.predict(features, threshold)
        for answer, start in zip(answers, features.starts, strict=True):
            rows = slice(start, start + len(answer.utterances))
            answer.modalities = [m for m in modalities if features.present[m][rows].any()]
        return answers

    def predict_cached(
        self, features: Features, threshold: float | None = None, spans: bool = True
    ) -> list[Conversation]:
        """From a store's features. The encoder runs only if spans need words that it lacks."""
        if not (spans and self.fitted.span_head) or WORDS in features.values:
            return self.fitted.predict(features, threshold, spans)
        self.monitor.notice("The store has no word features, so the text encoder runs for spans.")
        predicted = []
        for indices in in_chunks(range(len(features.conversations)), CONVERSATIONS_AT_ONCE):
            part = features.select(indices)
            fresh = self._features(part.conversations, ["t"])
            values = part.values | {WORDS: fresh.values[WORDS]}
            part = replace(part, values=values, word_starts=fresh.word_starts)
            predicted += self.fitted.predict(part, threshold)
            self.monitor.progress("Spans", len(predicted), len(features.conversations))
        return predicted

    def _is_measured(self, modality: str) -> bool:
        return self.encoders.sources[modality].kind is Kind.MEASURED

    def _modalities(self, conversations: Sequence[Conversation]) -> list[str]:
        """Those that can be computed for this input. The user is told of any others."""
        sources = self.encoders.sources
        has_clips = any(u.clip for c in conversations for u in c.utterances)
        usable = [
            m for m in sources if m == "t" or (has_clips and sources[m].kind != Kind.IMPORTED)
        ]
        if has_clips and list(sources) == ["t"]:
            self.monitor.notice(
                "This model reads text only, so the audio and video are not used. To fit one that "
                "uses them: `m3hg extract --dataset LABELLED --media CLIPS`, then `m3hg fit`."
            )
        if lacking := " and ".join(MODALITY_NAMES[m] for m in sources if m not in usable):
            reason = "it learned that from imported features" if has_clips else "there are no clips"
            if not usable:
                raise M3hgError(
                    f"{self.folder.name}: it needs {lacking}, but {reason}. Use another model."
                )
            self.monitor.notice(
                f"This model also uses {lacking}, but {reason}; it goes on without."
            )
        return usable

    def _features(self, conversations: list[Conversation], modalities: list[str]) -> Features:
        """What a store would hold for `conversations`."""
        config = self.folder.config
        utterances = [u for conversation in conversations for u in conversation.utterances]
        starts = first_rows([len(c.utterances) for c in conversations])
        features = Features(conversations, {}, {}, starts)
        if "t" in modalities:
            for name, entries in self.encoders.text(conversations, config.spans).items():
                matrices = [rows.values for rows in entries if rows.values is not None]
                # A long conversation comes alone, and is not worth copying.
                features.values[name] = np.concatenate(matrices) if matrices[1:] else matrices[0]
                if name == WORDS:
                    features.word_starts = first_rows([len(rows) for rows in matrices])
            features.present["t"] = np.ones(len(utterances), dtype=bool)
        media = [m for m in modalities if m != "t"]
        clips = self.encoders.media(utterances, [m for m in media if not self._is_measured(m)])
        clips |= {m: prosody.measured_rows(conversations) for m in media if self._is_measured(m)}
        problems = []
        for m in self.encoders.sources.keys() - {"t"}:
            entries = clips.get(m, [Rows(None)] * len(utterances))
            nothing = np.zeros((1, config.features[m]), DTYPES[m])
            rows = [nothing if entry.values is None else entry.values for entry in entries]
            features.values[m] = np.concatenate(rows)
            features.present[m] = np.array([entry.values is not None for entry in entries])
            problems += [entry.problem for entry in entries if entry.problem]
        report_problems(problems, self.monitor)
        return features
