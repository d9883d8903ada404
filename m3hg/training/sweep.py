"""`m3hg sweep`: many fits on one store, each kept as it ends so that none is repeated."""

import inspect
import json
import re
import time
from dataclasses import asdict, dataclass, replace
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from uuid import uuid4

import torch

from m3hg.errors import M3hgError
from m3hg.metrics import evaluate, read_predictions
from m3hg.metrics.systems import compare_by_corpus
from m3hg.model.config import FitConfig
from m3hg.monitor import SILENT, Monitor
from m3hg.registry import find_fusion, find_network
from m3hg.report.records import to_json
from m3hg.report.study import Study
from m3hg.store import Store
from m3hg.training.fit import scored_splits, training_data
from m3hg.training.graph import fit_graph, usable_modalities
from m3hg.training.studies import STUDIES, read_study, variant_configs
from m3hg.utils.files import check_writable, digest
from m3hg.utils.hardware import choose_devices
from m3hg.utils.outputs import Output
from m3hg.utils.workers import Gpus, Workers, cpu_count

PACKAGE = Path(__file__).parents[1]
LONGEST_NAME = 150  # of a file


@dataclass(frozen=True)
class Run:
    store: Path
    content: str  # the store's hash
    code: str
    config: FitConfig
    split: str  # the one that the study reports; valid is scored in any case

    def file(self, out: Path) -> Path:
        return out / "runs" / f"{digest(self.content, self.code, asdict(self.config))}.json"

    def kept(self, out: Path) -> dict[str, Any]:
        """Its result. Empty if the file is missing, cut short or lacks the split."""
        try:
            result = json.loads(self.file(out).read_bytes())
        except FileNotFoundError, ValueError:
            return {}
        return result if result.get(self.split) else {}


def sweep(
    features: Path,
    study: str | Path,
    seeds: int,
    out: Path,
    base: FitConfig,
    gpus: Gpus = None,
    scheduler: str | None = None,
    monitor: Monitor = SILENT,
    score_test: bool = True,
    overwrite: bool = False,
) -> Study:
    """Run what `out` lacks of the study, and write its tables, plots and predictions there."""
    study = str(study)
    variants, base = read_study(study, base, seeds)
    score_test &= study.lower() in STUDIES  # a grid is for choosing, so it never sees test
    with Store(features) as store:
        data = training_data(store, scored_splits(store, score_test))
        scored = data.scored
        if not any(c.triplets for c in scored["valid"]):
            raise M3hgError(f"{features}: its valid split has no causes to score. Label some.")
        configs, notes = variant_configs(variants, base, usable_modalities(store), study)
        content, caveats = store.provenance["content"], data.caveats
    split = "test" if any(c.triplets for c in scored.get("test", [])) else "valid"
    codes = {name: _code_version(config) for name, config in configs.items()}
    runs = {
        (name, seed): Run(features.resolve(), content, codes[name], replace(c, seed=seed), split)
        for name, c in configs.items()
        for seed in range(c.seed, c.seed + seeds)
    }
    files = {key: f"predictions/{split}/{_file_stem(key[0])}.seed{key[1]}.json" for key in runs}
    outputs = {
        name: Output(out / name, [features], overwrite, also_read=[Path(study)])
        for name in (*Study.file_names(variants.values()), *files.values())
    }
    for folder in (out, out / "runs"):
        check_writable(folder)
    for output in outputs.values():
        output.check()
    for line in [*(f"{name} {note}" for name, note in notes.items()), *caveats]:
        monitor.notice(line)

    _fit_missing([*dict.fromkeys(runs.values())], out, gpus, scheduler, monitor)

    rows: list[dict[str, Any]] = []
    kept: dict[str, list[Path]] = {name: [] for name in variants}
    for (name, seed), run in runs.items():
        result, file = run.kept(out), files[name, seed]
        outputs[file].write(result["predictions"][split])
        kept[name].append(out / file)
        about = {"variant": name, "settings": variants[name], "note": notes.get(name, "")}
        shown = {key: result[key] for key in ("seed", "seconds", "history", "valid", split)}
        rows.append(about | shown | {"predictions": file})

    gold = scored[split]
    systems = {name: (read_predictions(file, gold) for file in own) for name, own in kept.items()}
    results = Study(
        rows,
        compare_by_corpus(gold, systems),
        caveats,
        by_emotion=study.lower() == "baselines",
        test_only={c.corpus for c in gold} - {c.corpus for c in scored["valid"] if c.triplets},
    )
    for name, text in results.files():
        outputs[name].write(text)
    return results


def _fit_missing(
    runs: list[Run], out: Path, gpus: Gpus, scheduler: str | None, monitor: Monitor
) -> None:
    waiting = [run for run in runs if not run.kept(out)]
    devices = choose_devices(gpus, monitor)
    if devices == ["cpu"]:  # small models run faster side by side than on several threads each
        devices *= max(1, min(cpu_count(), len(waiting)))
    done = len(runs) - len(waiting)
    monitor.progress("Runs", done, len(runs))
    workers = Workers(devices, scheduler, cpu_only=gpus == "cpu")
    for run, result in workers.run(fit_and_score, waiting):
        Output(run.file(out), overwrite=True).write(json.dumps(result))  # its name is a hash
        done += 1
        monitor.progress("Runs", done, len(runs))


def fit_and_score(run: Run, device: str) -> dict[str, Any]:
    """The task that every kind of worker runs."""
    store, started = _open_store(run.store, run.content), time.perf_counter()
    fitted, history = fit_graph(store, run.config, torch.device(device))
    curve = [{"epoch": h["epoch"], "loss": h["loss"], "valid_f1_6avg": h["score"]} for h in history]
    result: dict[str, Any] = {"seed": run.config.seed, "history": curve, "predictions": {}}
    for name, part in scored_splits(store, test=run.split == "test").items():
        predicted = fitted.predict(part)
        result[name] = evaluate(part.conversations, predicted)
        result["predictions"][name] = to_json(predicted)
    return result | {"seconds": time.perf_counter() - started}


@lru_cache(maxsize=1)
def _open_store(path: Path, content: str) -> Store:
    store = Store(path)
    if store.provenance["content"] != content:
        raise M3hgError(f"{path}: it changed during the sweep. Run the sweep again.")
    return store


def _code_version(config: FitConfig) -> str:
    """A hash of what trains `config`: this package, its libraries and any part of the user's."""
    parts = find_network(config.network), find_fusion(config.fusion)
    return digest(_package_version(), *map(_source_version, parts))


@cache
def _package_version() -> str:
    sources = [file.read_bytes() for file in sorted(PACKAGE.rglob("*.py"))]
    return digest(sources, version("torch"), version("torch-geometric"))


def _source_version(part: Any) -> str:
    try:
        return digest(part.__qualname__, Path(inspect.getfile(part)).read_bytes())
    except AttributeError, OSError, TypeError:
        return uuid4().hex  # it has no file, as in a notebook, so its runs are never reused


def _file_stem(variant: str) -> str:
    stem = re.sub(r"[^\w+=.,-]+", "_", variant, flags=re.ASCII)
    exact = variant.isascii() and len(stem) <= LONGEST_NAME
    return stem if exact else f"{stem[:LONGEST_NAME]}-{digest(variant)[:8]}"
