"""Verifies all of a shop's chains, against its ledger and against checkpoints that were kept elsewhere."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice

from django.urls import reverse
from django.utils import timezone
from nacl.signing import VerifyKey

from audit import actions, ledger, seals
from audit.models import Custody
from audit.protocol import checkpoints
from audit.protocol.checkpoints import Head
from audit.verification import verify_against
from console import live, problems
from console.errors import Refusal
from console.models import Shop

EVERY = timedelta(hours=6)
MAX_FINDINGS = 200
PROBLEM = "audit-inspection"


@dataclass(frozen=True)
class Inspection:
    chains: int
    receipts: int
    findings: dict[str, str]
    """A sentence for each faulty chain, by its name."""


def inspect(shop: Shop, held: Sequence[Head] = (), keys: Sequence[VerifyKey] = ()) -> Inspection:
    """With these public keys, or else the signer's."""
    given, keys, findings = keys, keys or ledger.public_keys(), {}
    expected: dict[str, list[Head]] = defaultdict(list)
    for head in held:
        expected[head.chain_id].append(head)
    if book := ledger.book_of(shop):
        try:
            for head in seals.sealed_heads(book, keys, None):
                expected[head.chain_id].append(head)
        except seals.BrokenLedger as error:
            findings[book.name] = str(error)
    chains = receipts = 0
    for chain in shop.chains.order_by("pk").iterator():
        found = verify_against(chain, keys, expected.pop(chain.name, []))
        chains, receipts = chains + bool(found.length), receipts + found.length
        if found.broken_at is not None:
            findings[chain.name] = f"Broken at receipt {found.broken_at + 1:,}: {found.reason}."
    for name, heads in expected.items():
        findings[name] = f"The chain is gone. It had {max(head.sequence for head in heads):,} receipts."
    # What a newer key signed meanwhile only looked forged.
    if findings and not given and ledger.public_keys() != keys:
        return inspect(shop, held)
    return Inspection(chains, receipts, findings)


def heads_in(data: bytes, shop: Shop, keys: Sequence[VerifyKey]) -> list[Head]:
    """Of this shop, from a checkpoint or a log of them."""
    name = ledger.standing(shop, actions.LEDGER).name
    try:
        found = checkpoints.read_all(data, keys)
    except ValueError as error:
        raise Refusal(f"That checkpoint cannot be used: {error}. Give the file as it was saved.") from None
    return [head for each in found if each.heads[0].chain_id == name for head in each.heads]


def record(shop: Shop, found: Inspection) -> None:
    Custody.objects.filter(shop=shop).update(
        inspected_at=timezone.now(),
        chains=found.chains,
        receipts=found.receipts,
        findings=dict(islice(found.findings.items(), MAX_FINDINGS)),
    )
    live.publish(shop.pk, "custody")
    if not found.findings:
        return problems.resolve(shop, PROBLEM)
    name, finding = next(iter(found.findings.items()))
    count = len(found.findings)
    title = (
        f"{count:,} receipt chains are broken or gone" if count > 1 else "A receipt chain is broken or gone"
    )
    return problems.report(shop, PROBLEM, title, f"{name}: {finding}", reverse("custody", args=[shop.slug]))
