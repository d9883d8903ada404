"""How a voice sounds: its pitch, loudness and clearness, in the manner of Praat.

Pitch and harmonicity follow Boersma (1993), "Accurate short-term analysis of the fundamental
frequency and the harmonics-to-noise ratio of a sampled sound", with Praat's default settings.
"""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from math import nan

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from m3hg.conversation import Clip
from m3hg.extract.media.jobs import SAMPLE_RATE, Job, passes
from m3hg.extract.media.pool import decode_jobs
from m3hg.monitor import SILENT, Monitor

LOWEST_HZ, HIGHEST_HZ = 75, 600
SHORTEST_PERIOD, LONGEST_PERIOD = SAMPLE_RATE // HIGHEST_HZ, SAMPLE_RATE // LOWEST_HZ  # samples
STEP = SAMPLE_RATE // 100
CANDIDATES = 14  # periods for each frame
SILENCE_THRESHOLD, VOICING_THRESHOLD = 0.03, 0.45
OCTAVE_COST, OCTAVE_JUMP_COST, VOICING_COST = 0.01, 0.35, 0.14
INTENSITY_WINDOW = np.kaiser(round(6.4 / 100 * SAMPLE_RATE), 20.24)  # for pitches from 100 Hz
HEARING_THRESHOLD = 4e-10  # the power of 0 dB, if samples are pascals
SPEAKING_DB = 25  # below its loudest, a turn is pausing
SYLLABLE_STEPS = 10  # a syllable is the loudest moment for this long on each side
INAUDIBLE = 1e-4


@dataclass(frozen=True)
class Voice:
    """One clip's measures, in seconds, decibels and hertz. Those that need a pitch may be NaN."""

    duration: float
    avg_intensity: float
    intensity_variation: float
    avg_pitch: float
    pitch_std: float
    pitch_range: float
    articulation_rate: float  # syllables a second, without pauses
    mean_hnr: float
    # These two are not moved by pauses, or by a few frames an octave out.
    speaking_intensity: float
    median_pitch: float


def measure_clips(clips: Sequence[Clip], monitor: Monitor = SILENT) -> dict[Clip, Voice]:
    """The voice in each clip that has sound."""
    voices, done, total = {}, 0, len(set(clips))
    with closing(decode_jobs(Job(group, ("a",)) for group in passes(clips))) as answers:
        for job, results in answers:
            for clip, result in zip(job.clips, results, strict=True):
                sound = result.streams["a"]
                if not isinstance(sound, str) and (voice := measure(sound)):
                    voices[clip] = voice
            done += len(job.clips)
            monitor.progress("Measuring voices", done, total)
    return voices


def measure(samples: np.ndarray) -> Voice | None:
    """The measures of mono samples at 16 kHz, or None if they are silent or under 64 ms."""
    if len(samples) < len(INTENSITY_WINDOW) or not np.ptp(samples) > INAUDIBLE:
        return None
    decibels, hertz, clearness = intensity(samples), pitch(samples), harmonicity(samples)
    speaking = decibels > decibels.max() - SPEAKING_DB
    nearby = sliding_window_view(np.pad(decibels, SYLLABLE_STEPS), 2 * SYLLABLE_STEPS + 1)
    peaks = speaking & (decibels == nearby.max(axis=1))
    hertz = hertz[hertz > 0] if hertz.any() else np.array([nan])
    return Voice(
        duration=len(samples) / SAMPLE_RATE,
        avg_intensity=_mean_energy(decibels),
        intensity_variation=float(decibels.std()),
        avg_pitch=float(hertz.mean()),
        pitch_std=float(hertz.std()),
        pitch_range=float(np.ptp(hertz)),
        articulation_rate=float(peaks.sum() / (speaking.sum() * STEP / SAMPLE_RATE)),
        mean_hnr=float(clearness.mean()) if len(clearness) else nan,
        speaking_intensity=_mean_energy(decibels[speaking]),
        median_pitch=float(np.median(hertz)),
    )


def intensity(samples: np.ndarray) -> np.ndarray:
    """Decibels, every 10 ms."""
    power = _frames(samples, len(INTENSITY_WINDOW)) ** 2 @ INTENSITY_WINDOW / INTENSITY_WINDOW.sum()
    return 10 * np.log10(np.maximum(power / HEARING_THRESHOLD, 1))


