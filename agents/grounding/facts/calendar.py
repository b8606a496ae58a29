"""Works out the days, times and periods that follow from the shop's clock and from a case's sources."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import combinations, product

from agents.grounding.facts import vocabulary
from agents.grounding.facts.figures import DAY, HOUR, MONTH, Figure, Kind, days_from, numbers_of
from agents.grounding.facts.operands import LEAP_YEAR
from agents.grounding.facts.records import Fact, figures_of
from agents.grounding.facts.sources import Sources

TOPICS = ("warranty", "returns", "delivery", "service")
MAX_OPERANDS = 12
MAX_TIMES = 4
MAX_TIMESTAMPS = 100
MAX_WORKING_DAYS = 40
LIKELY_DAYS = range(-90, 275)  # From today. A date without a year is taken to be among these.
_SENT_KEY = re.compile("shipped|dispatched|ship date")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d(?::[\d.]{2,9})?(?:z|[+-]\d\d:\d\d)")


class Calendar:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._now = sources, sources.now
        self._today = [self._now.date()] if self._now else []
        self._clock = [self._now.hour * HOUR + self._now.minute] if self._now else []

    def days_meant(self, figure: Figure) -> list[date]:
        """Return the days that a date may be. Its year may come from a result, or else from the clock."""
        given = [each.figure for each in self._sources.from_shop(Kind.DATE) if each.figure.matches(figure)]
        if days := days_from(figure.keys) or days_from(key for each in given for key in each.keys):
            return days
        for today in self._today:
            years = range(today.year - 1, today.year + 2)
            candidates = days_from(f"{year}-{key}" for year in years for key in sorted(figure.keys))
            days += [day for day in candidates if (day - today).days in LIKELY_DAYS]
        return days

    @cached_property
    def periods(self) -> set[float]:
        """The time between known days or hours, what is left of a period, and sums of two steps."""
        between_days = {abs(a - b).days * DAY for a, b in combinations({*self._days, *self._today}, 2)}
        times = numbers_of(figures_of(self._sources.from_shop(Kind.TIME)[:MAX_TIMES])) + self._clock
        between_times = {abs(a - b) for a, b in combinations(times, 2)}
        elapsed = [(today - day).days * DAY for today in self._today for day in self._days]
        left = {
            _length(each) - gone for each in self._periods for gone in (*elapsed, *self._customers_periods)
        }
        return {*between_days, *between_times, *left, *self.sums}

    @cached_property
    def sums(self) -> set[float]:
        """The time that two steps take, such as packing and delivery."""
        delivery = [_length(each) for each in self._periods if each.is_about("delivery")]
        steps = [*product(self._packing, delivery), *combinations(self.short_periods, 2)]
        return set(map(sum, steps))

    @cached_property
    def times(self) -> set[float]:
        """The given times plus or minus a short period, and the results' timestamps in the shop's zone."""
        given = [*self._sources.from_changes(Kind.TIME), *self._sources.from_shop(Kind.TIME)][:MAX_TIMES]
        starts = numbers_of([*figures_of(given), *self._sources.from_customer(Kind.TIME)[:1]])
        shifted = {
            start + sign * length for start in starts for length in self.short_periods for sign in (1, -1)
        }
        return shifted | {each.hour * HOUR + each.minute for each in self._local_timestamps}

    @cached_property
    def times_from_now(self) -> list[float]:
        return [(now + length) % DAY for now in self._clock for length in (0, *self.short_periods)]

    @cached_property
    def short_periods(self) -> list[float]:
        clock_times = {each.figure.text for each in self._sources.from_shop(Kind.TIME)}  # "10h" is both.
        lengths = [_length(each) for each in self._periods if each.figure.text not in clock_times]
        lengths += self._customers_periods
        return [each for each in lengths if each < DAY][:MAX_TIMES]

    def date_keys(self, stated_periods: list[Figure], stated_weekdays: list[Figure]) -> set[str]:
        """Return the keys of the days that a reply with these periods and weekdays may have worked out."""
        days = [each.date() for each in self._local_timestamps]
        days += self._coming_days(stated_weekdays)
        for start, (length, skips_weekends) in product(
            {*self._days, *self._today}, self._spans(stated_periods)
        ):
            with suppress(ValueError, OverflowError):
                days += _ends_of(start, length, skips_weekends)
        return {key for day in days for key in keys_of(day)}

    def _coming_days(self, stated_weekdays: list[Figure]) -> Iterator[date]:
        """Yield the days around today, and those of the next fortnight that fall on a named weekday."""
        weekdays = numbers_of(self._sources.from_customer(Kind.WEEKDAY))
        if not self._sources.from_this_turn(Kind.DATE):
            weekdays += numbers_of(stated_weekdays)
        allows_near_days = (
            not self._has_delivery_date or self._reply_has("today") or self._reply_has("tomorrow")
        )
        for today, ahead in product(self._today, range(-1, 15)):
            day = today + timedelta(ahead)
            if day.weekday() in weekdays or (ahead <= 2 and allows_near_days):
                yield day

    def _spans(self, stated: list[Figure]) -> list[tuple[float, bool]]:
        """Return the periods that may be added to a day, and whether each is in working days."""
        spans = [(length, False) for length in self._customers_periods]
        for period in self._periods:
            if period.figure.is_among(stated) or self._is_relevant(period):
                is_working = vocabulary.has("working_day", f"{period.figure.text.lower()} {period.phrase}")
                spans += [(_length(period) + packing, is_working) for packing in (0, *self._packing)]
            if period.is_about("before"):  # "Cancel up to 3 days before."
                spans.append((-_length(period), False))
        return spans

    def _is_relevant(self, period: Fact) -> bool:
        """Whether a period is on the reply's topic. A result's delivery date overrides the usual time."""
        topics = [name for name in TOPICS if self._reply_has(name)]
        if not (topics and period.is_about(*TOPICS)):
            return not self._has_delivery_date
        return period.is_about(
            *(name for name in topics if name != "delivery" or not self._has_delivery_date)
        )

    def _reply_has(self, word_list: str) -> bool:
        return vocabulary.has(word_list, self._sources.case.reply.lower())

    @cached_property
    def _has_delivery_date(self) -> bool:
        dates = self._sources.from_this_turn(Kind.DATE)
        return any(each.is_about("delivery") and not _SENT_KEY.search(each.key) for each in dates)

    @cached_property
    def _periods(self) -> list[Fact]:
        return self._sources.from_shop(Kind.PERIOD)[:MAX_OPERANDS]

    @cached_property
    def _packing(self) -> list[float]:
        return [_length(each) for each in self._periods if each.is_about("packing")][:2]

    @cached_property
    def _customers_periods(self) -> list[float]:
        return [min(each.numbers) for each in self._sources.from_customer(Kind.PERIOD)[:MAX_TIMES]]

    @cached_property
    def _days(self) -> list[date]:
        """The days that the shop or the customer named."""
        figures = figures_of(self._sources.from_shop(Kind.DATE)[:MAX_OPERANDS])
        days = []
        for each in (*figures, *self._sources.from_customer(Kind.DATE)[:MAX_TIMES]):
            days += self.days_meant(each) or days_from(f"{LEAP_YEAR}-{key}" for key in each.keys)
        return days

    @cached_property
    def _local_timestamps(self) -> list[datetime]:
        zone, stamps = self._now.tzinfo if self._now else None, []
        for text in _TIMESTAMP.findall(self._sources.shop_text)[:MAX_TIMESTAMPS] if zone else ():
            with suppress(ValueError, OverflowError):
                stamps.append(datetime.fromisoformat(text.upper()).astimezone(zone))
        return stamps


def keys_of(day: date) -> set[str]:
    return {day.isoformat(), f"{day:%m-%d}", f"{day:%d}"}


def _length(period: Fact) -> float:
    return min(period.figure.numbers)


def _ends_of(start: date, minutes: float, skips_weekends: bool) -> Iterator[date]:
    """Yield the days on which a period may end. Whether Saturday is a working day differs between shops."""
    days = int(minutes // DAY)
    yield start + timedelta(days)
    if skips_weekends and 0 < days < MAX_WORKING_DAYS:
        following = [start + timedelta(ahead) for ahead in range(1, 2 * MAX_WORKING_DAYS)]
        for days_a_week in (5, 6):
            yield [day for day in following if day.weekday() < days_a_week][days - 1]
    if minutes % MONTH == 0:
        years, month = divmod(start.month - 1 + int(minutes // MONTH), 12)
        yield start.replace(year=start.year + years, month=month + 1)
