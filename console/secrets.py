"""Encrypts stored credentials, and makes the tokens of which only a digest is stored."""

import hashlib
import secrets

from django.conf import settings
from nacl.exceptions import CryptoError
from nacl.secret import Aead

from console.errors import Refusal


def seal(secret: str, *, bound_to: str) -> bytes:
    """Encrypt a secret, bound to something such as the URL that it is sent to. It decrypts only for that."""
    return bytes(_cipher().encrypt(secret.encode(), bound_to.encode()))


def unseal(sealed: bytes | memoryview, *, bound_to: str) -> str:
    """Decrypt what `seal` returned. Raises `Refusal` if `bound_to` or the secret key has changed."""
    try:
        return _cipher().decrypt(bytes(sealed), bound_to.encode()).decode()
    except CryptoError:
        raise Refusal(
            "The stored key cannot be opened: its address or this installation's secret key has changed. "
            "Enter the key again."
        ) from None


def new_token(prefix: str = "") -> str:
    return prefix + secrets.token_urlsafe(32)


def digest(token: str) -> str:
    """Return a token's SHA-256. Tokens are 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _cipher() -> Aead:
    return Aead(hashlib.sha256(f"sealed credentials {settings.SECRET_KEY}".encode()).digest())
