import asyncio
import signal
from typing import Any

from agents.channels import runner
from console import startup
from console.commands import PlainCommand


class Command(PlainCommand):
    help = "Run only the connections to chat channels. `keepword up` does this for you."

    def handle(self, *args: Any, **options: Any) -> None:
        with startup.process("channels"):
            startup.wait_until_ready()
            asyncio.run(_until_signalled())


async def _until_signalled() -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await runner.run(stop)
