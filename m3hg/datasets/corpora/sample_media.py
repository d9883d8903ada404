"""Tiny generated clips: a hummed tone and a cartoon face, each of which acts an emotion.

They show that sound and picture reach the model. They say nothing about accuracy on people.
"""

import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from m3hg.errors import M3hgError
from m3hg.utils.batching import in_chunks

RATE = 16_000
SIDE = 96
FRAME_RATE = 10
CLIPS_A_COMMAND = 24  # starting ffmpeg costs more than encoding a clip


@dataclass(frozen=True)
class Acting:
    """A clip to make: its file name, and the emotions that its sound and its picture act."""

    name: str
    sound: str
    picture: str


class Hum(NamedTuple):
    pitch: float  # Hz
    glide: float  # octaves from start to end
    pulse: float  # beats a second
    brightness: float  # each harmonic's strength against the one below
    breath: float


class Face(NamedTuple):
    colour: tuple[int, int, int]
    smile: float
    gape: float
    frown: float
    eye: float


VOICES = {
    "neutral": Hum(130, 0.0, 0, 0.55, 0.01),
    "anger": Hum(190, -0.2, 14, 0.95, 0.10),
    "disgust": Hum(75, -0.1, 30, 0.85, 0.05),
    "fear": Hum(520, 0.1, 20, 0.30, 0.45),
    "joy": Hum(300, 0.3, 6, 0.70, 0.01),
    "sadness": Hum(210, -0.9, 1, 0.15, 0.04),
    "surprise": Hum(380, 1.8, 0, 0.50, 0.01),
}
FACES = {
    "neutral": Face((200, 190, 180), 0.0, 0.02, 0.0, 0.06),
    "anger": Face((220, 50, 40), -0.6, 0.06, 0.7, 0.04),
    "disgust": Face((90, 170, 60), -1.0, 0.04, 0.3, 0.03),
    "fear": Face((160, 100, 210), -0.5, 0.11, -0.5, 0.10),
    "joy": Face((250, 215, 50), 1.8, 0.08, 0.0, 0.07),
    "sadness": Face((70, 120, 220), -1.8, 0.03, -0.7, 0.05),
    "surprise": Face((90, 225, 225), 0.0, 0.20, -0.1, 0.12),
}


def write_clips(folder: Path, cues: Sequence[Acting], seed: int = 0) -> None:
    """Write an MP4 of about 0.7 s for each cue. Each appears whole or not at all.

    Pitch, loudness, position, size and lighting vary with the seed and the clip's name.
    """
    import ffmpeg
    from imageio_ffmpeg import get_ffmpeg_exe

    folder.mkdir(parents=True, exist_ok=True)
    for batch in in_chunks(cues, CLIPS_A_COMMAND):
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.absolute()) as scratch:
            paths = [Path(scratch, cue.name) for cue in batch]
            outputs = [_output(cue, path, seed) for cue, path in zip(batch, paths, strict=True)]
            try:
                ffmpeg.merge_outputs(*outputs).run(
                    cmd=[get_ffmpeg_exe(), "-nostdin", "-v", "error"], quiet=True
                )
            except ffmpeg.Error as error:
                raise M3hgError(
                    f"{folder}: the clips could not be written. Check that the disk has room.\n"
                    + error.stderr.decode(errors="replace")
                ) from error
            for path in paths:
                path.replace(folder / path.name)


def _output(cue: Acting, path: Path, seed: int) -> Any:
    """Put a cue's raw sound and frames beside `path`, and say how ffmpeg is to join them."""
    import ffmpeg

    random = np.random.default_rng([seed, zlib.crc32(cue.name.encode())])
    frames = int(random.integers(6, 9))
    sound, picture = f"{path}.pcm", f"{path}.rgb"
    _hum(VOICES[cue.sound], frames / FRAME_RATE, random).tofile(sound)
    _draw(FACES[cue.picture], frames, random).tofile(picture)
    return ffmpeg.output(
        ffmpeg.input(picture, format="rawvideo", pix_fmt="rgb24", s=f"{SIDE}x{SIDE}", r=FRAME_RATE),
        ffmpeg.input(sound, format="f32le", ar=RATE),
        str(path),
        vcodec="libx264",
        preset="ultrafast",
        pix_fmt="yuv420p",
        aac_coder="fast",
        threads=1,
    )


def _hum(voice: Hum, seconds: float, random: np.random.Generator) -> np.ndarray:
    time = np.arange(round(seconds * RATE)) / RATE
    pitch = voice.pitch * random.uniform(0.92, 1.08) * 2 ** (voice.glide * (time / seconds - 0.5))
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    tone = sum(voice.brightness**n * np.sin((n + 1) * phase) for n in range(10))
    beats = 0.55 + 0.45 * np.cos(2 * np.pi * voice.pulse * random.uniform(0.9, 1.1) * time)
    noise = random.normal(0, voice.breath * random.uniform(0.7, 1.3), len(time))
    sound = (tone * beats + noise) * np.sin(np.pi * time / seconds) ** 0.3
    return (sound * random.uniform(0.3, 0.8) / np.abs(sound).max()).astype("<f4")


def _draw(face: Face, frames: int, random: np.random.Generator) -> np.ndarray:
    """RGB uint8 [frames, SIDE, SIDE, 3] of a face that drifts a little."""
    centres = random.uniform(-0.08, 0.08, 2) + random.normal(0, 0.012, (frames, 2)).cumsum(0)
    grid = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    y, x = (grid[:, None] - centres.T[..., None, None]) / random.uniform(0.85, 1.1)
    x = np.abs(x)
    eyes = np.hypot(x - 0.26, y + 0.15) < face.eye
    brows = (np.abs(y + 0.36 + face.frown * (x - 0.26)) < 0.03) & (np.abs(x - 0.26) < 0.14)
    mouth = np.hypot(x / 0.3, (y - 0.33 + face.smile * x**2) / face.gape) < 1
    picture = np.empty((frames, SIDE, SIDE, 3), np.uint8)
    picture[:] = random.uniform(60, 130) + random.uniform(-12, 12, 3)
    picture[np.hypot(x, y) < 0.7] = np.array(face.colour) * random.uniform(0.85, 1)
    picture[eyes | brows | mouth] = 25
    return picture
