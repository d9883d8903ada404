"""Which language conversations are in: by script, by English's commonest words, or by py3langid.

Refusing an English chat is as bad as scoring a Spanish one, so English has the benefit of a doubt.
benchmarks/language.py counts both mistakes.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from m3hg.conversation import Conversation
from m3hg.utils.words import HAN_CHARACTER

_TURNS_SAMPLED = 50
_CHARACTERS_A_TURN = 200
_NOT_LANGUAGE = re.compile(r"https?://\S+|www\.\S+|[@#/]\w+|\[\w+\]|\w*\d\w*", re.ASCII)
_KANA_OR_HANGUL = re.compile("[\u3040-\u30ff\uac00-\ud7af]")
_LATIN = re.compile("[a-zA-Z\u00c0-\u024f\u1e00-\u1eff]")
# Common in English talk, and rare in other languages. With enough of them no model need be loaded.
_ENGLISH_WORDS = re.compile(
    r"\b(?:the|you|your|and|that|this|what|it|its|are|have|not|with|they|she|there|how|why|who|when"
    r"|where|would|could|should|know|like|got|get|thanks?|please|yes|yeah|did|does|from|about|good"
    r"|really|think|right|well|going|need|love|very|much|here|now|just|i['’]m|\w+n['’]t)\b"
)
_ENGLISH_SHARE = 0.15  # of the words
# In log-likelihood. A few words are far more likely to be names or slang than a rare language.
_LEAD_OVER_ENGLISH, _COST_OF_RARITY = 14, 21
_WIDELY_WRITTEN = re.compile("ar|de|el|en|es|fa|fr|he|hi|id|it|ja|ko|nl|pl|pt|ru|sv|th|tr|vi|zh")


def detect_language(conversations: Sequence[Conversation]) -> str:
    """An ISO 639 code such as "en" or "zh". Text that is too short to tell counts as English."""
    return _language(_sample(conversations)) or "en"


def by_language(conversations: Sequence[Conversation], each: bool = False) -> dict[str, list[int]]:
    """The indices of the conversations in each language.

    Those in one kind of script are judged together. With `each`, that is so only for those that
    leave a doubt when they are judged alone.
    """
    languages: dict[str, list[int]] = defaultdict(list)
    together: dict[bool, list[int]] = defaultdict(list)
    for index, conversation in enumerate(conversations):
        text = _sample([conversation])
        if each and (language := _language(text)):
            languages[language].append(index)
        else:
            together[_is_latin(text)].append(index)
    for indices in together.values():
        languages[detect_language([conversations[index] for index in indices])] += indices
    return {language: sorted(indices) for language, indices in languages.items()}


def load_identifier() -> None:
    """Load py3langid's model now, and not at the first text that leaves a doubt."""
    import py3langid

    py3langid.rank("ready")


def _sample(conversations: Sequence[Conversation]) -> str:
    turns = [u.text for conversation in conversations for u in conversation.utterances]
    spread = turns[:: len(turns) // _TURNS_SAMPLED + 1]
    return _NOT_LANGUAGE.sub("", " ".join(text[:_CHARACTERS_A_TURN] for text in spread))


def _is_latin(text: str) -> bool:
    """A Chinese character is about a word, so it outweighs several letters."""
    letters, han = sum(map(str.isalpha, text)), len(HAN_CHARACTER.findall(text))
    return 2 * len(_LATIN.findall(text)) >= letters + 2 * han


def _language(text: str) -> str | None:
    """The language of a text, or None if there is a doubt."""
    is_latin = _is_latin(text)
    han, letters = len(HAN_CHARACTER.findall(text)), sum(map(str.isalpha, text))
    if not is_latin and 4 * han > letters and han > 10 * len(_KANA_OR_HANGUL.findall(text)):
        return "zh"
    words = re.findall(r"[^\W\d_]+", text)
    if is_latin and len(_ENGLISH_WORDS.findall(text.lower())) > _ENGLISH_SHARE * len(words):
        return "en"
    if is_latin and len(words) < 2:
        return None

    import py3langid  # its model takes half a second to load

    ranked = py3langid.rank(text.lower() if is_latin else _LATIN.sub("", text))
    scores: dict[str, float] = {
        code: score - (0 if _WIDELY_WRITTEN.fullmatch(code) else _COST_OF_RARITY)
        for code, score in ranked
    }
    best = max(scores, key=scores.__getitem__)
    is_close = is_latin and best != "en" and scores[best] - scores["en"] <= _LEAD_OVER_ENGLISH
    return None if is_close else best
