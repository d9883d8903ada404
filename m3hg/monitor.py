"""How the library reports to whoever called it. It never prints."""


class Monitor:
    """Receives notices and progress. This one ignores them; subclass it to show them."""

    def notice(self, message: str) -> None:
        """Take one line that the user should read."""

    def progress(self, task: str, done: int, total: int) -> None:
        """Take the state of a long task."""


SILENT = Monitor()

PROBLEMS_SHOWN = 10


def report_problems(problems: list[str], monitor: Monitor) -> None:
    """Name the first few clips that were masked or look wrong, and count them all."""
    distinct = list(dict.fromkeys(problems))
    for problem in distinct[:PROBLEMS_SHOWN]:
        monitor.notice(problem)
    if distinct:
        monitor.notice(f"Problems with clips: {len(distinct):,}. What could not be used is masked.")
