"""Checks a chain of receipts, from the bytes as they were given."""

import base64
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey

from audit.protocol.canonical import sha256
from audit.protocol.receipts import LINK, PROOF_TYPE, message_of

PROOF_VALUE = re.compile(r"u[A-Za-z0-9_-]{85}[AQgw]")  # The last character's spare bits are zero.


class Fault(StrEnum):
    UNREADABLE = "unreadable receipt"
    SIGNATURE = "invalid signature"
    LINK = "broken hash link"
    SEQUENCE = "wrong sequence number"
    STRANGER = "another chain or issuer"


@dataclass(frozen=True)
class Report:
    length: int
    faults: dict[int, list[Fault]]
    """By zero-based position, in order."""

    @property
    def valid(self) -> bool:
        """An empty chain proves nothing."""
        return self.length > 0 and not self.faults

    @property
    def broken_at(self) -> int:
        return next(iter(self.faults), -1)


@dataclass(frozen=True)
class _Reading:
    owner: tuple[str, str]
    sequence: int
    link: str | None
    hash: str
    signed: bool


def verify(lines: Iterable[bytes], key: VerifyKey) -> Report:
    faults: dict[int, list[Fault]] = {}
    previous: _Reading | None = None
    length = 0
    for length, line in enumerate(lines, 1):
        reading = _read(line, key)
        if found := _faults(reading, previous, first=length == 1):
            faults[length - 1] = found
        previous = reading
    return Report(length, faults)


def _faults(reading: _Reading | None, previous: _Reading | None, *, first: bool) -> list[Fault]:
    if reading is None:
        return [Fault.UNREADABLE]
    checks = {Fault.SIGNATURE: reading.signed}
    if first:
        checks |= {Fault.LINK: reading.link is None, Fault.SEQUENCE: reading.sequence == 1}
    elif previous is None:
        checks |= {Fault.LINK: False}
    else:
        checks |= {
            Fault.LINK: reading.link == previous.hash,
            Fault.SEQUENCE: reading.sequence == previous.sequence + 1,
            Fault.STRANGER: reading.owner == previous.owner,
        }
    return [fault for fault, passed in checks.items() if not passed]


def _read(line: bytes, key: VerifyKey) -> _Reading | None:
    try:
        receipt = json.loads(line, object_pairs_hook=_without_duplicates)
        chain = receipt["credentialSubject"]["chain"]
        message = message_of(receipt)
        return _Reading(
            owner=(chain["chain_id"], receipt["issuer"]["id"]),
            sequence=int(chain["sequence"]),
            link=chain[LINK],
            hash=sha256(message),
            signed=_is_signed(message, receipt["proof"], key),
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


def _is_signed(message: bytes, proof: dict[str, str], key: VerifyKey) -> bool:
    if proof["type"] != PROOF_TYPE or not PROOF_VALUE.fullmatch(proof["proofValue"]):
        return False
    try:
        key.verify(message, base64.urlsafe_b64decode(proof["proofValue"][1:] + "=="))
    except BadSignatureError:
        return False
    return True


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers differ over which of two equal names counts, so a signature would cover only one."""
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("duplicate names")
    return members
