"""Runs a stdio MCP server in a container of its own, which no agent's tool can reach."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from pydantic import BaseModel

from agents.base.container_paths import WORKSPACE
from agents.models import Connection
from agents.sandbox import backends, requests
from agents.sandbox.base import Backend, ContainerSpec, NoAnswer, NotRunning
from console.errors import Refusal

# HOME is the workspace, so what `npx` or `uvx` fetched is still there once the network is off.
DEFAULTS = {"HOME": WORKSPACE, "npm_config_update_notifier": "false"}
OFFLINE = {"npm_config_offline": "true", "UV_OFFLINE": "1"}
MAX_OUTPUT = 300


class RelayState(BaseModel):
    fingerprint: str | None = None
    """The fingerprint of the running program. None if no program is running."""


class StateRequest(requests.Request[RelayState]):
    function = "relay.state"

    @property
    def seconds(self) -> float:
        return 5


class LaunchRequest(requests.Request[RelayState]):
    """Starts the server. It is sent over standard input, so the environment shows in no process list."""

    function = "relay.launch"
    command: list[str]
    environment: dict[str, str]
    folder: str = WORKSPACE
    fingerprint: str


class RelayReply(BaseModel):
    message: dict[str, Any] | None = None
    fault: str = ""
    last_words: str = ""


class SendRequest(requests.Request[RelayReply]):
    function = "relay.send"
    message: dict[str, Any]
    timeout: float

    @property
    def seconds(self) -> float:
        return self.timeout + 2


@dataclass(frozen=True)
class Program:
    command: Sequence[str]
    environment: Mapping[str, str] = field(repr=False)
    network: bool

    @property
    def fingerprint(self) -> str:
        return sha256(json.dumps([self.command, self.environment, self.network]).encode()).hexdigest()


class ServerContainer:
    def __init__(self, connection: Connection, redact: Callable[[str], str]) -> None:
        # Agents' containers have a hyphen in their names, so this cannot be one of them.
        self._name = f"keepword_mcp_{connection.uid.hex}"
        self._backend: Backend = backends.get_backend()
        self._redact = redact

    def runs(self, program: Program) -> bool:
        try:
            return requests.send(self._backend, self._name, StateRequest()).fingerprint == program.fingerprint
        except (NotRunning, NoAnswer, requests.RequestFailed):
            return False

    def start(self, program: Program) -> None:
        """Start the program in a fresh container. The caller must hold the connection's lock."""
        self._backend.start(ContainerSpec(self._name, backends.configured_limits(), program.network))
        environment = {**DEFAULTS, **({} if program.network else OFFLINE), **program.environment}
        launch = LaunchRequest(
            command=[*program.command], environment=environment, fingerprint=program.fingerprint
        )
        try:
            requests.send(self._backend, self._name, launch)
        except Refusal as refusal:
            self.stop()
            raise Refusal(
                f"“{program.command[0]}” cannot start in its container: {refusal} Check the command."
            ) from None

    def relay(self, message: dict[str, Any], seconds: float) -> dict[str, Any] | None:
        """Send one JSON-RPC message to the server, and return its reply. A notification has none."""
        reply = requests.send(self._backend, self._name, SendRequest(message=message, timeout=seconds))
        if reply.fault:
            output = " ".join(self._redact(reply.last_words).split())[-MAX_OUTPUT:]
            raise Refusal(f"{reply.fault} It last said: “{output}”." if output else reply.fault)
        return reply.message

    def stop(self) -> None:
        self._backend.stop(self._name)

    def discard(self) -> None:
        self._backend.discard(self._name)
