"""Creates, changes and tests links, each of which connects an agent to a channel, and records their state."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from agents.channels import all_channels
from agents.channels.base import ChatChannel, Condition, LinkState
from agents.channels.persistent import Account, persistent_channels
from agents.models import Agent, Link
from console import live, problems
from console.changes import Actor, announce
from console.errors import Refusal
from console.text import N_
from console.translation import localize

MAX_WITHOUT_RUNNER = timedelta(seconds=45)
MAX_CONNECTING = timedelta(minutes=2)
NO_RUNNER = N_("No `keepword channels` process is running. Start one; `keepword up` does.")
UNREACHED = N_("The connection dropped and has not come back. Keepword keeps trying. Check the network.")
TONES = {
    Condition.CONNECTED: "good",
    Condition.CONNECTING: "busy",
    Condition.FAILED: "bad",
    Condition.OFF: "plain",
}


@dataclass(frozen=True)
class LinkSummary:
    link: Link
    channel: ChatChannel
    state: LinkState

    @classmethod
    def of(cls, link: Link) -> "LinkSummary":
        channel = all_channels()[link.kind]
        return cls(link, channel, channel.state(link) if link.enabled else LinkState(Condition.OFF))

    @property
    def tone(self) -> str:
        return TONES[self.state.condition]

    @property
    def caption(self) -> str:
        return f"{localize(self.channel.label)} {self.state.condition.label.lower()}"


def summarize(links: QuerySet[Link]) -> list[LinkSummary]:
    return [LinkSummary.of(link) for link in links.filter(kind__in=all_channels()).order_by("kind", "pk")]


def lockable() -> QuerySet[Link]:
    """Select links under a lock that lets messages be stored meanwhile, whose `SeenEvent` refers to one."""
    return Link.objects.select_for_update(no_key=True, of=["self"])


def holder_of(kind: str, account_id: str) -> Link | None:
    """Return the enabled link that has an account, such as a bot or a Page."""
    return Link.objects.filter(kind=kind, account_id=account_id, enabled=True).order_by("pk").first()


@transaction.atomic
def save(actor: Actor, agent: Agent, channel: ChatChannel, settings: dict[str, Any], **secrets: str) -> Link:
    """Create or update an agent's link to a channel. Where a secret is blank, the stored one is kept."""
    link, is_new = lockable().get_or_create(agent=agent, kind=channel.kind)
    entered = {name: value for name, value in secrets.items() if value}
    for name, prompt in channel.secrets.items():
        if prompt and not (prompt.is_optional or name in entered or link.secret):
            raise Refusal(f"Enter the {prompt.label.lower()}.")
    if not (is_new or entered or settings != link.settings):
        return link
    link.settings = settings
    if entered:
        channel.set_secrets(link, **entered)
        link.account_name, link.forged_at = "", None  # Its id stays, to route messages until it connects.
        link.read_until = timezone.now()  # It may be another account, whose past is not ours to answer.
    if entered or channel.reconnects_on_edit:
        _reconnect(link)
    link.save()
    action, label, slug = "connect" if is_new else "edit", channel.label, agent.slug
    summary = N_(
        f"connected the {label} channel of {slug}" if is_new else f"changed the {label} channel of {slug}"
    )
    _announce(actor, link, action, summary, settings=settings, new_secret=bool(entered))
    return link


@transaction.atomic
def authorize(actor: Actor, link: Link, **secrets: str) -> None:
    """Store the secrets that a service has granted, which may be another account's, and connect with them."""
    channel = all_channels()[link.kind]
    for current in lockable().filter(pk=link.pk):
        channel.set_secrets(current, **secrets)
        current.account_name, current.error, current.forged_at = "", "", None
        _reconnect(current)
        current.save()
        summary = N_(f"authorised the {channel.label} channel of {link.agent.slug}")
        _announce(actor, current, "authorize", summary)


@transaction.atomic
def switch(actor: Actor, link: Link, *, on: bool) -> None:
    for current in lockable().filter(pk=link.pk, enabled=not on):
        current.enabled, current.read_until = on, timezone.now()
        if on and holder_of(current.kind, current.account_id):  # Another agent has taken it meanwhile.
            current.account_id = ""
        _reconnect(current)
        current.save()
        label, slug = all_channels()[link.kind].label, link.agent.slug
        summary = N_(
            f"switched on the {label} channel of {slug}"
            if on
            else f"switched off the {label} channel of {slug}"
        )
        _announce(actor, current, "switch", summary)


