"""Brings up the whole stack in order, and keeps it running until it is asked to stop."""

import os
import sys
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from django.conf import settings

from console.config import Config
from console.database import require_database
from console.embedded import postgres, programs
from console.embedded.locks import lock_home, reserve_port
from console.embedded.supervisor import Program, Stopped, StopRequest, Supervisor
from console.errors import Refusal
from console.health import read_health
from console.home import LOOPBACK, Home, is_listening

# Higher apps add a function that starts one, in `AppConfig.ready()`. It is given the programs' folder.
SANDBOX_SERVERS: list[Callable[[Supervisor, Home, Path], None]] = []


def run_stack(port: int, say: Callable[[str], None]) -> None:
    home: Home = settings.HOME
    stop = StopRequest()
    with lock_home(home), reserve_port(port), Supervisor(home.logs, say, stop.is_set) as supervisor:
        try:
            home.port_file.write_text(str(port))
            say(f"Starting Keepword in {home.root}")
            _start_servers(supervisor, home)
            sign_ins = _start_keepword(supervisor, port)
            say(f"\nKeepword is ready at {home.local_url()}\n\n{sign_ins}Press Ctrl-C to stop.")
            supervisor.keep_running()
        except Stopped:
            say("Stopping")
        except OSError as error:
            raise Refusal(f"Could not start ({error}). Check that file, and the space on its disk.") from None
    say("Stopped")


def _start_servers(supervisor: Supervisor, home: Home) -> None:
    if not (settings.DATABASE_URL and settings.BROKER_URL and settings.DOCKER_URL):
        programs.install(supervisor)
    if not settings.DOCKER_URL:
        for start in SANDBOX_SERVERS:
            start(supervisor, home, programs.folder())
    if not settings.BROKER_URL:
        supervisor.say("Starting the broker")
        programs.start_broker(supervisor, home)
    if not settings.DATABASE_URL:
        supervisor.say("Starting the database")
        postgres.start(supervisor, home, durable=True)
    require_database()
    if not read_health().broker:
        raise Refusal("The broker does not answer. Check it, and KEEPWORD_BROKER_URL (redis://host:port).")


def _start_keepword(supervisor: Supervisor, port: int) -> str:
    """Migrate, and start Keepword's own processes. Returns the first run's sign-ins: never log them."""
    supervisor.say("Updating the tables")
    supervisor.run(_command("migrate", "migrate", "--skip-checks"), "Could not update the tables")
    if settings.SIGNER_SOCKET and not is_listening(settings.SIGNER_SOCKET):
        supervisor.say(f"Waiting for `keepword signer` at {settings.SIGNER_SOCKET}")
        supervisor.wait_until(lambda: is_listening(settings.SIGNER_SOCKET), "The signer")
    supervisor.say("Starting the workers, the scheduler and the web server")
    supervisor.start(_command("worker-turns", "worker", "turns"))
    supervisor.start(_command("worker-ingest", "worker", "ingest"))
    printed = supervisor.run(_command("firstrun", "firstrun"), "Could not finish setting up", private=True)
    # Only now, so that whoever sees a 200 from /healthz also finds the demo shop.
    supervisor.start(_command("web", "web", "--port", str(port)))
    supervisor.start(_command("scheduler", "scheduler"))
    supervisor.wait_until(lambda: _is_healthy(port), "Keepword")
    supervisor.start(_command("channels", "channels"))  # Last, since nothing waits for it.
    return f"{printed.rstrip()}\n\n" if printed.strip() else ""


def _command(name: str, *arguments: str) -> Program:
    home: Home = settings.HOME
    environment = {
        "MALLOC_ARENA_MAX": "2",  # glibc would give busy threads a heap each, and seldom shrink them.
        **os.environ,
        "PYTHONUNBUFFERED": "1",
        "TZ": settings.MACHINE_TIME_ZONE,  # Django has set ours to UTC.
        "KEEPWORD_HOME": str(home.root),
        "KEEPWORD_URL": Config().URL or home.local_url(),
    }
    # -P, so that a folder named `agents` or `console` in the working directory is not imported.
    return Program(name, [sys.executable, "-P", "-m", "console", *arguments], environment)


def _is_healthy(port: int) -> bool:
    try:
        with closing(HTTPConnection(LOOPBACK, port, timeout=5)) as web:
            web.request("GET", "/healthz")
            return web.getresponse().status == 200
    except (OSError, HTTPException):
        return False
