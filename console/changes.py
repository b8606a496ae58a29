"""Announces configuration changes through a signal, so that the audit app can give each a receipt."""

from dataclasses import dataclass

from django.dispatch import Signal
from pydantic import JsonValue

from console.models import ApiKey, Shop, User
from console.text import N_


@dataclass(frozen=True)
class Actor:
    """Whoever did something. Receipts carry only the opaque id: the label is personal, and erasable."""

    id: str
    label: str

    @classmethod
    def of(cls, who: User | ApiKey) -> "Actor":
        if isinstance(who, User):
            return cls(f"user:{who.pk}", who.email)
        return cls(f"key:{who.pk}", N_(f"API key {who.prefix}…"))

    @property
    def user_id(self) -> int | None:
        kind, _, number = self.id.partition(":")
        return int(number) if kind == "user" else None


TERMINAL = Actor("terminal", N_("The command line"))
SYSTEM = Actor("system", "Keepword")


@dataclass(frozen=True)
class Change:
    shop: Shop
    actor: Actor
    action: str
    subject: str
    summary: str
    details: dict[str, JsonValue]


changed = Signal()


def announce(
    shop: Shop, actor: Actor, action: str, subject: str, summary: str, /, **details: JsonValue
) -> None:
    """Have a change recorded. Call it inside the change's transaction, so that both commit or neither.

    `action` is like "member.add" and `subject` like "user:7". `summary` continues a sentence that starts with
    the actor, as in "added a merchant". Never pass a secret.
    """
    changed.send(Change, change=Change(shop, actor, action, subject, summary, details))
