"""python -m benchmarks.speech CASE INPUT: the figures of docs/recordings.md."""

import argparse
import re
import tempfile
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from unittest.mock import patch

import jiwer
import numpy as np
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate
from scipy.optimize import linear_sum_assignment

import m3hg
from benchmarks import speech_data as data
from benchmarks.measure import process, show
from m3hg.conversation import Clip, Conversation, Utterance
from m3hg.datasets.media.files import is_media
from m3hg.extract.speech import voice, words
from m3hg.extract.speech.arousal import add_arousal
from m3hg.extract.speech.naming import name_speakers
from m3hg.extract.speech.rows import Passage
from m3hg.extract.speech.transcribe import transcribe
from m3hg.extract.speech.whisper import Whisper, converted

TUNING_RECORDINGS = ("sample", "dev00", "trn03", "trn04", "trn05")
LAST_TUNING_ACTOR = 8


def transcripts(recording: Path, count: int, work: Path) -> list[list[Passage]]:
    """The rows with the count given and with it estimated. Whisper hears the recording once."""
    hear, heard, results = words.hear, {}, []

    def once(sound, window, whisper):
        if tuple(window) not in heard:
            heard[tuple(window)] = hear(sound, window, whisper)
        return heard[tuple(window)]

    with patch.object(words, "hear", once):
        for speakers in (count, None):
            out = transcribe(recording, work / "out.csv", speakers=speakers, overwrite=True)
            turns = m3hg.read(out)[0].utterances
            results.append(
                [Passage(turn.speaker, turn.text, turn.start, turn.end) for turn in turns]
            )
    return results


def recordings(folder: Path, work: Path) -> None:
    """Diarisation error, and word and start error where there is a transcript."""
    print("recording: count given, estimated (found/true); one speaker for all")
    references = data.read_rttm(folder / "reference.rttm")
    for tuning in (True, False):
        # pyannote's collar is the whole width.
        metrics = [DiarizationErrorRate(collar=0.5, skip_overlap=True) for _ in range(3)]
        for name in (name for name in references if (name in TUNING_RECORDINGS) == tuning):
            truth = references[name]
            [path] = (p for p in folder.glob(f"{name}.*") if p.suffix != ".stm")
            count = len({row.speaker for row in truth})
            given, estimated = transcripts(path, count, work)
            alone = [row._replace(speaker="all") for row in truth]
            whole = Timeline([Segment(0, len(data.samples_of(path)) / data.SAMPLE_RATE)])
            a, b, c = (
                metric(_annotation(truth), _annotation(rows), uem=whole)
                for metric, rows in zip(metrics, (given, estimated, alone), strict=True)
            )
            found = len({row.speaker for row in estimated})
            print(f"{name}: {a:.1%}, {b:.1%} ({found}/{count}); {c:.1%}", flush=True)
            if path.with_suffix(".stm").exists():
                _compare_words(data.read_stm(path.with_suffix(".stm")), estimated)
        print("tuned on" if tuning else "held out", *(f"{abs(m):.1%}" for m in metrics))


def _annotation(rows: list[Passage]) -> Annotation:
    annotation = Annotation()
    for index, row in enumerate(rows):
        annotation[Segment(row.start, row.end), index] = row.speaker
    return annotation.support()


def _compare_words(truth: list[Passage], rows: list[Passage]) -> None:
    """A row's start is compared with that of the line which holds its first word."""
    said, heard = (
        [(word, row) for row in side for word in re.findall(r"[\w']+", row.text.lower())]
        for side in (truth, rows)
    )
    result = jiwer.process_words(*(" ".join(word for word, _ in side) for side in (said, heard)))
    lines: dict[Passage, Passage] = {}
    for chunk in result.alignments[0]:
        ours, theirs = heard[chunk.hyp_start_idx : chunk.hyp_end_idx], said[chunk.ref_start_idx :]
        if chunk.type != "insert":
            for (_, row), (_, line) in zip(ours, theirs, strict=False):
                lines.setdefault(row, line)
    worst = max(abs(row.start - line.start) for row, line in lines.items())
    print(
        f"  word error {result.wer:.1%}; {len(rows)} rows, {len(rows) - len(lines)} invented; "
        f"starts within {worst:.2f} s"
    )


def acted(folder: Path, work: Path) -> None:
    """Turns with the right speaker: from subtitles in 30 conversations, from sound alone in 3."""
    path = work / "acted.wav"
    for half, actors in _halves(folder).items():
        right: dict[str, list[bool]] = {}
        for seed in range(30):
            truth = data.acted_conversation(actors, seed, path)
            count = len({row.speaker for row in truth})
            results = {"subtitles": [_subtitled(truth, path, n) for n in (count, None)]}
            if seed < 3:
                results["sound alone"] = transcripts(path, count, work)
            for source, both in results.items():
                for how, rows in zip(("given", "estimated"), both, strict=True):
                    right.setdefault(f"{source}, count {how}", []).extend(_right(truth, rows))
        for case, turns in right.items():
            print(f"{half}, {case}: {np.mean(turns):.1%} of {len(turns)} turns", flush=True)


