"""`m3hg annotate`: arguments and printing only."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from m3hg.annotate.arguments import (
    NOTICES,
    Folder,
    Overwrite,
    Source,
    Speakers,
    open_project,
    read_labelled,
    read_source,
    require_extra,
    split_names,
)
from m3hg.annotate.printing import print_agreement, print_export, print_links, print_standings
from m3hg.errors import M3hgError
from m3hg.utils.terminal import Columns, Media, Offset

app = typer.Typer(help="Label your own conversations as a team.", no_args_is_help=True)

HOST, PORT = "127.0.0.1", 8000


@app.command()
def init(
    folder: Folder,
    source: Source,
    annotators: Annotated[str, Option(help="Their names, such as ana,bo,chen.")],
    per_conversation: Annotated[
        int | None, Option(help="Annotators for each conversation.", show_default="3")
    ] = None,
    adjudicator: Annotated[str, Option(help="Who decides split votes.")] = "adjudicator",
    media: Media = None,
    columns: Columns = None,
    offset: Offset = 0.0,
    speakers: Speakers = None,
) -> None:
    """Make a project and share out its conversations."""
    require_extra()
    from m3hg.annotate.creation import create_project

    with NOTICES:
        conversations = read_source(source, NOTICES, speakers, media, columns, offset)
        create_project(
            folder,
            conversations,
            split_names(annotators),
            per_conversation=per_conversation,
            adjudicator=adjudicator,
            monitor=NOTICES,
        )
    turns = sum(len(conversation.utterances) for conversation in conversations)
    typer.echo(f"Made {folder}: {len(conversations):,} conversations, {turns:,} turns.")
    typer.echo(f"Review its settings.toml and guidelines.md, then: m3hg annotate serve {folder}")


@app.command()
def add(
    folder: Folder,
    source: Source,
    annotators: Annotated[
        str | None, Option(help="Who shares them.", show_default="all who are still at work")
    ] = None,
    media: Media = None,
    columns: Columns = None,
    offset: Offset = 0.0,
    speakers: Speakers = None,
) -> None:
    """Add conversations to a project, even while it is served."""
    with open_project(folder) as project, NOTICES:
        from m3hg.annotate.creation import add_conversations

        conversations = read_source(source, NOTICES, speakers, media, columns, offset)
        names = None if annotators is None else split_names(annotators)
        added = add_conversations(project, conversations, names, NOTICES)
    typer.echo(f"Added {added:,} conversations; {len(conversations) - added:,} were there already.")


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
    with open_project(folder) as project:
        from m3hg.annotate import server

        with server.listen(host, port) as listener:
            url = url or server.url_of(host, listener.getsockname()[1])
            print_links(project, url)
            NOTICES.notice("Give each person their own link. Stop the server with Ctrl+C.")
            if host not in (HOST, "localhost", "::1") and not url.startswith("https:"):
                NOTICES.notice("Links and clips travel unencrypted: use a network that you trust.")
            server.serve(project, listener, url, read_source)


@app.command()
def links(
    folder: Folder,
    url: Annotated[str, Option(help="The server's address.")] = f"http://{HOST}:{PORT}",
    renew: Annotated[str | None, Option(metavar="NAME", help="Replace a leaked link.")] = None,
) -> None:
    """Print each person's secret link."""
    with open_project(folder) as project:
        if renew is not None:
            project.renew_secret(renew)
        print_links(project, url)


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
    with open_project(folder) as project:
        from m3hg.annotate.qualifying import allow_retry, set_round, standing_of

        if source is not None:
            set_round(project, read_labelled(source, media, columns, offset), str(source))
        if pass_mark is not None:
            project.set_option("pass_mark", pass_mark)
        if retry is not None:
            allow_retry(project, retry)
        standings = {n: s for n in project.annotators() if (s := standing_of(project, n))}
    if not standings:
        raise M3hgError(f"{folder} has no qualifying round. Set one with --from FILE.")
    print_standings(standings)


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
    with open_project(folder) as project:
        from m3hg.annotate.suggestions import SHOWN, import_suggestions

        if source is not None:
            count = import_suggestions(project, read_labelled(source), str(source))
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
    overwrite: Overwrite = False,
) -> None:
    """Show Cohen's and Fleiss's kappa, overall and by source."""
    with open_project(folder) as project:
        from m3hg.annotate.agreement import heat_maps, measure_agreement

        page = project.output(out or folder / "agreement.html", overwrite)
        page.check()
        measured = measure_agreement(project, item)
        page.write(heat_maps(measured, project.folder.name))
    if as_json:
        typer.echo(json.dumps(asdict(measured), ensure_ascii=False, indent=2))
    else:
        print_agreement(measured)
    if count := measured.assisted_labels:
        NOTICES.notice(f"{count:,} labels were made with a suggestion on show: kappa is inflated.")
    NOTICES.notice(f"The heat maps of all sources are in {page.path}.")


@app.command("send-back")
def send_back(
    folder: Folder,
    source: Annotated[str, Argument(help="A series, or a conversation's id.")],
    note: Annotated[str, Option(help="What the annotators should check.")] = "",
    annotator: Annotated[str | None, Option(help="Send it to this one only.")] = None,
) -> None:
    """Reopen a weak source for its annotators to check."""
    with open_project(folder) as project:
        from m3hg.annotate import team

        reopened, noted = team.send_back(project, source, note, annotator)
    typer.echo(f"Reopened {reopened:,} finished assignments. Their labels are kept.")
    if noted:
        typer.echo(f"Put the note on {noted:,} unfinished ones.")


@app.command()
def reassign(
    folder: Folder,
    old: Annotated[str, Argument(help="The annotator who left or did not qualify.")],
    new: Annotated[str, Argument(help="Another annotator, or a newcomer.")],
) -> None:
    """Hand someone's unfinished conversations to somebody else."""
    with open_project(folder) as project:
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
    overwrite: Overwrite = False,
) -> None:
    """Write the decided labels in our format, MECAD's and SemEval's."""
    with open_project(folder) as project:
        from m3hg.annotate.export import export_project

        print_export(
            export_project(project, out or folder / "export", overwrite=overwrite), NOTICES
        )
