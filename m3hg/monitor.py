"""How the library reports to whoever called it. It never prints."""


class Monitor:
    """Receives notices and progress. This one ignores them; subclass it to show them."""

    def notice(self, message: str) -> None:
        """Take one line that the user should read."""

    def progress(self, task: str, done: int, total: int) -> None:
        """Take the state of a long task."""


SILENT = Monitor()
