"""Calls that wait for approval, and the standing permissions that staff have given."""

from contextlib import suppress
from uuid import uuid4

from django.db import models
from django.utils.translation import get_language

from agents.base.proposals import Proposal, Wording
from agents.base.voice import IN_ENGLISH
from agents.models.agents import Agent
from agents.models.conversations import Conversation, Principal, is_chat
from agents.models.turns import Call, Turn
from audit.fields import Reference
from audit.models import DAMAGED, Content
from console.text import N_


class Approval(models.Model):
    """A request to confirm or approve a call.

    It is good for one run of exactly what its fingerprint names.
    """

    class Approver(models.TextChoices):
        CUSTOMER = "ask_customer"  # Whoever the conversation is with.
        STAFF = "ask_staff"

    class State(models.TextChoices):
        WAITING = "waiting", N_("Waiting")
        APPROVED = "approved", N_("Approved")
        DECLINED = "declined", N_("Declined")  # By staff.
        WITHDRAWN = "withdrawn", N_("Withdrawn")  # By whoever the conversation is with.
        EXPIRED = "expired", N_("Expired")
        PASSED_OVER = "passed_over", N_("Not confirmed")  # The customer changed it, or moved on.

    uid = models.UUIDField(default=uuid4, unique=True)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="approvals")
    call = models.OneToOneField(Call, models.CASCADE, related_name="requested_approval")
    approver = models.CharField(max_length=16, choices=Approver)
    fingerprint = models.CharField(max_length=71)
    content = Reference(Content, models.PROTECT, related_name="+")  # The proposal, and the rule.
    asked_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    decided_at = models.DateTimeField(null=True)
    decider = models.CharField(max_length=254, blank=True)
    # The turn that acts on the decision and tells the customer.
    applied_in = models.ForeignKey(
        Turn, models.CASCADE, null=True, related_name="decisions", db_column="heard_in_id"
    )
    used_by = models.OneToOneField(Call, models.CASCADE, null=True, related_name="approval")

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["expires_at"], condition=models.Q(state="waiting"), name="waiting_approvals")
        ]

    @property
    def is_waiting(self) -> bool:
        return self.state == self.State.WAITING

    @property
    def proposal(self) -> Proposal:
        """What the approver was shown, or a placeholder if that is erased, damaged or missing."""
        with suppress(ValueError, KeyError, TypeError):
            return Proposal.model_validate(self.content.value["proposal"])
        mark = DAMAGED if self.content.is_readable else self.content.text_of("proposal")
        return Proposal(title=self.call.tool, detail=mark)

    @property
    def wording(self) -> Wording:
        """The proposal in English, for receipts and the model."""
        return self.proposal.wording(IN_ENGLISH)

    @property
    def shown_wording(self) -> Wording:
        """The proposal in the language of the page that shows it."""
        return self.proposal.wording(IN_ENGLISH.speaking(get_language() or IN_ENGLISH.language))

    @property
    def origin_turn(self) -> Turn:
        """The turn whose message first asked for this call."""
        return [self, *approvals_of(self.call)][-1].call.step.turn

    @property
    def outcome(self) -> str:
        by_a_person: dict[str, str] = {
            self.State.APPROVED: N_(f"Approved by {self.decider}"),
            self.State.DECLINED: N_(f"Declined by {self.decider}"),
            self.State.WITHDRAWN: N_(f"Withdrawn by {self.decider}"),
        }
        return by_a_person.get(self.state) or self.get_state_display()

    @property
    def reason(self) -> str:
        return self.content.text_of("reason")


class Grant(models.Model):
    """A standing permission for one exact call, so staff are not asked again. Revoking it deletes it."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="grants")
    customer = models.ForeignKey(Principal, models.CASCADE, null=True)  # Without one, it is for any staff.
    fingerprint = models.CharField(max_length=71)
    approval = models.OneToOneField(Approval, models.CASCADE)


def approvals_of(call: Call) -> list[Approval]:
    """Return the approvals that led to a call, latest first. Staff's may follow the customer's."""
    approval = getattr(call, "approval", None)
    return [approval, *approvals_of(approval.call)] if approval else []


def approvers_in_chat(conversation: Conversation) -> list[Approval.Approver]:
    """Return the roles in which a conversation's own person can approve. Listed staff in a chat have both."""
    is_listed = conversation.principal.is_staff and is_chat(conversation.channel)
    return [*Approval.Approver] if is_listed else [Approval.Approver.CUSTOMER]


def staff_requests(conversation: Conversation) -> list[Approval]:
    """Return the requests that staff were asked about and that have not run, oldest first."""
    not_run = models.Q(state=Approval.State.WAITING) | models.Q(state=Approval.State.APPROVED, used_by=None)
    for_staff = conversation.approvals.exclude(approver__in=approvers_in_chat(conversation))
    return [*for_staff.filter(not_run).select_related("call__step", "content")]
