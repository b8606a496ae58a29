"""Searches a shop's receipts, with work that does not grow with how many it has.

An index holds each `Kind` of receipt in order of time. A search picks the kinds that its filters allow, and
PostgreSQL merges their newest ends, so it never reads a receipt only to skip it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from django.db import connection

from audit.indexing import Kind
from audit.models import Receipt
from console.models import Shop
from console.text import unaccented

# These match unaccented text. A number is an order's if it stands alone, or follows a word for "order".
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
        (SELECT kind FROM audit_receipt WHERE {condition} ORDER BY kind LIMIT 1)
        UNION ALL
        SELECT (SELECT kind FROM audit_receipt WHERE {condition} AND kind > kinds.kind ORDER BY kind LIMIT 1)
        FROM kinds WHERE kind IS NOT NULL
    )
    SELECT kind FROM kinds WHERE kind IS NOT NULL
"""
# A subject has few receipts. Left to itself, the planner would look for them among all, newest first.
BY_SUBJECT = """
    WITH about AS MATERIALIZED (SELECT id, at, kind, shop_slug, principal FROM audit_receipt WHERE {})
"""


@dataclass(frozen=True)
class Filters:
    """What a search asks for. A receipt has to match every filter that is set."""

    text: str = ""
    """An order number, a receipt's id, a tool, or a subject such as `policy:shop:2`."""
    principal: str = ""
    agent: str = ""
    tool: str = ""
    risk: str = ""
    outcome: str = ""
    since: date | None = None
    until: date | None = None
    """Both `since` and `until` are included, in the shop's time zone."""

    def allow(self, kind: Kind) -> bool:
        return all(getattr(self, name) in ("", value) for name, value in kind._asdict().items())


class DailyCount(NamedTuple):
    day: date
    kind: Kind
    receipts: int


@dataclass(frozen=True)
class Search:
    shop: Shop
    filters: Filters

    @cached_property
    def kinds(self) -> list[Kind]:
        """Every kind of receipt that the shop has, whatever the filters."""
        return _kinds("shop_slug = %s", [self.shop.slug])

    def newest(self, limit: int, before: Receipt | None = None) -> list[Receipt]:
        """Return the newest matches, or the newest that are older than `before`."""
        return self._receipts(limit, before, "DESC")

    def following(self, limit: int, after: Receipt) -> list[Receipt]:
        """Return the matches that come just after a receipt, oldest first."""
        return self._receipts(limit, after, "ASC")

    def daily_counts(self, limit: int) -> list[DailyCount]:
        """Count the newest `limit` matches by day and kind."""
        matches, values = self._match_sql(limit, None, "DESC")
        counts = f"SELECT (at AT TIME ZONE %s)::date, kind, count(*) FROM ({matches}) newest GROUP BY 1, 2"
        rows = _rows(counts, [self.shop.time_zone, *values])
        return [DailyCount(day, Kind.read(kind), count) for day, kind, count in rows]

    def _receipts(self, limit: int, start: Receipt | None, direction: str) -> list[Receipt]:
        ids = [row[0] for row in _rows(*self._match_sql(limit, start, direction))]
        found = Receipt.objects.select_related("chain", "parameters", "response").in_bulk(ids)
        return [found[pk] for pk in ids if found[pk].chain.shop_id == self.shop.pk]

    def _match_sql(self, limit: int, start: Receipt | None, direction: str) -> tuple[str, list[Any]]:
        where, values = self._where_sql(start, direction)
        order = f"ORDER BY at {direction}, id {direction} LIMIT {limit:d}"
        kinds = [str(kind) for kind in self._allowed_kinds]
        if kinds and (about := self._subject_condition):
            among = f"SELECT id, at, kind FROM about WHERE {where} AND kind = ANY(%s) {order}"
            return BY_SUBJECT.format(about[0]) + among, [about[1], *values, kinds]
        select = f"SELECT id, at, kind FROM audit_receipt WHERE {where}"
        if not kinds:
            return f"{select} AND false", values
        if len(kinds) == len(self.kinds) and not self.filters.principal:
            return f"{select} {order}", values
        merged = " UNION ALL ".join([f"({select} AND kind = %s {order})"] * len(kinds))
        return f"{merged} {order}" if kinds[1:] else merged, [v for kind in kinds for v in (*values, kind)]

    def _where_sql(self, start: Receipt | None, direction: str) -> tuple[str, list[Any]]:
        filters = self.filters
        terms: dict[str, list[Any]] = {"shop_slug = %s": [self.shop.slug]}
        if filters.principal:
            terms["principal = %s"] = [filters.principal]
        if start:
            terms[f"(at, id) {'<' if direction == 'DESC' else '>'} (%s, %s)"] = [start.at, start.pk]
        if filters.since:
            terms["at >= %s"] = [self.shop.start_of(filters.since)]
        if filters.until:
            terms["at < %s"] = [self.shop.start_of(filters.until + timedelta(days=1))]
        return " AND ".join(terms), [value for values in terms.values() for value in values]

    @cached_property
    def _allowed_kinds(self) -> list[Kind]:
        kinds = self.kinds
        if principal := self.filters.principal:
            kinds = _kinds("shop_slug = %s AND principal = %s", [self.shop.slug, principal])
        return [kind for kind in kinds if self.filters.allow(kind) and self._typed_tool in ("", kind.tool)]

    @cached_property
    def _typed_tool(self) -> str:
        """The search text if it is the name of a tool, or else an empty string."""
        text = self.filters.text.lower()
        return text if any(kind.tool == text for kind in self.kinds) else ""

    @property
    def _subject_condition(self) -> tuple[str, Any] | None:
        """The SQL condition and its value for search text that is a receipt's id or a subject."""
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
    """Return the receipts that match the text, newest first. A chain's id finds that chain's last ones."""
    if chain := shop.chains.filter(name=text).first():
        return [*chain.receipts.select_related("parameters", "response").order_by("-sequence")[:limit]]
    return Search(shop, Filters(text)).newest(limit)


def _kinds(condition: str, values: list[str]) -> list[Kind]:
    return [Kind.read(kind) for (kind,) in _rows(KINDS.format(condition=condition), values * 2)]


def _rows(sql: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return [*cursor.fetchall()]
