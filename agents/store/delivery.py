"""Checks an order's recipient, phone number and address, and finds the shipping rule for an address."""

import re
from collections.abc import Iterable, Sequence

from agents.base.catalogues import UNSPACED
from agents.base.names import normalize_code, tokens
from agents.models import Principal
from agents.store.reports import Declined, Obstacle, Problem
from agents.store.requests import OrderRequest
from agents.store.terms import DETAILS, Detail, ShippingRule, Terms
from audit.models import ERASED

PHONE_DIGITS = range(7, 16)
WANTED = {"name": "the recipient's name", "phone": "a phone number", "address": "a delivery address"}
_SAME_PLACE = (
    {"hochiminh", "hochiminhcity", "hcm", "hcmc", "tphcm", "saigon", "sg"},
    {"hanoi", "hn", "tphn"},
)
_KIND_OF_PLACE = re.compile(r"\A(?:tp|thanhpho|tinh)(?=...)|(?<=...)(?:city|province)\Z")
_DISTRICT = re.compile(r"\A(?:quan|district)(?=\d+\Z)")
_PARTS = re.compile(r"[,;]| [-–] ")
_ASIDE = re.compile(r"\([^()]*\)")
_COUNTRY = re.compile(r"\b(?:vi[eệ]t ?nam|vn)\W*\Z", re.IGNORECASE)
_HOUSE_NUMBER = re.compile(r"(?:so|sonha|no)?\d+[a-z]?\d*")


def with_remembered(request: OrderRequest, terms: Terms, customer: Principal) -> OrderRequest:
    """Fill in the details that a request leaves out from the customer's latest order that has any of them.

    One that the shop would now refuse is left out, so that the customer is asked for it.
    """
    if not (lacking := [each for each in terms.required if not getattr(request, each)]):
        return request
    given = customer.orders.exclude(**dict.fromkeys(lacking, "")).order_by("-number")
    latest = given.values(*lacking).first() or {}
    return request.model_copy(
        update={name: text for name, text in latest.items() if _is_still_usable(name, text, terms)}
    )


def missing_from(request: OrderRequest, terms: Terms) -> tuple[Detail, ...]:
    return tuple(each for each in DETAILS if each in terms.required and not _is_given(request, each))


def require_details(request: OrderRequest, terms: Terms) -> None:
    """Raise `Declined` if a detail that the shop needs is missing."""
    if not (missing := missing_from(request, terms)):
        return
    problems: dict[tuple[str, ...], Problem] = {
        (): Problem.NAME,
        ("phone",): Problem.PHONE,
        ("address",): Problem.ADDRESS,
        ("phone", "address"): Problem.DELIVERY,
    }
    problem = problems[tuple(each for each in missing if each != "name")]
    needed = " and ".join(WANTED[each] for each in missing)
    message = f"This shop needs {needed} for an order. Ask the customer."
    raise Declined(message, Obstacle(problem=problem, missing=missing))


def check_details(phone: str, address: str, terms: Terms) -> None:
    """Raise `Declined` if a phone number or an address that was given could not be used by a courier."""
    if not terms.checks_details:
        return
    if phone and not is_phone_number(phone, terms.country):
        message = "That phone number is not a valid one. Ask the customer to check it."
        raise Declined(message, Obstacle(problem=Problem.BAD_PHONE))
    if address and terms.delivers and not _is_whole(address, terms.shipping):
        message = "That address is incomplete. Ask the customer for the house, street and town."
        raise Declined(message, Obstacle(problem=Problem.BAD_ADDRESS))


def is_phone_number(text: str, country: str) -> bool:
    """Whether a number exists in its country's plan. If no country is known, only its length is checked."""
    import phonenumbers  # Slow to load, and only an order needs it.

    if not (country or text.startswith("+")):
        return sum(map(str.isdigit, text)) in PHONE_DIGITS
    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(text, country or None))
    except phonenumbers.NumberParseException:
        return False


def rule_for(address: str, rules: Sequence[ShippingRule]) -> ShippingRule | None:
    """Return the first rule that names a place in the address, or else the rule for everywhere else.

    A place counts where it ends the address or one of its last parts, and so "Xa lộ Hà Nội, Biên Hòa" is not
    in Hà Nội.
    """
    places = _places_in(address)
    named = {
        region: _plain(region) for rule in rules for region in rule.regions if places & spellings(region)
    }
    meant = {  # "West Virginia" also ends in "Virginia".
        region
        for region, name in named.items()
        if not any(other != name and other.endswith(name) for other in named.values())
    }
    covering = (rule for rule in rules if meant.intersection(rule.regions))
    return next(covering, None) or next((rule for rule in rules if not rule.regions), None)


def require_rule(address: str, rules: Sequence[ShippingRule]) -> ShippingRule:
    """Return the rule for an address, or raise `Declined` if the shop does not deliver there."""
    if rule := rule_for(address, rules):
        return rule
    regions = tuple(region for each in rules for region in each.regions)
    message = "The shop delivers only to the regions listed. The address has to end with its region."
    raise Declined(message, Obstacle(problem=Problem.REGION, regions=regions))


def is_in(address: str, place: str) -> bool:
    return bool(_places_in(address) & spellings(place))


def _is_still_usable(detail: str, text: str, terms: Terms) -> bool:
    try:
        check_details(text if detail == "phone" else "", text if detail == "address" else "", terms)
        if detail == "address" and terms.shipping:
            require_rule(text, terms.shipping)
    except Declined:
        return False
    return text != ERASED


def _is_given(request: OrderRequest, detail: Detail) -> bool:
    if detail == "phone":
        return sum(map(str.isdigit, request.phone)) >= PHONE_DIGITS.start
    return bool(getattr(request, detail))


def _is_whole(address: str, rules: Iterable[ShippingRule]) -> bool:
    """Whether an address is more than a word or two, and more than the name of a city."""
    cities = set().union(*_SAME_PLACE, *(spellings(each) for rule in rules for each in rule.regions))
    words = len(tokens(address)) + len(re.findall(f"[{UNSPACED}]", address)) // 2
    return words >= 3 and _plain(_COUNTRY.sub("", address)) not in cities


def _places_in(address: str) -> set[str]:
    """Return what could be a place's name: each part after the street, and the last part's endings."""
    address = _ASIDE.sub(" ", address)
    places = set()
    for text in (address, _COUNTRY.sub("", address)):
        parts = [each for each in _PARTS.split(text) if tokens(each)]
        has_number_apart = len(parts) > 2 and _HOUSE_NUMBER.fullmatch(normalize_code(parts[0]))
        for kept in (parts, [*map(_without_postcode, parts)]):  # "Quận 1" needs its number.
            last = next(filter(None, reversed(kept)), "")
            places |= {*kept[2 if has_number_apart else 1 :], *(last[word.start :] for word in tokens(last))}
    return {*map(_plain, places)} - {""}


def _without_postcode(part: str) -> str:
    return " ".join(word for word in part.split() if not any(map(str.isdigit, word)))


def spellings(region: str) -> set[str]:
    plain = _plain(region)
    return next((names for names in _SAME_PLACE if plain in names), {plain})


def _plain(place: str) -> str:
    return _DISTRICT.sub("q", _KIND_OF_PLACE.sub("", normalize_code(place)))
