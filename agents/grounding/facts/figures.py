"""What the fact check reads from a text (`Figure`), and the values of numbers in any notation."""

import re
from dataclasses import dataclass
from enum import StrEnum

NUMBER = r"\d{1,3}(?:[ ']\d{3}){1,4}(?:[.,]\d\d?)?(?![.,]?\d)|\d{1,15}(?:[.,]\d{1,6}){0,4}"


class Kind(StrEnum):
    AMOUNT = "amount"
    PERCENT = "percent"
    NUMBER = "number"
    PERIOD = "period"  # In minutes.
    TIME = "time"  # In minutes after midnight.
    DATE = "date"  # As "2027-03-04", "03-04" or "04".
    WEEKDAY = "weekday"  # From 0, for Monday.
    CODE = "code"
    PHONE = "phone"
    LINK = "link"  # Or an email address.


@dataclass(frozen=True)
class Figure:
    kind: Kind
    text: str
    start: int
    end: int
    numbers: frozenset[float] = frozenset()
    """The values that it may have. `1.299` has two, and so has `3:00`."""
    keys: frozenset[str] = frozenset()
    """The same, for dates and identifiers."""
    other: "Figure | None" = None
    """A reading as another kind: `2h` is a time or a period."""
    is_unsure: bool = False
    """Whether it may be no figure at all, as with a number in words, or `1/2` as a date."""

    @property
    def readings(self) -> list["Figure"]:
        return [self, self.other] if self.other else [self]

    def matches(self, other: "Figure") -> bool:
        return bool(self.numbers & other.numbers or self.keys & other.keys)


def values_of(written: str, scale: float = 1) -> frozenset[float]:
    """Return the values of a number whose points, commas and spaces may follow any country's custom."""
    *groups, last = re.split(r"[ '.,]", written)
    whole, values = "".join(groups), set[float]()
    if not groups or (len(last) == 3 and whole != "0"):
        values.add(float(whole + last))
    is_thousands = len(last) == 3 and (len(groups) > 1 or last == "000" or written[-4:-3] in " '")
    if groups and not (is_thousands and values):
        values.add(float(f"{whole}.{last}"))
    # In "size 42 350 €", the first group is a number of its own.
    rest = values_of(written.partition(" ")[2], scale) if " " in written else frozenset()
    return frozenset(round(each * scale, 4) for each in values) | (rest - {0})


def shown(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00")
