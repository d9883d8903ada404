"""Corpora for training and scoring: found by name or path, with their splits fixed."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from m3hg.conversation import SPLITS, Conversation
from m3hg.datasets import folders
from m3hg.datasets.corpora import download, goemotions, mecad, mecesd, reccon, service, written
from m3hg.datasets.corpora.splits import fix_splits, in_split_order
from m3hg.datasets.formats import Transcript
from m3hg.datasets.reading import existing, plain_errors, read, with_media
from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.options import Columns, ReadOptions
from m3hg.errors import M3hgError
from m3hg.monitor import SILENT, Monitor

Loader = Callable[[Path | None, Monitor], list[Conversation]]

_PUBLISHED = {
    "ecf": download.ECF,
    "mecad": download.MECAD,
    "semeval": download.SEMEVAL,
    "reccon": download.RECCON,
    "mecesd": download.MECESD,
    "goemotions": download.GOEMOTIONS,
    "service": download.SERVICE,
}
# These corpora are text alone, and their modules fix their splits.
_TEXT_CORPORA = {
    "reccon": reccon.load,
    "mecesd": mecesd.load,
    "goemotions": goemotions.load,
    "service": service.load,
}
_WHERE_FROM = "Pass --data with the folder of its files, or leave it out to download them."
_LOADERS: dict[str, Loader] = {
    "sample": lambda data, monitor: import_module("m3hg.datasets.corpora.sample").load(monitor),
    "written-support": lambda data, monitor: written.load("written-support"),
    "written-talk": lambda data, monitor: written.load("written-talk"),
}
_RESERVED = {*_PUBLISHED, *_LOADERS} - set(_TEXT_CORPORA)


def register_corpus(name: str, loader: Loader) -> None:
    """Make `loader(data, monitor)` the corpus called `name`. `data` is `--data`, or None."""
    if name.lower() in _RESERVED:
        raise M3hgError(f"{name!r} is a built-in corpus. Register yours under another name.")
    _LOADERS[name.lower()] = loader


def is_named_corpus(name: str | Path) -> bool:
    """Whether `name` is a built-in or registered corpus. A `Path` never is."""
    return isinstance(name, str) and name.lower() in (*_PUBLISHED, *_LOADERS)


def load_corpus(
    name_or_path: str | Path,
    *,
    data: str | Path | None = None,
    media: str | Path | None = None,
    columns: Columns | None = None,
    offset: float = 0.0,
    monitor: Monitor = SILENT,
) -> list[Conversation]:
    """A corpus's conversations, with `corpus` and `split` set: train, valid, test, then the rest.

    A named corpus is read from `data`, else downloaded. Other arguments are those of `read`.
    """
    name = str(name_or_path).lower()
    is_users_own = name in _TEXT_CORPORA and data is None and _is_other_data(str(name_or_path))
    if is_named_corpus(name_or_path) and not is_users_own:
        with plain_errors():
            conversations = _load_named(name, data, media, offset, monitor)
    else:
        path = _path_of(name_or_path)
        name = _name_of(path)
        name += "-local" if name in _TEXT_CORPORA else ""  # a card must not credit the public one
        conversations = read(path, media=media, columns=columns, offset=offset, monitor=monitor)
    for conversation in conversations:
        conversation.corpus = name
    if name not in _TEXT_CORPORA or name in _LOADERS:
        fix_splits(conversations, str(name_or_path), monitor)
    return in_split_order(conversations)


def _is_other_data(name: str) -> bool:
    """Whether the user has a folder of this name, such as `service`, that is not that corpus."""
    return Path(name).exists() and not Path(name, _PUBLISHED[name.lower()][0].name).exists()


def _name_of(path: Path) -> str:
    """Every annotation project's corpus is in `export`, so that goes by its project's name."""
    if not path.is_dir():
        return path.stem
    return path.parent.name if path.name == "export" and path.parent.name else path.name


def _path_of(name_or_path: str | Path) -> Path:
    try:
        return existing(name_or_path)
    except M3hgError:
        raise M3hgError(
            f"{name_or_path}: there is no such file, folder or corpus. "
            f"Give a path, or one of {', '.join([*_PUBLISHED, *_LOADERS])}."
        ) from None


def _load_named(
    name: str, data: str | Path | None, media: str | Path | None, offset: float, monitor: Monitor
) -> list[Conversation]:
    folder = None if data is None else existing(data)
    if name in _LOADERS:
        if not (conversations := _LOADERS[name](folder, monitor)):
            raise M3hgError(f"{name}: its loader gave no conversations. Check --data.")
        if media is None or any(u.clip for c in conversations for u in c.utterances):
            return conversations
        transcripts = [Transcript((folder or Path.cwd()) / name, name, conversations, name)]
        return with_media(transcripts, media, offset, monitor)

    if folder is None:
        folder, *_ = [download.fetch(file, monitor).parent for file in _PUBLISHED[name]]
    elif folder.is_file() and name not in _TEXT_CORPORA:
        return read(folder, media=media, offset=offset, monitor=monitor)
    elif (folder / name).is_dir():
        folder /= name
    if name in _TEXT_CORPORA:
        for file in _PUBLISHED[name]:
            if not (folder / file.name).is_file():
                raise M3hgError(f"{folder}: {name}'s {file.name} is not here. {_WHERE_FROM}")
        return _TEXT_CORPORA[name](folder, monitor)
    transcripts = _read_pair_files(folder, monitor) or folders.read_corpus_files(
        folder, ReadOptions(monitor=monitor), lone_split=True
    )
    if not transcripts:
        raise M3hgError(
            f"{folder}: none of {name}'s files is here, such as {_PUBLISHED[name][0].name}. "
            + _WHERE_FROM
        )
    return with_media(transcripts, media, offset, monitor)


def _read_pair_files(folder: Path, monitor: Monitor) -> list[Transcript]:
    """ECF's or MECAD's files, where each has its published name."""
    files = {folder / f"{split}_data_pair.json": split for split in SPLITS}
    present = folders.transcripts_in(folder)
    if any(cells.split_in(file.stem) and file not in files for file in present):
        return []
    return [
        Transcript(file, mecad.LAYOUT, mecad.read_published(file, split, monitor), split, folder)
        for file, split in files.items()
        if file in present
    ]
