"""Resets a device. It is done only once the device itself says so."""

from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, field_validator

from agents.base.messages import Message, phrase
from agents.base.proposals import Proposal
from agents.base.results import CallStatus, Result
from agents.base.voice import IN_ENGLISH
from agents.connectors.base import Family
from agents.connectors.devices.base import CommandState, DeviceAnswer, DeviceConnector
from agents.connectors.devices.owners import DEVICE_ID, ID_RULE, MAX_PROOF
from agents.connectors.errors import UnknownOutcomeError
from agents.tools.base import Context
from agents.tools.connected import Connected

_OUTCOMES = {
    CommandState.DONE: (CallStatus.SUCCEEDED, "The {noun} {device} answered that it has been reset."),
    CommandState.ACCEPTED: (
        CallStatus.PENDING,
        "The {noun} {device} accepted the reset, but has not finished it.",
    ),
    CommandState.FAILED: (CallStatus.FAILED, "The {noun} {device} answered that it could not be reset."),
}


def _as_text(value: Any) -> Any:
    return str(value).strip() if type(value) in (str, int) else "" if value is None else value


Text = Annotated[str, BeforeValidator(_as_text)]


class Reset(BaseModel, frozen=True):
    device_id: Text = Field(
        description="The id or serial number on its label",
        validation_alias=AliasChoices("device_id", "speaker_id", "serial_number", "serial", "device", "id"),
    )
    proof: Text = Field(
        "",
        max_length=MAX_PROOF,
        exclude=True,  # From the call's fingerprint: with it or without, the reset is the same.
        description="Its pairing code or its owner's phone number, if the customer gave one",
        validation_alias=AliasChoices("proof", "pairing_code", "code", "phone"),
    )

    @field_validator("device_id")
    @classmethod
    def _is_an_id(cls, value: str) -> str:
        if not DEVICE_ID.fullmatch(value := value.removeprefix("#")):
            raise ValueError(f"an id has {ID_RULE}")
        return value


class ResetDevice(Connected[DeviceConnector, Reset]):
    name = "reset_device"
    label = "Reset devices"
    description = (
        "Reset (restart) a customer's device remotely when they ask to. For a speaker, use reset_speaker."
    )
    family = Family.DEVICES
    arguments = Reset
    changes = True
    for_customers = True
    is_personal = True
    is_repeatable = True
    noun = phrase("device")
    may_wipe = True

    @property
    def needs_customer(self) -> str:
        is_confirmed = self.may_wipe and self._provider and self._provider.needs_confirmation
        return "Its connection has customers confirm each reset." if is_confirmed else ""

    def propose(self, context: Context, arguments: Reset) -> Proposal:
        device = self.provider.authorize(context.principal, arguments.device_id, arguments.proof)
        return Proposal(
            title=phrase("Reset {noun} {device}", noun=self.noun, device=device),
            detail=phrase("It is out of use while it resets."),
            subjects=(f"device:{device}",),
        )

    def act(self, context: Context, arguments: Reset) -> Result:
        device = self.provider.authorize(context.principal, arguments.device_id, arguments.proof)
        if result := self._result(self.provider.command(device, self.name, context.call_id)):
            return result
        raise UnknownOutcomeError(f"{device} did not say what it did.")

    def look_up(self, context: Context, arguments: Reset) -> Result | None:
        return self._result(
            self.provider.command_status(self.provider.canonical_id(arguments.device_id), context.call_id)
        )

    def confirmation(self, result: Result) -> Message:
        return phrase(
            "The {noun} {device} has been reset.", noun=self.noun, device=str(result.data["device_id"])
        )

    def _result(self, answer: DeviceAnswer) -> Result | None:
        if answer.result is CommandState.UNSEEN:
            return None
        status, summary = _OUTCOMES[answer.result]
        return Result(
            status=status,
            summary=summary.format(noun=IN_ENGLISH.say(self.noun), device=answer.device),
            data={"device_id": answer.device, **({"device_said": answer.message} if answer.message else {})},
            subjects=(f"device:{answer.device}",),
        )


TOOL = ResetDevice()
