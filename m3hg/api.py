"""The commands as Python functions. Each imports what it needs when called."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from m3hg import datasets
from m3hg.baselines.ecsp.config import EcspConfig
from m3hg.conversation import MODALITY_NAMES, Conversation
from m3hg.datasets.restyle import restyle as restyled
from m3hg.datasets.selection import Pathlike, held_out_split, load_corpora, only_split, read_split
from m3hg.errors import M3hgError
from m3hg.extract.request import Request
from m3hg.extract.sources import BERT, SQUAD_READER, EncoderSource
from m3hg.inference.choosing import find_model, is_at_hand, warm_start
from m3hg.inference.folder import ModelFolder, reserving
from m3hg.model.config import FitConfig, parse_modalities
from m3hg.monitor import SILENT, Monitor, report_problems
from m3hg.training.config_files import load_config
from m3hg.training.recipe import Tuning, load_tuning
from m3hg.utils.memory import guarding_memory
from m3hg.utils.workers import Gpu, Gpus

if TYPE_CHECKING:
    from m3hg.report.study import Study

STORES = Path("store")


@guarding_memory()
def extract_features(
    dataset: Pathlike | Sequence[Pathlike],
    out: Pathlike | None = None,
    *,
    data: Pathlike | Sequence[Pathlike] = (),
    media: Pathlike | Sequence[Pathlike] = (),
    columns: Mapping[str, str] | None = None,
    offset: float = 0.0,
    spans: Pathlike | None = None,
    modalities: str | Sequence[str] = (),
    frozen: bool = False,
    tuning: Pathlike | Tuning | None = None,
    teacher: Pathlike | None = None,
    restyle: str | None = None,
    int8: bool = False,
    text_encoder: Pathlike | None = None,
    audio_encoder: Pathlike | None = None,
    video_encoder: Pathlike | None = None,
    audio_features: Pathlike | None = None,
    video_features: Pathlike | None = None,
    feature_ids: Pathlike | None = None,
    gpus: Gpus = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    monitor: Monitor = SILENT,
) -> Path:
    """`m3hg extract`. Returns the store's path."""
    from m3hg.extract.run import extract
    from m3hg.store import Store
    from m3hg.training.mix import MixTuner, keep_valid_unseen, label_calm
    from m3hg.training.teacher import Teacher

    recipe, chosen = load_tuning(tuning), parse_modalities(modalities)
    corpora = load_corpora(dataset, data, media, dict(columns or {}), offset, monitor)
    path = Path(out or STORES / f"{'+'.join(corpora)}.h5")
    conversations = [conversation for corpus in corpora.values() for conversation in corpus]
    if spans:
        conversations = datasets.join_spans(conversations, spans, monitor)
    label_calm(conversations, recipe, monitor)
    if start := warm_start(text_encoder) if text_encoder else None:
        keep_valid_unseen(conversations, start.lineage, monitor)
    stored = [c for c in conversations if c.split != "train" or c.corpus not in recipe.tuning_only]
    if restyle:
        first = next(iter(corpora))
        held_out = [c for c in stored if c.corpus == first and c.split in ("valid", "test")]
        stored += [replace(restyled(c, restyle), corpus=f"{first}-{restyle}") for c in held_out]
    encoders = {"t": text_encoder, "a": audio_encoder, "v": video_encoder}
    imports = {"a": audio_features, "v": video_features}
    with Store(teacher) if teacher else nullcontext() as teacher_store:
        if teacher_store and teacher_store.path.resolve() == path.resolve():
            raise M3hgError(f"{path}: it is the teacher, and would be lost. Choose another --out.")
        labeller = Teacher(teacher_store, conversations) if teacher_store else None
        tuner = MixTuner(conversations, recipe, labeller, monitor)
        request = Request(
            chosen,
            {m: str(name) for m, name in encoders.items() if name},
            start,
            tuner if not frozen and tuner.train and tuner.valid else None,
            {m: Path(file) for m, file in imports.items() if file},
            Path(feature_ids) if feature_ids else None,
            gpus,
            scheduler,
            overwrite=overwrite,
            int8=int8,
        )
        extract(stored, path, request, monitor)
    with Store(path) as store:
        report_problems(store.problems(), monitor)
    return path


@guarding_memory()
def fit(
    features: Pathlike,
    out: Pathlike | None = None,
    *,
    config: Pathlike | FitConfig | None = None,
    gpu: Gpu = None,
    score_test: bool = True,
    overwrite: bool = False,
    monitor: Monitor = SILENT,
    **settings: Any,
) -> Path:
    """`m3hg fit`. `settings` are fields of `FitConfig`. Returns the model's folder."""
    chosen = load_config(config).changed(settings)
    from m3hg.training.fit import fit
    from m3hg.utils.hardware import choose_device

    store = Path(features)
    with reserving(Path(out) if out else None, store.stem, store, overwrite) as folder:
        fit(store, folder, chosen, choose_device(gpu, monitor), score_test, monitor)
    return folder


@guarding_memory()
def sweep(
    features: Pathlike,
    study: Pathlike,
    out: Pathlike | None = None,
    *,
    seeds: int = 3,
    config: Pathlike | FitConfig | None = None,
    gpus: Gpus = None,
    scheduler: str | None = None,
    score_test: bool = True,
    overwrite: bool = False,
    monitor: Monitor = SILENT,
) -> "Study":  # noqa: UP037  Unquoted, it would make `inspect.signature` raise.
    """`m3hg sweep`. It writes the tables, plots and predictions, and returns every run's scores."""
    from m3hg.training.sweep import sweep

    folder, base = Path(out or sweep_folder(features, study)), load_config(config)
    return sweep(
        Path(features), study, seeds, folder, base, gpus, scheduler, monitor, score_test, overwrite
    )


