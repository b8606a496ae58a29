"""Archives an agent, and restores it. Its conversations, orders and receipts are kept."""

from contextlib import suppress

from django.db import transaction
from django.utils import timezone

from agents.channels import links
from agents.models import Agent, Approval, Container, Conversation, Reminder
from agents.runtime import agent_settings, approvals, handoffs
from agents.sandbox import lifecycle
from agents.tools.reminders import storage
from console import live, problems
from console.changes import Actor, announce
from console.errors import Refusal
from console.text import N_


def archive(actor: Actor, agent: Agent) -> None:
    """Stop the agent, and close its approvals, reminders, hand-offs and problems.

    It is refused if the container runs and cannot be stopped. Each step has its own transaction, since a
    running turn takes the same locks in another order.
    """
    with lifecycle.locked(agent) as container:
        if container.state == Container.State.RUNNING:
            lifecycle.stop(container, Container.State.STOPPED)
        container.state = Container.State.STOPPED
    _mark_archived(actor, agent)
    for conversation in agent.conversations.filter(approvals__state=Approval.State.WAITING).distinct():
        _decline_approvals(actor, conversation)
    for reminder in Reminder.objects.filter(conversation__agent=agent, status__in=Reminder.OPEN):
        with suppress(Refusal):  # It ended meanwhile.
            storage.cancel_by_staff(actor, reminder)
    for conversation in handoffs.open_handoffs(agent.shop).filter(agent=agent):
        handoffs.hand_back(actor, conversation)
    for problem in problems.concerning(agent.shop).filter(key__startswith=f"agent-{agent.pk}-"):
        problems.resolve(agent.shop, problem.key)


@transaction.atomic
def restore(actor: Actor, agent: Agent) -> None:
    """Put the agent back to work, on the channels that were on when it was archived."""
    agent = Agent.objects.select_for_update(no_key=True).get(pk=agent.pk)
    if not agent.archived_at:
        return
    with lifecycle.locked(agent) as container:
        container.state = Container.State.ASLEEP
    for link in agent.links.filter(kind__in=agent.archived_channels):
        links.switch(actor, link, on=True)
    Agent.objects.filter(pk=agent.pk).update(archived_at=None, archived_channels=[])
    agent_settings.set_paused(actor, agent, paused=False)
    announce(
        agent.shop, actor, "agent.restore", f"agent:{agent.slug}", N_(f"restored the agent {agent.slug}")
    )


@transaction.atomic
def _mark_archived(actor: Actor, agent: Agent) -> None:
    """Mark the agent archived, pause it, and switch its channels off."""
    enabled = [*agent.links.filter(enabled=True)]
    kinds = [link.kind for link in enabled]
    if Agent.unarchived.filter(pk=agent.pk).update(archived_at=timezone.now(), archived_channels=kinds):
        for link in enabled:
            links.switch(actor, link, on=False)
        agent_settings.set_paused(actor, agent, paused=True)
        summary = N_(f"archived the agent {agent.slug}")
        announce(agent.shop, actor, "agent.archive", f"agent:{agent.slug}", summary)
        live.publish(agent.shop_id, "overview")


@transaction.atomic
def _decline_approvals(actor: Actor, conversation: Conversation) -> None:
    """Decline a conversation's waiting approvals. No turn follows, since no channel could reply."""
    locked = Conversation.objects.select_for_update(no_key=True).get(pk=conversation.pk)
    for approval in locked.approvals.filter(state=Approval.State.WAITING):
        approvals.record_decision(approval, Approval.State.DECLINED, actor)
