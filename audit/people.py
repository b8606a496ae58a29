"""Puts names to the opaque ids in receipts. `agents` knows them, and is asked by name as it lies above."""

from collections.abc import Iterable

from django.utils.module_loading import import_string

from console.changes import SYSTEM, TERMINAL, Actor
from console.models import Shop


def named(shop: Shop, text: str, limit: int) -> list[Actor]:
    """Whoever has exactly this id, handle or name, or else those with it in theirs."""
    own = [each for each in (SYSTEM, TERMINAL) if text.lower() in (each.id, each.label.lower())]
    return [*own, *import_string("agents.ops.people.named")(shop, text, limit)]


def labels(shop: Shop, ids: Iterable[str]) -> dict[str, str]:
    """An id whose owner is gone stands for itself."""
    wanted = set(ids)
    known = [SYSTEM, TERMINAL, *import_string("agents.ops.people.with_ids")(shop, wanted)]
    return {each: each for each in wanted} | {actor.id: actor.label for actor in known if actor.label}
