"""Verifies all of a shop's chains, against its ledger and against checkpoints that were kept elsewhere."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from nacl.signing import VerifyKey

from audit import actions, broken_chains, ledger, seals
from audit.models import Custody
from audit.protocol import checkpoints
from audit.protocol.checkpoints import Head
from audit.verification import verify_against, verify_with_seals
from console.errors import Refusal
from console.models import Shop

EVERY = timedelta(hours=6)


@dataclass(frozen=True)
class Inspection:
    chains: int
    receipts: int
    findings: dict[str, str]
    """A sentence for each faulty chain, by its name."""


def inspect(shop: Shop, held: Sequence[Head] = (), keys: Sequence[VerifyKey] = ()) -> Inspection:
    """Verify every chain with these public keys, or else the signer's, and record what was found."""
    marked = broken_chains.reasons(shop)  # A chain that is marked from now on may have been passed already.
    found = _verify_all(shop, [*held, *broken_chains.kept_heads(shop)], keys)
    with transaction.atomic():
        broken_chains.update(shop, found.findings, sound=marked, held=held)
        totals = {"chains": found.chains, "receipts": found.receipts}
        Custody.objects.filter(shop=shop).update(inspected_at=timezone.now(), **totals)
    return found


def _verify_all(shop: Shop, held: Sequence[Head], given: Sequence[VerifyKey]) -> Inspection:
    keys, faulty, check = given or ledger.public_keys(), {}, verify_against
    expected: dict[str, list[Head]] = defaultdict(list)
    for head in held:
        expected[head.chain_id].append(head)
    if book := ledger.ledger_chain(shop):
        try:
            for head in seals.sealed_heads(book, keys, None):
                expected[head.chain_id].append(head)
        except seals.BrokenLedger as error:
            faulty[book.name], check = str(error), verify_with_seals  # Each chain then looks up its own.
    chains = receipts = 0
    for chain in shop.chains.order_by("pk").iterator():
        found = check(chain, keys, expected.pop(chain.name, []))
        chains, receipts = chains + bool(found.length), receipts + found.length
        if found.faults:
            faulty[chain.name] = found.finding
    for name, heads in expected.items():
        faulty[name] = f"The chain is gone. It had {max(head.sequence for head in heads):,} receipts."
    # What a newer key signed meanwhile only looked forged.
    if faulty and not given and ledger.public_keys() != keys:
        return _verify_all(shop, held, given)
    return Inspection(chains, receipts, faulty)


def read_heads(data: bytes, shop: Shop, keys: Sequence[VerifyKey]) -> list[Head]:
    """Of this shop, from a checkpoint or a log of them."""
    name = ledger.shop_chain(shop, actions.LEDGER).name
    try:
        found = checkpoints.read_all(data, keys)
    except ValueError as error:
        raise Refusal(f"That checkpoint cannot be used: {error}. Give the file as it was saved.") from None
    return [head for each in found if each.heads[0].chain_id == name for head in each.heads]
