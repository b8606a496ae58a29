"""The action types of Keepword's own receipts, and the purposes of a shop's own chains."""

from audit.protocol.receipts import Risk, Statement, Status
from console.changes import Actor
from console.text import N_

# Action types that the public taxonomy lacks take a reverse-domain prefix.
MESSAGE_RECEIVED = "org.keepword.message.receive"
REPLY_SENT = "org.keepword.message.reply"
CALL_REPEATED = "org.keepword.call.repeat"
APPROVAL_DECIDED = "org.keepword.approval.decide"
DOUBT_SETTLED = "org.keepword.call.settle"
DRAFT_CAUGHT = "org.keepword.draft.catch"
REMINDER_DUE = "org.keepword.reminder.due"
TAKEN_OVER = "org.keepword.conversation.take"
HANDED_BACK = "org.keepword.conversation.return"
CHAINS_SEALED = "org.keepword.ledger.seal"
CONFIGURATION_CHANGED = "system.settings.modify"
KEY_ROTATED = "agent.key.rotate"

# Besides its conversations' chains, a shop has one for each of these purposes.
CONFIGURATION, STATUS, LEDGER = "configuration", "status", "ledger"
TITLES = {
    CONFIGURATION: N_("Configuration changes"),
    STATUS: N_("Status API reports"),
    LEDGER: N_("Ledger of seals"),
}


def principal_id(actor: Actor) -> str:
    return f"did:keepword:{actor.id}"


def statement(
    actor: Actor,
    action: str,
    target: str,
    *subjects: str,
    risk: Risk = Risk.HIGH,
    runtime: dict[str, str] | None = None,
) -> Statement:
    """Return what the receipt says of something that the actor has done."""
    return Statement(
        principal=principal_id(actor),
        action=action,
        risk=risk,
        status=Status.SUCCESS,
        target=target,
        subjects=subjects,
        runtime=runtime or {},
    )
