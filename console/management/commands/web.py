import socket
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management.base import CommandParser

from console import startup
from console.commands import PlainCommand
from console.errors import Refusal
from console.home import DEFAULT_PORT, LOOPBACK

IDLE_SECONDS = 75  # Longer than a proxy keeps an idle connection, so it never reuses one that is closing.


class Command(PlainCommand):
    help = "Run only the web server. `keepword up` does this for you."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--host",
            default=LOOPBACK,
            metavar="ADDRESS",
            help="the address to listen on; default: %(default)s",
        )
        parser.add_argument(
            "--port",
            type=int,
            default=DEFAULT_PORT,
            metavar="N",
            help="the port to listen on; default: %(default)s",
        )

    def handle(self, *args: Any, port: int, host: str, **options: Any) -> None:
        with startup.process("web"):
            _require_free_port(host, port)
            startup.wait_until_ready()
            uvicorn.run(
                "console.asgi:application",
                host=host,
                port=port,
                workers=1,
                lifespan="off",
                ws="none",
                server_header=False,
                forwarded_allow_ips=settings.TRUSTED_PROXIES,
                log_config=None,  # Its lines go through Django's handlers.
                access_log=False,  # Addresses may hold invitation tokens.
                timeout_keep_alive=IDLE_SECONDS,
                timeout_graceful_shutdown=2,  # Event streams never end by themselves.
            )


def _require_free_port(host: str, port: int) -> None:
    try:
        family, *_, address = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0]
        with socket.socket(family) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((address[0], port))
    except (OSError, OverflowError, UnicodeError) as error:
        raise Refusal(f"Cannot listen at {host}, port {port} ({error}). Change --host or --port.") from None
