"""What a sweep varies: the paper's studies by name, or a grid of settings from a TOML file."""

from dataclasses import replace
from itertools import islice, product
from pathlib import Path
from typing import Any

from m3hg.conversation import MODALITY_NAMES
from m3hg.errors import M3hgError
from m3hg.model.config import FitConfig
from m3hg.model.graph import active_paths
from m3hg.registry import find_network
from m3hg.training.config_files import load_config, read_toml

Variants = dict[str, dict[str, Any]]  # the settings of each, by its name

_NETWORKS = {
    "MLP": "mlp",
    "MC-ECPE-2steps": "two-step",
    "ECPE-2D": "ecpe2d",
    "RankCP": "rankcp",
    "M3HG": "m3hg",
}
STUDIES: dict[str, Variants] = {
    "ablation": {
        "full": {},
        "w/o context nodes": {"context_nodes": False},
        "w/o inter-fusion": {"inter_fusion": False},
        "w/o intra-fusion": {"intra_fusion": False},
        "w/o all": {"context_nodes": False, "inter_fusion": False, "intra_fusion": False},
    },
    # Each network alone: fused with the same tuning heads, all would score much the same.
    "baselines": {name: {"network": key, "late_fusion": False} for name, key in _NETWORKS.items()}
    | {"M3HG+late-fusion": {"network": "m3hg", "late_fusion": True}},
    "modalities": {name: {"modalities": name} for name in ("T", "T+A", "T+V", "T+A+V")},
    "k": {f"K={k}": {"k": k} for k in range(1, 7)},
}
MAX_RUNS = 10_000


def read_study(study: str, base: FitConfig, seeds: int) -> tuple[Variants, FitConfig]:
    """The variants, and the config that they change."""
    variants = STUDIES.get(study.lower())
    if not variants:
        variants, base = _read_grid(study, base)
    if not 0 < len(variants) * seeds <= MAX_RUNS:
        raise M3hgError(f"{study}: {len(variants) * seeds:,} runs. Make it 1 to {MAX_RUNS:,}.")
    return variants, base


def _read_grid(file: str, base: FitConfig) -> tuple[Variants, FitConfig]:
    """Every combination of the lists in `file`."""
    grid = read_toml(Path(file), STUDIES)
    base = load_config(grid.pop("base", base))
    varied = {name: values for name, values in grid.items() if isinstance(values, list)}
    if not varied or not all(varied.values()):
        raise M3hgError(f"{file}: nothing to vary. Give a setting a list, such as `k = [1, 3]`.")
    base = base.changed({k: v for k, v in grid.items() if k not in varied}, file)
    combinations = islice(product(*varied.values()), MAX_RUNS + 1)
    points = (dict(zip(varied, values, strict=True)) for values in combinations)
    return {", ".join(f"{k}={v}" for k, v in point.items()): point for point in points}, base


def variant_configs(
    variants: Variants, base: FitConfig, usable: tuple[str, ...], source: str
) -> tuple[dict[str, FitConfig], dict[str, str]]:
    """Each variant's config, and a note on each that cannot differ from another on this store."""
    configs: dict[str, FitConfig] = {}
    notes: dict[str, str] = {}
    first_of: dict[object, str] = {}
    for name, settings in variants.items():
        asked = base.changed(settings, source)
        reads = find_network(asked.network).reads
        wanted = asked.modalities or usable
        config = replace(asked, modalities=tuple(m for m in wanted if m in usable and m in reads))
        lacking, unread = (
            " or ".join(MODALITY_NAMES[m] for m in wanted if m not in had)
            for had in (usable, reads)
        )
        if not config.modalities:
            raise M3hgError(
                f"{source}: {name} has no features that both the store has and its network reads. "
                "Leave it out."
            )
        twin = first_of.setdefault(_behaviour(config), name)
        configs[name] = configs.get(twin, config)
        if twin != name:
            reason = f"the store has no {lacking}" if lacking else "it leaves the network as it is"
            notes[name] = f"cannot differ from {twin} here: {reason}."
        elif lacking:
            notes[name] = f"runs without {lacking}, which the store lacks."
        elif unread:
            notes[name] = f"reads no {unread}."
    return configs, notes


def _behaviour(config: FitConfig) -> object:
    """A value that is equal for configs which give the same fit."""
    if config.network != "m3hg":
        return config
    # Switches act only through the meta-paths, and K only through the inter-utterance ones.
    plain = replace(config, intra_fusion=True, k=config.k if config.inter_fusion else 1)
    return plain, tuple(active_paths(config))
