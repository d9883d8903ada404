"""A model that somebody published on the Hugging Face Hub, as OWNER/NAME or OWNER/NAME@REVISION."""

import re
from pathlib import Path

from m3hg.errors import M3hgError
from m3hg.extract.sources import PINNED, EncoderSource, Kind, snapshot
from m3hg.inference.folder import (
    CARD,
    CHECKED,
    CONFIG,
    METRICS,
    RUNS,
    WEIGHTS,
    ModelFolder,
    is_model,
)
from m3hg.monitor import SILENT, Monitor
from m3hg.utils import huggingface

FILES = (CONFIG, METRICS, CARD, *CHECKED)  # nothing else is fetched
_PART = r"\w[\w.-]*"


def is_hub_name(name: str) -> bool:
    """A mistyped path, such as runs/ecff, is not one, and must not fetch a stranger's model."""
    match = re.fullmatch(rf"({_PART})/{_PART}(@\w[\w./-]*)?", name, re.ASCII)
    if not match or ".." in name:
        return False
    return match[1] != RUNS.name and not Path(match[1]).is_dir()


def download_model(name: str, monitor: Monitor = SILENT) -> ModelFolder:
    """The model as it is on the Hub now or, with no network, as it was last downloaded."""
    repository, _, revision = name.partition("@")
    path = _fetch(repository, revision or None, monitor)
    if not is_model(path):
        raise _not_a_model(name)
    model = ModelFolder(path, name)
    for record in model.config.encoders.values():
        _vet(EncoderSource.of(record), name, monitor)
    return model


def _fetch(repository: str, revision: str | None, monitor: Monitor) -> Path:
    held = huggingface.cached(repository, revision, FILES)
    if held and held.name == revision and _is_whole(held):  # a commit never changes
        return held
    try:
        commit, listed = huggingface.list_files(repository, revision)
    except huggingface.UnreachableError:
        if not (held and _is_whole(held)):
            raise
        monitor.notice(f"The Hub cannot be reached, so {repository} is as it was last downloaded.")
        return held
    if held and held.name == commit and _is_whole(held):
        return held
    if not {CONFIG, WEIGHTS} <= set(listed):
        raise _not_a_model(repository)
    # The config first, so that naming some other large model by mistake costs nothing.
    if not is_model(huggingface.download(repository, commit, [CONFIG], SILENT)):
        raise _not_a_model(repository)
    return huggingface.download(repository, revision, FILES, monitor)


def _is_whole(path: Path) -> bool:
    if not is_model(path):
        return False
    expected = ModelFolder(path).config.checksums.keys() & CHECKED
    return all((path / name).is_file() for name in expected)


def _not_a_model(name: str) -> M3hgError:
    return M3hgError(f"{name}: not an m3hg model. Name one that `m3hg fit` wrote.")


def _vet(source: EncoderSource, name: str, monitor: Monitor) -> None:
    """A stranger's config may not point at this machine's files, nor at anybody's pickle."""
    if source.kind not in (Kind.HUB, Kind.FOLDER) or PINNED.get(source.name) == source.revision:
        return
    if not (
        source.kind is Kind.HUB
        and re.fullmatch(rf"({_PART}/)?{_PART}", source.name, re.ASCII)
        and re.fullmatch("[0-9a-f]{40}", source.revision)
    ):
        raise M3hgError(
            f"{name}: its encoder is a folder of its author's, not a commit on the Hub. "
            "Ask them to fit it with a published encoder."
        )
    snapshot(source.name, source.revision, monitor, safetensors_only=True)
