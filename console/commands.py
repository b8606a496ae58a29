"""Base classes and helpers for `keepword`'s management commands."""

import signal
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from console.database import require_database
from console.errors import Refusal
from console.models import Shop


class PlainCommand(BaseCommand):
    """A command whose help leaves out Django's own flags, and that prints a `Refusal` as one line."""

    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal), returncode=2) from None

    def say(self, text: str) -> None:
        """Print a line of progress at once."""
        with suppress(OSError):  # A closed terminal or pipe must not cut the work short.
            self.stdout.write(text)
            self.stdout.flush()


class ActionCommand(PlainCommand):
    """A command with subcommands, such as `apikey create`, which subclasses declare in `add_actions`."""

    def add_actions(self) -> None:
        raise NotImplementedError

    def action(self, name: str, run: Callable[..., None], *, offline: bool = False) -> ArgumentParser:
        """Add a subcommand that calls `run` with its flags as keyword arguments, and return its parser.

        The docstring of `run` is its help. An `offline` action needs no running database.
        """
        parser = self._actions.add_parser(name, help=run.__doc__, description=run.__doc__)
        parser.set_defaults(run=run, offline=offline)
        return parser

    def add_arguments(self, parser: CommandParser) -> None:
        self._base_options = {*vars(parser.parse_args([])), "skip_checks", "stdout", "stderr"}
        self._actions = parser.add_subparsers(required=True, metavar="ACTION")
        self.add_actions()

    def handle(self, *args: Any, run: Callable[..., None], offline: bool, **options: Any) -> None:
        if not offline:
            require_database()
        run(**{name: value for name, value in options.items() if name not in self._base_options})


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into `SystemExit` inside the block, so that clean-up code runs."""
    signals = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) is signal.SIG_DFL]
    for each in signals:
        signal.signal(each, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for each in signals:
            signal.signal(each, signal.SIG_DFL)


def add_shop_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--shop", required=True, metavar="SLUG", help="the shop's short name")


def shop_named(slug: str) -> Shop:
    if shop := Shop.objects.filter(slug=slug).first():
        return shop
    known = ", ".join(Shop.objects.values_list("slug", flat=True)[:20]) or "none yet"
    raise Refusal(f'There is no shop "{slug}". Shops here: {known}.')
