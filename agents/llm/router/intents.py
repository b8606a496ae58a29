"""Decides what a message asks for. What is not plainly a request is a question, which is harmless."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto
from functools import lru_cache

from agents.base.language import Language
from agents.llm.router.details import Details, take_details
from agents.llm.router.languages import LEXICONS, Lexicon
from agents.llm.router.text import EDGES, is_empty, skip, tidy, without
from agents.policy.consent import read_consent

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
    numbers: tuple[int | str, ...] = ()
    """Of orders. Those of a connected store may be text."""
    details: Details = field(default_factory=dict)
    proof: str = ""
    """A detail that shows those orders to be the customer's."""


@lru_cache(maxsize=256)  # Every step reads the whole conversation again.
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


def _is_question(text: str, lexicon: Lexicon) -> bool:
    return any(lexicon.question.search(clause.strip()) for clause in _BREAK.split(text))


def _is_doubtful(text: str, lexicon: Lexicon) -> bool:
    return bool(lexicon.hedge.search(text) or lexicon.negation.search(text) or _is_question(text, lexicon))


def _read(text: str, lexicon: Lexicon) -> Reading:
    plain = Reading(Act.QUESTION, text, lexicon)
    details, rest = take_details(text, lexicon)
    order, lookup = _order(plain, rest), _lookup(plain)
    if order and lookup and _is_about_goods(order, lookup):
        lookup = None
    if request := _cancellation(plain) or lookup or order:
        return replace(request, details=details)
    if lexicon.says_nothing(rest) and details.keys() - {"note"} and not asks(text, lexicon):
        return replace(plain, act=Act.DETAILS, details=details)
    return _small_talk(plain) or plain


def asks(text: str, lexicon: Lexicon) -> bool:
    return "?" in text or _is_question(text, lexicon)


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
        is_counted = any(starts_with_number(text[start:], lexicon) for start in starts)
        return replace(plain, act=Act.ORDER, wanted=text[starts[0] :]) if ending and is_counted else None
    # A wish before the real request is only its reason: "I want a gift, so I'll take the mug".
    force, verb = next((each for each in found if each[0] > Force.WISH), found[0])
    if found[0][0] is Force.WISH and starts_with_number(text[found[0][1].end() :].strip(), lexicon):
        force, verb = found[0]
    before, wanted = text[: verb.start()], text[verb.end() :]
    for _, later in found:
        if later.start() >= verb.end():
            wanted = wanted.replace(later[0], ",", 1)
    own_sentence, *others = _SENTENCE.findall(without(wanted, lexicon.padding)) or [""]
    if lexicon.question.search(tidy(_BREAK.split(own_sentence)[0])):
        return None
    # As in "I want to compare prices and then buy a mug".
    runs_on = force is not Force.FIRM and not is_empty(without(_BREAK.split(before)[-1], lexicon.opener))
    wonders = _is_question(own_sentence, lexicon) or _wonders(text, own_sentence, lexicon)
    doubts = runs_on or wonders or _has_second_thoughts(others, lexicon)
    asked = tidy(before) if asks(before, lexicon) else ""
    if lexicon.says_nothing(wanted) and lexicon.quantity_label.search(before) and not asked:
        wanted = before  # As in "SKU A1, qty 5, please order".
    wanted = _before_a_question(wanted, lexicon)
    return replace(plain, act=Act.ORDER, wanted=wanted, force=force, needs_a_yes=doubts, asked_before=asked)


def _before_a_question(text: str, lexicon: Lexicon) -> str:
    """The goods in "the mug, is it heavy?"."""
    for end in _BREAK.finditer(text):
        if lexicon.question.search(_BREAK.split(text[end.end() :])[0].strip()):
            return text[: end.start()]
    return text


def starts_with_number(text: str, lexicon: Lexicon) -> bool:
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
        known = (lexicon.whole_order, lexicon.order_number, lexicon.an_order, lexicon.conjunction)
        others = [without(each, lexicon.reason) for each in others]
        is_whole = is_empty(without(target, _NUMBER, *known, lexicon.thanks))
        is_about_an_order = numbers or (verb and (is_whole or lexicon.an_order.search(target)))
        if is_about_an_order and not _is_question(target, lexicon):
            is_tentative = not verb or _wonders(text, target, lexicon)
            needs_a_yes = is_tentative or not is_whole or _has_second_thoughts(others, lexicon)
            return replace(plain, act=Act.CANCEL, numbers=numbers, needs_a_yes=needs_a_yes)
    return None


@dataclass(frozen=True)
class Target:
    """The words that say what is to be cancelled. They may be none."""

    words: str
    lexicon: Lexicon


def cancel_target(message: str, language: Language) -> Target | None:
    """Return what a message plainly asks to cancel or no longer wants, if it asks for nothing else."""
    text = read(message, language).text
    for lexicon in sorted(LEXICONS.values(), key=lambda each: each is not LEXICONS[language]):
        for start in _openings(text, lexicon) if len(message) <= MAX_READ else ():
            verb = lexicon.cancel.match(text, start) or lexicon.unwanted.match(text, start)
            if not verb:
                continue
            target, *others = _BREAK.split(without(text[verb.end() :], lexicon.reason))
            wants_more = lexicon.replacing.search(text, verb.end()) or _order(
                Reading(Act.QUESTION, text, lexicon), " ".join(others)
            )
            if not (wants_more or _is_question(target, lexicon) or _wonders(text, text, lexicon)):
                return Target(target, lexicon)
    return None


def _wonders(text: str, sentence: str, lexicon: Lexicon) -> bool:
    """As "Cancel it?" does, and "Could you cancel it?" does not."""
    return "?" in sentence and not lexicon.courteous_question.search(text)


def _has_second_thoughts(sentences: Iterable[str], lexicon: Lexicon) -> bool:
    return any(not is_empty(each) and ("?" in each or _is_doubtful(each, lexicon)) for each in sentences)


def _lookup(plain: Reading) -> Reading | None:
    text, lexicon = plain.text, plain.lexicon
    numbers = _order_numbers(text, lexicon)
    if numbers or (lexicon.lookup.search(text) and not lexicon.how_to.search(text)):
        return replace(plain, act=Act.LOOKUP, numbers=numbers)
    return None


def _is_about_goods(order: Reading, lookup: Reading) -> bool:
    """Whether it reads like "order 1000 envelopes", and not like "order 1001" or "order status"."""
    lexicon = order.lexicon
    wanted = order.wanted.strip(EDGES)
    rest = without(_BREAK.split(wanted)[0], _NUMBER, lexicon.order_number, lexicon.padding)
    if is_empty(rest) or lexicon.order_news.match(tidy(rest)):
        return order.force is Force.FIRM and not lookup.numbers
    return order.force is Force.FIRM or starts_with_number(wanted, lexicon)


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
    if not lexicon.says_nothing(without(text, *kinds.values())):
        return replace(plain, act=Act.YES) if read_consent(text, about="") else None
    unthanked = without(text, lexicon.thanks)  # "OK, thanks" agrees to nothing.
    said = (act for act, words in kinds.items() if words.search(unthanked if act is Act.YES else text))
    act = next((act for act in said if act is not Act.YES or "?" not in text), None)
    return replace(plain, act=act or Act.GREETING) if act or is_empty(text) else None
