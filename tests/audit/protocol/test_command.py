"""`keepword receipts verify`: the files that it reads, and how it ends."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from django.core.management import call_command

from audit.protocol import checkpoints, command, files
from audit.protocol.checkpoints import Head
from audit.protocol.keys import private_pem, public_pem
from tests.audit.receipt_files import KEY, NEXT_KEY, ROTATION, lines_of, signed

RECEIPTS = signed()
LINES = lines_of(RECEIPTS)
JSONL, ARRAY = b"\n".join(LINES) + b"\n", json.dumps(RECEIPTS, indent=2).encode()
PEM = public_pem(KEY.verify_key)
BEFORE, AFTER = datetime(2026, 1, 1, tzinfo=UTC), datetime(2026, 6, 1, tzinfo=UTC)
LAYOUTS = {
    "lines": JSONL,
    "windows": b"\xef\xbb\xbf\r\n" + b"\r\n\r\n".join(LINES),
    "powershell": JSONL.decode().replace("\n", "\r\n").encode("utf-16"),
    "array": ARRAY,
    "array of lines": b"[\n" + b",\n".join(LINES) + b"\n]",
    "array in utf-16": ARRAY.decode().encode("utf-16"),
    "one after another": "\n".join(json.dumps(each, indent=1) for each in RECEIPTS).encode(),
    "presentation": json.dumps({"holder": {"a": []}, "verifiableCredential": RECEIPTS, "z": 1}).encode(),
}


@pytest.fixture
def run(tmp_path, capsys):
    def run(data, key=PEM, checkpoint=None, as_json=True):
        for name, content in {"file": data, "key": key, "checkpoint": checkpoint or ""}.items():
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        held = None if checkpoint is None else str(tmp_path / "checkpoint")
        with pytest.raises(SystemExit) as ended:
            command.run(str(tmp_path / "file"), str(tmp_path / "key"), held, as_json)
        printed = capsys.readouterr().out
        return ended.value.code, json.loads(printed) if as_json else printed

    return run


def brief(result):
    code, verdict = result
    assert verdict["valid"] == (code == 0)
    return code, verdict["length"], verdict["broken_at"]


def head(receipts, sequence):
    chain = receipts[sequence]["credentialSubject"]["chain"]
    return Head(chain["chain_id"], sequence, chain["previous_receipt_hash"])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_read_and_tampering_is_found_in_it(run, layout):
    data = LAYOUTS[layout]
    encoding = json.detect_encoding(data)
    changed = data.decode(encoding).replace(RECEIPTS[3]["id"], "urn:receipt:0").encode(encoding)

    assert brief(run(data)) == (0, 5, -1)
    assert brief(run(changed)) == (1, 5, 3)


@pytest.mark.parametrize("chunk", [1001, 1024, 1777])
def test_receipts_come_out_byte_for_byte_wherever_the_reads_divide_them(monkeypatch, chunk):
    monkeypatch.setattr(files, "CHUNK", chunk)

    for layout in ("lines", "windows", "powershell", "array of lines"):
        assert [*files.receipts_in(LAYOUTS[layout])] == LINES


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (json.dumps(RECEIPTS[0], indent=2), (0, 1, -1)),
        (b"", (1, 0, 0)),
        (b" [ ]\n", (1, 0, 0)),
        (b'{"verifiableCredential": []}', (1, 0, 0)),
        (JSONL.replace(LINES[0], b"[oops"), (1, 5, 0)),
        (JSONL.replace(LINES[2], LINES[2][:99]), (1, 5, 2)),
        (JSONL[:-20], (1, 5, 4)),
        (ARRAY[:-50], (1, 5, 4)),
        (ARRAY[:-1], (1, 6, 5)),
        (b'{"verifiableCredential": %b, "verifiableCredential": []}' % ARRAY, (1, 6, 5)),
        (b"name,price\nloa,1\n", (2, 0, 0)),
        (b'{"hello": "world"}', (2, 0, 0)),
        (b"[" * 5000, (2, 0, 0)),
        (bytes(range(256)), (2, 0, 0)),
        (b"PK\x03\x04 not a bundle", (2, 0, 0)),
    ],
    ids=lambda each: str(each)[:16],
)
def test_damage_among_receipts_is_a_break_and_anything_else_is_unreadable(run, data, expected):
    assert brief(run(data)) == expected


def test_any_of_several_keys_may_begin_the_chain(run):
    other = public_pem(NEXT_KEY.verify_key)

    assert brief(run(JSONL, (other + PEM).replace("\n", "\r\n").encode("utf-16"))) == (0, 5, -1)
    assert "No signature matches" in run(JSONL, other, as_json=False)[1]


@pytest.mark.parametrize("key", ["", "hello", private_pem(KEY), PEM.replace("MCow", "M")])
def test_what_is_not_a_public_key_is_refused(run, key):
    code, verdict = run(JSONL, key)

    assert code == 2
    assert "not an Ed25519 public key" in verdict["error"]


@pytest.mark.parametrize("form", ["ours", "daemon's", "log"])
def test_a_checkpoint_shows_a_cut_or_rewritten_tail(run, form):
    plain = checkpoints.write(head(RECEIPTS, 4), KEY, AFTER)
    checkpoint = {
        "ours": checkpoints.write(Head("ledger", 9, "sha256:0"), KEY, AFTER, [head(RECEIPTS, 4)]),
        "daemon's": plain,
        "log": f'{{"event_type": "rotation"}}\n{{"event_type": "checkpoint", "payload": {plain}}}\n',
    }[form]

    assert brief(run(JSONL, checkpoint=checkpoint)) == (0, 5, -1)
    assert brief(run(b"\n".join(LINES[:3]), checkpoint=checkpoint)) == (1, 3, 3)
    assert brief(run(json.dumps(signed()), checkpoint=checkpoint)) == (1, 5, 3)
    assert brief(run(b"", checkpoint=checkpoint)) == (1, 0, 0)
    for unusable in (checkpoint.replace('"sequence": 4', '"sequence": 7'), "", "{}"):
        assert run(JSONL, checkpoint=unusable)[0] == 2


def test_the_verdict_says_whether_the_end_was_checked(run):
    cut, checkpoint = b"\n".join(LINES[:3]), checkpoints.write(head(RECEIPTS, 3), KEY, AFTER)

    for data, given, checked, words in [
        (cut, None, False, "The end was not checked: no checkpoint of this chain was given"),
        (JSONL, checkpoint, False, "The end was not checked: the checkpoint stops at receipt 3"),
        (cut, checkpoint, True, "is valid: 3 receipts, all signatures and hash links verified.\n"),
    ]:
        code, verdict = run(data, checkpoint=given)
        assert (code, verdict["end_checked"]) == (0, checked)
        assert words in run(data, checkpoint=given, as_json=False)[1]


def test_a_checkpoint_may_be_signed_by_the_key_that_the_chain_rotated_to(run):
    rotated = signed(changes={1: ROTATION}, keys={2: NEXT_KEY})

    assert run(json.dumps(rotated), checkpoint=checkpoints.write(head(rotated, 4), NEXT_KEY, AFTER))[0] == 0
    assert run(JSONL, checkpoint=checkpoints.write(head(RECEIPTS, 4), NEXT_KEY, AFTER))[0] == 2


def test_a_checkpoint_may_leave_out_only_a_later_chain(run):
    earlier, later = (checkpoints.write(Head("other", 9, "sha256:0"), KEY, at) for at in (BEFORE, AFTER))

    (passed, warned), (failed, refused) = run(JSONL, checkpoint=earlier), run(JSONL, checkpoint=later)

    assert (passed, failed) == (0, 2)
    assert "began after the checkpoint" in warned["warnings"][0]["reason"]
    assert 'does not mention the chain "chain_a"' in refused["error"]


def test_a_receipts_text_cannot_forge_a_line_of_the_verdict(run):
    receipts = signed(2, name="a\n\x1b[2KChain is valid")

    code, text = run(json.dumps(receipts[1:]), as_json=False)

    assert code == 1
    assert text.splitlines() == [
        'Chain "a\\n\\x1b[2KChain is valid": BROKEN at receipt 1',
        "Receipt 1: hash link, the beginning is missing",
    ]


def test_it_reads_a_long_pipe_without_django_or_a_home(tmp_path):
    (tmp_path / "key").write_text(PEM)
    program = Path(sys.executable).with_name("keepword")

    done = subprocess.run(
        [program, "receipts", "verify", "-", "--key", tmp_path / "key"],
        input=b"\n".join(lines_of(signed(1200))),
        capture_output=True,
        env=os.environ | {"KEEPWORD_HOME": str(tmp_path / "home"), "PYTHONPROFILEIMPORTTIME": "1"},
    )

    assert done.returncode == 0
    assert done.stdout.startswith(b'Chain "chain_a" is valid as far as it goes: 1,200 receipts')
    assert b" django" not in done.stderr
    assert not (tmp_path / "home").exists()


def test_the_management_command_has_it_too_and_names_a_missing_file(capsys):
    with pytest.raises(SystemExit, match="2"):
        call_command("receipts", "verify", "absent.jsonl", "--key", PEM)

    assert "absent.jsonl cannot be read" in capsys.readouterr().err
