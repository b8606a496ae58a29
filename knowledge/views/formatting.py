"""Formats records, and the differences between them, for the tables of the knowledge pages."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from django.contrib.humanize.templatetags.humanize import intcomma
from django.db.models import Q
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from console.pagination import page_of
from knowledge.layouts.entries import Entry, Variant
from knowledge.models import Change, Record, Version
from knowledge.money import money, resolve_currency

SHOWN_DIFFERENCES = 4
LEAD_IN = 30
FILTERS = {
    "added": Q(before=None),
    "changed": Q(before__isnull=False, after__isnull=False),
    "removed": Q(after=None),
}


@dataclass(frozen=True)
class Difference:
    name: str
    before: str
    after: str


@dataclass(frozen=True)
class ChangeRow:
    tone: str
    word: str
    record: Record
    summary: str
    differences: list[Difference]
    more: int
    drops_edit: bool


def format_price(variant: Variant) -> str:
    """Write a variant's price as it was understood, which is what an order is charged."""
    return "" if variant.price is None else money(variant.price, variant.currency)


def variants_today(entry: Entry, shops_currency: str) -> list[Variant]:
    return [
        replace(variant.on(timezone.localdate()), currency=resolve_currency(variant.currency, shops_currency))
        for variant in entry.variants
    ]


def summarize(entry: Entry, shops_currency: str = "") -> str:
    """Describe an entry in one line: its answer, or its price, variants and stock."""
    if not (variants := variants_today(entry, shops_currency)):
        return entry.answer or " · ".join(cell for cell in entry.fields.values() if cell != entry.title)
    priced = sorted((v for v in variants if v.price is not None), key=lambda v: v.price or 0)
    span = " – ".join(dict.fromkeys(map(format_price, priced[:1] + priced[-1:])))
    typed = variants[0].price_text
    unpriced = (
        _("Price “%(price)s”, so it cannot be ordered") if typed else _("No price, so it cannot be ordered")
    )
    parts = [(_("Price %(price)s") if span else unpriced) % {"price": span or typed}]
    if len(variants) > 1:
        parts.append(_("%(count)s variants") % {"count": len(variants)})
    if all(variant.stock is not None for variant in variants):
        stock = sum({each.stock_pool or each.key: each.stock or 0 for each in variants}.values())
        parts.append(_("%(count)s in stock") % {"count": intcomma(stock)} if stock else _("out of stock"))
    return " · ".join(parts)


def changes_context(request: HttpRequest, version: Version) -> dict[str, Any]:
    """Return the context of `knowledge/changes.html`. Removals were written first, and so lead."""
    show = request.GET.get("show", "")
    changes = version.changes.filter(FILTERS.get(show, Q())).prefetch_related("before", "after")
    page = page_of(request, changes.order_by("pk"))
    filters = [(name, count) for name in FILTERS if (count := getattr(version, name))]
    currency = version.source.shop.currency or version.report.new_currency
    rows = [_change_row(change, currency) for change in page]
    return {"page": page, "changes": rows, "filters": filters, "show": show if show in FILTERS else ""}


def differences(before: Entry, after: Entry) -> list[Difference]:
    old, new = dict(_compared_values(before)), dict(_compared_values(after))
    found: dict[tuple[str, str, str], Difference] = {}
    for name in {**new, **old}:
        if (was := old.get(name, "")) != (now := new.get(name, "")):
            # A lone variant repeats its row's cells under other names.
            repeat = name[0] if len(after.variants) > 1 else ""
            difference = Difference(" ".join(name).strip(), *_trim_common_start(was, now))
            found.setdefault((repeat, was, now), difference)
    return list(found.values())


def _change_row(change: Change, currency: str) -> ChangeRow:
    before, after = change.before, change.after
    record = after or before
    assert record
    tone, word = (
        ("warn", _("Changed"))
        if before and after
        else ("good", _("Added"))
        if after
        else ("bad", _("Removed"))
    )
    found = differences(before.entry, after.entry) if before and after else []
    more = max(len(found) - SHOWN_DIFFERENCES, 0)
    drops_edit = bool(before and before.edited and not (after and after.edited))
    summary = summarize(record.entry, currency)
    return ChangeRow(tone, word, record, summary, found[:SHOWN_DIFFERENCES], more, drops_edit)


def _compared_values(entry: Entry) -> Iterator[tuple[tuple[str, str], str]]:
    yield from ((("", name), cell) for name, cell in entry.fields.items())
    if place := entry.place:
        yield ("", _("Heading")), entry.title
        yield ("", _("Text")), entry.answer
        yield ("", _("Page")), str(place.page or place.url)
    for variant in entry.variants:
        stock = "" if variant.stock is None else str(variant.stock)
        facts = {_("Price"): variant.price_text, _("Stock"): stock, "SKU": variant.sku, **variant.details}
        label = variant.label and f"{variant.label}:"
        yield from (((label, name), fact) for name, fact in facts.items())


def _trim_common_start(was: str, now: str) -> tuple[str, str]:
    """Shorten two long texts that begin alike, to start just before they differ."""
    same = next((at for at, (a, b) in enumerate(zip(was, now + "\0", strict=False)) if a != b), len(was))
    start = was.rfind(" ", 0, same - LEAD_IN) + 1 if now and same > 2 * LEAD_IN else 0
    return (f"…{was[start:]}", f"…{now[start:]}") if start else (was, now)
