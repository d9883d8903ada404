import pytest

from m3hg.annotate.agreement import Kappa, cohen, fleiss, heat_maps, measure_agreement
from m3hg.annotate.labels import Label
from m3hg.errors import M3hgError


def test_fleiss_matches_the_published_example():
    """The worked example in Wikipedia's "Fleiss' kappa": 14 raters, 10 subjects, kappa 0.210."""
    table = [
        [0, 0, 0, 0, 14],
        [0, 2, 6, 4, 2],
        [0, 0, 3, 5, 6],
        [0, 3, 9, 2, 0],
        [2, 2, 8, 1, 1],
        [7, 7, 0, 0, 0],
        [3, 2, 6, 3, 0],
        [2, 5, 3, 2, 2],
        [6, 5, 2, 1, 0],
        [0, 2, 2, 3, 7],
    ]
    rows = ["".join(c * count for c, count in zip("abcde", row, strict=True)) for row in table]
    assert fleiss(rows).value == pytest.approx(0.210, abs=5e-4)


def test_cohen_matches_the_published_example():
    """The SAS example whose printout statsmodels quotes: kappa 0.4842."""
    counts = {"ab": 4, "ac": 1, "bb": 8, "cb": 1, "cc": 5}
    rows = [answers for answers, count in counts.items() for _ in range(count)]
    assert cohen(rows).value == pytest.approx(0.4842, abs=5e-5)


def test_kappa_can_be_undefined():
    assert cohen(["nn", "nn"]) == Kappa(None, 2)
    assert fleiss([]) == Kappa(None, 0)


def test_sources_come_weakest_first(make_project, talk, hand_in):
    project = make_project([talk(1, series="good"), talk(2, series="<b>bad"), talk(3)])
    with pytest.raises(M3hgError, match="finished by two"):
        measure_agreement(project)
    for name, turn in (("ana", 1), ("bo", 1), ("chen", 3)):
        hand_in(project, name, 1, {2: Label(emotion="joy", causes={turn: None})})
        hand_in(project, name, 2, {turn: Label(emotion="anger")})
    for name in ("ana", "bo"):
        hand_in(project, name, 3)

    measured = measure_agreement(project)
    assert list(measured.sources) == ["<b>bad", "good", "3"]
    assert measured.sources["good"].fleiss == Kappa(1, 3)
    assert measured.sources["<b>bad"].cohen["chen"]["ana"] == Kappa(pytest.approx(-0.5), 3)
    assert measured.overall.cohen["ana"]["bo"] == Kappa(1, 9)
    assert measured.overall.fleiss.turns == 6  # chen has not finished the third
    assert measure_agreement(project, "causes").overall.cohen["ana"]["chen"] == Kappa(0, 1)
    assert "&lt;b&gt;bad" in heat_maps(measured, "project")
