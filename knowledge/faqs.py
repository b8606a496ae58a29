"""Adds and edits single answers. Each edit is a version of its source, so it can be undone."""

from uuid import uuid4

from django.db import transaction
from django.db.models import QuerySet

from console.changes import Actor
from console.errors import Refusal
from console.models import Shop
from console.text import N_
from knowledge import questions
from knowledge.layouts.entries import Entry, Kind
from knowledge.layouts.findings import quoted
from knowledge.layouts.sheet import body_of
from knowledge.models import Change, Record, Source, Version
from knowledge.pipeline import drafts, publishing
from knowledge.search import products_named
from knowledge.search.index import index_records
from knowledge.search.products import PRODUCT_FIELD, WRITTEN_KEY, product_of
from knowledge.sources import WRITTEN

SOURCE_NAME = "Answers written here"
STALE = N_("This answer was changed or removed after you opened it. Look it over, and try again.")


@transaction.atomic
def add(actor: Actor, shop: Shop, question: str, answer: str, product: str | None = None) -> Record:
    """Add an answer, in place of any that was written here to that question on that product.

    It is given only for `product`, which by default is the one that the question names in full.
    """
    product = _product_in(shop, question) if product is None else product
    drafts.lock_sources(shop)
    source = shop.sources.filter(kind=WRITTEN.name).first()
    source = (source or drafts.new_source(shop, SOURCE_NAME, WRITTEN.name)).locked()
    questions.dismiss(shop, question, product=product)
    questions.dismiss(shop, question, product="")
    if same := answer_to(source.records.all(), question, product):
        return edit(actor, same, question, answer)
    entry = Entry(
        key=f"{WRITTEN_KEY}{uuid4().hex[:12]}",
        kind=Kind.FAQ,
        title=question,
        fields={"Question": question, "Answer": answer} | ({PRODUCT_FIELD: product} if product else {}),
        body=body_of(question, [answer, product]),
        answer=answer,
    )
    record = Record.of(source, entry)
    _publish_change(actor, source, None, record, "add", N_(f"added an answer to {quoted(question)}"))
    return record


@transaction.atomic
def edit(actor: Actor, record: Record, question: str, answer: str) -> Record:
    """Replace an answer's text, and return its new record. Raises Refusal if it has changed meanwhile."""
    source = _lock_if_live(record)
    if (question, answer) == (record.title, record.entry.answer):
        return record
    edited = Record.of(source, _rewritten(record.entry, question, answer))
    edited.digest, edited.edited = record.digest, source.kind != WRITTEN.name
    note = N_(f"edited the answer to {quoted(question)}")
    if record.kind == Kind.PASSAGE:
        note = N_(f"edited the passage {quoted(question)}")
    _publish_change(actor, source, record, edited, "edit", note)
    return edited


@transaction.atomic
def delete(actor: Actor, record: Record) -> None:
    source = _lock_if_live(record)
    if source.kind != WRITTEN.name:
        raise Refusal(f"This answer comes from {source.name}. Delete its row there.")
    _publish_change(
        actor, source, record, None, "delete", N_(f"deleted the answer to {quoted(record.title)}")
    )


def answer_to(records: QuerySet[Record], question: str, product: str) -> Record | None:
    same = records.filter(live=True, kind=Kind.FAQ, title__iexact=question)
    return next((record for record in same if product_of(record) == product), None)


def _product_in(shop: Shop, question: str) -> str:
    """Return the one product that a question names in full. One word, as "Delta", may be chance."""
    named = products_named(shop, question)
    whole = [name for name in named if " " in name and name.casefold() in question.casefold()]
    return whole[0] if len(whole) == 1 else ""


def _lock_if_live(record: Record) -> Source:
    source = record.source.locked()
    if not Record.objects.filter(pk=record.pk, live=True).exists():
        raise Refusal(STALE)
    return source


def _rewritten(old: Entry, question: str, answer: str) -> Entry:
    """Return an entry with a new question and answer, and no part of the old. Other columns stay."""
    if old.kind is Kind.PASSAGE:
        return old.model_copy(update={"answer": answer, "body": answer})
    parts = {old.answer, *old.answer.split("\n\n")}
    question_columns = [name for name, cell in old.fields.items() if " ".join(cell.split()) == old.title]
    answer_columns = [
        name
        for name, cell in old.fields.items()
        if name not in question_columns[:1] and parts.issuperset(cell.split("\n\n"))
    ]
    others = {
        name: cell for name, cell in old.fields.items() if name not in question_columns + answer_columns
    }
    fields = {[*question_columns, "Question"][0]: question, [*answer_columns, "Answer"][0]: answer}
    old_lines = set(body_of(old.title, parts).splitlines())
    rest = [line for line in old.body.splitlines() if line not in old_lines]
    body = body_of(question, [answer, *rest])
    changes = {"title": question, "answer": answer, "fields": fields | others, "body": body}
    return old.model_copy(update=changes)


def _publish_change(
    actor: Actor, source: Source, before: Record | None, after: Record | None, verb: str, summary: str
) -> None:
    """Publish a version of the source that adds, replaces or removes one record."""
    current = source.versions.current() or Version(source=source)
    version = current.successor(actor, summary)
    version.added, version.removed = int(before is None), int(after is None)
    version.changed = 1 - version.added - version.removed
    version.size = current.size + version.added - version.removed
    version.save()
    if after:
        after.save()
        index_records([after])
    Change.objects.create(version=version, before=before, after=after)
    publishing.apply(source, version)
    source.announce(actor, f"faq.{verb}", summary, version=version.number)
