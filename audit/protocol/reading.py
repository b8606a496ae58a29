"""Checks what one receipt can show by itself. This is the costly part, and may run in any process."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

import orjson
from nacl.signing import VerifyKey

from audit.protocol import schema
from audit.protocol.canonical import canonical, is_plain, sha256
from audit.protocol.files import MAX_RECEIPT_BYTES
from audit.protocol.keys import from_multibase, has_signed
from audit.protocol.receipts import LINK, PROOF_TYPE, key_rotation, without_nulls
from audit.protocol.taxonomy import LOWERED

# What comes of reading JSON that has another shape.
MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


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


class Reading(NamedTuple):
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
    call: str | None
    """What a pending receipt shares with its answer."""
    idempotency_key: str | None
    key: VerifyKey | None
    """Of the given ones, that which signed it."""
    successor: VerifyKey | None
    faults: tuple[Fault, ...]
    warnings: tuple[str, ...]


def read_all(lines: Iterable[bytes], keys: Sequence[VerifyKey]) -> list[Reading | None]:
    """The first may be signed by any of `keys`. That key then has to sign until it names a successor."""
    readings = []
    for line in lines:
        readings.append(reading := read(line, keys))
        if reading and reading.key:
            keys = [reading.successor or reading.key]
    return readings


def read(line: bytes, keys: Sequence[VerifyKey]) -> Reading | None:
    """None for what is not a receipt."""
    try:
        return _read(line, keys) if len(line) <= MAX_RECEIPT_BYTES else None
    except MISSHAPEN:
        return None


def announced_key(line: bytes) -> VerifyKey | None:
    """The successor that a receipt names, whether or not it may."""
    try:
        text = orjson.loads(line)["credentialSubject"]["keyRotation"]["new_public_key"]
        return VerifyKey(from_multibase(text))
    except MISSHAPEN:
        return None


def _read(line: bytes, keys: Sequence[VerifyKey]) -> Reading:
    receipt = orjson.loads(line)
    departures = schema.departures(receipt)
    faults: tuple[Fault, ...] = (Fault.DUPLICATE,) if _has_duplicates(line, receipt) else ()
    if departures and any(map(schema.is_unsigned, departures)):
        faults += (Fault.UNSIGNED,)
    proof, warnings = receipt.pop("proof", None), [*map(schema.describe, departures[:5])]
    if b"null" in line and (bare := without_nulls(receipt)) != receipt:
        receipt = bare
        warnings.append("null fields, which the signature does not cover")
    subject = receipt["credentialSubject"]
    chain, action = subject["chain"], subject.get("action", {})
    link = chain.setdefault(LINK, None)  # The reference SDK's store drops even this null.
    message = _message(receipt, conforms=not departures)
    key, successor = _signer(message, proof, keys), None
    if key is None:
        faults = (Fault.SIGNATURE, *faults)
    elif "keyRotation" in subject:
        successor = announced_key(line)
        if not (successor and key_rotation(key, successor).items() <= subject["keyRotation"].items()):
            faults, successor = (*faults, Fault.ROTATION), None
    if isinstance(sequence := chain["sequence"], bool) or sequence != int(sequence):
        raise ValueError("not a sequence number")
    retry = _text(action.get("idempotency_key"))
    return Reading(
        str(receipt["id"]),
        str(chain["chain_id"]),
        str(receipt["issuer"]["id"]),
        int(sequence),
        link,
        sha256(message),
        seconds(receipt.get("issuanceDate")),
        str(chain.get("status", "complete")) if chain.get("terminal") is True else None,
        subject.get("outcome", {}).get("status") == "pending",
        _text(subject.get("correlation_id")) or retry or _text(action.get("id")),
        retry,
        key,
        successor,
        faults,
        (*warnings, *_doubts(receipt, action)),
    )


def _message(receipt: dict[str, Any], *, conforms: bool) -> bytes:
    """Where the schema holds, only its open parts can keep a receipt from the quick way."""
    subject = receipt["credentialSubject"]
    if conforms:
        action, outcome = subject["action"], subject["outcome"]
        disclosed = action.get("parameters_disclosure") or outcome.get("response_disclosure")
        runtime = receipt["issuer"].get("runtime")
        if not disclosed and (not runtime or is_plain(runtime)):
            return orjson.dumps(receipt, option=orjson.OPT_SORT_KEYS)
    return canonical(receipt, long_integers=True)


def _signer(message: bytes, proof: Any, keys: Sequence[VerifyKey]) -> VerifyKey | None:
    if isinstance(proof, dict) and proof.get("type") == PROOF_TYPE:
        for key in keys:
            if has_signed(key, message, str(proof.get("proofValue"))):
                return key
    return None


def _has_duplicates(line: bytes, parsed: Any) -> bool:
    """Readers differ over which of two equal names counts, and the signature covers only one.

    Parsing drops a repeated name and its quotes. Only an escaped quote could make up for them.
    """
    written = orjson.dumps(parsed)
    if written == line:
        return False
    if b"\\u0022" not in line:
        return line.count(b'"') != written.count(b'"')
    objects: list[list[tuple[str, Any]]] = []
    json.loads(line, object_pairs_hook=objects.append)
    return any(len(dict(members)) != len(members) for members in objects)


def _doubts(receipt: dict[str, Any], action: dict[str, Any]) -> list[str]:
    doubts = []
    context = schema.CONTEXTS.get(version := str(receipt.get("version")))
    if context is None:
        doubts.append(f"unknown version {version[:20]}")
    elif not isinstance(given := receipt.get("@context"), list) or given[:2] != context:
        doubts.append(f"@context is not that of version {version}")
    if (kind := str(action.get("type")), str(action.get("risk_level"))) in LOWERED:
        doubts.append(f"risk is lower than the taxonomy's for {kind}")
    return doubts


def _text(value: Any) -> str | None:
    return str(value) if value else None


def seconds(text: Any) -> float | None:
    try:
        return datetime.fromisoformat(text).timestamp()
    except (TypeError, ValueError, OverflowError):
        return None
