"""The corpora and the split that a command is asked for."""

from collections.abc import Sequence
from pathlib import Path

from m3hg.conversation import Conversation
from m3hg.datasets.catalogue import is_named_corpus, load_corpus
from m3hg.datasets.reading import read
from m3hg.errors import M3hgError
from m3hg.monitor import SILENT, Monitor

Pathlike = str | Path


def load_corpora(
    dataset: Pathlike | Sequence[Pathlike],
    data: Pathlike | Sequence[Pathlike],
    media: Pathlike | Sequence[Pathlike],
    columns: dict[str, str],
    offset: float,
    monitor: Monitor,
) -> dict[str, list[Conversation]]:
    """Each corpus by its name. `data` and `media` are given once, or once for each."""
    names = _listed(dataset)
    corpora: dict[str, list[Conversation]] = {}
    for name, folder, clips in zip(
        names, _for_each(names, data, "--data"), _for_each(names, media, "--media"), strict=True
    ):
        loaded = load_corpus(
            name, data=folder, media=clips, columns=columns, offset=offset, monitor=monitor
        )
        if corpora.setdefault(loaded[0].corpus, loaded) is not loaded:
            raise M3hgError(
                f"{name}: another --dataset is also called {loaded[0].corpus!r}. Rename one."
            )
    return corpora


def read_split(path: Pathlike, split: str | None, monitor: Monitor = SILENT) -> list[Conversation]:
    """A file or a named corpus, or one split of it."""
    named = is_named_corpus(path) and not Path(path).exists()
    return only_split((load_corpus if named else read)(path, monitor=monitor), split, path)


def only_split(
    conversations: list[Conversation], split: str | None, path: Pathlike
) -> list[Conversation]:
    chosen = [c for c in conversations if split in (None, c.split)]
    if not chosen:
        others = ", ".join(sorted({c.split for c in conversations if c.split}))
        remedy = f"Choose with --split; it has: {others}" if others else "Leave out --split"
        raise M3hgError(f"{path}: it has no {split} split. {remedy}.")
    return chosen


def held_out_split(conversations: list[Conversation], path: Pathlike, monitor: Monitor) -> str:
    """The split to score: test or, if there is none, valid."""
    if not any(conversation.labelled for conversation in conversations):
        raise M3hgError(f"{path}: it has no labels to score against. Extract labelled data.")
    splits = {conversation.split for conversation in conversations}
    if "test" in splits or "valid" not in splits:
        return "test"
    monitor.notice(
        f"{path} has no test split, so valid is scored. A model fitted on this store chose its "
        "settings on valid, so expect lower scores on new conversations."
    )
    return "valid"


def _listed(value: Pathlike | Sequence[Pathlike]) -> list[Pathlike]:
    return [value] if isinstance(value, str | Path) else list(value)


def _for_each(
    names: list[Pathlike], value: Pathlike | Sequence[Pathlike], option: str
) -> Sequence[Pathlike | None]:
    values = _listed(value)
    if len(values) not in (0, 1, len(names)):
        raise M3hgError(
            f"{option} is given {len(values)} times. Give it once, or once for each --dataset."
        )
    return values if len(values) == len(names) else [next(iter(values), None)] * len(names)
