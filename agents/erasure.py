"""Erases a customer: all of their conversations, and the turns of staff that concern their orders."""

from dataclasses import dataclass
from uuid import uuid4

from django.db import transaction
from django.db.models import CharField, Q, QuerySet, Value
from django.db.models.functions import Cast, Concat
from django.urls import reverse
from django.utils import timezone

from agents.channels import deliveries
from agents.models import Approval, Call, Conversation, Grant, Principal, Reply, Turn
from agents.reminders import keeping
from agents.runtime import approvals, gate, receipts
from agents.runtime.lease import Lease
from agents.store import orders
from audit import erasure
from audit.models import ERASED, Content, Receipt
from audit.protocol.canonical import canonical
from console import live
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Problem
from knowledge import questions

LABEL = "Erased customer"
DETAILS = ("name", "phone", "address", "note")
SHORTEST_DETAIL = 4  # A shorter one turns up in other words.
# From a turn to each content that belongs to it.
CONTENTS = (
    "message",
    "reply__receipt__parameters",
    "steps__said",
    "steps__provider_state",
    "steps__calls__arguments",
    "steps__calls__outcome__response",
    "steps__calls__asks__content",
    "steps__calls__reminder__content",
)


@dataclass(frozen=True)
class Extent:
    conversations: int
    messages: int
    orders: int
    memories: int
    waiting: int
    staff_turns: int


def extent_of(customer: Principal) -> Extent:
    own, of_staff = Turn.objects.filter(conversation__principal=customer), _staff_turns(customer)
    waiting = Approval.objects.filter(state=Approval.State.WAITING)
    return Extent(
        conversations=customer.conversations.count(),
        messages=own.filter(kind=Turn.Kind.MESSAGE).count(),
        orders=customer.orders.count(),
        memories=customer.memories.count(),
        waiting=waiting.filter(Q(call__step__turn__in=own) | Q(call__step__turn__in=of_staff)).count(),
        staff_turns=len(of_staff),
    )


@transaction.atomic
def erase(actor: Actor, customer: Principal) -> Extent:
    """Erasing again reaches whatever has come since, such as a message that crossed with the erasure."""
    if customer.is_staff:
        raise Refusal("Only a customer can be erased, and this is a member of staff.")
    involved = Q(principal=customer) | Q(pk__in=_staff_conversations(customer))
    conversations = [*Conversation.objects.filter(involved).order_by("pk").select_for_update()]
    extent, of_staff = extent_of(customer), _staff_turns(customer)
    for conversation in conversations:
        is_own = conversation.principal_id == customer.pk
        turns = conversation.turns.all() if is_own else conversation.turns.filter(pk__in=of_staff)
        keeping.call_off(turns)
        _wind_up(actor, conversation, turns)
        _forget_questions(customer, turns if is_own else turns.none())
        contents = conversation.chain.contents.all() if is_own else _contents_of(conversation, turns)
        erasure.erase(actor, conversation.chain, contents, customer.actor.id)
        deliveries.forget(conversation, turns)
        _blank_turns(conversation, turns)
    for theirs in (customer.memories, customer.ties, customer.guesses):
        theirs.all().delete()
    _blank_customer(customer)
    announce(customer.shop, actor, "customer.erase", customer.actor.id, f"erased customer {customer.pk}")
    topics = ("conversations", "inbox", "orders", "overview", "knowledge", "memories")
    live.publish(customer.shop_id, *topics)
    return extent


def _receipts_about(customer: Principal) -> QuerySet[Receipt]:
    subjects = [*map(orders.subject, customer.orders.all()), *(tie.subject for tie in customer.ties.all())]
    return Receipt.objects.filter(chain__shop=customer.shop_id, subjects__overlap=subjects)


def _staff_conversations(customer: Principal) -> QuerySet[Conversation]:
    chains = _receipts_about(customer).values("chain")
    return Conversation.objects.filter(principal__is_staff=True, chain__in=chains)


