"""The JSON of speech recognisers. Each nests the same thing in its own way: timed words."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from m3hg.datasets.transcripts import cells

_PAUSE_SECONDS = 1.5  # which ends a turn
_LONG_TURN_SECONDS = 20  # after which the end of a sentence does too
_NO_SPACE_BEFORE = re.compile(
    r" (?=[,.!?;:%，。！？、])|(?<=[\u3000-\u9fff，！？]) (?=[\u3000-\u9fff])"
)


class Speech(NamedTuple):
    """A turn, or one word or mark of it."""

    speaker: Any
    text: str
    start: float | None = None
    end: float | None = None


def recognise(document: Any) -> tuple[str, Iterable[Speech]] | None:
    """The recogniser that wrote a document, and its turns."""
    match document:
        case {"results": {"utterances": [_, *_] as turns}}:
            return "Deepgram", (_speech(turn, "transcript") for turn in turns)
        case {"results": {"channels": [{"alternatives": _}, *_] as channels}}:
            return "Deepgram", _deepgram(channels)
        case {"results": {"transcripts": _, "items": _} as results}:
            return "Amazon Transcribe", joined(_amazon(results))
        case {"Transcript": [{"BeginOffsetMillis": _}, *_] as turns}:
            keys = ("ParticipantRole", "Content", "BeginOffsetMillis", "EndOffsetMillis")
            return "Amazon Call Analytics", (_keyed(turn, *keys, unit=1000) for turn in turns)
        case {"utterances": [{"confidence": _, "start": int(), "words": _}, *_] as turns}:
            return "AssemblyAI", (_speech(turn, unit=1000) for turn in turns)
        case {"utterances": [{"start": int()}, *_] as turns} if _is_assembly(document):
            return "AssemblyAI", (_speech(turn, unit=1000) for turn in turns)
        case {"words": [{"text": _, "start": int()}, *_] as words} if _is_assembly(document):
            return "AssemblyAI", joined(_speech(word, unit=1000) for word in words)
        case {"monologues": [*monologues]}:
            return "Rev", joined(_rev(monologues, document.get("speakers") or []))
        case {"recognizedPhrases": [*phrases]}:
            return "Azure Speech", sorted(map(_azure, phrases), key=lambda turn: turn.start or 0)
        case {"results": [{"alternatives": [{"content": _}, *_]}, *_] as words}:
            return "Speechmatics", joined(map(_speechmatics, words))
        case {"results": [{"alternatives": _}, *_] as results}:
            return "Google Speech-to-Text", _google(results)
        case {"transcription": [{"offsets": _}, *_] as turns}:
            merged = (turn | turn["offsets"] for turn in turns)
            return "whisper.cpp", (_keyed(t, "speaker", "text", "from", "to", 1000) for t in merged)
        case {"segments": [{"start": _, "text": _} as first, *_] as turns} if (
            {"avg_logprob", "words"} & set(first) or {"text", "word_segments"} & set(document)
        ) and not {"emotion", "causes"} & set(first):
            return "Whisper", map(_speech, turns)
        case {"events": [*events], "wireMagic": _}:
            return "YouTube", (_youtube(event) for event in events if "segs" in event)
        case {"words": [{"start": _}, *_] as words} if not {"segments", "utterances"} & set(
            document
        ):
            return "timed words", joined(
                _speech(w, "word" if "word" in w else "text") for w in words
            )
    return None


def joined(words: Iterable[Speech]) -> Iterator[Speech]:
    """Turns from words. A turn ends where the speaker changes, pauses or has gone on for long."""
    run: list[Speech] = []
    timed: list[Speech] = []
    for word in (word for word in words if word.text.strip()):
        if word.start is not None and timed and _is_new_turn(word, timed, run[-1].text):
            yield _turn(run, timed)
            run, timed = [], []
        run.append(word)
        timed += [word] if word.start is not None else []
    if run:
        yield _turn(run, timed or run)


def _is_new_turn(word: Speech, timed: list[Speech], last_text: str) -> bool:
    start, first, last = word.start or 0, timed[0], timed[-1]
    is_long = start - (first.start or 0) > _LONG_TURN_SECONDS and last_text[-1] in ".!?。！？"
    paused = start - (last.end or last.start or 0) > _PAUSE_SECONDS
    return any(map(str.isalnum, word.text)) and (word.speaker != first.speaker or paused or is_long)


def _turn(run: list[Speech], timed: list[Speech]) -> Speech:
    text = _NO_SPACE_BEFORE.sub("", " ".join(word.text.strip() for word in run))
    return Speech(timed[0].speaker, text, timed[0].start, timed[-1].end)


def _keyed(record: Any, speaker: str, text: str, start: str, end: str, unit: int = 1) -> Speech:
    """`unit` is how many of the record's units of time make a second."""
    times = (cells.seconds(record.get(key)) for key in (start, end))
    seconds = (None if time is None else time / unit for time in times)
    return Speech(record.get(speaker), record[text].strip(), *seconds)


