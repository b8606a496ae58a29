"""Decides what a message asks for. Whatever is not plainly a request is a question, which is harmless."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto
from functools import lru_cache

from agents.llm.router.details import Details, take_details
from agents.llm.router.languages import LEXICONS, lexicon_of
from agents.llm.router.languages.base import Lexicon
from agents.llm.router.text import EDGES, is_empty, skip, tidy, without
from agents.policy.consent import read_consent

MAX_READ = 1500
MAX_ORDERS = 5

_BREAK = re.compile(r"[.!?,;:](?= |$)|[,\n]| [-–—] ")
_SENTENCE = re.compile(r"(?:[^.!?\n]|\.(?=\S))+[.!?\n]*")
_NUMBER = re.compile(r"(?<![\w.,])\d{3,9}(?![\w]|[.,]\d)")
_NUMBER_LIST = re.compile(r"[ :.#]*\d{3,9}\b(?:(?:, | \w{2,3} )#?\d{4,9}\b)*")


class Intent(Enum):
    QUESTION = auto()
    ORDER = auto()
    CANCEL = auto()
    LOOKUP = auto()
    YES = auto()
    NO = auto()
    GREETING = auto()
    THANKS = auto()
    DETAILS = auto()


class Certainty(IntEnum):
    """How sure it is from the verb alone that the message is an order."""

    WISH = auto()
    LIKELY = auto()
    FIRM = auto()


@dataclass(frozen=True)
class ParsedMessage:
    intent: Intent
    text: str
    lexicon: Lexicon
    wanted: str = ""
    """The text that follows the verb of an order."""
    certainty: Certainty = Certainty.WISH
    needs_a_yes: bool = False
    """Whether the request comes with a question or a reservation, so that it has to be confirmed."""
    asked_before: str = ""
    """The question that came before the order in the same message, if any."""
    numbers: tuple[int | str, ...] = ()
    """Order numbers. Those of a connected store may be text."""
    proof: str = ""
    """A phone number or email address that shows those orders to be the customer's."""
    details: Details = field(default_factory=dict)


@lru_cache(maxsize=256)  # Every step reads the whole conversation again.
def parse_message(message: str, language: str) -> ParsedMessage:
    """Parse a message. A short request may look like the wrong language, so the others are tried too."""
    text = re.sub(r"[^\S\n]+|[\x00-\x09]", " ", unicodedata.normalize("NFC", message[:MAX_READ])).strip()
    first = _parse(text, lexicon_of(language))
    if len(message) > MAX_READ:  # The unread part may take a request back.
        return ParsedMessage(Intent.QUESTION, text, first.lexicon)
    if first.intent is not Intent.QUESTION or _is_hedged(text, first.lexicon):
        return first
    others = (_parse(text, lexicon) for lexicon in LEXICONS.values() if lexicon is not first.lexicon)
    return next((other for other in others if other.intent is not Intent.QUESTION), first)


def _is_question(text: str, lexicon: Lexicon) -> bool:
    return any(lexicon.question.search(clause.strip()) for clause in _BREAK.split(text))


def _is_hedged(text: str, lexicon: Lexicon) -> bool:
    return bool(lexicon.hedge.search(text) or lexicon.negation.search(text) or _is_question(text, lexicon))


def _parse(text: str, lexicon: Lexicon) -> ParsedMessage:
    question = ParsedMessage(Intent.QUESTION, text, lexicon)
    details, rest = take_details(text, lexicon)
    order, lookup = _parse_order(question, rest), _parse_lookup(question)
    if order and lookup and _is_about_goods(order, lookup):
        lookup = None
    if request := _parse_cancellation(question) or lookup or order:
        return replace(request, details=details)
    if lexicon.says_nothing(rest) and details.keys() - {"note"} and not is_asking(text, lexicon):
        return replace(question, intent=Intent.DETAILS, details=details)
    return _parse_small_talk(question) or question


def is_asking(text: str, lexicon: Lexicon) -> bool:
    return "?" in text or _is_question(text, lexicon)


