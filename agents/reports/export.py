"""Lays a report out as a table, with a row for each period, day, agent and channel."""

from collections.abc import Iterator

from agents.models import Agent
from agents.reports import figures, totals
from agents.reports.figures import Figure, Unit, Value
from agents.reports.scope import Scope
from console.downloads import Cell

SUFFIXES = {Unit.SECONDS: "_seconds", Unit.COST: "_usd"}


def table(scope: Scope) -> tuple[list[str], list[list[Cell]]]:
    wanted = figures.all_figures(totals.revenues(scope))
    names = [each.key.rstrip("_") + SUFFIXES.get(each.unit, "") for each in wanted]
    rows: list[list[Cell]] = [
        [kind, name, str(part.since), str(part.until), *(_cell(each, values[each]) for each in wanted)]
        for kind, name, part, values in _groups(scope, wanted)
    ]
    return ["group", "name", "since", "until", *names], rows


def _groups(scope: Scope, wanted: list[Figure]) -> Iterator[tuple[str, str, Scope, totals.Values]]:
    for kind, period in (("period", scope), ("period_before", scope.before)):
        yield kind, scope.shop.name, period, totals.measure(period, wanted)[None]
    by_day = totals.measure(scope, wanted, "day")
    for day in scope.days:
        yield "day", str(day), Scope(scope.shop, day, day), by_day[day]
    by_agent = totals.measure(scope, wanted, "agent")
    for agent in Agent.objects.filter(pk__in=by_agent):
        yield "agent", agent.name, scope, by_agent[agent.pk]
    for channel, values in sorted(totals.measure(scope, wanted, "channel").items()):
        yield "channel", channel, scope, values


def _cell(figure: Figure, value: Value) -> Cell:
    """Return a number, unless part of it is unknown: a spreadsheet would add that up as if it were whole."""
    if value.is_partial:
        return totals.written(figure, value)
    return "" if value.number is None else round(value.number, 8)
