"""python -m benchmarks.speech_plain MODEL RECORDING: faster-whisper as its README uses it."""

import sys
from pathlib import Path

from faster_whisper import WhisperModel

from benchmarks.speech_data import samples_of
from m3hg.utils.workers import cpu_count

model = WhisperModel(sys.argv[1], "cpu", compute_type="int8", cpu_threads=cpu_count())
samples = samples_of(Path(sys.argv[2])).astype("float32") / 2**15
segments, _ = model.transcribe(samples, word_timestamps=True, vad_filter=True)
for segment in segments:
    print(segment.start, segment.end, segment.text)
