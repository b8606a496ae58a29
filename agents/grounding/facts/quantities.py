"""Checks bare numbers where they plainly count goods: in stock, or in an order."""

import re

from agents.grounding.facts import vocabulary
from agents.grounding.facts.belonging import is_named, misplaced
from agents.grounding.facts.figures import Kind
from agents.grounding.facts.sources import Fact, Sources
from agents.grounding.facts.statements import Statement
from agents.grounding.facts.support import is_echo, unsourced
from agents.grounding.facts.vocabulary import name_words
from console.text import N_


def check_number(said: Statement, sources: Sources, reply: list[Statement]) -> str | None:
    figure = said.figure
    if said.is_stock and not figure.is_unsure:
        return _check_stock(said, sources, reply)
    if not said.is_no_quantity and (wrong := _check_ordered(said, sources, reply)):
        return wrong
    is_report = sources.only_failed and not (figure.is_unsure or said.is_question or said.says("denial", "doubt"))
    if is_report and max(figure.numbers) > 3 and not vocabulary.starts("measure", said.after) and not _is_known(said, sources):
        return unsourced(said, sources, [])
    return None


def _is_known(said: Statement, sources: Sources) -> bool:
    known = [*(each.figure for each in sources.given(Kind.NUMBER)), *sources.customers(Kind.NUMBER)]
    return any(map(said.figure.matches, known))


def _check_stock(said: Statement, sources: Sources, reply: list[Statement]) -> str | None:
    figure, numbers = said.figure, sources.given(Kind.NUMBER)
    stock = [each for each in numbers if each.is_about("stock") or (each.is_about("quantity") and not each.context)]
    owners = [each for each in stock if each.figure.matches(figure)]
    asked = {n for each in sources.customers(Kind.NUMBER) for n in each.numbers}
    levels = {n for each in stock for n in each.figure.numbers}
    if figure.numbers & asked and (not levels or min(figure.numbers) <= max(levels) or said.says("denial")) and not (owners and len(levels) > 1):
        return None  # "Yes, 5 are available."
    if owners:
        return misplaced(said, owners, stock, reply, sources.case.user)
    is_in_name = any(figure.text in each.record.words for each in numbers)
    is_given = any(each.figure.matches(figure) for each in numbers if not stock or each.context)
    left = {level - n for level in levels for n in list(asked)[:6]}
    if is_in_name or is_given or figure.numbers & {0, *left, *_totals(stock)} or _counts_list(said):
        return None
    return unsourced(said, sources, stock)


def _totals(facts: list[Fact]) -> set[float]:
    """Return the sums over the variants of each product, and over those that share a word, such as a colour."""
    sums: dict[object, float] = {}
    for each in facts:
        for word in ("", *each.record.words):
            group = each.record.parent, word
            sums[group] = sums.get(group, 0) + max(each.figure.numbers)
    return set(sums.values())


def _counts_list(said: Statement) -> bool:
    """Whether the number counts the things that follow it, as in "2 are available: red and blue"."""
    return ":" in said.after or said.sentence.rstrip().endswith(":")


def _check_ordered(said: Statement, sources: Sources, reply: list[Statement]) -> str | None:
    """Catch a quantity that differs from that of the order which this turn made or looked up."""
    figure = said.figure
    ordered = [each for each in sources.fresh(Kind.NUMBER) if _is_ordered(each)]
    if not ordered or not _counts_goods(said, ordered):
        return None
    beside = name_words(re.split(r"\d", said.before)[-1] + " " + re.split(r"\d", said.after)[0])
    named = [each for each in ordered if is_named(each.record, beside)]
    owners = [each for each in ordered if each.figure.matches(figure)]
    is_elsewhere = named and not any(beside & (each.record.words - named[0].record.words) for each in owners)
    if owners and not (is_elsewhere and not set(named) & set(owners)):
        return None
    counts = {*_totals(ordered), *([len(ordered)] if len(ordered) > 1 and not named else [])}
    others = [each for each in sources.given(Kind.NUMBER) if each.figure.matches(figure) and not owners]
    is_given = any(each.is_about("quantity") or each.context.strip() for each in others)
    is_aside = said.is_question or said.says("doubt", "more") or vocabulary.has("denial", said.near)
    is_corrected = not owners and said.says("denial", "other") and is_echo(said, sources, reply, ordered)
    if (figure.numbers & counts and not owners) or is_given or is_aside or is_corrected or sources.is_partial:
        return None
    right = (named or ordered)[0].figure.text
    return N_(f"The reply gives a quantity of {figure.text}, but the call has {right}.")


def _is_ordered(fact: Fact) -> bool:
    """Whether it is the quantity of an order's line: a field, or in prose the 2 of "2 x Mug"."""
    if fact.context:
        return bool(re.search(r"(?:^| )[x×] ", fact.context)) and fact.figure.text.isdigit() and not fact.is_about("stock")
    return fact.is_about("quantity") and not fact.is_about("stock")


def _counts_goods(said: Statement, ordered: list[Fact]) -> bool:
    """Whether a number stands before a word such as "pieces" or the name of something ordered."""
    figure = said.figure
    if any(figure.text in each.record.words and not each.context for each in ordered):
        return False
    if (figure.numbers & {1} and (figure.is_unsure or vocabulary.has("each", said.near))) or vocabulary.has("pair", figure.text.lower()):
        return False
    next_words = name_words(" ".join(said.text[figure.end : said.clause_end].split()[:2]))
    is_led = said.before.rstrip().endswith((" x", "×")) or vocabulary.ends("quantity", said.before)
    return is_led or vocabulary.starts("counter", said.after) or any(next_words & each.record.words for each in ordered)
