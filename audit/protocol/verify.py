"""Checks a chain of receipts, from the bytes as they were given."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from nacl.signing import VerifyKey

from audit.protocol.batches import readings
from audit.protocol.checkpoints import Head
from audit.protocol.checks import Fault, Reading, read

MAX_WARNINGS = 100


@dataclass
class Doubt:
    """A warning: where it first applies, and to how many receipts."""

    position: int
    count: int = 0


@dataclass
class Report:
    length: int = 0
    faults: dict[int, list[Fault]] = field(default_factory=dict)
    """By zero-based position, in order."""
    unlisted: int = 0
    """How many more positions are faulty than `max_faults` allowed."""
    warnings: dict[str, Doubt] = field(default_factory=dict)
    pending: list[int] = field(default_factory=list)
    """The positions of pending receipts that nothing answers."""
    first: Reading | None = None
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
        """An empty chain proves nothing."""
        return self.length > 0 and not self.faults

    @property
    def broken_at(self) -> int:
        return -1 if self.valid else next(iter(self.faults), 0)

    def warn(self, text: str, position: int) -> None:
        if text in self.warnings or len(self.warnings) < MAX_WARNINGS:
            self.warnings.setdefault(text, Doubt(position)).count += 1


def verify(
    lines: Iterable[bytes],
    keys: Sequence[VerifyKey],
    heads: Iterable[Head] = (),
    *,
    processes: int = 1,
    max_faults: int | None = None,
) -> Report:
    """The chain may begin under any of `keys`, and has to hold each of `heads`.

    Ask for more `processes` only from a program that may fork.
    """
    walk = _Walk(heads, max_faults)
    for reading in readings(lines, [*keys], processes):
        walk.step(reading)
    return walk.finish()


def is_signed(line: bytes, keys: Sequence[VerifyKey]) -> bool:
    reading = read(line, keys)
    return bool(reading and not reading.faults)


class _Walk:
    """What receipts have to say about each other."""

    def __init__(self, heads: Iterable[Head], max_faults: int | None) -> None:
        self.report, self.max_faults = Report(), max_faults
        self.sealed: dict[int, set[str]] = {}
        for head in heads:
            self.sealed.setdefault(head.sequence, set()).add(head.receipt_hash)
        self.previous: Reading | None = None
        self.ids: set[str] = set()
        self.idempotency_keys: set[str] = set()
        self.waiting: dict[str, list[int]] = {}

    def step(self, reading: Reading | None) -> None:
        if faults := self._faults(reading) if reading else [Fault.UNREADABLE]:
            self._record(faults)
        if reading:
            self.report.first = self.report.first or reading
            if reading.key:  # What nobody signed neither answers a call nor ends a chain.
                self._note(reading)
        self.previous = reading
        self.report.length += 1

    def finish(self) -> Report:
        self.report.checkpointed = max(self.sealed, default=0)
        if self.report.length < self.report.checkpointed:
            self._record([Fault.CUT])
        self.report.pending = sorted(position for each in self.waiting.values() for position in each)
        return self.report

    def _faults(self, reading: Reading) -> list[Fault]:
        faults, previous = [*reading.faults], self.previous
        if self.report.length == 0:
            if reading.link is not None:
                faults.append(Fault.LINK)
            if reading.sequence != 1:
                faults.append(Fault.BEGINNING if reading.sequence > 1 else Fault.SEQUENCE)
        elif previous is None:
            faults.append(Fault.LINK)
        else:
            if reading.link != previous.hash:
                faults.append(Fault.LINK)
            if reading.sequence != previous.sequence + 1:
                faults.append(Fault.SEQUENCE)
            if reading.chain_id != previous.chain_id or reading.issuer != previous.issuer:
                faults.append(Fault.STRANGER)
        if reading.id in self.ids:
            faults.append(Fault.REPEATED)
        if self.report.ending:
            faults.append(Fault.ENDED)
        if not faults and (sealed := self.sealed.get(reading.sequence)) and sealed != {reading.hash}:
            faults.append(Fault.REWRITTEN)
        return faults

    def _note(self, reading: Reading) -> None:
        report, position = self.report, self.report.length
        self.ids.add(reading.id)
        report.ending = report.ending or reading.ending
        if reading.successor:
            report.successors.append(reading.successor)
        for warning in reading.warnings:
            report.warn(warning, position)
        if self.previous and self.previous.time and reading.time and reading.time < self.previous.time:
            report.warn("issued earlier than the receipt before it", position)
        if reading.idempotency_key:
            if reading.idempotency_key in self.idempotency_keys:
                report.warn("repeated idempotency key", position)
            self.idempotency_keys.add(reading.idempotency_key)
        if reading.is_pending:
            self.waiting.setdefault(reading.call, []).append(position)
        else:
            self.waiting.pop(reading.call, None)

    def _record(self, faults: list[Fault]) -> None:
        if len(self.report.faults) == self.max_faults:
            self.report.unlisted += 1
        else:
            self.report.faults[self.report.length] = faults
