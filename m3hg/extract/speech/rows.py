"""From words to phrases, which have one speaker each, and from phrases to the transcript."""

import csv
import io
from collections.abc import Iterator
from itertools import pairwise
from math import inf
from typing import NamedTuple

from m3hg.extract.media.jobs import KEPT_SECONDS
from m3hg.extract.speech.listening import Interval
from m3hg.extract.speech.whisper import TimedWord

SENTENCE_ENDS = tuple(".?!…。？！؟।")
CLAUSE_ENDS = tuple(",;:，、；：،")
PHRASE_PAUSE = 0.5  # seconds
LONGEST_PHRASE = 4.0
TURN_PAUSE = 2.0
REACH = 0.5


class Passage(NamedTuple):
    speaker: str
    text: str
    start: float
    end: float
    sure: bool = True  # of the speaker

    @property
    def interval(self) -> Interval:
        return Interval(self.start, self.end)


def phrases(words: list[TimedWord], speech: list[Interval]) -> list[Passage]:
    """Cut `words` wherever another person might take over. Nobody is named yet."""
    groups: list[list[TimedWord]] = []
    for before, word in zip([None, *words], words, strict=False):
        if not before or word.opens or _break(before, word) >= PHRASE_PAUSE:
            groups.append([])
        groups[-1].append(word)
    rows = (
        Passage("", "".join(word.text for word in part), part[0].start, part[-1].end)
        for group in groups
        for part in _short(group)
    )
    said = [row for row in rows if row.end > row.start and any(map(str.isalnum, row.text))]
    return list(_widened(said, speech))


def _widened(rows: list[Passage], speech: list[Interval]) -> Iterator[Passage]:
    """Whisper clips words and leaves out "um", so each row takes in the speech that it touches."""
    borders = [0, *((row.end + after.start) / 2 for row, after in pairwise(rows)), inf]
    for row, (earliest, latest) in zip(rows, pairwise(borders), strict=False):
        reach = Interval(max(row.start - REACH, earliest), min(row.end + REACH, latest))
        touched = [part for part in reach.within(speech) if part.within([row.interval])]
        start, end = zip(row.interval, *touched, strict=True)
        yield row._replace(start=min(start), end=max(end))


def continuing(rows: list[Passage]) -> list[bool]:
    """Whether each row seems to go on with the sentence of the one before."""
    return [False] + [
        not _ends(row.text, SENTENCE_ENDS) and after.start - row.end < PHRASE_PAUSE
        for row, after in pairwise(rows)
    ]


def _ends(text: str, marks: tuple[str, ...]) -> bool:
    return text.rstrip("\"'”’」』) ").endswith(marks)


def _break(before: TimedWord, word: TimedWord) -> float:
    """The seconds between two words, with some more for punctuation."""
    marked = _ends(before.text, SENTENCE_ENDS) + _ends(before.text, CLAUSE_ENDS) / 2
    return max(0, word.start - before.end) + marked * PHRASE_PAUSE


def _short(words: list[TimedWord]) -> Iterator[list[TimedWord]]:
    """`words`, cut at their clearest breaks, and else in the middle, until each part is short."""
    if len(words) == 1 or words[-1].end - words[0].start <= LONGEST_PHRASE:
        yield words
        return
    cut = max(
        range(1, len(words)),
        key=lambda i: _break(words[i - 1], words[i]) - abs(i / len(words) - 0.5) / 2,
    )
    yield from _short(words[:cut])
    yield from _short(words[cut:])


def turns(spoken: list[Passage]) -> list[Passage]:
    """Join one person's phrases. A doubtful sentence stays apart, so its name is easy to mend."""
    rows: list[Passage] = []
    for phrase in sorted(spoken, key=lambda row: row.start):
        last = rows[-1] if rows else None
        if (
            last
            and last.speaker == phrase.speaker
            and ((last.sure and phrase.sure) or not _ends(last.text, SENTENCE_ENDS))
            and phrase.start - last.end < TURN_PAUSE
            and phrase.end - last.start <= KEPT_SECONDS
        ):
            text, sure = last.text + phrase.text, last.sure or phrase.sure
            rows[-1] = Passage(last.speaker, text, last.start, max(last.end, phrase.end), sure)
        else:
            rows.append(phrase)
    return rows


def as_csv(rows: list[Passage]) -> bytes:
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["speaker", "text", "start", "end"])
    for speaker, text, start, end, _ in rows:
        # A space keeps a spreadsheet from taking the words for a formula.
        cell = " " * text.strip().startswith(tuple("=+-@")) + text.strip()
        writer.writerow([speaker, cell, f"{start:.2f}", f"{end:.2f}"])
    return table.getvalue().encode("utf-8-sig")  # the mark tells Excel that it is UTF-8
