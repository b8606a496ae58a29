"""Finds the product that a customer's message is about, from its words or from the chat before it."""

from collections.abc import Iterator

from agents.base.language import language_of
from agents.llm.router.languages import lexicon_of
from agents.models import Turn
from knowledge.search import products_named

EARLIER_TURNS = 3
READ_CHARACTERS = 500


def product_under_discussion(turn: Turn, *, is_follow_up: bool = False) -> str:
    """Name the product, or "" if there is none or several. Earlier turns count if the message refers back."""
    is_follow_up = is_follow_up or bool(lexicon_of(language_of([turn.text])).refers_back.search(turn.text))
    shop = turn.conversation.agent.shop
    for text in (turn.text, *(_earlier_texts(turn) if is_follow_up else ())):
        if named := products_named(shop, text[:READ_CHARACTERS]):
            return named[0] if len(named) == 1 else ""
    return ""


def _earlier_texts(turn: Turn) -> Iterator[str]:
    earlier = turn.conversation.turns.filter(pk__lt=turn.pk, reply__isnull=False).order_by("-pk")
    for each in earlier.select_related("message", "reply__receipt__parameters")[:EARLIER_TURNS]:
        yield from (each.text, each.reply.text)
