"""Stores messages, arguments and results apart from their receipts, which hold only hashes of them."""

import secrets

from pydantic import JsonValue

from audit.models import Content
from audit.protocol.canonical import canonical
from console.prepared import insert


def store(chain_id: int, value: JsonValue) -> Content:
    """Store a value, salted so that a short one, such as a phone number, cannot be guessed from its hash."""
    data = canonical({"salt": secrets.token_urlsafe(16), "value": value})
    return insert(Content(chain_id=chain_id, data=data))
