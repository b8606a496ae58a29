"""The agents app's Prometheus metrics. Counters come from receipts, so they add no work to a turn."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from django.db import connection, transaction
from django.db.models import Count, Max, Min, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from agents.base.results import CallStatus
from agents.models import Agent, Turn, UnknownOutcome
from audit import actions
from audit.indexing import Kind
from audit.models import Receipt
from console import counters
from console.counters import Key
from console.metrics import Metric, counter, gauge

# A receipt gets its id before it commits, so only receipts this old are added to the stored totals.
SETTLED_AFTER = timedelta(minutes=5)
TALLIED = ("receipts tallied",)  # The last id that the tallies hold.
COUNTED_AS = {actions.REPLY_SENT: "turns", actions.DRAFT_CAUGHT: "interventions"}
CALLS = ~Q(correlation="") & ~Q(action__in=[actions.APPROVAL_DECIDED, actions.DOUBT_SETTLED])


def read() -> Iterator[Metric]:
    agents: list[Key] = [*Agent.objects.values_list("shop__slug", "slug")]
    counts = _receipt_totals()

    def each(name: str, *more: str) -> dict[Key, float]:
        return {(*agent, *more): counts[name, *agent, *more] for agent in agents}

    yield counter("turns", "Turns that ended with a reply.", "shop agent", each("turns"))
    calls = {key: n for status in CallStatus for key, n in each("calls", status).items()}
    yield counter("calls", "Tool calls, by how they ended.", "shop agent status", calls)
    refusals = {key[:2]: n for key, n in each("calls", CallStatus.DENIED).items()}
    yield counter("refusals", "Tool calls that the gate refused.", "shop agent", refusals)
    yield counter("guard_interventions", "Drafts that the guard caught.", "shop agent", each("interventions"))
    yield from _backlog_gauges(dict.fromkeys(agents, 0))


def _backlog_gauges(zeros: dict[Key, float]) -> Iterator[Metric]:
    agent_labels = ("conversation__agent__shop__slug", "conversation__agent__slug")
    waiting = Turn.objects.filter(answered_at=None).values_list(*agent_labels)
    rows, now = [*waiting.annotate(Count("pk"), Min("received_at"))], timezone.now()
    counts = {row[:2]: row[2] for row in rows}
    yield gauge("waiting_turns", "Messages that are not answered yet.", "shop agent", zeros | counts)
    ages = {row[:2]: max(0, (now - row[3]).total_seconds()) for row in rows}
    yield gauge("queue_age_seconds", "How long the oldest of them has waited.", "shop agent", zeros | ages)
    unknown = UnknownOutcome.objects.filter(settled_at=None).values_list(
        *(f"call__step__turn__{f}" for f in agent_labels)
    )
    unsettled = {row[:2]: row[2] for row in unknown.annotate(Count("pk"))}
    description = "Calls of unknown outcome that nobody has settled."
    yield gauge("unknown_calls", description, "shop agent", zeros | unsettled)


@transaction.atomic
def _receipt_totals() -> Counter[Key]:
    """Return the stored totals plus the receipts since, and add the older of those to the store."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('tallies'))")
    counts = counters.read()
    later = Receipt.objects.filter(pk__gt=counts[TALLIED])
    if last := later.aggregate(last=Max("pk", filter=Q(at__lt=Now() - SETTLED_AFTER)))["last"]:
        settled = _count_receipts(later.filter(pk__lte=last))
        settled[TALLIED] = last - counts[TALLIED]
        counters.add(settled)
        counts += settled
    return counts + _count_receipts(Receipt.objects.filter(pk__gt=counts[TALLIED]))


def _count_receipts(receipts: QuerySet[Receipt]) -> Counter[Key]:
    counts = Counter[Key]()
    groups = receipts.filter(CALLS | Q(action__in=COUNTED_AS)).values_list("shop_slug", "kind", "action")
    for shop, column, action, number in groups.annotate(Count("pk")):
        kind = Kind.read(column)
        if action in COUNTED_AS:
            counts[COUNTED_AS[action], shop, kind.agent] += number
        else:
            counts["calls", shop, kind.agent, kind.outcome] += number
    return counts
