"""Which language conversations are in, by Compact Language Detector 2."""

from __future__ import annotations

import re

from m3hg.conversation import Conversation

_TURNS_SAMPLED = 200
_CHARACTERS_A_TURN = 200
_HAN = re.compile("[\u3400-\u9fff]")
_KANA_OR_HANGUL = re.compile("[\u3040-\u30ff\uac00-\ud7af]")
# In a few words of Latin script, a rare language is far more likely a misread name or "Okay".
_FEW_LETTERS = 80
_WIDELY_WRITTEN = {"de", "en", "es", "fr", "id", "it", "nl", "pl", "pt", "sv", "tr", "vi"}
_ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}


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
