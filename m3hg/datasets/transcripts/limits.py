"""How much input is accepted. Each limit is far above real use."""

from pathlib import Path

from m3hg.conversation import Conversation
from m3hg.errors import M3hgError

MAX_FILE_BYTES = 100_000_000
MAX_TURNS = 20_000  # in one conversation
MAX_TURN_CHARACTERS = 20_000
MAX_SECONDS = 100 * 3600  # of any timestamp

TOO_MANY_TURNS = (
    f"It is over the limit of {MAX_TURNS:,} turns. "
    "Divide it into several, with a `conversation` column or separate files."
)
NO_WORDS = "No turn has any text. Give at least one turn with words."


class EmptyError(M3hgError):
    """A transcript with nothing in it, which need not stop the others in its folder."""


def problem_of(conversation: Conversation) -> str | None:
    """Why a conversation cannot be handled, if it is empty or over a limit, with the remedy."""
    if len(conversation.utterances) > MAX_TURNS:
        return TOO_MANY_TURNS
    for u in conversation.utterances:
        if len(u.text) > MAX_TURN_CHARACTERS:
            return f"Turn {u.turn} {too_long(u.text)}"
    return None if any(u.text.strip() for u in conversation.utterances) else NO_WORDS


def too_long(text: str) -> str:
    return (
        f"has {len(text):,} characters, over the limit of {MAX_TURN_CHARACTERS:,}. "
        "Divide it into several turns."
    )


def check_file_size(size: int, path: Path) -> None:
    """Refuse a transcript of `size` bytes before it is parsed."""
    if size > MAX_FILE_BYTES:
        raise M3hgError(
            f"{path}: {size / 1e6:,.0f} MB is over the limit of {MAX_FILE_BYTES / 1e6:,.0f} MB "
            "for one file. Divide it into smaller files."
        )
