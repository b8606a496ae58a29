"""Finds contacts in the CRM: any for staff, and only their own for a customer."""

from pydantic import AliasChoices, BaseModel, Field

from agents.base.results import Result
from agents.connectors.base import Family
from agents.connectors.crm import contacts
from agents.connectors.crm.base import Contact, CrmConnector
from agents.connectors.crm.contacts import EMAIL_NAMES, PHONE_NAMES, Email, Phone
from agents.models import Principal
from agents.store.requests import Text
from agents.tools.base import Context
from agents.tools.connected import Connected
from console.errors import Refusal
from console.text import N_

MAX_RESULTS = 10


class Search(BaseModel, frozen=True):
    email: Email = Field("", validation_alias=EMAIL_NAMES)
    phone: Phone = Field("", description="If the customer gave it", validation_alias=PHONE_NAMES)
    name: Text = Field(
        "", max_length=100, description="Only for staff", validation_alias=AliasChoices("name", "query")
    )


class SearchContacts(Connected[CrmConnector, Search]):
    name = "search_contacts"
    label = "Look up contacts"
    description = (
        "Find a contact in the CRM. A customer finds only their own: give nothing at first, and if none is "
        "found, their email and phone together."
    )
    arguments = Search
    family = Family.CRM
    changes = False
    for_customers = True
    is_personal = True

    def act(self, context: Context, arguments: Search) -> Result:
        principal = context.principal
        email = arguments.email or arguments.name.lower() * contacts.is_email(arguments.name)
        if not principal.is_staff and (given := contacts.submitted_contacts(self.provider, principal, email)):
            summary = N_("Found the contact details that this customer gave.")
            return Result.succeeded(summary, data={"contacts": [*given[:MAX_RESULTS]]})
        if principal.is_staff:
            found = self._anyone(email, arguments.phone or arguments.name)
        else:
            found = self._their_own(principal, email, arguments.phone)
        shown = found[:MAX_RESULTS]
        summary = N_(f"Found {len(shown)} contact{'s' * (len(shown) != 1)}.")
        if len(found) > MAX_RESULTS:
            summary += " More are left out; search more exactly."
        elif not (found or email):
            summary += " A very new one may be found only by its email address."
        return Result.succeeded(
            summary,
            data={"contacts": [contacts.contact_data(each, principal) for each in shown]},
            subjects=tuple(map(contacts.subject, shown)),
        )

    def _anyone(self, email: str, text: str) -> list[Contact]:
        if email:
            return self.provider.find_by_email(email, MAX_RESULTS + 1)
        if len(text) < 2:
            raise Refusal("Give an email address, a phone number, or at least two letters of a name.")
        return self.provider.search(text, MAX_RESULTS + 1)

    def _their_own(self, principal: Principal, email: str, phone: str) -> list[Contact]:
        if email:
            return [contacts.find_with_proof(self.provider, principal, email, phone)]
        if found := contacts.owned_contacts(self.provider, principal):
            return found
        raise Refusal(
            "No contact is known to be this customer's. Ask for their email address and phone number."
        )


TOOL = SearchContacts()
