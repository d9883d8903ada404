"""`m3hg sweep`: many fits on one store, each kept as it ends so that none is repeated."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from itertools import islice, product
from pathlib import Path
from typing import Any

import torch

from m3hg.conversation import MODALITY_NAMES
from m3hg.errors import M3hgError
from m3hg.metrics import evaluate
from m3hg.model.config import FitConfig
from m3hg.model.graph import active_paths
from m3hg.monitor import SILENT, Monitor
from m3hg.report import write_study
from m3hg.store import Store
from m3hg.training.config_files import load_config, read_toml
from m3hg.training.fit import scored_splits, training_data
from m3hg.training.graph import fit_graph, labelled_split, usable_modalities
from m3hg.utils.files import check_writable, digest, write_text
from m3hg.utils.hardware import choose_devices
from m3hg.utils.workers import Workers, cpu_count

Variants = dict[str, dict[str, Any]]

STUDIES: dict[str, Variants] = {
    "ablation": {
        "full": {},
        "w/o context nodes": {"context_nodes": False},
        "w/o inter-fusion": {"inter_fusion": False},
        "w/o intra-fusion": {"intra_fusion": False},
        "w/o all": {"context_nodes": False, "inter_fusion": False, "intra_fusion": False},
    },
    "modalities": {name: {"modalities": name} for name in ("T", "T+A", "T+V", "T+A+V")},
    "k": {f"K={k}": {"k": k} for k in range(1, 7)},
}
MAX_RUNS = 10_000


@dataclass(frozen=True)
class Run:
    store: Path
    content: str  # the store's hash
    config: FitConfig

    @property
    def name(self) -> str:
        return digest(self.content, asdict(self.config))


def sweep(
    features: Path,
    study: str | Path,
    seeds: int,
    out: Path,
    base: FitConfig,
    gpus: Sequence[int] | None = None,
    scheduler: str | None = None,
    monitor: Monitor = SILENT,
) -> list[dict[str, Any]]:
    """Run what `out` lacks of the study, write its tables and plots there, and return its rows."""
    variants, base = _read_study(study, base)
    if len(variants) * seeds > MAX_RUNS:
        raise M3hgError(
            f"{study}: {len(variants) * seeds:,} runs. Keep a study within {MAX_RUNS:,}."
        )
    for folder in (out, out / "runs"):
        check_writable(folder)
    with Store(features) as store:
        if not any(c.triplets for c in labelled_split(store, "valid").conversations):
            raise M3hgError(f"{features}: its valid split has no causes to score. Label some.")
        configs, notes = _distinct(variants, base, usable_modalities(store), str(study))
        content = store.provenance["content"]
        said = [f"{name} {note}" for name, note in notes.items()]
        for line in said + training_data(store, score_test=True).caveats:
            monitor.notice(line)
    runs = {
        (name, seed): Run(features.resolve(), content, replace(config, seed=config.seed + seed))
        for seed in range(seeds)
        for name, config in configs.items()
    }

    def file_of(run: Run) -> Path:
        return out / "runs" / f"{run.name}.json"

    distinct = list(dict.fromkeys(runs.values()))
    waiting = [run for run in distinct if not _kept(file_of(run))]
    devices = choose_devices(gpus, monitor)
    if devices == ["cpu"]:  # small models run faster side by side than on several threads each
        devices *= max(1, min(cpu_count(), len(waiting)))
    done = len(distinct) - len(waiting)
    monitor.progress("Runs", done, len(distinct))
    for run, result in Workers(devices, scheduler).run(fit_and_score, waiting):
        write_text(file_of(run), json.dumps(result))
        done += 1
        monitor.progress("Runs", done, len(distinct))
    rows = [
        {"variant": name, "settings": variants[name], "note": notes.get(name, "")}
        | _kept(file_of(runs[name, seed]))
        for name in variants
        for seed in range(seeds)
    ]
    write_study(rows, out)
    return rows


def fit_and_score(run: Run, device: str) -> dict[str, Any]:
    """The task that every kind of worker runs."""
    store, started = _open_store(run.store, run.content), time.perf_counter()
    fitted, history = fit_graph(store, run.config, torch.device(device))
    scores = {
        name: evaluate(part.conversations, fitted.predict(part))
        for name, part in scored_splits(store, test=True).items()
    }
    curve = [{"epoch": h["epoch"], "loss": h["loss"], "valid_f1_6avg": h["score"]} for h in history]
    seconds = time.perf_counter() - started
    return {"seed": run.config.seed, "seconds": seconds, "history": curve, "test": None} | scores


def _kept(file: Path) -> dict[str, Any]:
    """A finished run's result. Empty if its file is missing or cut short, so it is run again."""
    try:
        return json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


@lru_cache(maxsize=1)
def _open_store(path: Path, content: str) -> Store:
    store = Store(path)
    if store.provenance["content"] != content:
        raise M3hgError(f"{path}: it changed during the sweep. Run the sweep again.")
    return store


def _read_study(study: str | Path, base: FitConfig) -> tuple[Variants, FitConfig]:
    """A named study, or every combination of the lists in a TOML file."""
    if str(study).lower() in STUDIES:
        return STUDIES[str(study).lower()], base
    grid = read_toml(Path(study), STUDIES)
    base = load_config(grid.pop("base", base))
    varied = {name: values for name, values in grid.items() if isinstance(values, list)}
    if not varied or not all(varied.values()):
        raise M3hgError(f"{study}: nothing to vary. Give a setting a list, such as `k = [1, 3]`.")
    base = base.changed({k: v for k, v in grid.items() if k not in varied}, str(study))
    combinations = islice(product(*varied.values()), MAX_RUNS + 1)
    points = (dict(zip(varied, values, strict=True)) for values in combinations)
    return {", ".join(f"{k}={v}" for k, v in point.items()): point for point in points}, base


def _distinct(
    variants: Variants, base: FitConfig, usable: tuple[str, ...], source: str
) -> tuple[dict[str, FitConfig], dict[str, str]]:
    """Each variant's config, and a note on each that cannot differ from another on this store."""
    configs: dict[str, FitConfig] = {}
    notes: dict[str, str] = {}
    first_of: dict[object, str] = {}
    for name, settings in variants.items():
        asked = base.changed(settings, source)
        config = replace(
            asked, modalities=tuple(m for m in asked.modalities or usable if m in usable)
        )
        lacking = " or ".join(MODALITY_NAMES[m] for m in asked.modalities if m not in usable)
        if not config.modalities:
            raise M3hgError(
                f"{source}: {name} needs {lacking}, which the store lacks. Leave it out."
            )
        # Switches act only through the meta-paths, and K only through the inter-utterance ones.
        plain = replace(config, intra_fusion=True, k=config.k if config.inter_fusion else 1)
        twin = first_of.setdefault((plain, tuple(active_paths(config))), name)
        configs[name] = configs.get(twin, config)
        if twin != name:
            reason = f"the store has no {lacking}" if lacking else "it leaves the graph as it is"
            notes[name] = f"cannot differ from {twin} here: {reason}."
        elif lacking:
            notes[name] = f"runs without {lacking}, which the store lacks."
    return configs, notes