def _halves(folder: Path) -> dict[str, dict[int, list[Path]]]:
    actors = data.takes_by_actor(folder)
    return {
        half: {a: takes for a, takes in actors.items() if (a <= LAST_TUNING_ACTOR) == tuning}
        for half, tuning in (("tuned on", True), ("held out", False))
    }


def _subtitled(truth: list[Passage], path: Path, count: int | None) -> list[Passage]:
    turns = [Utterance(1, "", row.text, clip=Clip(str(path), *row.interval)) for row in truth]
    name_speakers([Conversation(1, turns)], count)
    return [row._replace(speaker=turn.speaker) for row, turn in zip(truth, turns, strict=True)]


def _right(truth: list[Passage], rows: list[Passage]) -> list[bool]:
    """Whether each turn's main speaker is its actor, with names matched one to one."""
    guesses = []
    for turn in truth:
        seconds = Counter({"": 1e-9})  # nobody, which is never right
        for row in rows:
            seconds[row.speaker] += sum(p.seconds for p in row.interval.within([turn.interval]))
        guesses.append(seconds.most_common(1)[0][0])
    pairs = list(zip((turn.speaker for turn in truth), guesses, strict=True))
    actors, names = sorted({turn.speaker for turn in truth}), sorted(set(guesses) - {""})
    table = [[pairs.count((actor, name)) for name in names] for actor in actors]
    best = zip(*linear_sum_assignment(table, maximize=True), strict=True)
    matched = {(actors[i], names[j]) for i, j in best}
    return [pair in matched for pair in pairs]


def arousal(folder: Path, _: Path) -> None:
    """How often an angry take ranks above a neutral one by the same actor."""
    for half, actors in _halves(folder).items():
        above: dict[str, list[bool]] = {"05-02": [], "05-01": []}
        for takes in actors.values():
            turns = [Utterance(1, "", take.stem[6:11], clip=Clip(str(take))) for take in takes]
            add_arousal([Conversation(1, turns)])
            calm = [turn.arousal for turn in turns if turn.text == "01-01"]
            for turn in (turn for turn in turns if turn.text in above):
                above[turn.text] += [turn.arousal > other for other in calm]
        strong, mild = (f"{np.mean(pairs):.1%} of {len(pairs)}" for pairs in above.values())
        print(f"{half}: strong anger {strong} pairs; mild anger {mild}")


def praat(folder: Path, _: Path) -> None:
    """The correlation of our measures with Praat's, over every three seconds of some recordings."""
    import parselmouth
    from parselmouth.praat import call

    pairs: dict[str, list[tuple[float, float]]] = {}
    for path in sorted(filter(is_media, folder.iterdir())):
        whole = data.samples_of(path) / 2**15
        for samples in np.array_split(whole, len(whole) // (3 * data.SAMPLE_RATE)):
            sound = parselmouth.Sound(samples, data.SAMPLE_RATE)
            hertz = sound.to_pitch().selected_array["frequency"]
            hertz, intensity = hertz[hertz > 0], sound.to_intensity()
            ours = voice.measure(samples)
            if ours and len(hertz) and ours.avg_pitch > 0:
                theirs = {
                    "avg_intensity": call(intensity, "Get mean", 0, 0, "energy"),
                    "intensity_variation": call(intensity, "Get standard deviation", 0, 0),
                    "avg_pitch": hertz.mean(),
                    "pitch_std": hertz.std(),
                    "pitch_range": np.ptp(hertz),
                    "mean_hnr": call(sound.to_harmonicity(), "Get mean", 0, 0),
                }
                for name, value in theirs.items():
                    pairs.setdefault(name, []).append((asdict(ours)[name], value))
    for name, both in pairs.items():
        print(f"{name}: r = {np.corrcoef(np.transpose(both))[0, 1]:.3f} over {len(both)} clips")


def speed(recording: Path, work: Path) -> None:
    """Whole processes, on a recording and on three minutes of it. The baseline names nobody."""
    model = converted(Whisper().source)
    for path in (recording, data.repeated(recording, 3, 0, work / "longer.wav")):
        ours = process("m3hg", "transcribe", path, "--out", work / f"{path.stem}.csv")
        show(path.name, ours, process("benchmarks.speech_plain", model, path))


def memory(recording: Path, work: Path) -> None:
    """Ten minutes and an hour, made of a recording with a minute and a half after each time."""
    converted(Whisper().source)
    for minutes in (10, 60):
        path = data.repeated(recording, minutes, 90, work / f"{minutes}.wav")
        ran = process("m3hg", "transcribe", path)
        print(f"{minutes} minutes: {ran.gigabytes:.2f} GB", flush=True)


if __name__ == "__main__":
    cases = {case.__name__: case for case in (recordings, acted, arousal, praat, speed, memory)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speech", description=__doc__)
    parser.add_argument("case", choices=cases)
    parser.add_argument("input", type=lambda path: Path(path).resolve())
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cases[options.case](options.input, Path(folder))
