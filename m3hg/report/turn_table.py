"""A conversation for the terminal: a row a turn, with the words of each reason underlined.

It is laid out here because rich's tables take 2 ms a row, too slow for a large batch.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells
from rich.color import ColorSystem
from rich.style import Style

from m3hg.conversation import Conversation, Triplet, Utterance
from m3hg.report import reasons
from m3hg.report.results import Results
from m3hg.report.text import COLOURS, clock, shorten, split_columns
from m3hg.utils.printable import printable

Cell = list[tuple[str, str]]  # pieces of text, each with its style

GAP = "  "
LEAST_WIDTH = 8
MOST_WIDTH = {"Speaker": 16}
FLEXIBLE = ("Text", "Because of")  # these share the room that the other columns leave
_TOKEN = re.compile(r"\n| +|[\u2e80-\ud7af]|[^ \n\u2e80-\ud7af]+")  # CJK may break anywhere


def table_pieces(results: Results, width: int, colours: ColorSystem | None) -> Iterator[str]:
    for answer in results.answers:
        lines = _lines(answer, results.title(answer), width)
        yield "".join(_painted(line, colours).rstrip() + "\n" for line in lines) + "\n"


def _painted(line: Cell, colours: ColorSystem | None) -> str:
    if not colours:
        return "".join(text for text, _ in line)
    return "".join(Style.parse(style).render(text, color_system=colours) for text, style in line)


def _lines(answer: Conversation, title: str, width: int) -> Iterator[Cell]:
    shared, varying = split_columns(answer)
    facts = [f"{name}: {value}" for name, value in shared.items()]
    facts += [f"from {' + '.join(answer.modality_names)}"] if answer.modalities else []
    yield from _wrapped([(title, "bold"), *((f" · {fact}", "dim") for fact in facts)], width)
    if answer.problem:
        yield from _wrapped([(f"Not handled. {answer.problem}", "yellow")], width)
        return
    columns = _columns(answer, varying)
    widths = _widths(columns, width)
    yield from _row([[(name, "dim")] for name in columns], widths)
    yield [("─" * (sum(widths) + len(GAP) * (len(widths) - 1)), "dim")]
    for cells in zip(*columns.values(), strict=True):
        yield from _row(cells, widths)


def _columns(answer: Conversation, notes: Sequence[str]) -> dict[str, list[Cell]]:
    turns, causes = answer.utterances, reasons.ranked_causes(answer)
    marked = reasons.highlighted_reasons(answer)
    said = [
        [(words, f"underline {COLOURS[emotion]}" if emotion else "") for words, emotion in pieces]
        + ([(f"\n{note}", "dim")] if note else [])
        for pieces, note in zip(marked, notes, strict=True)
    ]
    columns = {
        "#": [[(str(u.turn), "dim")] for u in turns],
        "Speaker": [[(u.speaker, "bold")] for u in turns],
        "Time": [[(clock(u.start), "dim")] for u in turns],
        "Text": said,
        "Voice": [_voice(u) for u in turns],
        "Emotion": [_feeling(u) for u in turns],
        "Because of": [_because(u, causes.get(u.turn, [])) for u in turns],
    }
    for name in ("Speaker", "Time", "Voice"):
        if not any(text for cell in columns[name] for text, _ in cell):
            del columns[name]
    return columns


def _chance(probability: float | None) -> tuple[str, str]:
    return "" if probability is None else f" {probability:.0%}", "dim"


def _voice(u: Utterance) -> Cell:
    style = "bold" if reasons.is_raised(u) else "dim"
    return [] if u.arousal is None else [(f"{u.arousal:+z.1f}", style)]


def _feeling(u: Utterance) -> Cell:
    if reasons.is_only_possible(u):
        return [(f"possibly\n{u.emotion}", "dim"), _chance(u.emotion_probability)]
    emotion = reasons.counted_emotion(u)
    style = f"bold {COLOURS[emotion]}" if emotion else "dim"
    return [(u.emotion or "", style), _chance(u.emotion_probability)]


def _because(u: Utterance, triplets: Sequence[Triplet]) -> Cell:
    if not triplets:
        return [(reasons.NO_CAUSE, "dim")] if reasons.is_emotional(u) else []
    cell: Cell = []
    for t in triplets:
        place = "this turn" if t.cause_turn == u.turn else f"turn {t.cause_turn}"
        first = t is triplets[0] and not reasons.is_only_possible(u)
        cell += [("\n" * bool(cell) + place, "" if first else "dim"), _chance(t.probability)]
        if t.span and t is triplets[0]:  # the others' words are underlined in their turns
            cell.append((f" “{shorten(t.span.text, 60)}”", COLOURS[t.emotion] if first else "dim"))
    return cell


def _widths(columns: dict[str, list[Cell]], width: int) -> list[int]:
    widths = {}
    for name, cells in columns.items():
        text = "\n".join("".join(text for text, _ in cell) for cell in [[(name, "")], *cells])
        widths[name] = min(
            max(map(cell_len, printable(text).split("\n"))), MOST_WIDTH.get(name, width)
        )
    fixed = sum(size + len(GAP) for name, size in widths.items() if name not in FLEXIBLE)
    room = width - fixed - len(GAP)
    narrow, wide = sorted(FLEXIBLE, key=widths.__getitem__)
    widths[narrow] = min(widths[narrow], max(LEAST_WIDTH, room // 2))
    widths[wide] = min(widths[wide], max(LEAST_WIDTH, room - widths[narrow]))
    return list(widths.values())


def _row(cells: Sequence[Cell], widths: Sequence[int]) -> Iterator[Cell]:
    for parts in zip_longest(*map(_wrapped, cells, widths, strict=True), fillvalue=[]):
        line: Cell = []
        for part, width in zip(parts, widths, strict=True):
            used = sum(cell_len(text) for text, _ in part)
            line += [*part, (" " * (width - used) + GAP, "")]
        yield line


def _wrapped(cell: Cell, width: int) -> list[Cell]:
    """Lines of at most `width`, broken between words where that is possible."""
    lines: list[Cell] = [[]]
    used = 0
    for text, style in cell:
        for token in _TOKEN.findall(printable(text)):
            for part in chop_cells(token, width) if cell_len(token) > width else [token]:
                size = cell_len(part)
                if part[0] == " " and used + size > width:
                    used = width
                    continue
                if part == "\n" or used + size > width:
                    lines.append([])
                    used = 0
                if part != "\n":
                    joins = bool(lines[-1]) and lines[-1][-1][1] == style
                    lines[-1].append((lines[-1].pop()[0] + part if joins else part, style))
                    used += size
    return lines
