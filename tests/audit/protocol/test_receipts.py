"""Our receipts beside the reference SDK's, and what tampering does to a chain."""

import json
from datetime import UTC, datetime

import obsigna
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nacl.signing import SigningKey

from audit.protocol import keys
from audit.protocol.checks import Fault
from audit.protocol.receipts import ChainPosition, Risk, Statement, Status, issue
from audit.protocol.verify import verify
from tests.paths import SHARED_DATA

SHARED = SHARED_DATA / "receipts"
KEY = SigningKey(bytes(range(32)))
LENGTH = 6
seeded = settings(derandomize=True, max_examples=150, deadline=None)


def chain(length=LENGTH, name="chain_a", subject="order:1", key=KEY):
    lines, previous = [], None
    for sequence in range(1, length + 1):
        statement = Statement(
            principal="did:keepword:customer:1",
            action="data.api.write",
            risk=Risk.MEDIUM,
            status=Status.SUCCESS,
            target="create_order",
            subjects=(subject,),
            runtime={"turn": "1"},
        )
        signed = issue(
            statement, ChainPosition(name, "did:keepword:a", sequence, previous), key, datetime.now(UTC)
        )
        lines.append(signed.line)
        previous = signed.hash
    return lines


@seeded
@given(st.text(min_size=1))
def test_the_reference_sdk_accepts_our_chains_whatever_they_name(subject):
    lines = chain(2, subject=subject)

    theirs = [obsigna.AgentReceipt.model_validate_json(line) for line in lines]

    assert obsigna.verify_chain(theirs, keys.public_pem(KEY.verify_key)).valid
    assert verify(lines, [KEY.verify_key]).valid


@pytest.mark.skipif(not SHARED.exists(), reason="the shared vectors are not beside this checkout")
def test_we_accept_the_reference_sdks_chain():
    key = keys.read_public((SHARED / "obsigna-chain.pub").read_text())

    report = verify((SHARED / "obsigna-chain.jsonl").read_bytes().splitlines(), [key])

    assert (report.valid, report.length, report.broken_at) == (True, 12, -1)


@seeded
@given(st.integers(0, LENGTH - 1), st.data())
def test_changing_any_signed_byte_breaks_the_chain_at_that_receipt(position, data):
    lines = chain()
    line = bytearray(lines[position])
    unsigned = range(line.index(b'"proof":'), line.index(b'"type":["Verifiable'))
    offset = data.draw(st.sampled_from([each for each in range(len(line)) if each not in unsigned]))
    line[offset] ^= data.draw(st.integers(1, 255))
    lines[position] = bytes(line)

    assert verify(lines, [KEY.verify_key]).broken_at == position


@pytest.mark.parametrize("position", range(LENGTH - 1))
def test_dropping_swapping_or_inserting_a_receipt_is_pointed_at(position):
    lines = chain()
    before, (first, second, *rest) = lines[:position], lines[position:]
    stranger = chain(name="chain_b")[position + 1]

    for tampered in ([second, *rest], [second, first, *rest], [stranger, first, second, *rest]):
        assert verify(before + tampered, [KEY.verify_key]).broken_at == position


def test_a_field_added_after_signing_and_a_repeated_name_are_caught():
    (line,) = chain(1)
    added = json.dumps({**json.loads(line), "note": "approved"}).encode()
    repeated = b'{"version":"0.1.0",' + line[1:]

    assert verify([added], [KEY.verify_key]).faults == {0: [Fault.SIGNATURE]}
    assert verify([repeated], [KEY.verify_key]).faults == {0: [Fault.DUPLICATE]}


def test_an_empty_chain_and_another_keys_chain_are_not_valid():
    assert not verify([], [KEY.verify_key]).valid
    assert not verify(chain(key=SigningKey.generate()), [KEY.verify_key]).valid


@seeded
@given(
    st.binary() | st.recursive(st.none() | st.text(), st.lists).map(lambda each: json.dumps(each).encode())
)
def test_anything_else_is_unreadable(line):
    assert verify([line], [KEY.verify_key]).faults == {0: [Fault.UNREADABLE]}


def test_keys_round_trip_with_the_reference_sdks():
    pair = obsigna.generate_key_pair()

    key = keys.read_private(pair.private_key)

    assert (keys.private_pem(key), keys.public_pem(key.verify_key)) == (pair.private_key, pair.public_key)
    with pytest.raises(ValueError, match="not an Ed25519 public key"):
        keys.read_public(pair.private_key)
