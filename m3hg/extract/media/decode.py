"""One job's clips as sound and frames. Run it in a worker: decoders can hang and crash."""

import math
from pathlib import Path

import numpy as np

from m3hg.extract.media.jobs import (
    FRAMES,
    MAX_CLIP_SECONDS,
    MAX_FILE_BYTES,
    MAX_PIXELS,
    NOTHING_THEN,
    PAST_THE_END,
    SAMPLE_RATE,
    Decoded,
    Job,
    has_length,
)
from m3hg.utils.probe import Probe, UnreadableError, open_at, probe, run

Interval = tuple[float, float]

TICKS = 100  # frames are asked for in hundredths of a second, so both decoders pick the same ones
MAX_ASPECT = 10
SLACK_SECONDS = 0.25  # by which an intact file may fall short of its declared length


def decode(job: Job) -> list[Decoded]:
    """Decode each clip of `job`, or say why not."""
    if reason := _refusal(job):
        return job.refused(reason)
    starts, ends = zip(*job.intervals, strict=True)
    try:
        found = probe(job.path, min(starts), max(ends))
    except UnreadableError as error:
        return job.refused(f"it is damaged, or is not audio or video ({error}); replace it")

    results, intervals = [], {}
    for index, (clip, (start, end)) in enumerate(zip(job.clips, job.intervals, strict=True)):
        length = found.end if found.end <= end else max(found.end, found.declared or 0)
        seconds = min(length, clip.end or math.inf) - start
        if reason := _fault(found, start, end, seconds):
            results.append(Decoded(dict.fromkeys(job.modalities, reason)))
        else:
            results.append(Decoded({}, seconds))
            intervals[index] = start, min(end, found.end)
    if intervals:
        for modality in job.modalities:
            streams = _read(modality, job, found, list(intervals.values()))
            for index, stream in zip(intervals, streams, strict=True):
                results[index].streams[modality] = stream
    return results


def _refusal(job: Job) -> str | None:
    """What is wrong that shows without opening the file."""
    if not all(map(has_length, job.clips)):
        return "no time of the recording lies between its start and end; check the timestamps"
    path = Path(job.path)
    if not path.is_file():
        return "the file is missing; check its name and --media"
    if path.stat().st_size == 0:
        return "the file is empty; replace it"
    if path.stat().st_size > MAX_FILE_BYTES:
        return f"the file is over the limit of {MAX_FILE_BYTES // 10**9} GB; split it"
    return None


def _fault(found: Probe, start: float, end: float, seconds: float) -> str | None:
    """Why the file cannot supply the seconds `start` to `end`."""
    promised = min(end, found.declared or 0)
    if found.accountable and start < promised and found.end < promised - SLACK_SECONDS:
        return f"the file is truncated: it stops short of its {found.declared:.1f} s; replace it"
    if start >= found.end:
        return PAST_THE_END if start else "the file holds no sound or picture; replace it"
    if round(seconds, 3) > MAX_CLIP_SECONDS:
        return (
            f"it lasts {seconds:.0f} s, over the limit of {MAX_CLIP_SECONDS:.0f} s for one turn; "
            "give the turn a start and an end"
        )
    return None


def _read(
    modality: str, job: Job, found: Probe, intervals: list[Interval]
) -> list[np.ndarray | str]:
    name, reader = ("sound", _sounds) if modality == "a" else ("picture", _frames)
    if modality not in found.streams:
        return [f"the file has no {name}"] * len(intervals)
    try:
        arrays = reader(job, found, intervals)
    except UnreadableError as error:
        return [f"its {name} cannot be decoded ({error}); convert or replace it"] * len(intervals)
    return [array if len(array) else NOTHING_THEN.format(name) for array in arrays]


