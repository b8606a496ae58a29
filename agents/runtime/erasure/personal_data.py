"""Finds what a shop keeps about a customer outside their own conversations."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import CharField, Q, QuerySet
from django.db.models.functions import Cast

from agents.models import Call, Channel, Conversation, Memory, Order, Ownership, Principal, Turn
from agents.runtime.erasure import mentions
from agents.runtime.erasure.mentions import Mentions
from agents.store import orders
from audit.models import Content, Receipt

DETAILS = ("name", "phone", "address", "note", "tracking_number")
# From a turn to each content that belongs to it.
CONTENTS = (
    "message",
    "reply__receipt__parameters",
    "steps__said",
    "steps__provider_state",
    "steps__intervention__receipt__response",
    "steps__calls__arguments",
    "steps__calls__outcome__response",
    "steps__calls__requested_approval__content",
    "steps__calls__reminder__content",
    "steps__calls__unknown_outcome__receipt__response",
)


@dataclass(frozen=True)
class PersonalData:
    mentions: Mentions
    """What recognises them anywhere in the shop."""
    orders: set[int]
    """Their own, and those that staff placed for them."""
    memories: set[int]
    """Their own, and staff's about them."""
    other_turns: set[int]
    """Those about them in other conversations: staff's, and those of a device that proved an order."""
    other_contents: set[int]
    """What mentions them in those conversations' chains, whether or not a turn refers to it."""
    named_conversations: set[int]
    """Those of staff that are named after them."""


def find(customer: Principal) -> PersonalData:
    """Find a customer's data, reading the conversations of staff and of whoever proved their orders."""
    of_staff = Conversation.objects.filter(
        Q(principal__is_staff=True) | Q(channel=Channel.CONSOLE), agent__shop=customer.shop_id
    ).exclude(principal=customer)
    their_orders = _orders_for(customer, of_staff)
    proving = _conversations_that_proved(customer, their_orders)
    searched = Conversation.objects.filter(Q(pk__in=of_staff) | Q(pk__in=proving))
    turns = Turn.objects.filter(conversation__in=searched)
    subjects = _subjects(customer, their_orders)
    about = Receipt.objects.filter(chain__in=searched.values("chain"), subjects__overlap=[*subjects])
    details = mentions.details_of(customer, [*their_orders.values(*DETAILS), *_reports(about, subjects)])
    anywhere = Mentions(frozenset(mentions.distinctive(customer, details)))
    remembered = Memory.objects.filter(principal__in=of_staff.values("principal"))
    naming = {pk for pk, text in remembered.values_list("pk", "text") if anywhere.are_in(text)}
    # Beside one of their records, even a first name that others share, or a note, means them.
    delivery = (each for row in their_orders.values_list(*DETAILS) for each in row)
    nearby = Mentions(anywhere.details | mentions.usable([customer.label, *delivery]))
    has_a_record = Q(chain__in=about.values("chain")) | Q(pk__in=proving)
    contents = _contents_mentioning(searched.exclude(has_a_record), anywhere)
    contents |= _contents_mentioning(searched.filter(has_a_record), nearby)
    named = {pk for pk, name in of_staff.values_list("pk", "name") if anywhere.are_in(name)}
    found = _turns_with(turns, contents) | _ids(turns.filter(conversation__in=named))
    found |= _news_of(their_orders, proving)
    for receipt in ("steps__calls__outcome", "steps__calls__unknown_outcome__receipt"):
        found |= _ids(turns.filter(**{f"{receipt}__in": about}))
    # A memory that one of those turns saved goes too, and so does each later turn that recalled it.
    saved = remembered.filter(saved_by__in=Call.objects.filter(step__turn__in=found).values("uid"))
    recalled = Mentions(
        frozenset(mentions.usable(saved.exclude(pk__in=naming).values_list("text", flat=True)))
    )
    contents |= _contents_mentioning(of_staff, recalled)
    found |= _turns_with(turns, contents)
    return PersonalData(
        mentions=anywhere,
        orders=_ids(their_orders),
        memories=naming | _ids(saved) | _ids(customer.memories.all()),
        other_turns=found | _decision_turns(turns, found),
        other_contents=contents,
        named_conversations=named,
    )


