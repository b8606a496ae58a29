"""Puts names to the opaque ids in receipts, by asking the higher apps that know the people."""

from collections.abc import Callable, Collection, Iterable

from console.changes import SYSTEM, TERMINAL, Actor
from console.models import Shop
from console.translation import localize

# Higher apps add to these in `AppConfig.ready()`. They take the arguments of `search` and `labels`.
NAME_LOOKUPS: list[Callable[[Shop, str, int], list[Actor]]] = []
ID_LOOKUPS: list[Callable[[Shop, Collection[str]], list[Actor]]] = []


def search(shop: Shop, text: str, limit: int) -> list[Actor]:
    """Return whoever has exactly this id, handle or name, or else those whose own contains it."""
    built_in = [
        each
        for each in (SYSTEM, TERMINAL)
        if text.lower() in (each.id, each.label.lower(), _label(each).lower())
    ]
    return [*built_in, *(actor for look_up in NAME_LOOKUPS for actor in look_up(shop, text, limit))]


def labels(shop: Shop, ids: Iterable[str]) -> dict[str, str]:
    """Return a name for each id. An id whose owner is gone is its own name."""
    wanted = set(ids)
    known = [SYSTEM, TERMINAL, *(actor for look_up in ID_LOOKUPS for actor in look_up(shop, wanted))]
    return {each: each for each in wanted} | {actor.id: _label(actor) for actor in known if actor.label}


def _label(actor: Actor) -> str:
    """Return a person's name as it is, and that of a key or the terminal in the reader's language."""
    return localize(actor.label) if actor.id.startswith((TERMINAL.id, "key:")) else actor.label
