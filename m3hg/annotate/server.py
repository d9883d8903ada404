"""The web server. Every address of a person's work starts with their secret: /p/SECRET/."""

import ipaddress
import mimetypes
import secrets
import socket
import sqlite3
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import uvicorn
from fastapi import APIRouter, Body, Depends, FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from m3hg.annotate.desk import Conflict, Desk, Json, NotYours
from m3hg.annotate.labels import Label
from m3hg.annotate.project import Project
from m3hg.errors import M3hgError

STATIC = Path(__file__).with_name("static")
MAX_REQUEST_BYTES = 1_000_000
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # the address holds the secret
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class UnknownLink(Exception):
    """The address holds nobody's secret."""


def _desk(secret: str, request: Request) -> Desk:
    project: Project = request.app.state.project
    for person in project.people():
        if secrets.compare_digest(person.secret.encode(), secret.encode()):
            return Desk(project, person)
    raise UnknownLink


MyDesk = Annotated[Desk, Depends(_desk)]
personal = APIRouter(prefix="/p/{secret}")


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
    desk: MyDesk, number: int, turn: int, label: Label, revision: Annotated[int, Body()]
) -> Json:
    return {"revision": desk.save(number, turn, label, revision)}


@personal.get("/conversations/{number}/turns/{turn}/media")
def media(desk: MyDesk, number: int, turn: int) -> FileResponse:
    return FileResponse(desk.media(number, turn))


@personal.put("/conversations/{number}/finished")
def finish(desk: MyDesk, number: int) -> Json:
    return {"next": desk.finish(number)}


@personal.get("/guidelines")
def guidelines(desk: MyDesk) -> Json:
    return desk.guidelines()


@personal.put("/guidelines")
def save_guidelines(
    desk: MyDesk, text: Annotated[str, Body()], version: Annotated[str, Body()]
) -> Json:
    return desk.save_guidelines(text, version)


def create_app(project: Project, url: str = "http://localhost") -> FastAPI:
    """The application for one project, which people reach at `url`."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain
    app = FastAPI(openapi_url=None)
    app.state.project = project
    app.include_router(personal)
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/")
    def ask_for_link() -> FileResponse:
        return FileResponse(STATIC / "link.html")

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = _refusal(request, url) or await answer(request)
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(UnknownLink)
    def unknown_link(*_: object) -> Response:
        return FileResponse(STATIC / "link.html", status_code=401)

    @app.exception_handler(M3hgError)
    def refused(_: Request, error: M3hgError) -> Response:
        if isinstance(error, Conflict):
            return _error(409, str(error), **error.details)
        return _error(404 if isinstance(error, NotYours) else 422, str(error))

    @app.exception_handler(sqlite3.OperationalError)
    def cannot_write(_: Request, error: sqlite3.OperationalError) -> Response:
        return _error(503, f"The database failed: {error}.")

    return app


def listen(host: str, port: int) -> socket.socket:
    """Claim the address first, so that links are printed only for a server that will start."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise M3hgError(
            f"Cannot listen on {host}, port {port}: choose another --port or --host.\n{error}"
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each save waits 40 ms
    return listener


def url_of(host: str, port: int) -> str:
    """The address at which people reach a server that listens on `host`."""
    name = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


def serve(project: Project, listener: socket.socket, url: str) -> None:
    """Answer requests until interrupted. They are not logged, because they hold the secrets."""
    config = uvicorn.Config(
        create_app(project, url), log_level="warning", access_log=False, timeout_graceful_shutdown=2
    )
    uvicorn.Server(config).run([listener])


def _refusal(request: Request, url: str) -> Response | None:
    """Why a request is not answered, if it comes from another site or is too large."""
    headers = request.headers
    host = headers.get("host", "")
    if not _is_our_name(host, url):
        return _error(403, "Unknown host name. To use it, start the server with --url.")
    # A link in a mail or a chat must open. Nothing else may come from elsewhere.
    opens_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    our_origins = (None, f"http://{host}", f"https://{host}", url.rstrip("/"))
    if headers.get("origin") not in our_origins or (
        headers.get("sec-fetch-site") in ("cross-site", "same-site") and not opens_link
    ):
        return _error(403, "Requests from other sites are refused.")
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        return _error(413, f"A request must state a length of at most {MAX_REQUEST_BYTES:,} bytes.")
    return None


def _is_our_name(host: str, url: str) -> bool:
    """Another site can point its own name at us (DNS rebinding), but cannot use a bare address."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name in ("localhost", urlsplit(url).hostname) or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


def _error(status: int, message: str, **details: object) -> Response:
    return JSONResponse({"error": message, **details}, status)
