"""Runs a management command, with errors of one line. Importing this does not load Django."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module

from console.errors import Refusal


@contextmanager
def exit_cleanly() -> Iterator[None]:
    """End the process without a traceback on Ctrl-C, a refusal or a closed pipe."""
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Refusal as refusal:  # One raised outside any command.
        sys.exit(str(refusal))
    except BrokenPipeError:  # The reader closed the pipe, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)


@exit_cleanly()
def main() -> None:
    run_command(sys.argv[1:] or ["help"])


def run_command(arguments: list[str]) -> None:
    """Check the settings, and run the management command that the arguments name."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    from django.core.management import BaseCommand, ManagementUtility, get_commands

    class Utility(ManagementUtility):
        def fetch_command(self, subcommand: str) -> BaseCommand:
            if subcommand in get_commands():
                return super().fetch_command(subcommand)
            close = get_close_matches(subcommand, get_commands(), n=1)
            guess = f" Did you mean `keepword {close[0]}`?" if close else ""
            raise Refusal(f"There is no command {subcommand!r}.{guess} `keepword --help` lists them.")

    try:
        _read_settings()
    except Refusal as refusal:
        if arguments[0] != "doctor":
            print(refusal, file=sys.stderr)
            sys.exit(2)  # The status of every refusal, after which systemd does not restart a service.
        print(f"FAIL  {'Settings':<23}{refusal}\n\nNothing else can be tried until that is mended.")
        sys.exit(1)
    Utility(["keepword", *arguments]).execute()


def _read_settings() -> None:
    try:
        import_module("console.settings")
    except (ValueError, RuntimeError) as error:  # Its message may quote a password.
        raise Refusal(
            f"The settings cannot be read ({type(error).__name__}). Check that KEEPWORD_HOME is a folder's "
            "path, and that the other KEEPWORD_* variables are well formed."
        ) from None


def version() -> str:
    from importlib import metadata  # It is slow to import.

    try:
        return metadata.version("keepword")
    except metadata.PackageNotFoundError:  # manage.py, in a checkout that was never installed.
        return "unknown"
