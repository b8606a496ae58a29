"""Decides which of another system's records a customer may reach. The model's word counts for nothing.

A record is theirs if they made it here, if the name that the shop's own program gave them is on it, or if
they know one of its details. Tries at that are limited for each customer, each record and each detail.
"""

import re
from collections.abc import Callable, Collection
from datetime import timedelta
from typing import Protocol, TypeVar

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from agents.models import Connection, Guess, Ownership, Principal
from console.errors import Refusal
from console.text import normalized

WINDOW = timedelta(days=1)
TRIES_PER_CUSTOMER = 5
TRIES_PER_RECORD = 10  # A web visitor can become somebody new at will.
TRIES_PER_DETAIL = 10  # And order numbers may run in sequence.
MIN_DETAIL = 5
_PHONE = re.compile(r"[(+\d][\d\s().+-]{7,24}")
_EMAIL = re.compile(r"[\w.+'-]+@[\w-]+(\.[\w-]+)+")
# What is typed, or filled in by the store, for a buyer who gave no address.
_NOBODYS = re.compile(r"\A(guest|none|test|unknown|khach(le|hang)?|no-?(e?mail|reply))@|@haravan\.com\Z")


class Owned(Protocol):
    @property
    def reference(self) -> str:
        """The system's own id for it."""

    @property
    def details(self) -> Collection[str]:
        """What only its owner would know: a phone number, an email address, a code."""


Record = TypeVar("Record", bound=Owned)


class NotOwner(Refusal):
    """Worded alike whether or not the record exists."""


def fetch_owned(
    connection: Connection,
    principal: Principal,
    kind: str,
    reference: str,
    fetch: Callable[[], Record | None],
    *,
    detail: str = "",
    proof: str,
    accounts: Callable[[Record], Collection[str]] = lambda record: (),
) -> Record:
    """Fetches a record for somebody who may reach it, and refuses anybody else.

    `proof` names the detail to ask for, such as "the phone number on the order". `accounts` gives its owner's
    public ids. They count as the name that the shop's program gave, and never as a detail.
    """
    if principal.is_staff or is_owner(connection, principal, kind, reference):
        if record := fetch():
            return record
        raise NotOwner(f"No {kind} {reference} was found. Check it.")
    guess = _spend_a_try(connection, principal, f"{kind} {reference}", detail) if detail else None
    try:
        record = fetch() if detail or api_name(principal) else None
    except Refusal:
        _give_back(guess)
        raise
    if record and (
        any(matches(offered, known) for offered in (detail, api_name(principal)) for known in record.details)
        or any(matches(api_name(principal), known) for known in accounts(record))
        or is_owner(connection, principal, kind, record.reference)
    ):
        _give_back(guess)
        record_owner(connection, principal, kind, record.reference)
        return record
    if detail:
        raise NotOwner(
            f"No {kind} {reference} with that detail was found. Have them check both, or offer a person."
        )
    raise NotOwner(f"No {kind} {reference} is known to be this customer's. Ask them for {proof}.")


def record_owner(connection: Connection, principal: Principal, kind: str, reference: str) -> None:
    made = Ownership(connection=connection, principal=principal, kind=kind, reference=reference)
    Ownership.objects.bulk_create([made], ignore_conflicts=True)


def is_owner(connection: Connection, principal: Principal, kind: str, reference: str) -> bool:
    return connection.ownerships.filter(principal=principal, kind=kind, reference=reference).exists()


def owned_references(connection: Connection, principal: Principal, kind: str, most: int) -> list[str]:
    """Latest first."""
    theirs = connection.ownerships.filter(principal=principal, kind=kind).order_by("-pk")
    return list(theirs.values_list("reference", flat=True)[:most])


def api_name(principal: Principal) -> str:
    """What a program that holds one of the shop's keys calls this customer. Nobody chooses their own."""
    channel, _, name = principal.handle.partition(":")
    return name if channel == "api" and not principal.is_staff else ""


def matches(offered: str, known: str) -> bool:
    """A detail that the system has masked, as in ******89, matches nothing."""
    plain = normalize(known)
    return len(plain) >= MIN_DETAIL and "*" not in plain and constant_time_compare(normalize(offered), plain)


def is_private(detail: str) -> bool:
    """Whether it is a whole phone number or email address, and no mask or placeholder."""
    plain = normalize(detail)
    if _EMAIL.fullmatch(plain):
        return not _NOBODYS.search(plain)
    is_phone = bool(re.fullmatch("[0-9]{8,15}", plain))
    return is_phone and len(set(plain)) > 2 and plain not in "01234567890 09876543210"


def normalize(detail: str) -> str:
    """Sets case and spacing aside, and reads +84 90 123 4567 as 0901234567."""
    text = normalized("NFKC", detail).strip().casefold()
    if _PHONE.fullmatch(text):
        return re.sub(r"\A(?:00)?840?(?=\d{9,10}\Z)", "0", re.sub(r"\D", "", text))
    return "".join(text.split())


@transaction.atomic
def _spend_a_try(connection: Connection, principal: Principal, record: str, detail: str) -> Guess:
    """Before the record is fetched, so that tries made at the same moment count too."""
    Connection.objects.select_for_update(no_key=True).filter(pk=connection.pk).exists()
    connection.guesses.filter(made_at__lt=timezone.now() - WINDOW).delete()
    about, offered = (
        salted_hmac("ties", normalize(each), algorithm="sha256").hexdigest() for each in (record, detail)
    )
    made = connection.guesses.aggregate(
        by=Count("pk", filter=Q(principal=principal)),
        at=Count("pk", filter=Q(about=about)),
        of=Count("pk", filter=Q(detail=offered)),
    )
    if made["by"] >= TRIES_PER_CUSTOMER or made["at"] >= TRIES_PER_RECORD or made["of"] >= TRIES_PER_DETAIL:
        raise NotOwner("Too many details did not match, so no more are checked today. Offer a person's help.")
    return connection.guesses.create(principal=principal, about=about, detail=offered)


def _give_back(guess: Guess | None) -> None:
    if guess:
        guess.delete()
