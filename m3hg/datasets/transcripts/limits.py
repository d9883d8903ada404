"""How much input is accepted. Each limit is far above real use."""

from pathlib import Path

from m3hg.errors import M3hgError

MAX_FILE_BYTES = 100_000_000
MAX_TURNS = 20_000  # in one conversation
MAX_TURN_CHARACTERS = 20_000
MAX_SECONDS = 100 * 3600  # of any timestamp


def check_file_size(size: int, path: Path) -> None:
    """Refuse a transcript of `size` bytes before it is parsed."""
    if size > MAX_FILE_BYTES:
        raise M3hgError(
            f"{path}: {size / 1e6:,.0f} MB is over the limit of {MAX_FILE_BYTES / 1e6:,.0f} MB "
            "for one file. Divide it into smaller files."
        )


def check_turn_count(count: int, place: str) -> None:
    """Refuse a conversation as soon as it has too many turns."""
    if count > MAX_TURNS:
        raise M3hgError(
            f"{place}: the conversation is over the limit of {MAX_TURNS:,} turns. "
            "Divide it into several, with a `conversation` column or separate files."
        )


def check_turn_length(text: str, place: str) -> None:
    """Refuse a turn that is a document."""
    if len(text) > MAX_TURN_CHARACTERS:
        raise M3hgError(
            f"{place}: the turn has {len(text):,} characters, over the limit of "
            f"{MAX_TURN_CHARACTERS:,}. Divide it into several turns."
        )
