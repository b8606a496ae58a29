"""Keeps a stdio server running in a container of its own, which no agent's tool can name."""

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

# Its home is the workspace, so what `npx` or `uvx` has fetched is still there once the network is off.
DEFAULTS = {"HOME": WORKSPACE, "npm_config_update_notifier": "false"}
OFFLINE = {"npm_config_offline": "true", "UV_OFFLINE": "1"}
MAX_LAST_WORDS = 300


class RelayState(BaseModel):
    fingerprint: str | None = None
    """Of the program that runs, if one does."""


class StateRequest(requests.Request[RelayState]):
    function = "relay.state"

    @property
    def seconds(self) -> float:
        return 5


class LaunchRequest(requests.Request[RelayState]):
    """It travels on the loader's standard input, so the environment is in no process's arguments."""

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
        self._name = f"keepword_mcp_{connection.uid.hex}"  # An agent's container has a hyphen in its name.
        self._backend: Backend = backends.get_backend()
        self._redact = redact

    def runs(self, program: Program) -> bool:
        try:
            return requests.send(self._backend, self._name, StateRequest()).fingerprint == program.fingerprint
        except (NotRunning, NoAnswer, requests.RequestFailed):
            return False

    def start(self, program: Program) -> None:
        """In a fresh container. The caller holds the connection's lock."""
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
        reply = requests.send(self._backend, self._name, SendRequest(message=message, timeout=seconds))
        if reply.fault:
            said = " ".join(self._redact(reply.last_words).split())[-MAX_LAST_WORDS:]
            raise Refusal(f"{reply.fault} It last said: “{said}”." if said else reply.fault)
        return reply.message

    def stop(self) -> None:
        self._backend.stop(self._name)

    def discard(self) -> None:
        self._backend.discard(self._name)
