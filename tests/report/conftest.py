import pytest

from m3hg.conversation import Conversation, Span, Triplet, Utterance


def span(text, words):
    return Span(text.index(words), text.index(words) + len(words), words)


@pytest.fixture
def chat():
    """A prediction with an earlier cause, a turn that is its own cause, and a later cause."""
    texts = ["I sold the piano.", "You did what?", "... Sorry .", "钢琴是奶奶留下的。"]
    return Conversation(
        7,
        [
            Utterance(1, "Ada", texts[0], "neutral", 0.9),
            Utterance(2, "Ben", texts[1], "surprise", 0.8),
            Utterance(3, "Ada", texts[2], "sadness", 0.7),
            Utterance(4, "小林", texts[3], "neutral", 0.6),
        ],
        [
            Triplet(2, 1, "surprise", 0.75, span(texts[0], "sold the piano")),
            Triplet(3, 3, "sadness", 0.5),
            Triplet(3, 4, "sadness", 0.25, span(texts[3], "奶奶留下")),
        ],
        causes_labelled=True,
    )


@pytest.fixture
def awkward():
    """Build a conversation in which the id, the speaker, the text and the span are all `words`."""

    def build(words):
        triplet = Triplet(1, 1, "joy", 0.5, span(words, words))
        return Conversation(words, [Utterance(1, words, words, "joy", 0.5)], [triplet], True)

    return build


@pytest.fixture
def shown():
    """What a renderable prints."""
    from rich.console import Console

    def show(renderable, width=100, **options):
        console = Console(width=width, **options)
        with console.capture() as capture:
            console.print(renderable)
        return capture.get()

    return show
