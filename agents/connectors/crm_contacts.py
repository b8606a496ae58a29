"""Which contacts a customer reaches, what they are shown of them, and the arguments that name one."""

import re
from contextlib import suppress
from typing import Annotated

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from pydantic import AfterValidator, AliasChoices, Field, JsonValue

from agents.connectors import ties
from agents.connectors.crm import Contact, Crm
from agents.models import Principal
from agents.store.requests import Text

KIND = "contact"
MAX_THEIRS = 3
MAX_NAMESAKES = 10  # Salesforce lets contacts share an address.
MAX_SHOWN = 200


def is_email(text: str) -> bool:
    with suppress(ValidationError):
        validate_email(text)
        return True
    return False


def _email(text: str) -> str:
    if text and not is_email(text):
        raise ValueError("Give a whole email address, such as ann@example.com")
    return text.lower()


def _phone(text: str) -> str:
    """It serves as proof, so it must not be able to repeat the email address."""
    if text and not (re.fullmatch(r"[0-9 ().+-]+", text) and 8 <= sum(map(str.isdigit, text)) <= 15):
        raise ValueError("Give a whole phone number, of 8 to 15 digits")
    return text


Email = Annotated[Text, Field(max_length=80), AfterValidator(_email)]
Phone = Annotated[Text, Field(max_length=25), AfterValidator(_phone)]
EMAIL_NAMES = AliasChoices("email", "email_address", "contact_email")
PHONE_NAMES = AliasChoices("phone", "phone_number", "mobile")


def theirs(crm: Crm, principal: Principal, email: str = "") -> list[Contact]:
    """Those that need no proof, latest first. With `email`, only those that have it."""
    references = ties.tied(crm.connection, principal, KIND, MAX_THEIRS)
    fetched = (crm.contact(reference.split()[0]) for reference in references)
    found = [each for each in fetched if each and each.reference in references]
    named = ties.named(principal).lower()
    if is_email(named) and all(each.email.lower() != named for each in found):
        found += crm.with_email(named, 1)
    return [each for each in found if email in ("", each.email.lower())]


def prove(crm: Crm, principal: Principal, email: str, phone: str) -> Contact:
    """A customer's contact by its address. A phone number that does not match costs them a try."""
    if known := theirs(crm, principal, email):
        return known[0]

    def fetch() -> Contact | None:
        offered = (phone, ties.named(principal))
        for contact in crm.with_email(email, MAX_NAMESAKES):
            if any(ties.matches(each, known) for each in offered for known in contact.phones):
                return contact
        return None

    proof = "the phone number that the shop has for them"
    return ties.reach(crm.connection, principal, KIND, email, fetch, detail=phone, proof=proof)


def shown(contact: Contact, principal: Principal) -> dict[str, JsonValue]:
    """Nobody checks that an address is its giver's own, so a customer never reads a whole phone number."""
    phones = [each if principal.is_staff else f"***{ties.normal(each)[-3:]}" for each in contact.phones]
    facts = {"id": contact.id, "name": contact.name, "email": contact.email, "phone": ", ".join(phones)}
    return {name: fact[:MAX_SHOWN] for name, fact in facts.items() if fact}


def subject(contact: Contact) -> str:
    return f"contact:{contact.id}"
