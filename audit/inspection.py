"""Verifies all of a shop's chains, against its ledger and against checkpoints that were kept elsewhere."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from nacl.signing import VerifyKey

from audit import actions, broken_chains, ledger, seals
from audit.models import SealingState
from audit.protocol import checkpoints
from audit.protocol.checkpoints import Head
from audit.verification import verify_against, verify_with_seals
from console.errors import Refusal
from console.models import Shop
from console.text import N_

EVERY = timedelta(hours=6)


@dataclass(frozen=True)
class Inspection:
    chains: int
    receipts: int
    findings: dict[str, str]
    """A sentence for each faulty chain, by its name."""


def inspect(shop: Shop, heads_kept: Sequence[Head] = (), keys: Sequence[VerifyKey] = ()) -> Inspection:
    """Verify every chain with these public keys, or else the signer's, and record what was found."""
    # Only these may be unmarked: a later mark may be newer than our check.
    marked = broken_chains.reasons(shop)
    found = _verify_all(shop, [*heads_kept, *broken_chains.kept_heads(shop)], keys)
    with transaction.atomic():
        broken_chains.update(shop, found.findings, intact=marked, heads=heads_kept)
        totals = {"chains": found.chains, "receipts": found.receipts}
        SealingState.objects.filter(shop=shop).update(inspected_at=timezone.now(), **totals)
    return found


def _verify_all(shop: Shop, heads_kept: Sequence[Head], given_keys: Sequence[VerifyKey]) -> Inspection:
    keys, broken, check = given_keys or ledger.public_keys(), {}, verify_against
    expected: dict[str, list[Head]] = defaultdict(list)
    for head in heads_kept:
        expected[head.chain_id].append(head)
    if ledger_chain := ledger.ledger_chain(shop):
        try:
            for head in seals.sealed_heads(ledger_chain, keys, None):
                expected[head.chain_id].append(head)
        except seals.BrokenLedger as error:
            broken[ledger_chain.name], check = str(error), verify_with_seals  # Each looks up its own seals.
    chains = receipts = 0
    for chain in shop.chains.order_by("pk").iterator():
        found = check(chain, keys, expected.pop(chain.name, []))
        chains, receipts = chains + bool(found.length), receipts + found.length
        if found.faults:
            broken[chain.name] = found.summary
    for name, heads in expected.items():
        broken[name] = N_(f"The chain is gone. It had {max(head.sequence for head in heads):,} receipts.")
    # If the key was rotated meanwhile, what the new one signed only looked forged.
    if broken and not given_keys and ledger.public_keys() != keys:
        return _verify_all(shop, heads_kept, given_keys)
    return Inspection(chains, receipts, broken)


def read_heads(data: bytes, shop: Shop, keys: Sequence[VerifyKey]) -> list[Head]:
    """Return this shop's heads from a checkpoint, or from a log of them. Raises `Refusal` for a bad file."""
    name = ledger.shop_chain(shop, actions.LEDGER).name
    try:
        found = checkpoints.read_all(data, keys)
    except ValueError as error:
        raise Refusal(f"That checkpoint cannot be used: {error}. Give the file as it was saved.") from None
    return [head for each in found if each.heads[0].chain_id == name for head in each.heads]
