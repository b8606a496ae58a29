"""Checks periods, clock times, dates and weekdays."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import combinations

from agents.grounding.cases import Extent
from agents.grounding.facts import vocabulary
from agents.grounding.facts.belonging import misplaced
from agents.grounding.facts.figures import Figure, Kind
from agents.grounding.facts.sources import Fact, Sources
from agents.grounding.facts.statements import Statement
from agents.grounding.facts.support import is_echo, unsourced
from agents.grounding.facts.vocabulary import DAY, HOUR
from console.text import N_

TOPICS = ("warranty", "returns", "delivery")
MAX_DAYS = 12  # Dates or periods to combine.
MOMENT = 10  # Minutes. "Give me 2 minutes" states no fact.
_MADE = re.compile("creat|placed|updated|order|paid|shipped|sent")
_STAMP = re.compile(r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d(?::[\d.]{2,9})?(?:z|[+-]\d\d:\d\d)")


class Times:
    def __init__(self, sources: Sources, reply: list[Statement]) -> None:
        self.sources, self.reply, self.now = sources, reply, sources.case.now

    def check(self, said: Statement) -> str | None:
        checks = {Kind.PERIOD: self._period, Kind.TIME: self._time, Kind.DATE: self._date, Kind.WEEKDAY: self._weekday}
        first, *others = said.figure.readings
        wrong = checks[first.kind](said, first)
        for each in others if wrong else ():
            is_known = any(fact.figure.matches(each) for fact in self.sources.given(each.kind)) or any(map(each.matches, self.sources.customers(each.kind)))
            if is_known or (each.kind is Kind.DATE and each.keys & self._known_days):
                return None
        return wrong

    def _period(self, said: Statement, figure: Figure) -> str | None:
        given = self.sources.given(Kind.PERIOD)
        topics = [name for name in TOPICS if vocabulary.has(name, said.near)]
        rivals = [each for each in given if any(map(each.is_about, topics))]
        if owners := [each for each in given if _same_length(each.figure.numbers, figure.numbers)]:
            is_elsewhere = all(any(map(each.is_about, TOPICS)) and each not in rivals for each in owners)
            if len(topics) == 1 and rivals and is_elsewhere and not any(rivals[0].figure.matches(e.figure) for e in said.neighbours):
                return N_(f"The reply gives {figure.text} where {rivals[0].figure.text} applies.")
            return misplaced(said, owners, given, self.reply, "") if not any(each.field in ("", "text") for each in owners) else None
        is_aside = max(figure.numbers) <= MOMENT or vocabulary.starts("age", said.after) or said.is_question
        is_billed = any(each.figure.kind is Kind.AMOUNT and each.clause_start == said.clause_start for each in said.neighbours)
        if max(figure.numbers) <= MOMENT / 2 or (not topics and (is_aside or is_billed or figure.is_unsure or said.says("advice"))) or _same_length(self._worked_out_periods, figure.numbers):
            return None
        contested = rivals or (given if said.says("affirms") else [])
        if is_echo(said, self.sources, self.reply, contested) or self._is_bare_number(figure, rivals):
            return None
        # Without the agent's instructions, a period may come from a policy that the transcript lacks.
        is_contradicted = rivals or any(0.1 < min(each.figure.numbers) / (min(figure.numbers) or 1) < 10 and not any(map(each.is_about, TOPICS)) for each in self.sources.fresh(Kind.PERIOD))
        return unsourced(said, self.sources, rivals) if is_contradicted or self.sources.case.extent is Extent.COMPLETE else None

    def _is_bare_number(self, figure: Figure, rivals: list[Fact]) -> bool:
        """Whether a source gives the number with a unit that is not known here, or under a key such as "eta"."""
        count = re.match(r"\d*", figure.text)
        bare = (each for each in self.sources.given(Kind.NUMBER) if count and each.figure.text == count[0])
        if count and not rivals and any(each.text == count[0] for each in self.sources.customers(Kind.NUMBER)):
            return True
        return any(not each.is_about("stock") and (each.context or (any(map(each.is_about, TOPICS)) and not each.is_about("fee"))) for each in bare)

    @cached_property
    def _worked_out_periods(self) -> set[float]:
        """The time between known days, what is left of a period, and sums such as packing and delivery."""
        given = self.sources.given(Kind.PERIOD)[:MAX_DAYS]
        gaps = {float(abs((a - b).days) * DAY) for a, b in combinations({*self._days, *self._today}, 2)}
        passed = {(day - each).days * DAY for day in self._today for each in self._days}
        passed_or_said = {*passed, *(min(each.numbers) for each in self.sources.customers(Kind.PERIOD)[:3])}
        left = {min(each.figure.numbers) - gone for each in given for gone in passed_or_said}
        steps = [min(each.figure.numbers) for each in given if each.is_about("delivery") or each.is_about("packing")]
        is_staged = any(each.is_about("packing") for each in given)
        clock = [n for each in self.sources.given(Kind.TIME)[:6] for n in each.figure.numbers] + [self.now.hour * HOUR + self.now.minute] * bool(self.now) if self.now else [n for each in self.sources.fresh(Kind.TIME)[:6] for n in each.figure.numbers]
        return gaps | left | {a + b for a, b in combinations(steps, 2) if is_staged} | {abs(a - b) for a, b in combinations(clock, 2)}

    def _time(self, said: Statement, figure: Figure) -> str | None:
        given = self.sources.given(Kind.TIME)
        if owners := [each for each in given if each.figure.matches(figure)]:
            return misplaced(said, owners, given, self.reply, "")
        booked = self.sources.fresh(Kind.TIME, changed=True)
        hours = {(n + half) % 24 * HOUR for each in self.sources.customers(Kind.NUMBER) for n in each.numbers if n <= 24 for half in (0, 12)}
        if is_echo(said, self.sources, self.reply, booked) or (figure.numbers & hours and not booked):
            return None
        if said.is_question and not self.sources.fresh(Kind.TIME):
            return None  # "Would 3pm suit you?"
        starts = [n for each in (*booked, *given)[:4] for n in each.figure.numbers]
        lengths = [n for each in (*(f.figure for f in self.sources.given(Kind.PERIOD)), *self.sources.customers(Kind.PERIOD)) for n in each.numbers if n < DAY][:4]
        known = {start + sign * length for start in starts for length in lengths for sign in (1, -1)}
        known |= {each.hour * HOUR + each.minute for each in self._local_stamps}
        soon = [self.now.hour * HOUR + self.now.minute + length for length in (0, *lengths)] if self.now else []
        if figure.numbers & known or any(abs(each % DAY - n) <= MOMENT for each in soon for n in figure.numbers):
            return None
        is_policy = self.sources.case.extent is not Extent.COMPLETE and not self.sources.fresh(Kind.TIME)
        if is_policy or (not self.now and lengths):
            return None
        return unsourced(said, self.sources, booked or given)

    def _date(self, said: Statement, figure: Figure) -> str | None:
        given = self.sources.given(Kind.DATE)
        if wrong := self._against_today(said, figure):
            return wrong
        if owners := [each for each in given if _same_day(each.figure, figure)]:
            return misplaced(said, owners, given, self.reply, self.sources.case.user)
        booked = self.sources.fresh(Kind.DATE, changed=True)
        is_theirs = any(_same_day(each, figure) for each in self.sources.customers(Kind.DATE))
        is_stated = any(_same_day(each.figure, other.figure) for each in booked for other in self.reply[:50])
        if is_theirs and (not booked or is_stated or said.is_question or said.says("denial")):
            return None
        if figure.keys & self._known_days or figure.text.lower() in self.sources.given_text:
            return None
        is_fraction = figure.text in ("1/2", "1/3", "1/4", "2/3", "3/4") or vocabulary.starts("kinds", said.after)
        if figure.is_unsure and (is_fraction or not (self.sources.fresh(Kind.DATE) or said.says("delivery"))):
            return None
        is_relative = self.sources.customers(Kind.WEEKDAY) or any(vocabulary.has(name, self.sources.customers_text) for name in ("today", "tomorrow"))
        if (not self.now and is_relative and not given) or (said.is_question and not given):
            return None
        return unsourced(said, self.sources, booked or given)

    def _against_today(self, said: Statement, figure: Figure) -> str | None:
        """Catch "tomorrow, 3 March" when tomorrow is the 2nd."""
        lead = re.sub(r"[ ,(]+$", "", said.text[said.sentence_start : figure.start].lower())
        for offset, name in enumerate(("today", "tomorrow")):
            if self.now and vocabulary.ends(name, lead) and not vocabulary.ends("no_day", lead):
                day = self.now.date() + timedelta(offset)
                if not figure.keys & _keys([day]):
                    return N_(f"The reply gives {figure.text} for a day that is {day.isoformat()}.")
        return None

    def _weekday(self, said: Statement, figure: Figure) -> str | None:
        dates = (each.figure for each in said.neighbours if each.figure.kind is Kind.DATE)
        beside = [each for each in dates if _are_adjacent(said.text, figure, each)]
        if beside:
            days = [day for each in beside for day in self._days_meant(each)]
            if days and not any(day.weekday() in figure.numbers for day in days):
                return N_(f"The reply gives {figure.text} for {beside[0].text}, which is a {days[0]:%A}.")
            return None
        due = self._due_days(said)
        is_known = any(map(figure.matches, self.sources.customers(Kind.WEEKDAY))) or any(each.figure.matches(figure) for each in self.sources.fresh(Kind.WEEKDAY))
        if not due or is_known or figure.is_unsure or any(day.weekday() in figure.numbers for day in due):
            return None
        if sum(each.figure.kind is Kind.WEEKDAY for each in said.neighbours) > 1:
            return None
        return N_(f"The reply gives {figure.text}, but {max(due).isoformat()} is a {max(due):%A}.")

    def check_tomorrow(self, sentences: Iterable[str]) -> str | None:
        """Catch a delivery said to come tomorrow, when the results give only other days."""
        for sentence in sentences if self.now else ():
            if vocabulary.has("tomorrow", sentence) and _is_plain_news(sentence) and not vocabulary.has("no_day", sentence):
                due = [day for each in self.sources.fresh(Kind.DATE) for day in self._days_meant(each.figure)]
                ahead = [(day - self._today[0]).days for day in due]
                if ahead and max(ahead) > 1 and 1 not in ahead and not vocabulary.has("tomorrow", self.sources.given_text):
                    return N_(f"The reply says tomorrow, but the result gives {max(due).isoformat()}.")
        return None

    def _due_days(self, said: Statement) -> list[date]:
        """Return the days that this turn's results give, if the sentence tells of a delivery or booking."""
        facts = self.sources.fresh(Kind.DATE, changed=True)
        if _is_plain_news(said.sentence.lower()):
            facts = self.sources.fresh(Kind.DATE)
        elif said.says("denial", "doubt", "open"):
            facts = []
        days = [day for each in facts[:100] if not _MADE.search(each.field) for day in self._days_meant(each.figure)]
        is_ahead = any(not self.now or day > self.now.date() for day in days)
        return days if is_ahead and not said.is_question else []

    def _days_meant(self, figure: Figure) -> list[date]:
        """Return the days that a date may be. Its year may come from a result, or else from the clock."""
        full = [key for key in figure.keys if len(key) > 5]
        full = full or [key for each in self.sources.given(Kind.DATE) for key in each.figure.keys if len(key) > 5 and key.endswith(tuple(f"-{k}" for k in figure.keys))]
        near = [day for day in _parsed(f"{today.year + n}-{key}" for today in self._today for n in (0, 1, -1) for key in sorted(figure.keys)) if -90 < (day - self._today[0]).days <= 300]
        return [*_parsed(full)] or near

    @cached_property
    def _today(self) -> list[date]:
        return [self.now.date()] if self.now else []

    @cached_property
    def _local_stamps(self) -> list[datetime]:
        """The results' timestamps in the shop's time zone."""
        stamps = []
        for text in _STAMP.findall(self.sources.given_text)[:100] if self.now and self.now.tzinfo else ():
            with suppress(ValueError, OverflowError):
                stamps.append(datetime.fromisoformat(text.upper()).astimezone(self.now and self.now.tzinfo))
        return stamps

    @cached_property
    def _days(self) -> list[date]:
        figures = [*(each.figure for each in self.sources.given(Kind.DATE)[:MAX_DAYS]), *self.sources.customers(Kind.DATE)[:4]]
        return [day for each in figures for day in self._days_meant(each) or _parsed(f"2028-{key}" for key in each.keys)]

    @cached_property
    def _known_days(self) -> set[str]:
        """Today and tomorrow, the next of a named weekday, and a known day plus a period that fits the reply."""
        text = self.sources.case.reply.lower()
        topics = [name for name in TOPICS if vocabulary.has(name, text)]
        stated = [each.figure for each in self.reply if each.figure.kind is Kind.PERIOD][:MAX_DAYS]
        has_due_day = any(each.is_about("delivery") for each in self.sources.fresh(Kind.DATE))
        periods = [each for each in self.sources.given(Kind.PERIOD) if any(map(each.figure.matches, stated)) or _fits(each, topics, has_due_day)]
        lengths = [(min(each.figure.numbers), vocabulary.has("working_day", each.figure.text.lower() + each.context)) for each in periods[:MAX_DAYS]]
        packing = [min(each.figure.numbers) for each in self.sources.given(Kind.PERIOD) if each.is_about("packing")][:2]
        lengths += [(length + first, is_working) for length, is_working in lengths for first in packing]
        lengths += [(min(each.numbers), False) for each in self.sources.customers(Kind.PERIOD)[:3]]
        lengths += [(n * DAY, False) for each in self.sources.customers(Kind.NUMBER)[:2] for n in each.numbers if n < 31 and not self.sources.fresh(Kind.DATE) and self._days]
        days = [day for start in {*self._days, *self._today} for length in lengths for day in _after(start, *length)]
        weekdays = {n for each in (*self.sources.customers(Kind.WEEKDAY), *(s.figure for s in self.reply if s.figure.kind is Kind.WEEKDAY and not self.sources.fresh(Kind.DATE))) for n in each.numbers}
        coming = [(n, today + timedelta(n)) for today in self._today for n in range(-1, 15)]
        is_near = not has_due_day or any(vocabulary.has(name, text) for name in ("today", "tomorrow"))
        days += [day for n, day in coming if (n <= 2 and is_near) or day.weekday() in weekdays]
        return _keys([*days, *(each.date() for each in self._local_stamps)])


