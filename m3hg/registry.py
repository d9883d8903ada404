"""Parts that users add from their own code, by name."""

from collections.abc import Callable
from typing import Any

ENCODERS: dict[str, Callable[..., Any]] = {}
FUSION_LAYERS: dict[str, Callable[..., Any]] = {}


def register_encoder(name: str, factory: Callable[..., Any]) -> None:
    """Let `name` stand for a text, audio or video encoder that `factory(device)` builds.

    The name is all that a store knows of it, so choose a new one when its output changes.
    """
    ENCODERS[name] = factory


def register_fusion(name: str, factory: Callable[..., Any]) -> None:
    """Let the setting `fusion = name` build each fusion layer with `factory(config)`."""
    FUSION_LAYERS[name] = factory
