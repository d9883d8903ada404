"""Plain text: scripts, and what chat programs, meeting tools and captioners save."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from m3hg.datasets.transcripts import stamps
from m3hg.datasets.transcripts.asides import FOOTER
from m3hg.datasets.transcripts.conversations import Parsed, build_conversations, by_day_if_too_long
from m3hg.datasets.transcripts.fitting import LINES_SAMPLED, Fit, best_fits
from m3hg.datasets.transcripts.layouts import Kind
from m3hg.datasets.transcripts.lines import LineReader, Lines
from m3hg.datasets.transcripts.options import ReadOptions
from m3hg.datasets.transcripts.rows import Row, about_rows
from m3hg.errors import M3hgError

_END_OF_TURN = "__eou__"  # DailyDialog's, with a conversation on each line
_LINES_SHOWN = 6
_COMMON_OPENING = re.compile(
    r"[a-z-]|(?:I|You|We|It|He|She|They|The|That|This|Wh\w+|How|Did|Do|Is|Yes|Yeah|No|Oh|So|Okay)\b"
)


def parse(text: str, path: Path, options: ReadOptions) -> Parsed:
    """Read a conversation, in the layout that explains most of its lines."""
    layout, rows = _rows(Lines(text, str(path)), options)
    return Parsed(layout, build_conversations(rows, str(path), path.stem, options))


def is_dialogue(text: str) -> bool:
    """Whether a cell's text is a conversation, and not one message with a colon or two in it."""
    if "\n" not in text or not (fits := best_fits(Lines(text, "").texts)):
        return False
    turns, names = fits[0].turns, fits[0].names
    is_timed = all(turn.when and turn.name for turn in turns.values())
    return is_timed or (len(names) > 1 and (0 in turns or len(names) < len(turns)))


def rows_in_cell(text: str, place: str) -> list[Row]:
    """The turns of a conversation that is written in one cell of a table."""
    lines = Lines(text, place)
    fits = best_fits(lines.texts)
    return LineReader(lines, fits[0].layout).rows() if fits else list(_nameless(lines))


def _rows(lines: Lines, options: ReadOptions) -> tuple[str, Iterable[Row]]:
    if lines.texts and _END_OF_TURN in lines.texts[0]:
        return "DailyDialog's text", _daily_dialog(lines)
    fits = best_fits(lines.texts)
    if len(fits) > 1:
        first, second = (fit.layout.example for fit in fits)
        raise _doubt(f"this reads both as `{first}` and as `{second}`", lines, min(fits[0].turns))
    if unexplained := _with_hidden_speakers(fits, lines):
        raise _doubt("no known layout tells the speakers from their words", lines, unexplained[0])
    if not fits:
        options.monitor.notice(f"{lines.source}: no speakers are named, so each line is a turn.")
        return "text with a turn on each line", _nameless(lines)

    reader = LineReader(lines, fits[0].layout)
    rows = reader.rows()
    for remark, about in reader.remarks.items():
        places, example = [lines.place(at) for at in sorted(about)], lines.texts[min(about)]
        options.monitor.notice(about_rows(places, f"{example[:60]!r} {remark}."))
    dates = (stamps.DATE.search(row.record.get("time", "")) for row in rows)
    days = [date[0] if date else "" for date in dates]
    return f"text as in `{fits[0].layout.example}`", by_day_if_too_long(rows, days, options)


def _with_hidden_speakers(fits: list[Fit], lines: Lines) -> list[int]:
    """Lines that seem to hold a name, though no layout has found one."""
    if not fits:
        sample = lines.texts[:LINES_SAMPLED]
        dated = [at for at, line in enumerate(sample) if stamps.DATE_AND_TIME.search(line)]
        return dated if 2 * len(dated) > len(sample) > 1 else []
    turns = fits[0].turns if fits[0].layout.kind is Kind.NAMELESS else {}
    first_words = {turn.words.split()[0] for turn in turns.values()}
    are_few = 1 < len(first_words) <= len(turns) / 2
    return list(turns) if are_few and not any(map(_COMMON_OPENING.match, first_words)) else []


def _doubt(reason: str, lines: Lines, at: int) -> M3hgError:
    shown = zip(lines.numbers[at : at + _LINES_SHOWN], lines.texts[at:], strict=False)
    return M3hgError(
        f"{lines.place(at)}: {reason}. Write each turn as `Name: words`, or save a table with "
        "`speaker` and `text` columns." + "".join(f"\n{n:>6}  {text[:100]}" for n, text in shown)
    )


def _nameless(lines: Lines) -> Iterator[Row]:
    for at, line in enumerate(lines.texts):
        if not FOOTER.fullmatch(line):
            yield Row(lines.place(at), {"text": line})


def _daily_dialog(lines: Lines) -> Iterator[Row]:
    for at, line in enumerate(lines.texts):
        for words in line.split(_END_OF_TURN):
            yield Row(lines.place(at), {"conversation": lines.numbers[at], "text": words.strip()})
