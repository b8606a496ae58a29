"""Tracks the replies that have to be sent to a channel: in order within a conversation, each part once."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Protocol
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from agents.base.outgoing import Part, SendError
from agents.base.proposals import Wording
from agents.models import Conversation, Delivery, Link, Reply, Turn
from console import live, problems
from console.changes import Actor, announce
from console.text import N_

State = Delivery.State

RETRY_DELAYS = [timedelta(seconds=each) for each in (2, 10, 30, 120, 600)]  # After each failure but the last.
MAX_UNTRIED = timedelta(hours=1)


class SendingChannel(Protocol):
    """A channel to which replies have to be sent. Others, such as the web chat, read them from the outbox."""

    @property
    def is_free(self) -> bool:
        """Whether the service charges for no message."""

    def parts(self, turn: Turn) -> list[Part]:
        """Turn a reply into messages that the channel accepts."""

    def window(self, link: Link, *, by_staff: bool) -> timedelta | None:
        """Return how long after the customer last wrote a reply may be sent, if there is a limit."""

    def show_command(self, wording: Wording) -> str:
        """Format a shell command so that whoever confirms it sees every character."""

    def download(self, link: Link, reference: str) -> bytes:
        """Fetch the photo that an `Attachment` names, or raise `Refusal`."""


CHANNELS: dict[str, SendingChannel] = {}  # By kind. Filled in `AgentsConfig.ready`.


@dataclass(frozen=True)
class Attempt:
    """One try at sending one part of a reply."""

    delivery_id: int
    number: int
    part: Part
    is_last: bool
    in_doubt_since: datetime | None  # When an earlier attempt at this part began.


def state_of(turn: Turn) -> Delivery.State:
    """Return whether a turn's reply has been sent. One that a channel reads by itself counts as sent."""
    if not Reply.objects.filter(turn=turn).exists():
        return State.WAITING
    return State(Delivery.objects.filter(turn=turn).values_list("state", flat=True).first() or State.SENT)


def was_delivered_before(turn: Turn, moment: datetime) -> bool:
    """Whether a turn's reply had reached the customer by a given moment."""
    unseen = Delivery.objects.filter(turn=turn).exclude(sent_at__lt=moment)
    return turn.answered_at is not None and turn.answered_at < moment and not unseen.exists()


def queue(reply: Reply) -> None:
    """Create a reply's delivery, if its channel needs one. Call it in the reply's own transaction."""
    conversation = reply.turn.conversation
    if conversation.channel in CHANNELS and not conversation.is_erased and reply.text.strip():
        Delivery.objects.get_or_create(turn=reply.turn)


def skip(turn: Turn) -> None:
    """Count a turn's reply as sent, since a person wrote it in the service's own app."""
    Delivery.objects.create(turn=turn, state=State.SENT, sent_at=timezone.now())


def window_notice(conversation: Conversation) -> str:
    """Say why a reply by staff could not be sent now, or return "" if it could."""
    links = conversation.agent.links.filter(kind=conversation.channel)
    link = links.first() if conversation.channel in CHANNELS else None
    return _why_too_late(conversation, link, by_staff=True) if link else ""


def can_send_for_free(conversation: Conversation) -> bool:
    """Whether a further message would reach a customer now, with no charge to the shop."""
    channel = CHANNELS.get(conversation.channel)
    links = conversation.agent.links.filter(kind=conversation.channel, enabled=True)
    link = links.first() if channel and channel.is_free else None
    return bool(link and not _why_too_late(conversation, link, by_staff=False))


def due(link: Link) -> list[tuple[int, str]]:
    """List each conversation's oldest unsent reply, by delivery id and conversation name, if it is due."""
    waiting = Delivery.objects.filter(
        state=State.WAITING, turn__conversation__agent=link.agent_id, turn__conversation__channel=link.kind
    )
    oldest = waiting.order_by("turn__conversation", "turn").distinct("turn__conversation").values("pk")
    ready = Delivery.objects.filter(pk__in=oldest, due_at__lte=timezone.now()).order_by("turn")
    return list(ready.values_list("pk", "turn__conversation__name"))


@transaction.atomic
def begin(delivery_id: int, link: Link, lease: UUID) -> Attempt | None:
    """Record that the next part is about to be sent.

    Returns None if it no longer waits, its reply window has closed or the lease is lost.
    """
    delivery = locked(pk=delivery_id, state=State.WAITING).first()
    if not (delivery and Link.objects.filter(pk=link.pk, lease=lease, enabled=True).exists()):
        return None
    turn, number, parts = delivery.turn, delivery.parts_sent, parts_of(delivery)
    if number >= len(parts):  # The order was paid before its QR code was sent.
        record_sent(delivery, number, "", is_last=True)
        return None
    if closed := _why_too_late(turn.conversation, link, by_staff=turn.kind == Turn.Kind.STAFF):
        record_failure(delivery, SendError(closed, is_final=True, is_in_doubt=True))
        return None
    is_late = bool(_why_too_late(turn.conversation, link, by_staff=False))
    part = replace(parts[number], answers=_message_replied_to(turn), is_late=is_late)
    attempt = Attempt(delivery.pk, number, part, number + 1 == len(parts), delivery.in_doubt_since)
    delivery.in_doubt_since = delivery.in_doubt_since or timezone.now()
    delivery.save()
    return attempt


@transaction.atomic
def succeed(attempt: Attempt, message_id: str) -> None:
    if (
        delivery := locked(pk=attempt.delivery_id, parts_sent=attempt.number)
        .exclude(state=State.FAILED)
        .first()
    ):
        record_sent(delivery, attempt.number, message_id, is_last=attempt.is_last)


