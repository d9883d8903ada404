"""Telling a speaker's label from other words that stand before a colon or in brackets."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

COLON = r"\s?(?:：|:(?!//)(?!(?<=\d:)\d))"  # not that of a time or a URL
_BEFORE_COLON = re.compile(rf"([^:：]{{1,70}}?){COLON}\s*")
_IN_BRACKETS = re.compile(
    r"(\[[^\[\]]{1,40}\]|\([^()]{1,40}\)|<[^<>]{1,40}>|[【（][^】）]{1,20}[】）])\s*"
)
_ASIDE = re.compile(r"\s?[(\[（<]([^()\[\]（）<>]*)[)\]）>]$")
_OF_A_SENTENCE = re.compile(r"[,!?;\"<>()\[\]，。！？；（）]")
_OF_A_CLAUSE = re.compile(r"[!?。！？]|^[-*#•]|\b(?:is|are|was|said|says|[Ww]e|you|it)\b")
_REMARK = re.compile(r"please\b|(?:note|p\.?s\.?|edit|update|fyi|btw|for example)$", re.IGNORECASE)
_PHONE_NUMBER = re.compile(r"\+?[\d(][\d\s().‑-]{6,}")
_SURNAME_FIRST = re.compile(
    r"(?!(?:Well|Oh|Yes|No|So|Okay|OK|Look|Hi|Hey|Thanks),)([^,]+), ([^,]+)"
)
_IEMOCAP_TURN = re.compile(r"Ses\d\d[FM]_\w+_([FM])[\dX]{3}")
_NUMBERED = re.compile(r"(?:speaker|spk|说话人|发言人)[ _-]?\S{1,3}|(?:wo)?man ?\d?|narrator", re.I)
_NOBODY = re.compile(
    r"(?i:laugh|chuckl|giggl|sigh|gasp|groan|grunt|cough|\bsob|\bcr(?:y|ies)\b|scream|shout|whisper"
    r"|music|applau|audible|crosstalk|silence|pause|noise|throat|^in |\w{4}ing$|ly$(?<=\w{6}))"
    r"|^[A-Z]+ [A-Z ]+S$|[笑哭叹声]|音乐|^(?:NAME|RELIGION|REDACTED|PERSON|LOCATION|URL)$"
)
_DIRECTION = re.compile(r"[^A-Z/\d]+|(?i:V\.? ?O\.?|O\.? ?[SC]\.?|CONT.?D\.?|ON [A-Z ]+)")
_MAX_WORDS = 4


class Speaker(NamedTuple):
    name: str
    direction: str = ""  # "angrily", in "Nora (angrily)"


def split_label(line: str) -> tuple[str, str]:
    """What may be a label, and the words after it. The label is empty if nothing may be one."""
    colon, brackets = _BEFORE_COLON.match(line), _IN_BRACKETS.match(line)
    if brackets and colon and colon.end(1) <= brackets.end():
        if colon.end(1) >= brackets.end(1):
            return brackets[1][1:-1].strip(), line[colon.end() :]
    elif brackets and not (colon and _PHONE_NUMBER.fullmatch(colon[1])):
        return brackets[1], line[brackets.end() :]
    elif colon:
        return colon[1].strip(), line[colon.end() :]
    return "", line


def speakers_among(labels: Iterable[str]) -> dict[str, Speaker]:
    """The labels of a file that name somebody: they look like names, or they come back."""
    uses = Counter(filter(None, labels))
    plain, bracketed = {}, {}
    for label, count in uses.items():
        if _IN_BRACKETS.fullmatch(label):
            if _is_bracketed_name(label, count):
                bracketed[label] = Speaker(label[1:-1].strip())
        elif is_name(label) or (count > 1 and may_be_name(label)):
            plain[label] = _without_direction(label, uses)
    # Where colons mark the speakers, brackets hold something else, unless it is one of them.
    if sum(uses[label] for label in plain) > 2 * sum(uses[label] for label in bracketed):
        bracketed = {label: who for label, who in bracketed.items() if who.name in plain}
    return plain | bracketed


def is_name(text: str) -> bool:
    """Whether text looks like a name even alone: "Speaker 2", "Vries, Ann de", "~ Ann", "🦊"."""
    if _PHONE_NUMBER.fullmatch(text):
        return True
    bare = _ASIDE.sub("", text)
    if surname_first := _SURNAME_FIRST.fullmatch(bare):
        return all(part[0].isupper() and is_name(part) for part in surname_first.groups())
    words = [word for word in bare.split() if any(map(str.isalnum, word))]
    if not words:
        return any(unicodedata.category(character) == "So" for character in bare)
    if (
        _OF_A_SENTENCE.search(bare)
        or _REMARK.match(bare)
        or re.match(r"\d++(?!st|nd|rd|th)", words[0])
        or bare[0] in "-*#•/'“"
    ):
        return False
    is_short = len(words) <= 2 or (len(words) <= _MAX_WORDS and not words[-1].islower())
    return (is_short and len(bare) <= 40) or (len(words) <= 7 and is_capitalised(bare))


def is_capitalised(text: str) -> bool:
    """Whether no word but a particle, as in "Ann de Vries", opens with a small letter."""
    words = _ASIDE.sub("", text).split()
    return not any(
        word[0].islower() and (len(word) > 3 or word in (words[0], words[-1])) for word in words
    )


def may_be_name(text: str) -> bool:
    """Whether text that comes back, or has a time beside it, can be a name: it is no clause."""
    return len(text.split()) <= 8 and not (_OF_A_CLAUSE.search(text) or _REMARK.match(text))


def _is_bracketed_name(label: str, count: int) -> bool:
    """Captions put both who speaks and what is heard in brackets: "[Nora]", "[sighs]"."""
    inner = label[1:-1].strip()
    if _NUMBERED.fullmatch(inner):
        return True
    if label[0] == "<":
        return is_name(inner.lstrip("@+ ")) and (len(inner) > 1 and inner[0] != "/")
    has_case = inner.lower() != inner.upper()
    is_plausible = is_capitalised(inner) if has_case else count > 1 or label[0] != "（"
    return is_name(inner) and is_plausible and not _NOBODY.search(inner)


def _without_direction(label: str, uses: Counter[str]) -> Speaker:
    """ "Nora (angrily)" is Nora. "Caller (male)", if he is never called otherwise, stays so."""
    if turn := _IEMOCAP_TURN.fullmatch(label):
        return Speaker(turn[1])
    if aside := _ASIDE.search(label):
        name = label[: aside.start()]
        if label[-1] != ">" and _DIRECTION.fullmatch(aside[1]) and (uses[name] or uses[label] == 1):
            return Speaker(name, aside[1])
    return Speaker(label)
