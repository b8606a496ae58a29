"""What `keepword` commands share: actions such as `apikey create`, and errors of one line."""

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
    """Its help leaves out Django's own flags, and a refusal ends it with one line."""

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
        with suppress(OSError):  # A closed terminal or pipe must not cut the work short.
            self.stdout.write(text)
            self.stdout.flush()


class ActionCommand(PlainCommand):
    """Subclasses declare their actions in `add_actions`. An action's flags become its arguments."""

    def add_actions(self) -> None:
        raise NotImplementedError

    def action(self, name: str, run: Callable[..., None], *, offline: bool = False) -> ArgumentParser:
        """The function's docstring is the action's help. An `offline` action needs no running stack."""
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
    """Meanwhile SIGTERM and SIGHUP end the command as Ctrl-C does, so that it clears up after itself."""
    fatal = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) is signal.SIG_DFL]
    for each in fatal:
        signal.signal(each, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)


def shop_named(slug: str) -> Shop:
    if shop := Shop.objects.filter(slug=slug).first():
        return shop
    known = ", ".join(Shop.objects.values_list("slug", flat=True)[:20]) or "none yet"
    raise Refusal(f'There is no shop "{slug}". Shops here: {known}.')