def _request_starts(text: str, lexicon: Lexicon) -> Iterator[int]:
    """Yield where a request could start: at each clause that nothing negates, hedges or takes back."""
    for sentence in _SENTENCE.finditer(text):
        clauses = [sentence.start(), *(match.end() for match in _BREAK.finditer(text, *sentence.span()))]
        joined = [
            match.end()
            for match in lexicon.conjunction.finditer(text, *sentence.span())
            if not lexicon.negation.search(text, sentence.start(), match.start())
        ]
        if not lexicon.hedge.search(sentence[0]):
            for start in sorted({skip(text, lexicon.opener, each) for each in clauses + joined}):
                is_quoted = text[:start].endswith(('"', "“"))
                if start < sentence.end() and not is_quoted and not lexicon.retraction.search(text, start):
                    yield start


def _parse_order(question: ParsedMessage, text: str) -> ParsedMessage | None:
    lexicon = question.lexicon
    verbs = {
        Certainty.FIRM: lexicon.firm_order,
        Certainty.LIKELY: lexicon.likely_order,
        Certainty.WISH: lexicon.wish,
    }
    starts = list(_request_starts(text, lexicon))
    tried = ((certainty, verb.match(text, at)) for at in starts for certainty, verb in verbs.items())
    found = [(certainty, match) for certainty, match in tried if match]
    if not found:
        ending = [match for match in lexicon.polite_order.finditer(text) if is_empty(text[match.end() :])]
        is_counted = (starts_with_number(text[at:], lexicon) or lexicon.a.match(text, at) for at in starts)
        if ending and any(is_counted):
            return replace(question, intent=Intent.ORDER, wanted=text[starts[0] :])
        return None
    # A wish before the real request is only its reason: "I want a gift, so I'll take the mug".
    certainty, verb = next((each for each in found if each[0] > Certainty.WISH), found[0])
    if found[0][0] is Certainty.WISH and starts_with_number(text[found[0][1].end() :].strip(), lexicon):
        certainty, verb = found[0]
    before, wanted = text[: verb.start()], text[verb.end() :]
    for _, later in found:
        if later.start() >= verb.end():
            wanted = wanted.replace(later[0], ",", 1)
    own_sentence, *others = _SENTENCE.findall(without(wanted, lexicon.padding)) or [""]
    if lexicon.question.search(tidy(_BREAK.split(own_sentence)[0])):
        return None
    # As in "I want to compare prices and then buy a mug".
    lead_in = without(_BREAK.split(before)[-1], lexicon.opener)
    runs_on = certainty is not Certainty.FIRM and not is_empty(lead_in)
    is_tentative = _is_question(own_sentence, lexicon) or _is_tentative(text, own_sentence, lexicon)
    needs_a_yes = runs_on or is_tentative or _has_reservations(others, lexicon)
    asked = tidy(before) if is_asking(before, lexicon) else ""
    if lexicon.says_nothing(wanted) and lexicon.quantity_label.search(before) and not asked:
        wanted = before  # As in "SKU A1, qty 5, please order".
    wanted = _before_a_question(wanted, lexicon)
    return replace(
        question,
        intent=Intent.ORDER,
        wanted=wanted,
        certainty=certainty,
        needs_a_yes=needs_a_yes,
        asked_before=asked,
    )


def _before_a_question(text: str, lexicon: Lexicon) -> str:
    """Return the text before any question, such as the goods in "the mug, is it heavy?"."""
    for end in _BREAK.finditer(text):
        if lexicon.question.search(_BREAK.split(text[end.end() :])[0].strip()):
            return text[: end.start()]
    return text


def starts_with_number(text: str, lexicon: Lexicon) -> bool:
    return text[:1].isdigit() or any(number.match(text) for number in lexicon.numbers)


def _parse_cancellation(question: ParsedMessage) -> ParsedMessage | None:
    text, lexicon = question.text, question.lexicon
    for start in _request_starts(text, lexicon):
        verb = lexicon.cancel.match(text, start)
        if not (opening := verb or lexicon.may_i_cancel.match(text, start)):
            continue
        target, *others = _SENTENCE.findall(re.sub(r"(?i)\bno\.", "no ", text[opening.end() :])) or [""]
        target = without(target, lexicon.reason)
        numbers = _numbers(target) or _order_numbers(text[:start], lexicon)
        known = (lexicon.whole_order, lexicon.order_number, lexicon.an_order, lexicon.conjunction)
        others = [without(each, lexicon.reason) for each in others]
        is_whole = is_empty(without(target, _NUMBER, *known, lexicon.thanks))
        is_about_an_order = numbers or (verb and (is_whole or lexicon.an_order.search(target)))
        if is_about_an_order and not _is_question(target, lexicon):
            is_tentative = not verb or _is_tentative(text, target, lexicon)
            needs_a_yes = is_tentative or not is_whole or _has_reservations(others, lexicon)
            return replace(question, intent=Intent.CANCEL, numbers=numbers, needs_a_yes=needs_a_yes)
    return None


