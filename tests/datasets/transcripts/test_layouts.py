"""Random conversations, written as each program writes them, must be read back as they were."""

import random
import zipfile

import pytest

from m3hg.datasets import describe, read
from m3hg.datasets.transcripts import limits

NAMES = ["Mira Holt", "Tobias", "Speaker 2", "Ana de Souza", "陈小雨", "Dr. Lee"]
CHAT_NAMES = [
    "+1 (555) 010-4477",
    "~ Kit",
    "🦊",
    "Holt, Mira",
    "Tobias (he/him)",
    "mum 2",
    "kit_99",
]
SENTENCES = [
    "The kiln cracked overnight.",
    "Oh no",
    "yeah",
    "Can we meet at 9:30?",
    "one thing is sure: we lost the batch",
    "See https://pots.example/kiln first.",
    "窑昨晚裂了。",
    '"Fragile", it said - twice!',
    "42",
]

# {m} is the minute and {s} the second. Each entry is the text before the turns, a turn and the end.
CHATS = {
    "WhatsApp, US": ("", "3/9/24, 7:{s}\u202fPM - {name}: {text}\n", ""),
    "WhatsApp, iPhone": (
        "[09/03/2024, 19:00:00] Pots: \u200eMessages and calls are end-to-end encrypted.\n",
        "[09/03/2024, 19:02:{s}] \u202a{name}\u202c: {text}\r\n",
        "\u200e[09/03/2024, 19:09:00] Tobias: \u200eBild weggelassen\n",
    ),
    "WhatsApp, German": (
        '09.03.24, 19:00 - Mira hat die Gruppe "Plan: B" erstellt.\n',
        "09.03.24, 19:{s} - {name}: {text}\n",
        "09.03.24, 20:00 - Tobias: <Medien ausgeschlossen>\n",
    ),
    "WhatsApp, Brazil": ("", "09/03/2024 7:{s} da noite - {name}: {text}\n", ""),
    "WhatsApp, Finnish": ("", "9.3.2024 klo 19.{s} - {name}: {text}\n", ""),
    "WhatsApp, Quebec": ("", "2024-03-09 19 h {s} - {name}: {text}\n", ""),
    "WhatsApp, French": ("", "[09/03/2024 à 19:02:{s}] {name} : {text}\n", ""),
    "WhatsApp, Chinese": ("", "[2024/3/9 下午7:02:{s}] {name}: {text}\n", ""),
    "WhatsApp, Korean": ("", "2024. 3. 9. 오후 7:{s} - {name}: {text}\n", ""),
    "WhatsApp, Arabic": ("", "\u200f٩\u200f/٣\u200f/٢٠٢٤، ٧:٠٢ م - {name}: {text}\n", ""),
    "WhatsApp Web": ("", "[7:{s} pm, 09/03/2024] {name}: {text}\n", ""),
    "KakaoTalk": ("", "2024년 3월 9일 오후 7:{s}, {name} : {text}\n", ""),
    "KakaoTalk, PC": ("--- 2024년 3월 9일 토요일 ---\n", "[{name}] [오후 7:{s}] {text}\n", ""),
    "LINE": (
        "[LINE] Chat history in Pots\nSaved on: 2024/03/10, 08:00\n\n2024/03/09(Sat)\n",
        "19:{s}\t{name}\t{text}\n",
        "20:00\tTobias\t[Sticker]\n20:01\t\tKit joined the group.\n",
    ),
    "Zoom chat": ("", "2024-03-09 14:00:{s} From {name} To Everyone:\n\t{text}\n\n", ""),
    "Zoom chat, older": ("", "14:00:{s}\t From  {name} : {text}\n", ""),
    "Zoom captions": ("", "[{name}] 10:25:{s}\n{text}\n\n", ""),
    "Webex chat": ("", "from {name} to everyone:    2:{s} PM\n{text}\n", ""),
    "Zendesk": (
        "(10:00:00 AM) *** Kit joined the chat ***\n",
        "(10:02:{s} AM) {name}: {text}\n",
        "",
    ),
    "LivePerson": ("", "{name} (10:02:{s} AM): {text}\n", ""),
    "LiveChat": ("", "{name} (Sat, 3/9/2024, 07:02:{s} pm Europe/London)\n{text}\n\n", ""),
    "Discord": ("", "{name} — Today at 7:{s} PM\n{text}\n", ""),
    "DiscordChatExporter": (
        "=====\nGuild: Pots\nChannel: general\n=====\n\n",
        "[09-Mar-24 07:{s} PM] {name}\n{text}\n\n{{Reactions}}\n👍 (2)\n\n",
        "=====\nExported 12 message(s)\n=====\n",
    ),
    "Slack": ("", "{name}\n  7:{s} PM\n{text}\n\n", ""),
    "Slack, compact": ("", "{name}  [7:{s} PM]\n{text}\n", ""),
    "Teams chat": ("", "[3/9 7:{s} PM] {name}\n{text}\n\n", ""),
    "Telegram": ("", "{name}, [09.03.2024 19:{s}]\n{text}\n\n", ""),
    "WeChat": ("", "{name} 2024-03-09 19:02:{s}\n{text}\n\n", ""),
    "WeChat, newer": ("", "{name}\n2024年03月09日 19:{s}\n{text}\n\n", ""),
    "QQ": ("", "2024-03-09 19:02:{s} {name}\n{text}\n\n", ""),
    "iMessage": (
        "",
        "Mar 09, 2024  7:02:{s} PM (Read by you after 2 seconds)\n{name}\n{text}\n\n",
        "",
    ),
    "ISO log": ("", "2024-03-09T19:02:{s}.120Z {name}: {text}\n", ""),
    "IRC": ("", "[2024-03-09 19:02:{s}] <{name}> {text}\n", ""),
}
RECORDINGS = {
    "Otter": ("Pots\n\n", "{name}  0:{s}  \n{text}\n\n", "\nTranscribed by https://otter.ai\n"),
    "Teams": (
        "Pots\nMarch 9, 2024, 7:00PM\n5m 3s\n\nMira Holt started transcription\n\n",
        "\n{name}   0:{s}\n{text}\n",
        "\nMira Holt stopped transcription\n",
    ),
    "Teams, older": ("", "0:0:{s}.0 --> 0:1:0.0\n{name}\n{text}\n", ""),
    "Teams, copied": ("", "{name}\n0:{s}\n{text}\n", ""),
    "Rev": ("", "{name} (00:{s}):\n{text}\n\n", ""),
    "Rev, in columns": ("", "{name}    00:00:{s}    {text}\n", ""),
    "Sonix": ("", "{name}: [00:00:{s}] {text}\n\n", ""),
    "Trint": ("", "{name} [00:00:{s}] {text}\n\n", ""),
    "Happy Scribe": ("", "[00:00:{s}.000] - {name}\n{text}\n\n", ""),
    "Descript": ("# Pots\n\n", "[00:00:{s}] **{name}:** {text}\n\n", ""),
    "Fathom": ("", "0:{s} - {name}\n  {text}\n\n", ""),
    "Fireflies": ("", "{name} - 00:{s}\n{text}\n\n", ""),
    "Gong": ("", "0:{s} | {name}\n{text}\n\n", ""),
    "Premiere": ("", "00:00:{s}:00 - 00:01:00:00\n{name}\n{text}\n\n", ""),
    "Zoom recording's chat": ("", "00:00:{s}\t{name}:\t{text}\n", ""),
    "Meet": (
        "Pots\nTranscript\n",
        "00:00:{s}\n \n{name}: {text}\n",
        "Meeting ended after 00:01:00 👋",
    ),
    "Meet's chat": ("", "00:00:{s}.000,00:01:00.000\n{name}: {text}\n\n", ""),
    "Whisper with speakers": ("", "[00:{s}.000 --> 01:00.000]  [{name}]: {text}\n", ""),
}
SCRIPTS = {
    "typed": ("", "{name}: {text}\n", ""),
    "bold": ("", "**{name}**: {text}\n\n", ""),
    "listed": ("", "- {name}: {text}\n", ""),
    "brackets": ("", "[{name}] {text}\n", ""),
    "dashes": ("", "{name} - {text}\n", ""),
    "tabs": ("", "{name}\t{text}\n", ""),
    "name above": ("", "{name}\n{text}\n\n", ""),
}
LAYOUTS = CHATS | RECORDINGS | SCRIPTS


