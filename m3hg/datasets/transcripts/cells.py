"""What a cell means, however it was typed. Each parser raises ValueError with a remedy."""

import datetime
import json
import math
import re
import unicodedata
from contextlib import suppress

from m3hg.conversation import EMOTIONS

_EMOTION_SYNONYMS = {
    "neutral": "neutrality calm neu noemotion 中性 中立 平静",
    "anger": "angry mad ang frustrated frustration fru 愤怒 生气",
    "disgust": "disgusted 厌恶",
    "fear": "fearful afraid scared 恐惧 害怕",
    "joy": "joyful happy happiness hap excited excitement exc 高兴 开心 快乐 喜悦",
    "sadness": "sad 悲伤 伤心 难过",
    "surprise": "surprised 惊讶 吃惊",
}
_EMOTION_OF = {
    word: emotion
    for emotion, words in _EMOTION_SYNONYMS.items()
    for word in (emotion, *words.split())
}
_SPLIT_OF = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("valid", "validation", "val", "dev", "development"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_NO_VALUE = {"", "na", "nan", "none", "null"}  # as `folded` leaves "-", "N/A" and the like

_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)"
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:\.\d+)?)")
_UNITS = re.compile(
    rf"(?:({_NUMBER})h(?:rs?|ours?)?)?(?:({_NUMBER})m(?:ins?|inutes?)?(?!s))?"
    rf"(?:({_NUMBER}(?:e[+-]?\d\d?)?)(?:s|secs?|seconds?|秒)?)??(?:({_NUMBER})ms)?"
)
_MOMENT = re.compile(
    r"\d[/年]\d|\d[-.]\w{1,4}[-.]\d|\b(?:19|20)\d\d,? \w|[a-z],? (?:19|20)\d\d\b"  # a date
    r"|:\d\d ?[ap]\.? ?m|^[12]\d{9}",  # a time of day, or Unix time
    re.IGNORECASE,
)
_LONGEST_TIME = 40  # characters; keeps the patterns away from prose


def as_text(value: object) -> str:
    """A cell as it is shown: nothing for a missing value, and 2 for 2.0."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_json(value: object) -> str | int | float | bool | None:
    """A cell as a plain value that JSON can hold: dates as ISO text, and None for a blank."""
    if isinstance(value, bool | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().removesuffix("T00:00:00")  # a sheet keeps a date as its midnight
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False, default=str) if value else None
    return as_text(value).encode(errors="replace").decode() or None


def folded(value: object) -> str:
    """A name without its letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", _plain(value).casefold())


def is_blank(value: object) -> bool:
    """Whether a label or time was left out."""
    return value is None or folded(value) in _NO_VALUE


def identifier(value: object) -> int | str:
    """An id, the same whether a sheet stored it as a number or as text. "007" stays text."""
    text = as_text(value).strip()
    whole = re.fullmatch(r"(0|[1-9][0-9]{0,17})(?:\.0+)?", text)
    return int(whole[1]) if whole else text


def json_id(value: object) -> int | str:
    """An id of its own type, so that results give it back as it came. Only 2.0 becomes 2."""
    return value if isinstance(value, int | str) else identifier(value)


def emotion(value: object) -> str | None:
    """One of the seven emotions, or None where there is no label."""
    name = "" if value is None else folded(value)
    if name in _NO_VALUE - {"none"}:  # which may mean neutral
        return None
    if name not in _EMOTION_OF:
        raise ValueError(
            f"{quoted(value)} is not an emotion. "
            f"Use one of {', '.join(EMOTIONS)}, or leave the turn unlabelled"
        )
    return _EMOTION_OF[name]


def probability(value: object) -> float | None:
    """A number from 0 to 1, or None where there is none."""
    if is_blank(value):
        return None
    with suppress(ValueError):
        if 0 <= (number := float(as_text(value))) <= 1:
            return number
    raise ValueError(f"{quoted(value)} is not a probability. Give a number from 0 to 1")


def causes(value: object) -> list[int | str]:
    """The turns listed in a cell such as "2;3", "2, 3", "[2,3]" or "2.0"."""
    if is_blank(value):
        return []
    items = re.split(r"[\s,;|/&、\[\](){}'\"]+|\band\b", _plain(value))
    return list(dict.fromkeys(identifier(item) for item in items if item))


def split(value: object) -> str | None:
    """Train, valid or test, or None where no split is named."""
    if not is_blank(value) and folded(value) not in _SPLIT_OF:
        raise ValueError(f"{quoted(value)} is not a split. Use train, valid or test")
    return _SPLIT_OF.get(folded(value))


def split_in(name: str) -> str | None:
    """The split that a file or folder is named for, as in `dev_sent_emo`."""
    named = {_SPLIT_OF[word] for word in re.findall("[a-z]+", name.lower()) if word in _SPLIT_OF}
    return named.pop() if len(named) == 1 else None


def seconds(value: object) -> float | None:
    """A time such as 83.5, "83,5", "1:23.5", "00:01:23,500" or "1m23.5s"."""
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if is_blank(value):
        return None
    text = _plain(value).lower().strip("[]()").replace(",", ".").replace(" ", "")
    if len(text) <= _LONGEST_TIME and (match := _CLOCK.fullmatch(text) or _UNITS.fullmatch(text)):
        parts = zip(match.groups(), (3600, 60, 1, 0.001), strict=False)
        return round(sum(float(part) * unit for part, unit in parts if part), 6)
    raise ValueError(
        f"{quoted(value)} is not a time from the start of the recording. "
        "Write seconds (83.5) or h:mm:ss (0:01:23.5)"
    )


def is_moment(value: object) -> bool:
    """Whether a cell tells when something happened by the calendar or the clock."""
    return _MOMENT.search(_plain(value)[:_LONGEST_TIME]) is not None


def moment(value: object) -> datetime.datetime | None:
    """A date and time that can be read in only one way: ISO 8601, or Unix time in s or ms."""
    text = as_text(value).strip()
    with suppress(ValueError):
        if unix := re.fullmatch(r"([12]\d{9})(?:\d{3}|\d{6})?(?:\.\d+)?", text):
            return datetime.datetime.fromtimestamp(int(unix[1]), datetime.UTC)
        if "-" in text:
            found = datetime.datetime.fromisoformat(text)
            return found if found.tzinfo else found.replace(tzinfo=datetime.UTC)
    return None


def quoted(value: object) -> str:
    """A cell as a message shows it: short, and on one line."""
    text = as_text(value)
    return repr(text if len(text) <= 40 else text[:39] + "…")


def _plain(value: object) -> str:
    return unicodedata.normalize("NFKC", as_text(value)).strip()
