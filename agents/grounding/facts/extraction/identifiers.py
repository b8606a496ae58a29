"""Reads links, email addresses, phone numbers and codes."""

import re

from agents.grounding.facts import vocabulary
from agents.grounding.facts.extraction.numbers import CURRENCY_SIGN
from agents.grounding.facts.extraction.rules import Hit, Rule
from agents.grounding.facts.figures import Figure, Kind

PHONE_LENGTHS = range(8, 16)
MIN_UNLABELLED_CODE = 6
_DOMAINS = "com|net|org|io|shop|store|app|info|vn|co|id|th|cn|jp|kr|ru|de|fr|es|br|uk|me|ly"
_PHONE_START = re.compile(r"[+(]|0\d|1[389]00[ .]?\d|8 \(")
_PHONE_GROUPS = re.compile(r"(?:\d-)?\d{3}[-. ]\d{3,4}[-. ]\d{4}|1[568]\d\d-\d{4}|\d{3} \d{3} (?!000)\d{3}")
_NO_PHONE = re.compile(
    r"""[\d.]+[.,]000$ | [1-9]\d+000$ # An amount
    | \d\d\.\d\d\ ?-\ ?\d\d\.\d\d$    # Opening hours
    | \d\d[.-]\d\d[.-]20\d\d(?!\d)    # A date
    """,
    re.VERBOSE,
)
_NO_CODE = re.compile(
    r"""[\d-]+(?:[a-z]{1,7}|(?:-[a-z]+)+)                      # 250ml, 30-day
    | [\d-]+(?:tr|k|jt|h|g|m|x)\d{1,4}[a-z]{0,3}(?:-\w+)?      # 1tr2, 9h30, 20x30cm
    | \d+x\d+x\d+[a-z]{0,3}                                     # 60x30x36cm
    | (?:x|rp|rm|rs|usd|eur|gbp|vnd)\d+[a-z]{0,2}              # x2, Rp20rb
    | (?:\d+[a-z]{1,2}|[ap]m)-\d\d?(?:[a-z]{1,2}\d{0,2})?      # 9am-6pm
    """,
    re.VERBOSE,
)
_LONG_NUMBER = re.compile(r"(?:\d{8,}|(?=.{10})\d+(?:-\d+){2,})(?<!000)")


def link_rule() -> Rule:
    host, path = r"(?:[a-z\d-]{1,63}\.){1,5}", r"[!#-&*-;=?-z~]"
    email = rf"[a-z\d._+-]{{1,64}}@{host}[a-z]{{2,12}}"
    marked = rf"(?:https?://|www\.){path}{{1,500}}"
    bare = rf"{host}(?:{_DOMAINS})(?![a-z\d])(?:/{path}{{0,500}})?"
    return Rule(rf"(?<![a-z\d._+-])(?:{email}|{marked}|{bare})(?<![.,;:!?`\]])", _read_link, False)


def _read_link(hit: Hit) -> Figure:
    address = re.sub(r"^(?:https?://)?(?:www\.)?", "", hit[0])
    return hit.figure(Kind.LINK, keys=[address.partition("#")[0].rstrip("/")])


def phone_rule() -> Rule:
    group = r"[ .-]?\d{1,4}\)?| ?\(\d{1,4}\)(?=.\d)"
    return Rule(rf"(?<![\da-z+#-])(?<!\d[.,])\(?\+?\d(?:{group}){{2,8}}+(?![a-z])", _read_phone)


def _read_phone(hit: Hit) -> Figure | None:
    digits = re.sub(r"\D", "", hit[0].replace("(0)", ""))
    has_phone_form = _PHONE_START.match(hit[0]) or _PHONE_GROUPS.fullmatch(hit[0])
    if has_phone_form and len(digits) in PHONE_LENGTHS and not _NO_PHONE.match(hit[0]):
        return hit.figure(Kind.PHONE, keys=[digits])
    return None


def code_rules() -> list[Rule]:
    """Match codes such as "DH-20417" and "#1042", and those in capitals after a word such as "coupon"."""
    with_digits = Rule(r"(?<![a-z\d#])#?[a-z\d]{1,40}+(?:[-_][a-z\d]{1,40}+){0,6}", _read_code)
    return [with_digits, Rule(r"(?<![a-z\d])[a-z]{4,20}(?![a-z\d])", _read_capitals, needs_digit=False)]


def _read_code(hit: Hit) -> Figure | None:
    if hit[0].isalpha():
        return None
    key = re.sub(r"[\W_]", "", hit[0])
    if hit[0].startswith("#"):
        is_code = len(key) > 2
    elif key.isdigit():
        is_code = bool(_LONG_NUMBER.fullmatch(hit[0])) and not _has_currency(hit)
    else:
        is_code = not _NO_CODE.fullmatch(hit[0])
    return hit.figure(Kind.CODE, keys=[key]) if is_code and not key.isalpha() else None


def _has_currency(hit: Hit) -> bool:
    return vocabulary.starts("currency", hit.after) or bool(re.search(f"{CURRENCY_SIGN} ?$", hit.before))


def _read_capitals(hit: Hit) -> Figure | None:
    if not hit.written.isupper() or vocabulary.has("no_code", hit[0]):
        return None
    is_for_checkout = len(hit[0]) >= MIN_UNLABELLED_CODE and vocabulary.has("checkout", hit.after)
    is_code = is_for_checkout or vocabulary.ends("code", hit.before)
    return hit.figure(Kind.CODE, keys=[hit[0]]) if is_code else None
