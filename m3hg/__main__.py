import io
import signal
import sys


def main() -> None:
    # Until the command takes Ctrl-C over, and after, it ends the process with no traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):  # as stderr does with what the locale lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    from m3hg import cli

    cli.main()


if __name__ == "__main__":
    main()
