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
_AFTER_PLACE = re.compile(r"(?:[\s.]*(?:\d+|vi[eệ]t ?nam|vn|city|province)\b)*[\s.]*\Z", re.IGNORECASE)


def with_remembered(request: OrderRequest, terms: Terms, customer: Principal) -> OrderRequest:
    """Fill in the details that a request lacks from the customer's latest order that has an address."""
    if not (lacking := missing_from(request, terms)):
        return request
    latest = customer.orders.exclude(address__in=("", ERASED)).order_by("-number").values(*lacking).first()
    return request.model_copy(update=latest or {})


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
    named = (rule for rule in rules if any(places & _spellings(region) for region in rule.regions))
    return next(named, None) or next((rule for rule in rules if not rule.regions), None)


def _is_given(request: OrderRequest, detail: Detail) -> bool:
    if detail == "phone":
        return sum(map(str.isdigit, request.phone)) >= PHONE_DIGITS.start
    return bool(getattr(request, detail))


def _is_whole(address: str, rules: Iterable[ShippingRule]) -> bool:
    """Whether an address is more than a word or two, and more than the name of a city."""
    cities = set().union(*_SAME_PLACE, *(_spellings(each) for rule in rules for each in rule.regions))
    words = len(tokens(address)) + len(re.findall(f"[{UNSPACED}]", address)) // 2
    return words >= 3 and _plain(address) not in cities


def _places_in(address: str) -> set[str]:
    """Return what could be a place's name: the last part's endings, and each whole part after the first."""
    parts = [_AFTER_PLACE.sub("", each) for each in re.split(r"[,;]| [-–] ", address)]
    whole = re.split(r"[,;]| [-–] ", address)[1:]  # "Quận 1" keeps its number here.
    *before, last = [each for each in parts if each.strip()] or [""]
    endings = (last[word.start :] for word in tokens(last))
    return {*map(_plain, [*before[1:], *whole, *endings])} - {""}


def _spellings(region: str) -> set[str]:
    plain = _plain(region)
    return next((names for names in _SAME_PLACE if plain in names), {plain})


def _plain(place: str) -> str:
    return _KIND_OF_PLACE.sub("", normalize_code(place))
