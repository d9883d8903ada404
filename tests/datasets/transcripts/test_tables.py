import csv
import datetime
import io

import openpyxl
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from m3hg.conversation import Conversation, Triplet, Utterance
from m3hg.datasets import read
from m3hg.datasets.transcripts import limits

CLEAN = (
    "speaker,text,start,end,emotion,causes\n"
    'Zoë,"I won, at last!",0.5,2,joy,1\n'
    "Bob,Oh no.,62.25,64,sadness,1;2\n"
)
EXPECTED = Conversation(
    "chat",
    [
        Utterance(1, "Zoë", "I won, at last!", "joy", start=0.5, end=2),
        Utterance(2, "Bob", "Oh no.", "sadness", start=62.25, end=64),
    ],
    [Triplet(1, 1, "joy"), Triplet(2, 1, "sadness"), Triplet(2, 2, "sadness")],
    causes_labelled=True,
)


def separated(separator):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(csv.reader(io.StringIO(CLEAN)))
    return out.getvalue()


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": separated(";").replace("0.5", "0,5").replace(".25", ",25"),
    "tabs": separated("\t"),
    "bars": separated("|"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": separated("\t").encode("utf-16"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,,,\n"),
    "title": "Transcript\nExported on Monday, by Ann\n\n" + CLEAN,
    "letter case": CLEAN.replace("speaker,text", "SPEAKER , Text").replace("joy", "Happy"),
    "other names": CLEAN.replace("speaker,text,start,end", "Author,Message,Start Time,End (s)"),
    "clock times": CLEAN.replace("62.25,64", '"00:01:02,250",1:04'),
    "milliseconds": CLEAN.replace("0.5,2", "500,2000").replace("62.25,64", "62250,64000"),
    "repeated header": CLEAN.replace("Bob", CLEAN.split("\n")[0] + "\nBob"),
}


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_same_result(write, way):
    assert read(write("chat.csv", SAVED[way])) == [EXPECTED]


def test_workbook_with_notes_and_time_cells(folder):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the export"])
    sheet = book.create_sheet()
    sheet.append(["Monday's call"])
    sheet.append(CLEAN.split("\n")[0].split(","))
    sheet.append(["Zoë", "I won, at last!", 0.5, 2, "joy", 1])
    sheet.append(["Bob", "Oh no.", datetime.time(0, 1, 2, 250_000), 64, "Sad", "1, 2"])
    book.save(folder / "chat.xlsx")
    assert read(folder / "chat.xlsx") == [EXPECTED]


def test_each_sheet_is_read(folder, said):
    book = openpyxl.Workbook()
    for title in ("Monday", "Tuesday"):
        sheet = book.create_sheet(title)
        sheet.append(["text"])
        sheet.append([f"It is {title}."])
    book.save(folder / "days.xlsx")
    conversations = read(folder / "days.xlsx")
    assert [c.id for c in conversations] == ["Monday", "Tuesday"]
    assert said(conversations) == [("", "It is Monday."), ("", "It is Tuesday.")]


