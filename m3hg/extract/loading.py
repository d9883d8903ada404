"""Loading a transformers model: quietly, whole, and without running code from its folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
import transformers

from m3hg.errors import M3hgError

# Parts that we never run, or train from their random start.
OPTIONAL_WEIGHTS = ("pooler", "masked_spec_embed", "qa_outputs")


@contextmanager
def loading(folder: Path, what: str, remedy: str) -> Iterator[None]:
    """Turn a failure to load `folder` as `what` into one message."""
    try:
        with quiet_transformers():
            yield
    except UnpicklingError:
        raise M3hgError(
            f"{folder}: its weights are in a form that torch cannot read without running code. "
            "Use a copy of the model that has model.safetensors."
        ) from None
    except (OSError, ValueError) as error:
        raise M3hgError(f"{folder}: not {what} ({str(error).splitlines()[0]}). {remedy}") from error


def load_model(kind: Any, folder: Path, dtype: torch.dtype = torch.float32, **options: Any) -> Any:
    model, report = kind.from_pretrained(
        folder,
        dtype=dtype,
        trust_remote_code=False,
        # Either of these could download and run a kernel: by default, or as the config asks.
        use_kernels=False,
        attn_implementation=options.pop("attn_implementation", None),
        output_loading_info=True,
        **options,
    )
    # transformers would go on with random weights in their place.
    for key in sorted(report["missing_keys"]):
        if not any(part in key for part in OPTIONAL_WEIGHTS):
            raise ValueError(f"its weights lack {key}")
    return model


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Silence loading bars and reports of unused weights, which are expected here."""
    logging = transformers.utils.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