@dataclass(frozen=True)
class CancelTarget:
    """The words that say what is to be cancelled, which may be empty, and the lexicon that found them."""

    words: str
    lexicon: Lexicon


def cancel_target(message: str, language: str) -> CancelTarget | None:
    """Return what a message plainly asks to cancel or no longer wants, if it asks for nothing else."""
    text = parse_message(message, language).text
    for lexicon in sorted(LEXICONS.values(), key=lambda each: each is not lexicon_of(language)):
        for start in _request_starts(text, lexicon) if len(message) <= MAX_READ else ():
            verb = lexicon.cancel.match(text, start) or lexicon.unwanted.match(text, start)
            if not verb:
                continue
            target, *others = _BREAK.split(without(text[verb.end() :], lexicon.reason))
            wants_more = lexicon.replacing.search(text, verb.end()) or _parse_order(
                ParsedMessage(Intent.QUESTION, text, lexicon), " ".join(others)
            )
            if not (wants_more or _is_question(target, lexicon) or _is_tentative(text, text, lexicon)):
                return CancelTarget(target, lexicon)
    return None


def _is_tentative(text: str, sentence: str, lexicon: Lexicon) -> bool:
    """Whether a request is only a question, as "Cancel it?" is and "Could you cancel it?" is not."""
    return "?" in sentence and not lexicon.courteous_question.search(text)


def _has_reservations(sentences: Iterable[str], lexicon: Lexicon) -> bool:
    return any(not is_empty(each) and ("?" in each or _is_hedged(each, lexicon)) for each in sentences)


def _parse_lookup(question: ParsedMessage) -> ParsedMessage | None:
    text, lexicon = question.text, question.lexicon
    numbers = _order_numbers(text, lexicon)
    is_asked = lexicon.lookup.search(text) and not lexicon.how_to.search(text)
    if numbers or is_asked or (lexicon.has_paid.search(text) and not lexicon.if_so.search(text)):
        return replace(question, intent=Intent.LOOKUP, numbers=numbers)
    return None


def _is_about_goods(order: ParsedMessage, lookup: ParsedMessage) -> bool:
    """Whether it reads like "order 1000 envelopes", and not like "order 1001" or "order status"."""
    lexicon = order.lexicon
    wanted = order.wanted.strip(EDGES)
    rest = without(_BREAK.split(wanted)[0], _NUMBER, lexicon.order_number, lexicon.padding)
    if is_empty(rest) or lexicon.order_news.match(tidy(rest)):
        return order.certainty is Certainty.FIRM and not lookup.numbers
    return order.certainty is Certainty.FIRM or starts_with_number(wanted, lexicon)


def _order_numbers(text: str, lexicon: Lexicon) -> tuple[int, ...]:
    starts = [match.end() for match in lexicon.order_number.finditer(text)]
    starts += [match.start() for match in re.finditer(r"#\d{4}", text)]
    return _numbers(" ".join(match[0] for start in starts if (match := _NUMBER_LIST.match(text, start))))


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(map(int, _NUMBER.findall(text))))[:MAX_ORDERS]


def _parse_small_talk(question: ParsedMessage) -> ParsedMessage | None:
    text, lexicon = question.text, question.lexicon
    kinds = {
        Intent.NO: lexicon.no,
        Intent.YES: lexicon.yes,
        Intent.THANKS: lexicon.thanks,
        Intent.GREETING: lexicon.greeting,
    }
    if not lexicon.says_nothing(without(text, *kinds.values())):
        is_yes = any(read_consent(text, "", code) for code, each in LEXICONS.items() if each is lexicon)
        return replace(question, intent=Intent.YES) if is_yes else None
    unthanked = without(text, lexicon.thanks)  # "OK, thanks" agrees to nothing.
    said = (kind for kind, words in kinds.items() if words.search(unthanked if kind is Intent.YES else text))
    intent = next((kind for kind in said if kind is not Intent.YES or "?" not in text), None)
    return replace(question, intent=intent or Intent.GREETING) if intent or is_empty(text) else None
