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
    """Name the first few clips that were masked or look wrong, and count the rest."""
    distinct = list(dict.fromkeys(problems))
    for problem in distinct[:PROBLEMS_SHOWN]:
        monitor.notice(problem)
    if len(distinct) > PROBLEMS_SHOWN:
        monitor.notice(f"{len(distinct) - PROBLEMS_SHOWN:,} more clips have problems.")
    if distinct:
        monitor.notice("What could not be used is masked.")
