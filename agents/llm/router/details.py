"""Extracts a name, a phone number, an address and a note from a message."""

import re
from itertools import pairwise

from agents.base.names import Tokens, tokens
from agents.llm.router.languages.base import Lexicon
from agents.llm.router.text import blank, is_empty, tidy, without

Details = dict[str, str]
"""Delivery details, keyed by `create_order`'s argument names."""

LIMITS = {"name": 200, "phone": 40, "address": 500, "note": 1000}

# A phone number that needs no label, since it is shaped like no price, code or quantity.
_PHONE = re.compile(
    r"(?<![\w#.,-])(?:0\d{9,10}|\+\d{9,14}|\(?\d{3}\)?[ .-]?\d{3}[.-]\d{4}"
    r"|(?:\+\d{1,3}[ .-]?\(?\d{1,4}\)?|0\d{1,4})(?:[ .-]\d{2,6}){2,4})(?![\w/])"
)
_ANY_PHONE = re.compile(r"\+?\d{7,15}\b|\+?\(?\d{1,5}\)?(?:[ .-]\d{2,8}){1,4}\b")
_EMAIL = re.compile(r"(?i)(?:\b(?:my )?e-?mail(?: is|:)? )?(?<![\w.+-])([\w.+-]+@[\w-]+(?:\.[\w-]+)+)")
_LABELLED_PHONE = re.compile(
    rf"(?i)(?:\b(?:my )?(?:phone(?: number)?|s[đd]t|số điện thoại)(?: is| là|:)? )?({_PHONE.pattern})"
)
_HOUSE = re.compile(r"(?:^|[,;\n]|  ) *+(?=\d[\w/-]* +[^\W\d])")
_GAP = re.compile(r" {7}\W{0,3}$")  # Where a detail was taken out.
_NAME = re.compile(r"[^\W\d_]+(?:[ '’-][^\W\d_]+){0,4}")
_SENTENCE_END = re.compile(r"[\n;!?]|(?<=\w{4})\.(?= |$)|(?<=\d)\.(?= \D|$)")


def take_details(text: str, lexicon: Lexicon, *, asked: bool = False) -> tuple[Details, str]:
    """Return the details and the text without them. If they were `asked` for, they need no labels."""
    details: Details = {}
    notes = [*_EMAIL.findall(text), *lexicon.remark.findall(text)]
    text = without(text, _EMAIL, lexicon.remark)
    labels = _labels(text, lexicon, asked)
    for (start, value_start, kind), (limit, _, _) in pairwise([*labels, (len(text), 0, "")]):
        if value := _value(kind, text[value_start:limit], lexicon):
            details[kind] = _strip_courtesies(value, lexicon)
            text = blank(text, start, value_start + len(value))
    if "address" not in details and (asked or details):
        text = _take_unlabelled(text, details, lexicon, asked)
    details["note"] = ", ".join(filter(None, [details.get("note"), *notes]))
    return {kind: value[: LIMITS[kind]] for kind, value in details.items() if value}, text


def take_proof(text: str) -> tuple[str, str]:
    """Return a phone number or an email address, and the text without it."""
    for pattern in (_EMAIL, _LABELLED_PHONE):
        if found := pattern.search(text):
            return found[1], tidy(blank(text, *found.span()))
    return "", text


def take_recipient(text: str, unexplained: Tokens, lexicon: Lexicon) -> tuple[str, str] | None:
    """Return the name that ends "two mugs for Ann Lee" and the text before it, unless it names a product."""
    for label in lexicon.recipient_label.finditer(text):
        name = _strip_courtesies(text[label.end() :], lexicon)
        if name.istitle() and _NAME.fullmatch(name) and len(unexplained) == len(tokens(f"{label[0]} {name}")):
            return name, text[: label.start()]
    return None


def _labels(text: str, lexicon: Lexicon, asked: bool) -> list[tuple[int, int, str]]:
    """Return the start, end and kind of each label, such as "address:", in order."""
    found = [(*match.span(), "address") for match in lexicon.address_label.finditer(text)]
    found += [(*match.span(), "note") for match in lexicon.note_label.finditer(text)]
    found += [(*match.span(), "name") for match in lexicon.name_label.finditer(text)]
    introductions = lexicon.introduction.finditer(text)
    found += [(*match.span(), "name") for match in introductions if text[match.end() + 1 :][:2].istitle()]
    for match in lexicon.phone_label.finditer(text):
        if _phone(text[match.end() :].lstrip(" :.")):
            found.append((*match.span(), "phone"))
    if not any(kind == "phone" for _, _, kind in found):
        numbers = [*_PHONE.finditer(text), *(_ANY_PHONE.finditer(text) if asked else ())]
        found += [(match.start(), match.start(), "phone") for match in numbers if _phone(match[0])][:1]
    found.sort()
    return [label for index, label in enumerate(found) if not index or label[0] >= found[index - 1][1]]


def _phone(text: str) -> str:
    match = _PHONE.match(text) or _ANY_PHONE.match(text)
    return match[0] if match and sum(map(str.isdigit, match[0])) >= 7 else ""


def _value(kind: str, text: str, lexicon: Lexicon) -> str:
    """Return the beginning of the text that belongs to the label before it."""
    start = len(text) - len(text.lstrip(" :."))
    if kind == "phone":
        return text[: start + len(phone)] if (phone := _phone(text[start:])) else ""
    ends = [_SENTENCE_END.search(text, start), lexicon.firm_order.search(text), lexicon.wish.search(text)]
    if kind == "name":
        name = _NAME.match(text, start)
        ends.append(lexicon.conjunction.search(text, start))
        text = text[: name.end()] if name else ""
    return text[: min((end.start() for end in ends if end), default=len(text))]


def _strip_courtesies(value: str, lexicon: Lexicon) -> str:
    """Strip courtesies such as "please" from the end. A capitalised word stays, as it may be a name."""
    value = tidy(value)
    while last := [m for m in lexicon.padding.finditer(value) if m.end() == len(value) and m[0].islower()]:
        value = tidy(value[: last[0].start()])
    return value


def _take_unlabelled(text: str, details: Details, lexicon: Lexicon, asked: bool) -> str:
    """Add unlabelled details such as "Ann Lee, 12 High Street" to `details`, and return the other text."""
    for house in _HOUSE.finditer(text):
        first_part = re.split(r"[,;\n]", text[house.end() :])[0]
        before, address = text[: house.start()], text[house.end() :]
        follows_a_detail = not is_empty(before) and _GAP.search(text, 0, house.end())
        is_place = follows_a_detail and first_part.istitle() and re.search(r", *[^\W\d]", address)
        if asked or is_place or lexicon.street.search(address if before else first_part):
            if not asked and _HOUSE.search(address, 1) and not lexicon.street.search(first_part):
                continue  # One more item, with the address still to come.
            details["address"] = _strip_courtesies(address, lexicon)
            if asked and _NAME.fullmatch(tidy(before)) and not is_empty(without(before, lexicon.opener)):
                details.setdefault("name", tidy(before))
                return ""
            return before
    is_place = lexicon.street.search(text) or re.search(r"\d +\w|\w, *\w", text) or tidy(text).istitle()
    if asked and is_place and "?" not in text and not lexicon.says_nothing(text):
        details["address"] = _strip_courtesies(text, lexicon)
        return ""
    return text
