"""Keepword as if on four machines: the servers, the front, and two with a worker and a signer each."""

import json
import os
import secrets
import shutil
import socket
import sys
import time
from pathlib import Path
from urllib.parse import quote

import psycopg
from nacl.signing import SigningKey

from audit.protocol.keys import private_pem, public_pem
from console.embedded import postgres, programs
from console.embedded.supervisor import Process, Program, Supervisor
from console.home import LOOPBACK, Home, write_once
from tests.stack import free_port

WORKERS = ("worker-a", "worker-b")
TARGETS = {
    "worker": WORKERS,
    "web": ("web",),
    "broker": ("broker",),  # It saves nothing, so each kill loses its contents.
    "signer": ("signer-a", "signer-b"),
    "database": ("database",),
    "channels": ("channels",),
    "scheduler": ("scheduler",),
}
MODEL_TIMEOUT = 8
CHECKOUT = Path(__file__).parents[2]


class Cluster(Supervisor):
    """Runs all the processes. Use it from the main thread: they end with its `with` block or that thread."""

    def __init__(self, folder, model_url, services):
        self.logs, self._folder = folder / "logs", folder
        super().__init__(self.logs, lambda _: None)
        self._servers, self._port, self._key = Home(folder / "servers"), free_port(), SigningKey.generate()
        self._named, self._back_at = {}, {}
        self.url, self.public_key = f"http://{LOOPBACK}:{self._port}", public_pem(self._key.verify_key)
        self.database_url = f"postgresql://keepword@/keepword?host={quote(str(self._servers.sockets))}"
        self._settings = {
            "URL": self.url,
            "DATABASE_URL": self.database_url,
            "BROKER_URL": f"redis+socket://{quote(str(self._servers.broker_socket))}",
            "SECRET_KEY": secrets.token_urlsafe(48),
            "EMBEDDER": "Xenova/all-MiniLM-L6-v2",
            "MODEL": "openai:unreliable",
            "MODEL_URL": model_url,
            "MODEL_TIMEOUT": str(MODEL_TIMEOUT),
            **{each.setting: each.url for each in services},
        }

    def __exit__(self, *_):
        try:
            super().__exit__()
        finally:
            if "database" in self._named:
                self._named["database"].process.program.tidy()
            shutil.rmtree(self._servers.sockets, ignore_errors=True)

    def start(self, program):
        super().start(program)
        self._named[program.name] = self._services[-1]

    def open(self, store_url, bank_url):
        """Starts everything. Returns the shop's API key, a merchant's password and the webhooks' paths."""
        for folder in (self.logs, self._servers.root, self._servers.sockets):
            folder.mkdir(mode=0o700)
        programs.install(self)
        programs.start_broker(self, self._servers)
        postgres.start(self, self._servers, durable=True)
        set_up = self._program("set-up", "front", "tests.chaos.shop", store_url, bank_url)
        credentials = json.loads(self.run(set_up, "Could not set up the shop", private=True))
        for machine in "ab":
            self.start(self._program(f"signer-{machine}", machine, "console", "signer"))
            self.start(self._program(f"worker-{machine}", machine, "console", "worker", "turns"))
        self.start(self._program("scheduler", "front", "console", "scheduler"))
        self.start(self._program("channels", "front", "console", "channels"))
        self.start(self._program("web", "front", "console", "web", "--port", str(self._port)))
        self.wait_until(self._web_listens, "The web server")
        self.wait_until(self._links_are_connected, "The channels")
        return credentials

    def kill(self, name, seconds_away):
        """Sends SIGKILL to a process and all that it started. One that is still down is restarted first."""
        while name in self._back_at:
            self.restart_due()
        process = self._named[name].process
        process.kill()
        if process.program.tidy:  # PostgreSQL's backends leave its process group.
            process.program.tidy()
        self._back_at[name] = time.monotonic() + seconds_away

    def restart_due(self):
        """Restarts killed processes whose downtime is over. A process that ends by itself ends the run."""
        time.sleep(0.02)
        for name, service in self._named.items():
            if name not in self._back_at and service.process.exit_code is not None:
                raise SystemExit(f"{name} ended by itself: {service.process.last_log_line()}")
            if self._back_at.get(name, float("inf")) <= time.monotonic():
                service.process = Process(service.process.program, self.logs)
                del self._back_at[name]

    def is_ready(self):
        return not self._back_at and self._web_listens() and self._database_answers()

    def _program(self, name, machine, module, *arguments):
        """Describes a process on one machine. Each machine has its own home and copy of the signing key."""
        home = Home(self._folder / machine)
        own = {"HOME": str(home.root), "MODEL_KEY": name}  # By the key, the model knows who asks.
        if machine != "front":
            own["SIGNER_SOCKET"] = str(home.root / "signer.sock")
        write_once(home.signing_key_file, private_pem(self._key).encode())
        environment = {key: value for key, value in os.environ.items() if not key.startswith("KEEPWORD_")}
        environment |= {f"KEEPWORD_{key}": value for key, value in (self._settings | own).items()}
        # With bytecode, a restart takes half as long.
        environment |= {"PYTHONPATH": str(CHECKOUT), "PYTHONDONTWRITEBYTECODE": "", "PYTHONUNBUFFERED": "1"}
        return Program(name, [sys.executable, "-P", "-m", module, *arguments], environment)

    def _web_listens(self):
        with socket.socket() as trial:
            return trial.connect_ex((LOOPBACK, self._port)) == 0

    def _links_are_connected(self):
        with psycopg.connect(self.database_url) as database:
            return not database.execute("SELECT 1 FROM agents_link WHERE condition <> 'connected'").fetchone()

    def _database_answers(self):
        try:
            psycopg.connect(self.database_url).close()
        except psycopg.OperationalError:
            return False
        return True