def _sounds(job: Job, found: Probe, intervals: list[Interval]) -> list[np.ndarray]:
    seek = found.seek
    source = open_at(job.path, seek, t=max(end for _, end in intervals) - seek + SLACK_SECONDS)
    # Mix every channel in, as speech may be in any, and keep samples at their timestamps.
    resample = f"aresample={SAMPLE_RATE}:rematrix_maxval=1:async=1:first_pts=0"
    written, _ = run(source["a:0"].output("pipe:", format="f32le", ac=1, af=resample))
    samples = np.frombuffer(written, "<f4")
    begins = min(found.streams["a"].times, default=0.0) if job.whole else 0.0

    def position(time: float) -> int:
        return round((max(time, begins) - seek) * SAMPLE_RATE)

    return [samples[position(start) : position(end)].copy() for start, end in intervals]


def _frames(job: Job, found: Probe, intervals: list[Interval]) -> list[np.ndarray]:
    """What is on screen in the middle of each of FRAMES equal parts of each interval."""
    if found.pixels > MAX_PIXELS or not 1 / MAX_ASPECT < found.aspect < MAX_ASPECT:
        raise UnreadableError(f"it is larger than 8K or narrower than 1:{MAX_ASPECT}")
    video = found.streams["v"]
    if job.whole and video.times:  # the picture may begin after the sound, or end before it
        intervals = [(max(video.times[0], 0), min(video.end, intervals[0][1]))]
    middles = (np.arange(FRAMES) + 0.5) / FRAMES
    wanted = [np.rint((a + (b - a) * middles) * TICKS).astype(int) for a, b in intervals]
    ticks = np.unique(wanted)
    size = job.framing.scaled(found.aspect)

    frames = None
    if job.use_decord and job.whole and _suits_decord(job, found):
        frames = _decord_frames(job.path, video.times, ticks, size)
    if frames is None:
        frames = _ffmpeg_frames(job.path, found.seek, ticks, size)
    frames = job.framing.cut(frames)

    results = []
    for places in np.searchsorted(ticks, wanted):
        # Where the picture ends within a clip, its last frame there stands in for the rest.
        seen = places[places < len(frames)]
        results.append(frames[np.minimum(places, seen[-1]) if len(seen) else seen])
    return results


def _suits_decord(job: Job, found: Probe) -> bool:
    """decord indexes the whole file, and seeks to wrong frames if a clip has hidden ones."""
    return (
        found.container == "mov"
        and found.end <= job.kept_seconds
        and not found.turned
        and not found.streams["v"].hidden
    )


def _decord_frames(
    path: str, times: list[float], ticks: np.ndarray, size: tuple[int, int]
) -> np.ndarray | None:
    """The frames on screen at `ticks`, or None where decord is absent or cannot read them."""
    try:
        import decord
    except ImportError, OSError:
        return None
    indices = np.searchsorted(times, ticks / TICKS + 1e-6).clip(1) - 1
    try:
        reader = decord.VideoReader(path, height=size[0], width=size[1], num_threads=1)
        return reader.get_batch(indices).asnumpy() if len(reader) == len(times) else None
    except decord.DECORDError, RuntimeError, AssertionError:
        return None


def _ffmpeg_frames(path: str, seek: int, ticks: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The frames on screen at `ticks`; fewer if the picture ends first."""
    # An accurate seek would drop a frame that appeared earlier and is still on screen.
    source = open_at(path, seek, noaccurate_seek=None, reinit_filter=0)
    chosen = "+".join(f"eq(pts,{tick - seek * TICKS})" for tick in ticks)
    filters = [
        f"fps={TICKS}:round=up:start_time=0",
        f"select='{chosen}'",
        f"scale={size[1]}:{size[0]}:flags=bilinear",  # as decord scales
    ]
    written, _ = run(
        source["V:0"].output(
            "pipe:",
            format="rawvideo",
            pix_fmt="rgb24",
            vf=",".join(filters),
            fps_mode="passthrough",
            vframes=len(ticks),
            threads=1,
        )
    )
    return np.frombuffer(written, np.uint8).reshape(-1, *size, 3)
