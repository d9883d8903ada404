import pytest

from m3hg.conversation import Conversation, Span, Triplet, Utterance


@pytest.fixture(scope="session")
def talk():
    """Build a conversation from (emotion turn, cause turn, emotion[, words]) tuples."""

    def build(*triplets, id=1, turns=4, text="a b c d e f .", corpus=""):
        emotions = {triplet[0]: triplet[2] for triplet in triplets}
        utterances = [
            Utterance(n, "A", text, emotions.get(n, "neutral")) for n in range(1, turns + 1)
        ]
        built = [Triplet(*triplet[:3]) for triplet in triplets]
        for triplet, given in zip(built, triplets, strict=True):
            if len(given) == 4:
                start = text.index(given[3])
                triplet.span = Span(start, start + len(given[3]), given[3])
        return Conversation(id, utterances, built, causes_labelled=True, corpus=corpus)

    return build
