"""One loaded model: both stages, with no store between them."""

from collections.abc import Sequence

import numpy as np
import torch

from m3hg.conversation import MODALITY_NAMES, Conversation
from m3hg.errors import M3hgError
from m3hg.extract.encoders import Encoders
from m3hg.extract.sources import EncoderSource, Kind
from m3hg.inference.fitted import Fitted
from m3hg.inference.folder import ModelFolder
from m3hg.monitor import Monitor, report_problems
from m3hg.store import Features
from m3hg.store.layout import DTYPES, WORDS, Rows
from m3hg.store.reader import first_rows
from m3hg.training.card import NO_CAUSES
from m3hg.utils.batching import by_length

CHARACTERS_AT_ONCE = 12_000  # keeps memory flat however many conversations there are


class Predictor:
    def __init__(self, folder: ModelFolder, device: torch.device, monitor: Monitor) -> None:
        self.folder, self.monitor = folder, monitor
        if folder.about["kind"] == "ecsp":
            from m3hg.baselines.ecsp.model import Ecsp

            self.ecsp = Ecsp.load(folder, device)
            return
        if not folder.about["finds_causes"]:
            monitor.notice(NO_CAUSES)
        self.fitted = Fitted.load(folder, device)
        sources = {m: EncoderSource.of(encoder) for m, encoder in folder.about["encoders"].items()}
        self.encoders = Encoders(sources, folder.adapter, str(device))

    def predict(
        self, conversations: Sequence[Conversation], threshold: float | None
    ) -> list[Conversation]:
        if self.folder.about["kind"] == "ecsp":
            return self.ecsp.predict(conversations, threshold, self.monitor)
        modalities = self._modalities(conversations)
        for modality in modalities:
            self.encoders.get(modality, self.monitor)
        sizes = [conversation.characters for conversation in conversations]
        results: dict[int, Conversation] = {}
        problems: list[str] = []
        done, total = 0, sum(sizes)
        for group in by_length(range(len(sizes)), sizes.__getitem__, CHARACTERS_AT_ONCE):
            features = self._features([conversations[i] for i in group], modalities, problems)
            results.update(zip(group, self.fitted.predict(features, threshold), strict=True))
            done += sum(sizes[index] for index in group)
            self.monitor.progress("Predicting", done, total)
        report_problems(problems, self.monitor)
        return [results[index] for index in range(len(conversations))]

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
                    f"{self.folder.path}: it needs {lacking}, but {reason}. Use another model."
                )
            self.monitor.notice(
                f"This model also uses {lacking}, but {reason}; it goes on without."
            )
        return usable

    def _features(
        self, conversations: list[Conversation], modalities: list[str], problems: list[str]
    ) -> Features:
        utterances = [u for conversation in conversations for u in conversation.utterances]
        features = Features(
            conversations, {}, {}, first_rows([len(c.utterances) for c in conversations])
        )
        if "t" in modalities:
            for name, entries in self.encoders.text(
                conversations, self.folder.about["spans"]
            ).items():
                matrices = [rows.values for rows in entries if rows.values is not None]
                features.values[name] = np.concatenate(matrices)
                if name == WORDS:
                    features.word_starts = first_rows([len(rows) for rows in matrices])
            features.present["t"] = np.ones(len(utterances), dtype=bool)
        clips = self.encoders.media(utterances, [m for m in modalities if m != "t"])
        for m in self.encoders.sources.keys() - {"t"}:
            absent = [Rows(None)] * len(utterances)
            nothing = np.zeros((1, self.folder.about["features"][m]), DTYPES[m])
            entries = clips.get(m, absent)
            features.values[m] = np.concatenate(
                [nothing if row is None else row for row, *_ in entries]
            )
            features.present[m] = np.array([row is not None for row, *_ in entries])
            problems += [problem for _, problem, _ in entries if problem]
        return features
