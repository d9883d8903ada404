"""The media files of a page: embedded while they are small, linked beyond that."""

import base64
from contextlib import suppress
from pathlib import Path

from m3hg.conversation import Clip

EMBEDDED_FILE_BYTES = 8 * 2**20
EMBEDDED_PAGE_BYTES = 32 * 2**20

# Only these are ever embedded: a transcript can name any file at all as a clip.
_TYPES = {
    **dict.fromkeys((".mp4", ".m4v", ".mov"), "video/mp4"),
    **dict.fromkeys((".webm", ".mkv"), "video/webm"),
    **dict.fromkeys((".ogg", ".oga", ".opus"), "audio/ogg"),
    ".ogv": "video/ogg",
    ".m4a": "audio/mp4",
    ".aac": "audio/aac",
    ".mp3": "audio/mpeg",
    ".wav": "audio/wav",
    ".flac": "audio/flac",
}


class Playlist:
    """Numbers each file once, however many turns are cut from it."""

    def __init__(self) -> None:
        self.sources: list[str] = []
        self._numbers: dict[str, int] = {}
        self._room = EMBEDDED_PAGE_BYTES

    def number(self, clip: Clip | None) -> int | None:
        """The clip's place in `sources`, or None if there is nothing to play."""
        if clip is None or not Path(clip.path).is_file():
            return None
        if clip.path not in self._numbers:
            self._numbers[clip.path] = len(self.sources)
            self.sources.append(self._source(Path(clip.path)))
        return self._numbers[clip.path]

    def _source(self, path: Path) -> str:
        kind, size = _TYPES.get(path.suffix.lower()), path.stat().st_size
        if kind and size <= min(EMBEDDED_FILE_BYTES, self._room):
            with suppress(OSError):  # an unreadable file is no reason to lose the results
                data = base64.b64encode(path.read_bytes()).decode()
                self._room -= size
                return f"data:{kind};base64,{data}"
        return path.as_uri()
