"""Extracts what an order needs besides its items from a message."""

import re
from collections.abc import Collection
from itertools import pairwise

from agents.base.names import Tokens, tokens
from agents.llm.router.languages.base import Lexicon
from agents.llm.router.payment import take_code, take_way_to_pay
from agents.llm.router.text import blank, is_empty, skip, tidy, without

Details = dict[str, str]
"""Delivery details, a discount code and a way to pay, keyed by `create_order`'s argument names."""

LIMITS = {"name": 200, "phone": 40, "address": 500, "note": 1000, "discount_code": 60, "payment": 40}
FOR_ONE_ORDER = ("note", "discount_code", "payment")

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
_ALSO_A_WORD = re.compile(r"(?i)\b(?:huy|dung|[dđ][aạ]t)\b")
_PIECES = re.compile(r"\n| {7,}|(?<=\w{3})\. ")
_LABELLED_DIGITS = re.compile(r": *\d+\b")
_SHORT_PHONE = re.compile(r"(?<![\w/])0\d{3,}\b|^\d{3,}$")
_SENTENCE_END = re.compile(r"[\n;!?]|(?<=\w{4})\.(?= |$)|(?<=\d)\.(?= \D|$)")


def take_details(text: str, lexicon: Lexicon, *, asked: Collection[str] = ()) -> tuple[Details, str]:
    """Return the details and the text without them. Those that were `asked` for need no labels."""
    details: Details = {}
    code, text = take_code(text, lexicon)
    payment, text = take_way_to_pay(text, lexicon)
    notes = [*_EMAIL.findall(text), *lexicon.remark.findall(text)]
    text = without(text, _EMAIL, lexicon.remark)
    labels = _labels(text, lexicon, "phone" in asked)
    for (start, value_start, kind), (limit, _, _) in pairwise([*labels, (len(text), 0, "")]):
        if value := _value(kind, text[value_start:limit], lexicon):
            details[kind] = _strip_courtesies(value, lexicon)
            text = blank(text, start, value_start + len(value))
    if "phone" in asked and "phone" not in details and (short := _SHORT_PHONE.search(text)):
        details["phone"], text = short[0], f"{text[: short.start()]}\n{text[short.end() :]}"
    if asked:
        text = _take_answers(text, details, lexicon, asked)
    elif details:
        text = _take_unlabelled(text, details, lexicon)
    details |= {"discount_code": code, "payment": payment}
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
        if _phone(text[match.end() :].lstrip(" :.")) or _LABELLED_DIGITS.match(text, match.end()):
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
        if phone := _phone(text[start:]):
            return text[: start + len(phone)]
        return digits[0] if (digits := _LABELLED_DIGITS.match(text)) else ""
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


def _take_unlabelled(text: str, details: Details, lexicon: Lexicon) -> str:
    """Add what stands beside other details, as in "…, Ann Lee, 555 0100, 12 High Street", to `details`."""
    for house in _HOUSE.finditer(text) if "address" not in details else ():
        first_part = re.split(r"[,;\n]", text[house.end() :])[0]
        before, address = text[: house.start()], text[house.end() :]
        follows_a_detail = not is_empty(before) and _GAP.search(text, 0, house.end())
        is_place = follows_a_detail and first_part.istitle() and re.search(r", *[^\W\d]", address)
        if is_place or lexicon.street.search(address if before else first_part):
            if _HOUSE.search(address, 1) and not (is_place or lexicon.street.search(first_part)):
                continue  # One more item, with the address still to come.
            details["address"] = _strip_courtesies(_joined(address), lexicon)
            text = before
            break
    last = re.search(rf"(?:^|[,;.\n]) *({_NAME.pattern})\W*$", text)
    name = last[1] if last and "phone" in details and "name" not in details else ""
    is_request = lexicon.likely_order.match(name) or lexicon.an_option.match(name)
    if last and len(name) > 1 and name.istitle() and not is_request and _is_name(name, lexicon):
        details["name"] = name
        return text[: last.start(1)]
    return text


def _take_answers(text: str, details: Details, lexicon: Lexicon, asked: Collection[str]) -> str:
    """Add a name and an address, in either order, from the answer to a question about them."""
    if "?" in text:
        return text
    address = ""
    for piece in _PIECES.split(text):
        piece = _strip_courtesies(piece, lexicon)
        first = re.split(r"[,;]| [-–] | (?=\d)", piece)[0]
        name = _strip_courtesies(first[skip(first, lexicon.before_a_name) :], lexicon)
        is_awaited = name.istitle() or details or first != piece or [*asked] == ["name"]
        is_named = "name" in asked or (first != piece and name.istitle() and "address" not in asked)
        if "name" not in details and is_named and is_awaited and _is_name(name, lexicon):
            details["name"], piece = name, tidy(piece[len(first) :])
        is_place = lexicon.street.search(piece) or re.search(r"\d\w* +\w|\w, *\w", piece) or piece.istitle()
        if (address or is_place) and not lexicon.says_nothing(piece):
            address = f"{address}, {piece}" if address else piece
    if address and "address" in asked:
        details.setdefault("address", _joined(address))
    return "" if details else text


def _is_name(text: str, lexicon: Lexicon) -> bool:
    words = _ALSO_A_WORD.sub("x", text)
    is_remark = not text.istitle() and any(
        each.search(words) for each in (lexicon.no, lexicon.hedge, lexicon.correction, lexicon.question)
    )
    is_other = is_remark or lexicon.place.search(text) or is_empty(without(words, lexicon.opener, lexicon.no))
    return bool(_NAME.fullmatch(text)) and not is_other


def is_also_a_name(text: str) -> bool:
    """Whether a message starts with a name that, without accents, reads as "cancel", "don't" or "order"."""
    return bool(_ALSO_A_WORD.match(text)) and re.split(r"[,;\n\d]", text)[0].istitle()


def _joined(lines: str) -> str:
    return ", ".join(filter(None, map(tidy, re.split(r", |\n", lines))))
