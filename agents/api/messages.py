"""The Messages API: sends an agent a message, and returns its replies."""

from typing import Annotated, Literal
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import reverse
from ninja import Path, Query, Router, Status
from ninja.errors import HttpError
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from agents.api.auth import KeyAuth, KeyRequest, Problem, agent_named
from agents.base.results import CallStatus
from agents.models import Agent, Channel, Turn
from agents.runtime import inbox
from agents.runtime.steps import load_steps, with_details
from console.access import MERCHANTS, OPERATORS
from console.changes import Actor
from console.models import ApiKey
from console.prepared import Prepared

WAIT_SECONDS = 60
PAGE_SIZE = 50


def _validate_text(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise ValueError("it must hold some text, and no NUL character")
    return text


Name = Annotated[str, Field(max_length=inbox.MAX_NAME), AfterValidator(_validate_text)]
AgentName = Annotated[str, Path(description="`<shop>-<agent>`, such as `demo-support`.")]


class Message(BaseModel):
    # A misspelt `customer` must not quietly turn a customer's message into the staff's.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    conversation: Name = Field(description="Your name for the conversation. Each customer has their own.")
    id: Name = Field(description="Your id for the message. Sending it again returns the first answer.")
    text: Annotated[str, Field(max_length=inbox.MAX_TEXT), AfterValidator(_validate_text)]
    customer: Name | None = Field(
        None,
        description="Your id for the customer who wrote it. Without one, an operator's key speaks as staff, "
        "and a merchant's key as a customer who is known only within this conversation.",
    )


class CallMade(BaseModel):
    tool: str
    status: CallStatus


class Answer(BaseModel):
    reply: str = Field(description="Empty while a person at the shop has taken the conversation over.")
    chain_id: str = Field(description="The conversation's receipt chain.")
    calls: list[CallMade] = Field(description="Every call of this turn in order, refused ones included.")


class Exchange(Answer):
    id: str = Field(description="The message's id, or one of Keepword's for a reply that answers no message.")
    text: str | None = Field(
        description="The message. Null for a decision, a reminder, or what a person at the shop wrote."
    )


class Waiting(BaseModel):
    status: Literal["pending"] = "pending"
    url: str = Field(description="Poll this, with the same key, until it answers 200.")
    chain_id: str


router = Router(auth=KeyAuth(MERCHANTS), tags=["Messages"])
ERRORS = frozenset({400, 401, 403, 404, 413, 422, 429, 503})
RESPONSES = {200: Answer, 202: Waiting, ERRORS: Problem}


@router.post("/agents/{agent}/messages", response=RESPONSES, url_name="messages")
def send_message(
    request: KeyRequest, response: HttpResponse, agent: AgentName, message: Message
) -> Status[Answer | Waiting]:
    """Starts a turn at once and waits for its reply. After 60 seconds, answers 202 with a URL to poll."""
    found = agent_named(request.auth, agent)
    handle, label, is_staff = _identify_sender(request.auth, found, message.conversation, message.customer)
    principal = inbox.principal_of(found, handle, label, is_staff=is_staff)
    turn = inbox.accept(found, Channel.API, principal, message.conversation, message.id, message.text)
    inbox.wait_for_reply(turn, WAIT_SECONDS)
    return _turn_response(request.auth, found, turn.uid, response)


@router.get("/agents/{agent}/turns/{uuid:turn}", response=RESPONSES, url_name="turn")
def poll_turn(
    request: KeyRequest, response: HttpResponse, agent: AgentName, turn: UUID
) -> Status[Answer | Waiting]:
    """Answers at once: 200 with the reply, or 202 while the turn is still running."""
    return _turn_response(request.auth, agent_named(request.auth, agent), turn, response)


@router.get("/agents/{agent}/messages", response={200: list[Exchange], ERRORS: Problem})
def list_messages(
    request: KeyRequest,
    agent: AgentName,
    conversation: Query[Name],
    customer: Query[Name | None] = None,
    before: Query[Name | None] = None,
) -> list[Exchange]:
    """A conversation's latest 50 replies, oldest first. Reminders and later decisions arrive only here.
    For earlier ones, give the first reply's `id` as `before`."""
    found = agent_named(request.auth, agent)
    handle, _, is_staff = _identify_sender(request.auth, found, conversation, customer)
    turns = Turn.objects.filter(
        conversation__agent=found,
        conversation__channel=Channel.API,
        conversation__name=conversation,
        conversation__principal__handle=handle,
        conversation__principal__is_staff=is_staff,
        answered_at__isnull=False,
    )
    if before:
        if not (listed := turns.filter(external_id=before).first()):
            raise HttpError(404, "This conversation has no such reply. Give `before` an id from this list.")
        turns = turns.filter(pk__lt=listed.pk)
    latest = with_details(turns.select_related("conversation__chain")).order_by("-id")[:PAGE_SIZE]
    return [
        Exchange(
            id=turn.external_id,
            text=turn.text if turn.kind == Turn.Kind.MESSAGE else None,
            **dict(_answer(turn)),
        )
        for turn in reversed(latest)
    ]


def _identify_sender(
    key: ApiKey, agent: Agent, conversation: str, customer: str | None
) -> tuple[str, str, bool]:
    """Return the handle and label of the principal that a key speaks for, and whether it is staff."""
    if customer:
        return f"api:{customer}", customer, False
    if key.role in OPERATORS:
        actor = Actor.of(key)
        return actor.id, actor.label, True
    return f"api-guest:{agent.slug}:{conversation}", f"Guest in {conversation}", False


def _turn_response(key: ApiKey, agent: Agent, uid: UUID, response: HttpResponse) -> Status[Answer | Waiting]:
    """Answer 200 with a turn's reply, or 202 while it runs. A staff turn is shown only to its own key."""
    turn = _turn.first(agent.pk, uid)
    principal = turn and turn.conversation.principal
    if not (turn and principal) or (principal.is_staff and principal.handle != Actor.of(key).id):
        raise HttpError(404, "This key has no such turn.")
    if turn.answered_at is None:
        url = settings.PUBLIC_URL + reverse("api:turn", args=[agent.full_name, uid])
        response["Location"], response["Retry-After"] = url, "2"
        return Status(202, Waiting(url=url, chain_id=turn.conversation.chain.name))
    load_steps([turn])
    return Status(200, _answer(turn))


@Prepared
def _turn(agent_id: int, uid: UUID) -> QuerySet[Turn]:
    turns = Turn.objects.filter(uid=uid, conversation__agent=agent_id, conversation__channel=Channel.API)
    return turns.select_related(
        "conversation__chain", "conversation__principal", "reply__receipt__parameters"
    )


def _answer(turn: Turn) -> Answer:
    calls = [CallMade(tool=call.tool, status=call.result.status) for call in turn.calls if call.result]
    return Answer(reply=turn.reply.text, chain_id=turn.conversation.chain.name, calls=calls)
