"""Adds, changes and removes a shop's webhooks. `ways/webhook.py` sends to them."""

import base64
import secrets
from collections.abc import Iterator, Sequence
from datetime import timedelta

import httpx2
from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from console import live, outbound, problems
from console.alerts.models import Send, SendState, Webhook
from console.changes import Actor, announce
from console.errors import Refusal
from console.members import Departure
from console.models import Installation, Shop
from console.secrets import seal
from console.text import N_

MAX_WEBHOOKS = 10
MAX_URL = 2000
SECRET_PREFIX, SECRET_BYTES = "whsec_", 32
OLD_SECRET_LIFE = timedelta(hours=24)
SWITCHED_OFF = N_("The webhook was switched off.")


def check_url(url: str) -> None:
    """Raise `Refusal` unless events may be sent to a URL. Each send checks its host again."""
    if "#" in url or " " in url or not url.isprintable() or outbound.url_error(url.partition("?")[0]):
        raise Refusal(
            "Write a whole address without a user name or password, such as https://example.com/hooks."
        )
    parts = httpx2.URL(url)
    port = parts.port or (443 if parts.scheme == "https" else 80)
    if parts.scheme == "http" and not outbound.is_listed(parts.host, port, Installation.get().private_hosts):
        raise Refusal(
            "Use https. Plain http is only for hosts that an admin lists under System, Private hosts."
        )
    try:
        outbound.addresses_of(parts.host, port)
    except OSError:
        raise Refusal(f"{parts.host} was not found. Check the address.") from None


@transaction.atomic
def add(actor: Actor, shop: Shop, url: str, kinds: Sequence[str]) -> str:
    """Add a webhook at a URL that has passed `check_url`, and return its secret, which is not shown again."""
    Shop.objects.select_for_update(no_key=True).get(pk=shop.pk)
    if shop.webhooks.count() >= MAX_WEBHOOKS:
        raise Refusal(f"A shop can have {MAX_WEBHOOKS} webhooks. Remove one first.")
    if shop.webhooks.filter(url=url).exists():
        raise Refusal("This address has a webhook already. Change its events instead.")
    secret = _new_secret()
    hook = shop.webhooks.create(
        url=url, kinds=kinds, secret=seal(secret, bound_to=url), made_by_id=actor.user_id
    )
    _announce(actor, hook, "add", N_(f"added a webhook to {hook.host}"))
    return secret


@transaction.atomic
def choose_events(actor: Actor, hook: Webhook, kinds: Sequence[str]) -> None:
    hook.kinds = [*kinds]
    if Webhook.objects.filter(pk=hook.pk).exclude(kinds=hook.kinds).update(kinds=hook.kinds):
        _announce(actor, hook, "update", N_(f"changed the events of the webhook to {hook.host}"))


@transaction.atomic
def rotate(actor: Actor, hook: Webhook) -> str:
    """Return a new secret. The one that it replaces also signs for `OLD_SECRET_LIFE`."""
    secret, until = _new_secret(), timezone.now() + OLD_SECRET_LIFE
    sealed = seal(secret, bound_to=hook.url)
    Webhook.objects.filter(pk=hook.pk).update(old_secret=F("secret"), old_secret_until=until, secret=sealed)
    _announce(actor, hook, "rotate", N_(f"replaced the secret of the webhook to {hook.host}"))
    return secret


@transaction.atomic
def switch_on(actor: Actor, hook: Webhook) -> None:
    if Webhook.objects.filter(pk=hook.pk, is_on=False).update(is_on=True, made_by=actor.user_id):
        problems.resolve(hook.shop, hook.problem_key)
        _announce(actor, hook, "enable", N_(f"switched on the webhook to {hook.host}"))


@transaction.atomic
def switch_off(actor: Actor, hook: Webhook) -> None:
    """Stop a webhook's events. Those that wait count as failed, and can be sent again later."""
    if Webhook.objects.filter(pk=hook.pk, is_on=True).update(is_on=False):
        hook.sends.filter(state=SendState.WAITING).update(state=SendState.FAILED, error=SWITCHED_OFF)
        problems.resolve(hook.shop, hook.problem_key)
        _announce(actor, hook, "disable", N_(f"switched off the webhook to {hook.host}"))


@transaction.atomic
def remove(actor: Actor, hook: Webhook) -> None:
    if Webhook.objects.filter(pk=hook.pk).delete()[0]:
        hook.sends.delete()
        problems.resolve(hook.shop, hook.problem_key)
        _announce(actor, hook, "remove", N_(f"removed the webhook to {hook.host}"))


@transaction.atomic
def resend(actor: Actor, hook: Webhook, send: Send) -> None:
    """Send an event again now, under the same id, with a fresh round of retries."""
    if not hook.is_on:
        raise Refusal("This webhook is switched off. Switch it on first.")
    now = timezone.now()
    idle = hook.sends.filter(Q(claimed_until=None) | Q(claimed_until__lte=now), pk=send.pk)
    if not idle.update(state=SendState.WAITING, due_at=now, attempts=0, claimed_until=None, error=""):
        raise Refusal("This event is being sent just now.")
    _announce(actor, hook, "resend", N_(f"sent an event again to {hook.host}"))


def end_access(actor: Actor, departure: Departure) -> Iterator[str]:
    """Switch off the webhooks of someone who is no longer an operator, as the receiver may be their own."""
    for hook in departure.shop.webhooks.filter(made_by=departure.user, is_on=True):
        switch_off(actor, hook)
        yield N_("webhook")


def _new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(SECRET_BYTES)).decode()


def _announce(actor: Actor, hook: Webhook, verb: str, summary: str) -> None:
    announce(hook.shop, actor, f"webhook.{verb}", f"webhook:{hook.pk}", summary, events=[*hook.kinds])
    live.publish(hook.shop_id, "sends")
