"""Gathers what a reply may rest on: the figures in results and settings, and the records that they belong to."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache

from pydantic import JsonValue

from agents.base.results import NO_EFFECT, CallStatus
from agents.grounding.cases import Case, ChatMessage, Extent, RecordedCall
from agents.grounding.facts import vocabulary
from agents.grounding.facts.figures import Figure, Kind
from agents.grounding.facts.reading import figures_in, prepared
from agents.grounding.facts.statements import Statement, statements_in
from agents.grounding.facts.vocabulary import name_words

MAX_READ = 200_000  # Characters of one result.
MAX_DEPTH = 12
MAX_NAME = 80
MEMORY_TOOLS = ("remember", "search_memory")  # These hold the customer's own words.
_NO_MONEY = re.compile(r"(?:\bid|number|\bno|count|phone|zip|code|sku|year|left out|size|record)$")
_NO_NAME = re.compile(r"status|state|summary|kind|currency|source|message|error|description|text|note")


@dataclass(eq=False)
class Record:
    """One thing in a result, such as a product, a variant or an order: a JSON object, or a line of prose."""

    parent: "Record | None" = None
    names: list[str] = field(default_factory=list)
    prose: str = ""

    @cached_property
    def phrases(self) -> list[frozenset[str]]:
        """The words of each of its names, and of its parent's."""
        own = [words for name in self.names[:20] if (words := name_words(name))]
        return own + (self.parent.phrases[:2] if self.parent else [])

    @cached_property
    def words(self) -> frozenset[str]:
        return name_words(self.prose).union(*self.phrases, self.parent.words if self.parent else ())

    @property
    def title(self) -> str:
        return " ".join(filter(None, [self.parent.title if self.parent else "", *self.names[:1]]))[:MAX_NAME]


@dataclass(frozen=True, eq=False)
class Fact:
    figure: Figure
    record: Record
    field: str
    """The words of its JSON key, if it has one."""
    context: str = ""
    """In prose, the clause around it."""

    def is_about(self, name: str) -> bool:
        return _mentions(name, self.field) or _mentions(name, self.context)


_mentions = lru_cache(maxsize=8192)(vocabulary.has)


