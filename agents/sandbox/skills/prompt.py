"""What a model is told of its skills."""

from collections.abc import Collection

from agents.models import Conversation
from agents.policy.rules import Policy
from agents.policy.vocabulary import canonical
from agents.sandbox.skills import readiness

RULE = (
    "Skills: When a request fits a listed skill, first read its location with the read tool. That file is "
    "the one result whose steps you follow, within these rules."
)


def section(conversation: Conversation, policy: Policy, offered: Collection[str]) -> str:
    """Empty for a customer. A skill is left out where this conversation is not `offered` its tools."""
    if not (conversation.principal.is_staff and "read" in offered):
        return ""
    listed = [
        readiness.listing(status.entry)
        for status in readiness.statuses(conversation.agent, policy)
        if status.is_listed and all(canonical(tool) in offered for tool in status.entry.manifest.tools)
    ]
    return "".join(["# Skills\n", readiness.OPENING, *listed, readiness.CLOSING]) if listed else ""
