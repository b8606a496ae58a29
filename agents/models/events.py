"""The events that conversations raise for staff and other programs. The test chat raises none."""

from datetime import datetime
from uuid import UUID

from django.urls import reverse

from agents.models.approvals import Approval, approvers_in_chat
from agents.models.channels import Link
from agents.models.connections import UnknownOutcome
from agents.models.conversations import Channel, Conversation
from agents.models.orders import Order, Return
from agents.models.turns import Call
from agents.policy.tool_names import MCP_PLUGIN, plugin_of
from console.alerts import events, recipients, telegram_bot
from console.alerts.models import Event, Kind


def record_handoff(conversation: Conversation, since: datetime) -> None:
    _record(conversation, Kind.HANDOFF, _handoff_key(conversation.pk, since), "conversation", conversation.pk)


def record_approval(approval: Approval) -> None:
    """Raise an event for a new request, unless the person in its chat is the one to decide it."""
    conversation, number = approval.conversation, approval.pk
    if approval.approver not in approvers_in_chat(conversation):
        _record(conversation, Kind.APPROVAL, str(approval.uid), "approval", number, approval=number)


def record_order(conversation: Conversation, order: Order) -> None:
    _record(conversation, Kind.ORDER, str(order.placed_by), "order", order.number, order=str(order.number))


def record_connected_order(conversation: Conversation, call_id: UUID, connection: str, number: str) -> None:
    ids = {"order": number, "connection": connection}
    _record(conversation, Kind.ORDER, str(call_id), "conversation", conversation.pk, **ids)


def record_return(conversation: Conversation, request: Return) -> None:
    number = request.order.number
    _record(conversation, Kind.RETURN, str(request.requested_by), "order", number, order=str(number))


def record_unknown_outcome(conversation: Conversation, unknown: UnknownOutcome) -> None:
    number = unknown.pk
    _record(conversation, Kind.UNKNOWN_OUTCOME, str(number), "unknown-outcome", number, outcome=number)


def handoff_waits(event: Event) -> bool:
    """Whether this very hand-off is still open, and nobody has taken it."""
    found = Conversation.objects.filter(pk=event.data["conversation"], taken_by="").first()
    return bool(found and found.handed_off_at and _handoff_key(found.pk, found.handed_off_at) == event.key)


def approval_waits(event: Event) -> bool:
    return Approval.objects.filter(pk=event.data["approval"], state=Approval.State.WAITING).exists()


def return_waits(event: Event) -> bool:
    return Return.objects.filter(requested_by=event.key, status=Return.Status.REQUESTED).exists()


def outcome_waits(event: Event) -> bool:
    return UnknownOutcome.objects.filter(pk=event.data["outcome"], settled_at=None).exists()


def is_with_customer(event: Event) -> bool:
    return Conversation.objects.filter(pk=event.data["conversation"], principal__is_staff=False).exists()


def is_about_business_tool(event: Event) -> bool:
    """Whether a merchant may decide an approval, or settle an unknown outcome."""
    field, name = (
        ("requested_approval", "approval") if "approval" in event.data else ("unknown_outcome", "outcome")
    )
    tools = Call.objects.filter(**{field: event.data[name]}).values_list("tool", flat=True)
    return any(plugin_of(tool) == MCP_PLUGIN for tool in tools)


def is_order_shown_to_merchants(event: Event) -> bool:
    """Whether a merchant may open an order's page. For a connected store's, that is its conversation."""
    return "connection" not in event.data or is_with_customer(event)


def assignee_of(event: Event) -> int | None:
    return (
        Conversation.objects.filter(pk=event.data["conversation"]).values_list("assignee", flat=True).first()
    )


def is_agents_bot(bot_id: str) -> bool:
    return Link.objects.filter(kind="telegram", account_id=bot_id).exists()


def register() -> None:
    """Tell the alerts which events still wait, whom they concern, and which Telegram bots are taken."""
    telegram_bot.IN_USE_CHECKS.append(is_agents_bot)
    events.WAIT_CHECKS.update(
        {
            Kind.HANDOFF: handoff_waits,
            Kind.APPROVAL: approval_waits,
            Kind.RETURN: return_waits,
            Kind.UNKNOWN_OUTCOME: outcome_waits,
        }
    )
    recipients.ASSIGNEE_LOOKUPS.update({Kind.HANDOFF: assignee_of, Kind.APPROVAL: assignee_of})
    recipients.MERCHANT_CHECKS.update(
        {
            Kind.HANDOFF: is_with_customer,
            Kind.APPROVAL: is_about_business_tool,
            Kind.UNKNOWN_OUTCOME: is_about_business_tool,
            Kind.ORDER: is_order_shown_to_merchants,
        }
    )


def _handoff_key(conversation_id: int, since: datetime) -> str:
    return f"{conversation_id}-{since.timestamp()}"


def _record(conversation: Conversation, kind: Kind, key: str, page: str, pk: int, **ids: int | str) -> None:
    if conversation.channel != Channel.CONSOLE:
        agent = conversation.agent
        link = reverse(page, args=[agent.shop.slug, pk])
        events.record(agent.shop, kind, key, link, agent=agent.slug, conversation=conversation.pk, **ids)
