"""Sort conversations by language, so that each goes to a model that knows it."""

import re
from collections.abc import Sequence

from m3hg.conversation import Conversation
from m3hg.datasets import detect_language

ENOUGH_CHARACTERS = 200  # to judge a conversation alone
_BEYOND_LATIN = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u024f]")


def by_language(conversations: Sequence[Conversation], each: bool = False) -> dict[str, list[int]]:
    """The indices of the conversations in each language.

    Those in one kind of script are judged together, which is surer. With `each`, a conversation
    that is long enough is judged alone.
    """
    groups: dict[object, list[int]] = {}
    for index, conversation in enumerate(conversations):
        text = "".join(utterance.text for utterance in conversation.utterances)[:2000]
        latin = len(_BEYOND_LATIN.findall(text)) < 0.15 * len(text)
        alone = each and len(text) >= ENOUGH_CHARACTERS
        groups.setdefault((latin, index if alone else None), []).append(index)
    languages: dict[str, list[int]] = {}
    for indices in groups.values():
        languages.setdefault(detect_language([conversations[i] for i in indices]), []).extend(
            indices
        )
    return languages
