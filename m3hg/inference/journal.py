"""The answers so far, in a file beside the output, from which an interrupted batch goes on."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import IO

from m3hg import __version__
from m3hg.conversation import Conversation, media_files
from m3hg.errors import M3hgError
from m3hg.inference.folder import ModelFolder
from m3hg.report.records import from_record, to_record
from m3hg.utils.files import blaming, digest, holding

_OPENING = b'{"key": "'
_LINE = re.compile(re.escape(_OPENING) + rb"(\w+)\".*\}\n")


class Journal:
    """JSON Lines: each conversation's record, under a hash of all that its answer depends on."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.path, self._file = path, file
        self._offsets: dict[str, int] = {}
        file.seek(0)
        if not _OPENING.startswith(file.read(len(_OPENING))):
            raise M3hgError(f"{path}: m3hg needs this name for its work. Choose another --out.")
        whole = file.seek(0)
        for line in file:
            if not (found := _LINE.fullmatch(line)) or not _is_json(line):
                break  # it was cut short, and what follows is answered again
            self._offsets[found[1].decode()] = whole
            whole += len(line)
        file.truncate(whole)

    def __contains__(self, key: str) -> bool:
        return key in self._offsets

    @staticmethod
    def key(conversation: Conversation, folder: ModelFolder | None, threshold: float | None) -> str:
        clips = [u.clip for u in conversation.utterances]
        files = [file.stat() for file in sorted(media_files([conversation])) if file.is_file()]
        media = [(file.st_size, file.st_mtime_ns) for file in files]
        record = conversation.without_labels().to_dict()
        return digest(__version__, folder and _name(folder), threshold, record, clips, media)

    def add(self, answers: Mapping[str, Conversation]) -> None:
        lines = (json.dumps({"key": key} | to_record(answer)) for key, answer in answers.items())
        with blaming(self.path):
            self._file.write("".join(f"{line}\n" for line in lines).encode())
            self._file.flush()

    def read(self, key: str, source: Conversation) -> Conversation:
        """The answer that was saved for `source`."""
        self._file.seek(self._offsets[key])
        saved = from_record(json.loads(self._file.readline()), str(self.path))
        pairs = zip(saved.utterances, source.utterances, strict=True)
        turns = [replace(answered, clip=u.clip, name=u.name) for answered, u in pairs]
        return replace(saved, utterances=turns, corpus=source.corpus)


@contextmanager
def journal_beside(out: Path) -> Iterator[Journal]:
    """`OUT.partial`, which is removed once the output is whole."""
    path = out.with_name(f"{out.name}.partial")
    with holding(out.with_name(f".{out.name}.lock")) as ours:
        if not ours:
            raise M3hgError(f"{out}: another run is writing it. Wait, or choose another --out.")
        try:
            with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                yield Journal(path, file)
            path.unlink()
        finally:
            with suppress(OSError):
                if not path.stat().st_size:
                    path.unlink()


@lru_cache(maxsize=8)
def _name(folder: ModelFolder) -> str:
    return digest(folder.config)


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True
