"""Reading input: corpora, transcripts and the media that goes with them. See docs/inputs.md."""

from m3hg.datasets.catalogue import is_named_corpus, load_corpus, register_corpus
from m3hg.datasets.language import detect_language
from m3hg.datasets.reading import describe, find_recording, from_turns, join_spans, read
from m3hg.datasets.summary import statistics
from m3hg.datasets.transcripts.limits import problem_of

__all__ = [
    "describe",
    "detect_language",
    "find_recording",
    "from_turns",
    "is_named_corpus",
    "join_spans",
    "load_corpus",
    "problem_of",
    "read",
    "register_corpus",
    "statistics",
]
