"""Opens a support ticket in the CRM, linked only to a contact that is the customer's own."""

from pydantic import AliasChoices, BaseModel, Field

from agents.base.messages import Message, phrase
from agents.base.proposals import Proposal, quoted
from agents.base.results import Result
from agents.connectors.base import Family
from agents.connectors.crm import contacts
from agents.connectors.crm.base import Contact, CrmConnector, NewTicket, Ticket
from agents.connectors.crm.contacts import EMAIL_NAMES, PHONE_NAMES, Email, Phone
from agents.connectors.errors import before_writing
from agents.models import Principal
from agents.store.requests import Text
from agents.tools.base import Context
from agents.tools.connected import Connected


class Request(BaseModel, frozen=True):
    subject: Text = Field(
        min_length=1,
        max_length=255,
        description="The problem, in one line",
        validation_alias=AliasChoices("subject", "title", "summary"),
    )
    description: Text = Field(
        "", max_length=4000, validation_alias=AliasChoices("description", "content", "details", "body")
    )
    email: Email = Field("", description="If the customer gave it", validation_alias=EMAIL_NAMES)
    phone: Phone = Field("", description="If the customer gave it", validation_alias=PHONE_NAMES)


class CreateTicket(Connected[CrmConnector, Request]):
    name = "create_ticket"
    label = "Open support tickets"
    description = "Open a support ticket in the CRM for a problem or request that staff have to follow up."
    arguments = Request
    family = Family.CRM
    changes = True
    for_customers = True
    is_personal = True

    def propose(self, context: Context, arguments: Request) -> Proposal:
        contacts.check_daily_limit(self.provider, context.principal, self.name)
        detail = "\n".join(quoted(each) for each in arguments.model_dump().values() if each)
        return Proposal(title=phrase("Open this support ticket"), detail=detail)

    def act(self, context: Context, arguments: Request) -> Result:
        with before_writing():
            contact = self._contact(context.principal, arguments.email)
        ticket = self.provider.add_ticket(_new_ticket(context, arguments), contact)
        link = f", for contact {contact.id}" if contact else ", without a link to a contact"
        subjects = [contacts.subject(contact)] if contact else []
        # The link would tell a customer whether the CRM knew their address.
        return _opened_result(ticket, link if context.principal.is_staff else "", *subjects)

    def look_up(self, context: Context, arguments: Request) -> Result | None:
        return (
            _opened_result(found)
            if (found := self.provider.find_ticket(_new_ticket(context, arguments)))
            else None
        )

    def confirmation(self, result: Result) -> Message:
        return phrase("Ticket {number} is open.", number=str(result.data["number"]))

    def _contact(self, principal: Principal, email: str) -> Contact | None:
        if not principal.is_staff:
            return next(iter(contacts.owned_contacts(self.provider, principal, email)), None)
        found = self.provider.find_by_email(email, 2) if email else []
        return found[0] if len(found) == 1 else None


def _new_ticket(context: Context, request: Request) -> NewTicket:
    ways = ", ".join(filter(None, (request.email, request.phone)))
    parts = (request.description, ways and f"Given in the chat, and not verified: {ways}")
    return NewTicket(context.call_id, request.subject, "\n\n".join(filter(None, parts)))


def _opened_result(ticket: Ticket, link: str = "", *subjects: str) -> Result:
    return Result.succeeded(
        f"Created support ticket {ticket.number}{link}.",
        data={"number": ticket.number},
        subjects=(f"ticket:{ticket.number}", *subjects),
    )


TOOL = CreateTicket()
