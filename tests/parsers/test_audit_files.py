"""Whatever an auditor is handed gets a verdict or a refusal, and damage never changes what is believed."""

import io
import json
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from audit.imports import parsing
from audit.protocol import bundle, checkpoints, command, files, keys, output
from audit.protocol.verify import verify
from audit.views.imports import describe
from console.errors import Refusal
from tests.audit.receipt_files import KEY, lines_of, signed
from tests.parsers.damage import altered, fewer_examples, spliced

RECEIPTS = signed(3)
LINES, PEM = lines_of(RECEIPTS), keys.public_pem(KEY.verify_key)
ARRAY = b"[" + b",\n".join(LINES) + b"]"
LAYOUTS = [b"\n".join(LINES), ARRAY, b'{"verifiableCredential": %s}' % ARRAY, ARRAY.decode().encode("utf-16")]
HEADS = (checkpoints.Head("chain_a", 3, "sha256:a"), checkpoints.Head("chain_b", 1, "sha256:b"))
CHECKPOINT = checkpoints.write(HEADS[0], KEY, datetime(2026, 3, 3, tzinfo=UTC), HEADS[1:]).encode()
FILES = {"manifest.json": b"{}", "chains/a.jsonl": b"abc" * 50}
damaged_checkpoints = spliced(CHECKPOINT) | altered(json.loads(CHECKPOINT))


def store():
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("PRAGMA page_size = 512; CREATE TABLE receipts (receipt_json TEXT)")
        database.executemany("INSERT INTO receipts VALUES (?)", [(line.decode(),) for line in LINES])
        database.commit()
        return database.serialize()


@given(spliced(*LAYOUTS) | altered(RECEIPTS))
def test_a_damaged_file_verifies_only_if_its_receipts_say_what_was_signed(data):
    lines = [*files.receipts_in(data)]
    report = verify(lines, [KEY.verify_key])

    assert output.as_text(output.of_chain(report))
    if report.valid:
        said = [json.loads(line)["credentialSubject"]["action"]["id"] for line in lines]
        assert said == [each["credentialSubject"]["action"]["id"] for each in RECEIPTS[: len(lines)]]


def test_nothing_hides_among_the_spaces_of_a_line_that_is_too_long(monkeypatch):
    monkeypatch.setattr(files, "MAX_RECEIPT_BYTES", files.CHUNK)
    spaces = b" " * 3 * files.CHUNK

    lines = files.receipts_in(b"%s\n%s%s{}%s\n" % (*LINES[:2], spaces, spaces))

    assert [*verify(lines, [KEY.verify_key]).faults] == [1]


@given(spliced(*LAYOUTS, store()) | altered(RECEIPTS))
def test_a_damaged_import_is_refused_or_can_be_stored_and_told(data):
    with suppress(Refusal):
        for name, lines in parsing.chains_in(data).items():
            assert name.isprintable()
            assert all(describe(line).sentence.encode() for line in lines)


@given(damaged_checkpoints)
def test_a_damaged_checkpoint_vouches_for_no_other_head(data):
    try:
        found = checkpoints.read_all(data, [KEY.verify_key])
    except ValueError as error:
        found, cause = [], str(error)
        assert cause.startswith("it ")
    assert all({*each.heads} <= {*HEADS} for each in found)


@fewer_examples(0.5)
@given(damaged_checkpoints, st.just(PEM.encode()) | spliced(PEM.encode()))
def test_the_command_finds_no_chain_whole_that_ends_elsewhere_than_its_checkpoint(tmp_path, checkpoint, key):
    for name, data in {"chain": ARRAY, "key": key, "checkpoint": checkpoint}.items():
        (tmp_path / name).write_bytes(data)
    try:
        command.run(*(str(tmp_path / name) for name in ("chain", "key", "checkpoint")), as_json=False)
    except SystemExit as end:
        code = end.code
    assert code in (command.BROKEN, command.UNREADABLE)


@fewer_examples(1)
@given(spliced(bundle.pack(FILES)), st.booleans())
def test_a_damaged_bundle_unpacks_to_no_other_contents(tmp_path, data, is_on_disk):
    (tmp_path / "bundle").write_bytes(data)
    try:
        with (tmp_path / "bundle").open("rb") as file:
            found = bundle.unpack(file if is_on_disk else io.BytesIO(data))
    except ValueError as error:
        found, cause = {}, str(error)
        assert cause.startswith("it ")
    assert {*found.values()} <= {b"", *FILES.values()}
