"""The columns by which a receipt is found. They come from its signed bytes alone, so they can be checked."""

from datetime import datetime
from typing import Any

import orjson

from audit.models import Chain, Receipt


def store(chain: Chain, line: bytes, **unsigned: Any) -> Receipt:
    return Receipt.objects.create(chain=chain, line=line, **_columns(orjson.loads(line)), **unsigned)


def is_true_to(receipt: Receipt, document: dict[str, Any]) -> bool:
    return all(getattr(receipt, name) == value for name, value in _columns(document).items())


def _columns(document: dict[str, Any]) -> dict[str, Any]:
    subject = document["credentialSubject"]
    action = subject["action"]
    return {
        "urn": document["id"],
        "sequence": subject["chain"]["sequence"],
        "action": action["type"],
        "target": action["target"]["system"],
        "risk": action["risk_level"],
        "status": subject["outcome"]["status"],
        "subjects": action["target"].get("resource", "").split(),
        "at": datetime.fromisoformat(action["timestamp"]),
    }
