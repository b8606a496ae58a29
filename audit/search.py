"""Finds a shop's receipts, with work that does not grow with how many it has.

An index holds each kind of receipt in order of time. A search picks the kinds that its filters allow, and
PostgreSQL merges their newest ends, so it never reads a receipt only to pass it over.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from django.db import connection

from audit.indexing import Kind
from audit.models import Receipt
from console.models import Shop
from console.text import unaccented

# In lower case and without accents. A number counts alone, or after a word for an order.
LABEL = r"(?:number|num|nbr|no|nr|n|id|code|reference|ref|is|hang|dat|mua|so|ma|la|[\s:#.°=-])*"
NUMBER = r"([0-9]{1,3}(?:[.,][0-9]{3}){1,5}|[0-9]{1,18})"
ORDERS = (
    re.compile(rf"^\W*?{LABEL}{NUMBER}(?:\W+order)?\W*$"),
    re.compile(rf"(?<![\w:-])(?:orders?|ord|oder|don|dh){LABEL}{NUMBER}(?![\w]|[:.,-]\w)"),
)
RECEIPT_ID = re.compile(r"(?:urn:receipt:)?([0-9a-f]{8}-[0-9a-f-]{27})")
# Steps from each kind to the next in the index, where DISTINCT would read every receipt.
KINDS = """
    WITH RECURSIVE kinds(kind) AS (
        (SELECT kind FROM audit_receipt WHERE {whose} ORDER BY kind LIMIT 1)
        UNION ALL
        SELECT (SELECT kind FROM audit_receipt WHERE {whose} AND kind > kinds.kind ORDER BY kind LIMIT 1)
        FROM kinds WHERE kind IS NOT NULL
    )
    SELECT kind FROM kinds WHERE kind IS NOT NULL
"""
# A subject has few receipts. Left to itself, the planner would look for them among all, newest first.
ABOUT = """
    WITH about AS MATERIALIZED (SELECT id, at, kind, shop_slug, principal FROM audit_receipt WHERE {})
"""


@dataclass(frozen=True)
class Filters:
    """A receipt has to meet all that are given."""

    text: str = ""
    """An order number, a receipt's id, a tool, or a subject such as `policy:shop:2`."""
    principal: str = ""
    agent: str = ""
    tool: str = ""
    risk: str = ""
    outcome: str = ""
    since: date | None = None
    until: date | None = None
    """Both days count, in the shop's time zone."""

    def allow(self, kind: Kind) -> bool:
        return all(getattr(self, name) in ("", value) for name, value in kind._asdict().items())


class Tally(NamedTuple):
    day: date
    kind: Kind
    receipts: int


@dataclass(frozen=True)
class Search:
    shop: Shop
    filters: Filters

    @cached_property
    def kinds(self) -> list[Kind]:
        """All that the shop has, whatever the filters."""
        return _kinds("shop_slug = %s", [self.shop.slug])

    def newest(self, limit: int, before: Receipt | None = None) -> list[Receipt]:
        return self._receipts(limit, before, "DESC")

    def following(self, limit: int, after: Receipt) -> list[Receipt]:
        """Oldest first."""
        return self._receipts(limit, after, "ASC")

    def tallies(self, limit: int) -> list[Tally]:
        """Of the newest `limit` matches."""
        matches, values = self._matches(limit, None, "DESC")
        counts = f"SELECT (at AT TIME ZONE %s)::date, kind, count(*) FROM ({matches}) newest GROUP BY 1, 2"
        rows = _rows(counts, [self.shop.time_zone, *values])
        return [Tally(day, Kind.read(kind), count) for day, kind, count in rows]

    def _receipts(self, limit: int, edge: Receipt | None, direction: str) -> list[Receipt]:
        ids = [row[0] for row in _rows(*self._matches(limit, edge, direction))]
        found = Receipt.objects.select_related("chain", "parameters", "response").in_bulk(ids)
        return [found[pk] for pk in ids if found[pk].chain.shop_id == self.shop.pk]

    def _matches(self, limit: int, edge: Receipt | None, direction: str) -> tuple[str, list[Any]]:
        where, values = self._bounds(edge, direction)
        order = f"ORDER BY at {direction}, id {direction} LIMIT {limit:d}"
        kinds = [str(kind) for kind in self._allowed]
        if kinds and (about := self._about):
            among = f"SELECT id, at, kind FROM about WHERE {where} AND kind = ANY(%s) {order}"
            return ABOUT.format(about[0]) + among, [about[1], *values, kinds]
        select = f"SELECT id, at, kind FROM audit_receipt WHERE {where}"
        if not kinds:
            return f"{select} AND false", values
        if len(kinds) == len(self.kinds) and not self.filters.principal:
            return f"{select} {order}", values
        merged = " UNION ALL ".join([f"({select} AND kind = %s {order})"] * len(kinds))
        return f"{merged} {order}" if kinds[1:] else merged, [v for kind in kinds for v in (*values, kind)]

    def _bounds(self, edge: Receipt | None, direction: str) -> tuple[str, list[Any]]:
        filters = self.filters
        terms: dict[str, list[Any]] = {"shop_slug = %s": [self.shop.slug]}
        if filters.principal:
            terms["principal = %s"] = [filters.principal]
        if edge:
            terms[f"(at, id) {'<' if direction == 'DESC' else '>'} (%s, %s)"] = [edge.at, edge.pk]
        if filters.since:
            terms["at >= %s"] = [self._start_of(filters.since)]
        if filters.until:
            terms["at < %s"] = [self._start_of(filters.until + timedelta(days=1))]
        return " AND ".join(terms), [value for values in terms.values() for value in values]

    def _start_of(self, day: date) -> datetime:
        return self.shop.start_of(day)

    @cached_property
    def _allowed(self) -> list[Kind]:
        kinds = self.kinds
        if principal := self.filters.principal:
            kinds = _kinds("shop_slug = %s AND principal = %s", [self.shop.slug, principal])
        return [kind for kind in kinds if self.filters.allow(kind) and self._typed_tool in ("", kind.tool)]

    @cached_property
    def _typed_tool(self) -> str:
        text = self.filters.text.lower()
        return text if any(kind.tool == text for kind in self.kinds) else ""

    @property
    def _about(self) -> tuple[str, Any] | None:
        text = self.filters.text
        if not text or self._typed_tool:
            return None
        if receipt := RECEIPT_ID.fullmatch(text):
            return "urn = %s", f"urn:receipt:{receipt[1]}"
        order = order_number(text)
        return "subjects @> %s::varchar[]", [f"order:{order}" if order else text]


def order_number(text: str) -> int | None:
    """Read an order's number from what someone typed, such as "order no. 1003" or "mã đơn 1003"."""
    plain = unaccented(text)
    found = ORDERS[0].search(plain) or ORDERS[1].search(plain)
    return int(re.sub("[.,]", "", found[1])) if found else None


def find_receipts(shop: Shop, text: str, limit: int) -> list[Receipt]:
    """Newest first. A chain's id finds its last receipts."""
    if chain := shop.chains.filter(name=text).first():
        return [*chain.receipts.select_related("parameters", "response").order_by("-sequence")[:limit]]
    return Search(shop, Filters(text)).newest(limit)


def _kinds(whose: str, values: list[str]) -> list[Kind]:
    return [Kind.read(kind) for (kind,) in _rows(KINDS.format(whose=whose), values * 2)]


def _rows(sql: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return [*cursor.fetchall()]
