"""The one way to write a JSON value (RFC 8785), and the notation for its hash."""

import hashlib

import rfc8785
from pydantic import JsonValue


def canonical(value: JsonValue) -> bytes:
    """Raises ValueError for what JSON cannot carry exactly: NaN, huge integers, lone surrogates."""
    return rfc8785.dumps(value)


def sha256(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"