def sweep_folder(features: Pathlike, study: Pathlike) -> Path:
    return Path("sweeps") / f"{Path(features).stem}-{Path(study).stem}"


@guarding_memory()
def ecsp(
    features: Pathlike,
    out: Pathlike | None = None,
    *,
    config: EcspConfig | None = None,
    classifier: Pathlike = BERT,
    reader: Pathlike = SQUAD_READER,
    gpu: Gpu = None,
    score_test: bool = True,
    overwrite: bool = False,
    monitor: Monitor = SILENT,
) -> Path:
    """`m3hg ecsp`. Returns the model's folder."""
    from m3hg.baselines.ecsp.training import fit_ecsp
    from m3hg.utils.hardware import choose_device

    store, names = Path(features), {"classifier": classifier, "reader": reader}
    with reserving(Path(out) if out else None, f"{store.stem}-ecsp", store, overwrite) as folder:
        sources = {part: EncoderSource.find(name, monitor) for part, name in names.items()}
        device = choose_device(gpu, monitor)
        fit_ecsp(store, folder, config or EcspConfig(), sources, device, score_test, monitor)
    return folder


@guarding_memory()
def predict_store(
    model: Pathlike,
    features: Pathlike,
    split: str | None = None,
    *,
    threshold: float | None = None,
    spans: bool = True,
    gpu: Gpu = None,
    monitor: Monitor = SILENT,
) -> list[Conversation]:
    """Predict for a store, or one split of it, from its cached features.

    Spans need word features. Where the store has none, the model's text encoder runs for them,
    unless `spans` is false.
    """
    from m3hg.store import Store

    folder = find_model(model, monitor)
    with Store(features) as store:
        only_split(store.conversations, split, features)
        part = store.features.split(split) if split else store.features
        if m := _other_encoder(folder, store.provenance):
            if m not in MODALITY_NAMES:
                raise M3hgError(f"{model}: it reads conversations, not features. Use `predict`.")
            name = folder.config.encoders[m]["name"]
            option = (
                f"--text-encoder {model} --frozen"
                if m == "t"
                else f"--media DIR --{MODALITY_NAMES[m]}-encoder {name}"
            )
            raise M3hgError(
                f"{features}: it has no {MODALITY_NAMES[m]} features from the encoder that "
                f"{model} was fitted on. Extract with `{option}`."
            )
        from m3hg.inference.two_stage import TwoStage
        from m3hg.utils.hardware import choose_device

        with folder.loading():
            loaded = TwoStage.load(folder, choose_device(gpu, monitor), monitor)
        return loaded.predict_cached(part, threshold, spans)


@guarding_memory()
def answers_to_score(
    systems: Sequence[Pathlike],
    gold: Pathlike | None,
    features: Pathlike | None,
    split: str | None,
    threshold: float | None,
    gpu: Gpu,
    monitor: Monitor,
) -> tuple[list[Conversation], list[list[Conversation]]]:
    """The truth, from `gold` or a store, and each system's answers: a file's, or a model's."""
    from m3hg.metrics import read_predictions
    from m3hg.pipeline import Pipeline
    from m3hg.store import Store

    if features:
        with Store(features) as store:
            split = split or held_out_split(store.conversations, features, monitor)
            truth, provenance = only_split(store.conversations, split, features), store.provenance
    else:
        truth = read_split(str(gold), split, monitor)
    has_spans = any(t.span for c in truth for t in c.triplets)

    def answers(system: Pathlike, is_rival: bool) -> list[Conversation]:
        if Path(system).is_file() or Path(system).suffix == ".json":
            return read_predictions(Path(system), truth)
        folder = find_model(system, monitor)
        overlap = folder.lineage.caveat(truth, split or str(gold))
        for caveat in dict.fromkeys(filter(None, [*folder.config.caveats, overlap])):
            monitor.notice(caveat)
        if features and folder.config.features:
            if not (is_rival and _other_encoder(folder, provenance)):
                return predict_store(
                    system,
                    features,
                    split,
                    threshold=threshold,
                    spans=has_spans,
                    gpu=gpu,
                    monitor=monitor,
                )
            monitor.notice(f"{system} has other encoders than {features}, so it runs its own.")
        return list(Pipeline(system, gpu=gpu, monitor=monitor)(truth, threshold=threshold))

    return truth, [answers(system, place > 0) for place, system in enumerate(systems)]


def describe(
    path: Pathlike,
    *,
    data: Pathlike | None = None,
    media: Pathlike | None = None,
    columns: Mapping[str, str] | None = None,
    offset: float = 0.0,
    monitor: Monitor = SILENT,
) -> dict[str, Any]:
    """`m3hg info`: facts about a store, a model or a corpus."""
    import h5py

    from m3hg.store import Store

    if is_at_hand(path):
        return find_model(path).describe()
    if Path(path).suffix.lower() in (".h5", ".hdf5") or h5py.is_hdf5(path):
        with Store(path) as store:
            return store.describe()
    options: dict[str, Any] = {
        "media": media,
        "columns": columns,
        "offset": offset,
        "monitor": monitor,
    }
    if datasets.is_named_corpus(path) and not Path(path).exists():
        facts = datasets.statistics(datasets.load_corpus(path, data=data, **options))
    else:
        facts = datasets.describe(path, **options)
    return {"kind": "corpus"} | facts


def _other_encoder(folder: ModelFolder, provenance: dict[str, Any]) -> str | None:
    """A modality for which a store lacks the features of the model's encoder."""
    encoders = folder.config.encoders
    return next((m for m in encoders if provenance["encoders"].get(m) != encoders[m]), None)
