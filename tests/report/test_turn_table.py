import random
import re
from dataclasses import replace

import pytest
from rich.cells import cell_len
from rich.color import ColorSystem

from m3hg.conversation import Conversation, Utterance
from m3hg.report import render
from m3hg.report.results import Results
from m3hg.report.turn_table import table_pieces


def table(conversation, width=100, colours=None):
    return "".join(table_pieces(Results.of([conversation]), width, colours))


def test_a_conversation_shows_emotions_causes_and_spans(chat):
    assert re.search(r"Ben .* surprise 80% +turn 1 75% “sold the piano”", table(chat))
    coloured = table(chat, colours=ColorSystem.TRUECOLOR)
    assert re.search(r"I \x1b\[4[;\d]*msold the piano\x1b\[0m\.", coloured)


def test_a_column_that_would_be_empty_is_left_out(chat):
    unnamed = replace(chat, utterances=[replace(u, speaker="") for u in chat.utterances])
    assert re.search(r"# +Text +Emotion", table(unnamed))
    chat.utterances[0].start, chat.utterances[0].arousal = 65.2, 1.84
    assert re.search(
        r"# +Speaker +Time +Text +Voice +Emotion.*\n.*\n.* 1:05 .* \+1.8 ", table(chat)
    )


def test_doubts_problems_and_own_columns_are_told(chat):
    chat.utterances[1].emotion_probability, chat.utterances[0].emotion = 0.3, "joy"
    for u in chat.utterances:
        u.extra = {"shop": "Leeds", "sent": f"9:0{u.turn}"}
    spanish = replace(chat, problem="It is in Spanish.")
    text = render([replace(chat, modalities=["t"]), spanish], "table")
    assert text.startswith("Conversation 7 · shop: Leeds · from text\n")
    for part in ("sent: 9:03", "possibly", "no cause found", "Not handled. It is in Spanish."):
        assert part in text


@pytest.mark.parametrize("seed", range(20))
def test_lines_fit_and_lose_nothing(seed):
    draw = random.Random(seed)
    words = ["z", "zz z", "z" * 90, "钢琴", "钢" * 50, "\n", "   ", "😀"]
    texts = ["".join(draw.choices(words, k=draw.randint(0, 12))) for _ in range(4)]
    turns = [Utterance(n, texts[0][: 9 * n], text, "joy") for n, text in enumerate(texts, 1)]
    shown = table(Conversation(1, turns), width := draw.randint(60, 120))
    assert max(map(cell_len, shown.splitlines())) <= width
    for character in "z钢😀":
        assert shown.count(character) == sum((u.speaker + u.text).count(character) for u in turns)
