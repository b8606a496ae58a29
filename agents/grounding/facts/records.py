"""Reads a result or a prompt into facts. Each fact is a figure, with the record that it belongs to."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache

from pydantic import JsonValue

from agents.grounding.facts import vocabulary
from agents.grounding.facts.extraction import figures_in
from agents.grounding.facts.figures import Figure, Kind
from agents.grounding.facts.formats import structure_of
from agents.grounding.facts.statements import Statement, statements_in
from agents.grounding.facts.vocabulary import name_words
from agents.grounding.parsing import json_or_text

MAX_DEPTH = 12
MAX_NAME, MAX_NAMES = 80, 20
LONG_WORD = 7  # Letters. Such a word identifies a thing even if it is a small part of its name.
_LABEL_KEY = re.compile(r"(?:\bid|number|\bno|count|phone|zip|code|sku|year|left out|size|record)$")
_TITLE_KEY = re.compile(r"name|title|product$|^(?:label|model|ten|nom|nama|nombre|nome)$|名")
_NO_NAME_KEY = re.compile(r"status|state|summary|kind|currency|source|message|error|description|text|note")
_MONEY_KEY = re.compile(r"balance|amount|credit")
_PERCENT_KEY = re.compile(r"percent|pct|rate|discount|tax|vat|off")
_TIME_KEY = re.compile(r"\bat$|time|date|created")
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3})?")


@dataclass(eq=False)
class Record:
    """One thing in a result, such as a product, a variant or an order: a JSON object, or a sentence."""

    parent: "Record | None" = None
    names: list[str] = field(default_factory=list)
    sentence: str = ""

    @cached_property
    def words_by_name(self) -> list[frozenset[str]]:
        """The words of each of its names, and of its parent's first two."""
        own = [words for name in self.names[:MAX_NAMES] if (words := name_words(name))]
        return own + (self.parent.words_by_name[:2] if self.parent else [])

    @cached_property
    def words(self) -> frozenset[str]:
        return name_words(self.sentence).union(*self.words_by_name, self.parent.words if self.parent else ())

    @property
    def root(self) -> "Record":
        """The whole result or prompt that it is part of."""
        return self.parent.root if self.parent else self

    @property
    def title(self) -> str:
        return " ".join([self.parent.title if self.parent else "", *self.names[:1]]).strip()[:MAX_NAME]

    def has_in_name(self, words: frozenset[str]) -> bool:
        return any(name & words for name in self.words_by_name)

    def is_named_by(self, words: frozenset[str], besides: frozenset[str] = frozenset()) -> bool:
        """Whether the words hold half of one of its names, with at least one that is not in `besides`."""
        for name in self.words_by_name:
            shared = name & words
            if shared - besides and (len(shared) * 2 >= len(name) or max(map(len, shared)) >= LONG_WORD):
                return True
        return False


@dataclass(frozen=True, eq=False)
class Fact:
    figure: Figure
    record: Record
    key: str
    """The words of its JSON key, if it has one."""
    phrase: str
    """The words around it, if it is in prose."""

    def is_about(self, *word_lists: str) -> bool:
        return any(vocabulary.has(name, self.key) or vocabulary.has(name, self.phrase) for name in word_lists)


def figures_of(items: Iterable[Fact | Statement]) -> list[Figure]:
    return [each.figure for each in items]


@lru_cache(maxsize=128)
def facts_in(text: str) -> tuple[Fact, ...]:
    """Return the facts in a text, which may be JSON."""
    return tuple(_facts_in_value(structure_of(text), "", Record(), 0))


def _facts_in_value(value: JsonValue, key: str, record: Record, depth: int) -> Iterator[Fact]:
    if isinstance(value, str) and value.startswith(("{", "[")):
        value = json_or_text(value)
    if depth > MAX_DEPTH or value is None or isinstance(value, bool):
        return
    if isinstance(value, list):
        for item in value:
            item_record = Record(record) if isinstance(item, dict | list) else record
            yield from _facts_in_value(item, key, item_record, depth + 1)
    elif isinstance(value, dict):
        yield from _facts_in_object(value, key, record, depth + 1)
    elif isinstance(value, float):  # With four places, its point cannot be taken to mark thousands.
        yield from _facts_in_text(re.sub(r"\.?0000$|(?<=\.\d\d)00$", "", f"{value:.4f}"), key, record)
    else:
        yield from _facts_in_text(str(value), key, record)


def _facts_in_object(value: dict[str, JsonValue], key: str, record: Record, depth: int) -> Iterator[Fact]:
    """Yield an object's facts. If its values are all alike, as stock by size is, each key names a record."""
    shapes = {tuple(each) if isinstance(each, dict) else None for each in value.values()}
    is_table = len(value) > 1 and len(shapes) == 1 and (None not in shapes or vocabulary.has("stock", key))
    for name, item in value.items():
        if re.search(r"\d", name):
            yield from _facts_in_text(name, key, Record())
        if is_table:
            yield from _facts_in_value(item, key, Record(record, [name]), depth)
        else:
            words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name[:MAX_NAME]).lower()
            item_key = f"{key} {words}" if words in ("amount", "value") else words
            yield from _facts_in_value(item, item_key, record, depth)


