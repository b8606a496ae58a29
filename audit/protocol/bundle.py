"""Packs and verifies evidence bundles: ZIPs of chains, their contents and a checkpoint, which verify offline.

A receipt signs the manifest's hash, as for any content, and the manifest holds the hash of every other file.
"""

import io
import json
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from nacl.signing import VerifyKey

from audit.protocol import checkpoints, spans
from audit.protocol.canonical import sha256
from audit.protocol.checkpoints import Head
from audit.protocol.checks import SHAPE_ERRORS, check_receipt
from audit.protocol.keys import read_publics
from audit.protocol.verify import Report, is_signed, verify

MANIFEST, RECEIPT, CHECKPOINT, REPORT = "manifest.json", "receipt.json", "checkpoint.json", "report.html"
CONTENTS, KEYS, ROTATIONS = "contents.jsonl", "keys.pem", "rotations.jsonl"
TARGET = "evidence.export"  # In the manifest's receipt.
MAX_BYTES = 256 * 2**20  # Unpacked.
MAX_FILES = 1000
MAX_KEYS = 200
MAX_RECEIPTS = 100_000
# A wrong offset or an empty name in a ZIP comes out as any of the last four.
ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError, OverflowError, IndexError)


@dataclass(frozen=True)
class BundleReport:
    chains: dict[str, Report]
    faults: list[str]
    """A sentence for each fault that lies outside the receipts."""
    contents: int = 0
    withheld: int = 0
    erased: int = 0

    @property
    def valid(self) -> bool:
        return bool(self.chains) and not self.faults and all(each.valid for each in self.chains.values())


def path_of(chain_id: str) -> str:
    return f"chains/{chain_id}.jsonl"


def pack(files: Mapping[str, bytes]) -> bytes:
    with ZipFile(packed := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def unpack(source: IO[bytes]) -> dict[str, bytes]:
    """Read a ZIP into memory, never more of a file than its stated size. Raises ValueError for a bad one."""
    entries = sum(chunk.count(b"PK\x01\x02") for chunk in iter(lambda: source.read(2**20), b""))
    too_large = f"it holds over {MAX_FILES:,} files or {MAX_BYTES >> 20} MB"
    if entries > 2 * MAX_FILES:  # An estimate, since opening it makes an object of each file and folder.
        raise ValueError(too_large)
    try:
        with ZipFile(source) as archive:
            members = [each for each in archive.infolist() if not each.is_dir() or each.file_size]
            if len(members) > MAX_FILES or sum(each.file_size for each in members) > MAX_BYTES:
                fault = too_large
            elif any(each.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for each in members):
                fault = "it was packed anew with another method"  # Other methods can unpack without bound.
            elif len({each.filename for each in members}) < len(members):
                fault = "it holds two files of one name"
            else:
                return {each.filename: archive.open(each).read(each.file_size + 1) for each in members}
    except ZIP_ERRORS:
        fault = "it is a damaged or encrypted ZIP"
    raise ValueError(fault)


def verify_bundle(
    source: IO[bytes], keys: Sequence[VerifyKey], heads_kept: Iterable[Head] = ()
) -> BundleReport:
    """Verify a bundle, also against heads that were kept elsewhere. Raises ValueError if it is not one."""
    files = unpack(source)
    if not {MANIFEST, RECEIPT, CHECKPOINT} & {*files}:
        raise ValueError(f"it is not an evidence bundle, which has a {MANIFEST} at its top")
    keys = _with_successors(keys, _lines(files, ROTATIONS, MAX_KEYS))
    if not (manifest := _verified_manifest(files, keys)):
        return BundleReport({}, [f"{MANIFEST} or {RECEIPT} is missing, altered or signed with another key."])
    faults = [*_differences(manifest["files"], files)]
    if sha256(files.get(KEYS, b"")) == manifest["files"][KEYS]:  # A newer key thus vouches for older.
        keys = [*keys, *read_publics(files[KEYS].decode())]
    heads = [*heads_kept]
    try:
        heads += checkpoints.read_all(files.get(CHECKPOINT, b""), keys)[0].heads
    except ValueError as error:
        faults.append(f"{CHECKPOINT} cannot be used: {error}.")
    contents, chains = _ContentCheck({*map(sha256, _lines(files, CONTENTS, 2 * MAX_RECEIPTS))}), {}
    for name, withheld in manifest["withheld"].items():
        lines = _lines(files, path_of(name), MAX_RECEIPTS)
        if not (expected := [head for head in heads if head.chain_id == name]):
            faults.append(f"No checkpoint says where {name} ends.")
        chains[name] = verify(lines, keys, expected)
        intact = [json.loads(line) for at, line in enumerate(lines) if at not in chains[name].faults]
        faults += contents.account_for(name, intact, spans.Spans(withheld))
    if unsigned := len(contents.given - contents.signed):
        faults.append(f"No receipt vouches for {unsigned:,} of the lines in {CONTENTS}.")
    return BundleReport(chains, faults, len(contents.given), len(contents.withheld), len(contents.erased))


class _ContentCheck:
    """Checks that all content named by receipts is given, withheld by the manifest, or declared erased."""

    def __init__(self, given: set[str]) -> None:
        self.given = given
        self.signed: set[str] = set()
        self.withheld: set[str] = set()
        self.erased: set[str] = set()

    def account_for(self, name: str, receipts: list[Any], withheld: spans.Spans) -> Iterator[str]:
        erased = spans.erased_by(receipts)
        for subject in (receipt["credentialSubject"] for receipt in receipts):
            sequence = subject["chain"]["sequence"]
            hashes = {subject["action"].get("parameters_hash"), subject["outcome"].get("response_hash")}
            self.signed |= hashes
            absent = hashes - self.given - {None}
            if sequence in erased:
                self.erased |= absent
            elif sequence in withheld:
                self.withheld |= absent
            elif absent:
                yield f"The content of receipt {sequence:,} of {name} is missing or altered."


def _lines(files: Mapping[str, bytes], name: str, limit: int) -> list[bytes]:
    if (data := files.get(name, b"")).count(b"\n") > limit:
        raise ValueError(f"{name} has over {limit:,} lines")
    return [*filter(None, data.split(b"\n"))]


def _with_successors(keys: Sequence[VerifyKey], rotations: list[bytes]) -> list[VerifyKey]:
    """Add the keys that these ones rotated to, so that a key handed out before a rotation still works."""
    known = [*keys]
    for line in rotations:
        if (checked := check_receipt(line, known)) and checked.successor and not checked.faults:
            known.append(checked.successor)
    return known


def _verified_manifest(files: Mapping[str, bytes], keys: Sequence[VerifyKey]) -> Any:
    """Return the manifest if its receipt is signed and holds its hash, or else None."""
    with suppress(*SHAPE_ERRORS):
        if is_signed(files[RECEIPT], keys):
            action = json.loads(files[RECEIPT])["credentialSubject"]["action"]
            if (action["target"]["system"], action["parameters_hash"]) == (TARGET, sha256(files[MANIFEST])):
                return json.loads(files[MANIFEST])["value"]
    return None


def _differences(listed: Mapping[str, str], files: Mapping[str, bytes]) -> Iterator[str]:
    """Yield a sentence for each file that differs from what the manifest lists."""
    for name in sorted({*listed, *files} - {MANIFEST, RECEIPT}):
        if name not in listed:
            yield f"{json.dumps(name[:200])} was added."
        elif name not in files:
            yield f"{name} is missing."
        elif sha256(files[name]) != listed[name]:
            yield f"{name} was altered."
