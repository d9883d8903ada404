import pytest

from m3hg.annotate.inputs import read_input

TRANSCRIPT = "speaker,text,start,end\nA,Hello.,0,1\nB,Oh.,1,2\n"


@pytest.mark.parametrize(
    ("files", "bare", "ids"),
    [
        ("call.wav", "call.wav", "calls"),
        ("a.wav b.mp4 b.wav c.wav c.csv", "a.wav b.mp4", "a b c"),
        ("one/call.wav two/call.wav two/call.csv", "one/call.wav", "one two"),
        ("may/a.wav may/b.wav june/a.wav june/a.csv", "may/a.wav may/b.wav", "june may/a may/b"),
        ("transcript.csv 1.wav 2.wav", "", "calls"),
        ("transcript.csv clips/1.wav clips/2.wav", "", "calls"),
    ],
)
def test_only_bare_recordings_are_transcribed_and_only_once(tmp_path, files, bare, ids):
    folder, transcribed = tmp_path / "calls", []
    for name in files.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(TRANSCRIPT)

    def transcribe(recording):
        transcribed.append(recording.relative_to(folder).as_posix())
        recording.with_suffix(".csv").write_text(TRANSCRIPT)
        return recording.with_suffix(".csv")

    first, again = (read_input(folder, transcribe) for _ in range(2))
    assert (transcribed, [c.id for c in first]) == (bare.split(), ids.split())
    assert again == first
    assert all(u.clip for conversation in first for u in conversation.utterances)
