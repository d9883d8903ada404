"""Times as transcripts write them: an offset, a range, a time of day or a date, in any locale."""

import re

_HALF_OF_DAY = (
    r"(?:(?i:[ap]\.?\s?m\b\.?)|[上下中]午|[早晚]上|凌晨|傍晚|清晨"
    r"|午[前後]|오[전후]|Uhr|SA|CH|Ö[ÖS]|[صم]\b)"
)
_ZONE = r"(?:\s?(?:Z|UTC|GMT|[ECMP][SD]T|CES?T|[BI]ST)\b)?(?:\s?[+-]\d\d:?\d\d\b)?"
_ZONE += r"(?:\s[A-Z]\w+/\w+)?"  # Europe/London
_CLOCK = r"\d{1,3}:(?:\d\d?:\d\d?(?:[:;]\d\d)?|[^\D6-9]\d)(?:[.,]\d{1,4})?"
_SECONDS = r"\d{1,6}\.\d{1,4}s?"
_MONTH = r"[^\W\d_]{3,10}\.?"
_DAY = (
    r"(?:(?:[^\W\d_]{2,9}day|Mon|Tue|Wed|Thu|Fri|Sat|Sun),?\s)?"
    r"(?:\d{1,4}[./-]\s?\d\d?[./-]\s?\d{1,4}|\d{4}[年년]\s?\d\d?[月월]\s?\d\d?[日일]"
    rf"|{_MONTH}\s\d\d?(?:st|nd|rd|th)?,?\s\d{{4}}|\d\d?\.?[\s-](?:de\s)?{_MONTH},?[\s-](?:de\s)?"
    r"(?:\d\d)?\d\d)"
)
_NEAR_DAY = r"(?:Today|Yesterday|[A-Z][a-z]{2,5}day|今天|昨天|\d\d?[/月-]\d\d?日?)"
_TIME_OF_DAY = rf"(?:{_HALF_OF_DAY}\s?{_CLOCK}|{_CLOCK}\s?{_HALF_OF_DAY})"
# After a date, any few letters before the time or before a closing mark are part of it: "klo".
_DATED = (
    rf"(?:{_DAY}[^\d\n:\[\]]{{1,12}}|{_NEAR_DAY},?\s(?:at\s)?(?:{_HALF_OF_DAY}\s?)?)"
    rf"(?:{_CLOCK}|\d\d?(?:\.|\s?h\s?)\d\d(?:\.\d\d)?)"
    rf"(?:\s?{_HALF_OF_DAY}|[^\dA-Z\n:\]-]{{1,14}}(?=\]|\s-\s))?{_ZONE}"
)
_MOMENT = rf"{_DATED}|(?:{_TIME_OF_DAY}|{_CLOCK}),\s{_DAY}|{_TIME_OF_DAY}{_ZONE}"
_MOMENT += r"|\d\d\.\d\d(?= - \D)"
_RANGE = rf"(?:{_CLOCK}|{_SECONDS})(?:\s*(?:--?>|[-–,])\s*|\t)(?:{_CLOCK}|{_SECONDS})"

# Patterns for layouts. They are atomic, so that no part of a stamp is ever taken for a name.
MOMENT = rf"(?P<when>[\[(]?(?>{_MOMENT})[\])]?)"
WHEN = rf"(?P<when>[\[(]?(?>{_MOMENT}|{_RANGE}|{_CLOCK}|(?<=\[){_SECONDS})[\])]?)"

STAMP = re.compile(WHEN)
DATE_AND_TIME = re.compile(_DATED)
DATE = re.compile(_DAY)
_DATE_LINE = re.compile(
    rf"(?=.*\d{{4}})[-=–—\s]*+({_DAY})[.,]?\s?(?:\(\w{{1,9}}\)|\w+day|\w요일|星期\w)?[-=–—\s]*+"
)
_FRAMES = re.compile(r"(:\d+:\d+)[:;]\d\d$")  # of a video, whose rate is not known
_OFFSETS = re.compile(f"{_RANGE}|{_CLOCK}|{_SECONDS}")
_OFFSET = re.compile(f"{_CLOCK}|{_SECONDS}")


def offsets(stamp: str) -> list[str]:
    """The start, and any end, in a stamp. There are none if it is a date or a time of day."""
    bare = stamp.strip("[]()")
    is_offset = _OFFSETS.fullmatch(bare)
    return [_FRAMES.sub(r"\1", time) for time in _OFFSET.findall(bare)] if is_offset else []


def day_heading(line: str) -> str | None:
    """The date, if a line holds nothing else, as chat programs write above each day."""
    return match[1] if (match := _DATE_LINE.fullmatch(line)) else None
