"""Decides what a message asks for. Anything that is not plainly a request is a question, which is harmless."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto

from agents.language import Language
from agents.router.details import Details, take_details
from agents.router.languages import LEXICONS, Lexicon
from agents.router.text import is_empty, skip, tidy, without

MAX_READ = 1500
MAX_ORDERS = 5

_BREAK = re.compile(r"[.!?,;:](?= |$)|[,\n]| [-–—] ")
_SENTENCE = re.compile(r"(?:[^.!?\n]|\.(?=\S))+[.!?\n]*")
_NUMBER = re.compile(r"(?<![\w.,])\d{3,9}(?![\w]|[.,]\d)")
_NUMBER_LIST = re.compile(r"[ :.#]*\d{3,9}\b(?:(?:, | \w{2,3} )#?\d{4,9}\b)*")


class Act(Enum):
    QUESTION = auto()
    ORDER = auto()
    CANCEL = auto()
    LOOKUP = auto()
    YES = auto()
    NO = auto()
    GREETING = auto()
    THANKS = auto()
    DETAILS = auto()


class Force(IntEnum):
    """How surely the words alone make it a request."""

    WISH = auto()
    LIKELY = auto()
    FIRM = auto()


@dataclass(frozen=True)
class Reading:
    act: Act
    text: str
    lexicon: Lexicon
    wanted: str = ""
    """What follows the verb of an order."""
    force: Force = Force.WISH
    needs_a_yes: bool = False
    """The request comes with a question or a qualification."""
    asked_before: str = ""
    """A question that leads up to an order."""
    numbers: tuple[int, ...] = ()
    details: Details = field(default_factory=dict)


def read(message: str, language: Language) -> Reading:
    """A short request may look like the wrong language, so the others get a try."""
    text = re.sub(r"[^\S\n]+|[\x00-\x09]", " ", unicodedata.normalize("NFC", message[:MAX_READ])).strip()
    first = _read(text, LEXICONS[language])
    if len(message) > MAX_READ:  # What was not read may take it back.
        return Reading(Act.QUESTION, text, first.lexicon)
    if first.act is not Act.QUESTION or _is_doubtful(text, first.lexicon):
        return first
    others = (_read(text, lexicon) for lexicon in LEXICONS.values() if lexicon is not first.lexicon)
    return next((other for other in others if other.act is not Act.QUESTION), first)


def is_question(text: str, lexicon: Lexicon) -> bool:
    return any(lexicon.question.search(clause.strip()) for clause in _BREAK.split(text))


def _is_doubtful(text: str, lexicon: Lexicon) -> bool:
    return bool(lexicon.hedge.search(text) or lexicon.negation.search(text) or is_question(text, lexicon))


def _read(text: str, lexicon: Lexicon) -> Reading:
    plain = Reading(Act.QUESTION, text, lexicon)
    details, rest = take_details(text, lexicon)
    if request := _cancellation(plain) or _lookup(plain, only_by_number=True) or _order(plain, rest):
        return replace(request, details=details)
    if details and is_empty(without(rest, lexicon.opener, lexicon.padding)) and not _asks(text, lexicon):
        return replace(plain, act=Act.DETAILS, details=details)
    return _small_talk(plain) or _lookup(plain, only_by_number=False) or plain


def _asks(text: str, lexicon: Lexicon) -> bool:
    return "?" in text or is_question(text, lexicon)


def _openings(text: str, lexicon: Lexicon) -> Iterator[int]:
    """Where a request could start: at the head of a clause that nothing negates, hedges or takes back."""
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


def _order(plain: Reading, text: str) -> Reading | None:
    lexicon = plain.lexicon
    verbs = {Force.FIRM: lexicon.firm_order, Force.LIKELY: lexicon.likely_order, Force.WISH: lexicon.wish}
    starts = list(_openings(text, lexicon))
    found = [
        (force, match) for at in starts for force, verb in verbs.items() if (match := verb.match(text, at))
    ]
    if not found:
        ending = [match for match in lexicon.polite_order.finditer(text) if is_empty(text[match.end() :])]
        is_counted = starts and _starts_with_number(text[starts[0] :], lexicon)
        return replace(plain, act=Act.ORDER, wanted=text[starts[0] :]) if ending and is_counted else None
    # A wish before the real request is only its reason: "I want a gift, so I'll take the mug".
    force, verb = next((each for each in found if each[0] > Force.WISH), found[0])
    if found[0][0] is Force.WISH and _starts_with_number(text[found[0][1].end() :].strip(), lexicon):
        force, verb = found[0]
    before, wanted = text[: verb.start()], text[verb.end() :]
    for _, later in found:
        if later.start() >= verb.end():
            wanted = wanted.replace(later[0], ",", 1)
    own_sentence, *others = _SENTENCE.findall(without(wanted, lexicon.padding)) or [""]
    if lexicon.question.search(tidy(_BREAK.split(own_sentence)[0])):
        return None
    doubts = is_question(own_sentence, lexicon) or any(
        not is_empty(other) and (_asks(other, lexicon) or lexicon.hedge.search(other)) for other in others
    )
    asked = tidy(before) if _asks(before, lexicon) else ""
    return replace(plain, act=Act.ORDER, wanted=wanted, force=force, needs_a_yes=doubts, asked_before=asked)


def _starts_with_number(text: str, lexicon: Lexicon) -> bool:
    return text[:1].isdigit() or any(number.match(text) for number in lexicon.numbers)


def _cancellation(plain: Reading) -> Reading | None:
    text, lexicon = plain.text, plain.lexicon
    for start in _openings(text, lexicon):
        verb = lexicon.cancel.match(text, start)
        if not (opening := verb or lexicon.may_i_cancel.match(text, start)):
            continue
        target, *others = _SENTENCE.findall(re.sub(r"(?i)\bno\.", "no ", text[opening.end() :])) or [""]
        target = without(target, lexicon.reason)
        numbers = _numbers(target) or _order_numbers(text[:start], lexicon)
        known = (lexicon.lookup, lexicon.order_number, lexicon.an_order, lexicon.conjunction, lexicon.padding)
        is_whole = is_empty(without(target, _NUMBER, *known))
        if is_question(target, lexicon) or not (
            numbers or (verb and (is_whole or lexicon.an_order.search(target)))
        ):
            continue
        is_sure = (
            verb
            and is_whole
            and not any(_asks(each, lexicon) or lexicon.hedge.search(each) for each in others)
        )
        is_sure = is_sure and not text.lower().startswith("cancel") * text.endswith("?")
        return replace(plain, act=Act.CANCEL, numbers=numbers, needs_a_yes=not is_sure, wanted=target)
    return None


def _lookup(plain: Reading, *, only_by_number: bool) -> Reading | None:
    text, lexicon = plain.text, plain.lexicon
    if numbers := _order_numbers(text, lexicon):
        # "Order 1001" names an order, but "order 1000 envelopes" places one.
        order = _order(plain, text) if only_by_number else None
        if order and not is_empty(without(order.wanted, _NUMBER, lexicon.order_number, lexicon.padding)):
            return None
        return replace(plain, act=Act.LOOKUP, numbers=numbers)
    if not only_by_number and lexicon.lookup.search(text) and not lexicon.how_to.search(text):
        return replace(plain, act=Act.LOOKUP)
    return None


def _order_numbers(text: str, lexicon: Lexicon) -> tuple[int, ...]:
    starts = [match.end() for match in lexicon.order_number.finditer(text)]
    starts += [match.start() for match in re.finditer(r"#\d{4}", text)]
    return _numbers(" ".join(match[0] for start in starts if (match := _NUMBER_LIST.match(text, start))))


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(map(int, _NUMBER.findall(text))))[:MAX_ORDERS]


def _small_talk(plain: Reading) -> Reading | None:
    text, lexicon = plain.text, plain.lexicon
    kinds = {
        Act.NO: lexicon.no,
        Act.YES: lexicon.yes,
        Act.THANKS: lexicon.thanks,
        Act.GREETING: lexicon.greeting,
    }
    if not is_empty(without(text, *kinds.values(), lexicon.opener, lexicon.padding)):
        return None
    act = next((act for act, words in kinds.items() if words.search(text)), None)
    if act is Act.YES and (lexicon.thanks.search(text) or "?" in text) and not lexicon.yes.match(text):
        act = Act.THANKS
    return replace(plain, act=act or Act.GREETING) if act or is_empty(text) else None
