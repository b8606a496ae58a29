"""Checkpoints: signed statements of how far chains had come, to be kept somewhere else.

The format is the reference daemon's. Keepword's may add the `heads` of further chains, under a second
signature that covers the first one's fields too.
"""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from nacl.signing import SigningKey, VerifyKey

from audit.protocol.canonical import canonical
from audit.protocol.keys import fingerprint, has_signed, signature_of
from audit.protocol.receipts import timestamp
from console.text import N_

SIGNED = ("chain_id", "sequence", "receipt_hash", "timestamp")
VALUE = re.compile(r"\S")
MAX_BYTES = 128 * 2**20
MAX_VALUES = 4_000_000  # More than real ones of that size hold. Each takes memory, however short it is.
DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class Head:
    """A chain's receipt at one sequence number, identified by its hash."""

    chain_id: str
    sequence: int
    receipt_hash: str


@dataclass(frozen=True)
class Checkpoint:
    timestamp: str
    heads: tuple[Head, ...]
    """The head of the checkpoint's own chain, followed by any others."""


def write(head: Head, key: SigningKey, at: datetime, others: Iterable[Head] | None = None) -> str:
    """Return the signed checkpoint of `head` as JSON, with the heads of `others` if they are given."""
    fields: dict[str, Any] = {**asdict(head), "timestamp": timestamp(at)}
    proof = {
        "verification_method": fingerprint(key.verify_key),
        "signature": signature_of(canonical(fields), key),
    }
    if others is not None:
        fields["heads"] = {
            each.chain_id: {"sequence": each.sequence, "receipt_hash": each.receipt_hash} for each in others
        }
        proof["heads_signature"] = signature_of(canonical(fields), key)
    return json.dumps(fields | proof)


def read_all(data: bytes, keys: Sequence[VerifyKey]) -> list[Checkpoint]:
    """Verify and return one checkpoint, or a log with one on each line. Raises ValueError for all else."""
    return [_read(document, keys) for document in _documents(data)]


def read_unverified(data: bytes) -> list[Checkpoint]:
    """Parse checkpoints without checking signatures. Call `read_all` once the keys are known."""
    return [_parse(document)[0] for document in _documents(data)]


def _read(document: Any, keys: Sequence[VerifyKey]) -> Checkpoint:
    checkpoint, signed = _parse(document)
    if not all(any(has_signed(key, *each) for key in keys) for each in signed):
        raise ValueError(N_("it was altered, or signed with another key"))
    return checkpoint


def _documents(data: bytes) -> list[Any]:
    if len(data) > MAX_BYTES:
        raise ValueError(N_(f"it is over {MAX_BYTES >> 20} MB"))
    if sum(map(data.count, b"{[,")) > MAX_VALUES:
        raise ValueError(N_(f"it holds over {MAX_VALUES:,} values"))
    try:
        text, documents, at = data.decode(json.detect_encoding(data)), [], 0
        while found := VALUE.search(text, at):
            document, at = DECODER.raw_decode(text, found.start())
            documents += document if document and isinstance(document, list) else [document]
            if not isinstance(documents[-1], dict):
                break  # It will be refused, whatever follows.
    except (ValueError, RecursionError):
        raise ValueError(N_("it is not JSON")) from None
    if not documents:
        raise ValueError(N_("it is empty"))
    return [each for each in documents if not _is_other_event(each)] or documents


def _is_other_event(document: Any) -> bool:
    """Whether this is a line of an anchor log that records something else, such as a rotation."""
    return isinstance(document, dict) and document.get("event_type", "checkpoint") != "checkpoint"


def _parse(document: Any) -> tuple[Checkpoint, list[tuple[bytes, str]]]:
    """Return a checkpoint, and each message in it with the signature that has to match it."""
    try:
        document = document.get("payload", document)
        fields = {name: document[name] for name in SIGNED}
        signed = [(canonical(fields), str(document["signature"]))]
        if others := document.get("heads", {}):
            signed.append((canonical(fields | {"heads": others}), str(document["heads_signature"])))
        first = Head(fields["chain_id"], fields["sequence"], fields["receipt_hash"])
        heads = (first, *(Head(name, **each) for name, each in others.items()))
        if not all(isinstance(each.sequence, int) and isinstance(each.receipt_hash, str) for each in heads):
            raise TypeError
        return Checkpoint(str(fields["timestamp"]), heads), signed
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise ValueError(N_("it is not a checkpoint")) from None
