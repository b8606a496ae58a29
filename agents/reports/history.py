"""Reads what happened in customers' conversations, turn by turn, in a fixed number of queries."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db.models import Case, F, Q, QuerySet, When

from agents.grounding.cases import FindingKind
from agents.llm.base import ROUTER
from agents.models import (
    Approval,
    Call,
    Channel,
    Conversation,
    Incident,
    Intervention,
    Rating,
    Step,
    Turn,
    Visit,
)
from agents.models.conversations import DIRECT_CHANNELS
from agents.runtime.approvals import RESUMED
from agents.runtime.unanswered import SEARCHES
from agents.store.dues import HOLDS_MONEY
from audit import actions
from audit.models import Content, Receipt
from audit.protocol.receipts import Status
from knowledge.questions import fingerprint

NOT_CLAIMS = (FindingKind.DODGED, FindingKind.UNREAD, FindingKind.WRITTEN_CALL)
RATINGS = {  # By whether it is of staff, and whether it is good.
    (False, True): Incident.Kind.AGENT_GOOD,
    (False, False): Incident.Kind.AGENT_BAD,
    (True, True): Incident.Kind.STAFF_GOOD,
    (True, False): Incident.Kind.STAFF_BAD,
}
TOOK_EFFECT = Q(outcome__status=Status.SUCCESS) | Q(unknown_outcome__took_effect=True)


@dataclass(slots=True)
class TurnFacts:
    pk: int
    kind: str
    at: datetime
    answered_at: datetime | None
    has_reply: bool
    has_trouble: bool
    has_steps: bool = False
    tokens: int = 0
    cost: Decimal = Decimal(0)
    is_unpriced: bool = False
    has_acted: bool = False
    has_failed_call: bool = False
    is_transferred: bool = False
    needs_staff: Visit.Reason | None = None
    found: bool | None = None  # None if it searched for nothing.
    question: str = ""  # The hash of a message for which nothing was found.
    false_claims: int = 0
    rating: Incident.Kind | None = None
    orders: list[int] = field(default_factory=list)  # The calls that placed them.


@dataclass
class Thread:
    """A customer's whole `Conversation`, which on a messaging channel lasts for ever."""

    pk: int
    shop_id: int
    agent_id: int
    channel: str
    principal_id: int
    chain_id: int
    turns: list[TurnFacts] = field(default_factory=list)
    takeovers: list[datetime] = field(default_factory=list)

    def place_of(self, turn: TurnFacts) -> dict[str, Any]:
        """Return the fields of a `ReportRow` for one of its turns."""
        where = {"shop_id": self.shop_id, "agent_id": self.agent_id, "channel": self.channel}
        return where | {"conversation_id": self.pk, "turn_id": turn.pk, "at": turn.at}


def read(conversation_ids: Sequence[int]) -> list[Thread]:
    """Read these conversations, leaving out staff's, the test chat's and programs' own calls."""
    customers = Conversation.objects.filter(pk__in=conversation_ids, principal__is_staff=False)
    rows = customers.exclude(channel__in=(Channel.CONSOLE, *DIRECT_CHANNELS)).values_list(
        "pk", "agent__shop", "agent", "channel", "principal", "chain"
    )
    threads = {row[0]: Thread(*row) for row in rows}
    turns: dict[int, TurnFacts] = {}
    said = Turn.objects.filter(conversation__in=threads).exclude(kind=Turn.Kind.CALL).order_by("pk")
    for thread, pk, kind, at, answered_at, receipt, trouble in said.values_list(
        "conversation", "pk", "kind", "received_at", "answered_at", "reply__receipt", "reply__trouble"
    ):
        turns[pk] = TurnFacts(pk, kind, at, answered_at, bool(receipt), bool(trouble))
        threads[thread].turns.append(turns[pk])
    for add in (_add_steps, _add_calls, _add_questions, _add_ratings):
        add(turns, said.order_by())  # By now it may have further turns, which the next count takes.
    by_chain = {each.chain_id: each for each in threads.values()}
    taken = Receipt.objects.filter(chain__in=by_chain, action=actions.TAKEN_OVER)
    for chain, at in taken.values_list("chain", "at"):
        by_chain[chain].takeovers.append(at)
    return [*threads.values()]


