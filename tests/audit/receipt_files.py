"""Chains signed with the libraries alone, so that a test can sign what Keepword never would."""

import json
from uuid import uuid4

import rfc8785
from nacl.signing import SigningKey

from audit.protocol.canonical import sha256
from audit.protocol.keys import signature_of
from audit.protocol.receipts import CONTEXT, key_rotation

KEY, NEXT_KEY = SigningKey(bytes(32)), SigningKey(bytes([1] * 32))
TIME = "2026-03-03T10:00:00.000Z"
ROTATION = {"credentialSubject.keyRotation": key_rotation(KEY.verify_key, NEXT_KEY.verify_key)}


def put(receipt, path, value):
    *parents, name = path.split(".")
    for parent in parents:
        receipt = receipt.setdefault(parent, {})
    receipt[name] = value


def signed(length=5, changes=None, keys=None, name="chain_a"):
    """Signs a chain. `changes` are applied first, by position and dotted path; `keys` sign from theirs on."""
    receipts, link, key = [], None, KEY
    for position in range(length):
        receipt = {
            "@context": CONTEXT,
            "id": f"urn:receipt:{uuid4()}",
            "type": ["VerifiableCredential", "AgentReceipt"],
            "version": "0.6.0",
            "issuer": {"id": "did:agent:a", "name": 'Cửa hàng "]}'},
            "issuanceDate": TIME,
            "credentialSubject": {
                "principal": {"id": "did:user:b"},
                "action": {
                    "id": f"act_{uuid4()}",
                    "type": "data.api.write",
                    "risk_level": "medium",
                    "timestamp": TIME,
                },
                "outcome": {"status": "success"},
                "chain": {"chain_id": name, "sequence": position + 1, "previous_receipt_hash": link},
            },
        }
        for path, value in (changes or {}).get(position, {}).items():
            put(receipt, path, value)
        key, message = (keys or {}).get(position, key), rfc8785.dumps(receipt)
        receipt["proof"] = {
            "type": "Ed25519Signature2020",
            "created": TIME,
            "verificationMethod": "did:agent:a#key-1",
            "proofPurpose": "assertionMethod",
            "proofValue": signature_of(message, key),
        }
        receipts.append(receipt)
        link = sha256(message)
    return receipts


def lines_of(receipts):
    return [json.dumps(each, ensure_ascii=False).encode() for each in receipts]
