"""Applies the policy in force to a conversation: what it is offered, and how much it has used."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Q

from agents.base.proposals import Proposal
from agents.models import Agent, Call, Channel, Conversation
from agents.models.policies import in_force
from agents.policy.decisions import (
    CallDetails,
    Decision,
    Ruling,
    ToolUse,
    decide_call,
    decide_tool,
    has_count_limit,
)
from agents.policy.rules import Mode, Policy
from agents.policy.tool_names import MCP_PLUGIN, plugin_of
from agents.tools import tools_of
from agents.tools.base import Tool


def tool_use(tool: Tool[Any], conversation: Conversation) -> ToolUse:
    return ToolUse(tool.name, tool.for_customers, conversation.principal.is_staff)


def is_too_public(tool: Tool[Any], conversation: Conversation) -> bool:
    return tool.is_personal and conversation.is_group


def is_out_of_reach(tool: Tool[Any], conversation: Conversation) -> bool:
    """MCP offers business and receipt tools alone. It has no chat for a reminder or a person to speak in."""
    is_served = plugin_of(tool.name) in (MCP_PLUGIN, "receipts")
    return conversation.channel == Channel.MCP and (not is_served or tool.name == "transfer_to_human")


def offered_tools(
    conversation: Conversation, policy: Policy | None = None
) -> Iterator[tuple[Tool[Any], bool]]:
    """Each with whether the customer has to confirm its every call."""
    policy = policy or in_force(conversation.agent).policy
    for tool in tools_of(conversation.agent).values():
        if is_too_public(tool, conversation) or is_out_of_reach(tool, conversation):
            continue
        decision = _with_its_own(decide_tool(policy, tool_use(tool, conversation)), tool, conversation)
        if decision.strictest.mode is not Mode.DENY and not tool.lacks(conversation.agent):
            yield tool, any(ask.mode is Mode.ASK_CUSTOMER for ask in decision.asks)


def decision_for(
    policy: Policy, tool: Tool[Any], call: Call, arguments: dict[str, Any], proposal: Proposal
) -> Decision:
    """Call it in the transaction that admits the call, so that two cannot both take the last of a quota."""
    conversation = call.step.turn.conversation
    used = _used(call, conversation) if has_count_limit(policy, tool.name) else (0, 0)
    particulars = CallDetails(arguments | proposal.figures, proposal.command, *used)
    return _with_its_own(decide_call(policy, tool_use(tool, conversation), particulars), tool, conversation)


def _with_its_own(decision: Decision, tool: Tool[Any], conversation: Conversation) -> Decision:
    if conversation.principal.is_staff or not tool.needs_customer:
        return decision
    return Decision((*decision.rulings, Ruling(Mode.ASK_CUSTOMER, tool.needs_customer)))


def _used(call: Call, conversation: Conversation) -> tuple[int, int]:
    """Count the tool's calls in the shop's day: in this conversation, and by this agent."""
    agent = Agent.objects.select_for_update(no_key=True).get(pk=conversation.agent_id)
    today = Call.objects.filter(tool=call.tool, admitted_at__gte=conversation.agent.shop.start_of())
    counts = (
        today.filter(step__turn__conversation__agent=agent)
        .exclude(pk=call.pk)
        .aggregate(here=Count("pk", filter=Q(step__turn__conversation=conversation)), today=Count("pk"))
    )
    return counts["here"], counts["today"]
