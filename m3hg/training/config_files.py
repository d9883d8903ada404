"""Settings by the name of a preset, or from a TOML file."""

import tomllib
from pathlib import Path
from typing import Any

from m3hg.errors import M3hgError
from m3hg.model.config import PAPER, FitConfig

PRESETS = {"default": FitConfig(), "paper": PAPER}


def load_config(source: str | Path | FitConfig | None) -> FitConfig:
    """A preset by name, or a TOML file of settings that may name one as its `base`."""
    if isinstance(source, FitConfig):
        return source
    if (name := str(source or "default")).lower() in PRESETS:
        return PRESETS[name.lower()]
    settings = {key.lower(): value for key, value in read_toml(Path(name), PRESETS).items()}
    if (base := str(settings.pop("base", "default")).lower()) not in PRESETS:
        raise M3hgError(f"{name}: base is {base!r}. Use {' or '.join(PRESETS)}.")
    return PRESETS[base].changed(settings, name)


def read_toml(path: Path, names: dict[str, Any]) -> dict[str, Any]:
    """Read a file that was given in place of one of `names`."""
    if not path.is_file():
        raise M3hgError(f"{path}: no such file. Give a TOML file or one of {', '.join(names)}.")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise M3hgError(f"{path}: {error}. Write UTF-8 TOML, such as `k = 3`.") from error