def _facts_in_text(text: str, key: str, record: Record) -> Iterator[Fact]:
    """Yield the facts in a field or in prose. A field that holds a name is added to the record's names."""
    statements = statements_in(text)
    is_lone_figure = [each.figure.text for each in statements] == [text.lstrip("-")]
    if _is_name(text, key, statements):
        record.names.insert(0 if _TITLE_KEY.search(key) else len(record.names), text)
    own_record, lacks_currency = record, not (key or any(each.is_amount for each in statements))
    for statement in statements:
        if not is_lone_figure and statement is statement.neighbours[0]:
            own_record = _sentence_record(statement, record)
        phrase = "" if is_lone_figure else statement.phrase.lower()
        for figure in (*statement.figure.readings, *_implied_figures(statement, key, lacks_currency)):
            yield Fact(figure, own_record, key, phrase)


def _is_name(text: str, key: str, statements: list[Statement]) -> bool:
    if not key or _NO_NAME_KEY.search(key) or len(text) > MAX_NAME or "\n" in text:
        return False
    if re.fullmatch(r"-?[\d.,]{1,7}", text):
        return bool(_LABEL_KEY.search(key))
    if _TITLE_KEY.search(key):
        return not any(each.is_amount for each in statements)
    return not any(map(_is_measured, statements))


def _is_measured(statement: Statement) -> bool:
    """Whether a figure is a price, a date or the like, which cannot be part of a name."""
    return statement.figure.kind not in (Kind.NUMBER, Kind.CODE, Kind.WEEKDAY) or statement.is_stock


def _sentence_record(first: Statement, parent: Record) -> Record:
    """Make a record of a sentence, named by the words before its first price, date or the like."""
    end = next((each.figure.start for each in first.neighbours if _is_measured(each)), first.sentence_end)
    parts = re.split(r"[/:,|()]| - ", first.text[first.sentence_start : end][:MAX_NAME])
    names = [part.strip() for part in parts if name_words(part) and not _is_column_heading(part.lower())]
    return Record(parent, names, first.sentence)


def _is_column_heading(text: str) -> bool:
    return vocabulary.starts("stock", text) or vocabulary.starts("total", text)


def _implied_figures(statement: Statement, key: str, lacks_currency: bool) -> Iterator[Figure]:
    """Yield what else a bare number may be: `"warranty_months": 12` is a period, and "Open 9-5" two times.

    In a text that has no currency at all, any number may be a price.
    """
    figure = statement.figure
    if _TIME_KEY.search(key) and (seconds := _UNIX_TIME.fullmatch(figure.text)):
        yield from figures_in(f"{datetime.fromtimestamp(int(seconds[1]), UTC):%Y-%m-%d %H:%M}")
        return
    if figure.kind is Kind.CODE and figure.text.isdigit():
        figure = replace(figure, numbers=frozenset([float(figure.text)]))
    elif figure.kind is not Kind.NUMBER or figure.is_doubtful or statement.is_stock:
        return
    is_in_range = statement.before.endswith("-") or statement.after.startswith("-")
    if figure.value <= 24 and (is_in_range or vocabulary.has("open", f"{key} {statement.sentence.lower()}")):
        yield from figures_in(f"{figure.value:.0f}:00")
    units = vocabulary.table("units")
    unit = next((units[word] for word in key.split() if word in units and not key.startswith("min ")), None)
    if unit:
        yield _scaled(figure, Kind.PERIOD, unit)
    if _PERCENT_KEY.search(key) or vocabulary.has("percent", key):
        yield _scaled(figure, Kind.PERCENT, 100 if figure.value < 1 else 1)
    is_alone = (
        statement.ends_clause
        or statement.is_amount
        or (lacks_currency and (statement.may_be_quantity or statement.after.startswith("/")))
    )
    if is_alone and _may_hold_money(key, has_unit=key.rpartition(" ")[2] in units):
        yield _scaled(figure, Kind.AMOUNT, *_money_factors(key))


def _may_hold_money(key: str, *, has_unit: bool) -> bool:
    if "percent" in key:
        return False
    if _MONEY_KEY.search(key) or vocabulary.has_any(key, "price", "fee", "total"):
        return True
    is_count = vocabulary.has_any(key, "stock", "quantity")
    return not (is_count or has_unit or _LABEL_KEY.search(key))


def _money_factors(key: str) -> list[float]:
    """Return what a field's number may be multiplied by. Payment systems give an "amount" in cents."""
    if re.search("cents|pence|minor", key):
        return [0.01]
    return [1, 0.01] if key.endswith("amount") else [1]


def _scaled(figure: Figure, kind: Kind, *factors: float) -> Figure:
    numbers = frozenset(round(number * factor, 4) for number in figure.numbers for factor in factors)
    return replace(figure, kind=kind, numbers=numbers)
