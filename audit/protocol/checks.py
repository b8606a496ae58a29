"""Checks each receipt's own shape and signature. This is the costly part, and may run in any process."""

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
from console.text import N_

# What reading JSON of an unexpected shape can raise.
SHAPE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
Result = TypeVar("Result")


class Fault(StrEnum):
    """A reason why a chain is broken at some receipt."""

    UNREADABLE = N_("unreadable receipt")
    SIGNATURE = N_("invalid signature")
    DUPLICATE = N_("duplicate JSON key")
    UNSIGNED = N_("a field that the signature does not cover")
    ROTATION = N_("invalid key rotation")
    LINK = N_("hash link")
    SEQUENCE = N_("wrong sequence number")
    BEGINNING = N_("the beginning is missing")
    OTHER_CHAIN = N_("another chain or issuer")
    REPEATED = N_("repeated receipt id")
    ENDED = N_("follows a terminal receipt")
    CUT = N_("receipts are missing from the end")
    REWRITTEN = N_("not the receipt that was sealed here")


class CheckedReceipt(Struct, gc=False):
    """The result of checking one receipt, with the fields that are needed to check its place in the chain."""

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
    """The id that a pending receipt shares with the one that answers it."""
    idempotency_key: str | None
    key: VerifyKey | None
    """The key that signed it, if that is among those given."""
    successor: VerifyKey | None
    faults: tuple[Fault, ...]
    warnings: tuple[str, ...]


def check_receipts(lines: Iterable[bytes], keys: Sequence[VerifyKey]) -> list[CheckedReceipt | None]:
    """Check consecutive receipts, giving None for what is not one.

    Each step takes the whole batch, which suits the processor's caches.
    """
    parsed = [_or_none(parse, line) for line in lines]
    results = [_or_none(_summarize, each) if each else None for each in parsed]
    for each, checked in zip(parsed, results, strict=True):
        if each and checked:
            keys = _check_signature(each, checked, keys)
    return results


def check_receipt(line: bytes, keys: Sequence[VerifyKey]) -> CheckedReceipt | None:
    return check_receipts([line], keys)[0]


def announced_key(line: bytes) -> VerifyKey | None:
    """Return the next key that a receipt names, without checking that it may."""
    parsed = _or_none(parse, line)
    return _or_none(_new_key, parsed.receipt.subject.rotation) if parsed else None


def parse_time(text: str) -> float | None:
    """Return an ISO time as a Unix timestamp, or None if it is not one."""
    try:
        return datetime.fromisoformat(text).timestamp()
    except (TypeError, ValueError, OverflowError):
        return None


def _or_none(step: Callable[[Any], Result], given: Any) -> Result | None:
    try:
        return step(given)
    except SHAPE_ERRORS:
        return None


def _check_signature(
    parsed: Parsed, checked: CheckedReceipt, keys: Sequence[VerifyKey]
) -> Sequence[VerifyKey]:
    """Note which key signed a receipt. Returns the keys that may sign the next: it, or its successor."""
    signature = str(parsed.proof.proof_value) if parsed.proof and parsed.proof.type == PROOF_TYPE else ""
    for key in keys:
        if has_signed(key, parsed.message, signature):
            checked.key = key
            break
    else:
        checked.faults = (Fault.SIGNATURE, *checked.faults)
        return keys
    if rotation := parsed.receipt.subject.rotation:
        successor = _or_none(_new_key, rotation)
        if successor and rotation == Rotation(**key_rotation(key, successor)):
            checked.successor = successor
        else:
            checked.faults += (Fault.ROTATION,)
    return [checked.successor or key]


def _new_key(rotation: Rotation) -> VerifyKey:
    return VerifyKey(from_multibase(rotation.new_public_key))


def _summarize(parsed: Parsed) -> CheckedReceipt:
    """Collect a receipt's fields. One that does not fit the schema can hold any type, hence each `str`."""
    receipt, subject = parsed.receipt, parsed.receipt.subject
    chain, action = subject.chain, subject.action
    if isinstance(chain.sequence, bool) or chain.sequence != int(chain.sequence):
        raise ValueError("not a sequence number")
    return CheckedReceipt(
        id=str(receipt.id),
        chain_id=str(chain.chain_id),
        issuer=str(receipt.issuer.id),
        sequence=int(chain.sequence),
        link=None if chain.previous_receipt_hash is None else str(chain.previous_receipt_hash),
        hash=sha256(parsed.message),
        time=parse_time(receipt.issued),
        ending=str(chain.status or "complete") if chain.terminal is True else None,
        is_pending=subject.outcome.status == "pending",
        call=str(subject.correlation_id or action.idempotency_key or action.id or receipt.id),
        idempotency_key=str(action.idempotency_key) if action.idempotency_key else None,
        key=None,
        successor=None,
        faults=(Fault.DUPLICATE,) * parsed.has_duplicates + (Fault.UNSIGNED,) * parsed.has_unsigned,
        warnings=parsed.warnings + _warnings(receipt),
    )


def _warnings(receipt: Receipt) -> tuple[str, ...]:
    warnings: tuple[str, ...] = ()
    context, action = CONTEXTS.get(version := str(receipt.version)), receipt.subject.action
    if context is None:
        warnings += (f"unknown version {version[:20]}",)
    elif not isinstance(receipt.context, list) or receipt.context[:2] != context:
        warnings += (f"@context is not that of version {version}",)
    if (str(action.type), str(action.risk_level)) in LOWERED and not _is_low_risk_memory(receipt):
        warnings += (f"risk is lower than the taxonomy's for {action.type}",)
    return warnings


def _is_low_risk_memory(receipt: Receipt) -> bool:
    """Whether this is Keepword's `remember`, which stored chains hold as a write of low risk."""
    action = receipt.subject.action
    is_ours = str(receipt.issuer.id).startswith("did:keepword:agent:")
    return is_ours and action.type == "data.api.write" and getattr(action.target, "system", "") == "remember"
