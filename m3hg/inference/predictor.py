"""What every kind of model can do: load from its folder, and predict."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Protocol, Self

from m3hg.conversation import Conversation
from m3hg.inference.folder import CONFIG, ModelFolder
from m3hg.monitor import Monitor

if TYPE_CHECKING:
    import torch

# By `ModelConfig.kind`. They are named like entry points, and imported only when used.
PREDICTORS = {
    "m3hg": "m3hg.inference.two_stage:TwoStage",
    "ecsp": "m3hg.baselines.ecsp.model:Ecsp",
}


class Predictor(Protocol):
    @classmethod
    def load(cls, folder: ModelFolder, device: torch.device, monitor: Monitor) -> Self: ...

    def predict(
        self, conversations: Sequence[Conversation], threshold: float | None = None
    ) -> list[Conversation]:
        """Copies with emotions and triplets, in order. Several threads may call it at once."""


def load_predictor(folder: ModelFolder, device: torch.device, monitor: Monitor) -> Predictor:
    kind = folder.config.kind
    if kind not in PREDICTORS:
        raise folder.damaged(CONFIG, f"no kind of model is called {kind!r}")
    with folder.loading():
        return resolve_name(PREDICTORS[kind]).load(folder, device, monitor)
