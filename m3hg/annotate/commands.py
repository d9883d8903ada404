"""`m3hg annotate`: arguments and printing only."""

from __future__ import annotations

import json
import re
import sys
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from m3hg.errors import M3hgError
from m3hg.utils.files import write_text
from m3hg.utils.terminal import Columns, Media, Offset, Terminal, parse_columns

if TYPE_CHECKING:
    from rich.text import Text

    from m3hg.annotate.agreement import Agreement
    from m3hg.annotate.project import Project
    from m3hg.conversation import Conversation

app = typer.Typer(help="Label your own conversations as a team.", no_args_is_help=True)

EXTRA = ("fastapi", "markdown_it", "pydantic", "statsmodels", "uvicorn")
HOST, PORT = "127.0.0.1", 8000
SOURCES_SHOWN = 15

Folder = Annotated[Path, Argument(metavar="DIR", help="The project's folder.")]
NOTICES = Terminal()


@app.command()
def init(
    folder: Folder,
    source: Annotated[Path, Option("--from", help="A transcript, corpus or conversation folder.")],
    annotators: Annotated[str, Option(help="Their names, such as ana,bo,chen.")],
    per_conversation: Annotated[
        int | None, Option(help="Annotators for each conversation.", show_default="3")
    ] = None,
    adjudicator: Annotated[str, Option(help="Who decides split votes.")] = "adjudicator",
    media: Media = None,
    columns: Columns = None,
    offset: Offset = 0.0,
) -> None:
    """Make a project and share out its conversations."""
    _require_extra()
    from m3hg.annotate.creation import create_project

    conversations = _read(source, media, columns, offset)
    names = [name.strip() for name in annotators.replace("，", ",").split(",") if name.strip()]
    create_project(
        folder,
        conversations,
        names,
        per_conversation=per_conversation,
        adjudicator=adjudicator,
        monitor=NOTICES,
    )
    turns = sum(len(conversation.utterances) for conversation in conversations)
    typer.echo(f"Made {folder}: {len(conversations):,} conversations, {turns:,} turns.")
    typer.echo(f"Review its settings.toml and guidelines.md, then: m3hg annotate serve {folder}")


@app.command()
def serve(
    folder: Folder,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = PORT,
    host: Annotated[str, Option(help="0.0.0.0 lets other machines in.")] = HOST,
    url: Annotated[str | None, Option(help="The address that people use, behind a proxy.")] = None,
) -> None:
    """Start the server and print each person's secret link."""
    if url and not re.fullmatch(r"https?://[^/]+/?", url):
        raise M3hgError(f"--url {url}: give a scheme and host, such as https://label.example.org.")
    with _open(folder) as project:
        from m3hg.annotate import server

        with server.listen(host, port) as listener:
            url = url or server.url_of(host, listener.getsockname()[1])
            _print_links(project, url)
            NOTICES.notice("Give each person their own link. Stop the server with Ctrl+C.")
            if host not in (HOST, "localhost", "::1") and not url.startswith("https:"):
                NOTICES.notice("Links and clips travel unencrypted: use a network that you trust.")
            server.serve(project, listener, url)


@app.command()
def links(
    folder: Folder,
    url: Annotated[str, Option(help="The server's address.")] = f"http://{HOST}:{PORT}",
    renew: Annotated[str | None, Option(metavar="NAME", help="Replace a leaked link.")] = None,
) -> None:
    """Print each person's secret link."""
    with _open(folder) as project:
        if renew is not None:
            project.renew_secret(renew)
        _print_links(project, url)


@app.command()
def qualify(
    folder: Folder,
    source: Annotated[
        Path | None, Option("--from", help="Labelled conversations to use as the round.")
    ] = None,
    pass_mark: Annotated[
        float | None,
        Option(min=0, max=100, help="Needed on emotions and on causes.", show_default="60"),
    ] = None,
    retry: Annotated[str | None, Option(metavar="NAME", help="Let someone try again.")] = None,
    media: Media = None,
    columns: Columns = None,
    offset: Offset = 0.0,
) -> None:
    """Set a qualifying round, or show its scores."""
    with _open(folder) as project:
        from m3hg.annotate.qualifying import allow_retry, set_round, standing_of

        if source is not None:
            set_round(project, _read(source, media, columns, offset), str(source))
        if pass_mark is not None:
            project.set_option("pass_mark", pass_mark)
        if retry is not None:
            allow_retry(project, retry)
        rows: list[list[str | Text]] = []
        for name in project.annotators():
            if (standing := standing_of(project, name)) is None:
                raise M3hgError(f"{folder} has no qualifying round. Set one with --from FILE.")
            scores = (standing.emotion_accuracy, standing.cause_f1, standing.pass_mark)
            rows.append([name, standing.state, *("–" if s is None else f"{s:.1f}" for s in scores)])
    _print_table(["Annotator", "Round", "Emotion accuracy", "Cause F1", "Pass mark"], rows)


