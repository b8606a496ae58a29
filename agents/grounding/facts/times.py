"""Checks periods, clock times, dates and weekdays."""

import re
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property

from agents.grounding.facts import vocabulary
from agents.grounding.facts.calendar import TOPICS, Calendar, keys_of
from agents.grounding.facts.checks import MAX_COMPARED, FigureCheck, matching_facts
from agents.grounding.facts.figures import HOUR, MONTH, WEEK, Figure, Kind, numbers_of
from agents.grounding.facts.records import Fact, figures_of
from agents.grounding.facts.statements import Statement
from console.text import N_

MOMENT = 10  # Minutes. "Give me 2 minutes" states no fact.
SIMILAR = 5  # Periods that differ by a greater factor are about different things.
FRACTIONS = ("1/2", "1/3", "1/4", "2/3", "3/4")
_PAST_EVENT_KEY = re.compile("creat|placed|updated|order|paid|shipped|sent")


class TimeCheck(FigureCheck):
    def check(self, statement: Statement) -> str | None:
        if (other := statement.figure.alternative) and self._is_known(other):
            return None
        checks = {
            Kind.PERIOD: self._check_period,
            Kind.TIME: self._check_clock_time,
            Kind.DATE: self._check_date,
            Kind.WEEKDAY: self._check_weekday,
        }
        return checks[statement.figure.kind](statement)

    def _is_known(self, figure: Figure) -> bool:
        given = [*figures_of(self.sources.from_shop(figure.kind)), *self.sources.from_customer(figure.kind)]
        if figure.kind is Kind.PERIOD and figure.value % HOUR and figure.numbers & self._calendar.periods:
            return True
        return figure.is_among(given) or (figure.kind is Kind.DATE and self._is_calculated_date(figure))

    @cached_property
    def _calendar(self) -> Calendar:
        return Calendar(self.sources)

    def _check_period(self, statement: Statement) -> str | None:
        figure, given = _with_equal_lengths(statement.figure), self.sources.from_shop(Kind.PERIOD)
        topics = [name for name in TOPICS if statement.phrase_has(name)]
        expected = [each for each in given[:MAX_COMPARED] if each.is_about(*topics)]
        if matching := self.sources.matching(Kind.PERIOD, figure.numbers):
            if len(topics) == 1 and _is_of_other_topic(statement, matching, expected):
                return N_(f"The reply gives {figure.text} where {expected[0].figure.text} applies.")
            is_policy = any(each.key in ("", "text") for each in matching)
            return None if is_policy else self.wrong_record(statement, matching, given)
        is_counted = (
            not expected or self.sources.from_this_turn(Kind.DATE) or statement.sentence_has("short", "age")
        )
        if figure.value <= MOMENT or figure.numbers & (
            self._calendar.periods if is_counted else self._calendar.sums
        ):
            return None
        if statement.follows("about") and self.sources.from_customer(Kind.PERIOD):
            return None  # An estimate from the customer's own habits.
        if self.repeats_customer(statement, expected) or self._is_given_without_unit(figure, expected):
            return None
        # Without the agent's instructions, a period may come from a policy that the transcript lacks.
        is_promise = expected or (topics and self.sources.has_instructions)
        return self.no_source(statement, expected) if is_promise or self._replaces_period(statement) else None

    def _replaces_period(self, statement: Statement) -> bool:
        """Whether a period of no known topic opens the reply, and a source has another of a similar length.

        Any other is taken for advice or small talk, such as how long to brew a tea.
        """
        is_aside = statement.is_question or statement.precedes("age") or statement.sentence_has("advice")
        if is_aside or statement.figure.is_doubtful or not statement.is_in_first_sentence:
            return False
        length = statement.figure.value
        given = numbers_of(figures_of(self.sources.from_shop(Kind.PERIOD)))
        return any(length / SIMILAR < each < length * SIMILAR for each in given)

    def _is_given_without_unit(self, period: Figure, expected: list[Fact]) -> bool:
        """Whether a source has the period's number with an unknown unit, or under a key such as "eta"."""
        count = re.split(r"\D", period.text)[0]
        if not expected and any(each.text == count for each in self.sources.from_customer(Kind.NUMBER)):
            return True
        same = (each for each in self.sources.from_shop(Kind.NUMBER) if each.figure.text == count)
        return any(not each.is_about("stock") for each in same if each.phrase or _is_period_field(each))

    def _check_clock_time(self, statement: Statement) -> str | None:
        figure, given = statement.figure, self.sources.from_shop(Kind.TIME)
        if matching := matching_facts(figure, given):
            return self.wrong_record(statement, matching, [each for each in given if each.key])
        booked = self.sources.from_changes(Kind.TIME)
        if self.repeats_customer(statement, booked) or self._is_calculated_time(figure):
            return None
        asked_hours = {each % 12 * HOUR for each in numbers_of(self.sources.from_customer(Kind.NUMBER))}
        if not booked and any(each % (12 * HOUR) in asked_hours for each in figure.numbers):
            return None  # The customer wrote "at 3".
        is_offer_or_policy = statement.is_question or not self.sources.has_instructions
        is_in_a_record = any(each.key for each in given) and not statement.is_question
        if is_offer_or_policy and not (is_in_a_record or self.sources.from_this_turn(Kind.TIME)):
            return None
        is_aside = not (statement.is_in_first_sentence or statement.sentence_has("open", "arrival", "today"))
        is_schedule = statement.figures_beside(Kind.WEEKDAY) or statement.figures_beside(Kind.TIME)
        if is_aside and not (is_schedule or self.sources.from_this_turn(Kind.TIME)):
            return None
        if self._calendar.short_periods and not (booked or self.sources.now):
            return None  # It may be counted from a clock that the transcript lacks.
        return self.no_source(statement, booked or given)

    def _is_calculated_time(self, figure: Figure) -> bool:
        gaps = (abs(time - number) for time in self._calendar.times_from_now for number in figure.numbers)
        return bool(figure.numbers & self._calendar.times) or any(gap <= MOMENT for gap in gaps)

    def _check_date(self, statement: Statement) -> str | None:
        figure, given = statement.figure, self.sources.from_shop(Kind.DATE)
        if (day := self._day_called(statement)) and not figure.keys & keys_of(day):
            return N_(f"The reply gives {figure.text} for a day that is {day.isoformat()}.")
        if matching := matching_facts(figure, given):
            return self.wrong_record(statement, matching, given)
        booked = self.sources.from_changes(Kind.DATE)
        is_customers = figure.is_among(self.sources.from_customer(Kind.DATE))
        number = figure.text.split()[0]  # The customer may have misspelt the month.
        is_customers |= any(each.text == number for each in self.sources.from_customer(Kind.NUMBER))
        if is_customers and (not booked or self.repeats_customer(statement, booked)):
            return None
        is_booked_day = bool(booked) and len(self.in_reply(Kind.DATE)) == 1 and statement.is_in_first_sentence
        if self._is_calculated_date(figure) and not is_booked_day:
            return None
        if figure.is_doubtful and self._may_be_no_date(statement):
            return None
        if not given and (statement.is_question or self._counts_from_unknown_day()):
            return None
        return self.no_source(statement, booked or given)

    def _day_called(self, statement: Statement) -> date | None:
        """Return today or tomorrow, if the date comes right after that word."""
        lead = statement.text[statement.sentence_start : statement.figure.start].lower().rstrip(" ,(")
        if self.sources.now and not vocabulary.ends("no_day", lead):
            for ahead, word_list in enumerate(("today", "tomorrow")):
                if vocabulary.ends(word_list, lead):
                    return self.sources.now.date() + timedelta(ahead)
        return None

    def _is_calculated_date(self, figure: Figure) -> bool:
        return bool(figure.keys & self._calculated_dates)

    @cached_property
    def _calculated_dates(self) -> set[str]:
        return self._calendar.date_keys(self.in_reply(Kind.PERIOD), self.in_reply(Kind.WEEKDAY))

    def _may_be_no_date(self, statement: Statement) -> bool:
        """Whether something like "4/5" may be a fraction, a rating or a house number."""
        text = statement.figure.text.lower()
        if text in FRACTIONS or statement.precedes("kinds") or text in self.sources.shop_text:
            return True
        if all(self.sources.matching(Kind.NUMBER, [float(each)]) for each in re.findall(r"\d+", text)):
            return True  # "8/12 sessions"
        return not (self.sources.from_this_turn(Kind.DATE) or statement.sentence_has("delivery"))

    def _counts_from_unknown_day(self) -> bool:
        """Whether the customer named a day such as "tomorrow", and the transcript has no clock."""
        is_relative = vocabulary.has_any(self.sources.customer_text, "today", "tomorrow")
        return not self.sources.now and (is_relative or bool(self.sources.from_customer(Kind.WEEKDAY)))

    def _check_weekday(self, statement: Statement) -> str | None:
        """Report a weekday that is not that of the date beside it, or else of the day that a result gives."""
        figure = statement.figure
        if dates := [each for each in statement.figures_beside(Kind.DATE) if _is_date_of(statement, each)]:
            days = [day for each in dates for day in self._calendar.days_meant(each)]
            if not days:
                return self._check_named_weekday(statement, dates[0])
        else:
            days = self._due_days(statement)
        if not days or any(day.weekday() in figure.numbers for day in days):
            return None
        return N_(f"The reply gives {figure.text} for a day that is {max(days).isoformat()}.")

    def _check_named_weekday(self, statement: Statement, day: Figure) -> str | None:
        """Report a weekday that differs from the one that a result gives for the same date."""
        records = {each.record for each in matching_facts(day, self.sources.from_shop(Kind.DATE))}
        named = [each for each in self.sources.from_shop(Kind.WEEKDAY) if each.record in records]
        is_wrong = named and not matching_facts(statement.figure, named)
        return self.no_source(statement, named) if is_wrong else None

    def _due_days(self, statement: Statement) -> list[date]:
        """Return the days that this turn's results give, if the sentence tells of a delivery or a booking."""
        if (
            statement.figure.is_doubtful
            or statement.figures_beside(Kind.WEEKDAY)
            or not statement.is_asserted
        ):
            return []
        named = [
            *figures_of(self.sources.from_this_turn(Kind.WEEKDAY)),
            *self.sources.from_customer(Kind.WEEKDAY),
        ]
        if statement.figure.is_among(named) or statement.sentence_has("open", "before"):
            return []
        source = (
            self.sources.from_this_turn if statement.sentence_has("arrival") else self.sources.from_changes
        )
        due = [each for each in source(Kind.DATE)[:MAX_COMPARED] if not _PAST_EVENT_KEY.search(each.key)]
        days = [day for each in due for day in self._calendar.days_meant(each.figure)]
        is_over = self.sources.now and all(day <= self.sources.now.date() for day in days)
        return [] if is_over else days


def _with_equal_lengths(period: Figure) -> Figure:
    """Let four weeks stand for a month, and a month for four weeks."""
    month = frozenset({4 * WEEK, MONTH})
    return replace(period, numbers=period.numbers | month) if period.numbers & month else period


def _is_of_other_topic(statement: Statement, matching: list[Fact], expected: list[Fact]) -> bool:
    """Whether a period is given only for another topic, such as returns and not the warranty."""
    if not expected or expected[0].figure.is_among(statement.figures_beside(Kind.PERIOD)):
        return False
    return all(each.is_about(*TOPICS) and each not in expected for each in matching)


def _is_period_field(fact: Fact) -> bool:
    return fact.is_about(*TOPICS) and not fact.is_about("fee")


def _is_date_of(weekday: Statement, day: Figure) -> bool:
    """Whether a date stands right beside a weekday, as in "Friday, 5 March" and "3月5日 (金曜日)"."""
    if day.start < weekday.figure.start:
        return bool(re.fullmatch(r" ?\(? ?", weekday.text[day.end : weekday.figure.start]))
    between = weekday.text[weekday.figure.end : day.start].lower().strip(" ,(")
    return not between or bool(re.fullmatch(vocabulary.pattern("date_after_weekday"), between))
