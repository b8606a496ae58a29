"""Matches what a service reports about sent messages to the parts of replies. The conversation is locked."""

from collections.abc import Iterator

from agents.base.outgoing import Part, SendError
from agents.models import Conversation, Delivery
from agents.runtime import deliveries

MAX_RECENT = 20


def confirm(conversation: Conversation, message_id: str, key: str, text: str) -> bool:
    """Return whether an echo is of one of our messages, and count that as sent if it was not yet.

    An echo can come before the answer to its send, or in place of it, and is then known by its key or text.
    """
    # They are locked first, or the send's answer could be stored between the two looks, and both would miss.
    recent = [*deliveries.locked(turn__conversation=conversation).order_by("-turn")[:MAX_RECENT]]
    if Delivery.objects.filter(turn__conversation=conversation, message_ids__contains=[message_id]).exists():
        return True
    for delivery, number, part, count in _without_id(recent):
        if key == part.key if key else text.strip() == part.text.strip():
            deliveries.record_sent(delivery, number, message_id, is_last=number + 1 == count)
            return True
    return False


def report_undelivered(conversation: Conversation, message_id: str, key: str, reason: str) -> None:
    """Mark a reply as unsent from the message that the service failed to deliver, unless that was a card."""
    confirm(conversation, message_id, key or message_id, "")
    for delivery in deliveries.locked(turn__conversation=conversation, message_ids__contains=[message_id]):
        number = delivery.message_ids.index(message_id)
        if any(part.text for part in deliveries.parts_of(delivery)[number : number + 1]):
            delivery.parts_sent, delivery.message_ids = number, delivery.message_ids[:number]
            delivery.sent_at = None
            deliveries.record_failure(delivery, SendError(reason, is_final=True))


def _without_id(recent: list[Delivery]) -> Iterator[tuple[Delivery, int, Part, int]]:
    """Yield the recent parts that were tried and have no message id, with their number and reply's length."""
    for delivery in recent:
        is_tried = delivery.state != Delivery.State.SENT and (delivery.in_doubt_since or delivery.failures)
        ids = [*delivery.message_ids, *[""] * bool(is_tried)]
        if "" in ids:
            parts = deliveries.parts_of(delivery)
            for number, (part, known) in enumerate(zip(parts, ids, strict=False)):
                if not known:
                    yield delivery, number, part, len(parts)
