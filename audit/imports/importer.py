"""Imports, verifies, exports and removes another runtime's chains."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from audit.imports import parsing
from audit.models import ImportedChain, ImportedReceipt
from audit.protocol.canonical import sha256
from audit.protocol.checks import Fault
from audit.protocol.files import json_lines
from audit.protocol.keys import fingerprint, public_pem
from audit.protocol.verify import verify
from audit.verification import Verification
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Shop
from console.text import N_


@dataclass(frozen=True)
class ImportResult:
    """What an import did. As a string, it is the message for the user."""

    chains: list[ImportedChain]
    added: int
    may_lack_wal: bool

    @property
    def broken(self) -> int:
        return sum(not chain.is_valid for chain in self.chains)

    def __str__(self) -> str:
        receipts, chains = _counted(self.added, len(self.chains))
        summary = N_(f"Imported {receipts} in {chains}.")
        parts = [
            summary if self.added else N_("Nothing was added: all of that was imported before."),
            N_(f"Broken chains: {self.broken:,}.") * bool(self.broken),
            N_("The end was not checked: an import has no checkpoint to show that receipts were cut off."),
            N_(f"A store that is in use keeps its newest receipts apart. {parsing.ADD_WAL}")
            * self.may_lack_wal,
        ]
        return " ".join(filter(None, parts))


@transaction.atomic
def import_file(actor: Actor, shop: Shop, data: bytes, key: bytes, wal: bytes = b"") -> ImportResult:
    """Import all of a file's chains, or none. A chain that was imported before is extended."""
    keys = parsing.keys_in(key)
    pem, chains, added = "".join(map(public_pem, keys)), [], 0
    for name, given in sorted(parsing.chains_in(data, wal).items()):  # In one order, as each is locked.
        chain, _ = shop.imported_chains.select_for_update().get_or_create({"keys": pem}, shop=shop, name=name)
        if chain.keys != pem:
            raise Refusal(f"{name} was imported with another key. Give that one, or remove the chain first.")
        added += _extend(chain, given)
        chains.append(chain)
    if added:
        receipt_count, chain_count = _counted(added, len(chains))
        summary = N_(f"imported {receipt_count} in {chain_count} from another runtime")
        details = {"file": sha256(data), "keys": " ".join(map(fingerprint, keys))}
        announce(shop, actor, "receipts.import", f"shop:{shop.slug}", summary, **details)
    return ImportResult(chains, added, parsing.may_lack_wal(data, wal))


@transaction.atomic
def remove(actor: Actor, chain: ImportedChain) -> None:
    summary = N_(f"removed the imported chain {chain.name}")
    announce(chain.shop, actor, "receipts.remove", f"shop:{chain.shop.slug}", summary)
    chain.delete()


def verification_of(chain: ImportedChain, *, afresh: bool = False) -> Verification:
    """Return the stored verdict, or with `afresh` verify the chain again and store the new one."""
    if not afresh:
        return Verification(chain.length, {int(position): each for position, each in chain.faults.items()})
    report = verify(lines(chain), parsing.keys_in(chain.keys.encode()))
    faults: dict[int, list[str]] = {position: [*found] for position, found in report.faults.items()}
    if report.length < chain.length:
        faults[report.length] = [Fault.CUT]
    found = Verification(report.length, faults)
    chain.faults, chain.is_valid = found.faults, found.valid
    unchanged = ImportedChain.objects.filter(pk=chain.pk, length=chain.length)
    unchanged.update(faults=chain.faults, is_valid=chain.is_valid)
    return found


def lines(chain: ImportedChain) -> Iterator[bytes]:
    return map(bytes, chain.receipts.order_by("position").values_list("line", flat=True).iterator())


def export(chain: ImportedChain) -> tuple[str, bytes]:
    """Return a file extension and the chain's bytes. Receipts that span several lines need a JSON array."""
    given = [*lines(chain)]
    if any(b"\n" in line for line in given):
        return "json", b"[\n" + b",\n".join(given) + b"\n]\n"
    return "jsonl", json_lines(given)


def _extend(chain: ImportedChain, given: list[bytes]) -> int:
    """Store the receipts that the chain lacks and return their number. Those that it has must match."""
    for number, pair in enumerate(zip(lines(chain), given, strict=False), 1):
        if not _are_same(*pair):
            raise Refusal(
                f"Receipt {number:,} of {chain.name} differs from the one imported before, so nothing was "
                "imported. Give the chain from its beginning, or export and remove the earlier one."
            )
    if new := [*enumerate(given)][chain.length :]:
        rows = (ImportedReceipt(chain=chain, position=position, line=line) for position, line in new)
        ImportedReceipt.objects.bulk_create(rows, batch_size=1000)
        chain.length, chain.imported_at = len(given), timezone.now()
        chain.save()
        verification_of(chain, afresh=True)
    return len(new)


def _are_same(stored: bytes, given: bytes) -> bool:
    """Whether two receipts are the same JSON, however each is laid out."""
    try:
        return stored == given or json.loads(stored) == json.loads(given)
    except (ValueError, RecursionError):
        return False


def _counted(receipts: int, chains: int) -> tuple[str, str]:
    return (
        N_("1 receipt" if receipts == 1 else f"{receipts:,} receipts"),
        N_("1 chain" if chains == 1 else f"{chains:,} chains"),
    )
