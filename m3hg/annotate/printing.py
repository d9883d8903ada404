"""What the commands print: links, tables and the summary of an export."""

from typing import TYPE_CHECKING

import typer
from rich import box
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from m3hg.monitor import Monitor

if TYPE_CHECKING:
    from m3hg.annotate.agreement import Agreement
    from m3hg.annotate.export import Export
    from m3hg.annotate.project import Project
    from m3hg.annotate.qualifying import Standing

SOURCES_SHOWN = 15


def print_standings(standings: dict[str, Standing]) -> None:
    rows: list[list[str | Text]] = []
    for name, standing in standings.items():
        scores = (standing.emotion_accuracy, standing.cause_f1, standing.pass_mark)
        rows.append([name, standing.state, *("–" if s is None else f"{s:.1f}" for s in scores)])
    _print_table(["Annotator", "Round", "Emotion accuracy", "Cause F1", "Pass mark"], rows)


def print_export(made: Export, monitor: Monitor) -> None:
    left_out = made.for_annotators + made.for_adjudicator
    monitor.notice(f"Exported {made.exported:,} of {made.exported + left_out:,} conversations.")
    if left_out:
        monitor.notice(
            f"The rest are left out: {made.for_annotators:,} wait for annotators and "
            f"{made.for_adjudicator:,} for the adjudicator. {made.files[-1]} lists them."
        )
    if made.skipped_turns:
        monitor.notice(f"Turns that the adjudicator skipped are left out: {made.skipped_turns:,}.")
    if made.open_flags:
        monitor.notice(f"Flags that still wait on the lead's page: {made.open_flags:,}.")
    typer.echo("\n".join(map(str, made.files)))
    monitor.notice(
        f"To train on it: m3hg extract --dataset {made.files[0].parent}\n"
        "Add --text-encoder en (or zh) for a warm start, which a small corpus needs."
    )


def print_links(project: Project, url: str) -> None:

    people = project.people()
    width = max(cell_len(person.name) for person in people)
    lines = [f"{set_cell_size(person.name, width)}  {person.link(url)}" for person in people]
    typer.echo("\n".join(lines))


def print_agreement(measured: Agreement) -> None:

    fleiss, cohen = measured.overall.fleiss, measured.overall.cohen
    typer.echo(f"Fleiss's kappa on {measured.item}: {fleiss} over {fleiss.turns:,} turns\n")
    rows: list[list[str | Text]] = []
    for name, pairs in cohen.items():
        cells = {other: Text(f" {k} ", f"black on {k.colour}") for other, k in pairs.items()}
        rows.append([name, *(cells.get(other, "") for other in cohen)])
    _print_table(["Cohen's kappa", *cohen], rows)
    rows = [
        [source, str(s.fleiss.turns), f"{s.fleiss}{' weak' * s.fleiss.weak}", s.weakest_pair]
        for source, s in list(measured.sources.items())[:SOURCES_SHOWN]
    ]
    _print_table(["Weakest sources", "Turns", "Fleiss's kappa", "Weakest pair"], rows)


def _print_table(header: list[str], rows: list[list[str | Text]]) -> None:

    table = Table(*header, box=box.ROUNDED)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False).print(table)
