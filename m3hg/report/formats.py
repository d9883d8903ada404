"""Choosing an output format."""

from collections.abc import Sequence
from io import StringIO

from rich.console import Console

from m3hg.conversation import Conversation
from m3hg.errors import M3hgError
from m3hg.metrics.matching import Lookup, has_labels, match
from m3hg.report.page import to_html
from m3hg.report.records import to_csv, to_json, to_semeval
from m3hg.report.terminal import conversation_table

TABLE_WIDTH = 120
FORMATS = ("table", "json", "csv", "html", "semeval1", "semeval2")


def render(
    conversations: Sequence[Conversation], format: str, gold: Sequence[Conversation] | None = None
) -> str:
    """The text of an output file. `csv` and `html` show any labels of `gold` alongside."""
    match format:
        case "table":
            console = Console(file=StringIO(), width=TABLE_WIDTH, color_system=None)
            with console.capture() as captured:
                console.print(*map(conversation_table, conversations))
            return captured.get()
        case "json":
            return to_json(conversations)
        case "semeval1" | "semeval2":
            return to_semeval(conversations, spans=format == "semeval1")
        case "csv":
            return to_csv(conversations, _gold_of_each(conversations, gold or []))
        case "html":
            return to_html(conversations, _gold_of_each(conversations, gold or []))
    raise M3hgError(f"There is no format {format!r}. Choose one of {', '.join(FORMATS)}.")


def _gold_of_each(
    conversations: Sequence[Conversation], gold: Sequence[Conversation]
) -> list[Conversation | None]:
    lookup = Lookup(filter(has_labels, gold), "gold data")
    found = [lookup.find(c.id, c.corpus) for c in conversations]
    for conversation, labelled in zip(conversations, found, strict=True):
        if labelled:
            match([labelled], [conversation])  # refuses a different number of turns
    return found