def pitch(samples: np.ndarray) -> np.ndarray:
    """Hertz, every 10 ms; 0 where there is no voice."""
    window = np.hanning(3 * LONGEST_PERIOD)
    frames = _frames(samples, len(window)) * window
    power = np.abs(np.fft.rfft([window, *frames], 1024)) ** 2
    correlation = np.fft.irfft(power)[:, : LONGEST_PERIOD + 2]
    correlation /= correlation[:, :1] + 1e-30
    periods, heights = _peaks(correlation[1:] / correlation[0], SHORTEST_PERIOD)
    hertz = SAMPLE_RATE / periods
    strengths = heights - OCTAVE_COST * np.log2(HIGHEST_HZ / hertz)
    unvoiced = _unvoiced_strength(frames, samples, SILENCE_THRESHOLD, VOICING_THRESHOLD)
    path = _best_path(np.log2(hertz), strengths, unvoiced)
    return np.pad(hertz, ((0, 0), (1, 0)))[np.arange(len(path)), path]


def harmonicity(samples: np.ndarray) -> np.ndarray:
    """The harmonics-to-noise ratio of each frame that is not silent, in decibels."""
    frames = _frames(samples, 2 * LONGEST_PERIOD + 1)
    first = np.fft.rfft(frames[:, :LONGEST_PERIOD], 512)
    products = np.fft.irfft(np.fft.rfft(frames, 512) * first.conj())[:, : LONGEST_PERIOD + 2]
    total = np.pad(frames**2, ((0, 0), (1, 0))).cumsum(axis=1)
    energy = total[:, LONGEST_PERIOD:] - total[:, :-LONGEST_PERIOD]
    best = _peaks(products / np.sqrt(energy * energy[:, :1] + 1e-30), 2)[1].max(axis=1)
    periodic = best[best > _unvoiced_strength(frames, samples, 0.1, 0)].clip(max=1 - 1e-6)
    return 10 * np.log10(periodic / (1 - periodic))


def _frames(samples: np.ndarray, size: int) -> np.ndarray:
    frames = sliding_window_view(samples.astype(np.float64), size)[::STEP]
    return frames - frames.mean(axis=1, keepdims=True)


def _mean_energy(decibels: np.ndarray) -> float:
    return float(10 * np.log10(np.mean(10 ** (decibels / 10))))


def _peaks(correlation: np.ndarray, shortest: int) -> tuple[np.ndarray, np.ndarray]:
    """The lags and heights [frames, CANDIDATES] of the highest peaks, placed by a parabola."""
    before, at, after = (correlation[:, shortest + i : LONGEST_PERIOD + 1 + i] for i in (-1, 0, 1))
    is_peak = (at > before) & (at >= after)
    shift = is_peak * (after - before) / (2 * np.maximum((at - before) + (at - after), 1e-30))
    heights = at + shift * (after - before) / 4
    heights = np.where(is_peak, np.minimum(heights, 1 / np.maximum(heights, 1)), -np.inf)
    highest = np.argpartition(-heights, CANDIDATES, axis=1)[:, :CANDIDATES]
    lags = shortest + highest + np.take_along_axis(shift, highest, axis=1)
    return lags, np.take_along_axis(heights, highest, axis=1)


def _unvoiced_strength(
    frames: np.ndarray, samples: np.ndarray, silence: float, voicing: float
) -> np.ndarray:
    """Boersma's equation 23: the quieter a frame, the clearer its period has to be."""
    middle, half = frames.shape[1] // 2, LONGEST_PERIOD // 2
    peak = np.abs(frames[:, middle - half : middle + half]).max(axis=1)
    loudness = peak / np.abs(samples - samples.mean()).max()
    return voicing + np.maximum(0, 2 - loudness * (1 + voicing) / silence)


def _best_path(octaves: np.ndarray, strengths: np.ndarray, unvoiced: np.ndarray) -> np.ndarray:
    """For each frame 0 if it is unvoiced, or else the number of its candidate, from 1."""
    costs = np.full((len(octaves) - 1, CANDIDATES + 1, CANDIDATES + 1), VOICING_COST)
    costs[:, 0, 0] = 0
    costs[:, 1:, 1:] = OCTAVE_JUMP_COST * np.abs(octaves[:-1, :, None] - octaves[1:, None, :])
    return viterbi(np.column_stack([unvoiced, strengths]), costs)


def viterbi(scores: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The states with the most `scores` [steps, states] less `costs` [steps - 1, from, to]."""
    best, sources = scores[0], []
    for score, cost in zip(scores[1:], costs, strict=True):
        reached = best[:, None] - cost
        sources.append(reached.argmax(axis=0))
        best = reached.max(axis=0) + score
    path = [best.argmax()]
    for source in reversed(sources):
        path.append(source[path[-1]])
    return np.array(path[::-1])
