"""Applies the policy in force to a conversation: the tools that it is offered, and the calls it may make."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Q
from pydantic import BaseModel

from agents.base.proposals import Proposal
from agents.models import Agent, Approval, Call, Channel, Conversation
from agents.models.policies import in_force
from agents.policy.decisions import (
    CallDetails,
    Decision,
    Ruling,
    decide_call,
    decide_tool,
    has_count_limit,
    tool_ruling,
)
from agents.policy.rules import Mode, Policy
from agents.policy.tool_names import MCP_PLUGIN, plugin_of
from agents.tools import tools_of
from agents.tools.base import InvalidArguments, Tool
from console.prepared import execute
from console.text import N_

PAUSED = N_("This agent is paused.")


def why_denied(policy: Policy, tool: Tool[Any], conversation: Conversation) -> str | None:
    """Say why a conversation may not use a tool now, whatever the arguments. Returns None if it may."""
    agent = conversation.agent
    agent.paused = bool(execute("SELECT FROM agents_agent WHERE id = %s AND paused", agent.pk))
    if agent.paused:
        return PAUSED
    if _is_left_out_of_mcp(tool, conversation):
        return N_("It is not offered over MCP.")
    ruling = tool_ruling(policy, tool.use_by(conversation.principal))
    if ruling.mode is Mode.DENY:
        return ruling.reason
    if _is_too_personal(tool, conversation):
        return N_("Others read this chat. Ask the user for a direct message.")
    return None


def why_request_denied(approval: Approval) -> str | None:
    """Say why the rules now in force would refuse a waiting call, whoever approved it."""
    call, agent = approval.call, approval.conversation.agent
    if (tool := tools_of(agent).get(call.tool)) is None:
        return N_(f"The agent no longer has a tool named {call.tool}.")
    try:
        arguments = tool.parse(call.arguments.value)
    except InvalidArguments as error:
        return str(error)
    ruling = decision_for(in_force(agent).policy, tool, call, arguments, approval.proposal).strictest
    return ruling.reason if ruling.mode is Mode.DENY else tool.missing_setup(agent)


def offered_tools(
    conversation: Conversation, policy: Policy | None = None
) -> Iterator[tuple[Tool[Any], bool]]:
    """Yield the tools that a conversation may use, each with whether the customer confirms every call."""
    policy = policy or in_force(conversation.agent).policy
    for tool in tools_of(conversation.agent).values():
        if _is_too_personal(tool, conversation) or _is_left_out_of_mcp(tool, conversation):
            continue
        decision = _with_tool_confirmation(
            decide_tool(policy, tool.use_by(conversation.principal)), tool, conversation
        )
        if decision.strictest.mode is not Mode.DENY and not tool.missing_setup(conversation.agent):
            yield tool, any(ask.mode is Mode.ASK_CUSTOMER for ask in decision.asks)


def decision_for(
    policy: Policy, tool: Tool[Any], call: Call, arguments: BaseModel, proposal: Proposal
) -> Decision:
    """Decide one call by its arguments, its proposal and today's counts.

    Call it in the transaction that admits the call, so that two cannot both take the last of a quota.
    """
    conversation = call.step.turn.conversation
    used = _calls_today(call, conversation) if has_count_limit(policy, tool.name) else (0, 0)
    values = arguments.model_dump(mode="json") | proposal.implied | proposal.figures
    details = CallDetails(values, proposal.command, *used)
    return _with_tool_confirmation(
        decide_call(policy, tool.use_by(conversation.principal), details), tool, conversation
    )


def _with_tool_confirmation(decision: Decision, tool: Tool[Any], conversation: Conversation) -> Decision:
    """Add the customer's confirmation to a decision, if the tool itself demands one."""
    if conversation.principal.is_staff or not tool.needs_customer:
        return decision
    return Decision((*decision.rulings, Ruling(Mode.ASK_CUSTOMER, tool.needs_customer)))


def _calls_today(call: Call, conversation: Conversation) -> tuple[int, int]:
    """Count the tool's calls in the shop's day: in this conversation, and by this agent."""
    agent = Agent.objects.select_for_update(no_key=True).get(pk=conversation.agent_id)
    today = Call.objects.filter(tool=call.tool, admitted_at__gte=conversation.agent.shop.start_of())
    counts = (
        today.filter(step__turn__conversation__agent=agent)
        .exclude(pk=call.pk)
        .aggregate(here=Count("pk", filter=Q(step__turn__conversation=conversation)), today=Count("pk"))
    )
    return counts["here"], counts["today"]


def _is_too_personal(tool: Tool[Any], conversation: Conversation) -> bool:
    return tool.is_personal and conversation.is_group


def _is_left_out_of_mcp(tool: Tool[Any], conversation: Conversation) -> bool:
    """Whether an MCP caller lacks a tool. It gets business and receipt tools, and has no chat to hand off."""
    is_served = plugin_of(tool.name) in (MCP_PLUGIN, "receipts")
    return conversation.channel == Channel.MCP and (not is_served or tool.name == "transfer_to_human")
