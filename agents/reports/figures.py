"""Defines each figure: its name, how it is counted, and the rows behind it."""

from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import Enum, auto

from django.db.models import Aggregate, Count, FloatField, Q, Sum
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from agents.models import Incident, Sale, Visit
from agents.models.reports import ReportRow
from agents.reports.visits import REOPENS_WITHIN

Ending, Kind = Visit.Ending, Incident.Kind


class Unit(Enum):
    COUNT = auto()
    MONEY = auto()
    SECONDS = auto()
    COST = auto()


class Median(Aggregate):
    template = "percentile_cont(0.5) WITHIN GROUP (ORDER BY %(expressions)s)"
    output_field = FloatField()


@dataclass(frozen=True, eq=False)
class Figure:
    key: str
    label: StrOrPromise
    how: StrOrPromise
    model: type[ReportRow] = Visit
    where: Q = field(default_factory=Q)
    column: str = ""  # What is added up, or for seconds has its median taken. Without one, rows are counted.
    unit: Unit = Unit.COUNT
    currency: str = ""
    per: "Figure | None" = None
    is_comparable: bool = True  # False if the last seven days cannot have it yet, or only they can.

    @property
    def aggregate(self) -> Aggregate:
        if self.unit is Unit.SECONDS:
            return Median(self.column)
        where = self.where or None
        return Sum(self.column, filter=where, default=0) if self.column else Count("pk", filter=where)


@dataclass(frozen=True)
class Value:
    number: Decimal | None  # None if there is nothing to take it from.
    is_partial: bool = False  # Part of it has no known price.


_ALONE = Q(ending__in=(Ending.ACTED, Ending.RATED_GOOD, Ending.SILENT))
_OLD = Q(last_at__lte=Now() - REOPENS_WITHIN)
_SETTLED = _ALONE & _OLD & Q(is_reopened=False)
_PLACED = Q(state=Sale.State.PLACED)