class Sources:
    """The facts of one case. `given` come from the shop and its systems, and `customers` from the customer."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.calls = [*(each for each in case.history if isinstance(each, RecordedCall)), *case.calls][::-1]
        self.messages = [each for each in reversed(case.history) if isinstance(each, ChatMessage)]
        self._changing = {tool.name for tool in case.tools if tool.mutates}
        self.is_partial = case.extent is Extent.PARTIAL or any(len(c.result) > MAX_READ for c in self.calls)

    def given(self, *kinds: Kind) -> list[Fact]:
        """Return the facts of some kinds, newest first."""
        return [fact for kind in kinds for fact in self._given.get(kind, ())]

    def customers(self, *kinds: Kind) -> list[Figure]:
        return [each for each in self._customers if each.kind in kinds]

    def fresh(self, kind: Kind, *, changed: bool = False) -> list[Fact]:
        """Return the facts from this turn's calls, or only from those that changed something."""
        calls = (each for each in self.case.calls if not changed or self._took_effect(each))
        return [fact for call in calls for fact in self._facts_of(call) if fact.figure.kind is kind]

    @cached_property
    def settings(self) -> tuple[Fact, ...]:
        return _facts_in(self.case.owner_prompt)

    @cached_property
    def given_text(self) -> str:
        """All that was given, in lower case, with the arguments of calls that worked."""
        calls = [each for each in self.calls if each.name not in MEMORY_TOOLS]
        arguments = (_as_text(each.arguments) for each in calls if each.status not in NO_EFFECT)
        return _plain([self.case.owner_prompt, *(_unescaped(each.result) for each in calls), *arguments])

    @cached_property
    def customers_text(self) -> str:
        return _plain(self._customer_texts)

    @property
    def only_failed(self) -> bool:
        return bool(self.case.calls) and all(each.status is not CallStatus.SUCCEEDED for each in self.calls)

    def _took_effect(self, call: RecordedCall) -> bool:
        return call.name in self._changing and call.status not in NO_EFFECT

    def _facts_of(self, call: RecordedCall) -> tuple[Fact, ...]:
        if call.name in MEMORY_TOOLS:
            return ()
        asked = _facts_in(_as_text(call.arguments)) if call.status not in NO_EFFECT else ()
        found = _facts_in(call.result[:MAX_READ])
        if not self._took_effect(call):  # A search for "$5" sets no price, but one for a day is about that day.
            return (*found, *(each for each in asked if each.figure.kind is Kind.DATE))
        # Where the result gives a field another value than was asked for, the result is right.
        answered = {each.field for each in found} | {each.figure.kind for each in found if each.figure.kind is Kind.TIME}
        return (*found, *(each for each in asked if not answered & {each.field, each.figure.kind}))

    @cached_property
    def _given(self) -> dict[Kind, list[Fact]]:
        facts = [*(fact for call in self.calls for fact in self._facts_of(call)), *self.settings]
        by_kind: dict[Kind, list[Fact]] = {}
        for fact in facts:
            by_kind.setdefault(fact.figure.kind, []).append(fact)
        return by_kind

    @cached_property
    def _customer_texts(self) -> list[str]:
        recalled = (_unescaped(each.result) for each in self.calls if each.name in MEMORY_TOOLS)
        return [self.case.user, *(each.text for each in self.messages if each.by_user), *recalled]

    @cached_property
    def _customers(self) -> list[Figure]:
        found = (figure for text in self._customer_texts for figure in figures_in(prepared(text)))
        return list({(r.kind, r.numbers, r.keys): r for each in found for r in each.readings}.values())


def _as_text(value: JsonValue) -> str:
    return json.dumps(value, ensure_ascii=False)[:MAX_READ]


def _plain(texts: list[str]) -> str:
    return prepared("\n".join(texts).replace("\\n", "\n")).lower()


def _parsed(text: str) -> JsonValue:
    try:
        value: JsonValue = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return value


def _unescaped(result: str) -> str:
    return _as_text(_parsed(result)) if "\\u" in result else result[:MAX_READ]


@lru_cache(maxsize=128)
def _facts_in(text: str) -> tuple[Fact, ...]:
    return tuple(_walk(_parsed(text), "", Record(), 0))


