"""Connects an agent to a channel, changes and tests the link, and keeps its state."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from agents.channels import all_channels
from agents.channels.base import ChatChannel, Condition, State
from agents.channels.held import Account, held_channels
from agents.models import Agent, Link
from console import live, problems, secrets
from console.changes import Actor, announce
from console.errors import Refusal

MAX_UNHELD = timedelta(seconds=45)
MAX_CONNECTING = timedelta(minutes=2)
UNHELD = "No `keepword channels` process is running. Start one; `keepword up` does."
UNREACHED = "The connection dropped and has not come back. Keepword keeps trying. Check the network."
TONES = {
    Condition.CONNECTED: "good",
    Condition.CONNECTING: "busy",
    Condition.FAILED: "bad",
    Condition.OFF: "plain",
}


@dataclass(frozen=True)
class Standing:
    link: Link
    channel: ChatChannel
    state: State

    @classmethod
    def of(cls, link: Link) -> "Standing":
        channel = all_channels()[link.kind]
        return cls(link, channel, channel.state(link) if link.enabled else State(Condition.OFF))

    @property
    def tone(self) -> str:
        return TONES[self.state.condition]

    @property
    def caption(self) -> str:
        return f"{self.channel.label} {self.state.condition}"


def standings(links: QuerySet[Link]) -> list[Standing]:
    return [Standing.of(link) for link in links.filter(kind__in=all_channels()).order_by("kind", "pk")]


@transaction.atomic
def save(
    actor: Actor, agent: Agent, channel: ChatChannel, settings: dict[str, Any], secret: str = ""
) -> Link:
    """Without a `secret`, the stored one stays."""
    link, is_new = Link.objects.select_for_update().get_or_create(agent=agent, kind=channel.kind)
    if channel.secret and not (secret or link.secret):
        raise Refusal(f"Enter the {channel.secret.label.lower()}.")
    if not (is_new or secret or settings != link.settings):
        return link
    link.settings = settings
    if secret:
        link.secret = secrets.seal(secret, bound_to=channel.address)
        link.account_id = link.account_name = ""
        _start_afresh(link)
    link.save()
    action, did = ("connect", "connected") if is_new else ("edit", "changed")
    _announce(actor, link, action, did, settings=settings, new_secret=bool(secret))
    return link


@transaction.atomic
def switch(actor: Actor, link: Link, *, on: bool) -> None:
    for current in Link.objects.select_for_update().filter(pk=link.pk, enabled=not on):
        current.enabled = on
        _start_afresh(current)
        current.save()
        _announce(actor, current, "switch", "switched on" if on else "switched off")


@transaction.atomic
def remove(actor: Actor, link: Link) -> None:
    """Its conversations stay."""
    if Link.objects.filter(pk=link.pk).delete()[0]:
        problems.resolve(link.agent.shop, _problem_key(link))
        _announce(actor, link, "remove", "removed")


def test(link: Link) -> str:
    """A failed link that passes does not wait for its next attempt."""
    try:
        found = all_channels()[link.kind].test(link)
    except Refusal as refusal:
        Link.objects.filter(pk=link.pk).update(error=str(refusal), error_at=timezone.now())
        raise
    Link.objects.filter(pk=link.pk, condition=Condition.FAILED).update(revision=F("revision") + 1)
    return found


def secret_of(link: Link) -> str:
    return secrets.unseal(link.secret, bound_to=all_channels()[link.kind].address) if link.secret else ""


@transaction.atomic
def note_connected(link: Link, account: Account) -> None:
    who = {"account_id": account.id, "account_name": account.name[:100]}
    if _note(_unchanged(link), link, Condition.CONNECTED, **who):
        problems.resolve(link.agent.shop, _problem_key(link))


def note_dropped(link: Link) -> None:
    _note(_unchanged(link).filter(condition=Condition.CONNECTED), link, Condition.CONNECTING)


@transaction.atomic
def note_failed(link: Link, error: str) -> None:
    if _note(_unchanged(link), link, Condition.FAILED, error=error, error_at=timezone.now()):
        agent, label = link.agent, all_channels()[link.kind].label
        page = reverse("channels", args=[agent.shop.slug, agent.slug])
        problems.report(agent.shop, _problem_key(link), f"{agent.name} is cut off from {label}", error, page)


def notice_silence() -> None:
    """Fails the links that cannot say so themselves. A holder that was only asleep then connects anew."""
    now = timezone.now()
    working = Link.objects.filter(enabled=True, kind__in=held_channels()).exclude(condition=Condition.FAILED)
    stuck = Q(condition=Condition.CONNECTING, condition_at__lt=now - MAX_CONNECTING)
    for link in working.filter(stuck | Q(lease_until__lt=now - MAX_UNHELD)):
        note_failed(link, UNHELD if link.lease_until < now else UNREACHED)
        _unchanged(link).update(revision=F("revision") + 1)


def _unchanged(link: Link) -> QuerySet[Link]:
    """A connection that was replaced has nothing more to say."""
    return Link.objects.filter(pk=link.pk, revision=link.revision, lease=link.lease)


def _note(current: QuerySet[Link], link: Link, condition: Condition, **more: object) -> bool:
    noted = current.update(condition=condition, condition_at=timezone.now(), **more)
    live.publish(link.agent.shop_id, "channels", "overview")
    return bool(noted)


def _start_afresh(link: Link) -> None:
    link.revision += 1
    link.condition, link.condition_at = Condition.CONNECTING, timezone.now()
    link.lease_until = max(link.lease_until, link.condition_at)
    problems.resolve(link.agent.shop, _problem_key(link))


def _announce(actor: Actor, link: Link, action: str, did: str, **details: Any) -> None:
    agent = link.agent
    summary = f"{did} the {all_channels()[link.kind].label} channel of {agent.slug}"
    announce(agent.shop, actor, f"channel.{action}", f"agent:{agent.slug}", summary, **details)
    live.publish(agent.shop_id, "channels", "overview")


def _problem_key(link: Link) -> str:
    return f"link-{link.pk}"
