from datetime import timedelta

import pytest
from django.utils import timezone

from agents.reports import counting, figures, totals
from agents.reports.scope import Scope


class Clock:
    """Sets Keepword's time back. The database's stays, so what happens now is then in the past."""

    def __init__(self):
        self.behind, self.real = timedelta(0), timezone.now

    def now(self):
        return self.real() - self.behind

    def set(self, **ago):
        self.behind = timedelta(**ago)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(timezone, "now", clock.now)
    return clock


@pytest.fixture
def report(shop):
    """Counts what has changed, and returns the last 90 days' figures that are not zero, by key."""

    def report():
        counting.count_changed()
        today = timezone.localdate(timezone=shop.zone)
        scope = Scope(shop, today - timedelta(89), today + timedelta(90))
        values = totals.measure(scope, figures.all_figures(totals.revenues(scope)))[None]
        return {figure.key: value.number for figure, value in values.items() if value.number}

    return report
