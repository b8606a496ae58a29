"""Checks what one receipt can show by itself. This is the costly part, and may run in any process."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any, TypeVar

from msgspec import Struct
from nacl.signing import VerifyKey

from audit.protocol.canonical import sha256
from audit.protocol.keys import from_multibase, has_signed
from audit.protocol.parsing import Parsed, parse
from audit.protocol.receipts import PROOF_TYPE, key_rotation
from audit.protocol.schema import CONTEXTS, LOWERED, Receipt, Rotation

# What comes of reading JSON that has another shape.
MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
Result = TypeVar("Result")


class Fault(StrEnum):
    UNREADABLE = "unreadable receipt"
    SIGNATURE = "invalid signature"
    DUPLICATE = "duplicate JSON key"
    UNSIGNED = "a field that the signature does not cover"
    ROTATION = "invalid key rotation"
    LINK = "hash link"
    SEQUENCE = "wrong sequence number"
    BEGINNING = "the beginning is missing"
    STRANGER = "another chain or issuer"
    REPEATED = "repeated receipt id"
    ENDED = "follows a terminal receipt"
    CUT = "receipts are missing from the end"
    REWRITTEN = "not the receipt that was sealed here"


class Reading(Struct, gc=False):
    id: str
    chain_id: str
    issuer: str
    sequence: int
    link: str | None
    hash: str
    time: float | None
    ending: str | None
    """How the chain ended, if this receipt is terminal."""
    is_pending: bool
    call: str
    """What a pending receipt shares with its answer."""
    idempotency_key: str | None
    key: VerifyKey | None
    """Of the given ones, that which signed it."""
    successor: VerifyKey | None
    faults: tuple[Fault, ...]
    warnings: tuple[str, ...]


def read_all(lines: Iterable[bytes], keys: Sequence[VerifyKey]) -> list[Reading | None]:
    """None for what is not a receipt. Each step takes the whole batch, which suits the processor's caches."""
    parsed = [_attempt(parse, line) for line in lines]
    readings = [_attempt(_reading, each) if each else None for each in parsed]
    for each, reading in zip(parsed, readings, strict=True):
        if each and reading:
            keys = _check_signature(each, reading, keys)
    return readings


def read(line: bytes, keys: Sequence[VerifyKey]) -> Reading | None:
    return read_all([line], keys)[0]


def announced_key(line: bytes) -> VerifyKey | None:
    """The successor that a receipt names, whether or not it may."""
    parsed = _attempt(parse, line)
    return _attempt(_new_key, parsed.receipt.subject.rotation) if parsed else None


def seconds(text: str) -> float | None:
    try:
        return datetime.fromisoformat(text).timestamp()
    except (TypeError, ValueError, OverflowError):
        return None


def _attempt(step: Callable[[Any], Result], given: Any) -> Result | None:
    try:
        return step(given)
    except MISSHAPEN:
        return None


def _check_signature(parsed: Parsed, reading: Reading, keys: Sequence[VerifyKey]) -> Sequence[VerifyKey]:
    """Returns the keys that may sign next: the one that signed here, or the successor that it names."""
    signature = str(parsed.proof.proof_value) if parsed.proof and parsed.proof.type == PROOF_TYPE else ""
    for key in keys:
        if has_signed(key, parsed.message, signature):
            reading.key = key
            break
    else:
        reading.faults = (Fault.SIGNATURE, *reading.faults)
        return keys
    if rotation := parsed.receipt.subject.rotation:
        successor = _attempt(_new_key, rotation)
        if successor and rotation == Rotation(**key_rotation(key, successor)):
            reading.successor = successor
        else:
            reading.faults += (Fault.ROTATION,)
    return [reading.successor or key]


def _new_key(rotation: Rotation) -> VerifyKey:
    return VerifyKey(from_multibase(rotation.new_public_key))


def _reading(parsed: Parsed) -> Reading:
    """What does not fit the schema can be of any type, hence each `str`."""
    receipt, subject = parsed.receipt, parsed.receipt.subject
    chain, action = subject.chain, subject.action
    if isinstance(chain.sequence, bool) or chain.sequence != int(chain.sequence):
        raise ValueError("not a sequence number")
    return Reading(
        id=str(receipt.id),
        chain_id=str(chain.chain_id),
        issuer=str(receipt.issuer.id),
        sequence=int(chain.sequence),
        link=None if chain.previous_receipt_hash is None else str(chain.previous_receipt_hash),
        hash=sha256(parsed.message),
        time=seconds(receipt.issued),
        ending=str(chain.status or "complete") if chain.terminal is True else None,
        is_pending=subject.outcome.status == "pending",
        call=str(subject.correlation_id or action.idempotency_key or action.id or receipt.id),
        idempotency_key=str(action.idempotency_key) if action.idempotency_key else None,
        key=None,
        successor=None,
        faults=(Fault.DUPLICATE,) * parsed.has_duplicates + (Fault.UNSIGNED,) * parsed.has_unsigned,
        warnings=parsed.warnings + _doubts(receipt),
    )


def _doubts(receipt: Receipt) -> tuple[str, ...]:
    doubts: tuple[str, ...] = ()
    context, action = CONTEXTS.get(version := str(receipt.version)), receipt.subject.action
    if context is None:
        doubts += (f"unknown version {version[:20]}",)
    elif not isinstance(receipt.context, list) or receipt.context[:2] != context:
        doubts += (f"@context is not that of version {version}",)
    if (str(action.type), str(action.risk_level)) in LOWERED and not _is_low_risk_memory(receipt):
        doubts += (f"risk is lower than the taxonomy's for {action.type}",)
    return doubts


def _is_low_risk_memory(receipt: Receipt) -> bool:
    """Whether this is Keepword's `remember`, which stored chains hold as a write of low risk."""
    action = receipt.subject.action
    is_ours = str(receipt.issuer.id).startswith("did:keepword:agent:")
    return is_ours and action.type == "data.api.write" and getattr(action.target, "system", "") == "remember"
