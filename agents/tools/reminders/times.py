"""Reads zones, times and cron expressions, and finds due times. Every moment returned is in UTC.

Python compares and adds times of one zone by the wall clock, which is wrong twice a year.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from functools import cache
from itertools import pairwise
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from agents.base.messages import Moment
from agents.base.voice import IN_ENGLISH
from console.errors import Refusal

SHORTEST_MINUTES = 15
MAX_YEARS = 5
SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_UNITS = {
    1: "s sec secs second seconds giây",
    60: "m min mins minute minutes phút",
    3600: "h hr hrs hour hours giờ tiếng",
    86400: "d day days ngày",
    604800: "w week weeks tuần",
}
_SECONDS = {word: size for size, words in _UNITS.items() for word in words.split()}
_AMOUNT = r"([0-9]{1,9}(?:\.[0-9]{1,3})?|an?(?= )) ?([^\W\d]+)"
_DURATION = re.compile(
    rf"(?P<before>in |after |sau |(?:now ?)?\+ ?|pt)?(?P<amounts>(?:{_AMOUNT},? ?(?:and )?)+?)"
    r"(?P<after> from now| later| nữa)?"
)
_CLOCK = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::00)?")


def zone_named(name: str) -> ZoneInfo:
    if known := _zones().get(name.strip().lower().replace(" ", "_")):
        return ZoneInfo(known)
    raise Refusal(
        f"“{name}” is not a known time zone. Give a name such as Asia/Ho_Chi_Minh, "
        "or leave timezone out to use the shop's."
    )


def moment(text: str, zone: ZoneInfo, now: datetime) -> datetime:
    """Parse a date and time, the next such time of day, or a duration from now."""
    try:
        at = _read(text.strip(), zone, now.astimezone(UTC))
    except (ValueError, OverflowError):
        raise Refusal(
            f"runAt “{text}” is not a time. Give a date and time such as "
            f"{now.astimezone(zone) + timedelta(days=1):%Y-%m-%dT09:00}, or a delay such as “in 2 hours”."
        ) from None
    if at <= now:
        raise Refusal(f"runAt “{text}” has passed: it is now {local(now, zone)}. Give a later time.")
    if at - now > timedelta(days=366 * MAX_YEARS):
        raise Refusal(f"runAt “{text}” is too far off. Give a time within {MAX_YEARS} years.")
    return at


def checked_cron(text: str, now: datetime) -> str:
    """Validate a cron expression, and return it in its plain five-field form."""
    fields = SHORTHANDS.get(text.strip().lower(), text).replace("?", "*").split()
    if len(fields) == 6 and fields[0] == "0":  # Some dialects begin with seconds.
        del fields[0]
    cron = " ".join(fields)
    try:
        if len(fields) != 5:
            raise CronSimError("Wrong number of fields")
        parsed = CronSim(cron, now)
    except (CronSimError, AssertionError, TypeError, ValueError) as error:
        # The others are for a step on L or #, and for digits that `int` does not take.
        cause = str(error).lower() if isinstance(error, CronSimError) else "bad step or number"
        raise Refusal(
            f"cronExpr “{text}” cannot be read ({cause}). Give minute, hour, day, month and weekday, "
            "such as “0 9 * * 1-5”."
        ) from None
    if next(parsed, None) is None:
        raise Refusal(f"cronExpr “{text}” never comes due. Check its day, month and weekday.")
    minutes = sorted(hour * 60 + minute for hour in parsed.hours for minute in parsed.minutes)
    if min(b - a for a, b in pairwise([*minutes, minutes[0] + 24 * 60])) < SHORTEST_MINUTES:
        raise Refusal(
            f"cronExpr “{text}” is too frequent. Leave at least {SHORTEST_MINUTES} minutes between."
        )
    return cron


def due_times(cron: str, zone: ZoneInfo, after: datetime) -> Iterator[datetime]:
    """Yield the due times. As in Debian's cron, one that a clock change skips or repeats comes once."""
    for each in CronSim(cron, after.astimezone(zone)):
        # From within a repeated hour, cronsim may give that hour's first pass.
        if (at := each.astimezone(UTC)) > after:
            yield at


def in_words(cron: str) -> str:
    """Describe a cron expression, such as "At 09:00 every day"."""
    return CronSim(cron, datetime.now(UTC)).explain()


def local(at: datetime, zone: ZoneInfo) -> str:
    return IN_ENGLISH.say(Moment(at=at, zone=zone.key))


def _read(text: str, zone: ZoneInfo, now: datetime) -> datetime:
    if (delay := _duration(" ".join(text.lower().split()))) is not None:
        return now + delay
    if clock := _CLOCK.fullmatch(text):
        return next(due_times(f"{clock[2]} {clock[1]} * * *", zone, now))
    at = datetime.fromisoformat(text.upper())
    if at.time() == time.min and ":" not in text:
        raise ValueError("A date alone does not mean midnight.")
    return at.replace(tzinfo=at.tzinfo or zone).astimezone(UTC)


def _duration(text: str) -> timedelta | None:
    found = _DURATION.fullmatch(text)
    amounts = re.findall(_AMOUNT, found["amounts"]) if found else []
    if not found or any(unit not in _SECONDS for _, unit in amounts):
        return None
    if amounts[0][1] in ("h", "giờ") and not (found["before"] or found["after"]):
        return None  # In Vietnamese, "9h" is nine o'clock.
    return timedelta(seconds=sum((1 if n.isalpha() else float(n)) * _SECONDS[unit] for n, unit in amounts))


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}
