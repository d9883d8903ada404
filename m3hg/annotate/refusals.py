"""Errors that a page may show, and so come in both of its languages."""

from m3hg.errors import M3hgError


class Refusal(M3hgError):
    """`details` go to the page with the message."""

    status = 422

    def __init__(self, english: str, chinese: str, **details: object) -> None:
        super().__init__(english)
        self.chinese, self.details = chinese, details


class NotYours(Refusal):
    """The thing asked for does not exist, or is not this person's. They are not told which."""

    status = 404

    def __init__(self) -> None:
        super().__init__(
            "This is not part of your work now. It may have been sent back or reassigned.",
            "这已不属于你的任务，可能已被退回或转交他人。",
        )


class Conflict(Refusal):
    """The page is behind what is saved."""

    status = 409


class UnknownLink(Refusal):
    """The address holds nobody's secret."""

    status = 401

    def __init__(self) -> None:
        super().__init__(
            "Your link no longer works. Ask the project's lead for the new one.",
            "链接已失效，请向项目负责人索取新链接。",
        )
