"""Which conversations tuning reads in each epoch, and in what style. Imports no torch."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from random import Random

from m3hg.conversation import NEUTRAL, Conversation
from m3hg.datasets.lineage import Lineage
from m3hg.datasets.restyle import restyle_at_random
from m3hg.errors import M3hgError
from m3hg.extract.request import TextModel
from m3hg.monitor import SILENT, Monitor
from m3hg.training.recipe import Tuning
from m3hg.training.teacher import Teacher
from m3hg.utils.files import digest

MOST_PASSES = 3
SHARE_WITHOUT_CAUSES = 0.1  # of the text with causes, for each corpus that has none
NAMELESS_SHARE = 1 / 16  # of conversations hide their speakers, as subtitles do


@dataclass
class MixTuner:
    """Tunes a text encoder on a weighted mix of corpora."""

    conversations: Sequence[Conversation]
    recipe: Tuning
    teacher: Teacher | None = None
    monitor: Monitor = SILENT

    @cached_property
    def train(self) -> list[Conversation]:
        """The train split, and whatever unlabelled conversations the teacher can label."""
        wanted = (c for c in self.conversations if self.recipe.weights.get(c.corpus) != 0)
        return [
            c
            for c in wanted
            if (c.split == "train" and c.labelled)
            or (c.split in ("train", None) and self.teacher and self.teacher.knows(c))
        ]

    @cached_property
    def valid(self) -> list[Conversation]:
        """Those that choose the epoch: with causes, if any have them."""
        labelled = [c for c in self.conversations if c.split == "valid" and c.labelled]
        return [c for c in labelled if c.causes_labelled] or labelled

    @property
    def key(self) -> str:
        taught = [self.teacher.key] if self.teacher else []
        settings = {name: value for name, value in asdict(self.recipe).items() if value is not None}
        return digest(settings, [*map(_labels, self.train + self.valid)], *taught)

    @property
    def lineage(self) -> Lineage:
        return Lineage.of(self.train) | (self.teacher.lineage if self.teacher else Lineage())

    def __call__(self, start: TextModel, device: str, checkpoint: Path) -> bytes:
        from m3hg.training.tuning import tune

        return tune(self, start, device, checkpoint).to_bytes()

    @cached_property
    def passes(self) -> dict[str, float]:
        """How many times an epoch reads each corpus.

        Unless the recipe says, a small corpus is repeated so that a large one does not drown it,
        and one without causes is only sampled.
        """
        sizes: Counter[str] = Counter()
        for conversation in self.train:
            sizes[conversation.corpus] += conversation.characters
        main = {c.corpus for c in self.train if c.causes_labelled} or set(sizes)
        largest, total = max(sizes[name] for name in main), sum(sizes[name] for name in main)
        usual = {
            name: min(MOST_PASSES, round((largest / size) ** 0.5))
            if name in main
            else min(1, SHARE_WITHOUT_CAUSES * total / size)
            for name, size in sizes.items()
        }
        return {name: self.recipe.weights.get(name, passes) for name, passes in usual.items()}

    def epochs(self) -> Iterator[list[Conversation]]:
        """Endless epochs. A corpus that is read in part goes on where the last epoch stopped."""
        chance = Random(self.recipe.seed)
        queues = []
        for name, passes in self.passes.items():
            corpus = [c for c in self.train if c.corpus == name]
            chance.shuffle(corpus)
            queues.append((cycle(corpus), max(1, round(passes * len(corpus)))))
        while True:
            yield [self._varied(c, chance) for queue, count in queues for c in islice(queue, count)]

    def _varied(self, conversation: Conversation, chance: Random) -> Conversation:
        # Restyling may split a turn, and a teacher must still find it.
        turns = [replace(u, source_id=u.turn) for u in conversation.utterances]
        conversation = replace(conversation, utterances=turns)
        if chance.random() < self.recipe.restyled_share:
            conversation = restyle_at_random(conversation, chance)
        if chance.random() < NAMELESS_SHARE:
            nameless = [replace(u, speaker="") for u in conversation.utterances]
            conversation = replace(conversation, utterances=nameless)
        return conversation


def label_calm(conversations: list[Conversation], recipe: Tuning, monitor: Monitor) -> None:
    """Make neutral the unlabelled turns of the calm corpora, where others supply emotions."""
    names = {c.corpus for c in conversations}
    for name in {*recipe.weights, *recipe.tuning_only, *recipe.calm} - {*names, *Tuning.calm}:
        raise M3hgError(f"Tuning names {name!r}. Use the corpora's names: {', '.join(names)}.")
    if not any(c.labelled for c in conversations if c.corpus not in recipe.calm):
        return
    for name in sorted(names.intersection(recipe.calm)):
        monitor.notice(f"{name} is taken to be calm: its unlabelled turns count as neutral.")
        for conversation in (c for c in conversations if c.corpus == name):
            conversation.split = conversation.split or "train"
            for turn in conversation.utterances:
                turn.emotion = turn.emotion or NEUTRAL


def keep_valid_unseen(conversations: list[Conversation], start: Lineage, monitor: Monitor) -> None:
    """Move to train whatever in valid has trained the model that tuning starts from."""
    valid = [c for c in conversations if c.split == "valid"]
    seen = start.seen(valid)
    if seen and len(seen) < len(valid):
        for conversation in seen:
            conversation.split = "train"
        monitor.notice(
            f"{start.parents[-1]} trained on {len(seen):,} of the {len(valid):,} conversations in "
            "valid, so those move to train."
        )
    elif caveat := start.caveat(valid, "valid"):
        monitor.notice(caveat)


def _labels(conversation: Conversation) -> object:
    """All that tuning reads of a conversation."""
    return (
        conversation.corpus,
        conversation.split,
        conversation.causes_labelled,
        [(u.speaker, u.text, u.emotion) for u in conversation.utterances],
        [(t.emotion_turn, t.cause_turn, t.span and t.span.text) for t in conversation.triplets],
    )
