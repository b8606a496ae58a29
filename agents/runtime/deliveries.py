"""Tracks the replies that have to be sent to a channel: in order within a conversation, each part once."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Protocol
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from agents.base.proposals import Wording
from agents.models import Conversation, Delivery, Link, Reply, Turn
from console import live, problems
from console.changes import Actor, announce

State = Delivery.State

RETRY_DELAYS = [timedelta(seconds=each) for each in (2, 10, 30, 120, 600)]  # After each failure but the last.
MAX_UNTRIED = timedelta(hours=1)


@dataclass(frozen=True)
class Part:
    """One message of a reply, which may be too long for the channel's limit."""

    place: str  # The conversation's name.
    text: str
    key: str  # The same whenever this part is sent again.
    answers: str = ""  # In a group, the id of the member's message.


class SendError(Exception):
    """A channel did not take a message. With `is_final`, trying again cannot help."""

    def __init__(self, reason: str, *, is_final: bool = False) -> None:
        super().__init__(reason)
        self.is_final = is_final


class SendingChannel(Protocol):
    """A channel to which replies have to be sent. Others, such as the web chat, read them from the outbox."""

    def split(self, text: str) -> list[str]:
        """Cut a reply into messages that the channel accepts."""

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
        Delivery.objects.create(turn=reply.turn)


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

    Returns None if it no longer waits or the lease is lost.
    """
    delivery = _locked(delivery_id).filter(state=State.WAITING).first()
    if not (delivery and Link.objects.filter(pk=link.pk, lease=lease, enabled=True).exists()):
        return None
    turn, number = delivery.turn, delivery.parts_sent
    texts = CHANNELS[link.kind].split(turn.reply.text)
    part = Part(turn.conversation.name, texts[number], f"{turn.uid} {number}", _message_replied_to(turn))
    attempt = Attempt(delivery.pk, number, part, number + 1 == len(texts), delivery.in_doubt_since)
    delivery.in_doubt_since = delivery.in_doubt_since or timezone.now()
    delivery.save()
    return attempt


@transaction.atomic
def succeed(attempt: Attempt) -> None:
    if delivery := _locked(attempt.delivery_id).filter(parts_sent=attempt.number).first():
        delivery.parts_sent += 1
        delivery.in_doubt_since, delivery.failures, delivery.error = None, 0, ""
        if attempt.is_last:
            delivery.state, delivery.sent_at = State.SENT, timezone.now()
        _save(delivery)


@transaction.atomic
def fail(delivery_id: int, error: SendError) -> None:
    """Record a failed try, and schedule the next one or give up."""
    if delivery := _locked(delivery_id).filter(state=State.WAITING).first():
        if error.is_final or delivery.failures == len(RETRY_DELAYS):
            delivery.state = State.FAILED
        else:
            delivery.due_at = timezone.now() + RETRY_DELAYS[delivery.failures]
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
        why = "was not connected for an hour" if each.is_linked else "is switched off or removed"
        fail(each.pk, SendError(f"The channel {why}. See the agent’s Channels tab.", is_final=True))


@transaction.atomic
def retry(actor: Actor, conversation: Conversation) -> None:
    """Queue a conversation's failed replies again, each from the part at which it stopped."""
    if _failed(conversation).update(state=State.WAITING, failures=0, error="", due_at=timezone.now()):
        shop, subject = conversation.agent.shop, f"conversation:{conversation.pk}"
        announce(shop, actor, "reply.retry", subject, "had a conversation’s unsent replies tried again")
        _publish_change(conversation)


@transaction.atomic
def dismiss(conversation: Conversation) -> None:
    """Clear a conversation's problem from the Overview. Its replies stay marked as unsent."""
    problems.resolve(conversation.agent.shop, _problem_key(conversation))


def forget(conversation: Conversation, turns: QuerySet[Turn]) -> None:
    """Delete the deliveries of erased turns, so that they are never sent."""
    if Delivery.objects.filter(turn__in=turns).delete()[0]:
        _publish_change(conversation)


def _locked(delivery_id: int) -> QuerySet[Delivery]:
    related = ("turn__reply__receipt__parameters", "turn__conversation__agent__shop")
    return Delivery.objects.filter(pk=delivery_id).select_related(*related).select_for_update(of=["self"])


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
        title = f"A reply of {agent.name} did not reach {conversation.get_channel_display()}"
        page = reverse("conversation", args=[agent.shop.slug, conversation.pk])
        problems.report(agent.shop, _problem_key(conversation), title, delivery.error, page)
    live.publish(agent.shop_id, conversation.topic)


def _publish_change(conversation: Conversation) -> None:
    if not _failed(conversation).exists():
        dismiss(conversation)
    live.publish(conversation.agent.shop_id, conversation.topic, "conversations")


def _problem_key(conversation: Conversation) -> str:
    return f"conversation-{conversation.pk}-unsent"
