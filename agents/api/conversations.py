"""Lists a shop's conversations, and shows one with its summary."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from django.db.models import Case, Q, QuerySet, Value, When
from ninja import Query, Router
from ninja.errors import HttpError
from pydantic import BaseModel, Field

from agents.api.auth import KeyAuth, KeyRequest, Problem, ShopName, agent_id_named, shop_named
from agents.api.paging import ListQuery, Page, Since, one_page
from agents.base.results import CallStatus
from agents.models import Call, Channel, Conversation, Principal
from agents.runtime.handoff_summary import summary_of
from console.access import MERCHANTS, OPERATORS
from console.models import ApiKey

ERRORS = frozenset({401, 403, 404, 422, 503})


class ConversationStatus(StrEnum):
    RESOLVED = "resolved"
    TAKEN_OVER = "taken_over"
    NEEDS_PERSON = "needs_person"
    WITH_AGENT = "with_agent"


STATUS = Case(
    When(is_resolved=True, then=Value(ConversationStatus.RESOLVED.value)),
    When(~Q(taken_by=""), then=Value(ConversationStatus.TAKEN_OVER.value)),
    When(handed_off_at__isnull=False, then=Value(ConversationStatus.NEEDS_PERSON.value)),
    default=Value(ConversationStatus.WITH_AGENT.value),
)


class ConversationQuery(ListQuery):
    status: ConversationStatus | None = None
    since: Since | None = Field(None, description="Active at or after this time, which names its zone.")


class Person(BaseModel):
    id: int
    label: str = Field(description="As the console shows them. For an API's customer, your id for them.")
    is_staff: bool


class ShopConversation(BaseModel):
    id: int
    name: str | None = Field(description="Your name for it, if it came through the Messages API.")
    agent: str
    channel: str
    status: ConversationStatus
    customer: Person
    is_erased: bool
    active_at: datetime
    handed_off_at: datetime | None
    chain_id: str


class Action(BaseModel):
    tool: str
    text: str = Field(description="What it asked approval for, or else its result, in English.")
    approval: int | None = Field(description="The request for approval that it made, if any.")
    state: str = Field(description="That request's state, or else the call's status.")


class Summary(BaseModel):
    reason: str = Field(description="Why it was handed off, in the model's own, unchecked words.")
    asked: Sequence[str] = Field(description="The customer's latest messages.")
    done: list[Action]
    not_done: list[Action]
    waiting: list[Action]
    orders: list[int]


class ConversationDetail(ShopConversation):
    summary: Summary


class ConversationPage(Page):
    conversations: list[ShopConversation]


router = Router(auth=KeyAuth(MERCHANTS), tags=["Conversations"])


@router.get(
    "/shops/{shop}/conversations", response={200: ConversationPage, ERRORS: Problem}, url_name="conversations"
)
def list_conversations(
    request: KeyRequest, shop: ShopName, query: Query[ConversationQuery]
) -> ConversationPage:
    """Conversations, newest first. Follow `next` until it is null. Staff's need an operator's key."""
    visible = _visible(request.auth, shop)
    filters = {
        "status": query.status,
        "active_at__gte": query.since,
        "channel": query.channel,
        "agent": query.agent and agent_id_named(request.auth, query.agent),
    }
    matching = visible.filter(**{name: value for name, value in filters.items() if value})
    page, next_url = one_page(request, query, matching, "pk")
    return ConversationPage(conversations=[*map(_describe, page)], next=next_url)


@router.get(
    "/shops/{shop}/conversations/{int:conversation}",
    response={200: ConversationDetail, ERRORS: Problem},
    url_name="conversation",
)
def get_conversation(request: KeyRequest, shop: ShopName, conversation: int) -> ConversationDetail:
    """One conversation, with a summary of what was asked, what was done and what waits."""
    if not (found := _visible(request.auth, shop).filter(pk=conversation).first()):
        raise HttpError(404, "This key has no such conversation.")
    summary = summary_of(found)
    shown = Summary(
        reason=summary.reason,
        asked=summary.asked,
        done=[*map(_describe_call, summary.done)],
        not_done=[*map(_describe_call, summary.not_done)],
        waiting=[*map(_describe_call, summary.waiting)],
        orders=[order.number for order in summary.orders],
    )
    return ConversationDetail(**dict(_describe(found)), summary=shown)


def person_of(principal: Principal) -> Person:
    return Person(id=principal.pk, label=principal.label, is_staff=principal.is_staff)


def _visible(key: ApiKey, shop: str) -> QuerySet[Conversation]:
    """Return the conversations that the key's role sees in the console. Merchants do not see staff's."""
    conversations = Conversation.objects.filter(agent__shop=shop_named(key, shop))
    if key.role not in OPERATORS:
        conversations = conversations.filter(principal__is_staff=False)
    return conversations.select_related("agent__shop", "principal", "chain").annotate(status=STATUS)


def _describe(conversation: Conversation) -> ShopConversation:
    is_named = conversation.channel == Channel.API and not conversation.is_erased
    return ShopConversation(
        id=conversation.pk,
        name=conversation.name if is_named else None,
        agent=conversation.agent.full_name,
        channel=conversation.channel,
        status=vars(conversation)["status"],
        customer=person_of(conversation.principal),
        is_erased=conversation.is_erased,
        active_at=conversation.active_at,
        handed_off_at=conversation.handed_off_at,
        chain_id=conversation.chain.name,
    )


def _describe_call(call: Call) -> Action:
    if approval := getattr(call, "requested_approval", None):
        return Action(tool=call.tool, text=str(approval.wording), approval=approval.pk, state=approval.state)
    result = call.latest_result
    text, state = (result.summary, result.status) if result else ("", CallStatus.PENDING)
    return Action(tool=call.tool, text=text, approval=None, state=state)
