"""Finds conversations by a customer's name, an order's number, or what a customer or staff wrote."""

from django.contrib.postgres.search import SearchVectorField
from django.db.models import BooleanField, F, Func, QuerySet, Value

from agents.base.search_words import search_words
from agents.models import Conversation, Order, Principal, SearchEntry
from audit.search import order_number
from console.models import Shop

MAX_HITS = 500
MAX_WORDS = 12


class _Matches(Func):
    template, arg_joiner, output_field = "%(expressions)s::tsquery", " @@ ", BooleanField()


class _Joined(Func):
    template, arg_joiner, output_field = "%(expressions)s::tsvector", " || ", SearchVectorField()


def entry_words(conversation: Conversation, text: str) -> str:
    """Return what a `SearchEntry` holds for a text that was written in a conversation."""
    return " ".join(search_words(f"{conversation.principal.label} {text}"))


def add_name(principal: Principal) -> None:
    """Add a person's new name to the entry of their latest message."""
    latest = SearchEntry.objects.filter(conversation__principal=principal).order_by("-pk")[:1]
    name = Value(" ".join(search_words(principal.label)))
    SearchEntry.objects.filter(pk__in=latest).update(words=_Joined(F("words"), name))


def find(conversations: QuerySet[Conversation], shops: QuerySet[Shop], query: str) -> dict[int, int | None]:
    """Return the id of each conversation that matches, with that of its latest matching content, if any.

    Every word has to begin a word of one message. Only the latest `MAX_HITS` such messages count.
    """
    found: dict[int, int | None] = {}
    if number := order_number(query) or order_number(f"order {query}"):
        orders = Order.objects.filter(shop__in=shops, number=number, conversation__in=conversations)
        found |= dict.fromkeys(orders.values_list("conversation", flat=True))
    if words := search_words(query)[:MAX_WORDS]:
        # One Latin letter begins too many words to be worth looking up.
        sought = " & ".join(word if len(word) == 1 and word.isascii() else f"{word}:*" for word in words)
        entries = SearchEntry.objects.filter(
            _Matches(F("words"), Value(sought)), conversation__in=conversations
        )
        found |= dict([*entries.order_by("-pk").values_list("conversation", "pk")[:MAX_HITS]][::-1])
    return found
