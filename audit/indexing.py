"""Derives the columns by which a receipt is found. They come from its signed bytes, so can be verified."""

import re
from datetime import datetime
from typing import Any, NamedTuple

from audit import actions

ISSUER = re.compile(r"did:keepword:(?:shop:(?P<own>.+)|agent:(?P<shop>.+)-(?P<agent>[^-]+))")
OUTCOME_OF_STATUS = {"success": "succeeded", "failure": "failed", "pending": "pending"}
# The tool column of receipts without a tool. Unknown tools share one value, since a model can invent any.
NO_TOOL = {
    actions.MESSAGE_RECEIVED: "messages",
    actions.REPLY_SENT: "messages",
    actions.APPROVAL_DECIDED: "approvals",
    "unknown": "unknown",
}


class Kind(NamedTuple):
    """A receipt's values for the filters that have few choices, stored together in one indexed column.

    A shop has few kinds, however many receipts it has.
    """

    agent: str
    risk: str
    outcome: str
    tool: str

    @classmethod
    def read(cls, column: str) -> "Kind":
        return cls(*(column.split(" ", 3) + [""] * 3)[:4])

    def __str__(self) -> str:
        return " ".join(self)


def columns(document: dict[str, Any]) -> dict[str, Any]:
    subject = document["credentialSubject"]
    action = subject["action"]
    issuer = ISSUER.fullmatch(document["issuer"]["id"])
    shop, agent = (issuer["own"] or issuer["shop"], issuer["agent"] or "") if issuer else ("", "")
    return {
        "urn": document["id"],
        "sequence": subject["chain"]["sequence"],
        "action": action["type"],
        "target": action["target"]["system"],
        "risk": action["risk_level"],
        "status": subject["outcome"]["status"],
        "subjects": action["target"].get("resource", "").split(),
        "at": datetime.fromisoformat(action["timestamp"]),
        "shop_slug": shop,
        "kind": str(Kind(agent, action["risk_level"], _outcome(document), _tool(action, agent))),
        "principal": subject["principal"]["id"].removeprefix("did:keepword:"),
        "correlation": subject.get("correlation_id", ""),
    }


def _outcome(document: dict[str, Any]) -> str:
    """Return the outcome, which unlike the format's status tells refusals, intents and unknown ends apart."""
    subject = document["credentialSubject"]
    status = subject["outcome"]["status"]
    if subject["action"]["type"] == actions.APPROVAL_DECIDED and status == "failure":
        return "denied"
    return str(document["issuer"].get("runtime", {}).get("call_status", OUTCOME_OF_STATUS[status]))


def _tool(action: dict[str, Any], agent: str) -> str:
    if action["type"] == actions.CONFIGURATION_CHANGED and not agent:
        return "settings"
    return NO_TOOL.get(action["type"], str(action["target"]["system"]))
