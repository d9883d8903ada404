"""Load a model once, then call it on conversations."""

import os
from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from threading import RLock
from typing import IO, TYPE_CHECKING, Any

from m3hg import datasets
from m3hg.conversation import Conversation, media_files
from m3hg.datasets.language import by_language, load_identifier
from m3hg.errors import M3hgError
from m3hg.inference.batches import Batch, Models, NoRepeats, Task, answer_all
from m3hg.inference.choosing import default_model, find_model
from m3hg.inference.folder import ModelFolder
from m3hg.inference.journal import Journal, journal_beside
from m3hg.inference.predictions import Prediction, Predictions, output_for, page_options
from m3hg.inference.session import WINDOW_TURNS, Session
from m3hg.metrics.matching import has_labels
from m3hg.monitor import PROBLEMS_SHOWN, SILENT, Monitor
from m3hg.report import formats
from m3hg.report.results import Results
from m3hg.report.terminal import readable
from m3hg.utils.files import is_stream
from m3hg.utils.workers import Gpu, Gpus, Workers

if TYPE_CHECKING:
    import torch

_NO_MODEL = (
    "It seems to be in the language {language!r}, and the pretrained models know only English and "
    "Chinese. Fit one for it, or name one with --model to go on regardless."
)


class Pipeline:
    """`model` is a fitted folder, a pretrained model's name, or OWNER/NAME on the Hub.

    Without one, each conversation goes to the default model for its language. Weights load at the
    first call and stay loaded, and threads may share them. Several GPUs, or a Dask `scheduler`,
    share out the conversations of a call.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        *,
        gpu: Gpu | Gpus = None,
        scheduler: str | None = None,
        monitor: Monitor = SILENT,
    ) -> None:
        self.model = None if model is None else _anchored(find_model(model, monitor))
        self.scheduler, self.monitor = scheduler, monitor
        self._gpus: Gpus = [gpu] if isinstance(gpu, int) else gpu
        self._gpu: Gpu = "cpu" if self._gpus == "cpu" else next(iter(self._gpus or ()), None)
        self._once = monitor if monitor is SILENT else NoRepeats(monitor)
        self._defaults: dict[str, ModelFolder | None] = {}
        self._started: tuple[Models, Workers] | None = None
        self._lock = RLock()

    def __call__(
        self, source: Any, *, threshold: float | None = None, **reading: Any
    ) -> Predictions:
        """Predict for a path, a list of (speaker, text), a DataFrame, or `Conversation`s.

        A higher `threshold` than the model's own gives fewer, surer triplets. The other options
        are those of `read`. A conversation that cannot be handled comes back with a `problem`.
        """
        tasks = self._plan(source, threshold, reading)
        answers = [Prediction(**vars(answer)) for answer in self._answer(tasks, threshold)]
        inputs = [task.conversation for task in tasks]
        return Predictions(answers, inputs, _model_files(tasks), self._gpu, self.monitor)

    def stream(
        self, source: Any, *, threshold: float | None = None, **reading: Any
    ) -> Iterator[Prediction]:
        """The same predictions, each as soon as it is ready. None is kept."""
        answers = self._answer(self._plan(source, threshold, reading), threshold)
        return (Prediction(**vars(answer)) for answer in answers)

    def write(
        self,
        source: Any,
        out: str | Path | IO[bytes],
        format: str | None = None,
        *,
        threshold: float | None = None,
        overwrite: bool = False,
        include_media: bool = True,
        themes: bool = True,
        **reading: Any,
    ) -> None:
        """Predict straight into a file. After an interruption, the same call goes on from there."""
        path = Path(out) if isinstance(out, str | os.PathLike) else None
        format = formats.choose_format(format, path)
        tasks = self._plan(source, threshold, reading)
        inputs = [task.conversation for task in tasks]
        page = page_options(include_media, themes, self._gpu, self.monitor)
        with ExitStack() as stack:
            file: Any = out
            journal = None
            if path:
                output = output_for(path, inputs, _model_files(tasks), overwrite)
                output.check()
                journal = None if is_stream(path) else stack.enter_context(journal_beside(path))
                file = stack.enter_context(stack.enter_context(output.writing()).open("wb"))
            answers = stack.enter_context(closing(self._answer(tasks, threshold, journal)))
            golds = [c if has_labels(c) else None for c in inputs]
            formats.write(Results(inputs, answers, golds), format, file, page)

    def session(self, *, threshold: float | None = None, window: int = WINDOW_TURNS) -> Session:
        """A live chat, whose `add(speaker, text)` reads a new turn within `window` turns."""
        _check_threshold(threshold)
        load_identifier()  # or some turn would wait half a second for it

        def answer(conversation: Conversation) -> Conversation:
            (task,) = self._assign([conversation])
            models, _ = self._start()
            return (
                models.answer(Batch({0: task}, threshold))[0] if task.folder else task.conversation
            )

        return Session(answer, window)

    def read(
        self,
        source: Any,
        *,
        media: str | Path | None = None,
        columns: Mapping[str, str] | None = None,
        offset: float = 0.0,
        speakers: int | None = None,
    ) -> list[Conversation]:
        """The conversations in `source`. A recording with no transcript is given one first.

        `speakers` says how many people speak in a recording, where its transcript names nobody.
        """
        options: dict[str, Any] = {
            "columns": dict(columns) if columns else None,
            "keep_going": True,
            "monitor": self.monitor,
        }
        given = [source] if isinstance(source, Conversation) else source
        if isinstance(given, list | tuple) and given and isinstance(given[0], Conversation):
            return list(given)
        if isinstance(source, str | os.PathLike):
            path = Path(source)
            if recording := datasets.find_recording(path):
                from m3hg.extract.speech.transcribe import transcript_for

                media = recording
                path = transcript_for(media, speakers=speakers, gpu=self._gpu, monitor=self.monitor)
            conversations = datasets.read(path, media=media, offset=offset, **options)
        else:
            conversations = datasets.from_turns(source, **options)
        if media_files(conversations):
            from m3hg.extract.speech.naming import name_speakers

            name_speakers(conversations, speakers, self.monitor)
        return conversations

    @property
    def device(self) -> torch.device:
        import torch

        return torch.device(self._start()[0].device)

    def _start(self) -> tuple[Models, Workers]:
        with self._lock:
            if not self._started:
                from m3hg.utils.hardware import choose_devices

                devices = choose_devices("cpu" if self.scheduler else self._gpus, self.monitor)
                workers = Workers(devices, self.scheduler, cpu_only=self._gpus == "cpu")
                self._started = Models(devices[0], self._once), workers
            return self._started

    def _answer(
        self, tasks: Sequence[Task], threshold: float | None, journal: Journal | None = None
    ) -> Generator[Conversation]:
        return answer_all(tasks, threshold, *self._start(), self.monitor, journal)

    def _plan(self, source: Any, threshold: float | None, reading: dict[str, Any]) -> list[Task]:
        """A task for each conversation. Name those that cannot be handled; refuse if none can."""
        _check_threshold(threshold)
        tasks = self._assign(self.read(source, **reading))
        ids = defaultdict(list)
        for conversation in (task.conversation for task in tasks if not task.folder):
            ids[conversation.problem].append(str(conversation.id))
        lines = [
            f"Not handled: conversation{'s' * (len(named) > 1)} {readable(named)}. {problem}"
            for problem, named in ids.items()
        ]
        if not any(task.folder for task in tasks):
            raise M3hgError("\n".join(lines[:PROBLEMS_SHOWN]))
        for line in lines[:PROBLEMS_SHOWN]:
            self.monitor.notice(line)
        if len(lines) > PROBLEMS_SHOWN:
            self.monitor.notice(f"The output marks all {sum(map(len, ids.values())):,} of them.")
        return tasks

    def _assign(self, conversations: Sequence[Conversation]) -> list[Task]:
        tasks = [Task(replace(c, problem=_problem_of(c)), None) for c in conversations]
        sound = [place for place, task in enumerate(tasks) if not task.conversation.problem]
        for language, found in by_language([conversations[p] for p in sound], each=True).items():
            folder = self._model_for(language)
            problem = None if folder else _NO_MODEL.format(language=language)
            for place in (sound[index] for index in found):
                tasks[place] = Task(replace(conversations[place], problem=problem), folder)
        return tasks

    def _model_for(self, language: str) -> ModelFolder | None:
        if self.model:
            if language not in self.model.config.languages:
                self._once.notice(f"{self.model.name} was not trained on: {language}.")
            return self.model
        with self._lock:
            if language not in self._defaults:
                self._defaults[language] = _anchored(default_model(language, self.monitor))
            return self._defaults[language]


def _anchored(folder: ModelFolder | None) -> ModelFolder | None:
    """By its absolute path, since a worker runs in another directory."""
    return folder and ModelFolder(folder.path.absolute(), folder.name)


def _problem_of(conversation: Conversation) -> str | None:
    return conversation.problem or datasets.problem_of(conversation)


def _check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 < threshold <= 1:
        raise M3hgError(f"The threshold is {threshold}. Give a probability, such as 0.3.")


def _model_files(tasks: Sequence[Task]) -> set[Path]:
    folders = {task.folder for task in tasks if task.folder}
    return {file for folder in folders for file in folder.files}
