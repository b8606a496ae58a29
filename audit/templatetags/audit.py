"""Warns of a broken chain on the pages that show what it records."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from django import template
from django.db.models import Q

from audit import broken_chains, sealing
from audit.models import Chain, Receipt
from audit.verification import verify_on_opening
from console.errors import Refusal
from console.models import Shop
from console.text import N_

register = template.Library()


@register.simple_tag(name="broken_chains")
def broken_chain_reasons(shop: Shop) -> dict[str, str]:
    return broken_chains.reasons(shop)


@register.inclusion_tag("audit/broken.html", takes_context=True)
def chain_warning(context: Any, chain: Chain, since: datetime | None, until: datetime | None) -> Any:
    """Verify a chain, of which the page shows the time between `since` and `until`."""
    shown = Q(at__gte=since) if since else Q()
    return _warning(context, [chain], shown & Q(at__lte=until) if until else shown)


@register.inclusion_tag("audit/broken.html", takes_context=True)
def order_warning(context: Any, number: int, placed_in: Chain) -> Any:
    """Verify the chain that an order was placed in, and every other with a receipt about it."""
    about = Q(subjects__contains=[f"order:{number}"])
    others = context["shop"].chains.filter(pk__in=Receipt.objects.filter(about).values("chain"))
    return _warning(context, [placed_in, *others.exclude(pk=placed_in.pk)], about)


def _warning(context: Any, chains: list[Chain], shown: Q) -> dict[str, Any]:
    shop = context["shop"]
    for chain in chains:
        if not chain.name:  # Only the ledger still knows which chain it was.
            sealing.request_inspection(shop)
            continue
        with suppress(Refusal):  # Without the signer's public keys, what was found before stands.
            verify_on_opening(chain, chain.receipts.filter(shown))
    known = {"": N_("The chain is gone.")} | broken_chains.reasons(shop)
    broken = [(chain.name, known[chain.name]) for chain in chains if chain.name in known]
    return {"shop": shop, "may": context["may"], "broken": broken}
