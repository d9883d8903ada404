import io
import signal
import sys

from m3hg.utils.threads import shorten_spins


def main() -> None:
    # Until the command takes Ctrl-C over, and after, it ends the process with no traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The C locale gets UTF-8. What another cannot show is escaped, as on stderr.
        encoding = "utf-8" if sys.stdout.encoding == "ascii" else None
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    shorten_spins()
    from m3hg import cli

    cli.main()


if __name__ == "__main__":
    main()
