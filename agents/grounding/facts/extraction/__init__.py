"""Finds the figures in a text of any language. Each rule's matches are hidden from the rules after it."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache
from itertools import pairwise

from agents.grounding.facts.extraction import identifiers, numbers, times
from agents.grounding.facts.extraction.rules import Hit, Rule
from agents.grounding.facts.figures import HOUR, Figure, Kind
from agents.grounding.facts.vocabulary import pattern
from agents.grounding.parsing import normalize

HIDDEN = "\0"
_PLAIN_PUNCTUATION = str.maketrans("İ–—−〜٫٬،؟、\0", "I---~.,,?, ")


def plain_text(text: str) -> str:
    """Return the text with ASCII digits and punctuation, as `figures_in` needs it."""
    text = re.sub(r"，(?!\d{3}(?!\d))", ", ", text)  # A Chinese comma may stand between two numbers.
    text = normalize(text.replace("№", " #")).translate(_PLAIN_PUNCTUATION)
    return re.sub(r"[^\D0-9]", lambda digit: str(unicodedata.decimal(digit[0])), text)


@lru_cache(maxsize=4096)
def figures_in(text: str) -> tuple[Figure, ...]:
    """Return the figures of a plain text, in order."""
    figures: list[Figure] = []
    rest = text.lower()
    for rule in _rules():
        if rule.needs_digit and not re.search(r"\d", rest):
            continue
        found = [figure for match in rule.compiled.finditer(rest) if (figure := rule.read(Hit(match, text)))]
        rest = hide(rest, found)
        figures += found
    figures.sort(key=lambda each: each.start)
    for at, (first, last) in enumerate(pairwise(figures.copy())):
        between = text[first.end : last.start].lower()
        if first.kind is Kind.NUMBER and first.text[0].isdigit():
            figures[at] = _start_of_range(first, between, last) or figures[at]
        elif (first.kind, last.kind) == (Kind.DATE, Kind.NUMBER) and between in (
            "-",
            " to ",
        ):  # "April 10-13"
            keys = frozenset(key[:-2] + last.text.zfill(2) for key in first.keys)
            figures[at + 1] = Figure(Kind.DATE, last.text, last.start, last.end, keys=keys)
    return tuple(figures)


def hide(text: str, figures: Iterable[Figure]) -> str:
    """Blank out the figures, and keep every other character in its place."""
    parts, at = [], 0
    for each in figures:
        parts += [text[at : each.start], HIDDEN * (each.end - each.start)]
        at = each.end
    return "".join(parts) + text[at:]


def _start_of_range(first: Figure, between: str, last: Figure) -> Figure | None:
    """Give the first number of a range, such as "2-3 days", the unit of the last."""
    unit = re.sub(r"^[\d.,:]+", "", last.text)
    is_dash = between in ("-", "~")
    is_worded = last.kind is not Kind.AMOUNT and re.fullmatch(rf" ?(?:[-~]|{pattern('range')}) ?", between)
    if last.kind is Kind.NUMBER or unit == last.text or not (is_dash or is_worded):
        return None
    joined = figures_in(first.text + (unit or ":00"))
    if len(joined) != 1 or (whole := joined[0]).kind is not last.kind:
        return None
    if whole.kind is Kind.TIME:  # In "9-5pm", the 9 is in the morning.
        whole = replace(whole, numbers=whole.numbers | {each % (12 * HOUR) for each in whole.numbers})
    alternative = whole.alternative or (None if is_dash else first)
    return replace(whole, start=first.start, end=first.end, alternative=alternative)


@cache
def _rules() -> list[Rule]:
    """Return the rules, from the most particular form to the most general."""
    return [
        identifiers.link_rule(),
        *times.date_rules(),
        identifiers.phone_rule(),
        times.numeric_date_rule(),
        *identifiers.code_rules(),
        times.weekday_rule(),
        numbers.percent_rule(),
        numbers.amount_rule(),
        times.clock_rule(),
        times.day_rule(),
        times.period_rule(),
        *numbers.bare_number_rules(),
    ]
