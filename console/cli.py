"""The `keepword` command."""

import os
import signal
import sys
from difflib import get_close_matches
from importlib import import_module

from console import usage
from console.errors import Refusal


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    try:
        _run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Refusal as refusal:  # From before any command could run.
        sys.exit(str(refusal))
    except BrokenPipeError:  # The reader has had enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)


def _run(arguments: list[str]) -> None:
    match arguments:
        case [] | ["help"] | ["--help" | "-h", *_] | ["help", "--help" | "-h"]:
            print(usage.usage(), flush=True)
        case ["--version" | "version", *_]:
            print(f"keepword {usage.version()}")
        case ["receipts", "verify", *rest]:  # It needs no settings, and no home.
            from audit.protocol import command

            command.main(rest)
        case _:
            _run_in_django(arguments)


def _run_in_django(arguments: list[str]) -> None:
    from django.core.management import BaseCommand, ManagementUtility, get_commands

    class Utility(ManagementUtility):
        def fetch_command(self, subcommand: str) -> BaseCommand:
            if subcommand in get_commands():
                return super().fetch_command(subcommand)
            close = get_close_matches(subcommand, {*usage.COMMANDS, *get_commands()}, n=1)
            guess = f" Did you mean `keepword {close[0]}`?" if close else ""
            raise Refusal(f"There is no command {subcommand!r}.{guess} `keepword --help` lists them.")

    try:
        _read_settings()
    except Refusal as refusal:
        if arguments[0] != "doctor":
            print(refusal, file=sys.stderr)
            sys.exit(2)  # As any refusal does, so that systemd does not restart it.
        print(f"FAIL  {'Settings':<23}{refusal}\n\nNothing else can be tried until that is mended.")
        sys.exit(1)
    Utility(["keepword", *arguments]).execute()


def _read_settings() -> None:
    try:
        import_module("console.settings")
    except (ValueError, RuntimeError) as error:  # Not its words, which may quote a password.
        raise Refusal(
            f"The settings cannot be read ({type(error).__name__}). Check that KEEPWORD_HOME is a folder's "
            "path, and that the other KEEPWORD_* variables are well formed."
        ) from None
