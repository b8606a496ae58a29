"""The replies that have yet to reach a channel: in order within a conversation, and each part once."""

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

PAUSES = [timedelta(seconds=each) for each in (2, 10, 30, 120, 600)]  # After each failure but the last.
MAX_UNTRIED = timedelta(hours=1)


@dataclass(frozen=True)
class Part:
    place: str  # The conversation's name.
    text: str
    key: str  # The same whenever this part is sent again.
    answers: str = ""  # In a group, the id of the member's message.


class SendError(Exception):
    def __init__(self, reason: str, *, is_final: bool = False) -> None:
        super().__init__(reason)
        self.is_final = is_final


class SendingChannel(Protocol):
    """A channel to which replies have to be sent. Others, such as the web chat, read them from the outbox."""

    def split(self, text: str) -> list[str]:
        """Cut a reply into messages that the channel accepts."""

    def show_command(self, wording: Wording) -> str:
        """Format a shell command so that whoever confirms it sees every character."""


CHANNELS: dict[str, SendingChannel] = {}  # By kind. Filled in `AgentsConfig.ready`.


@dataclass(frozen=True)
class Attempt:
    delivery_id: int
    number: int
    part: Part
    is_last: bool
    in_doubt_since: datetime | None  # When an earlier attempt at this part began.


def state_of(turn: Turn) -> Delivery.State:
    """Whether a turn's reply has reached its person. One that a channel reads by itself counts as sent."""
    if not Reply.objects.filter(turn=turn).exists():
        return State.WAITING
    return State(Delivery.objects.filter(turn=turn).values_list("state", flat=True).first() or State.SENT)


def was_delivered_before(turn: Turn, moment: datetime) -> bool:
    unseen = Delivery.objects.filter(turn=turn).exclude(sent_at__lt=moment)
    return turn.answered_at is not None and turn.answered_at < moment and not unseen.exists()


def queue(reply: Reply) -> None:
    """In the reply's own transaction."""
    conversation = reply.turn.conversation
    if conversation.channel in CHANNELS and not conversation.is_erased and reply.text.strip():
        Delivery.objects.create(turn=reply.turn)


def due(link: Link) -> list[tuple[int, str]]:
    """Each conversation's oldest, with its place, unless that one waits to be tried again."""
    waiting = Delivery.objects.filter(
        state=State.WAITING, turn__conversation__agent=link.agent_id, turn__conversation__channel=link.kind
    )
    oldest = waiting.order_by("turn__conversation", "turn").distinct("turn__conversation").values("pk")
    ready = Delivery.objects.filter(pk__in=oldest, due_at__lte=timezone.now()).order_by("turn")
    return list(ready.values_list("pk", "turn__conversation__name"))


@transaction.atomic
def begin(delivery_id: int, link: Link, lease: UUID) -> Attempt | None:
    """Notes that the next part is about to go. None once it is settled, or the link is another's."""
    delivery = _locked(delivery_id).filter(state=State.WAITING).first()
    if not (delivery and Link.objects.filter(pk=link.pk, lease=lease, enabled=True).exists()):
        return None
    turn, number = delivery.turn, delivery.parts_sent
    texts = CHANNELS[link.kind].split(turn.reply.text)
    part = Part(turn.conversation.name, texts[number], f"{turn.uid} {number}", _answered(turn))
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
    if delivery := _locked(delivery_id).filter(state=State.WAITING).first():
        if error.is_final or delivery.failures == len(PAUSES):
            delivery.state = State.FAILED
        else:
            delivery.due_at = timezone.now() + PAUSES[delivery.failures]
        delivery.failures, delivery.error = delivery.failures + 1, str(error)
        _save(delivery)


def fail_undeliverable() -> None:
    """Nobody would ever try these, and staff should know."""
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
    """All that failed in it, each from the part at which it stopped."""
    if _failed(conversation).update(state=State.WAITING, failures=0, error="", due_at=timezone.now()):
        shop, subject = conversation.agent.shop, f"conversation:{conversation.pk}"
        announce(shop, actor, "reply.retry", subject, "had a conversation’s unsent replies tried again")
        _tell(conversation)


@transaction.atomic
def dismiss(conversation: Conversation) -> None:
    """The replies stay marked as unsent."""
    problems.resolve(conversation.agent.shop, _problem_key(conversation))


def forget(conversation: Conversation, turns: QuerySet[Turn]) -> None:
    """What is erased is not sent."""
    if Delivery.objects.filter(turn__in=turns).delete()[0]:
        _tell(conversation)


def _locked(delivery_id: int) -> QuerySet[Delivery]:
    related = ("turn__reply__receipt__parameters", "turn__conversation__agent__shop")
    return Delivery.objects.filter(pk=delivery_id).select_related(*related).select_for_update(of=["self"])


def _failed(conversation: Conversation) -> QuerySet[Delivery]:
    return Delivery.objects.filter(turn__conversation=conversation, state=State.FAILED)


def _answered(turn: Turn) -> str:
    """A group is shown whom a reply is for, even one that comes unasked."""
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


def _tell(conversation: Conversation) -> None:
    if not _failed(conversation).exists():
        dismiss(conversation)
    live.publish(conversation.agent.shop_id, conversation.topic, "conversations")


def _problem_key(conversation: Conversation) -> str:
    return f"conversation-{conversation.pk}-unsent"
