"""Seals stored credentials, and makes the tokens that are stored only as digests."""

import hashlib
import secrets

from django.conf import settings
from nacl.exceptions import CryptoError
from nacl.secret import Aead

from console.errors import Refusal


def seal(secret: str, *, bound_to: str) -> bytes:
    """The result opens only for the same `bound_to`, which is the address that the secret is sent to."""
    return bytes(_box().encrypt(secret.encode(), bound_to.encode()))


def unseal(sealed: bytes | memoryview, *, bound_to: str) -> str:
    try:
        return _box().decrypt(bytes(sealed), bound_to.encode()).decode()
    except CryptoError:
        raise Refusal(
            "The stored key cannot be opened: its address or this installation's secret key has changed. "
            "Enter the key again."
        ) from None


def new_token(prefix: str = "") -> str:
    return prefix + secrets.token_urlsafe(32)


def digest(token: str) -> str:
    """Tokens are 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _box() -> Aead:
    return Aead(hashlib.sha256(f"sealed credentials {settings.SECRET_KEY}".encode()).digest())
