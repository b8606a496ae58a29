import logging
import os
import pwd
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from audit.signer.daemon import Daemon
from console import startup
from console.commands import PlainCommand
from console.errors import Refusal

log = logging.getLogger(__name__)


class Command(PlainCommand):
    help = "Hold the signing key behind KEEPWORD_SIGNER_SOCKET, and append receipts for the users allowed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--allow", action="append", metavar="USER", help="a name or id; repeat it. Default: this user"
        )

    def handle(self, *args: Any, allow: list[str] | None, **options: Any) -> None:
        with startup.process("signer"):
            if not settings.SIGNER_SOCKET:
                raise Refusal("Set KEEPWORD_SIGNER_SOCKET to the socket's path, here and for the workers.")
            user_ids = {*map(_user_id, allow)} if allow else {os.geteuid()}
            startup.wait_until_ready(is_signer=True)
            with Daemon(Path(settings.SIGNER_SOCKET), user_ids) as daemon:
                ready = f"The signer listens at {settings.SIGNER_SOCKET}"
                if settings.LOG_FORMAT == "json":  # A collector reads both streams as one.
                    log.info(ready)
                else:
                    self.say(ready)
                daemon.serve_forever()


def _user_id(user: str) -> int:
    try:
        return int(user) if user.isdecimal() else pwd.getpwnam(user).pw_uid
    except KeyError:
        raise Refusal(f'There is no user "{user}" on this machine. Give a name or a numeric id.') from None
