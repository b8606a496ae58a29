"""Reading times, and finding due times across clock changes."""

from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.tools.reminders import times
from agents.tools.reminders.arguments import NewReminder
from console.errors import Refusal

at = datetime.fromisoformat
NEW_YORK, TORONTO, SAIGON = map(ZoneInfo, ("America/New_York", "America/Toronto", "Asia/Ho_Chi_Minh"))
NOW = at("2026-06-01T02:00Z")


def due(cron, zone, after, count):
    """Each from the one before, as the scheduler finds them."""
    found = [at(after)]
    for _ in range(count):
        found.append(next(times.due_times(cron, zone, found[-1])))
    return [f"{each:%m-%d %H:%M}" for each in found[1:]]


def scheduled(**arguments):
    return NewReminder.model_validate({"reminderText": "Tea", **arguments}).schedule(SAIGON, NOW)


def test_a_time_that_the_clocks_repeat_or_skip_comes_due_once():
    assert due("30 1 * * *", NEW_YORK, "2026-10-31T12:00Z", 2) == ["11-01 05:30", "11-02 06:30"]
    assert due("30 1 * * *", NEW_YORK, "2026-11-01T06:10Z", 1) == ["11-02 06:30"]
    assert due("30 2 * * *", NEW_YORK, "2026-03-07T12:00Z", 2) == ["03-08 07:00", "03-09 06:30"]
    assert due("0,30 2 * * *", NEW_YORK, "2026-03-07T12:00Z", 2) == ["03-08 07:00", "03-09 06:00"]


def test_nine_stays_nine_all_year():
    year = [*islice(times.due_times("0 9 * * *", TORONTO, at("2026-01-01T00:00Z")), 365)]
    assert {f"{each.astimezone(TORONTO):%H:%M}" for each in year} == {"09:00"}
    assert len({each.date() for each in year}) == 365


@given(
    st.sampled_from([at("2026-03-08T07:00Z"), at("2026-11-01T06:00Z")]),
    st.integers(-180, 180),
    st.sampled_from(["30 1 * * *", "30 2 * * *", "*/15 * * * *", "0 */2 * * *", "0 1-3 * * *"]),
)
def test_around_a_clock_change_two_hours_are_exact_and_the_next_time_is_never_past(change, minutes, cron):
    now = change + timedelta(minutes=minutes)
    assert times.moment("in 2 hours", TORONTO, now.astimezone(TORONTO)) - now == timedelta(seconds=7200)
    first, second = islice(times.due_times(cron, TORONTO, now), 2)
    assert now < first < second


@pytest.mark.parametrize(
    ("arguments", "first", "cron"),
    [
        ({"kind": "once", "scheduleType": "at", "runAt": "2026-06-02T09:00"}, "06-02 02:00", ""),
        ({"run_at": "2026-06-02 09:00:00", "time_zone": "america/new york"}, "06-02 13:00", ""),
        ({"runAt": "2026-06-02T09:00:00.000Z", "timezone": "Asia/Tokyo"}, "06-02 09:00", ""),
        ({"runAt": "8:30", "cronExpr": "", "timezone": None}, "06-02 01:30", ""),
        ({"kind": "One-shot", "runAt": "in 1 hour and 30 minutes"}, "06-01 03:30", ""),
        ({"runAt": "in an hour"}, "06-01 03:00", ""),
        ({"runAt": "PT1H30M"}, "06-01 03:30", ""),
        ({"runAt": "+1.5h"}, "06-01 03:30", ""),
        ({"runAt": "20m"}, "06-01 02:20", ""),
        ({"runAt": "2 days from now"}, "06-03 02:00", ""),
        ({"runAt": "10 phút nữa"}, "06-01 02:10", ""),
        ({"kind": "once", "cronExpr": "0 9 5 6 *"}, "06-05 02:00", ""),
        ({"scheduleType": "at", "runAt": "in 5 min", "cronExpr": "* * * * *"}, "06-01 02:05", ""),
        ({"kind": "cron", "runAt": "2020-01-01", "cron_expr": "@daily"}, "06-01 17:00", "0 0 * * *"),
        ({"cronExpr": "0 0 9 ? * SAT,SUN"}, "06-06 02:00", "0 9 * * SAT,SUN"),
        ({"schedule_type": "cron", "cronExpr": "*/15 8-17 L * *"}, "06-30 01:00", "*/15 8-17 L * *"),
    ],
)
def test_what_models_send_is_understood(arguments, first, cron):
    found = scheduled(**arguments)
    assert (f"{found.first.astimezone(UTC):%m-%d %H:%M}", found.cron) == (first, cron)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "Give runAt"),
        ({"kind": "recurring", "runAt": "in 1 hour"}, "cronExpr for one that repeats"),
        ({"runAt": "in 1 hour", "cronExpr": "0 9 * * *"}, "both"),
        ({"runAt": "2026-06-01T08:59"}, "it is now Monday 1 June 2026, 09:00"),
        ({"runAt": "in 0 minutes"}, "has passed"),
        ({"runAt": "2040-01-01T09:00"}, "within 5 years"),
        *(({"runAt": each}, "not a time") for each in ("soon", "9h", "2026-06-05", "in 3 moons", "a" * 60)),
        *(({"runAt": each}, "not a time") for each in ("in 999999999 weeks", "0001-01-01T00:00", "1a" * 30)),
        *(
            ({"runAt": "in 1 day", "timezone": each}, "known time zone")
            for each in ("Mars", "../UTC", "Asia")
        ),
        *(({"cronExpr": each}, "cannot be read") for each in ("0 9 * *", "0 25 * * *", "0 0 30 2 *")),
        *(({"cronExpr": each}, "cannot be read") for each in ("0 9 * * 5L/2", "5 0 9 * * *", "daily")),
        *(({"cronExpr": each}, "15 minutes") for each in ("* 9 * * *", "*/25 * * * *", "0,55 0,23 * * *")),
        ({"cronExpr": "0 0 */31 2 1#5"}, "never comes due"),
    ],
)
def test_a_bad_schedule_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(Refusal, match=cause):
        scheduled(**arguments)
