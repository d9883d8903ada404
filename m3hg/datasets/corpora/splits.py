"""Fixing train, valid and test, the same way on every run."""

from m3hg.conversation import SPLITS, Conversation
from m3hg.monitor import Monitor
from m3hg.utils.files import digest

VALID_SHARE = 0.2
VALID_SHARE_WITHOUT_TRAIN = 0.25  # a valid split is small, so more of it is needed


def fix_splits(conversations: list[Conversation], source: str, monitor: Monitor) -> None:
    """Give a labelled corpus both a train and a valid split. Test is never touched."""
    for conversation in conversations:
        if not conversation.labelled and conversation.split in SPLITS:
            conversation.split = None
    train, valid, test, unsplit = (
        [c for c in conversations if c.labelled and c.split == split] for split in (*SPLITS, None)
    )
    for conversation in unsplit:
        conversation.split = "train"

    if train and unsplit:
        monitor.notice(f"{source}: {len(unsplit)} conversations name no split, so they join train.")
    if (train or unsplit) and not valid:
        missing = "valid split" if train or test else "splits"
        monitor.notice(f"{source} has no {missing}: {hold_out(train + unsplit, VALID_SHARE)}.")
    elif unsplit and not train:
        monitor.notice(f"{source}: the {len(unsplit)} conversations with no split are its train.")
    elif valid and not train:
        monitor.notice(
            f"{source} has no train split, so its valid split is divided: "
            f"{hold_out(valid, VALID_SHARE_WITHOUT_TRAIN)}. Test is left alone, but scores are "
            "not like for like with published ones. Add the train split to train on all of it."
        )
    elif test and not train:
        monitor.notice(f"{source} has only a test split. To train on it, add a train split.")
    if train and not test:
        monitor.notice(f"{source} has no test split, so only valid is scored. Add one to test on.")


def in_split_order(conversations: list[Conversation]) -> list[Conversation]:
    """Train, valid, test, then the rest, each in file order."""
    rank: dict[str | None, int] = {split: index for index, split in enumerate(SPLITS)}
    return sorted(conversations, key=lambda c: rank.get(c.split, len(SPLITS)))


def hold_out(conversations: list[Conversation], share: float) -> str:
    """Divide conversations into train and valid, and say how."""
    by_series = all(c.series for c in conversations) and len({c.series for c in conversations}) > 1
    keys = [str(c.series if by_series else c.id) for c in conversations]
    groups = sorted(set(keys), key=digest)
    held = set(groups[: max(1, round(share * len(groups)))] if len(groups) > 1 else [])
    for conversation, key in zip(conversations, keys, strict=True):
        conversation.split = "valid" if key in held else "train"
    if not held:
        return "its one conversation is train, and a second is needed for valid"
    valid = sum(key in held for key in keys)
    series = f" ({len(held)} of {len(groups)} series)" if by_series else ""
    return f"{len(keys) - valid} conversations are train and {valid}{series} are held out as valid"
