"""Reserves a request's greatest cost before it is sent, and settles to its real cost after.

Each is one statement, so no lock outlives it. A reservation is added to the running totals first and judged
by what they then are, so of two parallel requests the later one always sees the earlier. Both statements
lock their rows in the order of their scopes.
"""

import random
import time
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal

from django.db.models.functions import Now
from django.utils import timezone

from agents.llm import ceilings
from agents.llm.base import OverBudget, Usage
from agents.llm.ceilings import Alert, Payer, Standing
from agents.models import Reservation, Spend
from agents.models.budgets import CUSTOMER_DOLLARS, TOKENS_PER_DOLLAR, Scope
from agents.models.turns import MAX_COST, MAX_TOKENS
from console import throwaway
from console.database import release_connection
from console.prepared import rows
from console.text import N_

MAX_WAIT_SECONDS = 20  # For other requests to settle, if only their reservations leave no room.
PAUSE_SECONDS = 0.5
GRACE = timedelta(minutes=2)
DAYS_KEPT = timedelta(days=3)

_RESERVE = """
    WITH asked (shop, dollars, tokens, is_priced, life, customer_dollars) AS (
        VALUES (%s::bigint, %s::numeric, %s::bigint, %s::boolean, %s::interval, %s::numeric)
    ),
    totals AS (
        INSERT INTO agents_spend AS spend (shop_id, scope, subject, period, held)
        SELECT shop, scope, subject, period, CASE scope WHEN 'tokens' THEN tokens ELSE dollars END
        FROM asked, unnest(%s::text[], %s::bigint[], %s::date[]) AS each (scope, subject, period)
        ORDER BY scope
        ON CONFLICT (shop_id, scope, subject, period) DO UPDATE SET held = spend.held + excluded.held
        RETURNING *
    ),
    reservation AS (
        INSERT INTO agents_reservation (spends, dollars, tokens, is_priced, expires_at)
        SELECT ARRAY(SELECT id FROM totals), dollars, tokens, is_priced, now() + life FROM asked
        RETURNING id
    )
    SELECT reservation.id, totals.id, totals.scope, spent, held, alert, CASE
        WHEN totals.scope = 'tokens' THEN (SELECT daily_tokens FROM agents_agent WHERE id = totals.subject)
        WHEN totals.scope = 'customer' AND ceiling.id IS NULL THEN customer_dollars
        ELSE ceiling.dollars
    END
    FROM asked, reservation, totals LEFT JOIN agents_ceiling AS ceiling
        ON (ceiling.shop_id, ceiling.scope) = (totals.shop_id, totals.scope)
        AND ceiling.subject IN (0, totals.subject)
"""
_SETTLE = """
    WITH used (dollars, tokens, unpriced) AS (VALUES (%s::numeric, %s::bigint, %s::bigint)),
    reservation AS (DELETE FROM agents_reservation WHERE id = %s RETURNING *),
    locked AS (
        SELECT id FROM agents_spend WHERE id = ANY((SELECT spends FROM reservation)::bigint[])
        ORDER BY scope FOR UPDATE
    )
    UPDATE agents_spend AS spend SET
        held = held - CASE scope WHEN 'tokens' THEN reservation.tokens ELSE reservation.dollars END,
        spent = spent + CASE scope WHEN 'tokens' THEN used.tokens ELSE used.dollars END,
        unpriced_tokens = unpriced_tokens + used.unpriced
    FROM used, reservation WHERE spend.id = ANY(ARRAY(SELECT id FROM locked))
    RETURNING spend.id, spent, alert
"""


@dataclass(frozen=True)
class Charge:
    """What a request counts for. Without a price, its tokens are turned into dollars at a fixed rate."""

    dollars: Decimal
    tokens: int
    is_priced: bool = True

    @classmethod
    def of(cls, usage: Usage) -> "Charge":
        """Read a provider's figures, which may be absurd."""
        tokens = min(max(usage.input_tokens, 0) + max(usage.output_tokens, 0), MAX_TOKENS)
        if usage.cost is not None and usage.cost.is_finite() and 0 <= usage.cost < MAX_COST:
            return cls(round(usage.cost, 8), tokens)
        return cls(Decimal(tokens) / TOKENS_PER_DOLLAR, tokens, is_priced=False)


NOTHING = Charge(Decimal(0), 0)