def _staff_turns(customer: Principal) -> set[int]:
    """Those with a call about one of the orders, and those nearby that repeat a delivery detail."""
    conversations = _staff_conversations(customer)
    turns = Turn.objects.filter(conversation__in=conversations)
    known = {customer.label, *(each for row in customer.orders.values_list(*DETAILS) for each in row)}
    details = [canonical(each)[1:-1] for each in known - {ERASED, LABEL} if len(each) >= SHORTEST_DETAIL]
    stored = Content.objects.filter(chain__in=conversations.values("chain")).values_list("pk", "data")
    telling = [pk for pk, data in stored.iterator(200) if any(each in bytes(data) for each in details)]
    found = {*turns.filter(steps__calls__outcome__in=_receipts_about(customer)).values_list("pk", flat=True)}
    for path in CONTENTS:
        found.update(turns.filter(**{f"{path}__in": telling}).values_list("pk", flat=True))
    # A turn that hears of an approval runs the same call again, with the same stored arguments.
    return found | {*turns.filter(decisions__call__step__turn__in=found).values_list("pk", flat=True)}


def _wind_up(actor: Actor, conversation: Conversation, turns: QuerySet[Turn]) -> None:
    """Ends what is under way while its content can still be read. A worker that has it loses its lease."""
    if unanswered := [*turns.filter(answered_at=None).order_by("pk")]:
        lease = Lease(conversation.pk, uuid4())
        Conversation.objects.filter(pk=conversation.pk).update(lease=lease.token)
        for turn in unanswered:
            _give_up(lease, turn)
        lease.release()
    for approval in conversation.approvals.filter(state=Approval.State.WAITING, call__step__turn__in=turns):
        approvals.record(approval, Approval.State.WITHDRAWN, actor)


def _give_up(lease: Lease, turn: Turn) -> None:
    turn.attempts += 1  # So that the gate takes up the receipts of an attempt under way.
    if not turn.is_decision:
        receipts.message(turn)
    for call in turn.calls:
        gate.settle(lease, call, may_run=False)
    Reply.objects.create(turn=turn, receipt=receipts.reply(turn, ERASED))
    turn.answered_at = timezone.now()
    turn.save(update_fields=["attempts", "answered_at"])
    live.publish(turn.conversation.principal.shop_id, turn.topic)


def _forget_questions(customer: Principal, turns: QuerySet[Turn]) -> None:
    searches = Call.objects.filter(step__turn__in=turns, tool="search_knowledge").select_related("arguments")
    for arguments in (call.arguments.value for call in searches):
        for text in arguments.values() if isinstance(arguments, dict) else ():
            questions.dismiss(customer.shop, str(text))


def _contents_of(conversation: Conversation, turns: QuerySet[Turn]) -> QuerySet[Content]:
    ids = {pk for path in CONTENTS for pk in turns.values_list(path, flat=True) if pk}
    # A decision's receipt repeats the proposal in its response.
    responses = conversation.chain.receipts.filter(parameters__in=ids).values("response")
    return Content.objects.filter(Q(pk__in=ids) | Q(pk__in=responses))


def _blank_turns(conversation: Conversation, turns: QuerySet[Turn]) -> None:
    """Fingerprints are unsalted, so a guessed phone number could be checked against them."""
    shop = conversation.agent.shop
    asked = conversation.approvals.filter(call__step__turn__in=turns)
    Grant.objects.filter(approval__in=asked).delete()
    asked.update(fingerprint="")
    Call.objects.filter(step__turn__in=turns).update(fingerprint="", model_call_id="")
    # A model's server may quote the request in its error.
    Reply.objects.filter(turn__in=turns).exclude(trouble="").update(trouble=ERASED)
    link = reverse("conversation", args=[shop.slug, conversation.pk])
    Problem.objects.filter(shop=shop, link=link).update(detail=ERASED)
    live.publish(shop.pk, conversation.topic)


def _blank_customer(customer: Principal) -> None:
    numbered = Concat(Value(Principal.ERASED), Cast("pk", CharField()))
    Turn.objects.filter(conversation__principal=customer).update(external_id=numbered, fragment_ids=[])
    Approval.objects.filter(conversation__principal=customer, decider=customer.label).update(decider=LABEL)
    customer.conversations.update(name=numbered, handed_off_at=None, taken_by="")
    for detail in DETAILS:
        customer.orders.exclude(**{detail: ""}).update(**{detail: ERASED})
    Principal.objects.filter(pk=customer.pk).update(handle=numbered, label=LABEL)
