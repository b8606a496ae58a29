"""The interface of a CRM's connector, and the contacts and tickets that it exchanges."""

from abc import abstractmethod
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from agents.connectors.base import Family
from agents.connectors.client import HttpConnector
from agents.connectors.errors import Rejected

MAX_PAGES = 5


class DuplicateContact(Rejected):
    """The CRM already has this contact. Its own message would identify them, so it is not passed on."""


@dataclass(frozen=True)
class ContactDetails:
    first_name: str
    last_name: str
    email: str
    phone: str

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


@dataclass(frozen=True)
class Contact:
    id: str
    name: str
    email: str
    phones: tuple[str, ...]
    created_at: datetime

    @property
    def reference(self) -> str:
        """The contact's id and creation time. A new key may lead to another account that uses the same id."""
        return f"{self.id} {self.created_at.timestamp():.0f}"

    @property
    def details(self) -> tuple[str, ...]:
        return (self.email, *self.phones)


@dataclass(frozen=True)
class NewTicket:
    key: UUID
    subject: str
    description: str

    @property
    def body(self) -> str:
        """The description followed by the key, by which the ticket is found if the CRM's answer is lost."""
        return f"{self.description}\n\nKeepword reference: {self.key.hex}".lstrip()

    def is_in(self, body: str | None) -> bool:
        """Whether a ticket's text carries this ticket's key."""
        return self.key.hex in (body or "")


@dataclass(frozen=True)
class Ticket:
    id: str
    number: str
    """The number that staff see in the CRM."""


class CrmConnector(HttpConnector):
    family = Family.CRM
    icon = "contact"

    @abstractmethod
    def contact(self, contact_id: str) -> Contact | None: ...

    @abstractmethod
    def find_by_email(self, email: str, most: int) -> list[Contact]:
        """Return the contacts with exactly this address. It must see a contact that was only just added."""

    @abstractmethod
    def search(self, text: str, most: int) -> list[Contact]:
        """Search contacts by name or phone number."""

    @abstractmethod
    def add_contact(self, person: ContactDetails) -> Contact:
        """Create a contact. An existing one is never changed."""

    @abstractmethod
    def add_ticket(self, ticket: NewTicket, contact: Contact | None) -> Ticket: ...

    @abstractmethod
    def find_ticket(self, ticket: NewTicket) -> Ticket | None:
        """Find a ticket by its key, when the answer to `add_ticket` was lost."""
