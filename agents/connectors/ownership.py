"""Decides which records of an outside system a customer may access. Nothing that the model says counts.

A customer owns a record if they created it through Keepword, if it bears the name that the shop's own program
gave them, or if they know one of its private details. Guesses at a detail are limited per customer, per
record and per detail. Where the connection is None, the record is an order in the built-in store.
"""

import re
from collections.abc import Callable, Collection
from datetime import timedelta
from typing import Protocol, TypeVar

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from agents.models import Connection, Guess, Ownership, Principal, Store
from console.errors import Refusal
from console.text import normalized

WINDOW = timedelta(days=1)
TRIES_PER_CUSTOMER = 5
TRIES_PER_RECORD = 10  # A web visitor can get a new identity at will.
TRIES_PER_DETAIL = 10  # Order numbers may be sequential, so one detail could be tried on many.
MIN_DETAIL = 5
_PHONE = re.compile(r"[(+\d][\d\s().+-]{7,24}")
_EMAIL = re.compile(r"[\w.+'-]+@[\w-]+(\.[\w-]+)+")
# Placeholder addresses, typed or filled in by the store for a buyer who gave none.
_PLACEHOLDER_EMAIL = re.compile(
    r"\A(guest|none|test|unknown|khach(le|hang)?|no-?(e?mail|reply))@|@haravan\.com\Z"
)


class Owned(Protocol):
    """A record in an outside system that a customer can prove to be theirs."""

    @property
    def reference(self) -> str:
        """The record's id in the outside system."""

    @property
    def details(self) -> Collection[str]:
        """Facts that only the record's owner would know, such as a phone number or a pairing code."""


Record = TypeVar("Record", bound=Owned)


class NotOwner(Refusal):
    """The record was not found, or is somebody else's. A customer gets the same message in both cases."""


def fetch_owned(
    connection: Connection | None,
    principal: Principal,
    kind: str,
    reference: str,
    fetch: Callable[[], Record | None],
    *,
    detail: str = "",
    proof: str,
    accounts: Callable[[Record], Collection[str]] = lambda record: (),
) -> Record:
    """Fetch a record for staff or for its owner, and raise `NotOwner` for anybody else.

    `detail` is what the customer offered as proof, and `proof` describes what to ask them for, such as "the
    phone number on the order". `accounts` returns the owner's public ids, which are compared with `api_name`
    but never accepted as a detail.
    """
    if principal.is_staff or is_owner(connection, principal, kind, reference):
        if record := fetch():
            return record
        raise NotOwner(f"No {kind} {reference} was found. Check it.")
    guess = _record_guess(connection, principal, f"{kind} {reference}", detail) if detail else None
    try:
        record = fetch() if detail or api_name(principal) else None
    except Refusal:
        if guess:  # It could not be checked, so it counts towards no limit.
            guess.delete()
        raise
    if record and (
        any_match([detail, api_name(principal)], record.details)
        or any_match([api_name(principal)], accounts(record))
        or is_owner(connection, principal, kind, record.reference)
    ):
        if guess:
            guess.delete()
        record_owner(connection, principal, kind, record.reference)
        return record
    if detail:
        raise NotOwner(
            f"No {kind} {reference} with that detail was found. Have them check both, or offer a person."
        )
    raise NotOwner(f"No {kind} {reference} is known to be this customer's. Ask them for {proof}.")


def record_owner(connection: Connection | None, principal: Principal, kind: str, reference: str) -> None:
    made = Ownership(connection=connection, principal=principal, kind=kind, reference=reference)
    Ownership.objects.bulk_create([made], ignore_conflicts=True)


def is_owner(connection: Connection | None, principal: Principal, kind: str, reference: str) -> bool:
    return principal.ownerships.filter(connection=connection, kind=kind, reference=reference).exists()


def owned_references(connection: Connection, principal: Principal, kind: str, most: int) -> list[str]:
    """Return the references of the records that a principal is known to own, latest first."""
    theirs = connection.ownerships.filter(principal=principal, kind=kind).order_by("-pk")
    return list(theirs.values_list("reference", flat=True)[:most])


def api_name(principal: Principal) -> str:
    """Return the name that an API caller gave this customer, or "" on any other channel.

    It can be trusted, since the caller holds one of the shop's keys and customers cannot choose it.
    """
    channel, _, name = principal.handle.partition(":")
    return name if channel == "api" and not principal.is_staff else ""


def matches(offered: str, known: str) -> bool:
    """Whether an offered detail equals a known one. A short or masked one (******89) matches nothing."""
    plain = normalize(known)
    return len(plain) >= MIN_DETAIL and "*" not in plain and constant_time_compare(normalize(offered), plain)


def any_match(offered: Collection[str], known: Collection[str]) -> bool:
    return any(matches(one, other) for one in offered for other in known)


def is_private(detail: str) -> bool:
    """Whether a detail is a whole phone number or email address, and not a mask or a placeholder."""
    plain = normalize(detail)
    if _EMAIL.fullmatch(plain):
        return not _PLACEHOLDER_EMAIL.search(plain)
    is_phone = bool(re.fullmatch("[0-9]{8,15}", plain))
    return is_phone and len(set(plain)) > 2 and plain not in "01234567890 09876543210"


def normalize(detail: str) -> str:
    """Normalise a detail for comparison: ignore case and spacing, and read +84 90 123 4567 as 0901234567."""
    text = normalized("NFKC", detail).strip().casefold()
    if _PHONE.fullmatch(text):
        return re.sub(r"\A(?:00)?840?(?=\d{9,10}\Z)", "0", re.sub(r"\D", "", text))
    return "".join(text.split())


@transaction.atomic
def _record_guess(connection: Connection | None, principal: Principal, record: str, detail: str) -> Guess:
    """Record a guess at a record's detail, or raise `NotOwner` if a limit is reached.

    Call it before fetching the record, so that concurrent guesses count too.
    """
    if connection:
        Connection.objects.select_for_update(no_key=True).filter(pk=connection.pk).exists()
    else:
        Store.objects.select_for_update().get_or_create(shop_id=principal.shop_id)
    guesses = Guess.objects.filter(connection=connection, principal__shop=principal.shop_id)
    guesses.filter(made_at__lt=timezone.now() - WINDOW).delete()
    about, offered = (
        salted_hmac("ties", normalize(each), algorithm="sha256").hexdigest() for each in (record, detail)
    )
    made = guesses.aggregate(
        by_customer=Count("pk", filter=Q(principal=principal)),
        at_record=Count("pk", filter=Q(about=about)),
        of_detail=Count("pk", filter=Q(detail=offered)),
    )
    if (
        made["by_customer"] >= TRIES_PER_CUSTOMER
        or made["at_record"] >= TRIES_PER_RECORD
        or made["of_detail"] >= TRIES_PER_DETAIL
    ):
        raise NotOwner("Too many details did not match, so no more are checked today. Offer a person's help.")
    return principal.guesses.create(connection=connection, about=about, detail=offered)
