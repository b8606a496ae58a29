"""Searches what one person and one agent have said to each other in private."""

from collections.abc import Iterator
from datetime import date, datetime, time
from itertools import islice

from pydantic import BaseModel, Field, JsonValue

from agents.base.results import Result
from agents.models import Turn
from agents.tools.base import Context, Tool
from audit.models import Receipt
from console.text import unaccented

MAX_SEARCHED = 5000
DEFAULT_RESULTS = 8
MAX_RESULTS = 20
EXCERPT = 600


class Search(BaseModel, frozen=True):
    query: str | None = Field(None, max_length=200, description="Words that must all occur")
    day: date | None = Field(None, description="Only this day, as YYYY-MM-DD")
    limit: int | None = Field(None, ge=0, description=f"{DEFAULT_RESULTS} if left out")


class SessionsSearch(Tool[Search]):
    name = "sessions_search"
    label = "Search past conversations"
    description = "Search your earlier conversations with this person, newest first."
    arguments = Search
    changes = False
    is_personal = True

    def run(self, context: Context, arguments: Search) -> Result:
        words = unaccented(arguments.query or "").split()
        most = min(arguments.limit or DEFAULT_RESULTS, MAX_RESULTS)
        found = [*islice(_matching(context, words, arguments.day), most + 1)]
        shown = found[:most]
        exchanges: list[JsonValue] = [
            {
                "at": f"{turn.received_at.astimezone(context.shop.zone):%Y-%m-%d %H:%M}",
                "user": _excerpt(turn.text, words),
                "agent": _excerpt(turn.reply.text, words),
            }
            for turn in shown
        ]
        summary = f"Found {len(shown) or 'no'} earlier {'exchange' if len(shown) == 1 else 'exchanges'}."
        return Result.succeeded(
            summary + " There are more: add a word or a day." * (len(found) > most),
            data={"exchanges": exchanges},
            subjects=_orders_in(shown),
        )


def _matching(context: Context, words: list[str], day: date | None) -> Iterator[Turn]:
    """Yield the turns whose message or sent reply has all the words. Drafts and results are not searched."""
    turns = Turn.objects.filter(
        conversation__agent=context.conversation.agent_id,
        conversation__principal=context.principal,
        conversation__is_group=False,
        kind=Turn.Kind.MESSAGE,
        reply__isnull=False,
    )
    if day:
        bounds = [datetime.combine(day, edge, context.shop.zone) for edge in (time.min, time.max)]
        turns = turns.filter(received_at__range=bounds)
    latest = turns.select_related("message", "conversation", "reply__receipt__parameters").order_by("-pk")
    for turn in latest.defer("reply__receipt__line")[:MAX_SEARCHED].iterator(200):
        said = unaccented(f"{turn.text} {turn.reply.text}")
        if not turn.message.is_erased and all(word in said for word in words):
            yield turn


def _excerpt(text: str, words: list[str]) -> str:
    plain = unaccented(text)
    first = min((plain.find(word) for word in words if word in plain), default=0)
    start = max(0, min(first - EXCERPT // 3, len(text) - EXCERPT))
    return "…" * bool(start) + text[start : start + EXCERPT] + "…" * (start + EXCERPT < len(text))


def _orders_in(turns: list[Turn]) -> tuple[str, ...]:
    """List the orders in those turns' chains, by which erasure finds this copy of a customer's words."""
    chains = {turn.conversation.chain_id for turn in turns}
    named = Receipt.objects.filter(chain__in=chains).order_by().values_list("subjects", flat=True).distinct()
    return tuple(sorted({each for subjects in named for each in subjects if each.startswith("order:")}))


TOOL = SessionsSearch()