def _walk(value: JsonValue, key: str, record: Record, depth: int) -> Iterator[Fact]:
    """Yield the facts in a value. Each object in a list, or among others of its shape, is a record."""
    if depth > MAX_DEPTH or value is None or isinstance(value, bool):
        return
    if isinstance(value, list):
        for item in value:
            yield from _walk(item, key, Record(record) if isinstance(item, dict | list) else record, depth + 1)
    elif isinstance(value, dict):
        shapes = {tuple(each) if isinstance(each, dict) else None for each in value.values()}
        is_table = len(value) > 1 and len(shapes) == 1 and (None not in shapes or _mentions("stock", key))
        for name, each in value.items():
            words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name[:MAX_NAME]).lower()
            if re.search(r"\d", name):
                yield from _prose_facts(name, key, Record())
            if is_table and None in shapes:
                yield from _walk(each, key, Record(record, [name]), depth + 1)
            else:
                words = f"{key} {words}" if words in ("amount", "value") else words
                yield from _walk(each, words, Record(record, [name]) if is_table else record, depth + 1)
    elif isinstance(value, str) and value[:1] in "{[" and not isinstance(inner := _parsed(value), str):
        yield from _walk(inner, key, record, depth + 1)
    else:
        yield from _prose_facts(f"{value:.4f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value), key, record, is_exact=isinstance(value, float))


def _prose_facts(text: str, key: str, record: Record, *, is_exact: bool = False) -> Iterator[Fact]:
    statements = statements_in(text)
    is_short = len(text) <= MAX_NAME and "\n" not in text
    has_values = any(_is_value(each) for each in statements)
    is_number = len(statements) == 1 and statements[0].figure.text == text.lstrip("-")
    if is_short and key and not has_values and not _NO_NAME.search(key) and (not is_number or statements[0].figure.kind is Kind.CODE or _NO_MONEY.search(key)):
        record.names.insert(0 if re.search("name|title|product$", key) else len(record.names), text)
    has_prices = any(each.figure.kind is Kind.AMOUNT for each in statements)
    lines: dict[int, Record] = {}
    for each in statements:
        if not is_number and each.sentence_start not in lines:
            lines[each.sentence_start] = _line_record(each, record)
        figure = replace(each.figure, numbers=frozenset([abs(float(text))])) if is_exact else each.figure
        fact = Fact(figure, lines.get(each.sentence_start, record), key, "" if is_number else each.near)
        readings = list(figure.readings)
        if figure.kind is Kind.NUMBER and not figure.is_unsure and not each.is_stock:
            readings += _readings_by_key(figure, key, may_be_money=not has_prices or max(figure.numbers) >= 1000)
            if max(figure.numbers) <= 24 and fact.is_about("open"):  # "Open 9-5"
                readings += figures_in(f"{figure.text}:00")
        if figure.kind is Kind.CODE and re.search(r"\bat$|time|date|created", key) and re.fullmatch(r"1\d{9}(?:\d{3})?", text):
            readings += figures_in(f"{datetime.fromtimestamp(int(text[:10]), UTC):%Y-%m-%d %H:%M}")
        elif figure.kind is Kind.CODE and is_number and text.isdigit():
            readings += _readings_by_key(replace(figure, numbers=frozenset([float(text)])), key, may_be_money=True)
        yield from (replace(fact, figure=reading) for reading in readings)


def _is_value(statement: Statement) -> bool:
    return statement.figure.kind not in (Kind.NUMBER, Kind.CODE, Kind.WEEKDAY) or statement.is_stock


def _line_record(first: Statement, parent: Record) -> Record:
    """Make a record of a sentence, named by the words before its first value, or else by its heading."""
    value = next((each for each in first.neighbours if _is_value(each)), None)
    head = first.sentence[: value.figure.start - first.sentence_start] if value else first.sentence
    parts = (each.strip() for each in re.split(r"[/:,|()]| - ", head[:MAX_NAME]))
    names = [each for each in parts if name_words(each) and not any(vocabulary.starts(name, each.lower()) for name in ("stock", "total"))]
    return Record(parent, names, first.sentence)


def _readings_by_key(figure: Figure, key: str, *, may_be_money: bool) -> Iterator[Figure]:
    """Yield what else a bare number may be, by its key: `"warranty_months": 12` is a period."""

    def scaled(kind: Kind, *factors: float) -> Figure:
        return replace(figure, kind=kind, numbers=frozenset(round(n * f, 4) for n in figure.numbers for f in factors))

    units = vocabulary.table("units")
    if unit := next((units[word] for word in key.split() if word in units and word != "min"), None):
        yield scaled(Kind.PERIOD, unit)
    if re.search("percent|pct|rate|discount|tax|vat|off", key):
        yield scaled(Kind.PERCENT, 100 if max(figure.numbers) < 1 else 1)
    is_count = _NO_MONEY.search(key) or _mentions("stock", key) or _mentions("quantity", key)
    is_money = any(_mentions(name, key) for name in ("price", "fee", "total")) or re.search("balance|amount|credit", key)
    if may_be_money and "percent" not in key and (is_money or not (is_count or unit)):
        yield scaled(Kind.AMOUNT, *((0.01,) if re.search("cents|minor", key) else (1, 0.01) if key.endswith("amount") else (1,)))
