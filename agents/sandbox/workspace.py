"""Brings a whole file out of a container."""

from agents.base.container_paths import WORKSPACE
from agents.models import Agent
from agents.sandbox import lifecycle
from agents.sandbox.requests import Failed, Fetch


def contents(agent: Agent, path: str, most: int, root: str = WORKSPACE) -> bytes:
    first = lifecycle.ask(agent, Fetch(path=path, root=root, start=0))
    if first.size > most:
        raise Failed(f"It is over {most >> 20} MB. Split or compress it.")
    data = bytearray(first.data)
    while len(data) < first.size:
        piece = lifecycle.ask(agent, Fetch(path=path, root=root, start=len(data)))
        if piece.version != first.version or not piece.data:
            raise Failed("It changed while it was being read. Try again.")
        data += piece.data
    return bytes(data)
