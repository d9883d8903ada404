"""Who feels what in a conversation, which turn caused it, and which words."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from m3hg.api import describe as describe
    from m3hg.api import extract_features as extract_features
    from m3hg.api import fit as fit
    from m3hg.api import predict_store as predict_store
    from m3hg.api import sweep as sweep
    from m3hg.conversation import Conversation as Conversation
    from m3hg.conversation import Span as Span
    from m3hg.conversation import Triplet as Triplet
    from m3hg.conversation import Utterance as Utterance
    from m3hg.datasets import read as read
    from m3hg.datasets import register_corpus as register_corpus
    from m3hg.errors import M3hgError as M3hgError
    from m3hg.extract.speech.transcribe import transcribe as transcribe
    from m3hg.extract.speech.transcribe import transcript_for as transcript_for
    from m3hg.inference.predictions import Prediction as Prediction
    from m3hg.inference.predictions import Predictions as Predictions
    from m3hg.metrics import compare as compare
    from m3hg.metrics import evaluate as evaluate
    from m3hg.model.config import FitConfig as FitConfig
    from m3hg.monitor import Monitor as Monitor
    from m3hg.pipeline import Pipeline as Pipeline
    from m3hg.registry import register_encoder as register_encoder
    from m3hg.registry import register_fusion as register_fusion
    from m3hg.registry import register_network as register_network
    from m3hg.themes import find_themes as find_themes
    from m3hg.training.recipe import Tuning as Tuning

# Loaded on first use, so that `import m3hg` and `m3hg --help` cost nothing.
_MODULES = {
    "conversation": ["Conversation", "Span", "Triplet", "Utterance"],
    "datasets": ["read", "register_corpus"],
    "errors": ["M3hgError"],
    "training.recipe": ["Tuning"],
    "extract.speech.transcribe": ["transcribe", "transcript_for"],
    "metrics": ["compare", "evaluate"],
    "model.config": ["FitConfig"],
    "monitor": ["Monitor"],
    "inference.predictions": ["Prediction", "Predictions"],
    "pipeline": ["Pipeline"],
    "themes": ["find_themes"],
    "registry": ["register_encoder", "register_fusion", "register_network"],
    "api": ["describe", "extract_features", "fit", "predict_store", "sweep"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'm3hg' has no attribute {name!r}")
    return getattr(import_module(f"m3hg.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
