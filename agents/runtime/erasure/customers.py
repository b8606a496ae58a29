"""Erases a customer: all of their conversations, and whatever else in the shop is about them."""

from dataclasses import dataclass
from datetime import datetime
from uuid import uuid4

from django.db import transaction
from django.db.models import CharField, Q, QuerySet, Value
from django.db.models.functions import Cast, Concat
from django.urls import reverse
from django.utils import timezone

from agents.connectors import health
from agents.llm import ceilings
from agents.models import (
    Approval,
    Call,
    Conversation,
    Grant,
    Incident,
    Link,
    Memory,
    Order,
    Photo,
    Principal,
    Reply,
    Return,
    RunResult,
    Turn,
)
from agents.runtime import approvals, deliveries, gate, receipts
from agents.runtime.erasure import personal_data
from agents.runtime.erasure.mentions import LABEL
from agents.runtime.erasure.personal_data import DETAILS, PersonalData
from agents.runtime.lease import Lease
from agents.tools.reminders import storage
from audit import erasure
from audit.models import ERASED, Content
from console import live
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Problem
from console.text import N_
from knowledge import questions


@dataclass(frozen=True)
class ErasureCounts:
    """How much an erasure removes."""

    conversations: int
    messages: int
    orders: int
    memories: int
    waiting: int
    other_turns: int


def count_erasable(customer: Principal) -> ErasureCounts:
    return _count(customer, personal_data.find(customer))


@transaction.atomic
def erase(actor: Actor, customer: Principal) -> ErasureCounts:
    """Erase a customer, and return what went. Receipts stay, and their chains still verify.

    Erasing again reaches whatever has come since, such as a message that crossed with the erasure.
    """
    if customer.is_staff:
        raise Refusal("Only a customer can be erased, and this is a member of staff.")
    _lock_conversations(customer, personal_data.find(customer))
    found = personal_data.find(
        customer
    )  # Again, for what their workers committed before the locks were taken.
    conversations, counts = _lock_conversations(customer, found), _count(customer, found)
    _forget_errors(customer, found)
    _forget_questions(customer, found)
    _forget_scenarios(customer, found)
    for conversation in conversations:
        is_own = conversation.principal_id == customer.pk
        turns = conversation.turns.all() if is_own else conversation.turns.filter(pk__in=found.other_turns)
        storage.cancel_for_turns(turns)
        _end_open_work(actor, conversation, turns)
        contents = conversation.chain.contents.all() if is_own else _contents_of(conversation, turns, found)
        erasure.erase(actor, conversation.chain, contents, customer.actor.id)
        conversation.search_entries.filter(content__data=b"").delete()
        deliveries.forget(conversation, turns)
        _blank_turns(conversation, turns)
    for theirs in (Memory.objects.filter(pk__in=found.memories), customer.ownerships, customer.guesses):
        theirs.all().delete()
    ceilings.forget(customer)
    _forget_payment_notes(customer, found)
    _forget_proofs(customer, found)
    channel = customer.handle.partition(":")[0]
    Link.objects.filter(agent__shop=customer.shop, kind=channel).update(erased_at=timezone.now())
    _blank_customer(customer, found)
    announce(customer.shop, actor, "customer.erase", customer.actor.id, N_(f"erased customer {customer.pk}"))
    topics = ("conversations", "inbox", "orders", "overview", "knowledge", "memories", "connections")
    live.publish(customer.shop_id, *topics)
    return counts


def _count(customer: Principal, found: PersonalData) -> ErasureCounts:
    waiting = Approval.objects.filter(state=Approval.State.WAITING)
    return ErasureCounts(
        conversations=customer.conversations.count(),
        messages=Turn.objects.filter(conversation__principal=customer, kind=Turn.Kind.MESSAGE).count(),
        orders=len(found.orders),
        memories=len(found.memories),
        waiting=waiting.filter(call__step__turn__in=_turns(customer, found)).count(),
        other_turns=len(found.other_turns),
    )


def _turns(customer: Principal, found: PersonalData) -> QuerySet[Turn]:
    return Turn.objects.filter(Q(conversation__principal=customer) | Q(pk__in=found.other_turns))


def _lock_conversations(customer: Principal, found: PersonalData) -> list[Conversation]:
    involved = (
        Q(principal=customer)
        | Q(pk__in=Turn.objects.filter(pk__in=found.other_turns).values("conversation"))
        | Q(chain__in=Content.objects.filter(pk__in=found.other_contents).values("chain"))
    )
    return [*Conversation.objects.filter(involved).order_by("pk").select_for_update()]


def _end_open_work(actor: Actor, conversation: Conversation, turns: QuerySet[Turn]) -> None:
    """End turns and approvals while their content can still be read. A worker on them loses its lease."""
    if unanswered := [*turns.filter(answered_at=None).order_by("pk")]:
        lease = Lease(conversation.pk, uuid4())
        Conversation.objects.filter(pk=conversation.pk).update(lease=lease.token)
        for turn in unanswered:
            _end_turn(lease, turn)
        lease.release()
    for approval in conversation.approvals.filter(state=Approval.State.WAITING, call__step__turn__in=turns):
        approvals.record_decision(approval, Approval.State.WITHDRAWN, actor)


def _end_turn(lease: Lease, turn: Turn) -> None:
    turn.attempts += 1  # So that the gate takes up the receipts of an attempt under way.
    if turn.kind in (Turn.Kind.MESSAGE, Turn.Kind.CALL):
        receipts.record_message(turn)
    for call in turn.calls:
        gate.process(lease, call, may_run=False)
    Reply.objects.create(turn=turn, receipt=receipts.record_reply(turn, ERASED))
    turn.answered_at = timezone.now()
    turn.save(update_fields=["attempts", "answered_at"])
    live.publish(turn.conversation.principal.shop_id, turn.topic)