def contents_of(turns: QuerySet[Turn]) -> set[int]:
    return {pk for path in CONTENTS for pk in turns.values_list(path, flat=True) if pk}


def proofs_of(customer: Principal, their_orders: QuerySet[Order]) -> QuerySet[Ownership]:
    numbers = their_orders.values(text=Cast("number", CharField()))
    return Ownership.objects.filter(connection=None, principal__shop=customer.shop_id, reference__in=numbers)


def _orders_for(customer: Principal, of_staff: QuerySet[Conversation]) -> QuerySet[Order]:
    """Return the customer's orders, and staff's orders with their phone number, or else their name."""
    details = mentions.details_of(customer, customer.orders.values(*DETAILS))
    known = Mentions(frozenset(mentions.distinctive(customer, details)))
    placed = Order.objects.filter(conversation__in=of_staff).values_list("pk", "name", "phone")
    for_them = [pk for pk, name, phone in placed if known.are_in(phone or name)]
    return Order.objects.filter(Q(principal=customer) | Q(pk__in=for_them))


def _conversations_that_proved(customer: Principal, their_orders: QuerySet[Order]) -> QuerySet[Conversation]:
    """Return the conversations of whoever has proved one of the customer's orders from another device."""
    provers = proofs_of(customer, their_orders).exclude(principal=customer)
    return Conversation.objects.filter(principal__in=provers.values("principal"))


def _news_of(their_orders: QuerySet[Order], conversations: QuerySet[Conversation]) -> set[int]:
    """Return the notices about some orders, which may hold a tracking number that was corrected since."""
    numbers = Mentions(frozenset(f"order {each.number}" for each in their_orders))
    notices = Turn.objects.filter(conversation__in=conversations, kind=Turn.Kind.NOTICE)
    return {turn.pk for turn in notices.select_related("message") if numbers.are_in(turn.text)}


def _subjects(customer: Principal, their_orders: QuerySet[Order]) -> set[str]:
    """Return the receipt subjects of a customer's orders, contacts, devices, tickets and invoices."""
    signed = Receipt.objects.filter(chain__in=customer.conversations.values("chain"))
    named = (each for subjects in signed.values_list("subjects", flat=True) for each in subjects)
    return {
        *map(orders.subject, their_orders),
        *(ownership.subject for ownership in customer.ownerships.all()),
        *(each for each in named if each.startswith(("ticket:", "invoice:"))),
    }


def _reports(about: QuerySet[Receipt], subjects: set[str]) -> Iterator[dict[str, Any]]:
    """Yield what connected systems told staff of these orders and contacts, which is kept nowhere else."""
    for content in Content.objects.filter(pk__in=about.values("response")):
        data = content.value.get("data") or {}
        for kind, key in (("order", "number"), ("contact", "id")):
            for record in (data, *data.get(f"{kind}s", ())):
                if f"{kind}:{record.get(key)}" in subjects:
                    yield record


def _contents_mentioning(conversations: QuerySet[Conversation], sought: Mentions) -> set[int]:
    if not sought.details:
        return set()
    stored = Content.objects.filter(chain__in=conversations.values("chain")).exclude(data=b"")
    return {content.pk for content in stored.iterator(200) if sought.are_in(content.value)}


def _turns_with(turns: QuerySet[Turn], contents: Iterable[int]) -> set[int]:
    return {pk for path in CONTENTS for pk in _ids(turns.filter(**{f"{path}__in": contents}))}


def _decision_turns(turns: QuerySet[Turn], found: set[int]) -> set[int]:
    """Return the turns that applied those turns' approvals, since each ran the same arguments again."""
    return _ids(turns.filter(decisions__call__step__turn__in=found))


def _ids(rows: QuerySet[Any]) -> set[int]:
    return set(rows.values_list("pk", flat=True))
