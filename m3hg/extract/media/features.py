"""Audio and video features for a list of turns: workers decode while the encoders run."""

import sys
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import islice, product
from typing import Protocol

import numpy as np

from m3hg.conversation import MODALITY_NAMES, Clip, Utterance
from m3hg.errors import M3hgError
from m3hg.extract.media.jobs import KEPT_SECONDS, Decoded, Framing, Job, passes
from m3hg.extract.media.lengths import implausible_length
from m3hg.extract.media.pool import decode_jobs
from m3hg.store.layout import Rows

BATCH = 4  # clips a call, unless an encoder has a larger `batch_size`
BATCHES_AHEAD = 2
SILENCE = 1e-4  # a peak of -80 dB
BLACK = 8  # of 255


class Encoder(Protocol):
    """Turns decoded clips into vectors. A video encoder may also have a `framing`."""

    width: int

    def encode(self, clips: list[np.ndarray], /) -> np.ndarray:
        """One row of `width` numbers for each clip."""


def encode_clips(
    utterances: Sequence[Utterance], encoders: Mapping[str, Encoder], workers: int | None = None
) -> dict[str, list[Rows]]:
    """Encode each turn's clip with the encoders under "a" and "v". A bad clip is only masked."""
    features = {modality: [Rows(None)] * len(utterances) for modality in encoders}
    turns: dict[Clip, list[int]] = {}
    for index, utterance in enumerate(utterances):
        if utterance.clip and encoders:
            turns.setdefault(utterance.clip, []).append(index)
    with closing(_encoded(list(turns), encoders, workers)) as encoded:
        for clip, decoded, results in encoded:
            for index, (modality, result) in product(turns[clip], results.items()):
                if isinstance(result, str):
                    rows = Rows(None, f"{_name(clip)}: {result}", decoded.retry)
                else:
                    warning = _warning(utterances[index].text, decoded.seconds)
                    rows = Rows(result[None], warning and f"{_name(clip)}: {warning}")
                features[modality][index] = rows
    return features


def _encoded(
    clips: list[Clip], encoders: Mapping[str, Encoder], workers: int | None
) -> Generator[tuple[Clip, Decoded, dict[str, np.ndarray | str]]]:
    """Yield each clip, as decoded, and for each modality a vector or the reason for none."""
    if not clips:
        return
    framing = getattr(encoders.get("v"), "framing", Framing())
    jobs = (Job(group, tuple(encoders), framing) for group in passes(clips))
    size = max(BATCH, *(getattr(encoder, "batch_size", 1) for encoder in encoders.values()))
    pending: deque[tuple[list[tuple[Clip, Decoded]], dict[str, Future]]] = deque()
    with closing(decode_jobs(jobs, workers)) as answers, _thread_each(encoders) as threads:
        decoded = (pair for job, answer in answers for pair in zip(job.clips, answer, strict=True))
        while (batch := list(islice(decoded, size))) or pending:
            if batch:
                running = {
                    m: threads[m].submit(_encode, m, encoder, [d.streams[m] for _, d in batch])
                    for m, encoder in encoders.items()
                }
                pending.append((batch, running))
            if not batch or len(pending) > BATCHES_AHEAD:
                oldest, running = pending.popleft()
                for row, (clip, source) in enumerate(oldest):
                    yield clip, source, {m: running[m].result()[row] for m in encoders}


@contextmanager
def _thread_each(encoders: Mapping[str, Encoder]) -> Iterator[dict[str, ThreadPoolExecutor]]:
    """A thread for each encoder, with its share of torch's.

    Threads that split one operation wait for each other whenever a decoder takes a core.
    Encoders that run side by side do not.
    """
    with ExitStack() as stack:
        threads = {modality: ThreadPoolExecutor(1) for modality in encoders}
        if torch := sys.modules.get("torch"):
            total = torch.get_num_threads()
            stack.callback(torch.set_num_threads, total)
            for thread in threads.values():
                thread.submit(torch.set_num_threads, max(1, total // len(threads))).result()
        for thread in threads.values():
            stack.callback(thread.shutdown, cancel_futures=True)
        yield threads


def _encode(
    modality: str, encoder: Encoder, streams: list[np.ndarray | str]
) -> list[np.ndarray | str]:
    """Replace each array by its vector, or by the reason why it has none."""
    results = [_screened(modality, stream) for stream in streams]
    usable = {row: array for row, array in enumerate(results) if not isinstance(array, str)}
    if usable:
        vectors = np.asarray(encoder.encode(list(usable.values())), np.float32)
        name = MODALITY_NAMES[modality]
        if vectors.shape != (len(usable), encoder.width):
            raise M3hgError(
                f"The {name} encoder returned shape {vectors.shape}; "
                f"make it return (clips, width), here {(len(usable), encoder.width)}."
            )
        for row, vector in zip(usable, vectors, strict=True):
            finite = np.isfinite(vector).all()
            results[row] = vector if finite else f"its {name} features are not finite numbers"
    return results


def _screened(modality: str, stream: np.ndarray | str) -> np.ndarray | str:
    """Silence and black stand for a missing stream, and must not count as evidence."""
    if isinstance(stream, str):
        return stream
    if modality == "a":
        return "its sound is silent" if np.abs(stream).max() < SILENCE else stream
    return "its picture is black" if stream.max() < BLACK else stream


def _warning(text: str, seconds: float) -> str:
    warnings = [implausible_length(text, seconds)]
    if seconds > KEPT_SECONDS + 0.5:
        warnings.append(f"only the first {KEPT_SECONDS:.0f} of its {seconds:.0f} s are used")
    return "; ".join(filter(None, warnings))


def _name(clip: Clip) -> str:
    if clip == Clip(clip.path):
        return clip.path
    end = "the end" if clip.end is None else f"{clip.end:.2f} s"
    return f"{clip.path}, {clip.start or 0:.2f} s to {end}"