@pytest.mark.parametrize(
    ("content", "place", "remedy"),
    [
        ("who,what\nAnn,Hi\n", "row 1", "--columns text=NAME"),
        ("text,Text\na,b\n", "row 1", "Rename one"),
        ("speaker,text\nAnn,Hi\nBob,Well, no\n", "row 3", "Put quotes"),
        ('speaker,text\nAnn,"Hi\nBob,Yes\n', "row 2", "not closed"),
        ("text,emotion\nHi,bored\n", "row 2", "Use one of neutral"),
        ("text,emotion,causes\nHi,joy,1\nYo,joy,3\n", "row 3", "from 1 to 2"),
        ("text,emotion,causes\nHi,joy,0\n", "row 2", "from 1 to 1"),
        ("text,emotion,causes\nHi,neutral,1\n", "row 2", "clear its causes"),
        ("turn,text,emotion,causes\n1,a,joy,1\n1,b,joy,\n", "row 3", "its own number"),
        ("text,start\nHi,soon\n", "row 2", "Write seconds"),
        ("text,start,end\nHi,5,4\n", "row 2", "Correct the times"),
        ("text,start\nHi,400000\n", "row 2", "Count from the start"),
        ("text,split\na,train\nb,test\n", "row 3", "its own id"),
        (b"text\nHi\n\x81 \xff\x81\n", "line 3", "Save the file as UTF-8"),
        ("text\n" + "a" * (limits.MAX_TURN_CHARACTERS + 1), "row 2", "Divide it"),
        ("text\n" + "a" * 200_000, "row 2", "Divide it"),
        ("text\n" + "a\n" * (limits.MAX_TURNS + 5), f"row {limits.MAX_TURNS + 2}", "Divide it"),
        ("speaker,text\n", "", "at least one turn"),
        (" \n", "", "Save or export it again"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusal_names_file_row_and_remedy(write, refusal, content, place, remedy):
    path = write("chat.csv", content)
    message = refusal(read, path)
    assert message.startswith(f"{path}, {place}:" if place else f"{path}:")
    assert remedy in message


def test_file_size_limit(write, refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    assert "over the limit" in refusal(read, write("chat.csv", CLEAN))


def test_damaged_workbook(write, refusal):
    assert "not a readable Excel workbook" in refusal(read, write("chat.xlsx", CLEAN))


def test_columns_option_maps_and_ignores(write, said, refusal):
    path = write("chat.csv", "Agent Name,What,text,emotion\nAnn,Hi,no,bored\n")
    columns = {"speaker": "agent name", "text": "What", "emotion": ""}
    assert said(read(path, columns=columns)) == [("Ann", "Hi")]
    assert "no column 'nobody'" in refusal(read, path, columns={"speaker": "Nobody"})
    assert "not a field" in refusal(read, path, columns={"What": "text"})


def test_conversations_may_interleave_or_be_named_once(write):
    table = "conversation,text,split\nb,one,dev\n7,two,\n,three,\nb,four,\n"
    found = [(c.id, c.split, [u.text for u in c.utterances]) for c in read(write("c.csv", table))]
    assert found == [("b", "valid", ["one", "four"]), (7, None, ["two", "three"])]


def test_causes_follow_the_turn_column(write):
    (c,) = read(write("chat.csv", "turn,text,emotion,causes\n5,b,joy,0\n0,a,neutral,\n"))
    assert [(u.turn, u.source_id, u.text) for u in c.utterances] == [(1, 0, "a"), (2, 5, "b")]
    assert c.triplets == [Triplet(2, 1, "joy")]


def test_emotions_alone_leave_causes_unlabelled(write):
    (conversation,) = read(write("chat.csv", "text,emotion\nHi,joy\n"))
    assert conversation.labelled
    assert not conversation.causes_labelled


def test_wordless_turn_keeps_the_numbering(write, notices):
    table = "speaker,text,emotion,causes\nAnn,,,\nBob,Hi,joy,2\n"
    assert read(write("chat.csv", table), monitor=notices)[0].triplets == [Triplet(2, 2, "joy")]
    assert "row 2: the turn has no text" in notices.text


def test_speakers_are_one_person_in_any_case(write, said):
    conversations = read(write("chat.csv", "speaker,text\nAnn,a\nANN:,b\nunknown,c\n"))
    assert said(conversations) == [("Ann", "a"), ("Ann", "b"), ("", "c")]


def test_unquoted_words_survive_where_they_are_unambiguous(write, said):
    assert said(read(write("a.csv", "text\nWell, no\n"))) == [("", "Well, no")]
    assert said(read(write("a.txt", 'name\ttext\nAnn\t"No," I said\n'))) == [
        ("Ann", '"No," I said')
    ]


@settings(
    max_examples=30,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(st.text('ab,;\t|"\n =好', max_size=8).map("x{}x".format), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
)
def test_any_text_survives_any_separator(write, said, texts, separator):
    assume(separator != "\t" or not any("\t" in text.partition("\n")[2] for text in texts))  # rows
    turns = [("Ann", text) for text in texts]
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([("speaker", "text"), *turns])
    assert said(read(write("chat.csv", out.getvalue()))) == turns


def test_meld(real_data):
    conversations = read(real_data / "meld" / "dev_sent_emo.csv")
    assert (len(conversations), sum(len(c.utterances) for c in conversations)) == (114, 1109)
    first = conversations[0].utterances[0]
    assert (first.name, first.emotion, first.start) == ("dev_dia0_utt0", "sadness", 1257.256)


def test_a_quote_in_a_tsv_swallows_no_rows(write, said):
    turns = [("Ann", '"Tall, they said'), ("Bob", "How tall?"), ("Ann", '6 foot 2"')]
    table = "".join(f"{name}\t{text}\n" for name, text in [("speaker", "text"), *turns])
    assert said(read(write("a.tsv", table))) == turns


def test_excel_cells_are_read_as_they_were_typed(folder):
    book = openpyxl.Workbook()
    book.active.append(["text", "start", "end"])
    book.active.append(["Hi_x000D_\nthere", datetime.time(1, 23), datetime.timedelta(minutes=1530)])
    book.active["B2"].number_format = "h:mm"  # as Excel sets it on typing 1:23
    book.save(folder / "a.xlsx")
    (turn,) = read(folder / "a.xlsx")[0].utterances
    assert (turn.text, turn.start, turn.end) == ("Hi\nthere", 83, 25 * 60 + 30)


@pytest.mark.parametrize(
    ("text", "encoding"), [("Zoë can’t come…", "cp1252"), ("窑昨晚裂了，罐子全坏了。", "gbk")]
)
def test_what_windows_saves(write, said, text, encoding):
    assert said(read(write("a.csv", f"text\n{text}\n".encode(encoding)))) == [("", text)]


def test_garbled_text_is_mended(write, said):
    assert said(read(write("a.csv", "text\nI canâ€™t\nI can\x92t\n"))) == [("", "I can’t")] * 2


def test_a_markdown_table(write, said):
    table = "```\n| speaker | text |\n|---|:---|\n| Ann | Hi |\n```\n"
    assert said(read(write("a.md", table))) == [("Ann", "Hi")]
