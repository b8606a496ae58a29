"""Chooses the language and the forms of address in which Keepword speaks to a customer."""

from django.db.models import QuerySet

from agents.base.catalogues import language_codes
from agents.base.voice import IN_ENGLISH, Voice
from agents.models.conversations import Conversation
from agents.models.turns import Turn
from console.models import Shop
from console.prepared import Prepared

MESSAGES_READ = 30
_NO_LIMIT = 2**62


def shop_voice(shop: Shop) -> Voice:
    """Return a shop's default language and forms of address, or English if its catalogue was removed."""
    is_known = shop.language in language_codes()
    return Voice(shop.language, shop.calls_itself, shop.calls_customer) if is_known else IN_ENGLISH


def voice_of(conversation: Conversation, until: Turn | None = None) -> Voice:
    """Return the voice for the newest message that shows a language, or else the shop's own."""
    messages = _latest_messages(conversation.pk, until.pk if until else _NO_LIMIT)
    return shop_voice(conversation.agent.shop).answering(each.text for each in messages)


@Prepared
def _latest_messages(conversation_id: int, turn_id: int) -> QuerySet[Turn]:
    messages = Turn.objects.filter(conversation=conversation_id, pk__lte=turn_id, kind=Turn.Kind.MESSAGE)
    return messages.select_related("message").order_by("-id")[:MESSAGES_READ]
