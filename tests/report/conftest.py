import shutil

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


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Open HTML from a file; afterwards, check that it raised no error and used no network."""
    page, problems = browser.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: request.url.startswith("http") and problems.append(request))

    def visit(html, width=1100):
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield visit
    page.close()
    assert not problems
