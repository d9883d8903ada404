"""The words of a track, heard half a minute at a time, without what Whisper invents."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from statistics import median

import numpy as np

from m3hg.extract.speech.listening import LEAST_SPEECH, Interval, Sound, joined, runs
from m3hg.extract.speech.whisper import TimedWord

Recogniser = Callable[[np.ndarray], list[TimedWord]]

WINDOW_SECONDS = 30.0
MARGIN = 0.4  # seconds that are heard on each side of speech; the rest of a pause is cut out
HEARINGS = 3
LEAST_MISSED = 2.0  # seconds of speech
LONGEST_WORD = 1.5
QUICKEST_REPEAT = 0.08  # seconds a word; the quickest "no, no, no" takes nearly twice that
SHORTEST_LOOP, LONGEST_REPEAT = 3, 20  # words


def windows(speech: list[Interval]) -> Iterator[list[Interval]]:
    """Group `speech` into what Whisper hears at once, ending each group at a good pause."""
    longest = WINDOW_SECONDS - 2 * MARGIN
    window: list[Interval] = []
    for interval in speech:
        cuts = np.linspace(*interval, int(interval.seconds // longest) + 2).tolist()
        for part in map(Interval._make, pairwise(cuts)):
            window.append(part)
            while _seconds(_with_margins(window)) > WINDOW_SECONDS:
                cut = _longest_pause(window, 2 * len(window) // 3, len(window))
                yield window[:cut]
                window = window[cut:]
    if window:
        yield window


def hear(sound: Sound, speech: list[Interval], recognise: Recogniser) -> list[TimedWord]:
    """The words in one window. What Whisper skips, or fills with a loop, is heard again alone."""
    words: list[TimedWord] = []
    for _ in range(HEARINGS):
        parts = _with_margins(speech)
        heard = recognise(np.concatenate([sound.samples(*part) for part in parts]))
        found = without_loops([_within(word, speech) for word in _on_timeline(heard, parts)])
        if words:  # the margins of a later hearing hold words that are known already
            found = [w for w in found if any(a < (w.start + w.end) / 2 < b for a, b in speech)]
        words += found
        if not found or not (speech := _missed(speech, found)):
            break
    return sorted(words, key=lambda word: word.end)


def without_loops(words: list[TimedWord]) -> list[TimedWord]:
    """Drop the repeats that had no time to be said in. What people really repeat takes time."""
    keys = ["".join(filter(str.isalnum, word.text.casefold())) for word in words]
    looped: set[int] = set()
    for size in range(1, LONGEST_REPEAT + 1):
        echoes = np.array(keys[size:], str) == np.array(keys[:-size], str)
        for first, stop in runs(echoes) + size:
            indices = range(first, stop)
            if len(indices) >= max(size, SHORTEST_LOOP):
                seconds = median(words[i].end - words[i].start for i in indices)
                looped.update(indices if seconds < QUICKEST_REPEAT else ())
    return [word for index, word in enumerate(words) if index not in looped]


def _seconds(intervals: list[Interval]) -> float:
    return sum(interval.seconds for interval in intervals)


def _with_margins(speech: list[Interval]) -> list[Interval]:
    return joined([Interval(max(0, start - MARGIN), end + MARGIN) for start, end in speech], 0)


def _longest_pause(speech: list[Interval], first: int, stop: int) -> int:
    """The index, from `first` up to `stop`, of the interval with the most silence before it."""
    places = range(max(first, 1), stop)
    return max(reversed(places), key=lambda i: min(speech[i].start - speech[i - 1].end, 2 * MARGIN))


def _on_timeline(words: list[TimedWord], parts: list[Interval]) -> Iterator[TimedWord]:
    """From times in the joined `parts` to times in the recording."""
    ends = np.cumsum([part.seconds for part in parts])
    for word in words:
        # Whisper counts a pause to the word after it, so a word is where its end is.
        index = int(np.searchsorted(ends[:-1] + MARGIN / 2, word.end))
        part, shift = parts[index], parts[index].end - float(ends[index])
        yield word._replace(start=max(word.start + shift, part.start), end=word.end + shift)


def _within(word: TimedWord, speech: list[Interval]) -> TimedWord:
    """`word` without the silence around it."""
    said = Interval(min(max(word.start, word.end - LONGEST_WORD), word.end), word.end)
    start, end = max(said.within(speech), key=lambda part: part.seconds, default=said)
    return word._replace(start=start, end=end)


def _missed(speech: list[Interval], words: list[TimedWord]) -> list[Interval]:
    """The longer stretches of speech that have no word."""
    missed = []
    gaps = zip([0, *(w.end for w in words)], [*(w.start for w in words), np.inf], strict=True)
    for gap in map(Interval._make, gaps):
        shared = [part for part in gap.within(speech) if part.seconds > LEAST_SPEECH]
        missed += shared if _seconds(shared) > LEAST_MISSED else []
    return missed
