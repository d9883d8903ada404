"""Answering for any number of conversations: in batches, in order, here or on workers."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from m3hg.conversation import Conversation
from m3hg.inference.folder import ModelFolder
from m3hg.inference.journal import Journal
from m3hg.inference.predictor import Predictor, load_predictor
from m3hg.monitor import Monitor
from m3hg.utils.memory import guarding_memory
from m3hg.utils.workers import Workers

BATCH_CHARACTERS = 12_000  # the most work that an interruption loses: some 200 turns


class Task(NamedTuple):
    """A conversation as it was read, and its model, or None if it has a `problem`."""

    conversation: Conversation
    folder: ModelFolder | None


@dataclass
class Batch:
    tasks: dict[int, Task]  # by place in the input
    threshold: float | None


class NoRepeats(Monitor):
    """Passes on what every batch would say only once, and none of their progress."""

    def __init__(self, monitor: Monitor) -> None:
        self._tell = lru_cache(maxsize=1000)(monitor.notice)

    def notice(self, message: str) -> None:
        self._tell(message)


class Models:
    """The models on one device, each loaded when first needed. Threads may share it."""

    def __init__(self, device: str, monitor: Monitor) -> None:
        self.device, self.monitor = device, monitor
        self._loaded: dict[tuple[Path, str], Predictor] = {}
        self._loading = Lock()

    @guarding_memory()
    def answer(self, batch: Batch) -> dict[int, Conversation]:
        blanks = {place: task.conversation.without_labels() for place, task in batch.tasks.items()}
        if heard := [c for c in blanks.values() if any(u.clip for u in c.utterances)]:
            from m3hg.extract.speech.arousal import add_arousal

            add_arousal(heard, self.monitor)
        answers: dict[int, Conversation] = {}
        for folder in dict.fromkeys(task.folder for task in batch.tasks.values() if task.folder):
            places = [place for place, task in batch.tasks.items() if task.folder is folder]
            predicted = self._load(folder).predict([blanks[p] for p in places], batch.threshold)
            answers.update(zip(places, predicted, strict=True))
        return answers

    def _load(self, folder: ModelFolder) -> Predictor:
        import torch

        key = (folder.path, folder.config.created)  # a worker may outlive a model
        with self._loading:
            if key not in self._loaded:
                self._loaded[key] = load_predictor(folder, torch.device(self.device), self.monitor)
            return self._loaded[key]


def answer_all(
    tasks: Sequence[Task],
    threshold: float | None,
    models: Models,
    workers: Workers,
    monitor: Monitor,
    journal: Journal | None = None,
) -> Generator[Conversation]:
    """An answer for each task, in order. Only those of the batches under way are in memory."""
    keys = [journal.key(*task, threshold) for task in tasks] if journal else []
    saved = {place for place, key in enumerate(keys) if journal and key in journal}
    if saved:
        monitor.notice(f"Going on with {len(saved):,} of {len(tasks):,} conversations done.")
    waiting = {p: task for p, task in enumerate(tasks) if task.folder and p not in saved}
    ready: dict[int, Conversation] = {}
    batches = _batches(waiting, threshold, workers.task_size(BATCH_CHARACTERS))
    with closing(_run(batches, models, workers, monitor)) as finished:
        for place, (conversation, folder) in enumerate(tasks):
            if not folder:
                yield conversation.without_labels()
            elif journal and place in saved:
                yield journal.read(keys[place], conversation)
            else:
                while place not in ready:
                    ready |= (answers := next(finished))
                    if journal:
                        journal.add({keys[p]: answer for p, answer in answers.items()})
                yield ready.pop(place)


def _batches(tasks: dict[int, Task], threshold: float | None, characters: int) -> list[Batch]:
    batches: list[Batch] = []
    used = characters
    for place, task in tasks.items():
        used += (size := task.conversation.characters)
        if used > characters:
            batches.append(Batch({}, threshold))
            used = size
        batches[-1].tasks[place] = task
    return batches


def _run(
    batches: list[Batch], models: Models, workers: Workers, monitor: Monitor
) -> Generator[dict[int, Conversation]]:
    """Each batch's answers, as it finishes."""
    if workers.scheduler or (len(workers.devices) > 1 and len(batches) > 1):
        results = (result for _, result in workers.run(_answer_in_worker, batches))
    else:
        results = ((models.answer(batch), []) for batch in batches)
    monitor.progress("Predicting", 0, len(batches))
    with closing(results):
        for done, (answers, notices) in enumerate(results, 1):
            for notice in notices:
                models.monitor.notice(notice)
            monitor.progress("Predicting", done, len(batches))
            yield answers


class _Notices(Monitor):
    def __init__(self) -> None:
        self.messages: list[str] = []

    def notice(self, message: str) -> None:
        self.messages.append(message)


_one_at_a_time = Lock()  # a Dask worker may have several threads


@cache
def _worker_models(device: str) -> tuple[Models, _Notices]:
    notices = _Notices()
    return Models(device, notices), notices


def _answer_in_worker(batch: Batch, device: str) -> tuple[dict[int, Conversation], list[str]]:
    with _one_at_a_time:
        models, notices = _worker_models(device)
        notices.messages = []
        return models.answer(batch), notices.messages
