"""The web server: who is answered at all, and how errors are told."""

import ipaddress
import mimetypes
import re
import socket
import sqlite3
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from m3hg.annotate.project import Project
from m3hg.annotate.refusals import Refusal, UnknownLink
from m3hg.annotate.routes import STATIC, language_of, personal
from m3hg.annotate.uploads import Reader
from m3hg.errors import M3hgError

MAX_REQUEST_BYTES = 1_000_000
MAX_UPLOAD_BYTES = 20 * 10**9
UPLOAD = re.compile(r"/p/\w+/uploads/\d+/[^/]+")  # its body is read only for the lead
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; media-src blob:; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # the address holds the secret
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(project: Project, read: Reader, url: str = "http://localhost") -> FastAPI:
    """The application for one project, which people reach at `url`. `read` reads uploads."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain
    app = FastAPI(openapi_url=None)
    app.state.project, app.state.read = project, read
    app.include_router(personal)
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/")
    def ask_for_link() -> FileResponse:
        return FileResponse(STATIC / "link.html")

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = _turn_away(request, url) or await answer(request)
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(404)
    @app.exception_handler(UnknownLink)
    def bad_link(request: Request, error: Exception) -> Response:
        status = 401 if isinstance(error, UnknownLink) else 404
        if "json" in request.headers.get("accept", ""):
            return _error(request, UnknownLink(), status)
        return FileResponse(STATIC / "link.html", status_code=status)

    @app.exception_handler(M3hgError)
    def refused(request: Request, error: M3hgError) -> Response:
        translated = Refusal(str(error), f"操作未完成：{error}")
        return _error(request, error if isinstance(error, Refusal) else translated)

    @app.exception_handler(ClientDisconnect)
    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, _: Exception) -> Response:
        return _error(request, Refusal("Some of what was sent is not valid.", "提交的内容无效。"))

    @app.exception_handler(OSError)
    @app.exception_handler(sqlite3.OperationalError)
    def cannot_write(request: Request, error: Exception) -> Response:
        reason = getattr(error, "strerror", error)
        failure = Refusal(f"The server cannot save: {reason}.", f"服务器无法保存：{reason}。")
        return _error(request, failure, 503)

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


def serve(project: Project, listener: socket.socket, url: str, read: Reader) -> None:
    """Answer requests until interrupted. They are not logged, because they hold the secrets."""
    config = uvicorn.Config(
        create_app(project, read, url),
        log_level="warning",
        access_log=False,
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(config).run([listener])


def _turn_away(request: Request, url: str) -> Response | None:
    """The answer to a request that comes from another site or is too large."""
    headers = request.headers
    host = headers.get("host", "")
    if not _is_our_name(host, url):
        refusal = Refusal(
            "Unknown host name. To use it, start the server with --url.",
            "未知的主机名。如需使用，请在启动服务器时加上 --url。",
        )
        return _error(request, refusal, 403)
    # A link in a mail or a chat must open. Nothing else may come from elsewhere.
    opens_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    our_origins = (None, f"http://{host}", f"https://{host}", url.rstrip("/"))
    if headers.get("origin") not in our_origins or (
        headers.get("sec-fetch-site") in ("cross-site", "same-site") and not opens_link
    ):
        refusal = Refusal("Requests from other sites are refused.", "已拒绝来自其他网站的请求。")
        return _error(request, refusal, 403)
    limit = MAX_UPLOAD_BYTES if UPLOAD.fullmatch(request.scope["path"]) else MAX_REQUEST_BYTES
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > limit:
        refusal = Refusal(
            f"A request must state a length of at most {limit:,} bytes.",
            f"请求须注明长度，且不能超过 {limit:,} 字节。",
        )
        return _error(request, refusal, 413)
    return None


def _is_our_name(host: str, url: str) -> bool:
    """Another site can point its own name at us (DNS rebinding), but cannot use a bare address."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name in ("localhost", urlsplit(url).hostname) or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


def _error(request: Request, refusal: Refusal, status: int | None = None) -> Response:
    message = refusal.chinese if language_of(request) == "zh" else str(refusal)
    return JSONResponse({"error": message, **refusal.details}, status or refusal.status)
