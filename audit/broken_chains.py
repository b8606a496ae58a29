"""Records which of a shop's chains were found broken, so that every page can say so."""

from collections.abc import Collection, Iterable, Mapping
from uuid import uuid4

from django.db import transaction
from django.urls import reverse

from audit import seals
from audit.models import SealingState
from audit.protocol.checkpoints import Head
from console import live, problems
from console.alerts import events
from console.alerts.models import Kind
from console.models import Shop
from console.text import N_

PROBLEM = "audit-inspection"


def reasons(shop: Shop) -> dict[str, str]:
    """Return a sentence on each broken chain, by the chain's name."""
    return SealingState.objects.filter(shop=shop).values_list("findings", flat=True).first() or {}


def kept_heads(shop: Shop) -> list[Head]:
    """Return the heads that checkpoints gave for the broken chains, without which a cut one would pass."""
    kept = SealingState.objects.filter(shop=shop).values_list("kept_heads", flat=True).first() or {}
    return [Head(name, *pair) for name, pairs in kept.items() for pair in pairs]


@transaction.atomic
def update(
    shop: Shop, broken: Mapping[str, str], intact: Collection[str], heads: Iterable[Head] = ()
) -> None:
    """Mark the `broken` chains, unmark the `intact` ones, and update the Overview's problem.

    Of `heads`, which come from checkpoints, those of broken chains are kept for later verifications.
    """
    state = SealingState.objects.select_for_update().get_or_create(shop=shop)[0]
    found = {name: each for name, each in state.findings.items() if name not in intact} | dict(broken)
    kept = {name: pairs for name, pairs in state.kept_heads.items() if name in found}
    for head in seals.furthest(each for each in heads if each.chain_id in broken):
        if (pair := [head.sequence, head.receipt_hash]) not in kept.setdefault(head.chain_id, []):
            kept[head.chain_id].append(pair)
    newly_broken = [name for name in broken if name not in state.findings]
    state.findings, state.kept_heads = found, kept
    state.save(update_fields=["findings", "kept_heads"])
    live.publish(shop.pk, "integrity")
    if not found:
        return problems.resolve(shop, PROBLEM)
    (name, reason), count = next(iter(found.items())), len(found)
    title = N_(
        f"{count:,} receipt chains are broken or gone" if count > 1 else "A receipt chain is broken or gone"
    )
    link = reverse("integrity", args=[shop.slug])
    if newly_broken:
        events.record(
            shop, Kind.BROKEN_CHAIN, uuid4().hex, link, chain=newly_broken[0], chains=len(newly_broken)
        )
    return problems.report(shop, PROBLEM, title, f"{name}: {reason}", link, raises_event=False)
