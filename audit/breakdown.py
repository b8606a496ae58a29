"""Counts a search's matches by day, risk, outcome and tool, for the charts above the results."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from urllib.parse import urlencode

from django.utils.dateformat import format as format_date
from django.utils.translation import gettext as _

from audit.descriptions import OUTCOMES
from audit.search import DailyCount, Search
from console.text import N_
from console.translation import localize

MAX_COUNTED = 5_000  # Counting every match would get slower as a shop's history grows.
MAX_COLUMNS, MAX_TOOLS = 31, 6
RISKS = {
    N_("low"): ("plain", N_("Low")),
    N_("medium"): ("open", N_("Medium")),
    N_("high"): ("warn", N_("High")),
    N_("critical"): ("bad", N_("Critical")),
}


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    size: int
    """Its length, as a percentage of the chart's longest bar."""
    query: str
    """The query string of the search, narrowed to what this bar counts."""
    tone: str = "open"


@dataclass(frozen=True)
class Breakdown:
    counted: int
    is_complete: bool
    """Whether every match was counted, and not only the newest."""
    first: date
    last: date
    days: list[Bar]
    days_per_bar: int
    charts: dict[str, list[Bar]]
    """Each chart's bars, by its title."""


def breakdown_of(search: Search, params: Mapping[str, str]) -> Breakdown | None:
    """Chart the newest matches, or return None if there are none. `params` are the search's own."""
    daily_counts = search.daily_counts(MAX_COUNTED + 1)
    if not daily_counts:
        return None
    counted = sum(each.receipts for each in daily_counts)
    if counted > MAX_COUNTED:  # The extra match only showed that there are more.
        daily_counts = search.daily_counts(MAX_COUNTED)
    tools = _bars(daily_counts, "tool", {}, params)
    some_tools = _("By tool: the first %(shown)s of %(total)s") % {"shown": MAX_TOOLS, "total": len(tools)}
    tools_title = some_tools if tools[MAX_TOOLS:] else _("By tool")
    charts = {
        _("By risk"): _bars(daily_counts, "risk", RISKS, params),
        _("By outcome"): _bars(daily_counts, "outcome", OUTCOMES, params),
        tools_title: tools[:MAX_TOOLS],
    }
    first, last = min(each.day for each in daily_counts), max(each.day for each in daily_counts)
    days, width = _day_bars(daily_counts, first, last, params)
    return Breakdown(min(counted, MAX_COUNTED), counted <= MAX_COUNTED, first, last, days, width, charts)


def _bars(
    daily_counts: list[DailyCount], name: str, known: Mapping[str, tuple[str, str]], params: Mapping[str, str]
) -> list[Bar]:
    """Return a bar for each value of the field `name`: first those in `known`, then the rest by count."""
    counts: Counter[str] = Counter()
    for each in daily_counts:
        counts[getattr(each.kind, name)] += each.receipts
    others = sorted(counts.keys() - known.keys(), key=lambda value: (-counts[value], value))
    styles = {value: (tone, localize(label)) for value, (tone, label) in known.items()}
    styles |= {value: ("open", value) for value in others}
    return [
        Bar(label, counts[value], _size(counts[value], counts), urlencode({**params, name: value}), tone)
        for value, (tone, label) in styles.items()
        if counts[value]
    ]


def _day_bars(
    daily_counts: list[DailyCount], first: date, last: date, params: Mapping[str, str]
) -> tuple[list[Bar], int]:
    """Return the columns of the chart by day, and how many days each one covers."""
    width = math.ceil(((last - first).days + 1) / MAX_COLUMNS)
    counts: Counter[int] = Counter()
    for each in daily_counts:
        counts[(each.day - first).days // width] += each.receipts
    bars = []
    for column in range(max(counts) + 1):
        since = first + timedelta(column * width)
        until = min(since + timedelta(width - 1), last)
        label = " – ".join(format_date(day, _("j M Y")) for day in sorted({since, until}))
        query = urlencode({**params, "since": since, "until": until})
        bars.append(Bar(label, counts[column], _size(counts[column], counts), query))
    return bars, width


def _size(count: int, among: Counter[str] | Counter[int]) -> int:
    return math.ceil(100 * count / max(among.values()))
