"""Stores what was said and done, apart from the receipts that vouch for it."""

import secrets

from pydantic import JsonValue

from audit.models import Content
from audit.protocol.canonical import canonical
from console.prepared import insert


def store(chain_id: int, value: JsonValue) -> Content:
    """The salt stops anyone from guessing a short value, such as a phone number, from its hash."""
    data = canonical({"salt": secrets.token_urlsafe(16), "value": value})
    return insert(Content(chain_id=chain_id, data=data))
