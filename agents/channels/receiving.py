"""Stores what a messaging service reports: each event once, however often it is delivered."""

import logging
from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.base.notices import Notice
from agents.channels import consent
from agents.channels.events import Echoed, Event, Pressed, Undelivered, Withdrew, Written
from agents.models import Conversation, ErasureRequest, Link, Principal, SeenEvent, Turn
from agents.runtime import deliveries, echoes, handoffs, inbox, message_search
from console import live
from console.changes import Actor
from console.secrets import digest
from console.text import N_

SEEN_FOR = timedelta(days=8)  # WhatsApp, the most patient, redelivers for seven.
AUTOMATIC_WITHIN = timedelta(seconds=3)  # A reply this quick is the Page's automatic greeting.
APP_KEEPS_FOR = timedelta(hours=12)  # After the owner's last reply from their app, the agent stays away.
HEARD_PRECISION = timedelta(minutes=1)
CLOCK_PRECISION = timedelta(seconds=1)  # Some services round a message's time down.
MAX_ID = 200

log = logging.getLogger(__name__)


def receive(link: Link, events: Iterable[Event]) -> None:
    """Commit each event in its own transaction, oldest first. Once this returns, they may be acknowledged."""
    for event in sorted(events, key=lambda each: each.at):
        if not (0 < len(event.customer) <= MAX_ID and event.customer.isprintable()):
            continue
        with transaction.atomic():
            if not mark_seen(link, event.id):
                continue
            _apply(link, event)
        if isinstance(event, Written):  # After the commit, since others lock a link before a conversation.
            _note_arrival(link)


def mark_seen(link: Link, event_id: str) -> bool:
    """Record an event in the transaction that applies it, and return whether it is new."""
    return SeenEvent.objects.get_or_create(link=link, digest=digest(event_id))[1]


def forget_old_events() -> None:
    SeenEvent.objects.filter(at__lt=timezone.now() - SEEN_FOR).delete()


def handle_of(link: Link, customer: str) -> str:
    return f"{link.kind}:{customer}"


def unnamed(link: Link, customer: str) -> QuerySet[Principal]:
    """Select a customer if their name is not known yet."""
    handle = handle_of(link, customer)
    return Principal.objects.filter(shop=link.agent.shop_id, is_staff=False, handle=handle, label=handle)


def rename(principal: Principal, name: str) -> None:
    """Store a person's new name, unless they have just been erased, and let the Inbox find them by it.

    A transaction has to lock their conversation first, as an erasure does.
    """
    name = _storable(name)[:MAX_ID]
    unerased = Principal.objects.filter(pk=principal.pk, handle=principal.handle)
    if name and name != principal.label and unerased.update(label=name):
        principal.label = name
        message_search.add_name(principal)


def _apply(link: Link, event: Event) -> None:
    if isinstance(event, Written):
        _accept(link, event)
        return
    if isinstance(event, Withdrew):  # Erasing takes longer than a webhook may, so a task does it.
        customers = Principal.objects.filter(shop=link.agent.shop_id, is_staff=False)
        for customer in customers.filter(handle=handle_of(link, event.customer)):
            ErasureRequest.objects.get_or_create(customer=customer)
        return
    theirs = link.agent.conversations.filter(
        channel=link.kind, name=event.customer, principal__handle=handle_of(link, event.customer)
    )
    if not (conversation := theirs.select_for_update(no_key=True, of=["self"]).first()):
        return
    match event:
        case Pressed():
            _open_window(conversation, event)
            consent.press(conversation, event.payload)
        case Echoed():
            if not (echoes.confirm(conversation, event.message_id, event.key, event.text) or event.key):
                _step_back(conversation, event)
        case Undelivered():
            echoes.report_undelivered(conversation, event.message_id, event.key, event.reason)


def _accept(link: Link, message: Written) -> None:
    agent, handle, text = link.agent, handle_of(link, message.customer), _storable(message.text)
    if not (text or message.attachments):
        return
    principal = inbox.principal_of(agent, handle, handle, is_staff=False)
    conversation = inbox.locked_conversation(agent, link.kind, principal, message.customer)
    rename(principal, message.name)
    _open_window(conversation, message)
    _return_from_app(conversation)
    if len(text) > inbox.MAX_TEXT:
        inbox.add_notice(conversation, "(A message was too long.)", Notice.TOO_LONG.message())
        return
    try:
        inbox.accept(
            agent,
            link.kind,
            principal,
            message.customer,
            digest(message.id),  # WhatsApp's ids hold the phone number.
            text,
            attachments=message.attachments,
            written_at=min(message.at, timezone.now()) + CLOCK_PRECISION,
        )
    except inbox.TooManyWaiting:  # Refusing the webhook would have the service cut the whole shop off.
        log.warning("Conversation %s is flooded, so a message was dropped", conversation.pk)


def _open_window(conversation: Conversation, event: Event) -> None:
    at = min(event.at, timezone.now())
    conversation.customer_wrote_at = max(at, conversation.customer_wrote_at or at)
    if conversation.customer_wrote_at == at:
        conversation.customer_message_id = event.id
    conversation.save(update_fields=["customer_wrote_at", "customer_message_id"])


def _note_arrival(link: Link) -> None:
    now = timezone.now()
    stale = Link.objects.filter(Q(heard_at=None) | Q(heard_at__lt=now - HEARD_PRECISION), pk=link.pk)
    if stale.update(heard_at=now):
        live.publish(link.agent.shop_id, "channels")


def _step_back(conversation: Conversation, echo: Echoed) -> None:
    """Leave a conversation to the person who answered from the service's own app, and keep their words."""
    since_customer = echo.at - (conversation.customer_wrote_at or echo.at)
    if echo.is_by_program or abs(since_customer) < AUTOMATIC_WITHIN:
        return
    if handoffs.why_closed_to_staff(conversation):  # Refusing the webhook would have it delivered for days.
        return
    text = _storable(echo.text)[: inbox.MAX_TEXT] or "📎"
    deliveries.skip(handoffs.send_staff_reply(_app(conversation), conversation, text))


def _return_from_app(conversation: Conversation) -> None:
    """Give the agent back a conversation that the owner left, since their app has no way to."""
    if conversation.taken_by == _app(conversation).label:
        recent = conversation.turns.filter(received_at__gt=timezone.now() - APP_KEEPS_FOR)
        if not recent.filter(kind=Turn.Kind.STAFF).exists():
            handoffs.hand_back(_app(conversation), conversation)


def _app(conversation: Conversation) -> Actor:
    return Actor(f"app:{conversation.channel}", N_(f"The shop’s {conversation.channel_label} app"))


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "").strip()
