"""What the verifier finds in a chain, and what it only warns of."""

import json

import msgspec
import pytest
import rfc8785
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.protocol import batches, schema
from audit.protocol.canonical import canonical, sha256
from audit.protocol.checks import Fault
from audit.protocol.files import receipts_in
from audit.protocol.keys import read_publics
from audit.protocol.parsing import parse, parse_any, parse_regular
from audit.protocol.receipts import key_rotation
from audit.protocol.verify import verify
from tests.audit.receipt_files import KEY, NEXT_KEY, ROTATION, lines_of, put, signed
from tests.paths import SHARED_DATA

SHARED = SHARED_DATA / "receipts"
KEYS = [KEY.verify_key]
STATUS, CALL = "credentialSubject.outcome.status", "credentialSubject.correlation_id"
shared = pytest.mark.skipif(not SHARED.exists(), reason="the shared vectors are not beside this checkout")
seeded = settings(derandomize=True, max_examples=60, deadline=None)
values = st.recursive(
    st.none() | st.booleans() | st.integers(1 - 2**53, 2**53 - 1) | st.text() | st.floats(-1e30, 1e30),
    lambda inner: st.lists(inner) | st.dictionaries(st.text() | st.sampled_from("ab\ue000🎉"), inner),
    max_leaves=6,
)


def check(receipts):
    return verify(lines_of(receipts), KEYS)


@seeded
@given(values)
def test_canonical_json_is_that_of_rfc_8785(value):
    assert canonical(value) == rfc8785.dumps(value)


@pytest.mark.parametrize("value", [float("nan"), 2**53 + 1, "\ud800", {"\ud800": 1}, {1: 2}, b"x"])
def test_what_json_cannot_carry_has_no_canonical_form(value):
    with pytest.raises(ValueError, match=r"."):
        canonical([value])


def test_each_part_of_the_schema_lists_its_fields_in_canonical_order():
    assert schema.Receipt in schema.Part.__subclasses__()
    for part in schema.Part.__subclasses__():
        names = [each.encode_name for each in msgspec.structs.fields(part)]
        assert names == sorted(names)


@seeded
@given(st.text(), values, st.booleans())
def test_the_quick_way_of_parsing_agrees_with_the_general_one(name, value, escaped):
    (receipt,) = signed(1)
    receipt["issuer"] |= {"name": name, "runtime": {name: value}}
    line = json.dumps(receipt, ensure_ascii=escaped).encode()

    quick, general = parse(line), parse_any(line)

    assert (quick.message, quick.warnings, quick.has_duplicates) == (general.message, general.warnings, False)
    assert parse_regular(line) or not (name.isascii() and isinstance(value, str))


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({2: {"issuer.id": "did:agent:other"}}, Fault.OTHER_CHAIN),
        ({2: {"credentialSubject.chain.chain_id": "other"}}, Fault.OTHER_CHAIN),
        ({0: {"id": "urn:receipt:1"}, 2: {"id": "urn:receipt:1"}}, Fault.REPEATED),
        ({1: {"credentialSubject.chain.terminal": True}}, Fault.ENDED),
        ({2: {"credentialSubject.chain.sequence": 4}}, Fault.SEQUENCE),
        ({2: {"credentialSubject.chain.sequence": "3"}}, Fault.UNREADABLE),
    ],
)
def test_a_fault_that_was_properly_signed_still_breaks_the_chain(changes, fault):
    report = check(signed(changes=changes))

    assert (report.broken_at, report.faults[2]) == (2, [fault])


def test_a_missing_beginning_is_named():
    assert check(signed()[2:]).faults == {0: [Fault.LINK, Fault.BEGINNING]}
    assert check(signed(1, {0: {"credentialSubject.chain.sequence": 2}})).faults == {0: [Fault.BEGINNING]}


@pytest.mark.parametrize(
    ("path", "value"), [("note", None), ("credentialSubject.action.note", None), ("proof.note", "approved")]
)
def test_an_unknown_field_where_no_signature_reaches_is_a_fault(path, value):
    receipts = signed()
    put(receipts[2], path, value)

    assert check(receipts).faults == {2: [Fault.UNSIGNED]}


def test_the_ways_in_which_the_reference_sdk_writes_nulls_are_accepted():
    receipts = signed()
    del receipts[0]["credentialSubject"]["chain"]["previous_receipt_hash"]
    put(receipts[2], "credentialSubject.outcome.error", None)

    report = check(receipts)

    assert report.valid
    assert [*report.warnings] == ["null fields, which the signature does not cover"]


@pytest.mark.parametrize("name", [b'"status"', b'"st\\u0061tus"'])
@pytest.mark.parametrize("quote", [b'\\"', b"\\u0022"])
def test_a_repeated_name_is_caught_however_it_is_disguised(name, quote):
    (line,) = lines_of(signed(1, {0: {"issuer.name": '""""'}}))
    line = line.replace(b'\\"', quote)

    assert verify([line], KEYS).valid
    repeated = line.replace(b'"status"', name + b': "failure", "status"')
    assert verify([repeated], KEYS).faults == {0: [Fault.DUPLICATE]}


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"version": "9.0.0"}, "unknown version 9.0.0"),
        ({"version": "0.1.0"}, "@context is not"),
        ({"credentialSubject.action.risk_level": "low"}, "risk is lower"),
        ({"issuanceDate": "2026-03-03T11:00:00+02:00"}, "issued earlier"),
        ({"note": 1.5}, "unknown field `note`"),
        ({"id": "r1"}, "$.id"),
        ({"credentialSubject.action.idempotency_key": "k"}, "repeated idempotency key"),
    ],
)
def test_what_is_odd_but_signed_only_warns(change, warning):
    report = check(signed(changes={0: {"credentialSubject.action.idempotency_key": "k"}, 2: change}))

    ((text, occurrence),) = report.warnings.items()
    assert report.valid
    assert warning in text
    assert occurrence.position == 2


