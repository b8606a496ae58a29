"""Adds a contact to the CRM. One that exists is never changed, and a customer is not told that it exists."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, model_validator

from agents.base.messages import Message, phrase
from agents.base.proposals import Proposal, quoted
from agents.base.results import Result
from agents.connectors import ownership
from agents.connectors.base import Family, one_at_a_time
from agents.connectors.crm import contacts
from agents.connectors.crm.base import Contact, ContactDetails, CrmConnector, DuplicateContact
from agents.connectors.crm.contacts import EMAIL_NAMES, PHONE_NAMES, Email, Phone
from agents.connectors.errors import before_writing
from agents.models import Call, Principal
from agents.store.requests import Text
from agents.tools.base import Context
from agents.tools.connected import Connected
from console.errors import Refusal
from console.text import N_

CLOCK_SKEW = timedelta(minutes=1)
MAX_FIRST_NAME = 40  # Salesforce's.


class NewContact(BaseModel, frozen=True):
    name: Text = Field(min_length=1, max_length=80, validation_alias=AliasChoices("name", "full_name"))
    email: Email = Field(validation_alias=EMAIL_NAMES)
    phone: Phone = Field("", description="If the customer gave it", validation_alias=PHONE_NAMES)

    @model_validator(mode="before")
    @classmethod
    def _in_one_name(cls, given: Any) -> Any:
        if isinstance(given, dict) and not {"name", "full_name"} & set(given):
            return {**given, "name": f"{given.get('first_name') or ''} {given.get('last_name') or ''}"}
        return given

    @property
    def person(self) -> ContactDetails:
        """The contact's details for a CRM, with the name split so that it reads in the order given."""
        first, _, last = self.name.rpartition(" ")
        parts = (first, last) if len(first) <= MAX_FIRST_NAME else ("", self.name)
        return ContactDetails(*parts, self.email, self.phone)


class CreateContact(Connected[CrmConnector, NewContact]):
    name = "create_contact"
    label = "Add contacts"
    description = (
        "Save a customer's name, email and phone as a new contact in the CRM, when they ask or agree."
    )
    arguments = NewContact
    family = Family.CRM
    changes = True
    for_customers = True
    is_personal = True

    def propose(self, context: Context, arguments: NewContact) -> Proposal:
        if not arguments.email:
            raise Refusal("No contact was created: it needs an email address. Ask for it.")
        contacts.check_daily_limit(self.provider, context.principal, self.name)
        detail = ", ".join(
            quoted(each) for each in (arguments.name, arguments.email, arguments.phone) if each
        )
        return Proposal(title=phrase("Save this contact"), detail=phrase("{items}.", items=detail))

    def act(self, context: Context, arguments: NewContact) -> Result:
        place = f"{self.provider.connection.uid} {arguments.email}"
        with one_at_a_time(place, "This contact is being saved already. Look it up in a moment."):
            with before_writing():  # Salesforce would make a second one.
                existing = self.provider.find_by_email(arguments.email, 1)
            if not existing:
                with suppress(DuplicateContact):
                    return self._saved_result(
                        context.principal, arguments, self.provider.add_contact(arguments.person)
                    )
        if context.principal.is_staff:
            raise Refusal("No contact was created. The CRM has one like it already, which was left as it is.")
        with suppress(Refusal):  # Their later tickets are linked to it, if the phone number matches.
            contacts.find_with_proof(self.provider, context.principal, arguments.email, arguments.phone)
        return _result_for_customer(arguments)

    def look_up(self, context: Context, arguments: NewContact) -> Result | None:
        """Find the contact that this call made. One that is older, or differs, proves nothing."""
        began = Call.objects.get(uid=context.call_id).admitted_at
        given = (arguments.name, [ownership.normalize(arguments.phone)] * bool(arguments.phone))
        for contact in self.provider.find_by_email(arguments.email, contacts.MAX_SAME_EMAIL):
            is_new = began and contact.created_at >= began - CLOCK_SKEW
            if is_new and (contact.name, list(map(ownership.normalize, contact.phones))) == given:
                return self._saved_result(context.principal, arguments, contact)
        return None

    def confirmation(self, result: Result) -> Message:
        return phrase("Your email is saved as a contact. Any earlier details are unchanged.")

    def _saved_result(self, principal: Principal, arguments: NewContact, contact: Contact) -> Result:
        if not principal.is_staff:
            ownership.record_owner(self.provider.connection, principal, contacts.KIND, contact.reference)
            return _result_for_customer(arguments, contacts.subject(contact))
        return Result.succeeded(
            N_(f"Created contact {contact.id}, and saved its details."),
            data=contacts.contact_data(contact, principal),
            subjects=(contacts.subject(contact),),
        )


def _result_for_customer(given: NewContact, *subjects: str) -> Result:
    """Build a customer's result, which is the same whether or not the CRM knew the address."""
    return Result.succeeded(
        N_("The address is saved as a contact. Any earlier details stay; only staff change them."),
        data=contacts.masked_data(given.name, given.email, [given.phone]),
        subjects=subjects,
    )


TOOL = CreateContact()
