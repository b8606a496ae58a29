"""Builds and runs the SQL that selects a shop's variants from their listings."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Self

from django.db import connection
from django.utils import timezone

from agents.store.search.query import ProductQuery, Sort
from console.models import Shop
from knowledge.search.kinds import ACCESSORY, Place, any_term, head_nouns, name_words, sought_under, stems_of
from knowledge.search.language import is_filler, language_of
from knowledge.search.terms import WHOLE_CODE, term_id
from knowledge.search.words import Word, words

MAX_WORDS = 12
"""A longer query is a sentence, which is left to the knowledge search."""

_TOP_VARIANTS = 500
_LINKS = ("for", "with", "in", "cho")
_ABOUT_THE_SEARCH = re.compile(
    "cheap(?:est)?|dearest|expensive|most|size|colou?r|products?|items?|rẻ|nhất|màu"
)
# Adding '{}' unpacks the ranges once rather than for each row.
_LIVE = """(
    SELECT *, CASE WHEN sale_starts > %(today)s OR sale_ends < %(today)s THEN price ELSE sale_price END AS now
    FROM knowledge_listing
    WHERE record_id <@ (SELECT live + '{}' FROM knowledge_corpus WHERE shop_id = %(shop)s)
) listing"""


class Closeness(IntEnum):
    """How closely a product fits some words. Only the closest that a shop has are considered."""

    CODE = 0
    KIND = 1
    """It is the kind of thing asked for, and has the other words somewhere."""
    NAMED = 2
    """Its name, category, brand or options have all the words."""
    ACCESSORY = 3
    """They do, but it only goes with the thing asked for."""
    MENTIONED = 4


@dataclass(frozen=True)
class Words:
    """A query as SQL conditions. They hold only hashes of its words, so nothing typed reaches the SQL."""

    records: str
    """Selects the records that the keyword index has for the words, which spares reading the others."""
    found: str
    closeness: str
    rank: str

    @classmethod
    def of(cls, query: str) -> Self:
        typed = name_words(query)
        language = language_of(typed)
        kept = [
            word
            for word in typed
            if not (is_filler(word, language) or _ABOUT_THE_SEARCH.fullmatch(word.typed))
        ]
        kept = kept or typed
        codes = [query, *(each for each in query.split()[:MAX_WORDS] if len(each) > 3 and not each.isalpha())]
        coded = _indexed_under(WHOLE_CODE + "".join(word.plain for word in words(code)) for code in codes)
        by_code = f"record_id IN ({coded})"
        if not 0 < len(kept) <= MAX_WORDS:
            return cls(coded, "true", str(Closeness.CODE), "title_length")
        phrase = " ".join(w.typed for w in typed[typed.index(kept[0]) :] if w in kept or w.typed in _LINKS)
        is_kind = _has(term for word in head_nouns(phrase) for term in sought_under(word, Place.KIND))
        names_kind = _has(term for word in kept for term in sought_under(word, Place.KIND))
        named = [_has(sought_under(word, Place.TITLE, Place.CATEGORY, Place.DETAIL)) for word in kept]
        # A word may be in the description, unless it is another variant's option or has other accents.
        anywhere = " AND ".join(
            f"({a} OR NOT {_has([any_term(w)])})" for a, w in zip(named, kept, strict=True)
        )
        closeness = f"""CASE WHEN {by_code} THEN {Closeness.CODE} WHEN {is_kind} THEN {Closeness.KIND}
            WHEN NOT ({" AND ".join(named)}) THEN {Closeness.MENTIONED}
            WHEN {_has([ACCESSORY])} AND NOT {names_kind} THEN {Closeness.ACCESSORY}
            ELSE {Closeness.NAMED} END"""
        in_title = " + ".join(f"({_has(sought_under(word, Place.TITLE))})::int" for word in kept)
        records = f"{_indexed_with(kept)} UNION {coded}"
        return cls(records, f"({anywhere} OR {by_code})", closeness, f"title_length - 1000 * ({in_title})")


@dataclass(frozen=True)
class Selection:
    """Some of a shop's live variants, narrowed a step at a time."""

    shop: Shop
    conditions: tuple[str, ...] = ()
    values: dict[str, Any] = field(default_factory=dict)
    rank: str = "record_id"
    """What orders them."""
    records: str = ""
    """A subquery for the only records to read."""

    def where(self, condition: str, **values: object) -> Self:
        return replace(self, conditions=(*self.conditions, condition), values=self.values | values)

    def in_category(self, category: str) -> Self:
        found = [word for word in name_words(category) if word.typed not in ("and", "và")][:MAX_WORDS]
        if not found:
            return self.where("false")
        has_all = " AND ".join(_has(sought_under(word, Place.CATEGORY)) for word in found)
        return self._from(_indexed_with(found)).where(has_all)

    def of_kind(self, nouns: Sequence[Word]) -> Self:
        records = _indexed_under(stem for word in nouns for stem in stems_of(word))
        return self._from(records).where(
            _has(term for word in nouns for term in sought_under(word, Place.KIND))
        )

    def among(self, records: Sequence[int]) -> Self:
        """Keep these records' variants, ranked in this order."""
        kept = self._from("SELECT unnest(%(among)s::int8[])", among=[*records])
        return replace(kept, rank="array_position(%(among)s::int8[], record_id)")

    def closest_to(self, words: Words) -> tuple[Self, Closeness] | None:
        """Keep the variants that fit the words most closely. None if no variant has them."""
        found = self._from(words.records).where(words.found)
        [(best,)] = found._rows(f"min({words.closeness})")
        if best is None:
            return None
        return replace(found.where(f"{words.closeness} = {best}"), rank=words.rank), Closeness(best)

    def in_stock(self, changed: Sequence[int]) -> Self:
        """Keep what is in stock, given the listings whose stock is no longer as their file says."""
        return self.where("is_stocked <> (id = ANY(%(changed)s::int8[]))", changed=[*changed])

    def priced_in(self, currencies: Sequence[str]) -> Self:
        return self.where("now IS NOT NULL AND currency = ANY(%(currencies)s)", currencies=[*currencies])

    def within(self, wanted: ProductQuery) -> Self:
        low = self.where("now >= %(low)s", low=wanted.min_price) if wanted.min_price else self
        return low.where("now <= %(high)s", high=wanted.max_price) if wanted.max_price else low

    def sorted_by(self, sort: Sort) -> Self:
        return replace(self, rank={Sort.CHEAPEST: "now", Sort.DEAREST: "-now"}.get(sort, self.rank))

    def nearest_to(self, wanted: ProductQuery) -> Self:
        limits = self.values | {"from": wanted.min_price, "to": wanted.max_price}
        distance = "greatest(%(from)s::numeric - now, now - %(to)s::numeric, 0)"
        return replace(self, values=limits, rank=distance)

    def exists(self) -> bool:
        return bool(self._rows("1", "LIMIT 1"))

    def currencies(self) -> dict[str, int]:
        """Count the prices by the currency that they state."""
        return dict(self.where("now IS NOT NULL")._rows("currency, count(*)", "GROUP BY 1"))

    def categories(self, most: int) -> list[str]:
        """Return the commonest categories."""
        found = self.where("category <> ''")._rows(
            "category", f"GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {most}"
        )
        return [category for (category,) in found]

    def count(self) -> int:
        """Count the products."""
        return int(self._rows("count(DISTINCT record_id)")[0][0])

    def first(self, most: int) -> list[int]:
        """Return the ids of the first products, each placed by its first variant."""
        found: dict[int, None] = {}
        while len(found) < most:  # Reading the top variants is much quicker than grouping them all.
            rest = self.where("record_id <> ALL(%(seen)s::int8[])", seen=[*found])
            rows = rest._rows(f"record_id, {self.rank}", f"ORDER BY 2, 1 LIMIT {_TOP_VARIANTS}")
            found |= dict.fromkeys(row[0] for row in rows)
            if len(rows) < _TOP_VARIANTS:
                break
        return [*found][:most]

    def variant_keys(self, records: Sequence[int]) -> dict[int, list[str]]:
        """Return the selected variants of some products, in order."""
        chosen = self._from("SELECT unnest(%(chosen)s::int8[])", chosen=[*records])
        keys = f"array_agg(variant_key ORDER BY {self.rank}, position)"
        return dict(chosen._rows(f"record_id, {keys}", "GROUP BY 1"))

    def _from(self, records: str, **values: object) -> Self:
        """Read only the records that a subquery selects."""
        both = f"({self.records}) INTERSECT ({records})" if self.records else records
        return replace(self, records=both, values=self.values | values)

    def _rows(self, columns: str, ending: str = "") -> list[Any]:
        values = {"shop": self.shop.pk, "today": timezone.localdate(timezone=self.shop.zone), **self.values}
        # The live records are the shop's own. Naming the shop too would tempt the planner to read them all.
        scope = f"record_id = ANY(ARRAY({self.records}))" if self.records else "shop_id = %(shop)s"
        conditions = " AND ".join([scope, *self.conditions])
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {columns} FROM {_LIVE} WHERE {conditions} {ending}", values)
            return list(cursor.fetchall())


def _has(terms: Iterable[int]) -> str:
    return f"terms && '{{{','.join(map(str, terms))}}}'::int8[]"


def _indexed_under(terms: Iterable[str]) -> str:
    """Return a subquery for the records that the keyword index has under any of these terms."""
    ids = ",".join(str(term_id(term)) for term in terms)
    postings = "SELECT record_id FROM knowledge_posting WHERE shop_id = %(shop)s"
    return f"{postings} AND term = ANY('{{{ids}}}'::int8[])"


def _indexed_with(found: Iterable[Word]) -> str:
    return " INTERSECT ".join(_indexed_under(stems_of(word)) for word in found)