def written(layout, turns):
    head, turn, foot = LAYOUTS[layout]
    return head + "".join(turn.format(name=n, text=t, s=s) for n, t, s in turns) + foot


@pytest.mark.parametrize("layout", LAYOUTS)
def test_random_conversations_are_read_back(write, layout):
    for seed in range(6):
        draw = random.Random(f"{layout}{seed}")
        names = draw.sample(NAMES + CHAT_NAMES * (layout not in SCRIPTS or layout == "typed"), 3)
        speakers = [*names[:2], *names[:2], *draw.choices(names, k=draw.randint(0, 8))]
        turns = [(name, draw.choice(SENTENCES), 10 + n) for n, name in enumerate(speakers)]
        (found,) = read(write("talk.txt", written(layout, turns)))
        expected = [(n, t, s if layout in RECORDINGS else None) for n, t, s in turns]
        assert [(u.speaker, u.text, u.start) for u in found.utterances] == expected
        assert all(bool(u.extra) == (layout in CHATS) for u in found.utterances)


def test_a_messages_later_lines_stay_with_it(write):
    text = (
        "9/3/24, 19:02 - Mira: Orders\nTobias: 3 mugs\n10/3/24\nKit left\n9/3/24, 19:03 - Kit: Ok"
    )
    first, second = read(write("talk.txt", text))[0].utterances
    assert first.text == "Orders Tobias: 3 mugs 10/3/24 Kit left"
    assert second.extra == {"time": "9/3/24, 19:03"}


def test_a_chat_over_the_limit_is_divided_by_day(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TURNS", 3)
    text = "".join(f"{day}/3/24, 19:02 - Mira: Hi\n" for day in (8, 8, 9, 9))
    assert [c.id for c in read(write("talk.txt", text))] == ["8/3/24", "9/3/24"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Pots\n0:01\nMira\nKit\n0:05\nAna\nTobias\n", "reads both as"),
        (
            "19:02 Mira Holt hello\n19:03 Kit hi\n19:04 Mira Holt so\n19:05 Kit yes",
            "no known layout",
        ),
        ("Mira§2024-03-09 19:02§hello\nKit§2024-03-09 19:03§hi", "no known layout"),
    ],
)
def test_doubt_is_refused(write, refusal, text, words):
    assert words in refusal(read, write("talk.txt", text))


def test_a_word_document_and_what_info_shows_of_it(folder):
    turn = "<p><r><br/><t>{}   0:03</t></r><r><br/><t>It </t></r><r><t>cracked.</t></r></p>"
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(folder / "a.docx", "w") as archive:
        body = turn.format("Mira") + turn.format("Kit")
        archive.writestr("word/document.xml", f'<document xmlns="{space}">{body}</document>')
    facts = describe(folder / "a.docx")
    assert "Name 0:03" in facts["layout"]
    assert facts["turns_by_speaker"] == {"Mira": 1, "Kit": 1}
    assert facts["first_turns"][1] == {"speaker": "Kit", "text": "It cracked.", "start": 3}
