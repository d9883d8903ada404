"""What a pipeline returns, and how it is saved."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from m3hg.conversation import Conversation, media_files, source_files
from m3hg.errors import M3hgError
from m3hg.monitor import SILENT, Monitor
from m3hg.report import formats, notebook_html, pivots
from m3hg.report.records import to_record
from m3hg.report.results import Results
from m3hg.report.themes import Theme
from m3hg.themes import find_themes
from m3hg.utils.outputs import Output
from m3hg.utils.workers import Gpu

NOTEBOOK_LIMIT = 10


@dataclass
class Prediction(Conversation):
    """A conversation with predicted emotions and triplets. A notebook shows it as a page."""

    def to_dict(self) -> dict[str, Any]:
        """The record that `predict --format json` prints."""
        return to_record(self)

    def _repr_html_(self) -> str:
        return notebook_html(self)


class Predictions(list[Prediction]):
    """One `Prediction` for each conversation. `inputs` holds them as read, with any labels."""

    def __init__(
        self,
        predictions: Sequence[Prediction],
        inputs: Sequence[Conversation],
        model_files: Collection[Path] = (),
        gpu: Gpu = None,
        monitor: Monitor = SILENT,
    ) -> None:
        super().__init__(predictions)
        self.inputs = list(inputs)
        self._model_files, self._gpu, self._monitor = model_files, gpu, monitor

    def render(
        self, format: str = "json", *, include_media: bool = True, themes: bool = True
    ) -> str:
        """The text of any format but xlsx. The other two options are the page's."""
        page = page_options(include_media, themes, self._gpu, self._monitor)
        return formats.render(self, format, self.inputs, page)

    def save(
        self,
        path: str | Path,
        format: str | None = None,
        *,
        overwrite: bool = False,
        include_media: bool = True,
        themes: bool = True,
    ) -> None:
        """Write `format`, or the one that the file's ending names."""
        format = formats.choose_format(format, Path(path))
        results = Results.of(self, self.inputs if format in formats.WITH_GOLD else ())
        page = page_options(include_media, themes, self._gpu, self._monitor)
        output = output_for(Path(path), self.inputs, self._model_files, overwrite)
        with output.writing() as scratch, scratch.open("wb") as file:
            formats.write(results, format, file, page)

    def to_dataframe(self, rows: str = "turns") -> Any:
        """A pandas DataFrame with a row for each of the "turns", or of the "causes"."""
        return pivots.to_dataframe(Results.of(self, self.inputs), rows)

    def _repr_html_(self) -> str:
        more = len(self) - NOTEBOOK_LIMIT
        shown = "".join(prediction._repr_html_() for prediction in self[:NOTEBOOK_LIMIT])
        return shown + (f"<p>… and {more:,} more conversations.</p>" if more > 0 else "")


def output_for(
    path: Path, inputs: Sequence[Conversation], model_files: Collection[Path], overwrite: bool
) -> Output:
    return Output(path, source_files(inputs), overwrite, {*media_files(inputs), *model_files})


def page_options(
    include_media: bool, themes: bool, gpu: Gpu, monitor: Monitor
) -> formats.PageOptions:
    finder = partial(_page_themes, gpu=gpu, monitor=monitor) if themes else None
    return formats.PageOptions(include_media=include_media, find_themes=finder, monitor=monitor)


def _page_themes(answers: Sequence[Conversation], gpu: Gpu, monitor: Monitor) -> list[Theme]:
    try:
        return find_themes(answers, gpu=gpu, monitor=monitor) if len(answers) > 1 else []
    except M3hgError as error:  # such as no network, which is no reason to lose the answers
        monitor.notice(f"The page has no themes. {error}")
        return []
