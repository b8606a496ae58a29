"""Ed25519 keys and signatures as text. In PEM, a private key is PKCS#8 and a public one SPKI."""

import base64
import binascii
import re

from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey

from audit.protocol.canonical import sha256

# For Ed25519, each DER structure is a fixed prefix and then the key's 32 bytes (RFC 8410).
PRIVATE_PREFIX = bytes.fromhex("302e020100300506032b657004220420")
PUBLIC_PREFIX = bytes.fromhex("302a300506032b6570032100")
SIGNATURE = re.compile(r"u[A-Za-z0-9_-]{85}[AQgw]")  # The last character's spare bits are zero.
PEM = re.compile(r"-----BEGIN [A-Z ]+-----([^-]*)-----END")


def fingerprint(key: VerifyKey) -> str:
    return sha256(bytes(key))


def multibase(data: bytes) -> str:
    return "u" + base64.urlsafe_b64encode(data).decode().rstrip("=")


def from_multibase(text: str) -> bytes:
    return binascii.a2b_base64(text[1:].replace("-", "+").replace("_", "/") + "==")


def signature_of(message: bytes, key: SigningKey) -> str:
    return multibase(key.sign(message).signature)


def has_signed(key: VerifyKey, message: bytes, signature: str) -> bool:
    try:
        return bool(SIGNATURE.fullmatch(signature) and key.verify(message, from_multibase(signature)))
    except BadSignatureError:
        return False


def private_pem(key: SigningKey) -> str:
    return _write("PRIVATE KEY", PRIVATE_PREFIX + bytes(key))


def public_pem(key: VerifyKey) -> str:
    return _write("PUBLIC KEY", PUBLIC_PREFIX + bytes(key))


def read_private(pem: str) -> SigningKey:
    return SigningKey(_read(pem, PRIVATE_PREFIX, "private"))


def read_public(pem: str) -> VerifyKey:
    return VerifyKey(_read(pem, PUBLIC_PREFIX, "public"))


def read_publics(text: str) -> list[VerifyKey]:
    """Return the text's public keys in order. Raises ValueError if it has none, or one of another kind."""
    blocks = PEM.findall(text.replace("\\n", "\n"))  # As copied from a JSON string.
    return [*dict.fromkeys(map(read_public, blocks or [""]))]


def _write(label: str, der: bytes) -> str:
    return f"-----BEGIN {label}-----\n{base64.b64encode(der).decode()}\n-----END {label}-----\n"


def _read(pem: str, prefix: bytes, kind: str) -> bytes:
    try:
        der = base64.b64decode("".join(line for line in pem.splitlines() if "-----" not in line))
    except ValueError:
        der = b""
    if der[:-32] != prefix:
        raise ValueError(f"not an Ed25519 {kind} key in PEM")
    return der[-32:]
