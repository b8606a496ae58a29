"""Writes and reads seals: the receipts in a shop's ledger chain that list the heads of its other chains."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import orjson
from nacl.signing import VerifyKey

from audit import actions
from audit.models import Chain
from audit.protocol.checkpoints import Head
from audit.protocol.receipts import Risk, Statement
from audit.protocol.verify import is_signed
from console.changes import SYSTEM
from console.errors import Refusal
from console.text import N_


class BrokenLedger(Refusal):
    """A seal's signature does not hold."""


def statement_of(heads: Sequence[Head]) -> Statement:
    """Return the seal of these heads. The chains' names are its subjects, so a chain's seals can be found."""
    sealed = {head.chain_id: f"{head.sequence} {head.receipt_hash}" for head in heads}
    return actions.statement(SYSTEM, actions.CHAINS_SEALED, "ledger", *sealed, risk=Risk.LOW, runtime=sealed)


def sealed_heads(ledger: Chain, keys: Sequence[VerifyKey], names: Collection[str] | None) -> Iterator[Head]:
    """Yield every head that was ever sealed for the named chains, or for all if `names` is None."""
    seals = ledger.receipts.filter(action=actions.CHAINS_SEALED).order_by("sequence")
    if names is not None:
        seals = seals.filter(subjects__overlap=[*names])
    for sequence, line in seals.values_list("sequence", "line").iterator():
        if not is_signed(bytes(line), keys):
            raise BrokenLedger(
                N_(f"Receipt {sequence} of {ledger.name} was altered. Restore it from a backup.")
            )
        for name, head in orjson.loads(line)["issuer"].get("runtime", {}).items():
            if names is None or name in names:
                length, receipt_hash = head.split()
                yield Head(name, int(length), receipt_hash)


def furthest(heads: Iterable[Head]) -> list[Head]:
    """Return each chain's head of the highest sequence, since a later seal cannot take back an earlier."""
    best: dict[str, Head] = {}
    for head in heads:
        best[head.chain_id] = max(best.get(head.chain_id, head), head, key=lambda each: each.sequence)
    return [*best.values()]
