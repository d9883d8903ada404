"""What a reader is told of an emotion: how sure it is, and which of its causes says why."""

from dataclasses import replace

from m3hg.conversation import NEUTRAL, Conversation, Triplet, Utterance
from m3hg.report.text import cause_words, causes_by_turn, highlights
from m3hg.report.vocabulary import content_words

LIKELY_FROM = 0.4  # an emotion under this probability is only possible
RAISED_FROM = 1.0  # of arousal
REASON_WORDS = 2  # content words; `python -m benchmarks.causes` compares other choices
NO_CAUSE = "no cause found"


def is_emotional(utterance: Utterance) -> bool:
    return utterance.emotion not in (None, NEUTRAL)


def is_only_possible(utterance: Utterance) -> bool:
    """Whether its emotion is too doubtful to count. A label has no probability, and counts."""
    probability = utterance.emotion_probability
    return is_emotional(utterance) and probability is not None and probability < LIKELY_FROM


def counted_emotion(utterance: Utterance) -> str | None:
    """The emotion under which summaries count this turn, if any."""
    return None if not is_emotional(utterance) or is_only_possible(utterance) else utterance.emotion


def is_raised(utterance: Utterance) -> bool:
    return utterance.arousal is not None and utterance.arousal >= RAISED_FROM


def states_reason(conversation: Conversation, triplet: Triplet, needed: int = REASON_WORDS) -> bool:
    """Whether a cause's words say what happened, as "What?!", "Great" and "that" do not."""
    return len(set(content_words(cause_words(conversation, triplet)))) >= needed


def ranked_causes(
    conversation: Conversation, needed: int = REASON_WORDS
) -> dict[int, list[Triplet]]:
    """Each emotion turn's triplets: those that state a reason, then the rest, by probability."""

    def place(triplet: Triplet) -> tuple[bool, float]:
        return not states_reason(conversation, triplet, needed), -(triplet.probability or 0)

    causes = sorted(causes_by_turn(conversation).items())
    return {turn: sorted(triplets, key=place) for turn, triplets in causes}


def without_doubtful_causes(conversation: Conversation) -> Conversation:
    """Without the triplets of emotions that are only possible."""
    turns = conversation.utterances
    kept = [t for t in conversation.triplets if not is_only_possible(turns[t.emotion_turn - 1])]
    return replace(conversation, triplets=kept)


def highlighted_reasons(conversation: Conversation) -> list[list[tuple[str, str | None]]]:
    """`highlights` for the causes of likely emotions that state a reason."""
    likely = without_doubtful_causes(conversation).triplets
    kept = [triplet for triplet in likely if states_reason(conversation, triplet)]
    return highlights(replace(conversation, triplets=kept))
