"""Keeps the replies that a shop's staff insert by name."""

from django.db import transaction

from agents.models import SavedReply
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Shop
from console.text import N_

MAX_REPLIES = 200
MAX_TEXT = 2000


@transaction.atomic
def save(actor: Actor, reply: SavedReply) -> None:
    """Add a reply, or store the changes to one."""
    shop = Shop.objects.select_for_update(no_key=True).get(pk=reply.shop_id)
    others = shop.saved_replies.exclude(pk=reply.pk)
    if others.filter(name=reply.name).exists():
        raise Refusal("Another saved reply has this name. Choose a different one.")
    if others.count() >= MAX_REPLIES:
        raise Refusal(f"A shop can keep {MAX_REPLIES} saved replies. Delete one first.")
    reply.save()
    announce(shop, actor, "saved_reply.save", f"saved_reply:{reply.pk}", N_(f"wrote saved reply {reply.pk}"))


@transaction.atomic
def delete(actor: Actor, reply: SavedReply) -> None:
    summary = N_(f"deleted saved reply {reply.pk}")
    announce(reply.shop, actor, "saved_reply.delete", f"saved_reply:{reply.pk}", summary)
    reply.delete()
