"""Checks order and tracking numbers, discount codes, phone numbers, email addresses and links."""

import re
from dataclasses import replace
from functools import cached_property

from agents.base.results import CallStatus
from agents.grounding.cases import Case, RecordedCall
from agents.grounding.facts import vocabulary
from agents.grounding.facts.checks import FigureCheck, matching_facts
from agents.grounding.facts.figures import Figure, Kind
from agents.grounding.facts.records import Fact
from agents.grounding.facts.statements import Statement
from agents.grounding.parsing import id_shape, keys_in
from console.text import N_

PHONE_ENDING = 8  # Digits. They are the same with a country's code and without.
MIN_LENGTH = 3
MANY_DIGITS = 5  # Words with fewer, such as PS5 and IPX7, may be common knowledge.
MAX_REFUSAL = 300  # Characters. A longer result may be about several codes.
_SPACED_DIGITS = re.compile(r"\d(?:[ .()-]{0,2}\d){6,40}")
_COUPON = re.compile(r"[A-Z]{3,}\d{0,4}K?")
_REFUSAL = re.compile(r'"(?:valid|is_valid|active|applied|ok)": ?false|invalid|expired|not (?:valid|found)')


def is_identifier(statement: Statement) -> bool:
    """Whether a figure is a code, a phone number, a link, or a number after a word such as "order"."""
    figure = statement.figure
    if figure.kind is not Kind.NUMBER:
        return figure.kind in (Kind.CODE, Kind.PHONE, Kind.LINK)
    is_long_enough = figure.text.isdigit() and len(figure.text) >= MIN_LENGTH
    is_labelled = statement.follows("label") or (len(figure.text) > MIN_LENGTH and _answers_label(statement))
    return is_long_enough and is_labelled and not statement.precedes("counter", "measure")


def _answers_label(statement: Statement) -> bool:
    """Whether a number ends a clause such as "The number of your booking is 5184"."""
    return statement.ends_clause and vocabulary.starts("label", statement.before.strip())


def with_joined_numbers(case: Case) -> Case:
    """Undo the spaces that the reply put in a long number of a source, such as a phone or tracking number."""
    calls = (*case.history, *case.calls)
    given = " ".join([case.user, *(each.result for each in calls if isinstance(each, RecordedCall))])

    def join(found: re.Match[str]) -> str:
        digits = found[0].replace(" ", "")
        return digits if digits in given else found[0]

    return replace(case, reply=re.sub(r"(?<!\d)\d{2,6}(?: \d{2,6}){2,7}(?!\d)", join, case.reply))


