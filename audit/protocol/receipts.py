"""Writes and signs receipts in the Agent Receipts 0.6.0 format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any
from uuid import uuid4

from nacl.signing import SigningKey, VerifyKey

from audit.protocol.canonical import canonical, sha256
from audit.protocol.keys import fingerprint, multibase, signature_of

VERSION = "0.6.0"
CONTEXT = ["https://www.w3.org/ns/credentials/v2", "https://agentreceipts.ai/context/v3"]
PROOF_TYPE = "Ed25519Signature2020"
LINK = "previous_receipt_hash"


class Risk(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"


class Status(StrEnum):
    SUCCESS = "success"
    FAILURE = "failure"
    PENDING = "pending"


@dataclass(frozen=True, kw_only=True)
class Statement:
    """What a receipt says. It is signed and kept for good, so none of it may be personal."""

    principal: str
    action: str
    risk: Risk
    status: Status
    target: str
    subjects: tuple[str, ...] = ()
    parameters_hash: str | None = None
    response_hash: str | None = None
    error: str | None = None
    correlation_id: str | None = None
    """Shared by the receipt of an intent and that of its outcome."""
    model: str | None = None
    runtime: Mapping[str, str] = field(default_factory=dict)
    """The only place where the format allows fields of our own."""


@dataclass(frozen=True)
class ChainPosition:
    chain_id: str
    issuer: str
    sequence: int
    previous_hash: str | None


@dataclass(frozen=True)
class Signed:
    line: bytes
    hash: str


def issue(
    statement: Statement,
    position: ChainPosition,
    key: SigningKey,
    at: datetime,
    successor: VerifyKey | None = None,
    peer: Mapping[str, int | str] | None = None,
) -> Signed:
    """Build and sign a receipt. `successor` signs from the next one on, and `peer` asked a daemon for it."""
    time = timestamp(at)
    subject = _subject(statement, position, time)
    subject["action"]["peer_credential"] = peer
    subject["keyRotation"] = key_rotation(key.verify_key, successor) if successor else None
    unsigned = {
        "@context": CONTEXT,
        "id": f"urn:receipt:{uuid4()}",
        "type": ["VerifiableCredential", "AgentReceipt"],
        "version": VERSION,
        "issuer": {"id": position.issuer, "model": statement.model, "runtime": {**statement.runtime} or None},
        "issuanceDate": time,
        "credentialSubject": subject,
    }
    receipt = without_nulls(unsigned)
    message = canonical(receipt)
    receipt["proof"] = {
        "type": PROOF_TYPE,
        "created": time,
        "verificationMethod": f"{position.issuer}#key-{fingerprint(key.verify_key)[7:23]}",
        "proofPurpose": "assertionMethod",
        "proofValue": signature_of(message, key),
    }
    return Signed(canonical(receipt), sha256(message))


def timestamp(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def without_nulls(value: Any) -> Any:
    """Drop null members, as the format does, except the first receipt's link."""
    if isinstance(value, dict):
        return {name: without_nulls(each) for name, each in value.items() if each is not None or name == LINK}
    return [without_nulls(each) for each in value] if isinstance(value, list) else value


def key_rotation(old: VerifyKey, new: VerifyKey) -> dict[str, str]:
    return {
        "event_type": "key_rotated",
        "signed_with": "old",
        "old_algorithm": "ed25519",
        "new_algorithm": "ed25519",
        "new_public_key": multibase(bytes(new)),
        "old_key_fingerprint": fingerprint(old),
        "new_key_fingerprint": fingerprint(new),
    }


def _subject(statement: Statement, position: ChainPosition, time: str) -> dict[str, Any]:
    return {
        "principal": {"id": statement.principal},
        "action": {
            "id": f"act_{uuid4()}",
            "type": statement.action,
            "risk_level": statement.risk.value,
            "timestamp": time,
            "target": {"system": statement.target, "resource": " ".join(statement.subjects) or None},
            "parameters_hash": statement.parameters_hash,
        },
        "outcome": {
            "status": statement.status.value,
            "error": statement.error,
            "response_hash": statement.response_hash,
        },
        "chain": {"chain_id": position.chain_id, "sequence": position.sequence, LINK: position.previous_hash},
        "correlation_id": statement.correlation_id,
    }
