"""Works out the fingerprint that ties an approval, or a standing permission, to one exact call."""

from pydantic_core import to_json

from agents.base.catalogues import ENGLISH
from agents.base.proposals import Proposal
from agents.base.voice import IN_ENGLISH
from agents.models import Approval, Call, Grant
from agents.models.approvals import approvals_of
from audit.protocol.canonical import sha256

State = Approval.State


def fingerprint_of(call: Call, proposal: Proposal) -> str:
    """Hash the tool, its arguments and the proposal's facts. No translation has a part in it."""
    return _hash(call, proposal, proposal.facts)


def upgrade_version_1(call: Call, proposal: Proposal) -> None:
    """Convert the fingerprints of this call's approvals and permissions that are stored in format 1."""
    conversation, others = call.step.turn.conversation, Approval.objects.select_related("content")
    not_run = others.filter(
        conversation=conversation, state__in=(State.WAITING, State.APPROVED), used_by=None
    )
    granted = others.filter(grant__agent=conversation.agent_id, call__tool=call.tool)
    for approval in (*approvals_of(call), *not_run, *granted):
        if approval.fingerprint == _version_1_fingerprint(call, proposal, approval):
            approval.fingerprint = fingerprint_of(call, proposal)
            approval.save(update_fields=["fingerprint"])
            Grant.objects.filter(approval=approval).update(fingerprint=approval.fingerprint)


def _version_1_fingerprint(call: Call, proposal: Proposal, approval: Approval) -> str | None:
    """Hash a proposal as version 1 did, with its wordings. Returns None for an approval of a later version.

    The English is written afresh, so it carries today's facts. The translation is the one that was stored.
    """
    try:
        stored = approval.content.value["proposal"]["wordings"]
        wordings = {
            code: {part: stored[code][part] for part in ("title", "detail")} for code in sorted(stored)
        }
    except (KeyError, TypeError):
        return None
    wordings[ENGLISH] = proposal.wording(IN_ENGLISH).model_dump()
    return _hash(call, proposal, {"wordings": wordings} | proposal.model_dump(exclude={"title", "detail"}))


def _hash(call: Call, proposal: Proposal, bound: object) -> str:
    # A command is the same whatever its timeout. An order is not the same at another price.
    arguments = "" if proposal.command else call.fingerprint
    return sha256(f"{call.tool} {arguments} ".encode() + to_json(bound))
