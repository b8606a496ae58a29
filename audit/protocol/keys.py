"""Ed25519 keys in PEM: PKCS#8 for the private one, SPKI for the public one."""

import base64

from nacl.signing import SigningKey, VerifyKey

# For Ed25519, each DER structure is a fixed prefix and then the key's 32 bytes (RFC 8410).
PRIVATE_PREFIX = bytes.fromhex("302e020100300506032b657004220420")
PUBLIC_PREFIX = bytes.fromhex("302a300506032b6570032100")


def private_pem(key: SigningKey) -> str:
    return _write("PRIVATE KEY", PRIVATE_PREFIX + bytes(key))


def public_pem(key: VerifyKey) -> str:
    return _write("PUBLIC KEY", PUBLIC_PREFIX + bytes(key))


def read_private(pem: str) -> SigningKey:
    return SigningKey(_read(pem, PRIVATE_PREFIX, "private"))


def read_public(pem: str) -> VerifyKey:
    return VerifyKey(_read(pem, PUBLIC_PREFIX, "public"))


def _write(label: str, der: bytes) -> str:
    return f"-----BEGIN {label}-----\n{base64.b64encode(der).decode()}\n-----END {label}-----\n"


def _read(pem: str, prefix: bytes, kind: str) -> bytes:
    der = base64.b64decode("".join(line for line in pem.splitlines() if "-----" not in line))
    if der[:-32] != prefix:
        raise ValueError(f"not an Ed25519 {kind} key in PEM")
    return der[-32:]
