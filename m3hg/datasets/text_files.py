"""Opening a file of text."""

from pathlib import Path

import webencodings

from m3hg.datasets.limits import check_file_size
from m3hg.errors import M3hgError


def read_text(path: Path) -> str:
    """The file's text, with Unix line ends. UTF-8, or UTF-16 with a byte-order mark."""
    check_file_size(path.stat().st_size, path)
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise M3hgError(
            f"{path}, line {line}: this is not UTF-8 text. "
            'Save the file as UTF-8 (in Excel, "CSV UTF-8").'
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise M3hgError(
            f"{path}, line {line}: a NUL byte shows that this is not UTF-8 text. "
            "Save the file as UTF-8, without control characters."
        )
    if not text.strip():
        raise M3hgError(f"{path}: the file is empty. Give a transcript with at least one turn.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