def _fits(period: Fact, topics: list[str], has_due_day: bool) -> bool:
    own = [name for name in TOPICS if period.is_about(name) and not (has_due_day and name == "delivery")]
    return bool(set(own) & set(topics)) if topics and any(map(period.is_about, TOPICS)) else not has_due_day


def _is_plain_news(sentence: str) -> bool:
    return vocabulary.has("arrival", sentence) and not any(vocabulary.has(name, sentence) for name in ("denial", "doubt"))


def _are_adjacent(text: str, one: Figure, other: Figure) -> bool:
    between = text[min(one.end, other.end) : max(one.start, other.start)].lower()
    gap = r"[ ,(]{0,3}(?:(?:the|ngày|ngay|tanggal|den|dia|ที่) ?)?" if one.start < other.start else r" ?\(? ?"
    return bool(re.fullmatch(gap, between))


def _after(start: date, minutes: float, is_working: bool) -> Iterator[date]:
    """Yield the days on which a period may end. Whether Saturday is a working day differs between shops."""
    days, months = int(minutes // DAY), minutes / (30 * DAY)
    if days > 4000 or not 1900 < start.year < 2200:
        return
    yield start + timedelta(days)
    if months.is_integer():
        year, month = divmod(start.year * 12 + start.month - 1 + int(months), 12)
        yield from _parsed([f"{year}-{month + 1:02}-{start.day:02}"])
    for week in (5, 6) if is_working and 0 < days < 40 else ():
        yield [day for n in range(1, 70) if (day := start + timedelta(n)).weekday() < week][days - 1]


def _parsed(keys: Iterable[str]) -> Iterator[date]:
    for key in keys:
        with suppress(ValueError):
            yield date.fromisoformat(key)


def _keys(days: Iterable[date]) -> set[str]:
    return {day.isoformat()[start:] for day in days for start in (0, 5, 8)}


def _same_day(one: Figure, other: Figure) -> bool:
    return any(a.endswith(b) or b.endswith(a) for a in one.keys for b in other.keys)


def _same_length(some: Iterable[float], others: Iterable[float]) -> bool:
    """Whether two periods are the same, as 30 days, a month and 4 weeks nearly are."""
    return any(a == b or {a, b} == {28 * DAY, 30 * DAY} for a in some for b in others)
