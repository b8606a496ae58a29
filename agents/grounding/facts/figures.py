"""Defines `Figure`: an amount, quantity, date or identifier, as it was read from a text."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

HOUR, DAY = 60, 24 * 60  # Periods and clock times are counted in minutes.
WEEK, MONTH, YEAR = 7 * DAY, 30 * DAY, 360 * DAY


class Kind(StrEnum):
    AMOUNT = "amount"
    PERCENT = "percent"
    NUMBER = "number"
    PERIOD = "period"
    TIME = "time"
    DATE = "date"  # Its keys are like "2027-03-04", "03-04" or "04".
    WEEKDAY = "weekday"  # Monday is 0.
    CODE = "code"
    PHONE = "phone"
    LINK = "link"  # A web or email address.


@dataclass(frozen=True)
class Figure:
    kind: Kind
    text: str
    start: int
    end: int
    numbers: frozenset[float] = frozenset()
    """The values that it may have. `1.299` has two, and so has `3:00`."""
    keys: frozenset[str] = frozenset()
    """The values that a date or an identifier may have."""
    alternative: "Figure | None" = None
    """The same text read as another kind: `2h` is a time or a period."""
    is_doubtful: bool = False
    """Whether it may be no figure at all, as with a number in words, or `1/2` as a date."""

    @property
    def value(self) -> float:
        """The likeliest of its numbers."""
        return max(self.numbers)

    @property
    def readings(self) -> list["Figure"]:
        return [self, self.alternative] if self.alternative else [self]

    def matches(self, other: "Figure") -> bool:
        if self.kind is other.kind is Kind.DATE:  # Either may lack its year or month.
            return any(a.endswith(b) or b.endswith(a) for a in self.keys for b in other.keys)
        return bool(self.numbers & other.numbers or self.keys & other.keys)

    def is_among(self, others: Iterable["Figure"]) -> bool:
        return any(map(self.matches, others))


def numbers_of(figures: Iterable[Figure]) -> list[float]:
    """Return every value that the figures may have, in order and without repeats."""
    return list(dict.fromkeys(number for figure in figures for number in sorted(figure.numbers)))


def days_from(keys: Iterable[str]) -> list[date]:
    """Return the days of those keys that are whole, valid dates."""
    days = []
    for key in keys:
        with suppress(ValueError):
            days.append(date.fromisoformat(key))
    return days
