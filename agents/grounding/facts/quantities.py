"""Checks bare numbers where they plainly count goods: in stock, or in an order."""

from agents.grounding.facts import vocabulary
from agents.grounding.facts.belonging import misplaced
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
    if is_in_name or is_given or figure.numbers & {0, *left, *_totals(stock)} or _counts_list(said, reply):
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


def _counts_list(said: Statement, reply: list[Statement]) -> bool:
    """Whether the number counts the things that follow it, as in "2 are available: red and blue"."""
    return ":" in said.after or said.sentence.rstrip().endswith(":")


def _check_ordered(said: Statement, sources: Sources, reply: list[Statement]) -> str | None:
    """Catch a quantity that differs from that of the order which this turn made or looked up."""
    figure, fresh = said.figure, sources.fresh(Kind.NUMBER)
    ordered = [each for each in fresh if each.is_about("quantity") and not each.context and not each.is_about("stock")]
    if not ordered or (figure.is_unsure and figure.numbers & {1}) or figure.text.lower() in ("both", "pair", "đôi", "cặp"):
        return None
    next_words, last_words = name_words(" ".join(said.text[figure.end : said.clause_end].split()[:2])), name_words(said.text[said.clause_start : figure.start][-30:])
    is_counted = vocabulary.starts("counter", said.after) or said.before.endswith(("x", "×", "x ", "× ")) or vocabulary.ends("quantity", said.before)
    if not (is_counted or any(next_words & each.record.words for each in ordered)):
        return None
    if any(figure.text in each.record.words for each in ordered) or vocabulary.has("each", said.near) and figure.numbers & {1}:
        return None
    if owners := [each for each in ordered if each.figure.matches(figure)]:
        is_alone = sum(each.figure.kind is Kind.NUMBER for each in said.neighbours if each.clause_start == said.clause_start) == 1
        return misplaced(said, owners, ordered, reply, "") if is_alone and (next_words | last_words) else None
    counts = {*_totals(ordered), len({each.record for each in ordered} if len(ordered) > 1 else ())}
    earlier = [each for each in sources.given(Kind.NUMBER) if each.figure.matches(figure) and (each.context or each.is_about("quantity"))]
    is_aside = said.is_question or said.says("doubt", "more") or vocabulary.has("denial", said.near)
    if figure.numbers & counts or earlier or is_aside or is_echo(said, sources, reply, ordered) and not said.says("theirs"):
        return None
    right = next((each for each in ordered if (next_words | last_words) & each.record.words), ordered[0])
    return None if sources.is_partial else N_(f"The reply gives a quantity of {figure.text}, but the call has {right.figure.text}.")