def _forget_errors(customer: Principal, found: PersonalData) -> None:
    """Blank each error that names the customer, or arose during one of their calls and may quote it."""
    shop, calling = customer.shop, _turns(customer, found).filter(steps__calls__isnull=False)

    def is_theirs(error: str, at: datetime | None) -> bool:
        was_open = (
            Q(answered_at=None) | Q(answered_at__gte=at) | Q(steps__calls__unknown_outcome__isnull=False)
        )
        return found.mentions.are_in(error) or calling.filter(was_open, received_at__lte=at).exists()

    connections = [*shop.connections.exclude(error_at=None)]
    quoting = [each.pk for each in connections if is_theirs(each.error, each.error_at)]
    shop.connections.filter(pk__in=quoting).update(error=ERASED)
    keys = set(map(health.problem_key, connections))
    for each in shop.problems.all():
        if is_theirs(each.detail, each.raised_at) if each.key in keys else found.mentions.are_in(each.detail):
            shop.problems.filter(pk=each.pk).update(detail=ERASED)


def _forget_questions(customer: Principal, found: PersonalData) -> None:
    """Remove the unanswered questions that the customer asked, and those that name them."""
    searches = Call.objects.filter(step__turn__conversation__principal=customer, tool="search_knowledge")
    for arguments in (call.arguments.value for call in searches.select_related("arguments")):
        for text in arguments.values() if isinstance(arguments, dict) else ():
            questions.dismiss(customer.shop, str(text))
    turns = Turn.objects.filter(conversation__principal=customer).select_related("message")
    questions.dismiss(customer.shop, *(turn.text for turn in turns))
    asked = customer.shop.questions
    asked.filter(pk__in=[each.pk for each in asked.all() if found.mentions.are_in(each.text)]).delete()


def _forget_scenarios(customer: Principal, found: PersonalData) -> None:
    """Delete the scenarios saved from conversations that still name the customer, and such results."""
    saved = customer.shop.scenarios.exclude(saved_from=None)
    results = RunResult.objects.filter(scenario__in=saved)
    for rows in (results, saved):
        written = rows.values_list("pk", "definition")
        rows.filter(pk__in=[pk for pk, each in written if found.mentions.are_in(each)]).delete()


def _forget_payment_notes(customer: Principal, found: PersonalData) -> None:
    """Blank the notes of unmatched payments that name the customer. No other payment keeps its note."""
    noted = customer.shop.payments.exclude(note="")
    noted.filter(pk__in=[each.pk for each in noted if found.mentions.are_in(each.note)]).update(note=ERASED)


def _forget_proofs(customer: Principal, found: PersonalData) -> None:
    """Close the customer's orders to whoever has proved them from another device."""
    personal_data.proofs_of(customer, Order.objects.filter(pk__in=found.orders)).delete()


def _contents_of(conversation: Conversation, turns: QuerySet[Turn], found: PersonalData) -> QuerySet[Content]:
    ids = personal_data.contents_of(turns) | found.other_contents
    # A decision's receipt repeats the proposal in its response.
    responses = conversation.chain.receipts.filter(parameters__in=ids).values("response")
    return Content.objects.filter(Q(pk__in=ids) | Q(pk__in=responses))


def _blank_turns(conversation: Conversation, turns: QuerySet[Turn]) -> None:
    """Blank what turns keep outside the content store.

    Unsalted fingerprints could confirm a guessed number.
    """
    shop = conversation.agent.shop
    Photo.objects.filter(turn__in=turns).delete()
    Incident.objects.filter(conversation=conversation, turn__in=turns).exclude(question="").delete()
    asked = conversation.approvals.filter(call__step__turn__in=turns)
    Grant.objects.filter(approval__in=asked).delete()
    asked.update(fingerprint="")
    calls = Call.objects.filter(step__turn__in=turns)
    calls.update(fingerprint="", model_call_id="")
    Return.objects.filter(requested_by__in=calls.values("uid")).exclude(reason="").update(reason=ERASED)
    # A model's server may quote the request in its error.
    Reply.objects.filter(turn__in=turns).exclude(trouble="").update(trouble=ERASED)
    link = reverse("conversation", args=[shop.slug, conversation.pk])
    Problem.objects.filter(shop=shop, link=link).update(detail=ERASED)
    live.publish(shop.pk, conversation.topic)


def _blank_customer(customer: Principal, found: PersonalData) -> None:
    numbered = Concat(Value(Principal.ERASED), Cast("pk", CharField()))
    renamed = Conversation.objects.filter(Q(principal=customer) | Q(pk__in=found.named_conversations))
    Turn.objects.filter(conversation__in=renamed).update(external_id=numbered, fragment_ids=[])
    Approval.objects.filter(conversation__principal=customer, decider=customer.label).update(decider=LABEL)
    renamed.update(name=numbered, handed_off_at=None, taken_by="", assignee=None, waiting_since=None)
    renamed.update(customer_message_id="")  # WhatsApp's ids hold the phone number.
    for detail in DETAILS:
        Order.objects.filter(pk__in=found.orders).exclude(**{detail: ""}).update(**{detail: ERASED})
    Return.objects.filter(order__in=found.orders).exclude(reason="").update(reason=ERASED)
    Principal.objects.filter(pk=customer.pk).update(handle=numbered, label=LABEL)
