"""The data from which a page's script counts, filters, sorts and searches."""

from collections.abc import Sequence
from typing import Any

from m3hg.conversation import EMOTIONS, Conversation, Utterance
from m3hg.report import reasons
from m3hg.report.layout import UNNAMED
from m3hg.report.results import own_columns
from m3hg.report.themes import REST, Quote, Theme, column_value


def overview(conversations: Sequence[Conversation], themes: Sequence[Theme]) -> dict[str, Any]:
    columns = own_columns(u for conversation in conversations for u in conversation.utterances)
    quoted = {
        id(quote.felt): {"theme": number, "order": order, **_quote(quote)}
        for number, theme in enumerate(themes)
        for order, quote in enumerate(theme.quotes)
    }

    def turn(u: Utterance) -> dict[str, Any]:
        known = {
            "emotion": reasons.counted_emotion(u),
            "possible": reasons.is_only_possible(u),
            "quote": quoted.get(id(u)),
        }
        values = [u.speaker or UNNAMED, *(column_value(u, name) for name in columns)]
        return {"text": u.text, "values": values} | {k: v for k, v in known.items() if v}

    return {
        "emotions": EMOTIONS[1:],
        "fields": ["speaker", *columns],
        "themes": [theme.name for theme in themes],
        "rest": REST,
        "conversations": [
            {"id": str(c.id), "turns": [turn(u) for u in c.utterances]} for c in conversations
        ],
    }


def _quote(quote: Quote) -> dict[str, Any]:
    return {"text": quote.text, "turn": quote.cause.turn}
