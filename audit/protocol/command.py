"""`keepword receipts verify`. It reads only the files that it is given, and writes none."""

import gc
import io
import json
import math
import os
import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO

from nacl.signing import VerifyKey

from audit.protocol import checkpoints, output
from audit.protocol.checkpoints import Checkpoint
from audit.protocol.checks import Fault, check_receipt, parse_time
from audit.protocol.files import receipts_in
from audit.protocol.keys import read_publics
from audit.protocol.output import Verdict
from audit.protocol.verify import Report, verify
from console.errors import Refusal

VALID, BROKEN, UNREADABLE = 0, 1, 2
MAX_FAULTS = 1000
MAX_KEY_BYTES = 2**20
LAYOUTS = "Give receipts as JSON Lines, an array or a presentation"


def main(arguments: Sequence[str]) -> None:
    parser = ArgumentParser(prog="keepword receipts verify", description=run.__doc__)
    add_arguments(parser)
    gc.set_threshold(100_000)  # More objects than a batch makes, so none is searched for cycles.
    run(**vars(parser.parse_args(arguments)))


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="receipts or an evidence bundle; - is standard input")
    parser.add_argument("--key", required=True, metavar="PEM", help="a file with one public key or several")
    parser.add_argument("--checkpoint", metavar="FILE", help="one kept elsewhere, or a log; shows a cut tail")
    parser.add_argument("--json", action="store_true", dest="as_json", help="print one JSON object")


def run(file: str, key: str, checkpoint: str | None, as_json: bool) -> None:
    """Verify a file of receipts, with no running stack. Exits 0 if valid, 1 if broken, 2 if unreadable."""
    try:
        verdict = _verify_file(file, key, checkpoint)
    except Refusal as refusal:
        print(output.printable(str(refusal)), file=sys.stderr)
        if as_json:
            print(json.dumps(output.of_refusal(str(refusal))))
        sys.exit(UNREADABLE)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    print(json.dumps(verdict) if as_json else output.as_text(verdict), flush=True)
    sys.exit(VALID if verdict["valid"] else BROKEN)


def _verify_file(name: str, key: str, checkpoint: str | None) -> Verdict:
    if [name, key, checkpoint].count("-") > 1:
        raise Refusal("Only one file can be standard input. Give the others by name.")
    keys = _read_keys(key)
    checkpoint_data = None if checkpoint is None else _read_file(checkpoint, checkpoints.MAX_BYTES)
    with _open(name) as file:
        if file.peek().startswith(b"PK"):
            return _verify_bundle(name, file, keys, checkpoint_data)
        if file.peek().startswith(b"SQLite format"):
            raise Refusal(f"{name} is an SQLite store. {LAYOUTS}, or import it under Audit.")
        return output.of_chain(_verify_chain(name, receipts_in(file), keys, checkpoint_data))


def _verify_bundle(
    name: str, file: IO[bytes], keys: list[VerifyKey], checkpoint_data: bytes | None
) -> Verdict:
    from audit.protocol import bundle  # Imported late, since only bundles need zipfile.

    with _checkpoint_errors():
        kept = [] if checkpoint_data is None else checkpoints.read_all(checkpoint_data, keys)
    try:
        source = file if file.seekable() else io.BytesIO(file.read(bundle.MAX_BYTES))
        found = bundle.verify_bundle(source, keys, [head for each in kept for head in each.heads])
    except ValueError as error:
        raise Refusal(f"{name} cannot be used: {error}. Give the bundle as it was saved.") from None
    mentioned = {head.chain_id for each in kept for head in each.heads}
    if kept:
        for report in (each for name, each in found.chains.items() if name not in mentioned):
            report.warn("the given checkpoint does not mention this chain; the bundle's own does", 0)
    return output.of_bundle(found, own_checkpoint_only=not mentioned & {*found.chains})


def _verify_chain(
    name: str, lines: Iterator[bytes], keys: list[VerifyKey], checkpoint_data: bytes | None
) -> Report:
    """Verify a chain, and only then the checkpoint's signature: the chain may have rotated to its key."""
    with _checkpoint_errors():
        claimed = [] if checkpoint_data is None else checkpoints.read_unverified(checkpoint_data)
    opening = [*islice(lines, 1)]
    first = check_receipt(opening[0], []) if opening else None
    heads = [head for each in claimed for head in each.heads if first and head.chain_id == first.chain_id]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    report = verify(chain(opening, lines), keys, heads, processes=cores, max_faults=MAX_FAULTS)
    if report.length and not report.first:
        raise Refusal(f"{name} holds no receipt that can be read. {LAYOUTS}.")
    if checkpoint_data is not None:
        try:
            with _checkpoint_errors():
                checkpoints.read_all(checkpoint_data, [*keys, *report.successors])
            if not heads:
                _require_later(report, claimed)
        except Refusal as refusal:
            found = {fault for faults in report.faults.values() for fault in faults}
            if report.length and found <= {Fault.CUT, Fault.REWRITTEN}:  # The chain itself is not broken.
                raise
            report.warn(str(refusal), 0)
            report.checkpointed = 0
    return report


def _require_later(report: Report, claimed: list[Checkpoint]) -> None:
    """Refuse a checkpoint that leaves this chain out, unless the chain began after it was made."""
    if not report.first:
        return
    made = max(parse_time(each.timestamp) or math.inf for each in claimed)
    if (report.first.time or 0) <= made:
        raise Refusal(
            f'The checkpoint does not mention the chain "{report.first.chain_id[:200]}". '
            "Give one that does, as `keepword receipts checkpoint --shop SLUG` prints it."
        )
    report.warn("the chain began after the checkpoint, which therefore cannot show a cut tail", 0)


@contextmanager
def _checkpoint_errors() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise Refusal(f"The checkpoint cannot be used: {error}. Give the file as it was saved.") from None


def _read_keys(name: str) -> list[VerifyKey]:
    is_pem = name.lstrip().startswith("-----BEGIN")
    data = os.fsencode(name) if is_pem else _read_file(name, MAX_KEY_BYTES)
    try:
        return read_publics(data.decode(json.detect_encoding(data), "replace"))
    except ValueError as error:
        advice = "Give the public key, as `keepword receipts pubkey` prints it"
        raise Refusal(f"{'--key' if is_pem else name} is {error}. {advice}.") from None


def _read_file(name: str, limit: int) -> bytes:
    with _open(name) as file:
        if len(data := file.read(limit + 1)) > limit:
            raise Refusal(f"{name} is over {limit >> 20} MB. Check that it is the right file.")
        return data


@contextmanager
def _open(name: str) -> Iterator[io.BufferedReader]:
    try:
        with open(0, "rb", closefd=False) if name == "-" else Path(name).open("rb") as file:
            yield file
    except OSError as error:
        raise Refusal(f"{name} cannot be read ({error.strerror}). Check its name.") from None
