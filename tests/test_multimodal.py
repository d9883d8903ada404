"""Audio and video count, through real decoding, beside tuned text."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import m3hg
from m3hg import registry
from m3hg.store import Store

GENERATOR = Path(__file__).parents[1] / "benchmarks" / "modalities_data.py"


class Spectrum:
    width = 40

    def encode(self, clips):
        bands = [np.array_split(np.abs(np.fft.rfft(c, 8000))[:800], self.width) for c in clips]
        return np.log([[band.mean() + 1e-3 for band in clip] for clip in bands])


class Colours:
    width = 48

    def encode(self, clips):
        return np.array([c.reshape(4, 4, 56, 4, 56, 3).mean((0, 2, 4)).ravel() for c in clips])


@pytest.fixture(scope="module")
def fits(tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("multimodal")
    runpy.run_path(GENERATOR)["write_corpus"](folder / "corpus", 70)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(registry.ENCODERS, "spectrum", lambda _: Spectrum())
        patch.setitem(registry.ENCODERS, "colours", lambda _: Colours())
        encoders = {"audio_encoder": "spectrum", "video_encoder": "colours"}
        store = m3hg.extract_features(
            folder / "corpus", folder / "s.h5", text_encoder=tiny_encoder, **encoders
        )
        settings = {"width": 32, "learning_rate": 0.01, "dropout": 0.1}
        yield (
            store,
            {
                m: m3hg.fit(store, folder / m, modalities=[*m], **settings)
                for m in ("t", "ta", "tv", "tav")
            },
        )


def test_each_modality_adds_what_only_it_knows(fits):
    f1 = {m: m3hg.describe(model)["scores"]["test"]["f1_6avg"] for m, model in fits[1].items()}
    assert min(f1["ta"], f1["tv"]) > f1["t"] + 10, f1
    assert f1["tav"] > max(f1["ta"], f1["tv"]), f1


def test_predict_on_clips_equals_predict_on_the_store_and_copes_without_them(fits):
    store, models = fits
    with Store(store) as opened:
        test = opened.features.split("test").conversations[:3]
    pipeline = m3hg.Pipeline(models["tav"])
    for raw, cached in zip(
        pipeline(test), m3hg.predict_store(models["tav"], store, "test"), strict=False
    ):
        assert [t.probability for t in raw.triplets] == pytest.approx(
            [t.probability for t in cached.triplets], abs=0.01
        )
    (silent,) = pipeline([("Ada", "I love the garden!")])
    assert silent.utterances[0].modality_weights == {"t": 1, "a": 0, "v": 0}
