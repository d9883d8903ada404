"""Load a model once, then call it on conversations."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from m3hg import datasets
from m3hg.conversation import Conversation
from m3hg.datasets.language import by_language
from m3hg.errors import M3hgError
from m3hg.inference.choosing import default_model, find_model
from m3hg.inference.folder import ModelFolder
from m3hg.inference.predictor import Predictor, load_predictor
from m3hg.monitor import SILENT, Monitor
from m3hg.utils.files import write_text

if TYPE_CHECKING:
    import torch


@dataclass
class Prediction(Conversation):
    """A conversation with predicted emotions and triplets. A notebook shows it as a page."""

    def _repr_html_(self) -> str:
        from m3hg.report import notebook_html

        return notebook_html(self)


class Predictions(list[Prediction]):
    """One `Prediction` for each conversation. `inputs` holds them as read, with any labels."""

    NOTEBOOK_LIMIT = 10

    def __init__(self, predictions: Sequence[Prediction], inputs: Sequence[Conversation]) -> None:
        super().__init__(predictions)
        self.inputs = list(inputs)

    def render(self, format: str = "json") -> str:
        """As table, json, csv, html, semeval1 or semeval2."""
        from m3hg.report import render

        return render(self, format, self.inputs)

    def save(self, path: str | Path, format: str | None = None) -> None:
        """Write `format`, or the one that the file's ending names."""
        write_text(Path(path), self.render(format or Path(path).suffix.lstrip(".").lower()))

    def _repr_html_(self) -> str:
        more = len(self) - self.NOTEBOOK_LIMIT
        shown = "".join(prediction._repr_html_() for prediction in self[: self.NOTEBOOK_LIMIT])
        return shown + (f"<p>… and {more:,} more conversations.</p>" if more > 0 else "")


class Pipeline:
    """`model` is a fitted folder, "en" or "zh".

    Without one, each conversation goes to the latest fit under ./runs in its language, else to
    the pretrained model for it. Weights load at the first call and stay loaded.
    """

    def __init__(
        self, model: str | Path | None = None, *, gpu: int | None = None, monitor: Monitor = SILENT
    ) -> None:
        self.model = None if model is None else find_model(model, monitor)
        self.gpu, self.monitor = gpu, monitor
        self._chosen: dict[str, ModelFolder] = {}
        self._loaded: dict[Path, Predictor] = {}

    def __call__(
        self,
        source: Any,
        *,
        threshold: float | None = None,
        media: str | Path | None = None,
        columns: Mapping[str, str] | None = None,
        offset: float = 0.0,
    ) -> Predictions:
        """Predict for a path, a list of (speaker, text), a DataFrame, or `Conversation`s.

        A higher `threshold` than the model's own gives fewer, surer triplets.
        """
        if threshold is not None and not 0 < threshold <= 1:
            raise M3hgError(f"The threshold is {threshold}. Give a probability, such as 0.3.")
        conversations = self.read(source, media=media, columns=columns, offset=offset)
        results: dict[int, Conversation] = {}
        for folder, indices in self._assign(conversations):
            chosen = [conversations[index].without_labels() for index in indices]
            results.update(zip(indices, self._load(folder).predict(chosen, threshold), strict=True))
        ordered = [Prediction(**vars(results[index])) for index in range(len(conversations))]
        return Predictions(ordered, conversations)

    def read(
        self,
        source: Any,
        *,
        media: str | Path | None = None,
        columns: Mapping[str, str] | None = None,
        offset: float = 0.0,
    ) -> list[Conversation]:
        """The conversations in `source`. A recording with no transcript is given one first."""
        names = dict(columns) if columns else None
        if isinstance(source, str | os.PathLike):
            path = Path(source)
            if recording := datasets.find_recording(path):
                path, media = self._transcribe(recording), recording
            return datasets.read(
                path, media=media, columns=names, offset=offset, monitor=self.monitor
            )
        given = [source] if isinstance(source, Conversation) else source
        if isinstance(given, list | tuple) and given and isinstance(given[0], Conversation):
            if empty := next((c for c in given if not c.utterances), None):
                raise M3hgError(f"Conversation {empty.id!r} has no turns. Leave it out.")
            return list(given)
        return datasets.from_turns(source, columns=names, monitor=self.monitor)

    @cached_property
    def device(self) -> "torch.device":
        from m3hg.utils.hardware import choose_device

        return choose_device(self.gpu, self.monitor)

    def _assign(self, conversations: list[Conversation]) -> list[tuple[ModelFolder, list[int]]]:
        """Each model with the conversations that it is to answer for."""
        languages = by_language(conversations, each=True)
        if self.model:
            if unknown := sorted(set(languages) - set(self.model.config.languages)):
                self.monitor.notice(f"{self.model.path} was not trained on: {', '.join(unknown)}.")
            return [(self.model, list(range(len(conversations))))]
        for language, indices in languages.items():
            if language not in self._chosen:
                self._chosen[language] = self._choose(language, conversations[indices[0]])
        return [(self._chosen[language], indices) for language, indices in languages.items()]

    def _choose(self, language: str, example: Conversation) -> ModelFolder:
        folder = default_model(language, self.monitor)
        if folder is None:
            raise M3hgError(
                f"Conversation {example.id!r} seems to be in the language {language!r}, and the "
                "pretrained models know only English and Chinese. Fit one on "
                "labelled data in it, or name a model with --model to go on regardless."
            )
        return folder

    def _load(self, folder: ModelFolder) -> Predictor:
        if folder.path not in self._loaded:
            self._loaded[folder.path] = load_predictor(folder, self.device, self.monitor)
        return self._loaded[folder.path]

    def _transcribe(self, recording: Path) -> Path:
        from m3hg.extract.sources import WHISPER, EncoderSource
        from m3hg.extract.speech.transcribe import transcribe

        whisper = EncoderSource.find(os.environ.get("M3HG_WHISPER", WHISPER), self.monitor)
        return transcribe(recording, whisper.folder(self.monitor), self.device, self.monitor)
