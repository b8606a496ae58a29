"""What every CRM does, and the plain values that it deals in."""

from abc import abstractmethod
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from agents.connectors.base import Family
from agents.connectors.client import HttpConnector
from agents.connectors.errors import Rejected

MAX_PAGES = 5


class DuplicateContact(Rejected):
    """The CRM holds such a contact. Its own words would say which, so they are not passed on."""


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
        """A new key may lead to another account, in which the same id is somebody else."""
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
        """It carries the key, by which a ticket whose answer was lost is found again."""
        return f"{self.description}\n\nKeepword reference: {self.key.hex}".lstrip()

    def is_in(self, body: str | None) -> bool:
        return self.key.hex in (body or "")


@dataclass(frozen=True)
class Ticket:
    id: str
    number: str
    """What staff know it by."""


class CrmConnector(HttpConnector):
    family = Family.CRM
    icon = "contact"

    @abstractmethod
    def contact(self, contact_id: str) -> Contact | None: ...

    @abstractmethod
    def find_by_email(self, email: str, most: int) -> list[Contact]:
        """Exactly that address, and with no lag behind writes."""

    @abstractmethod
    def search(self, text: str, most: int) -> list[Contact]:
        """By a name or a phone number."""

    @abstractmethod
    def add_contact(self, person: ContactDetails) -> Contact:
        """It never changes one that exists."""

    @abstractmethod
    def add_ticket(self, ticket: NewTicket, contact: Contact | None) -> Ticket: ...

    @abstractmethod
    def find_ticket(self, ticket: NewTicket) -> Ticket | None: ...
