"""Web Push's encryption (RFC 8291), and the key that signs for this installation (VAPID, RFC 8292)."""

import time

import http_ece
import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.conf import settings
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode

from console.alerts.models import PushKey
from console.errors import Refusal
from console.secrets import seal, unseal

CURVE = ec.SECP256R1()
TOKEN_SECONDS = 12 * 3600


def public_key() -> str:
    """Return the key with which a browser subscribes."""
    return urlsafe_base64_encode(_point(_private_key()))


def _private_key() -> ec.EllipticCurvePrivateKey:
    """Return the installation's key. It is made at first use, and again if the secret key has changed."""
    stored = PushKey.objects.first() or _create_key()
    try:
        return ec.derive_private_key(int(unseal(stored.sealed_key, bound_to="push")), CURVE)
    except Refusal:
        PushKey.objects.filter(sealed_key=stored.sealed_key).delete()
        return _private_key()


def _create_key() -> PushKey:
    sealed = seal(str(ec.generate_private_key(CURVE).private_numbers().private_value), bound_to="push")
    return PushKey.objects.get_or_create(pk=1, defaults={"sealed_key": sealed})[0]


def authorization(endpoint: str) -> str:
    key, is_public = _private_key(), settings.PUBLIC_URL.startswith("https:")
    claims = {
        "aud": "/".join(endpoint.split("/")[:3]),
        "exp": int(time.time()) + TOKEN_SECONDS,
        "sub": settings.PUBLIC_URL if is_public else f"mailto:{settings.DEFAULT_FROM_EMAIL}",
    }
    return f"vapid t={jwt.encode(claims, key, 'ES256')},k={urlsafe_base64_encode(_point(key))}"


def encrypt(message: bytes, browser_key: str, secret: str) -> bytes:
    """Encrypt a message as one record that only the browser can read. Raises `ValueError` for a bad key."""
    theirs, shared = urlsafe_base64_decode(browser_key), urlsafe_base64_decode(secret)
    ours = ec.generate_private_key(CURVE)
    return bytes(http_ece.encrypt(message, private_key=ours, dh=theirs, auth_secret=shared))


def _point(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