@transaction.atomic
def fail(delivery_id: int, error: SendError) -> None:
    """Record a failed try, and schedule the next one or give up."""
    if delivery := locked(pk=delivery_id, state=State.WAITING).first():
        record_failure(delivery, error)


def record_sent(delivery: Delivery, number: int, message_id: str, *, is_last: bool) -> None:
    """Store the id of a locked delivery's part, and go on to the next if it was the one being sent."""
    had_failed = delivery.state == State.FAILED
    delivery.message_ids[number : number + 1] = [message_id]
    if number == delivery.parts_sent:
        delivery.parts_sent += 1
        delivery.in_doubt_since, delivery.failures, delivery.error = None, 0, ""
        delivery.state, delivery.due_at = State.SENT if is_last else State.WAITING, timezone.now()
        delivery.sent_at = timezone.now() if is_last else None
    _save(delivery)
    if had_failed:
        _publish_change(delivery.turn.conversation)


def record_failure(delivery: Delivery, error: SendError) -> None:
    if error.is_final or delivery.failures >= len(RETRY_DELAYS):
        delivery.state = State.FAILED
    else:
        wait = max(RETRY_DELAYS[delivery.failures], min(error.retry_after, MAX_UNTRIED))
        delivery.due_at = timezone.now() + wait
    if not error.is_in_doubt:
        delivery.in_doubt_since = None
    delivery.failures, delivery.error = delivery.failures + 1, str(error)
    _save(delivery)


def fail_undeliverable() -> None:
    """Fail the replies whose channel is off or was disconnected for an hour, so that staff see them."""
    link = Link.objects.filter(
        agent=OuterRef("turn__conversation__agent"),
        kind=OuterRef("turn__conversation__channel"),
        enabled=True,
    )
    waiting = Delivery.objects.filter(state=State.WAITING).annotate(is_linked=Exists(link))
    for each in waiting.filter(Q(is_linked=False) | Q(due_at__lt=timezone.now() - MAX_UNTRIED)):
        why = N_(
            "The channel was not connected for an hour. See the agent’s Channels tab."
            if each.is_linked
            else "The channel is switched off or removed. See the agent’s Channels tab."
        )
        fail(each.pk, SendError(why, is_final=True, is_in_doubt=True))


@transaction.atomic
def retry(actor: Actor, conversation: Conversation) -> None:
    """Queue a conversation's failed replies again, each from the part at which it stopped."""
    if _failed(conversation).update(state=State.WAITING, failures=0, error="", due_at=timezone.now()):
        shop, subject = conversation.agent.shop, f"conversation:{conversation.pk}"
        announce(shop, actor, "reply.retry", subject, N_("had a conversation’s unsent replies tried again"))
        _publish_change(conversation)


@transaction.atomic
def dismiss(conversation: Conversation) -> None:
    """Clear a conversation's problem from the Overview. Its replies stay marked as unsent."""
    problems.resolve(conversation.agent.shop, _problem_key(conversation))


def forget(conversation: Conversation, turns: QuerySet[Turn]) -> None:
    """Delete the deliveries of erased turns, so that they are never sent."""
    if Delivery.objects.filter(turn__in=turns).delete()[0]:
        _publish_change(conversation)


def locked(**conditions: object) -> QuerySet[Delivery]:
    related = ("turn__reply__receipt__parameters", "turn__conversation__agent__shop")
    return Delivery.objects.filter(**conditions).select_related(*related).select_for_update(of=["self"])


def parts_of(delivery: Delivery) -> list[Part]:
    return CHANNELS[delivery.turn.conversation.channel].parts(delivery.turn)


def _why_too_late(conversation: Conversation, link: Link, *, by_staff: bool) -> str:
    window, wrote_at = CHANNELS[link.kind].window(link, by_staff=by_staff), conversation.customer_wrote_at
    if window is None or (wrote_at and timezone.now() < wrote_at + window):
        return ""
    label, hours = conversation.channel_label, window // timedelta(hours=1)
    if window.days > 2:
        return N_(
            f"{label} allows a reply only within {window.days} days of the customer’s last message. "
            "This can be sent once they write again."
        )
    return N_(
        f"{label} allows a reply only within {hours} hours of the customer’s last message. "
        "This can be sent once they write again."
    )


def _failed(conversation: Conversation) -> QuerySet[Delivery]:
    return Delivery.objects.filter(turn__conversation=conversation, state=State.FAILED)


def _message_replied_to(turn: Turn) -> str:
    """Return the id of the group message that a reply should quote, so that the group sees whom it is for."""
    if not turn.conversation.is_group:
        return ""
    written = turn.conversation.turns.filter(kind=Turn.Kind.MESSAGE, pk__lte=turn.pk).order_by("pk")
    return written.values_list("external_id", flat=True).last() or ""


def _save(delivery: Delivery) -> None:
    delivery.save()
    conversation = delivery.turn.conversation
    agent = conversation.agent
    if delivery.state == State.FAILED:
        title = N_(f"A reply of {agent.name} did not reach {conversation.channel_label}")
        page = reverse("conversation", args=[agent.shop.slug, conversation.pk])
        problems.report(agent.shop, _problem_key(conversation), title, delivery.error, page)
    live.publish(agent.shop_id, conversation.topic)


def _publish_change(conversation: Conversation) -> None:
    if not _failed(conversation).exists():
        dismiss(conversation)
    live.publish(conversation.agent.shop_id, conversation.topic, "conversations")


def _problem_key(conversation: Conversation) -> str:
    return f"conversation-{conversation.pk}-unsent"
