"""Searches the shop's knowledge, and returns only the hits that are good enough to answer from."""

from django.db.models import QuerySet
from pydantic import AliasChoices, BaseModel, Field

from agents.base.names import occurrences, tokens
from agents.base.results import Citation, Result
from agents.models import Turn
from agents.store.listing import ROOM, browse_products, count_matches, describe_record, findings
from agents.store.reports import Findings
from agents.store.requests import Text
from agents.store.stock import Stock
from agents.tools.base import Context, Tool
from agents.tools.current_product import product_under_discussion
from console.prepared import Prepared
from console.text import N_
from knowledge.models import Record, Source
from knowledge.questions import record_unanswered
from knowledge.search import MAX_QUERY_LENGTH, search
from knowledge.search.products import product_of
from knowledge.search.terms import parse_query
from knowledge.search.words import words


class Question(BaseModel, frozen=True):
    query: Text = Field(
        min_length=1,
        max_length=MAX_QUERY_LENGTH,
        description="One question, in the customer's words. If nothing is found, try the shop's language.",
        validation_alias=AliasChoices("query", "question", "q"),
    )


class SearchKnowledge(Tool[Question]):
    name = "search_knowledge"
    label = "Search knowledge"
    description = (
        "Search the shop's policies and FAQ, such as shipping, returns, payment and opening hours. Use it "
        "before answering a question about the shop, with one call for each question. Products, prices and "
        "stock are the job of search_products; if you lack that tool, this one finds them too."
    )
    arguments = Question
    changes = False
    for_customers = True

    def run(self, context: Context, arguments: Question) -> Result:
        shop, query = context.shop, arguments.query
        listed, total = browse_products(shop, query)
        good = listed or _good_records(context, query)
        if not good:
            # A customer's message is noted when its turn ends. A program's own call has only its query.
            is_own_call = not context.request or context.turn.kind == Turn.Kind.CALL
            if is_own_call and not context.principal.is_staff:  # Merchants read that list.
                with context.fenced():
                    record_unanswered(shop, query)
            summary = N_("Nothing in the shop's knowledge answers this. Say that you do not know.")
            return Result.succeeded(summary, data=Findings(results=()).data())
        room = dict(zip(_named_first(good, query), ROOM, strict=False))
        records = [record for record in good if record in room]
        stock = Stock(records)
        results = [describe_record(shop, each, stock, query, room[each]) for each in records]
        sources = {source.pk: source.name for source in _sources(shop.pk)}
        more = (total or len(good)) - len(records)
        taken = count_matches(len(records), more, is_exact=bool(listed))
        return Result.succeeded(
            N_(f"Searched the knowledge, and took {taken}."),
            data=findings(results, good, more).data(),
            citations=tuple(
                Citation(
                    record=record.pk,
                    title=found.title,
                    source=sources.get(record.source_id, ""),
                    place=found.place,
                )
                for record, found in zip(records, results, strict=True)
            ),
        )


def _good_records(context: Context, query: str) -> list[Record]:
    """Return the good hits, after any answer that was written for the product that the chat is about."""
    results = search(context.shop, query)
    implied = [hit.record for hit in results.hits if hit.needs_product and _is_in_view(context, hit.record)]
    return implied + [hit.record for hit in results.good]


def _is_in_view(context: Context, answer: Record) -> bool:
    if not (message := context.request):
        return False
    known = {word.stem for word in words(f"{answer.title}\n{answer.body}")}
    names_nothing_else = all(word.stem in known for word in parse_query(message).topic)
    return product_under_discussion(context.turn, is_follow_up=names_nothing_else) == product_of(answer)


@Prepared
def _sources(shop_id: int) -> QuerySet[Source]:
    return Source.objects.filter(shop=shop_id).only("name")


def _named_first(records: list[Record], query: str) -> list[Record]:
    """Put first the records that the query names in full, since they need the most room."""
    asked = tokens(query)
    return sorted(records, key=lambda record: -len(next(occurrences(tokens(record.title), asked), ())))


TOOL = SearchKnowledge()
