"""The one rule for replacing a user's file.

An input is never replaced. Anything else is replaced only if nobody would miss it: it is empty, or
we wrote it from the same sources and it has not changed since. `overwrite` waives the second part.

To know its own files, m3hg keeps a receipt for each in its cache. A receipt holds only hashes.
"""

import hashlib
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from m3hg.errors import M3hgError
from m3hg.utils.files import cache_folder, check_writable, digest, is_stream, replacing


@dataclass(frozen=True)
class Output:
    """A file that the user asked for. Call `check` before any long work."""

    path: Path
    sources: Collection[Path] = ()  # the files that it is about, such as transcripts
    overwrite: bool = False
    also_read: Collection[Path] = ()  # other inputs, such as a model's files

    def check(self) -> None:
        """Refuse a path that cannot be written, or whose file would be missed."""
        if self.path.is_dir():
            raise M3hgError(f"{self.path}: it is a folder. Give --out a file name.")
        check_writable(self.path)
        if not self.path.is_file():
            return
        if any(p.exists() and p.samefile(self.path) for p in (*self.sources, *self.also_read)):
            raise M3hgError(
                f"{self.path}: it is an input, and would be lost. Choose another --out."
            )
        if not self.overwrite and self.path.stat().st_size and (reason := self._why_missed()):
            raise M3hgError(
                f"{self.path}: {reason}. Choose another --out, or add --overwrite to replace it."
            )

    def write(self, content: str | bytes) -> None:
        """Write `content`. Text is in UTF-8, with its line ends as they are."""
        with self.writing() as scratch:
            scratch.write_bytes(content.encode() if isinstance(content, str) else content)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a scratch path to fill, which then takes the file's place."""
        if is_stream(self.path):
            yield self.path
            return
        self.check()
        with replacing(self.path) as scratch:
            yield scratch
            self.check()  # the file may have been edited meanwhile
            outdated = self._receipt(self.path) if self.path.is_file() else None
            receipt = self.record(scratch)
        if outdated and outdated != receipt:
            with suppress(OSError):
                outdated.unlink()

    def record(self, written: Path) -> Path:
        """Keep a receipt for the content of `written`, which is about to become this file."""
        receipt = self._receipt(written)
        with suppress(OSError):  # with a read-only cache, repeating a command needs --overwrite
            receipt.parent.mkdir(parents=True, exist_ok=True)
            receipt.write_text(json.dumps(self._source_names()))
        return receipt

    def _why_missed(self) -> str | None:
        try:
            made_from = json.loads(self._receipt(self.path).read_bytes())
        except OSError, ValueError:
            return "it is there already, and is not an unchanged result of m3hg"
        same = set(made_from) <= set(self._source_names()) and bool(made_from) == bool(self.sources)
        return None if same else "it holds the result for another input"

    def _receipt(self, content: Path) -> Path:
        with content.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        return cache_folder() / "receipts" / digest(self.path.resolve(), checksum)

    def _source_names(self) -> list[str]:
        return sorted({digest(source.resolve()) for source in self.sources})
