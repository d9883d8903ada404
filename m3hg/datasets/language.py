"""Which language conversations are in, by Compact Language Detector 2."""

from __future__ import annotations

import re
from collections.abc import Sequence

from m3hg.conversation import Conversation

_TURNS_SAMPLED = 200
_CHARACTERS_A_TURN = 200
_HAN = re.compile("[\u3400-\u9fff]")
_KANA_OR_HANGUL = re.compile("[\u3040-\u30ff\uac00-\ud7af]")
# In a few words of Latin script, a rare language is far more likely a misread name or "Okay".
_FEW_LETTERS = 80
_WIDELY_WRITTEN = {"de", "en", "es", "fr", "id", "it", "nl", "pl", "pt", "sv", "tr", "vi"}
_ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}
ENOUGH_CHARACTERS = 200  # to judge a conversation alone
_BEYOND_LATIN = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u024f]")


def detect_language(conversations: list[Conversation]) -> str:
    """An ISO 639 code such as "en" or "zh". Text that is too short to tell counts as English."""
    import pycld2

    turns = [u.text for conversation in conversations for u in conversation.utterances]
    sample = " ".join(t[:_CHARACTERS_A_TURN] for t in turns[:: len(turns) // _TURNS_SAMPLED + 1])
    sample = "".join(c if c.isprintable() else " " for c in sample)  # CLD2 refuses the others
    letters = sum(c.isalpha() for c in sample)
    latin = sum(c.isalpha() and c.isascii() for c in sample)

    han = len(_HAN.findall(sample))  # each is about a word, so it outweighs several letters
    if 3 * han > letters - han and 10 * len(_KANA_OR_HANGUL.findall(sample)) < han:
        return "zh"
    is_latin = 2 * latin >= letters
    _, _, ((_, code, *_), *_) = pycld2.detect(sample, isPlainText=True, bestEffort=not is_latin)
    if code == "un" or (is_latin and letters < _FEW_LETTERS and code not in _WIDELY_WRITTEN):
        return "en"
    return _ISO_CODES.get(code, str(code))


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
