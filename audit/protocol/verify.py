"""Verifies a chain of receipts, from the bytes as they were given."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from nacl.signing import VerifyKey

from audit.protocol.batches import check_in_batches
from audit.protocol.checkpoints import Head
from audit.protocol.checks import CheckedReceipt, Fault, check_receipt

MAX_WARNINGS = 100


@dataclass
class WarningCount:
    """Where a warning first applies, and to how many receipts."""

    position: int
    count: int = 0


@dataclass
class Report:
    length: int = 0
    faults: dict[int, list[Fault]] = field(default_factory=dict)
    """The faults, by zero-based position and in order."""
    unlisted: int = 0
    """How many more positions are faulty than `max_faults` allowed."""
    warnings: dict[str, WarningCount] = field(default_factory=dict)
    pending: list[int] = field(default_factory=list)
    """The positions of pending receipts that nothing answers."""
    first: CheckedReceipt | None = None
    """The first receipt that could be read."""
    ending: str | None = None
    """`complete` or `interrupted`, after a terminal receipt."""
    successors: list[VerifyKey] = field(default_factory=list)
    """The keys that the chain rotated to."""
    checkpointed: int = 0
    """How many receipts a checkpoint says that the chain has."""

    @property
    def end_checked(self) -> bool:
        """Whether a terminal receipt or a checkpoint accounts for the last receipt."""
        return bool(self.ending) or self.checkpointed >= max(self.length, 1)

    @property
    def valid(self) -> bool:
        """Whether the chain has no faults and is not empty. An empty one proves nothing."""
        return self.length > 0 and not self.faults

    @property
    def broken_at(self) -> int:
        """The zero-based position of the first fault, or -1 for a valid chain."""
        return -1 if self.valid else next(iter(self.faults), 0)

    def warn(self, text: str, position: int) -> None:
        if text in self.warnings or len(self.warnings) < MAX_WARNINGS:
            self.warnings.setdefault(text, WarningCount(position)).count += 1


def verify(
    lines: Iterable[bytes],
    keys: Sequence[VerifyKey],
    heads: Iterable[Head] = (),
    *,
    processes: int = 1,
    max_faults: int | None = None,
) -> Report:
    """Verify a chain, which may begin under any of `keys` and has to hold each of `heads`.

    Ask for more `processes` only from a program that may fork.
    """
    checker = _ChainChecker(heads, max_faults)
    for receipt in check_in_batches(lines, [*keys], processes):
        checker.step(receipt)
    return checker.finish()


def is_signed(line: bytes, keys: Sequence[VerifyKey]) -> bool:
    """Whether one receipt is well formed and signed with one of the keys. This checks no link."""
    receipt = check_receipt(line, keys)
    return bool(receipt and not receipt.faults)


class _ChainChecker:
    """Checks receipts against each other, in order: links, sequence numbers, ids and sealed heads."""

    def __init__(self, heads: Iterable[Head], max_faults: int | None) -> None:
        self.report, self.max_faults = Report(), max_faults
        self.sealed: dict[int, set[str]] = {}
        for head in heads:
            self.sealed.setdefault(head.sequence, set()).add(head.receipt_hash)
        self.previous: CheckedReceipt | None = None
        self.ids: set[str] = set()
        self.idempotency_keys: set[str] = set()
        self.waiting: dict[str, list[int]] = {}

    def step(self, receipt: CheckedReceipt | None) -> None:
        if faults := self._faults(receipt) if receipt else [Fault.UNREADABLE]:
            self._add_faults(faults)
        if receipt:
            self.report.first = self.report.first or receipt
            if receipt.key:  # What nobody signed neither answers a call nor ends a chain.
                self._track_signed(receipt)
        self.previous = receipt
        self.report.length += 1

    def finish(self) -> Report:
        self.report.checkpointed = max(self.sealed, default=0)
        if self.report.length < self.report.checkpointed:
            self._add_faults([Fault.CUT])
        self.report.pending = sorted(position for each in self.waiting.values() for position in each)
        return self.report

    def _faults(self, receipt: CheckedReceipt) -> list[Fault]:
        faults, previous = [*receipt.faults], self.previous
        if self.report.length == 0:
            if receipt.link is not None:
                faults.append(Fault.LINK)
            if receipt.sequence != 1:
                faults.append(Fault.BEGINNING if receipt.sequence > 1 else Fault.SEQUENCE)
        elif previous is None:
            faults.append(Fault.LINK)
        else:
            if receipt.link != previous.hash:
                faults.append(Fault.LINK)
            if receipt.sequence != previous.sequence + 1:
                faults.append(Fault.SEQUENCE)
            if receipt.chain_id != previous.chain_id or receipt.issuer != previous.issuer:
                faults.append(Fault.OTHER_CHAIN)
        if receipt.id in self.ids:
            faults.append(Fault.REPEATED)
        if self.report.ending:
            faults.append(Fault.ENDED)
        if not faults and (sealed := self.sealed.get(receipt.sequence)) and sealed != {receipt.hash}:
            faults.append(Fault.REWRITTEN)
        return faults

    def _track_signed(self, receipt: CheckedReceipt) -> None:
        report, position = self.report, self.report.length
        self.ids.add(receipt.id)
        report.ending = report.ending or receipt.ending
        if receipt.successor:
            report.successors.append(receipt.successor)
        for warning in receipt.warnings:
            report.warn(warning, position)
        if self.previous and self.previous.time and receipt.time and receipt.time < self.previous.time:
            report.warn("issued earlier than the receipt before it", position)
        if receipt.idempotency_key:
            if receipt.idempotency_key in self.idempotency_keys:
                report.warn("repeated idempotency key", position)
            self.idempotency_keys.add(receipt.idempotency_key)
        if receipt.is_pending:
            self.waiting.setdefault(receipt.call, []).append(position)
        else:
            self.waiting.pop(receipt.call, None)

    def _add_faults(self, faults: list[Fault]) -> None:
        if len(self.report.faults) == self.max_faults:
            self.report.unlisted += 1
        else:
            self.report.faults[self.report.length] = faults
