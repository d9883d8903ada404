"""Noticing a clip that cannot belong to its words, which usually means wrong timestamps."""

import re

# Thai, kana, Han and Hangul: scripts counted by the character
SYLLABLE = re.compile("[\u0e01-\u0e2e\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
WORDS_A_SECOND = 2.7
SYLLABLES_A_SECOND = 4.5


def speaking_seconds(text: str) -> float:
    """About how long `text` takes to say."""
    spaced, syllables = SYLLABLE.subn(" ", text)
    words = sum(any(map(str.isalnum, token)) for token in spaced.split())
    return words / WORDS_A_SECOND + syllables / SYLLABLES_A_SECOND


def implausible_length(text: str, seconds: float) -> str | None:
    """A warning if `text` could not be said in `seconds`, or would fill little of them."""
    expected = speaking_seconds(text)
    if seconds > 4 * expected + 10:
        verdict = "long"
    elif 6 * seconds + 0.5 < expected:
        verdict = "short"
    else:
        return None
    return (
        f"at {seconds:.1f} s it is far too {verdict} for words that take about {expected:.1f} s; "
        "check that it is the right clip"
    )