def _speech(record: Any, text: str = "text", unit: int = 1) -> Speech:
    speaker = next((key for key in ("speaker", "speaker_id", "channel") if key in record), "")
    return _keyed(record, speaker, text, "start", "end", unit)


def _is_assembly(document: Any) -> bool:
    return bool({"audio_url", "audio_duration", "acoustic_model"} & set(document))


def _deepgram(channels: list[Any]) -> list[Speech]:
    turns: list[Speech] = []
    for number, channel in enumerate(channels):
        best = channel["alternatives"][0]
        own = {"speaker": number} if len(channels) > 1 else {}
        words = [{"punctuated_word": w.get("word")} | w | own for w in best.get("words") or []]
        found = joined(_speech(word, "punctuated_word") for word in words)
        turns += found if words else [Speech(own.get("speaker"), best["transcript"])]
    return sorted(turns, key=lambda turn: turn.start or 0)


def _amazon(results: Any) -> Iterator[Speech]:
    """Older jobs name speakers only in a list of their own, by each word's start."""
    segments = (results.get("speaker_labels") or {}).get("segments", [])
    speakers = {item["start_time"]: s["speaker_label"] for s in segments for item in s["items"]}
    for item in results["items"]:
        label = speakers.get(item.get("start_time"), item.get("channel_label"))
        word = item | item["alternatives"][0] | {"by": item.get("speaker_label", label)}
        yield _keyed(word, "by", "content", "start_time", "end_time")


def _rev(monologues: list[Any], speakers: list[Any]) -> Iterator[Speech]:
    names = {speaker["id"]: speaker["name"] for speaker in speakers}
    for monologue in monologues:
        number = monologue.get("speaker")
        by = {"by": monologue.get("speaker_name") or names.get(number, number)}
        for element in monologue["elements"]:
            times = ("ts", "end_ts") if "ts" in element else ("timestamp", "end_timestamp")
            yield _keyed(element | by, "by", "value", *times)


def _azure(phrase: Any) -> Speech:
    start, length = phrase["offsetInTicks"] / 1e7, phrase["durationInTicks"] / 1e7
    speaker = phrase.get("speaker", phrase.get("channel"))
    return Speech(speaker, phrase["nBest"][0]["display"], start, start + length)


def _speechmatics(word: Any) -> Speech:
    return _keyed(word | word["alternatives"][0], "speaker", "content", "start_time", "end_time")


def _google(results: list[Any]) -> Iterator[Speech]:
    """With speakers, the last result says everything again, a word at a time."""
    best = [result | result["alternatives"][0] for result in results if result.get("alternatives")]
    for speaker in ("speakerTag", "speakerLabel"):
        if tagged := [r["words"] for r in best if speaker in (r.get("words") or [{}])[0]]:
            words = tagged[-1] if speaker == "speakerTag" else [w for part in tagged for w in part]
            yield from joined(_google_word(word, speaker) for word in words)
            return
    for result in (result for result in best if result.get("transcript")):
        timed = [_google_word(word, "") for word in result.get("words", [])] or [Speech(None, "")]
        text = result["transcript"].strip()
        yield Speech(result.get("channelTag"), text, timed[0].start, timed[-1].end)


def _google_word(word: Any, speaker: str) -> Speech:
    unit = "Time" if "endTime" in word else "Offset"  # and a time of zero is left out
    return _keyed({f"start{unit}": 0} | word, speaker, "word", f"start{unit}", f"end{unit}")


def _youtube(event: Any) -> Speech:
    text = " ".join("".join(part["utf8"] for part in event["segs"]).split())
    return Speech(None, text, event["tStartMs"] / 1000)
