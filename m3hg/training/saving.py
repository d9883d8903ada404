"""Save a trained model with the record of what it learned from. Imports no torch."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from m3hg import __version__
from m3hg.conversation import Conversation
from m3hg.datasets.lineage import Lineage
from m3hg.inference import folder
from m3hg.inference.config import ModelConfig
from m3hg.training.card import model_card

MECAD_TRAIN_CONVERSATIONS = 684


@dataclass
class TrainingData:
    store: Path
    train: list[Conversation]
    scored: dict[str, list[Conversation]]  # by split
    languages: dict[str, list[str]]  # by corpus
    inherited: Lineage = field(default_factory=Lineage)  # what the text adapter learned from

    @cached_property
    def lineage(self) -> Lineage:
        return self.inherited | Lineage.of(self.train)

    @property
    def caveats(self) -> list[str]:
        """What must be said wherever scores from this data are shown."""
        lineage, said = self.lineage, []
        if lineage.corpora.get("mecad", MECAD_TRAIN_CONVERSATIONS) < MECAD_TRAIN_CONVERSATIONS:
            said.append(
                "MECAD scores are not like for like with the paper's: this model learned from "
                f"{lineage.corpora['mecad']} of its conversations, not {MECAD_TRAIN_CONVERSATIONS}."
            )
        if "sample" in lineage.corpora:
            said.append(
                "The sample is a toy with generated media: its scores say nothing of accuracy."
            )
        overlaps = (lineage.caveat(part, split) for split, part in self.scored.items())
        return [*said, *filter(None, overlaps)]

    def save_model(
        self,
        out: Path,
        weights: dict[str, bytes],
        metrics: dict[str, Any],
        caveats: Sequence[str] = (),
        **fields: Any,
    ) -> None:
        """`fields` are those of `ModelConfig` that do not follow from the data."""
        languages = {c.corpus: self.languages[c.corpus] for c in self.train}
        config = ModelConfig(
            created=datetime.now(UTC).isoformat(timespec="milliseconds"),
            versions={"m3hg": __version__} | {n: version(n) for n in ("torch", "transformers")},
            languages=sorted({language for found in languages.values() for language in found}),
            corpora=self.lineage.corpora,
            corpus_languages=languages,
            parents=list(self.lineage.parents),
            caveats=[*self.caveats, *caveats],
            finds_causes=any(c.triplets for c in self.train),
            **fields,
        )
        texts = {
            folder.FINGERPRINTS: "\n".join(sorted(self.lineage.fingerprints)) + "\n",
            folder.METRICS: json.dumps(metrics) + "\n",
            folder.CARD: model_card(config, metrics["scores"]),
        }
        contents = weights | {name: text.encode() for name, text in texts.items()}
        folder.save_model(out, config, contents, [self.store])
