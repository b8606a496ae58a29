"""Decides approvals from outside a turn: by a click, or by the clock. The conversation then hears of it."""

from django.db import transaction
from django.utils import timezone

from agents.models import Approval, Grant, Turn
from agents.runtime import gate, inbox
from agents.runtime.approvals import record
from console import live
from console.changes import SYSTEM, Actor, announce
from console.errors import Refusal

State = Approval.State


@transaction.atomic
def decide(actor: Actor, approval: Approval, *, agree: bool, always: bool = False) -> None:
    """The caller has checked that the actor is whom it asks. Of two clicks, the second is refused."""
    approval = _locked(approval)
    if approval.state != State.WAITING:
        raise Refusal(f"Nothing was changed: this is already settled ({approval.outcome}).")
    if approval.expires_at <= timezone.now():
        raise Refusal("This has expired, so nothing was done. It has to be asked for again.")
    if agree and approval.conversation.agent.paused:
        raise Refusal("This agent is paused, so it could not act on that. It has to be resumed first.")
    if agree and (obstacle := obstacle_to(approval)):
        raise Refusal(f"Nothing was approved, as this can no longer run. {obstacle}")
    if always and approval.proposal.needs_staff:
        raise Refusal("This is asked for every time, so it cannot always be allowed. Approve it once.")
    refused = State.DECLINED if approval.approver == Approval.Approver.STAFF else State.WITHDRAWN
    _settle(approval, State.APPROVED if agree else refused, actor)
    if always:
        _grant(actor, approval)


@transaction.atomic
def obstacle_to(approval: Approval) -> str | None:
    """Say why a request that waits for staff could not run if they approved it."""
    waits = approval.state == State.WAITING and approval.approver == Approval.Approver.STAFF
    return gate.why_refused(approval) if waits else None


def expire_overdue() -> None:
    for overdue in Approval.objects.filter(state=State.WAITING, expires_at__lte=timezone.now()):
        with transaction.atomic():
            approval = _locked(overdue)
            # A "yes" that came in time may still be waiting for its worker.
            queued = approval.conversation.turns.filter(
                answered_at=None, received_at__lte=approval.expires_at
            )
            if approval.state == State.WAITING and not queued.exists():
                _settle(approval, State.EXPIRED, SYSTEM)


@transaction.atomic
def revoke(actor: Actor, grant: Grant) -> None:
    shop, subject = grant.agent.shop, f"approval:{grant.approval.uid}"
    grant.delete()
    announce(shop, actor, "grant.revoke", subject, f"revoked a standing permission of {grant.agent.slug}")
    live.publish(shop.pk, "inbox")


def _locked(approval: Approval) -> Approval:
    """Approvals change only under their conversation's lock, which a turn also holds to commit."""
    return inbox.lock(approval.conversation).approvals.get(pk=approval.pk)


def _settle(approval: Approval, state: State, actor: Actor) -> None:
    text = f"({state.label}: {approval.wording.title})"
    turn = inbox.add_turn(approval.conversation, approval.uid.urn, text, Turn.Kind.DECISION)
    record(approval, state, actor, turn)


def _grant(actor: Actor, approval: Approval) -> None:
    agent, principal = approval.conversation.agent, approval.conversation.principal
    agent.grants.get_or_create(
        customer=None if principal.is_staff else principal,
        fingerprint=approval.fingerprint,
        defaults={"approval": approval},
    )
    summary = f"gave {agent.slug} a standing permission for one exact call of {approval.call.tool}"
    announce(agent.shop, actor, "grant.create", f"approval:{approval.uid}", summary)