@transaction.atomic
def remove(actor: Actor, link: Link) -> None:
    """Delete a link. Its conversations are kept."""
    if Link.objects.filter(pk=link.pk).delete()[0]:
        problems.resolve(link.agent.shop, _problem_key(link))
        label, slug = all_channels()[link.kind].label, link.agent.slug
        _announce(actor, link, "remove", N_(f"removed the {label} channel of {slug}"))


def test(link: Link) -> str:
    """Test a link, and return what works. A failed link that passes reconnects at once."""
    try:
        found = all_channels()[link.kind].test(link)
    except Refusal as refusal:
        Link.objects.filter(pk=link.pk).update(error=str(refusal), error_at=timezone.now())
        raise
    Link.objects.filter(pk=link.pk, condition=Condition.FAILED).update(revision=F("revision") + 1)
    return found


def mark_forged(link: Link) -> None:
    """Note that a webhook was refused, at most once a minute, since anyone can send one."""
    now = timezone.now()
    if not (link.forged_at and now - link.forged_at < timedelta(minutes=1)):
        Link.objects.filter(pk=link.pk).update(forged_at=now)
        live.publish(link.agent.shop_id, "channels")


@transaction.atomic
def mark_connected(link: Link, account: Account) -> None:
    who = {"account_id": account.id, "account_name": account.name[:100]}
    if _set_condition(_unchanged(link), link, Condition.CONNECTED, **who):
        problems.resolve(link.agent.shop, _problem_key(link))


def mark_dropped(link: Link) -> None:
    _set_condition(_unchanged(link).filter(condition=Condition.CONNECTED), link, Condition.CONNECTING)


@transaction.atomic
def mark_failed(link: Link, error: str) -> None:
    channel = all_channels()[link.kind]
    is_current = _set_condition(
        _unchanged(link), link, Condition.FAILED, error=error, error_at=timezone.now()
    )
    if is_current and not channel.is_being_set_up(link):
        agent, label = link.agent, channel.label
        page = reverse("channels", args=[agent.shop.slug, agent.slug])
        problems.report(
            agent.shop, _problem_key(link), N_(f"{agent.name} is cut off from {label}"), error, page
        )


def fail_stale_links() -> None:
    """Mark as failed the links that no runner has renewed, or that have been connecting for too long.

    Their revision is raised, so a runner that was only asleep connects again.
    """
    now = timezone.now()
    working = Link.objects.filter(enabled=True, kind__in=persistent_channels()).exclude(
        condition=Condition.FAILED
    )
    stuck = Q(condition=Condition.CONNECTING, condition_at__lt=now - MAX_CONNECTING)
    for link in working.filter(stuck | Q(lease_until__lt=now - MAX_WITHOUT_RUNNER)):
        mark_failed(link, NO_RUNNER if link.lease_until < now else UNREACHED)
        _unchanged(link).update(revision=F("revision") + 1)


def _unchanged(link: Link) -> QuerySet[Link]:
    """Select a link only if its revision and lease are the same, so a replaced connection updates nothing."""
    return Link.objects.filter(pk=link.pk, revision=link.revision, lease=link.lease)


def _set_condition(current: QuerySet[Link], link: Link, condition: Condition, **more: object) -> bool:
    updated = current.update(condition=condition, condition_at=timezone.now(), **more)
    live.publish(link.agent.shop_id, "channels", "overview")
    return bool(updated)


def _reconnect(link: Link) -> None:
    """Mark a link as connecting, and raise its revision so that the runner reopens its connection."""
    link.revision += 1
    link.condition, link.condition_at = Condition.CONNECTING, timezone.now()
    link.lease_until = max(link.lease_until, link.condition_at)
    problems.resolve(link.agent.shop, _problem_key(link))


def _announce(actor: Actor, link: Link, action: str, summary: str, **details: Any) -> None:
    agent = link.agent
    announce(agent.shop, actor, f"channel.{action}", f"agent:{agent.slug}", summary, **details)
    live.publish(agent.shop_id, "channels", "overview")


def _problem_key(link: Link) -> str:
    return f"link-{link.pk}"
