"""The addresses of a person's work. Each starts with their secret: /p/SECRET/."""

import asyncio
import secrets
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Request, Response
from fastapi.responses import FileResponse
from pydantic import FiniteFloat

from m3hg.annotate import flags, guidelines, team, uploads
from m3hg.annotate.clips import playable
from m3hg.annotate.desk import Desk, Json
from m3hg.annotate.export import REPORT, export_project
from m3hg.annotate.labels import Label
from m3hg.annotate.layouts import LAYOUTS
from m3hg.annotate.lead import agreement_view, overview
from m3hg.annotate.project import Project
from m3hg.annotate.qualifying import allow_retry
from m3hg.annotate.refusals import Conflict, NotYours, Refusal, UnknownLink
from m3hg.annotate.rewording import edition_of
from m3hg.conversation import Clip
from m3hg.errors import M3hgError
from m3hg.utils.files import replacing
from m3hg.utils.workers import cpu_count

STATIC = Path(__file__).with_name("static")
CUTTERS = ThreadPoolExecutor(cpu_count())  # their own threads, so that saves never wait for one


def language_of(request: Request) -> str:
    """The page sends its language, and a browser that opens a link sends its user's."""
    return "zh" if request.headers.get("accept-language", "").startswith("zh") else "en"


def _desk(secret: str, request: Request) -> Desk:
    project: Project = request.app.state.project
    for person in project.people():
        if secrets.compare_digest(person.secret.encode(), secret.encode()):
            return Desk(project, person)
    raise UnknownLink


MyDesk = Annotated[Desk, Depends(_desk)]


def _led_project(desk: MyDesk) -> Project:
    if not desk.adjudicates:
        raise NotYours
    return desk.project


def _clip(
    desk: MyDesk,
    number: int,
    turn: int,
    start: FiniteFloat | None = None,
    end: FiniteFloat | None = None,
) -> Clip:
    return desk.clip(number, turn, start, end)


Led = Annotated[Project, Depends(_led_project)]
Text = Annotated[str, Body(embed=True)]
MaybeText = Annotated[str | None, Body(embed=True)]
personal = APIRouter(prefix="/p/{secret}")


# Everybody's


@personal.get("/")
def page(_: MyDesk) -> FileResponse:
    return FileResponse(STATIC / "app.html")


@personal.get("/home")
def home(desk: MyDesk) -> Json:
    return desk.home()


@personal.get("/conversations/{number}")
def conversation(desk: MyDesk, number: int) -> Json:
    return desk.conversation(number)


@personal.put("/conversations/{number}/turns/{turn}")
def save(
    desk: MyDesk,
    number: int,
    turn: int,
    label: Label,
    revision: Annotated[int, Body()],
    edition: Annotated[int | None, Body()] = None,
) -> Json:
    revision = desk.save(number, turn, label, revision, edition)
    return {"revision": revision, "edition": edition_of(desk.project, number)}


@personal.put("/conversations/{number}/turns/{turn}/flag")
def flag(desk: MyDesk, number: int, turn: int, proposal: flags.Proposal) -> None:
    desk.flag(number, turn, proposal)


@personal.get("/conversations/{number}/turns/{turn}/media")
async def media(
    desk: MyDesk, clip: Annotated[Clip, Depends(_clip)], webm: bool = False
) -> Response:
    cutting = CUTTERS.submit(playable, desk.project.folder, clip, webm)
    content, media_type = await asyncio.wrap_future(cutting)
    return Response(content, media_type=media_type)


@personal.put("/conversations/{number}/finished")
def finish(desk: MyDesk, number: int, note: MaybeText = None) -> Json:
    return {"next": desk.finish(number, note)}


@personal.delete("/conversations/{number}/finished")
def reopen(desk: MyDesk, number: int) -> None:
    desk.reopen(number)


@personal.get("/guidelines")
def read_guidelines(desk: MyDesk, request: Request) -> Json:
    shown: Json = guidelines.read_guidelines(desk.project, language_of(request))
    return shown | {"editable": desk.adjudicates}


# The lead's


@personal.put("/guidelines")
def save_guidelines(project: Led, text: Text, version: Text) -> None:
    guidelines.save_guidelines(project, text, version)


@personal.get("/overview")
def read_overview(project: Led) -> Json:
    return overview(project)


@personal.get("/agreement")
def agreement(project: Led, item: str = "emotion") -> Json:
    return agreement_view(project, item)


@personal.put("/flags/{number}")
def accept_flag(project: Led, number: int, correction: flags.Proposal) -> None:
    flags.settle(project, number, correction)


@personal.delete("/flags/{number}")
def decline_flag(project: Led, number: int) -> None:
    flags.settle(project, number, None)


@personal.post("/send-back")
def send_back(project: Led, source: Text, note: Text, annotator: MaybeText = None) -> list[int]:
    return list(team.send_back(project, source, note.strip(), annotator))


@personal.post("/reassign")
def reassign(project: Led, old: Text, new: Text) -> Json:
    new, known = new.strip(), project.annotators()
    moved, kept = team.reassign(project, old, new)
    return {"moved": moved, "kept": kept, "link": None if new in known else _link(project, new)}


@personal.post("/retry")
def retry(project: Led, name: Text) -> None:
    allow_retry(project, name)


@personal.post("/link")
def renew_link(project: Led, name: Text) -> str:
    project.check_annotator(name)
    project.renew_secret(name)
    return _link(project, name)


@personal.put("/uploads/{batch}/{name}")
async def upload(project: Led, batch: str, name: str, request: Request) -> None:
    with replacing(uploads.place_for(project, batch, name)) as scratch, scratch.open("wb") as file:
        async for chunk in request.stream():
            file.write(chunk)


@personal.post("/uploads/{batch}")
def add(project: Led, batch: str, annotators: list[str], request: Request) -> Json:
    return uploads.add_upload(project, batch, annotators, request.app.state.read)


@personal.post("/export")
def export(project: Led, overwrite: Annotated[bool, Body(embed=True)] = False) -> Json:
    try:
        with project.transaction(writes=False):  # one at a time
            made = export_project(project, project.folder / "export", overwrite=overwrite)
    except M3hgError as error:
        if isinstance(error, Refusal) or overwrite:
            raise
        raise Conflict(
            "The project's export folder holds files that were changed, or are not from m3hg.",
            "项目的 export 文件夹中有被修改过的文件，或并非 m3hg 生成的文件。",
        ) from error
    return asdict(made) | {"files": [file.name for file in made.files]}


@personal.get("/export/{name}")
def download(project: Led, name: str) -> FileResponse:
    if name not in (*LAYOUTS, REPORT) or not (project.folder / "export" / name).is_file():
        raise NotYours
    return FileResponse(project.folder / "export" / name, filename=name)


def _link(project: Project, name: str) -> str:
    """Only ever a new one, so that the lead cannot quietly label in someone's name."""
    return next(person.link("") for person in project.people() if person.name == name)
