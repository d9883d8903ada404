"""What a source calls a turn, which pairs, clips and precomputed features all go by."""

from m3hg.conversation import Utterance


def source_number(utterance: Utterance) -> int | str:
    """The turn's number or id in its transcript. That may count from 0, or have gaps."""
    return utterance.turn if utterance.source_id is None else utterance.source_id
