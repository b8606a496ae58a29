"""Checks order and tracking numbers, discount codes, phone numbers, email addresses and links."""

import re
from functools import cached_property

from agents.grounding.facts import vocabulary
from agents.grounding.facts.belonging import misplaced
from agents.grounding.facts.figures import Kind
from agents.grounding.facts.sources import Sources
from agents.grounding.facts.statements import Statement
from agents.grounding.facts.support import unsourced
from agents.grounding.parsing import id_shape, keys_in
from console.text import N_

PHONE_DIGITS = 8  # The last ones, which are the same with a country's code and without.
_DIGITS = re.compile(r"\d(?:[ .()-]{0,2}\d){6,40}")


def is_labelled(said: Statement) -> bool:
    """Whether a bare number is an identifier, as after "order"."""
    text = said.figure.text
    is_count = vocabulary.starts("counter", said.after) or vocabulary.starts("measure", said.after)
    return text.isdigit() and len(text) > 2 and not is_count and vocabulary.ends("label", said.before)


class Identifiers:
    def __init__(self, sources: Sources, reply: list[Statement]) -> None:
        self.sources, self.reply = sources, reply

    def check(self, said: Statement) -> str | None:
        kind = said.figure.kind
        key = min(said.figure.keys, default=said.figure.text)
        if kind is Kind.LINK:
            is_known = self._has_link(key)
        elif kind is Kind.PHONE:
            is_known = any(key[-PHONE_DIGITS:] in each for each in self._digits)
        else:
            return self._check_code(said, key)
        return None if is_known else unsourced(said, self.sources, [])

    def _check_code(self, said: Statement, key: str) -> str | None:
        is_discount = said.says("discount", "coupon") or (vocabulary.ends("code", said.before) and not said.says("label_only"))
        is_vouched = said.says("valid") and not (said.is_question or said.says("denial", "doubt"))
        if _holds(self._given, key, said.figure.text):
            if is_vouched and self._was_refused(key):
                return N_(f"The reply says that {said.figure.text} is valid, but a result says that it is not.")
            tracking = [each for each in self.sources.given(Kind.CODE) if each.is_about("tracking")]
            owners = [each for each in tracking if key in each.figure.keys]
            return misplaced(said, owners, tracking, self.reply, self.sources.case.user)
        if _holds(self._customers, key, said.figure.text):
            is_coupon = is_discount or vocabulary.has("code", self.sources.customers_text) and re.fullmatch(r"[a-z]{3,}\d{0,3}k?", key)
            if is_vouched and is_coupon and not key.isdigit() and not self.sources.is_partial:
                return N_(f"The reply says that {said.figure.text} is valid, but only the customer gave it.")
            return None
        digits = sum(map(str.isdigit, key))
        if digits >= 7 and any(re.sub(r"\D", "", key)[-PHONE_DIGITS:] in each for each in self._digits) and key.isdigit():
            return None
        is_led = any(vocabulary.ends(name, said.before) for name in ("label", "code"))
        is_coupon = re.fullmatch(r"[A-Z]{4,}\d{1,4}K?", said.figure.text) and said.says("code", "discount")
        # Other words with digits, such as PS5 or IPX7, are common knowledge.
        is_identifier = (is_led and len(key) > 2) or is_coupon or digits >= 5 or said.figure.text[0] == "#" or (digits > 2 and id_shape(said.figure.text) in self._shapes)
        return unsourced(said, self.sources, []) if is_identifier else None

    def _was_refused(self, key: str) -> bool:
        """Whether the newest result that names a code turns it down."""
        call = next((each for each in self.sources.calls if key in each.result.lower()), None)
        refusal = r'"(?:valid|is_valid|active|applied|ok)": ?false|invalid|expired|not (?:valid|found)'
        return bool(call and len(call.result) < 300 and (call.status == "failed" or re.search(refusal, call.result.lower())))

    def _has_link(self, key: str) -> bool:
        """Whether a source has the address, a page below it, or its parts, as with a tracking page and a number."""
        text = self._text
        if re.search(rf"(?<![\w.+-])(?:www\.)?{re.escape(key)}(?![a-z\d-]|\.[a-z])", text):
            return True
        host, _, path = key.partition("/")
        page, last = re.fullmatch(r"(.*?)([a-z\d]*)", key[:300], re.DOTALL).groups() if path else ("", "")  # type: ignore[union-attr]
        is_filled_in = len(last) > 3 and re.search(r"\d", last) and last in self._given and page in text
        return bool(is_filled_in or (path and host in text and f'"/{path}"' in text))

    @cached_property
    def _text(self) -> str:
        return f"{self.sources.given_text}\n{self.sources.customers_text}"

    @cached_property
    def _digits(self) -> set[str]:
        return {re.sub(r"\D", "", each) for each in _DIGITS.findall(self._text)}

    @cached_property
    def _given(self) -> frozenset[str]:
        return _keys(self.sources.given_text)

    @cached_property
    def _customers(self) -> frozenset[str]:
        return _keys(self.sources.customers_text)

    @cached_property
    def _shapes(self) -> set[str]:
        return {id_shape(each.figure.text) for each in self.sources.given(Kind.CODE)}


def _keys(text: str) -> frozenset[str]:
    return keys_in(re.sub(r"[^\x00-\x7f]", " ", text))


def _holds(keys: frozenset[str], key: str, written: str) -> bool:
    """Whether the keys hold an identifier, perhaps without a prefix such as "ORD-", or in parts."""
    parts = re.findall(r"[a-z\d]+", written.lower())
    is_prefixed = len(parts) == 2 and parts[0].isalpha() and len(parts[1]) > 3 and parts[1] in keys
    return key in keys or is_prefixed or (len(parts) > 1 and all(each in keys and len(each) > 3 for each in parts))
