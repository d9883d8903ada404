"""Parts by name: ours, and those that users add from their own code."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from m3hg.errors import M3hgError

ENCODERS: dict[str, Callable[..., Any]] = {}
# Ours are import paths, so that each loads only when it is asked for.
FUSION_LAYERS: dict[str, Any] = {"hgat": "m3hg.model.fusion:FusionLayer"}
NETWORKS: dict[str, Any] = {
    "m3hg": "m3hg.model.network:M3HG",
    "mlp": "m3hg.baselines.mlp:MLP",
    "rankcp": "m3hg.baselines.rankcp:RankCP",
    "ecpe2d": "m3hg.baselines.ecpe2d:ECPE2D",
    "two-step": "m3hg.baselines.two_step:TwoStep",
}
TABLES = (ENCODERS, FUSION_LAYERS, NETWORKS)  # what a worker process needs a copy of


def register_encoder(name: str, factory: Callable[..., Any]) -> None:
    """Let `name` stand for a text, audio or video encoder that `factory(device)` builds.

    The name is all that a store knows of it, so choose a new one when its output changes.
    """
    ENCODERS[name] = factory


def register_fusion(name: str, factory: Callable[..., Any]) -> None:
    """Let the setting `fusion = name` build each fusion layer with `factory(config)`."""
    FUSION_LAYERS[name] = factory


def register_network(name: str, network: type) -> None:
    """Let the setting `network = name` train `network`, a subclass of `m3hg.model.base.Network`."""
    if not isinstance(network, type) or not hasattr(network, "explain"):
        raise M3hgError(f"Network {name!r}: give a subclass of m3hg.model.base.Network.")
    NETWORKS[name] = network


def find_fusion(name: str) -> Any:
    return _find(FUSION_LAYERS, name, "fusion layer", "register_fusion")


def find_network(name: str) -> Any:
    return _find(NETWORKS, name, "network", "register_network")


def _find(table: dict[str, Any], name: str, kind: str, register: str) -> Any:
    if name not in table:
        raise M3hgError(
            f"No {kind} is called {name!r}. Use {', '.join(table)}, "
            f"or call m3hg.{register} with that name first."
        )
    return resolve_name(part) if isinstance(part := table[name], str) else part
