"""A transcript for a recording that has none: who spoke, what they said, and when."""

import json
import os
import shutil
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from m3hg.datasets.formats import TRANSCRIPT_SUFFIXES
from m3hg.datasets.reading import existing, plain_errors
from m3hg.errors import M3hgError
from m3hg.extract.speech import rows, words
from m3hg.extract.speech.listening import Track, listening
from m3hg.extract.speech.speakers import numbered, tell_apart
from m3hg.extract.speech.whisper import TimedWord, Whisper
from m3hg.monitor import SILENT, Monitor
from m3hg.utils.files import cache_folder, digest, is_stream, write_text
from m3hg.utils.outputs import Output
from m3hg.utils.workers import Gpu

INSTALL = 'In m3hg\'s folder, run: pip install ".[speech]"'
FINGERPRINT_BYTES = 1 << 20


def transcribe(
    recording: str | Path,
    out: str | Path | None = None,
    *,
    speakers: int | None = None,
    language: str | None = None,
    overwrite: bool = False,
    gpu: Gpu = None,
    monitor: Monitor = SILENT,
) -> Path:
    """Write a CSV with a row for each turn of `recording`, and return its path.

    The number of `speakers` is estimated and the `language`, such as "en", is detected, unless
    they are given. Only `overwrite` replaces a transcript that somebody has corrected.
    """
    recording = existing(recording)
    if not recording.is_file():
        raise M3hgError(f"{recording}: it is not a file. Name one audio or video file.")
    check_count(speakers)
    output = Output(Path(out).expanduser() if out else _place(recording), [recording], overwrite)
    if output.path.suffix.lower() in set(TRANSCRIPT_SUFFIXES) - {".csv", ".txt"}:
        raise M3hgError(f"{output.path}: the transcript is a CSV. End its name with .csv.")
    output.check()
    if not has_speech_extra():
        raise M3hgError(f"{recording}: transcribing it needs the `speech` extra. {INSTALL}")

    whisper = Whisper(language, gpu, monitor)
    heard = cache_folder() / "heard" / digest(_fingerprint(recording), whisper.source, language)
    with listening(recording, speakers, monitor) as tracks:
        spoken = _with_speakers(tracks, _words(tracks, whisper, heard, monitor), speakers, monitor)
    if spoken:
        output.write(rows.as_csv(rows.turns(spoken)))
    shutil.rmtree(heard, ignore_errors=True)
    if not spoken:
        raise M3hgError(f"{recording}: no speech was found. Check its sound, or add a transcript.")
    if not is_stream(output.path):
        monitor.notice(_summary(output.path, len({row.speaker for row in spoken}), speakers))
    return output.path


def transcript_for(
    recording: Path, *, speakers: int | None = None, gpu: Gpu = None, monitor: Monitor = SILENT
) -> Path:
    """The transcript of a recording that has none beside it: an earlier one, or else a new one."""
    earlier = _elsewhere(recording)
    if earlier.is_file():
        monitor.notice(f"Reading {earlier}, the transcript of {recording.name}.")
        return earlier
    return transcribe(recording, speakers=speakers, gpu=gpu, monitor=monitor)


def has_speech_extra() -> bool:
    return all(map(find_spec, ("faster_whisper", "resemblyzer")))


def check_count(speakers: int | None) -> None:
    if speakers is not None and not (isinstance(speakers, int) and speakers > 0):
        raise M3hgError(f"--speakers {speakers}: give the number of people who speak, such as 2.")


def _place(recording: Path) -> Path:
    folder = recording.parent
    writable = os.access(folder, os.W_OK) and folder.stat().st_mode & 0o222  # root may ignore it
    return recording.with_suffix(".csv") if writable else _elsewhere(recording)


def _elsewhere(recording: Path) -> Path:
    """Among the user's data, not in the cache, which may be emptied: it may hold hours of work."""
    folder = platformdirs.user_data_path("m3hg") / "transcripts" / _fingerprint(recording)[:12]
    return folder / f"{recording.stem}.csv"


def _fingerprint(recording: Path) -> str:
    """A name for the content, as the same path on a memory card may be another recording."""
    with plain_errors(), recording.open("rb") as file:
        size, head = recording.stat().st_size, file.read(FINGERPRINT_BYTES)
        file.seek(size // 2)
        return digest(size, head.hex(), file.read(FINGERPRINT_BYTES).hex())


def _words(
    tracks: list[Track], whisper: Whisper, heard: Path, monitor: Monitor
) -> list[list[TimedWord]]:
    """Each track's words. Those of each window are kept in `heard`, for a run that resumes."""
    jobs = [(i, window) for i, track in enumerate(tracks) for window in words.windows(track.speech)]
    found: list[list[TimedWord]] = [[] for _ in tracks]
    for done, (side, window) in enumerate(jobs):
        monitor.progress("Transcribing", done, len(jobs))
        track = tracks[side]
        file = heard / f"{digest(track.sound.mix, window)}.json"
        try:
            whisper.language, said = json.loads(file.read_bytes())
        except OSError, ValueError:
            said = words.hear(track.sound, window, whisper)
            with suppress(OSError):
                heard.mkdir(0o700, parents=True, exist_ok=True)
                write_text(file, json.dumps([whisper.language, said]))
        found[side] += (w for w in map(TimedWord._make, said) if not track.is_echo(w.start, w.end))
    monitor.progress("Transcribing", len(jobs), len(jobs))
    return found


def _with_speakers(
    tracks: list[Track], found: list[list[TimedWord]], count: int | None, monitor: Monitor
) -> list[rows.Passage]:
    sides = [rows.phrases(said, track.speech) for said, track in zip(found, tracks, strict=True)]
    if len(tracks) == 1:
        return tell_apart(tracks[0].sound, sides[0], count, monitor)
    both = [row._replace(speaker=str(side)) for side in (0, 1) for row in sides[side]]
    return numbered(sorted(both, key=lambda row: row.start))


def _summary(path: Path, found: int, given: int | None) -> str:
    count = "1 speaker" if found == 1 else f"{found} speakers"
    doubt = "" if given else " If that is wrong, run `m3hg transcribe` with --speakers."
    return f"Wrote {path}, with {count}.{doubt} You can correct its words and names."
