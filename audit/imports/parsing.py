"""Splits an uploaded file into chains, by the chain that each receipt names."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from nacl.signing import VerifyKey

from audit.protocol.files import receipts_in
from audit.protocol.keys import read_publics
from console.errors import Refusal
from console.text import N_

MAX_BYTES = 100 * 2**20
MAX_RECEIPTS = 50_000
MAX_RECEIPT_BYTES = 2**20
MAX_CHAINS = 1000
MAX_NAME = 200
MAX_KEY_BYTES = 4000
SQLITE_SECONDS = 20
SQLITE = b"SQLite format 3\0"
WAL = (b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83")
IS_TABLE = "SELECT 1 FROM sqlite_master WHERE name = 'receipts' AND type = 'table' AND rootpage > 0"
ADD_WAL = N_("If a -wal file lies beside the store, give that too.")


def keys_in(pem: bytes) -> list[VerifyKey]:
    with suppress(ValueError):
        if len(pem) <= MAX_KEY_BYTES:
            return read_publics(pem.decode(json.detect_encoding(pem)))
    raise Refusal(
        f"The key is not an Ed25519 public key in PEM, of up to {MAX_KEY_BYTES:,} bytes. "
        "Give the file that starts with BEGIN PUBLIC KEY."
    )


def chains_in(data: bytes, wal: bytes = b"") -> dict[str, list[bytes]]:
    """Return each chain's receipts, by the chain's id.

    A file's receipts keep its order. A SQLite store's rows have none, so they are sorted by sequence number.
    """
    if len(data) + len(wal) > MAX_BYTES:
        raise Refusal(f"That is over {MAX_BYTES >> 20} MB. Import fewer chains at a time.")
    if data.startswith(WAL):
        raise Refusal("That is a store's -wal file. Give the store itself first, and this beside it.")
    if wal and not (wal.startswith(WAL) and data.startswith(SQLITE)):
        raise Refusal("The second file is not the -wal file of a SQLite store. Leave it out.")
    if not data.startswith(SQLITE):
        return _group_by_chain(_within_limits(receipts_in(data)))
    receipts = _within_limits(_sqlite_receipts(data, wal))
    return _group_by_chain(sorted(receipts, key=lambda line: _chain_and_sequence(line) or ("", 0)))


def may_lack_wal(data: bytes, wal: bytes) -> bool:
    """Whether this is a SQLite store in WAL mode that came without its -wal file."""
    return data.startswith(SQLITE) and data[18:19] == b"\2" and not wal


def _within_limits(lines: Iterable[bytes]) -> Iterator[bytes]:
    size = 0
    for count, line in enumerate(lines, 1):
        if len(line) > MAX_RECEIPT_BYTES:
            raise Refusal(
                f"Entry {count:,} is over {MAX_RECEIPT_BYTES >> 20} MB. Check that it is a receipt."
            )
        if count > MAX_RECEIPTS or (size := size + len(line)) > MAX_BYTES:
            raise Refusal(f"That is over {MAX_RECEIPTS:,} receipts or {MAX_BYTES >> 20} MB. Import fewer.")
        yield line


def _group_by_chain(lines: Iterable[bytes]) -> dict[str, list[bytes]]:
    """Group receipts by chain. An unreadable one joins, and breaks, the chain before it or else the next."""
    chains: dict[str, list[bytes]] = {}
    current: list[bytes] = []
    for line in lines:
        if position := _chain_and_sequence(line):
            current = chains.setdefault(position[0], [] if chains else current)
        current.append(line)
    if not chains:
        raise Refusal("No receipt was found. Give JSON Lines, an array, a presentation or a SQLite store.")
    if len(chains) > MAX_CHAINS:
        raise Refusal(f"That is over {MAX_CHAINS:,} chains. Import fewer at a time.")
    if any(len(name) > MAX_NAME for name in chains):
        raise Refusal(f"A chain's id is over {MAX_NAME} characters. Leave that chain out.")
    return chains


def _chain_and_sequence(line: bytes) -> tuple[str, int] | None:
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        chain = json.loads(line)["credentialSubject"]["chain"]
        name, sequence = chain["chain_id"], chain["sequence"]
        is_plain = isinstance(name, str) and name and name.isprintable()
        return name if is_plain else json.dumps(name), sequence if isinstance(sequence, int) else 0
    return None


def _sqlite_receipts(data: bytes, wal: bytes) -> Iterator[bytes]:
    deadline = time.monotonic() + SQLITE_SECONDS  # The limits are needed because a schema can compute.
    with TemporaryDirectory() as folder:  # A copy, since SQLite merges the -wal file into the store.
        Path(folder, "store").write_bytes(data)
        Path(folder, "store-wal").write_bytes(wal)
        with closing(sqlite3.connect(Path(folder, "store"))) as store:
            store.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 2 * MAX_RECEIPT_BYTES)
            store.set_progress_handler(lambda: time.monotonic() > deadline, 100)
            store.text_factory = bytes
            try:
                store.executescript("PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON")
                if not store.execute(IS_TABLE).fetchone():
                    raise Refusal(f"That SQLite file has no table of receipts. {ADD_WAL}")
                rows = store.execute("SELECT CAST(receipt_json AS TEXT) FROM receipts NOT INDEXED")
                yield from (line or b"null" for (line,) in rows)
            except (sqlite3.Error, UnicodeError) as error:
                raise Refusal(f"That store cannot be read ({error}). Copy it again. {ADD_WAL}") from None
