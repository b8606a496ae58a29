"""Matches a customer's words against the products that searches returned."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from re import Pattern

from agents.base.names import Token, Tokens, has_word, normalize_code, occurrences, tokens
from agents.llm.router.text import blank, tidy, without
from agents.store.reports import Found
from agents.store.variants import fit
from knowledge.layouts.entries import Kind

MAX_LABEL = 40


@dataclass(frozen=True)
class Subject:
    """A product under discussion, and what has been said of its options."""

    product: Found
    said: dict[str, str] = field(default_factory=dict)
    sku: str = ""

    @property
    def variant(self) -> str:
        return " ".join(self.said.values())


@dataclass(frozen=True)
class Mention:
    """Where a text has a product's whole name or SKU."""

    product: Found
    start: int
    end: int
    sku: str = ""


@dataclass(frozen=True)
class Match:
    """How well a text describes one product."""

    subject: Subject
    is_whole: bool
    """Whether the text has the product's whole name, or its SKU."""
    name: str
    """The words of the text that are part of the product's name."""
    rest: str
    unexplained: tuple[Token, ...]
    """The words that are neither in its name nor among its options."""

    @property
    def rank(self) -> tuple[bool, bool, int]:
        return not self.unexplained, self.is_whole, len(tokens(self.name))


def products_in(found: Iterable[Found]) -> list[Found]:
    """Return one product for each name, choosing the one with the most variants."""
    products: dict[str, Found] = {}
    for each in found:
        known = products.get(each.title)
        if each.kind is Kind.PRODUCT and (not known or len(each.variants) > len(known.variants)):
            products[each.title] = each
    return list(products.values())


def mentions(text: str, products: Iterable[Found]) -> list[Mention]:
    """Return the whole names and SKUs in the text, in order. Of two that overlap, the longer counts."""
    words, candidates = tokens(text), []
    for product in products:
        skus = [each.sku for each in product.variants]
        skus = [sku for sku in skus if len(sku) > (4 if normalize_code(sku).isdigit() else 1)]
        names = {product.title: "", product.title.removeprefix("The "): ""}
        for name, sku in ({sku: sku for sku in skus} | names).items():
            for place in occurrences(tokens(name), words):
                candidates.append(Mention(product, words[place[0]].start, words[place[-1]].end, sku))
    kept: list[Mention] = []
    for each in sorted(candidates, key=lambda each: (each.start - each.end, bool(each.sku))):
        if all(each.end <= other.start or other.end <= each.start for other in kept):
            kept.append(each)
    return sorted(kept, key=lambda each: each.start)


def match(text: str, product: Found, padding: Pattern[str]) -> Match:
    named = max(mentions(text, [product]), key=lambda each: each.end - each.start, default=None)
    spans = [(named.start, named.end)] if named else _parts_of_name(text, product.title, padding)
    rest = text
    for span in spans:
        rest = blank(rest, *span)
    # An option may be spelled like padding, as "One Size" is, so the words are first tried unchanged.
    if fit(product.options, tokens(rest)).unexplained:
        rest = without(rest, padding)
    labels = labels_of(product)
    for word in fit(product.options, tokens(rest)).unexplained if spans else ():
        if has_word(labels, word) and not word.plain.isdigit():
            rest = blank(rest, word.start, word.end)
    options = fit(product.options, tokens(rest))
    said = {name: " ".join(rest[run[0].start : run[-1].end].split()) for name, run in options.said.items()}
    name = " ".join(text[start:end] for start, end in spans)
    subject = Subject(product, said, named.sku if named else "")
    return Match(subject, bool(named), name, tidy(rest), options.unexplained)


def labels_of(product: Found) -> Tokens:
    """Return the words of a product's name, and of short cells such as its category and brand."""
    cells = [cell for cell in product.fields.values() if len(cell) <= MAX_LABEL and "," not in cell]
    return tokens(" ".join([product.title, *cells]))


def _parts_of_name(text: str, name: str, padding: Pattern[str]) -> list[tuple[int, int]]:
    """Return where the text has words of the name.

    A padding word counts only beside its neighbour in the name, as in "Mekong One" and "túi tote".
    """
    title, meaningful = tokens(name), {word.start for word in tokens(without(text, padding))}
    parts = {word for word in tokens(text) if word.start in meaningful and has_word(title, word)}
    for pair in pairwise(tokens(text)):
        if parts.intersection(pair) and pair[1].start - pair[0].end < 2 and any(occurrences(pair, title)):
            parts.update(pair)
    return sorted((word.start, word.end) for word in parts)


def best_matches(text: str, products: Sequence[Found], padding: Pattern[str]) -> list[Match]:
    """Return the products that account for the text best, with all that tie."""
    matches = [each for product in products if (each := match(text, product, padding)).name]
    best = max((each.rank for each in matches), default=None)
    return [each for each in matches if each.rank == best]


def follow_up(text: str, subject: Subject, padding: Pattern[str]) -> Subject | None:
    """Return the subject with the options that the text gives ("and in L?"). None if it says more."""
    options = subject.product.options
    if all(fit(options, tokens(each)).unexplained for each in (text, without(text, padding))):
        return None
    said = match(f"{subject.product.title} {text}", subject.product, padding).subject.said
    return Subject(subject.product, subject.said | said, "" if said else subject.sku)
