"""`keepword web`: the web server alone."""

from typing import Any

import uvicorn
from django.core.management.base import BaseCommand, CommandParser

from console.home import DEFAULT_PORT, LOOPBACK


class Command(BaseCommand):
    help = "Run only the web server. `keepword up` does this for you."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=DEFAULT_PORT, metavar="N")

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        uvicorn.run(
            "console.asgi:application",
            host=LOOPBACK,
            port=port,
            workers=1,
            lifespan="off",
            ws="none",
            server_header=False,
            access_log=False,  # Addresses may hold invitation tokens.
            timeout_graceful_shutdown=2,  # Event streams never end by themselves.
        )
