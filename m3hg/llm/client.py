"""Chat completions from the one endpoint that the user named, within its rate limits."""

import os
import threading
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import requests

from m3hg.errors import M3hgError
from m3hg.monitor import Monitor
from m3hg.report.text import shorten
from m3hg.utils.printable import printable

KEY_VARIABLE = "M3HG_API_KEY"
THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
ATTEMPTS = 7
FIRST_WAIT = 1.0  # seconds; doubles with each failure that names no Retry-After
LONGEST_WAIT = 600.0
TIMEOUT = (10, 300)  # seconds to connect, and to wait for a reply

_RESUME = "Run the same command again to go on from here."


def retry_after(header: str) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return None


class Client:
    """Shared by all workers, so that when the server asks one to wait, they all do."""

    def __init__(self, endpoint: str, requests_per_minute: float | None, monitor: Monitor) -> None:
        try:
            parts = urlsplit(endpoint.strip())
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or "@" in parts.netloc:
            raise M3hgError(
                "The endpoint must be a URL such as http://localhost:8000/v1, "
                f"with no password in it. A key goes in {KEY_VARIABLE}."
            )
        path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self.url = parts._replace(path=path).geturl()
        self.host = parts.netloc
        self.stopped = threading.Event()
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise M3hgError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
        if parts.scheme == "http" and parts.hostname not in THIS_MACHINE:
            if self._key:
                raise M3hgError(
                    f"{KEY_VARIABLE} would travel to {self.host} without encryption. "
                    "Use https or an SSH tunnel, or unset the key."
                )
            monitor.notice(f"The text travels to {self.host} without encryption.")
        self._monitor = monitor
        self._gap = 60 / requests_per_minute if requests_per_minute else 0.0
        self._not_before = 0.0
        self._answered = False
        self._lock = threading.Lock()

    def complete(self, body: dict[str, Any]) -> str | None:
        """The reply's text, or None if `stopped` was set first."""
        for attempt in range(ATTEMPTS):
            if not self._wait_for_turn():
                return None
            asked_wait = None
            try:
                response = requests.post(
                    self.url, json=body, auth=self._sign, timeout=TIMEOUT, allow_redirects=False
                )
            except requests.RequestException as error:
                problem = f"{self.host} did not answer ({type(error).__name__})"
                if not self._answered:  # more likely a wrong address than a passing fault
                    raise M3hgError(f"{problem}. Check the endpoint and its server.") from None
            else:
                self._answered = True
                if response.status_code not in (408, 429) and response.status_code < 500:
                    return self._content(response)
                problem = self._describe(response)
                asked_wait = retry_after(response.headers.get("Retry-After", ""))
            wait = FIRST_WAIT * 2**attempt if asked_wait is None else asked_wait
            if wait > LONGEST_WAIT:
                raise M3hgError(f"{problem}, and asks for {wait:,.0f} s of rest. {_RESUME}")
            if attempt + 1 < ATTEMPTS:
                self._monitor.notice(f"{problem}. Trying again in {wait:.0f} s.")
                with self._lock:
                    self._not_before = max(self._not_before, time.monotonic() + wait)
        raise M3hgError(f"{problem}, {ATTEMPTS} times running. {_RESUME}")

    def _wait_for_turn(self) -> bool:
        wait = 0.0
        while not self.stopped.wait(wait):
            with self._lock:
                now = time.monotonic()
                if (wait := self._not_before - now) <= 0:
                    self._not_before = now + self._gap
                    return True
        return False

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        # Given as `auth`, this also keeps requests from sending a password out of ~/.netrc.
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _describe(self, response: requests.Response) -> str:
        said = response.text.replace(self._key, "[key]") if self._key else response.text
        said = shorten(printable(" ".join(said.split())), 200)
        return f"{self.host} answered {response.status_code}" + (f" ({said})" if said else "")

    def _content(self, response: requests.Response) -> str:
        if response.status_code == 400 and "content_filter" in response.text:
            return ""  # one refused turn must not block the run for good
        if response.status_code == 200:
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                return str(response.json()["choices"][0]["message"].get("content") or "")
        if response.is_redirect:
            remedy = "Redirects are not followed: name the final address as the endpoint."
        elif response.status_code in (401, 403):
            remedy = f"Set {KEY_VARIABLE} to a key that it accepts."
        else:
            remedy = (
                "Check the model's name, and that the endpoint is the API's, often ending in /v1."
            )
        raise M3hgError(f"{self._describe(response)}. {remedy}")