def _add_steps(turns: dict[int, TurnFacts], among: QuerySet[Turn]) -> None:
    steps = Step.objects.filter(turn__in=among)
    for pk, model, sent, received, cost, is_partly_priced, finding, remedy in steps.values_list(
        "turn", "model", *Step.USAGE, "intervention__kind", "intervention__remedy"
    ):
        if turn := turns.get(pk):
            turn.has_steps = True
            turn.tokens += sent + received
            turn.cost += cost or 0
            turn.is_unpriced |= is_partly_priced or (cost is None and model not in (ROUTER, RESUMED))
            if finding and finding not in NOT_CLAIMS and remedy != Intervention.Remedy.NOTED:
                turn.false_claims += 1


def _add_calls(turns: dict[int, TurnFacts], among: QuerySet[Turn]) -> None:
    is_read = Q(tool__in=(*SEARCHES, "cancel_order")) | Q(outcome__status=Status.FAILURE)
    calls = Call.objects.filter(step__turn__in=among).annotate(
        turn=F("step__turn"),
        status=F("outcome__status"),
        succeeded=Case(When(TOOK_EFFECT, then=True), default=False),
        approver=F("requested_approval__approver"),
        data=Case(When(is_read, then="outcome__response__data")),
    )
    for call in calls.values_list(
        "pk", "turn", "tool", "system", "intent", "status", "succeeded", "approver", "data", named=True
    ):
        if turn := turns.get(call.turn):
            _add_call(turn, call)


def _add_call(turn: TurnFacts, call: Any) -> None:
    if call.approver == Approval.Approver.STAFF:
        turn.needs_staff = Visit.Reason.APPROVAL
    if not call.succeeded:
        lacks_details = str((_data_in(call.data) or {}).get("problem")).startswith("missing_")
        turn.has_failed_call |= (call.status == Status.FAILURE or bool(call.intent)) and not lacks_details
    elif call.tool in SEARCHES:
        if (data := _data_in(call.data)) is not None:
            turn.found = turn.found or bool(data.get("results") and not data.get("is_nearest"))
    elif call.tool == "transfer_to_human":
        turn.is_transferred = True
    elif call.intent:  # Only a call that changes something has one, and a repeat has none.
        turn.has_acted = True
        if call.tool == "create_order":
            turn.orders.append(call.pk)
        is_paid = (_data_in(call.data) or {}).get("payment_state") in HOLDS_MONEY
        if call.tool == "request_return" or is_paid:
            turn.needs_staff = Visit.Reason.REFUND


def _add_questions(turns: dict[int, TurnFacts], among: QuerySet[Turn]) -> None:
    missed = [turn.pk for turn in turns.values() if turn.found is False and turn.kind != Turn.Kind.DECISION]
    for pk, data in among.filter(pk__in=missed).values_list("pk", "message__data"):
        message = Content(data=data or b"")
        turns[pk].question = fingerprint(message.text_of("text")) if message.is_readable else ""


def _add_ratings(turns: dict[int, TurnFacts], among: QuerySet[Turn]) -> None:
    given = Rating.objects.filter(turn__in=among).values_list("turn", "is_of_staff", "is_good")
    for pk, is_of_staff, is_good in given:
        if turn := turns.get(pk):
            turn.rating = RATINGS[is_of_staff, is_good]


def _data_in(stored: bytes | None) -> dict[str, Any] | None:
    """Return a stored result's data, or None if it is erased or damaged."""
    result = Content(data=stored).value if stored else None
    data = result.get("data") if isinstance(result, dict) else None
    return data if isinstance(data, dict) else None