@app.command()
def suggest(
    folder: Folder,
    source: Annotated[
        Path | None, Option("--from", help="A file from `m3hg predict --format json`.")
    ] = None,
    show: Annotated[
        bool | None, Option("--show/--hide", help="Hidden until you show them.")
    ] = None,
) -> None:
    """Import a model's suggestions, and show or hide them."""
    with _open(folder) as project:
        from m3hg.annotate.suggestions import SHOWN, import_suggestions

        if source is not None:
            count = import_suggestions(project, _read(source), str(source))
            typer.echo(f"Imported model-labelled suggestions for {count:,} turns.")
        if show is not None:
            project.set_option(SHOWN, show)
        if project.option(SHOWN):
            typer.echo("Annotators see suggestions, which inflates agreement. --hide stops that.")
        else:
            typer.echo("Suggestions are hidden, as they inflate agreement. --show reveals them.")


@app.command()
def agreement(
    folder: Folder,
    item: Annotated[str, Option(help="emotion, causes, or an item of settings.toml.")] = "emotion",
    out: Annotated[
        Path | None, Option(help="The page of heat maps.", show_default="DIR/agreement.html")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print every figure as JSON.")] = False,
) -> None:
    """Show Cohen's and Fleiss's kappa, overall and by source."""
    with _open(folder) as project:
        from m3hg.annotate.agreement import heat_maps, measure_agreement

        measured = measure_agreement(project, item)
    out = out or folder / "agreement.html"
    write_text(out, heat_maps(measured, project.folder.name))
    if as_json:
        typer.echo(json.dumps(asdict(measured), ensure_ascii=False, indent=2))
    else:
        _print_agreement(measured)
    if count := measured.assisted_labels:
        NOTICES.notice(f"{count:,} labels were made with a suggestion on show: kappa is inflated.")
    NOTICES.notice(f"The heat maps of all sources are in {out}.")


@app.command("send-back")
def send_back(
    folder: Folder,
    source: Annotated[str, Argument(help="A series, or a conversation's id.")],
    note: Annotated[str, Option(help="What the annotators should check.")] = "",
    annotator: Annotated[str | None, Option(help="Send it to this one only.")] = None,
) -> None:
    """Reopen a weak source for its annotators to check."""
    with _open(folder) as project:
        from m3hg.annotate import team

        count = team.send_back(project, source, note, annotator)
    typer.echo(f"Reopened {count:,} finished assignments. Their labels are kept.")


@app.command()
def reassign(
    folder: Folder,
    old: Annotated[str, Argument(help="The annotator who left or did not qualify.")],
    new: Annotated[str, Argument(help="Another annotator, or a newcomer.")],
) -> None:
    """Hand someone's unfinished conversations to somebody else."""
    with _open(folder) as project:
        from m3hg.annotate import team

        moved, kept = team.reassign(project, old, new)
    typer.echo(f"Moved {moved:,} conversations to {new}, whose link `m3hg annotate links` prints.")
    if kept:
        NOTICES.notice(f"{kept:,} stay with {old}, because {new} has them already.")


@app.command()
def export(
    folder: Folder,
    out: Annotated[
        Path | None, Option(help="The folder to write in.", show_default="DIR/export")
    ] = None,
) -> None:
    """Write the decided labels in our format, MECAD's and SemEval's."""
    with _open(folder) as project:
        from m3hg.annotate.export import export_project

        written = export_project(project, out or folder / "export", NOTICES)
    typer.echo("\n".join(map(str, written)))
    NOTICES.notice(
        f"To train on it: m3hg extract --dataset {written[0].parent}\n"
        "Add --text-encoder en (or zh) for a warm start, which a small corpus needs."
    )


def _require_extra() -> None:
    if missing := [name for name in EXTRA if not find_spec(name)]:
        raise M3hgError(
            f"The annotation tool needs {', '.join(missing)}. "
            f'Run: {sys.executable} -m pip install "m3hg[annotate]"'
        )


def _open(folder: Path) -> Project:
    _require_extra()
    from m3hg.annotate.project import Project

    return Project(folder)


def _read(
    path: Path, media: Path | None = None, columns: list[str] | None = None, offset: float = 0.0
) -> list[Conversation]:
    from m3hg.datasets import read

    return read(path, media=media, columns=parse_columns(columns), offset=offset, monitor=NOTICES)


def _print_links(project: Project, url: str) -> None:
    from rich.cells import cell_len, set_cell_size

    people = project.people()
    width = max(cell_len(person.name) for person in people)
    lines = [f"{set_cell_size(person.name, width)}  {person.link(url)}" for person in people]
    typer.echo("\n".join(lines))


def _print_agreement(measured: Agreement) -> None:
    from rich.text import Text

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
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=box.ROUNDED)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False).print(table)
