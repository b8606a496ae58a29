"""Decides which CRM contacts a customer may see and how much of them, and validates contact arguments."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import AfterValidator, AliasChoices, Field, JsonValue

from agents.connectors import ownership
from agents.connectors.crm.base import Contact, CrmConnector
from agents.models import Call, Principal
from agents.store.requests import Text
from console.errors import Refusal

KIND = "contact"
MAX_OWNED = 3
MAX_SAME_EMAIL = 10  # Salesforce lets contacts share an address.
MAX_SHOWN = 200
MAX_A_DAY = 10


def is_email(text: str) -> bool:
    with suppress(ValidationError):
        validate_email(text)
        return True
    return False


def _validate_email(text: str) -> str:
    if text and not is_email(text):
        raise ValueError("Give a whole email address, such as ann@example.com")
    return text.lower()


def _validate_phone(text: str) -> str:
    """Validate a phone number. It serves as proof, so it must not be able to hold the email address."""
    if text and not (re.fullmatch(r"[0-9 ().+-]+", text) and 8 <= sum(map(str.isdigit, text)) <= 15):
        raise ValueError("Give a whole phone number, of 8 to 15 digits")
    return text


Email = Annotated[Text, Field(max_length=80), AfterValidator(_validate_email)]
Phone = Annotated[Text, Field(max_length=25), AfterValidator(_validate_phone)]
EMAIL_NAMES = AliasChoices("email", "email_address", "contact_email")
PHONE_NAMES = AliasChoices("phone", "phone_number", "mobile")


def owned_contacts(crm: CrmConnector, principal: Principal, email: str = "") -> list[Contact]:
    """Return the contacts already known to be a customer's, latest first, optionally filtered by `email`."""
    references = ownership.owned_references(crm.connection, principal, KIND, MAX_OWNED)
    fetched = (crm.contact(reference.split()[0]) for reference in references)
    found = [each for each in fetched if each and each.reference in references]
    named = ownership.api_name(principal).lower()
    if is_email(named) and all(each.email.lower() != named for each in found):
        found += crm.find_by_email(named, 1)
    return [each for each in found if email in ("", each.email.lower())]


def find_with_proof(crm: CrmConnector, principal: Principal, email: str, phone: str) -> Contact:
    """Fetch a customer's contact by email address, with its phone number as proof.

    A number that does not match counts as a guess, and raises `NotOwner`.
    """
    if known := owned_contacts(crm, principal, email):
        return known[0]

    def fetch() -> Contact | None:
        offered = (phone, ownership.api_name(principal))
        found = crm.find_by_email(email, MAX_SAME_EMAIL)
        return next((each for each in found if ownership.any_match(offered, each.phones)), None)

    proof = "the phone number that the shop has for them"
    return ownership.fetch_owned(crm.connection, principal, KIND, email, fetch, detail=phone, proof=proof)


def contact_data(contact: Contact, principal: Principal) -> dict[str, JsonValue]:
    """Describe a contact for a tool's result: in full for staff, and masked for a customer."""
    if not principal.is_staff:
        return masked_data(contact.name, contact.email, contact.phones)
    return _shown(id=contact.id, name=contact.name, email=contact.email, phone=", ".join(contact.phones))


def masked_data(name: str, email: str, phones: Iterable[str]) -> dict[str, JsonValue]:
    """Describe a contact with its phone numbers masked, since nobody verifies a customer's email address."""
    endings = ", ".join(f"***{ownership.normalize(each)[-3:]}" for each in phones if each)
    return _shown(name=name, email=email, phone=endings)


def _shown(**facts: str) -> dict[str, JsonValue]:
    return {key: fact[:MAX_SHOWN] for key, fact in facts.items() if fact}


def submitted_contacts(
    crm: CrmConnector, principal: Principal, email: str = ""
) -> list[dict[str, JsonValue]]:
    """Return the contacts that a customer asked to save, as they gave them, latest first.

    These are shown instead of the CRM's records, which would reveal whether it already knew an address.
    """
    calls = _calls_of(crm, principal, "create_contact").select_related("outcome__response").order_by("pk")
    results = (call.latest_result for call in calls)
    saved = {str(each.data["email"]): each.data for each in results if each and "email" in each.data}
    # An API caller vouches for this address, so the CRM's record may be shown.
    saved.pop(ownership.api_name(principal).lower(), None)
    return [data for address, data in reversed(saved.items()) if email in ("", address)]


def check_daily_limit(crm: CrmConnector, principal: Principal, tool: str) -> None:
    """Refuse a customer who has already used this tool `MAX_A_DAY` times in the last day."""
    recent = _calls_of(crm, principal, tool).filter(admitted_at__gt=timezone.now() - ownership.WINDOW)
    if not principal.is_staff and recent.filter(outcome__isnull=False).count() >= MAX_A_DAY:
        raise Refusal(
            f"Nothing was saved: a customer may do this {MAX_A_DAY} times a day. Offer a person's help."
        )


def subject(contact: Contact) -> str:
    return f"contact:{contact.id}"


def _calls_of(crm: CrmConnector, principal: Principal, tool: str) -> QuerySet[Call]:
    return Call.objects.filter(step__turn__conversation__principal=principal, tool=tool, system=crm.identity)
