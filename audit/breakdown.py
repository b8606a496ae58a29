"""Sums a search's matches by day, risk, outcome and tool, as bars to draw."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from urllib.parse import urlencode

from django.utils.dateformat import format as format_date

from audit.descriptions import OUTCOMES
from audit.search import Search, Tally

MAX_COUNTED = 5_000  # Counting every match would take the longer, the more a shop has done.
MAX_COLUMNS, MAX_TOOLS = 31, 6
RISKS = {
    "low": ("plain", "Low"),
    "medium": ("open", "Medium"),
    "high": ("warn", "High"),
    "critical": ("bad", "Critical"),
}


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    size: int
    """Out of 100, which is its chart's longest."""
    query: str
    """The search, narrowed to it."""
    tone: str = "open"


@dataclass(frozen=True)
class Breakdown:
    counted: int
    is_whole: bool
    """Otherwise it covers only the newest matches."""
    first: date
    last: date
    days: list[Bar]
    days_a_bar: int
    charts: dict[str, list[Bar]]
    """By title."""


def breakdown_of(search: Search, given: Mapping[str, str]) -> Breakdown | None:
    """`given` are the filters in the search's address."""
    tallies = search.tallies(MAX_COUNTED + 1)
    if not tallies:
        return None
    counted = sum(each.receipts for each in tallies)
    if counted > MAX_COUNTED:  # The one more only showed that there are more.
        tallies = search.tallies(MAX_COUNTED)
    tools = _bars(tallies, "tool", {}, given)
    charts = {
        "By risk": _bars(tallies, "risk", RISKS, given),
        "By outcome": _bars(tallies, "outcome", OUTCOMES, given),
        f"By tool: the first {MAX_TOOLS} of {len(tools)}" if tools[MAX_TOOLS:] else "By tool": tools[
            :MAX_TOOLS
        ],
    }
    first, last = min(each.day for each in tallies), max(each.day for each in tallies)
    days, width = _days(tallies, first, last, given)
    return Breakdown(min(counted, MAX_COUNTED), counted <= MAX_COUNTED, first, last, days, width, charts)


def _bars(
    tallies: Sequence[Tally], name: str, known: Mapping[str, tuple[str, str]], given: Mapping[str, str]
) -> list[Bar]:
    """In the order of `known`, and otherwise the longest first."""
    counts: Counter[str] = Counter()
    for each in tallies:
        counts[getattr(each.kind, name)] += each.receipts
    others = sorted(counts.keys() - known.keys(), key=lambda value: (-counts[value], value))
    looks = {**known, **{value: ("open", value) for value in others}}
    return [
        Bar(label, counts[value], _size(counts[value], counts), urlencode({**given, name: value}), tone)
        for value, (tone, label) in looks.items()
        if counts[value]
    ]


def _days(
    tallies: Sequence[Tally], first: date, last: date, given: Mapping[str, str]
) -> tuple[list[Bar], int]:
    width = math.ceil(((last - first).days + 1) / MAX_COLUMNS)
    counts: Counter[int] = Counter()
    for each in tallies:
        counts[(each.day - first).days // width] += each.receipts
    bars = []
    for column in range(max(counts) + 1):
        since = first + timedelta(column * width)
        until = min(since + timedelta(width - 1), last)
        label = " – ".join(format_date(day, "j M Y") for day in sorted({since, until}))
        query = urlencode({**given, "since": since, "until": until})
        bars.append(Bar(label, counts[column], _size(counts[column], counts), query))
    return bars, width


def _size(count: int, among: Counter[str] | Counter[int]) -> int:
    return math.ceil(100 * count / max(among.values()))