@dataclass(frozen=True)
class Hold:
    """A reservation, with the totals that it is part of."""

    id: int
    payer: Payer
    standings: list[Standing]

    def settle(self, usage: Usage) -> None:
        """Replace the reservation with what the request used, and warn of each ceiling that is now near."""
        with throwaway.outside():
            totals = _settle(self.id, Charge.of(usage))
            for each in self.standings:
                spent, alert = totals.get(each.spend_id, (each.spent, each.alert))
                if (standing := replace(each, spent=spent, alert=alert)).is_near:
                    ceilings.alert(self.payer, standing, Alert.REACHED if standing.is_reached else Alert.NEAR)
        release_connection()


def reserve(payer: Payer, most: Usage, *, is_shared: bool, deadline: float) -> Hold:
    """Set a request's greatest cost aside, or raise `OverBudget`. It leaves the thread with no connection.

    A rehearsal spends real money, so this writes to the real tables.
    """
    charge, subjects = Charge.of(most), _subjects(payer, is_shared)
    patience = min(deadline, time.monotonic() + MAX_WAIT_SECONDS)
    while True:
        with throwaway.outside():
            hold = _try_to_reserve(payer, subjects, charge, timedelta(seconds=deadline - time.monotonic()))
        release_connection()
        if hold:
            return hold
        time.sleep(random.uniform(0, 2 * PAUSE_SECONDS))
        if time.monotonic() >= patience:
            busy = N_("Other requests had reserved all that is left of a budget. Raise it under Settings.")
            raise OverBudget(busy, is_passing=True)


def settle_abandoned() -> None:
    """Count the reservations of dead workers as spent, since their requests may have been billed."""
    for each in Reservation.objects.filter(expires_at__lt=Now()):
        _settle(each.pk, Charge(each.dollars, each.tokens, each.is_priced))


def forget_old_days() -> None:
    daily = Spend.objects.filter(scope__in=(Scope.CUSTOMER, Scope.AGENT_TOKENS), alert=Alert.NONE)
    daily.filter(period__lt=timezone.now().date() - DAYS_KEPT).delete()


def _subjects(payer: Payer, is_shared: bool) -> dict[Scope, int]:
    subjects = {Scope.SHOP: 0} | ({Scope.SHARED: 0} if is_shared else {})
    if payer.agent:
        subjects |= dict.fromkeys((Scope.AGENT, Scope.AGENT_TOKENS), payer.agent.pk)
    if payer.conversation and not (payer.conversation.principal.is_staff or throwaway.is_open()):
        subjects[Scope.CUSTOMER] = payer.conversation.principal_id
    return subjects


def _try_to_reserve(payer: Payer, subjects: dict[Scope, int], charge: Charge, life: timedelta) -> Hold | None:
    """Reserve, or return None if there would be room but for other reservations."""
    asked = (payer.shop.pk, charge.dollars, charge.tokens, charge.is_priced, life + GRACE, CUSTOMER_DOLLARS)
    scopes, periods = [each.value for each in subjects], [each.period_of(payer.shop) for each in subjects]
    found = rows(_RESERVE, *asked, scopes, [*subjects.values()], periods)
    standings = [
        Standing(Scope(scope), ceiling, spent, held=held, alert=alert, spend_id=spend_id)
        for _, spend_id, scope, spent, held, alert, ceiling in found
    ]
    hold = Hold(found[0][0], payer, standings)
    if all(_has_room(each, charge, beside_others=True) for each in standings):
        return hold
    _settle(hold.id, NOTHING)
    if not (reached := [each for each in standings if not _has_room(each, charge, beside_others=False)]):
        return None
    for each in reached:
        ceilings.alert(payer, each, Alert.REACHED)
    raise OverBudget(OverBudget.USED_UP)


def _has_room(standing: Standing, charge: Charge, *, beside_others: bool) -> bool:
    """Whether a request fits. The cap on tokens may be less than one request, so its last one may pass it."""
    if standing.ceiling is None:
        return True
    if standing.scope == Scope.AGENT_TOKENS:
        return standing.spent + (standing.held - charge.tokens if beside_others else 0) < standing.ceiling
    return standing.spent + (standing.held if beside_others else charge.dollars) <= standing.ceiling


def _settle(reservation_id: int, charge: Charge) -> dict[int, tuple[Decimal, int]]:
    """Settle a reservation, once. Returns what each of its totals has spent, and its alert."""
    unpriced = 0 if charge.is_priced else charge.tokens
    totals = rows(_SETTLE, charge.dollars, charge.tokens, unpriced, reservation_id)
    return {spend_id: (spent, alert) for spend_id, spent, alert in totals}
