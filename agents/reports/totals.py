"""Adds up summary rows into figures, and words the results."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from django.contrib.humanize.templatetags.humanize import intcomma
from django.db.models import Count, F, Max
from django.db.models.functions import TruncDate
from django.template.defaultfilters import floatformat
from django.utils.translation import gettext as _

from agents.models import Incident, Sale, Turn
from agents.reports import figures
from agents.reports.figures import Figure, Unit, Value
from agents.reports.scope import Scope
from console.templatetags.ui import duration
from knowledge.money import money

Grouping = Literal["day", "agent", "channel"]
Values = dict[Figure, Value]
MAX_QUESTIONS = 8
SMALLEST_COST = Decimal("0.0001")


@dataclass(frozen=True)
class Reading:
    """A figure in one period, and in the period before."""

    figure: Figure
    value: Value
    before: Value

    @property
    def text(self) -> str:
        return written(self.figure, self.value)

    @property
    def text_before(self) -> str:
        return written(self.figure, self.before)

    @property
    def is_nil(self) -> bool:
        """Whether it is known to be nothing in both periods."""
        return not any(each.number or each.is_partial for each in (self.value, self.before))

    @property
    def change(self) -> str:
        """The change in percent, where that means something."""
        now, before = self.value, self.before
        if now.number is None or not before.number or now.is_partial or before.is_partial:
            return ""
        percent = round((now.number / before.number - 1) * 100)
        return (
            f"{'↑' if percent > 0 else '↓'} {abs(percent)}%" if percent and self.figure.is_comparable else ""
        )


@dataclass(frozen=True)
class Question:
    fingerprint: str
    text: str
    count: int


def revenues(scope: Scope) -> list[Figure]:
    """Return a figure for each currency of the orders in this period or the one before."""
    ours, earlier = (
        each.rows(Sale).exclude(amount=None).values_list("currency") for each in (scope, scope.before)
    )
    currencies = sorted(currency for (currency,) in ours.union(earlier))
    return [figures.revenue_in(each) for each in currencies or [scope.shop.currency]]


def compare(scope: Scope, wanted: Sequence[Figure]) -> dict[Figure, Reading]:
    now, before = (measure(each, wanted)[None] for each in (scope, scope.before))
    return {each: Reading(each, now[each], before[each]) for each in wanted}


def measure(scope: Scope, wanted: Sequence[Figure], by: Grouping | None = None) -> defaultdict[Any, Values]:
    """Return figures for each day, agent id or channel, or under None for all."""
    needed = [*wanted, *(each.per for each in wanted if each.per)]
    needed += [figures.UNPRICED for each in wanted if each.unit is Unit.COST]
    sums: defaultdict[Any, dict[Figure, Any]] = defaultdict(dict)
    for model in {each.model for each in needed}:
        named = {f"f{n}": each for n, each in enumerate(dict.fromkeys(needed)) if each.model is model}
        aggregates, rows = {name: each.aggregate for name, each in named.items()}, scope.rows(model)
        if by:
            group = TruncDate("at", tzinfo=scope.shop.zone) if by == "day" else F(by)
            found = [*rows.values(group=group).annotate(**aggregates)]
        else:
            found = [rows.aggregate(**aggregates)]
        for row in found:
            sums[row.get("group")].update({each: row[name] for name, each in named.items()})
    values = {group: {each: _value(each, totals) for each in wanted} for group, totals in sums.items()}
    return defaultdict(lambda: {each: _value(each, {}) for each in wanted}, values)


def _value(figure: Figure, totals: dict[Figure, Any]) -> Value:
    total = totals.get(figure, None if figure.unit is Unit.SECONDS else 0)
    divisor = totals.get(figure.per, 0) if figure.per else 1
    if total is None or not divisor:
        return Value(None)
    is_partial = figure.unit is Unit.COST and bool(totals.get(figures.UNPRICED))
    return Value(Decimal(str(total)) / divisor, is_partial)


def written(figure: Figure, value: Value) -> str:
    if (number := value.number) is None:
        return "–"
    match figure.unit:
        case Unit.COUNT:
            return intcomma(int(number))
        case Unit.MONEY:
            return money(number, figure.currency)
        case Unit.SECONDS:
            return (
                _("%(count)s s") % {"count": floatformat(number, 1)} if number < 60 else duration(int(number))
            )
    if value.is_partial and number < SMALLEST_COST:
        return _("Unknown")
    if 0 < number < SMALLEST_COST:
        return f"< {money(SMALLEST_COST, 'USD')}"
    cost = money(round(number, 4 if number < 1 else 2), "USD")
    return _("At least %(cost)s") % {"cost": cost} if value.is_partial else cost


def settled_share(readings: dict[Figure, Reading]) -> str:
    """Say what share was settled, of the conversations that ended seven days ago or more."""
    settled, old = readings[figures.SETTLED], readings[figures.OLD_ENOUGH]
    now, before = (
        f"{(part.number or 0) / whole.number:.0%}" if whole.number else "–"
        for part, whole in ((settled.value, old.value), (settled.before, old.before))
    )
    if not old.value.number:
        return _("Too recent to tell") if readings[figures.CONVERSATIONS].value.number else ""
    return _("%(share)s of those old enough to tell. Before: %(before)s") % {"share": now, "before": before}


def top_questions(scope: Scope) -> list[Question]:
    """Return what was most often not found. The words are read from the messages, so erasure reaches them."""
    asked = scope.rows(Incident).filter(figures.NOT_FOUND.where).values_list("question")
    top = [*asked.annotate(count=Count("pk"), last=Max("turn")).order_by("-count", "-last")[:MAX_QUESTIONS]]
    turns = Turn.objects.select_related("message").in_bulk([last for *_, last in top] or [0])
    return [Question(question, turns[last].text, count) for question, count, last in top]
