import pytest

from m3hg.datasets import detect_language, from_turns, read
from m3hg.datasets.language import by_language


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("en", ["Hi!", "Okay."]),
        ("en", ["Hey , Pheebs ?"]),
        ("en", ["😀", "42", "\x1b"]),
        ("en", ["My order is a 拿铁, please.", "Sure thing, here you go."]),
        ("zh", ["你好"]),
        ("zh", ["我的iPhone坏了", "OK，這是我的錯"]),
        ("fr", ["Je suis triste.", "Pourquoi ?"]),
        ("de", ["Ich habe den Job!", "Das ist toll!"]),
        ("es", ["Hola, ¿qué tal?", "Muy mal.", "¿Por qué?"]),
        ("ru", ["Привет!"]),
        ("ja", ["今日は元気？", "仕事が大変です。"]),
        ("ko", ["안녕하세요"]),
    ],
)
def test_short_dialogues(code, lines):
    assert detect_language(from_turns(lines)) == code


@pytest.mark.parametrize(("corpus", "code"), [("ecf", "en"), ("mecad", "zh")])
def test_every_real_conversation(real_data, corpus, code):
    conversations = read(real_data / corpus / "test_data_pair.json")
    assert {detect_language([c]) for c in conversations} | {detect_language(conversations)} == {
        code
    }


def test_a_short_spanish_chat_among_english_ones():
    chats = [["Where is my parcel?", "It left today."]] * 200 + [["Hola, ¿qué tal?", "Muy mal."]]
    chats += [["Okay."], ["Ciao Maria"], ["好的"]]
    found = by_language(from_turns([{"turns": turns} for turns in chats]), each=True)
    assert found == {"en": [*range(200), 201, 202], "es": [200], "zh": [203]}
