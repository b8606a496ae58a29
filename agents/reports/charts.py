"""Lays out a figure by day, for a template to draw as SVG."""

from dataclasses import dataclass
from datetime import date

from agents.reports import totals
from agents.reports.figures import Figure, Value
from agents.reports.scope import Scope

STEP, HEIGHT = 10, 100


@dataclass(frozen=True)
class Column:
    day: date
    reading: totals.Reading  # With the same day of the period before.
    x: int
    y: int
    y_before: int

    @property
    def height(self) -> int:
        return HEIGHT - self.y


@dataclass(frozen=True)
class Chart:
    figure: Figure
    columns: list[Column]
    top: str  # The value at the top of the scale.

    @property
    def width(self) -> int:
        return len(self.columns) * STEP

    @property
    def marks_before(self) -> str:
        """An SVG path with a dash at each day's value in the period before."""
        return "".join(f"M{each.x + 1},{each.y_before}h8" for each in self.columns if each.y_before < HEIGHT)


def by_day(scope: Scope, wanted: list[Figure]) -> list[Chart]:
    now, before = (totals.measure(each, wanted, "day") for each in (scope, scope.before))
    pairs = [*zip(scope.days, scope.before.days, strict=True)]
    return [
        _chart(each, {day: totals.Reading(each, now[day][each], before[then][each]) for day, then in pairs})
        for each in wanted
    ]


def _chart(figure: Figure, readings: dict[date, totals.Reading]) -> Chart:
    values = (value for each in readings.values() for value in (each.value, each.before))
    top = max(values, key=lambda value: (value.number or 0, value.is_partial))

    def y(value: Value) -> int:
        return (
            HEIGHT - max(round(value.number / top.number * HEIGHT), 1)
            if value.number and top.number
            else HEIGHT
        )

    columns = [
        Column(day, each, number * STEP, y(each.value), y(each.before))
        for number, (day, each) in enumerate(readings.items())
    ]
    return Chart(figure, columns, totals.written(figure, top))
