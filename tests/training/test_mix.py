import json
import shutil
from collections import Counter
from itertools import islice

import pytest

import m3hg
from m3hg.conversation import Conversation, Utterance
from m3hg.errors import M3hgError
from m3hg.model.adapter import Adapter
from m3hg.store import Store
from m3hg.training.mix import MixTuner
from m3hg.training.recipe import Tuning, load_tuning


def corpus_of(name, size, causes=True):
    turns = [Utterance(1, "Ada", "Well, Hello!", "joy")]
    return [Conversation(n, turns, [], causes, name, "train") for n in range(size)]


def test_no_corpus_drowns_the_rest_unless_it_is_told_to():
    mix = corpus_of("big", 900) + corpus_of("small", 100) + corpus_of("comments", 5000, False)

    def read(**settings):
        return Counter(c.corpus for c in next(MixTuner(mix, Tuning(**settings)).epochs()))

    assert read() == {"big": 900, "small": 300, "comments": 100}
    assert read(weights={"big": 0.5, "comments": 0}) == {"big": 450, "small": 200 + 100}


def test_each_epoch_restyles_afresh_and_reads_on():
    tuner = MixTuner(corpus_of("a", 1000), Tuning(weights={"a": 0.5}))
    first, second, third = islice(tuner.epochs(), 3)
    assert len({c.id for c in first + second}) == 1000
    restyled = [{c.id for c in e if c.utterances[0].text != "Well, Hello!"} for e in (first, third)]
    assert 160 < len(restyled[0]) < 240 and restyled[0] != restyled[1]
    assert first == next(tuner.epochs())


@pytest.mark.parametrize(
    ("text", "message"),
    [("epoch = 2", "no setting is called 'epoch'"), ("[weights]\necf = -1", r"\$\.weights")],
)
def test_a_bad_recipe_is_refused(text, message, tmp_path):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(M3hgError, match=message):
        load_tuning(tmp_path / "r.toml")


@pytest.fixture
def unlabelled(tmp_path):
    rows = [f"{n},Ada,zzz zzz and {n} more things to say about the rain" for n in range(12)]
    (tmp_path / "chats.csv").write_text("\n".join(["conversation,speaker,text", *rows]))
    return tmp_path / "chats.csv"


def test_a_calm_corpus_tunes_without_being_stored(run, corpus, unlabelled, tiny_encoder, tmp_path):
    (recipe := tmp_path / "r.toml").write_text('calm = ["chats"]\ntuning_only = ["chats"]')
    command = ["extract", "--dataset", corpus, "--text-encoder", tiny_encoder, "--epochs", 1]
    command += ["--tuning", recipe, "--out", tmp_path / "s.h5", "--restyle", "capitals"]
    assert "Tuning names 'chats'" in run(*command, exit_code=1).stderr
    run(*command, "--dataset", unlabelled)
    with Store(tmp_path / "s.h5") as store:
        assert store.describe()["corpora"] == {"cues": 60, "cues-capitals": 20}
        assert store.provenance["lineage"]["corpora"] == {"cues": 40, "chats": 12}
        assert store.conversations[-1].utterances[0].text.isupper()


def test_a_student_learns_from_a_teacher_what_it_has_no_labels_for(
    corpus, model, tiny_encoder, tmp_path
):
    """Its own train split is one conversation. The other 39 reach it without their labels."""
    own = shutil.copytree(corpus, tmp_path / "own")
    first, *rest = json.loads((own / "train.json").read_text())
    (own / "train.json").write_text(json.dumps([first]))
    blank = [
        [{"speaker": u["speaker"], "text": u["text"]} for u in c["conversation"]] for c in rest
    ]
    (chats := tmp_path / "chats.json").write_text(json.dumps([{"turns": c} for c in blank]))
    teacher = m3hg.extract_features(chats, tmp_path / "t.h5", text_encoder=model, frozen=True)

    def best_score(name, **options):
        recipe = Tuning(epochs=6, weights={"own": 1, "chats": 1}, restyled_share=0.2)
        path = m3hg.extract_features(
            [own, chats], tmp_path / name, text_encoder=tiny_encoder, tuning=recipe, **options
        )
        with Store(path) as store:
            return max(e["score"] for e in Adapter.from_bytes(store.adapter).record["history"])

    assert best_score("taught.h5", teacher=teacher) > best_score("alone.h5") + 15
    with pytest.raises(M3hgError, match="it is the teacher"):
        best_score("t.h5", teacher=teacher, overwrite=True)


def test_the_graph_can_be_the_tuning_head(run, corpus, tiny_encoder, tmp_path):
    store = m3hg.extract_features(
        corpus, tmp_path / "s.h5", text_encoder=tiny_encoder, tuning=Tuning(head="m3hg", epochs=2)
    )
    out = tmp_path / "m"
    run("fit", "--features", store, "--out", out, "--network", "mlp")
    assert m3hg.describe(out)["config"]["network"] == "mlp"
    with Store(store) as opened:
        adapter = Adapter.from_bytes(opened.adapter)
    assert type(adapter.heads.network).__name__ == "M3HG"
    alone = json.loads((out / "metrics.json").read_text())["members_alone"]["tuning_heads"]
    assert alone["valid"]["cues"] == pytest.approx(adapter.record["history"][-1]["score"], abs=3)


def test_an_int8_student_is_fitted_predicts_and_is_tuned_further(
    corpus, store, tiny_encoder, tmp_path
):
    options = {"tuning": Tuning(epochs=1), "restyle": "bare"}
    student = m3hg.extract_features(
        corpus, tmp_path / "s.h5", text_encoder=tiny_encoder, teacher=store, int8=True, **options
    )
    model = m3hg.fit(student, tmp_path / "m", width=8, epochs=1)
    cached = m3hg.predict_store(model, student, "test")[:10]
    for fresh, stored in zip(m3hg.Pipeline(model)(corpus / "test.json"), cached, strict=True):
        assert [u.emotion for u in fresh.utterances] == [u.emotion for u in stored.utterances]
    further = m3hg.extract_features(corpus, tmp_path / "f.h5", text_encoder=model, **options)
    with Store(further) as opened:
        assert opened.provenance["encoders"]["t"]["options"] == {"int8": True}
