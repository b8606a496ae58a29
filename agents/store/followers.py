"""Finds and locks the conversations that get an order's news."""

from agents.models import Conversation, Order, Ownership
from agents.models.conversations import DIRECT_CHANNELS


def lock_followers(order: Order, acting: Conversation | None = None) -> list[Conversation]:
    """Lock and return an order's chat, and the latest private chat of each customer who has proved it theirs.

    `acting` is the conversation whose turn changes the order. It is locked too, and not returned. Call this
    before taking any other lock: all go by id, as in an erasure, so that no two wait for each other.
    """
    proofs = Ownership.objects.filter(
        connection=None, reference=str(order.number), principal__shop=order.shop_id
    ).exclude(principal=order.principal_id)
    theirs = Conversation.objects.filter(principal__in=proofs.values("principal"), is_group=False)
    latest = theirs.exclude(channel__in=DIRECT_CHANNELS).order_by("principal", "-active_at")
    ids = [order.conversation_id, *latest.distinct("principal").values_list("pk", flat=True)]
    involved = Conversation.objects.filter(pk__in=[*ids, acting.pk] if acting else ids)
    return [each for each in involved.order_by("pk").select_for_update(no_key=True) if each != acting]
