"""Parses a receipt's bytes into its fields and the message that its signature covers."""

import json
from typing import Any

import msgspec
import orjson

from audit.protocol import schema
from audit.protocol.canonical import canonical, is_plain
from audit.protocol.files import MAX_RECEIPT_BYTES
from audit.protocol.receipts import LINK, without_nulls
from audit.protocol.schema import Proof, Receipt

DECODER, ENCODER = msgspec.json.Decoder(Receipt), msgspec.json.Encoder(order="deterministic")
QUOTE, ESCAPED_QUOTE = b'"', b"\\u0022"
PROOF_QUOTES = 2 + 4 * len(Proof.__struct_fields__)


class Parsed(msgspec.Struct, gc=False):
    receipt: Receipt
    proof: Proof | None
    message: bytes
    has_duplicates: bool = False
    """Whether a name is repeated. Readers differ over which value counts, and only one is signed."""
    has_unsigned: bool = False
    warnings: tuple[str, ...] = ()


def parse(line: bytes) -> Parsed:
    if len(line) > MAX_RECEIPT_BYTES:
        raise ValueError("too long")
    return parse_regular(line) or parse_any(line)


def parse_regular(line: bytes) -> Parsed | None:
    """Parse quickly a receipt that fits the schema and has no oddities. Returns None for any other."""
    try:
        receipt = DECODER.decode(line)
    except msgspec.DecodeError:
        return None
    subject, proof, receipt.proof = receipt.subject, receipt.proof, None
    disclosures = subject.action.parameters_disclosure, subject.outcome.response_disclosure
    for part in (receipt.issuer.runtime, *disclosures):
        if part and not is_plain(part, nulls=False):
            return None
    message = ENCODER.encode(receipt)
    # A repeated name or a null field was dropped with its quotes. Only escaped ones could make up for them.
    is_complete = line.count(QUOTE) == message.count(QUOTE) + PROOF_QUOTES and not _escapes_quotes(line)
    return Parsed(receipt, proof, message) if proof and is_complete else None


def parse_any(line: bytes) -> Parsed:
    """Parse a receipt of any shape, noting duplicate names, unsigned fields and schema errors."""
    given = orjson.loads(line)
    bare = without_nulls(given) if b"null" in line else given
    has_duplicates, has_unsigned = _has_duplicates(line, given), schema.has_unsigned(given)
    warnings = [] if bare == given else ["null fields, which the signature does not cover"]
    bare["credentialSubject"]["chain"].setdefault(LINK, None)  # The SDK's store drops even this null.
    try:
        receipt = msgspec.convert(bare, Receipt)
    except msgspec.ValidationError as error:
        receipt = schema.convert_loosely(bare)
        warnings.append(f"schema: {str(error)[:200]}")
    bare.pop("proof", None)
    message = canonical(bare, long_integers=True)
    return Parsed(receipt, receipt.proof, message, has_duplicates, has_unsigned, tuple(warnings))


def _escapes_quotes(line: bytes) -> bool:
    return b"\\" in line and ESCAPED_QUOTE in line  # One byte is much the quicker to look for.


def _has_duplicates(line: bytes, parsed: Any) -> bool:
    if not _escapes_quotes(line):
        return line.count(QUOTE) != orjson.dumps(parsed).count(QUOTE)
    objects: list[list[tuple[str, Any]]] = []
    json.loads(line, object_pairs_hook=objects.append)
    return any(len(dict(members)) != len(members) for members in objects)
