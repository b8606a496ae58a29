"""The interface of a connector that sends commands to devices, and a device's answer."""

from abc import abstractmethod
from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property
from uuid import UUID

from pydantic import BaseModel

from agents.connectors import ownership
from agents.connectors.base import Connector, Family
from agents.connectors.devices import owners
from agents.models import Principal

KIND = "device"
OWNERS = "owners"  # The name of the form's `OwnersField`.
CONFIRMED = "customers_confirm"  # The name of the form's checkbox for customer confirmation.
PROOF = "its pairing code, or the phone number that it was bought with"


class CommandState(StrEnum):
    DONE = "done"
    ACCEPTED = "accepted"
    FAILED = "failed"
    UNSEEN = "unseen"  # The device has no record of the command, which does not prove that it never ran.


class DeviceAnswer(BaseModel, frozen=True):
    id: UUID
    """The id of the command that is answered."""
    device: str
    result: CommandState
    message: str = ""


class DeviceConnector(Connector):
    family = Family.DEVICES

    @abstractmethod
    def command(self, device: str, name: str, command_id: UUID) -> DeviceAnswer:
        """Send a command once, and return the device's answer.

        After `Rejected` it reached no device. After `UnknownOutcomeError` it may have.
        """

    @abstractmethod
    def command_status(self, device: str, command_id: UUID) -> DeviceAnswer:
        """Ask a device what became of an earlier command. This changes nothing."""

    @cached_property
    def owners(self) -> dict[str, list[str]]:
        return owners.load(self.credentials.get(OWNERS))

    @property
    def needs_confirmation(self) -> bool:
        return bool(self.settings.get(CONFIRMED, True))

    def canonical_id(self, device: str) -> str:
        """Return a device's id as the owners list spells it, since topics are case-sensitive."""
        return found.id if (found := owners.find(self.owners, device)) else device

    def authorize(self, principal: Principal, device: str, proof: str) -> str:
        """Return a device's id if this person may command it, and raise `NotOwner` otherwise.

        Staff may command any device, listed or not.
        """
        found = owners.find(self.owners, device)
        if not (principal.is_staff or (found and principal.handle in found.identities)):
            ownership.fetch_owned(
                self.connection, principal, KIND, device.upper(), lambda: found, detail=proof, proof=PROOF
            )
        return self.canonical_id(device)

    def on_save(self, former: Mapping[str, str]) -> None:
        """Forget the proven owner of each device whose line has changed, since it may have been resold."""
        before = owners.load(former.get(OWNERS))
        same = [key for key, line in self.owners.items() if before.get(key) == line]
        self.connection.ownerships.exclude(reference__in=same).delete()