class IdentifierCheck(FigureCheck):
    def check(self, statement: Statement) -> str | None:
        figure = statement.figure
        key = min(figure.keys, default=figure.text)
        if figure.kind is Kind.LINK:
            is_allowed = self._has_link(key)
        elif figure.kind is Kind.PHONE:
            is_allowed = self._has_digits(key)
        elif _holds(self._shop_keys, figure):
            return self._refused_coupon(statement, key) or self._wrong_tracking_number(statement)
        elif _holds(self._customer_keys, figure):
            return self._unchecked_coupon(statement)
        else:
            is_allowed = self._has_digits(key) or not self._needs_source(statement, key)
        return None if is_allowed else self.no_source(statement, [])

    def _needs_source(self, statement: Statement, key: str) -> bool:
        """Whether a code identifies something, as opposed to being an example or the name of a model."""
        text = statement.figure.text
        if _COUPON.fullmatch(text) and statement.sentence_has("coupon", "discount"):
            is_about_codes = vocabulary.has("code", f"{self.case.user} {statement.sentence}".lower())
            return is_about_codes or len(re.sub(r"\d", "", text)) > MIN_LENGTH
        if statement.follows("example") or statement.sentence_has("example_sentence"):
            return False
        if text.startswith("#") or (statement.follows("label", "code") and len(key) >= MIN_LENGTH):
            return True
        digits = sum(map(str.isdigit, key))
        return digits >= MANY_DIGITS or (digits >= MIN_LENGTH and id_shape(text) in self._shop_shapes)

    def _refused_coupon(self, statement: Statement, key: str) -> str | None:
        """Report a code that is called valid, though the latest result about it turns it down."""
        call = next((each for each in self.sources.calls if key in each.result.lower()), None)
        if call is None or len(call.result) > MAX_REFUSAL or not _is_called_valid(statement):
            return None
        if call.status is CallStatus.FAILED or _REFUSAL.search(call.result.lower()):
            return N_(
                f"The reply says that {statement.figure.text} is valid, but a result says that it is not."
            )
        return None

    def _unchecked_coupon(self, statement: Statement) -> str | None:
        """Report a discount code that is called valid on the customer's word alone."""
        text = statement.figure.text
        is_about_codes = vocabulary.has("code", f"{statement.sentence.lower()} {self.sources.customer_text}")
        if (
            _COUPON.fullmatch(text)
            and is_about_codes
            and _is_called_valid(statement)
            and not self.sources.is_partial
        ):
            return N_(f"The reply says that {text} is valid, but only the customer gave it.")
        return None

    def _wrong_tracking_number(self, statement: Statement) -> str | None:
        numbers = self._tracking_numbers
        return self.wrong_record(statement, matching_facts(statement.figure, numbers), numbers)

    def _has_link(self, address: str) -> bool:
        """Whether a source has the address, a page below it, or its parts, such as a page and a number."""
        if re.search(rf"(?<![\w.+-])(?:www\.)?{re.escape(address)}(?![a-z\d-]|\.[a-z])", self._all_text):
            return True
        host, _, path = address.partition("/")
        if not path or host not in self._all_text:
            return False
        ending = re.split(r"[^a-z\d]", address)[-1]
        is_filled_in = ending in self._shop_keys and not ending.isalpha()
        return f'"/{path}"' in self._all_text or (
            is_filled_in and address.removesuffix(ending) in self._all_text
        )

    def _has_digits(self, key: str) -> bool:
        """Whether a source has a long number, however it is spaced."""
        return len(key) >= PHONE_ENDING and any(key[-PHONE_ENDING:] in each for each in self._long_numbers)

    @cached_property
    def _tracking_numbers(self) -> list[Fact]:
        return [each for each in self.sources.from_shop(Kind.CODE) if each.is_about("tracking")]

    @cached_property
    def _all_text(self) -> str:
        return f"{self.sources.shop_text}\n{self.sources.customer_text}"

    @cached_property
    def _long_numbers(self) -> set[str]:
        return {re.sub(r"\D", "", each) for each in _SPACED_DIGITS.findall(self._all_text)}

    @cached_property
    def _shop_keys(self) -> frozenset[str]:
        return _keys_in(self.sources.shop_text)

    @cached_property
    def _customer_keys(self) -> frozenset[str]:
        return _keys_in(self.sources.customer_text)

    @cached_property
    def _shop_shapes(self) -> set[str]:
        return {id_shape(each.figure.text) for each in self.sources.from_shop(Kind.CODE)}


def _is_called_valid(statement: Statement) -> bool:
    return statement.sentence_has("valid") and statement.is_asserted


def _keys_in(text: str) -> frozenset[str]:
    """Return a text's identifiers, even those that touch the letters of a script without spaces."""
    return keys_in(re.sub(r"[^\x00-\x7f]", " ", text))


def _holds(keys: frozenset[str], code: Figure) -> bool:
    """Whether the keys hold a code, whole or in parts, and perhaps without a prefix such as "ORD-"."""
    parts = re.findall(r"[a-z\d]+", code.text.lower())
    if "".join(parts) in keys:
        return True
    parts = parts[1:] if parts[0].isalpha() else parts
    return bool(parts) and all(part in keys and len(part) > MIN_LENGTH for part in parts)