def test_pending_receipts_that_nothing_answers_are_reported():
    asked = {0: {STATUS: "pending", CALL: "a"}, 1: {STATUS: "pending", CALL: "b"}, 2: {STATUS: "pending"}}

    report = check(signed(changes=asked | {3: {CALL: "a"}}))

    assert (report.valid, report.pending) == (True, [1, 2])


def test_only_the_successor_signs_after_a_rotation():
    both = [NEXT_KEY.verify_key, KEY.verify_key]

    assert check(signed(changes={1: ROTATION}, keys={2: NEXT_KEY})).valid
    assert verify(lines_of(signed(changes={1: ROTATION})), both).broken_at == 2
    assert verify(lines_of(signed(keys={2: NEXT_KEY})), both).broken_at == 2


@pytest.mark.parametrize("name", [*key_rotation(*KEYS, *KEYS)])
def test_a_rotation_has_to_be_right_in_every_field(name):
    wrong = {path: {**rotation, name: "other"} for path, rotation in ROTATION.items()}

    assert check(signed(changes={1: wrong}, keys={2: NEXT_KEY})).faults[1] == [Fault.ROTATION]


LONG, OTHER = (lines_of(signed(14, {6: ROTATION}, {7: NEXT_KEY}, name)) for name in ("chain_a", "chain_b"))


@settings(seeded, max_examples=60)
@given(
    st.sampled_from(["change", "drop", "swap", "insert"]), st.integers(0, 12), st.integers(1, 4), st.data()
)
def test_any_tampering_is_pointed_at_wherever_the_batches_divide(how, position, size, data):
    lines = [*LONG]
    if how == "change":
        line = bytearray(lines[position])
        line[data.draw(st.integers(0, line.index(b', "proof"')))] ^= data.draw(st.sampled_from([1, 16, 128]))
        lines[position] = bytes(line)
    elif how == "drop":
        del lines[position]
    elif how == "swap":
        other = data.draw(st.integers(position + 1, 13))
        lines[position], lines[other] = lines[other], lines[position]
    else:
        strangers = [each for each in LONG + OTHER[1:] if each != lines[position]]
        lines.insert(position, data.draw(st.sampled_from(strangers)))

    alone = verify(lines, KEYS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "BATCH_BYTES", size * 700)
        divided = verify(lines, KEYS, processes=data.draw(st.sampled_from([1, 1, 1, 2])))

    assert alone.broken_at == position
    assert divided == alone


def vectors(name):
    return json.loads((SHARED / "cross-sdk" / f"{name}_vectors.json").read_text())


@shared
def test_the_canonicalisation_vectors_pass():
    found = vectors("canonicalization")
    hashes = {each["name"]: each.get("expectedHash") for each in found["receipt_hash_vectors"]}

    assert found["canonicalization_vectors"]
    assert any("receipt" in each for each in found["receipt_hash_vectors"])
    for each in found["canonicalization_vectors"]:
        assert canonical(each["input"]).decode() == each["canonical"]
    for each in (each for each in found["receipt_hash_vectors"] if "receipt" in each):
        expected = hashes.get(each["expectedHash"].removeprefix("SAME_AS_"), each["expectedHash"])
        assert sha256(parse(json.dumps(each["receipt"]).encode()).message) == expected


@shared
@pytest.mark.parametrize("name", ["go", "py", "ts", "v020", "v030", "v040", "v050"])
def test_the_signed_vectors_of_every_version_and_sdk_pass(name):
    found = vectors(name)
    cases = [each for each in found.values() if {"receipt", "receipts", "signed"} & {*each}]

    assert cases
    for case in cases:
        receipts = case.get("receipts") or [case.get("receipt") or case["signed"]]
        report = verify(lines_of(receipts), read_publics(found["keys"]["publicKey"]))
        assert report.valid
        if "expectedReceiptHash" in case:
            assert report.first.hash == case["expectedReceiptHash"]
        assert len(report.warnings) == case.get("expectedWarningCount", len(report.warnings))


@shared
def test_the_reference_sdks_rotations_are_followed():
    keys = read_publics((SHARED / "obsigna-rotated.pub").read_text())
    # The vector is signed with the second test key of RFC 8032.
    test_key = type(keys[0])(
        bytes.fromhex("3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c")
    )

    for path, key in (
        ("obsigna-rotated.jsonl", keys[0]),
        ("spec/test-vectors/rotation-event.json", test_key),
    ):
        report = verify(receipts_in((SHARED / path).read_bytes()), [key])
        assert (report.valid, len(report.successors)) == (True, 1)
