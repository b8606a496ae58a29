"""Calls whose outcome is unknown, as the gate meets them: each goes to the Inbox, and holds back its like."""

from agents.models import Call, Doubt
from console import live


def put_in_inbox(call: Call) -> None:
    Doubt.objects.get_or_create(call=call)
    live.publish(call.step.turn.conversation.agent.shop_id, "inbox", "overview")


def like(call: Call) -> list[str]:
    """The fingerprints of the same person's calls of the same tool that nobody has settled."""
    theirs = Doubt.objects.filter(
        call__step__turn__conversation__principal=call.step.turn.conversation.principal
    )
    return list(
        theirs.filter(settled_at=None, call__tool=call.tool).values_list("call__fingerprint", flat=True)
    )