CONVERSATIONS = Figure(
    "conversations",
    _("Conversations"),
    _(
        "A conversation begins with a customer’s message, and ends when they have been silent for 24 hours. "
        "It counts on the day it began. The test chat, staff, programs’ own calls and rehearsals are "
        "left out."
    ),
)
MESSAGES = Figure(
    "messages", _("Messages"), _("Customers’ messages in these conversations."), column="messages"
)
ORDERS = Figure(
    "orders",
    _("Orders"),
    _(
        "Orders that a receipt shows an agent placed for a customer, on the day they were placed. Cancelled "
        "orders and unpaid checkout links are left out. A connected store’s order stands as an agent last "
        "saw it."
    ),
    Sale,
    _PLACED,
)
REVENUE = Figure(
    "revenue",
    _("Revenue"),
    _(
        "The totals of agents’ orders that are not cancelled, with shipping, paid yet or not, less returns "
        "and refunds. "
        "Each currency is added up apart."
    ),
    Sale,
    column="amount",
    unit=Unit.MONEY,
)
ORDER_NOTES = (
    Figure(
        "cancelled",
        _("Cancelled orders"),
        _("Placed in this period, and cancelled since. They are in neither orders nor revenue."),
        Sale,
        Q(state=Sale.State.CANCELLED),
    ),
    Figure(
        "refunded",
        _("Orders returned or refunded"),
        _("In whole or in part. They count as orders, and revenue has only what the shop kept."),
        Sale,
        _PLACED & Q(is_refunded=True),
    ),
    Figure(
        "no_total",
        _("Orders with no known total"),
        _("The connected store gave no total, so revenue lacks them."),
        Sale,
        _PLACED & Q(amount=None),
    ),
)
SETTLED = Figure(
    "settled",
    _("Settled without a person"),
    _(
        "The agent answered, no person was needed, it was not rated bad, and the customer began no other "
        "conversation in the next seven days."
    ),
    where=_SETTLED,
    is_comparable=False,
)
OLD_ENOUGH = Figure("old_enough", "", "", where=_OLD)
TOO_RECENT = Figure(
    "too_recent",
    _("Too recent to tell"),
    _("No person was needed so far, but the customer last wrote less than seven days ago."),
    where=_ALONE & ~_OLD & Q(is_reopened=False),
    is_comparable=False,
)
HANDOFFS = Figure(
    "handoffs",
    _("Hand-offs"),
    _("Conversations in which a person was asked for, had to decide something, or stepped in."),
    where=Q(ending=Ending.HANDED_OFF),
)
ENDINGS = (  # Each conversation is in exactly one.
    *(
        replace(SETTLED, key=f"settled_{ending}", label=label, how=how, where=_SETTLED & Q(ending=ending))
        for ending, label, how in (
            (
                Ending.ACTED,
                _("Settled: ended with a proved action"),
                _("Settled, and a receipt shows a change that took effect, such as an order."),
            ),
            (
                Ending.RATED_GOOD,
                _("Settled: rated good"),
                _("Settled with no such action, and the customer rated it good."),
            ),
            (
                Ending.SILENT,
                _("Settled: left without a word"),
                _("Settled with no action and no rating. The customer may have been helped, or given up."),
            ),
        )
    ),
    TOO_RECENT,
    Figure(
        "reopened",
        _("Reopened"),
        _("No person was needed, but the customer began another conversation within seven days."),
        where=_ALONE & Q(is_reopened=True),
        is_comparable=False,
    ),
    Figure(
        "unhelped",
        _("Not helped"),
        _("No person came, and it was rated bad, or the agent was paused or failed and did nothing."),
        where=Q(ending=Ending.UNHELPED),
    ),
    HANDOFFS,
)
_WHY = _("Hand-offs by their first cause, as the receipts of that message and the one before show it.")
REASONS = tuple(Figure(f"handoff_{each}", each.label, _WHY, where=Q(reason=each)) for each in Visit.Reason)
FIRST_REPLY = Figure(
    "first_reply",
    _("Time to first reply"),
    _("The median time from a conversation’s first message until the agent or a person replied."),
    where=Q(reply_seconds__isnull=False),
    column="reply_seconds",
    unit=Unit.SECONDS,
)
_RATED = _("Customers’ answers when the chat asked how it went, on the day of the reply that they rated.")
RATINGS = tuple(
    Figure(kind.value, label, _RATED, Incident, Q(kind=kind))
    for kind, label in (
        (Kind.AGENT_GOOD, _("Agent rated good")),
        (Kind.AGENT_BAD, _("Agent rated bad")),
        (Kind.STAFF_GOOD, _("Staff rated good")),
        (Kind.STAFF_BAD, _("Staff rated bad")),
    )
)
FALSE_CLAIMS = Figure(
    "false_claims",
    _("False claims stopped"),
    _("Drafts that the guard withheld for a claim, figure or promise that it found no support for."),
    Incident,
    Q(kind=Kind.FALSE_CLAIM),
)
NOT_FOUND = Figure(
    "not_found",
    _("Asked for and not found"),
    _("Messages for which every search of your products and knowledge found no match."),
    Incident,
    Q(kind=Kind.NOT_FOUND),
)
UNPRICED = Figure(
    "unpriced",
    _("Conversations with no known price"),
    _("A model with no known price answered in them, so the true cost is higher than shown."),
    where=Q(is_unpriced=True),
)
COST = Figure(
    "cost",
    _("Model cost"),
    _("What the models’ answers in these conversations cost, in US dollars, at the prices known then."),
    column="cost",
    unit=Unit.COST,
)
COST_PER_CONVERSATION = replace(
    COST,
    key="cost_per_conversation",
    label=_("Cost per conversation"),
    how=_("The model cost of all conversations, divided by their number."),
    per=CONVERSATIONS,
)
COST_PER_ORDER = replace(
    COST,
    key="cost_per_order",
    label=_("Cost per order"),
    how=_("The model cost of all conversations, with an order or not, divided by the number of orders."),
    per=ORDERS,
)
TOKENS = Figure(
    "tokens", _("Model tokens"), _("What the models read and wrote in these conversations."), column="tokens"
)
USAGE = (MESSAGES, TOKENS, COST, UNPRICED)


def revenue_in(currency: str) -> Figure:
    where = _PLACED & Q(currency=currency, amount__isnull=False)
    return replace(REVENUE, key=f"revenue_{currency}", where=where, currency=currency)


def headlines(revenues: list[Figure]) -> list[Figure]:
    service = [SETTLED, HANDOFFS, FIRST_REPLY, FALSE_CLAIMS, NOT_FOUND]
    return [CONVERSATIONS, ORDERS, *revenues, *service, COST_PER_CONVERSATION, COST_PER_ORDER]


def all_figures(revenues: list[Figure]) -> list[Figure]:
    return [*dict.fromkeys([*headlines(revenues), *ORDER_NOTES, *ENDINGS, *REASONS, *RATINGS, *USAGE])]
