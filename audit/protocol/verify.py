"""Checks a chain of receipts, from the bytes as they were given."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from nacl.signing import VerifyKey

from audit.protocol.canonical import sha256
from audit.protocol.checkpoints import Head
from audit.protocol.keys import from_multibase, has_signed
from audit.protocol.receipts import LINK, PROOF_TYPE, message_of


class Fault(StrEnum):
    UNREADABLE = "unreadable receipt"
    SIGNATURE = "invalid signature"
    LINK = "hash link"
    SEQUENCE = "wrong sequence number"
    STRANGER = "another chain or issuer"
    CUT = "receipts are missing from the end"
    REWRITTEN = "not the receipt that was sealed here"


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
    key: VerifyKey | None
    """Of the given ones, that which signed it."""
    successor: VerifyKey | None


def verify(lines: Iterable[bytes], keys: Sequence[VerifyKey], heads: Iterable[Head] = ()) -> Report:
    """The chain may begin under any of `keys`, and has to hold each of `heads`."""
    faults: dict[int, list[Fault]] = {}
    expected: dict[int, set[str]] = {}
    for head in heads:
        expected.setdefault(head.sequence, set()).add(head.receipt_hash)
    previous: _Reading | None = None
    length = 0
    for length, line in enumerate(lines, 1):
        reading = _read(line, keys)
        found = _faults(reading, previous, first=length == 1)
        if reading and not found and expected.get(reading.sequence, {reading.hash}) != {reading.hash}:
            found = [Fault.REWRITTEN]
        if found:
            faults[length - 1] = found
        if reading and reading.key:
            keys = [reading.successor or reading.key]
        previous = reading
    if length < max(expected, default=0):
        faults[length] = [Fault.CUT]
    return Report(length, faults)


def is_signed(line: bytes, keys: Sequence[VerifyKey]) -> bool:
    reading = _read(line, keys)
    return bool(reading and reading.key)


def _faults(reading: _Reading | None, previous: _Reading | None, *, first: bool) -> list[Fault]:
    if reading is None:
        return [Fault.UNREADABLE]
    checks = {Fault.SIGNATURE: reading.key is not None}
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


def _read(line: bytes, keys: Sequence[VerifyKey]) -> _Reading | None:
    try:
        receipt = json.loads(line, object_pairs_hook=_without_duplicates)
        chain = receipt["credentialSubject"]["chain"]
        message = message_of(receipt)
        proof, rotation = receipt["proof"], receipt["credentialSubject"].get("keyRotation")
        signers = (key for key in keys if has_signed(key, message, proof["proofValue"]))
        return _Reading(
            owner=(chain["chain_id"], receipt["issuer"]["id"]),
            sequence=int(chain["sequence"]),
            link=chain[LINK],
            hash=sha256(message),
            key=next(signers, None) if proof["type"] == PROOF_TYPE else None,
            successor=VerifyKey(from_multibase(rotation["new_public_key"])) if rotation else None,
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers differ over which of two equal names counts, so a signature would cover only one."""
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("duplicate names")
    return members
