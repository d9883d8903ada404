"""Which model is meant: the one that the user names, or the best at hand for a language."""

from contextlib import suppress
from pathlib import Path

from m3hg.datasets.lineage import Lineage
from m3hg.errors import M3hgError
from m3hg.extract.request import TextModel
from m3hg.extract.sources import EncoderSource
from m3hg.inference.folder import RUNS, ModelFolder, is_model
from m3hg.inference.hub import download_model, is_hub_name
from m3hg.monitor import SILENT, Monitor

PRETRAINED = Path(__file__).parents[1] / "pretrained"
# By model. A language's default has its name.
PRETRAINED_LANGUAGES = {"en": "en", "en-fast": "en", "zh": "zh"}

# What a fit from a plain encoder must show before it takes a pretrained model's place:
FEWEST_TRAINED = 80  # conversations
FEWEST_VALIDATED = 10
LOWEST_SCORE = 15.0  # the low end of the 95% interval of its 6 Avg on valid


def is_at_hand(name: str | Path) -> bool:
    """Whether `name` is a model that needs no download."""
    return is_model(Path(name)) or str(name).lower() in PRETRAINED_LANGUAGES


def find_model(name: str | Path, monitor: Monitor = SILENT) -> ModelFolder:
    """A fitted folder, a pretrained model, or OWNER/NAME on the Hugging Face Hub."""
    if not is_model(Path(name)) and (short := str(name).lower()) in PRETRAINED_LANGUAGES:
        return ModelFolder(PRETRAINED / short, short)
    if Path(name).is_dir():
        return ModelFolder(Path(name))
    if isinstance(name, str) and is_hub_name(name):
        return download_model(name, monitor)
    raise M3hgError(
        f"{name}: no such model. Name a folder that `m3hg fit` wrote, "
        f"{', '.join(PRETRAINED_LANGUAGES)}, or OWNER/NAME on the Hugging Face Hub."
    )


def warm_start(name: str | Path) -> TextModel | None:
    """The text encoder of the model `name`, or None if that names a plain encoder."""
    if not is_at_hand(name):
        return None
    folder = find_model(name)
    if "t" not in folder.config.encoders:
        raise M3hgError(f"{name}: this model has no text adapter to go on from. Name another.")
    label = folder.name if folder.path.parent == PRETRAINED else f"the fit `{folder.path.name}`"
    lineage = folder.lineage | Lineage(parents=(label,))
    return TextModel(EncoderSource.of(folder.config.encoders["t"]), folder.adapter, lineage)


def default_model(language: str, monitor: Monitor = SILENT) -> ModelFolder | None:
    """The latest sound fit under ./runs for `language`, else the pretrained model, else any fit."""
    fits = []
    for path in RUNS.glob("[!.]*"):
        with suppress(M3hgError):  # no model, or a damaged one
            if language in (fit := ModelFolder(path)).config.languages:
                fits.append((fit, _doubt(fit, language)))
    fits.sort(key=lambda found: found[0].config.created, reverse=True)
    sound = [fit for fit, doubt in fits if not doubt]
    if sound or (fits and language not in PRETRAINED_LANGUAGES):
        chosen = sound[0] if sound else fits[0][0]
        notice = f"Using the fit {chosen.path}"
    elif language in PRETRAINED_LANGUAGES:
        chosen = ModelFolder(PRETRAINED / language, language)
        notice = f"Using the pretrained model `{language}`"
    else:
        return None
    for latest, doubt in fits[:1]:
        if chosen is not latest:
            notice += f", not {latest.path}, as {doubt}. To use that, add `--model {latest.path}`"
        elif doubt:
            notice += f", though {doubt}"
    monitor.notice(f"{notice}.")
    return chosen


def _doubt(fit: ModelFolder, language: str) -> str | None:
    """Why a fit should not answer for `language` unasked, by what `fit` recorded."""
    config = fit.config
    own = config.corpus_languages or dict.fromkeys(config.corpora, config.languages)
    corpora = [name for name in own if language in own[name] and name != "sample"]
    if not corpora:
        return "the sample is a toy"
    if not config.features or config.settings.get("network", "m3hg") != "m3hg":
        return "it is a baseline"
    if "t" not in config.encoders or not config.finds_causes:
        return "it does not find causes from text"
    if language in map(PRETRAINED_LANGUAGES.get, config.parents):
        return None
    if (trained := sum(config.corpora.get(name, 0) for name in corpora)) < FEWEST_TRAINED:
        return f"it learned from only {trained} conversation{'s' * (trained != 1)}"
    valid = fit.scores.get("valid", {})
    scores = [valid["corpora"].get(name, {}) for name in corpora] if "corpora" in valid else [valid]
    scores = [s for s in scores if "f1_6avg" in s and s["conversations"] >= FEWEST_VALIDATED]
    if not scores:
        return "too few conversations validated it"
    if all(s["intervals"]["f1_6avg"][0] < LOWEST_SCORE for s in scores):
        return f"it scored only {max(s['f1_6avg'] for s in scores):.0f} on valid"
    return None
