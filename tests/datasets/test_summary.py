import json

from m3hg.datasets import read, statistics


def test_missing_and_orphan_clips(write, folder):
    write("chat.csv", "text\na\nb\n")
    write("1.wav")
    write("9.wav")
    figures = json.loads(json.dumps(statistics(read(folder))))
    assert (figures["conversations"], figures["utterances"], figures["splits"]) == (1, 2, {})
    assert figures["clips"] == {
        "expected": 2,
        "found": 1,
        "missing": [str(folder / "2.wav")],
        "orphans": [str(folder / "9.wav")],
    }


def test_shares(write, corpus_record):
    records = {id_: corpus_record("x") for id_ in "abcd"}
    records["a"][0][1] |= {"cause_type": "opinion", "cause_modality": ["v"]}
    figures = statistics(read(write("a.json", records)))
    assert figures["cause_types"] == {"event": 75, "opinion": 25}
    assert figures["cause_modalities"] == {"t+a": 75, "v": 25}
    assert figures["emotions"] == {"neutral": 4, "joy": 4}


def test_table_3(real_data):
    published = {
        "series": 11,
        "conversations": 179,
        "utterances": 1832,
        "speakers": 118,
        "mean_utterance_length": 18.15,
        "mean_cause_distance": 0.55,
        "max_cause_distance": 6,
        "min_cause_distance": -9,
        "emotions_with_cause": 1062,
        "pairs": 1312,
    }
    figures = statistics(read(real_data / "mecad"))["splits"]["test"]
    assert {key: figures[key] for key in published} == published
