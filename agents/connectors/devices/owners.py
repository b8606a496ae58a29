"""Parses the operator's list of who owns which device. It is stored encrypted, and no error quotes it."""

import json
import re
from dataclasses import dataclass
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from agents.connectors import ownership
from agents.connectors.fields import SecretField, SecretTextarea
from console.errors import Refusal
from console.text import N_

DEVICE_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:-]{0,63}")
ID_RULE = N_("up to 64 letters, digits, dots, colons, - and _")
MAX_DEVICES = 10_000
MAX_CHARACTERS = 700_000
MAX_CELLS = 5
MIN_PROOF, MAX_PROOF = 6, 250
_IDENTITY = re.compile(r"[a-z]+:.+")


@dataclass(frozen=True)
class Device:
    id: str
    identities: tuple[str, ...]
    """The owner's channel identities, such as "discord:8412". Typing one as proof does not count."""
    details: tuple[str, ...]
    """The pairing codes and phone numbers that prove ownership."""

    @property
    def reference(self) -> str:
        return self.id.upper()


def parse(text: str) -> dict[str, list[str]]:
    """Parse the pasted list into a map from each upper-case device id to the cells of its line."""
    lines: dict[str, list[str]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if cells := [cell for each in re.split(r"[,;\t]", line) if (cell := each.strip().strip('"'))]:
            if error := _line_error(cells, lines):
                raise Refusal(f"Line {number:,} {error}. Mend it, and paste the list again.")
            lines[cells[0].upper()] = cells
    if len(lines) > MAX_DEVICES:
        raise Refusal(f"The list has over {MAX_DEVICES:,} devices. Leave out those that are out of use.")
    return lines


def load(stored: str | None) -> dict[str, list[str]]:
    return dict(json.loads(stored)) if stored else {}


def find(owners: dict[str, list[str]], device: str) -> Device | None:
    if not (line := owners.get(device.upper())):
        return None
    identities = tuple(filter(_IDENTITY.fullmatch, line[1:]))
    return Device(line[0], identities, tuple(cell for cell in line[1:] if cell not in identities))


def _line_error(cells: list[str], earlier: dict[str, list[str]]) -> str | None:
    device, *proofs = cells
    if not DEVICE_ID.fullmatch(device):
        return N_(f"does not begin with a device's id, which has {ID_RULE}")
    if device.upper() in earlier:
        return N_("repeats a device")
    if not 0 < len(proofs) <= MAX_CELLS:
        return N_(f"needs 1 to {MAX_CELLS} codes, phone numbers or identities after the id")
    for proof in proofs:
        plain = ownership.normalize(proof)
        is_short = len(plain) < MIN_PROOF and not _IDENTITY.fullmatch(proof)
        if is_short or len(proof) > MAX_PROOF or "*" in plain:
            return N_(
                f"has a code or number that is masked, or is not {MIN_PROOF} to {MAX_PROOF} characters long"
            )
        if plain == ownership.normalize(device):
            return N_("has the id as its own code, which anybody could give")
    return None


class OwnersField(SecretField):
    def __init__(self) -> None:
        super().__init__(
            label=_("Devices and their owners"),
            help_text=_(
                "One device a line: its id, then its pairing code, its owner's phone number or both. "
                "Paste the columns from a spreadsheet. Without this list, only staff reach a device."
            ),
            required=False,
            max_length=MAX_CHARACTERS,
            validators=[],
            widget=SecretTextarea(
                {
                    "rows": 5,
                    "class": "mono",
                    "autocomplete": "off",
                    "placeholder": "SPK-1042, 7KQ4XM, 0901234567",
                }
            ),
        )

    def clean(self, value: Any) -> str:
        try:
            lines = parse(super().clean(value))
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None
        return json.dumps(lines) if lines else ""
