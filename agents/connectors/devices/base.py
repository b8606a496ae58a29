"""What a connector for devices can do, and what a device answers."""

from abc import abstractmethod
from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property
from uuid import UUID

from pydantic import BaseModel

from agents.connectors import ownership
from agents.connectors.base import Connector, Family
from agents.connectors.devices import owners
from agents.connectors.devices.owners import Device
from agents.models import Principal

KIND = "device"
OWNERS = "owners"  # The name of the form's `OwnersField`.
CONFIRMED = "customers_confirm"  # And of its box for that.
PROOF = "its pairing code, or the phone number that it was bought with"


class CommandState(StrEnum):
    DONE = "done"
    ACCEPTED = "accepted"
    FAILED = "failed"
    UNSEEN = "unseen"  # The device remembers no such command, which proves nothing.


class DeviceAnswer(BaseModel, frozen=True):
    id: UUID
    """The command's."""
    device: str
    result: CommandState
    message: str = ""


class DeviceConnector(Connector):
    family = Family.DEVICES

    @abstractmethod
    def command(self, device: str, name: str, command_id: UUID) -> DeviceAnswer:
        """Sends it once. After `Rejected` it reached no device, and after `InDoubt` it may have."""

    @abstractmethod
    def command_status(self, device: str, command_id: UUID) -> DeviceAnswer:
        """What the device says became of that command. It changes nothing."""

    @cached_property
    def owners(self) -> dict[str, list[str]]:
        return owners.load(self.credentials.get(OWNERS))

    @property
    def needs_confirmation(self) -> bool:
        return bool(self.settings.get(CONFIRMED, True))

    def find_device(self, device: str) -> Device | None:
        return owners.find(self.owners, device)

    def canonical_id(self, device: str) -> str:
        """A topic minds case, and a customer does not."""
        return found.id if (found := self.find_device(device)) else device

    def authorize(self, principal: Principal, device: str, proof: str) -> str:
        """The device's id, if it is theirs. Staff reach any, listed or not."""
        found = self.find_device(device)
        if not (principal.is_staff or (found and principal.handle in found.identities)):
            ownership.fetch_owned(
                self.connection, principal, KIND, device.upper(), lambda: found, detail=proof, proof=PROOF
            )
        return self.canonical_id(device)

    def on_save(self, former: Mapping[str, str]) -> None:
        """A device whose line has changed may have been sold on, so its owner proves it again."""
        before = owners.load(former.get(OWNERS))
        same = [key for key, line in self.owners.items() if before.get(key) == line]
        self.connection.ownerships.exclude(reference__in=same).delete()
