"""How far annotators agree: Cohen's kappa for each pair and Fleiss's for all (appendix A)."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import combinations

from m3hg.annotate.labels import SKIPPED, Label
from m3hg.annotate.project import Project, source_of
from m3hg.annotate.refusals import Refusal

SUBSTANTIAL = 0.61  # the threshold that the paper takes from Landis and Koch

Ratings = dict[str, Hashable]  # for one turn: each annotator's answer, or None


@dataclass(frozen=True)
class Kappa:
    """`value` is None where kappa is undefined: no turns, or one answer throughout."""

    value: float | None
    turns: int

    def __str__(self) -> str:
        return "–" if self.value is None else f"{self.value:.2f}"

    @property
    def weak(self) -> bool:
        """Whether it falls short of substantial agreement."""
        return self.value is not None and self.value < SUBSTANTIAL

    @property
    def colour(self) -> str:
        """A heat map's background for dark text: orange at 0, pale at the threshold, blue at 1."""
        value = max(self.value or 0.0, 0.0)
        end, far = ((240, 140, 70), 0.0) if value < SUBSTANTIAL else ((90, 160, 220), 1.0)
        share = 0 if self.value is None else (value - SUBSTANTIAL) / (far - SUBSTANTIAL)
        return "#" + "".join(f"{round(244 + share * (channel - 244)):02x}" for channel in end)


@dataclass(frozen=True)
class Scores:
    """`cohen[a][b]` is there, both ways round, for each pair that shares a turn."""

    fleiss: Kappa
    cohen: dict[str, dict[str, Kappa]]

    @property
    def weakest_pair(self) -> str:
        """The two who agree least, with their kappa."""
        pairs = [
            (kappa.value, f"{first}, {second}: {kappa}")
            for first, row in self.cohen.items()
            for second, kappa in row.items()
            if kappa.value is not None
        ]
        return min(pairs)[1] if pairs else "–"


@dataclass(frozen=True)
class Agreement:
    """Agreement on one item, overall and by source, weakest first."""

    item: str
    overall: Scores
    sources: dict[str, Scores]
    assisted_labels: int


def measure_agreement(project: Project, item: str = "emotion") -> Agreement:
    """Measure agreement on the conversations that annotators have finished."""
    if item not in (items := project.settings.voted_names):
        raise Refusal(
            f"There is no item {item!r}. Choose from {', '.join(items)}.", f"没有标注项“{item}”。"
        )
    by_source: dict[str, list[Ratings]] = defaultdict(list)
    assisted = 0
    with project.transaction(writes=False):
        for number in project.numbers():
            conversation, votes = project.conversation(number), project.votes(number)
            if len(votes) < 2:
                continue
            assisted += len(project.assisted_turns(number))
            waiting: Ratings = dict.fromkeys(project.panel(number))
            by_source[source_of(conversation)] += [
                waiting | {name: _answer(votes[name][u.turn], u.turn, item) for name in votes}
                for u in conversation.utterances
            ]
    if not by_source:
        raise Refusal(
            "No conversation is finished by two annotators yet, so agreement cannot be measured.",
            "还没有任何对话由两名标注员完成，暂时无法计算一致性。",
        )
    names = project.annotators()
    sources = {source: _scores(turns, names) for source, turns in by_source.items()}
    ranked = sorted(sources.items(), key=lambda s: (s[1].fleiss.value is None, s[1].fleiss.value))
    overall = _scores([turn for turns in by_source.values() for turn in turns], names)
    return Agreement(item, overall, dict(ranked), assisted)


def cohen(rows: Sequence[Sequence[Hashable]]) -> Kappa:
    """Cohen's kappa, from a row of two answers for each turn."""
    from statsmodels.stats.inter_rater import cohens_kappa, to_table

    if (codes := _coded(rows)) is None:
        return Kappa(None, len(rows))
    return Kappa(float(cohens_kappa(to_table(codes)[0], return_results=False)), len(rows))


def fleiss(rows: Sequence[Sequence[Hashable]]) -> Kappa:
    """Fleiss's kappa, from a row of equally many answers for each turn."""
    from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

    if (codes := _coded(rows)) is None:
        return Kappa(None, len(rows))
    return Kappa(float(fleiss_kappa(aggregate_raters(codes)[0])), len(rows))


def heat_maps(agreement: Agreement, title: str) -> str:
    """A self-contained page with a heat map overall and one for each source."""
    from jinja2 import Environment, PackageLoader

    pages = Environment(loader=PackageLoader("m3hg.annotate"), autoescape=True)
    page = pages.get_template("agreement.html")
    return page.render(agreement=agreement, title=title, threshold=SUBSTANTIAL)


def _answer(label: Label, turn: int, item: str) -> Hashable:
    if item == "emotion":
        return None if label.emotion == SKIPPED else label.emotion
    if item == "causes":  # as distances, so that "the turn before" is one category
        return frozenset(turn - cause for cause in label.causes) if label.emotional else None
    answer = label.answers.get(item)
    return frozenset(answer) if isinstance(answer, list) else answer


def _scores(turns: list[Ratings], names: list[str]) -> Scores:
    present = [name for name in names if any(name in ratings for ratings in turns)]
    pairs: dict[str, dict[str, Kappa]] = {name: {} for name in present}
    for first, second in combinations(present, 2):
        shared = [(ratings.get(first), ratings.get(second)) for ratings in turns]
        if shared := [row for row in shared if None not in row]:
            pairs[first][second] = pairs[second][first] = cohen(shared)
    return Scores(fleiss([list(r.values()) for r in turns if None not in r.values()]), pairs)


def _coded(rows: Sequence[Sequence[Hashable]]) -> list[list[int]] | None:
    """Number the categories. With fewer than two, chance explains everything."""
    codes: dict[Hashable, int] = {}
    coded = [[codes.setdefault(answer, len(codes)) for answer in row] for row in rows]
    return coded if len(codes) > 1 else None
