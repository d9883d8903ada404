"""The teacher in distillation: a store that a larger, tuned encoder made. Imports no torch."""

from collections.abc import Sequence

import numpy as np

from m3hg.conversation import Conversation
from m3hg.datasets.lineage import Lineage
from m3hg.errors import M3hgError
from m3hg.store import Store
from m3hg.utils.files import digest


class Teacher:
    """It never runs: its store has its turn vectors, and its tuning heads give its logits."""

    def __init__(self, store: Store, conversations: Sequence[Conversation]) -> None:
        stored = dict(
            zip((c.texts for c in store.conversations), store.features.starts, strict=True)
        )
        self._first_rows = {
            (c.corpus, c.id): stored[c.texts] for c in conversations if c.texts in stored
        }
        if not store.adapter or not self._first_rows:
            raise M3hgError(
                f"{store.path}: it has no tuned features of these conversations. Extract them "
                "with `--text-encoder TEACHER --frozen`, and give that store to --teacher."
            )
        self.adapter: bytes = store.adapter
        self.key = digest(store.provenance["encoders"]["t"], sorted(stored))  # media may be added
        self.lineage = Lineage.from_record(store.provenance.get("lineage")) | Lineage(
            parents=(f"the teacher in `{store.path.name}`, whose labels are a model's",)
        )
        self._vectors = store.features.values["t"]

    def knows(self, conversation: Conversation) -> bool:
        return (conversation.corpus, conversation.id) in self._first_rows

    def vectors(self, conversation: Conversation) -> np.ndarray:
        """A row for each turn, that of the turn which its `source_id` names."""
        first = self._first_rows[conversation.corpus, conversation.id]
        rows = first + np.array([int(u.source_number) - 1 for u in conversation.utterances])
        return self._vectors[rows[0] : rows[-1] + 1][rows - rows[0]]
