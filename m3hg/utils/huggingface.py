"""Files from the Hugging Face Hub, through its own client and cache."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from m3hg.errors import M3hgError
from m3hg.monitor import SILENT, Monitor

ANSWER_SECONDS = 30
LONGEST_WAIT_SECONDS = 24 * 60 * 60


class UnreachableError(M3hgError):
    """The fault is the network's, and not the name's."""


def cached(name: str, revision: str | None, patterns: Sequence[str]) -> Path | None:
    """The repository's folder in the cache. It may hold only some of the files."""
    from huggingface_hub import snapshot_download

    try:
        return Path(
            snapshot_download(
                name,
                revision=revision,
                allow_patterns=[*patterns],
                ignore_patterns="*/*",
                local_files_only=True,
            )
        )
    except OSError, ValueError:
        return None


def list_files(name: str, revision: str | None) -> tuple[str, list[str]]:
    """The commit that `revision` stands for now, and its files. This always asks the Hub."""
    from huggingface_hub import model_info

    with _explaining(name, revision):
        about = model_info(name, revision=revision, timeout=ANSWER_SECONDS)
    return str(about.sha), [file.rfilename for file in about.siblings or ()]


def download(name: str, revision: str | None, patterns: Sequence[str], monitor: Monitor) -> Path:
    """Fetch the top-level files that match and are not yet in the cache."""
    from huggingface_hub import constants, snapshot_download, utils

    # Behind a mirror this is often set to decades, on which the HTTP client overflows.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT_SECONDS)
    monitor.notice(f"Downloading {name}, once.")
    with _explaining(name, revision), ExitStack() as stack:
        if monitor is SILENT and not utils.are_progress_bars_disabled():
            utils.disable_progress_bars()
            stack.callback(utils.enable_progress_bars)
        return Path(
            snapshot_download(
                name, revision=revision, allow_patterns=[*patterns], ignore_patterns="*/*"
            )
        )


@contextmanager
def _explaining(name: str, revision: str | None) -> Iterator[None]:
    from huggingface_hub import constants, errors

    host = urlsplit(constants.ENDPOINT).hostname
    try:
        yield
    except errors.RevisionNotFoundError:
        raise M3hgError(f"{name}: it has no revision {revision!r} on {host}. Check that.") from None
    except errors.HFValidationError:
        raise M3hgError(f"{name}: no such folder. Check the path, or give OWNER/NAME.") from None
    except errors.OfflineModeIsEnabled:
        raise UnreachableError(
            f"{name} could not be downloaded, as HF_HUB_OFFLINE is set. Unset it once."
        ) from None
    except Exception as error:  # the hub's client has no common class for its errors
        if getattr(getattr(error, "response", None), "status_code", 0) in (401, 403, 404):
            raise M3hgError(
                f"{name}: no such folder, and no such model on {host} that you may read. "
                "Check the name or, for a private or gated one, run `hf auth login`."
            ) from error
        if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
            raise  # the disk
        reason = (str(error).strip() or repr(error)).splitlines()[0]
        raise UnreachableError(
            f"{name} could not be downloaded, as {host} cannot be reached. "
            f"Connect to the network, and run this again.\n{reason}"
        ) from error
