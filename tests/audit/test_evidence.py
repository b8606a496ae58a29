"""Evidence bundles, and what their verification catches."""

import io
from zipfile import ZIP_BZIP2, ZipFile

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st
from nacl.signing import SigningKey

from audit import evidence, ledger
from audit.models import Receipt
from audit.protocol import bundle, spans
from audit.protocol.checks import Fault
from audit.protocol.keys import public_pem
from audit.signer import keyring, local
from console.changes import SYSTEM
from tests.audit.chains import append, cut, statement, write_chain


@pytest.fixture
def files(chain):
    return bundle.unpack(io.BytesIO(evidence.bundle_chain(SYSTEM, chain).data))


def check(files, keys=None):
    return bundle.verify_bundle(io.BytesIO(bundle.pack(files)), keys or ledger.public_keys())


def test_an_auditor_downloads_a_bundle_that_the_command_accepts(chain, shop, signed_in, tmp_path):
    client, other = signed_in("auditor"), write_chain(shop, 1)
    for name, part in (("chain-evidence", chain.name), ("order-evidence", 1042)):
        (tmp_path / "b.zip").write_bytes(client.post(reverse(name, args=[shop.slug, part])).content)
        (tmp_path / "key.pem").write_text(public_pem(ledger.public_keys()[0]))

        with pytest.raises(SystemExit, match=r"^0$"):
            call_command("receipts", "verify", tmp_path / "b.zip", "--key", tmp_path / "key.pem")

        files = bundle.unpack(io.BytesIO((tmp_path / "b.zip").read_bytes()))
        assert b"Placed order:1042." in files[bundle.REPORT]
        assert other.name.encode() not in b"".join(files.values())
    assert Receipt.objects.filter(target=bundle.TARGET).count() == 2


def test_any_change_to_a_bundle_is_caught(chain, files):
    path = bundle.path_of(chain.name)
    assert check(files).valid
    for name, data in files.items():
        assert not check({each: files[each] for each in files if each != name}).valid, name
        assert not check(files | {name: data.replace(b"e", b"f", 1) + b"x"}).valid, name
    assert check(files | {"chains/more.jsonl": files[path]}).faults == ['"chains/more.jsonl" was added.']
    assert "another key" in check(files, [SigningKey.generate().verify_key]).faults[0]

    changed = check(files | {bundle.CONTENTS: files[bundle.CONTENTS].replace(b"1042", b"1999")})
    assert f"The content of receipt 2 of {chain.name} is missing or altered." in changed.faults
    shorter = check(files | {path: b"".join(files[path].splitlines(keepends=True)[:2])})
    assert shorter.chains[chain.name].faults == {2: [Fault.CUT]}


def test_a_chain_that_was_cut_or_blanked_before_is_bundled_as_broken(chain):
    evidence.bundle_chain(SYSTEM, chain)
    cut(chain, 2)
    chain.contents.update(data=b"")

    files = bundle.unpack(io.BytesIO(evidence.bundle_chain(SYSTEM, chain).data))

    found = check(files)
    assert found.chains[chain.name].faults == {2: [Fault.CUT]}
    assert "receipt 1 of" in found.faults[0]
    assert b'Completeness <span class="badge bad">Broken' in files[bundle.REPORT]
    assert b"Untrusted" in files[bundle.REPORT]


def test_the_key_from_before_or_after_a_rotation_is_enough(chain):
    evidence.bundle_chain(SYSTEM, chain)
    try:
        local.rotate_key()
        append(chain, "later")
        files = bundle.unpack(io.BytesIO(evidence.bundle_chain(SYSTEM, chain).data))
        assert [check(files, [key]).valid for key in ledger.public_keys()] == [True, True]
    finally:
        keyring._path(2).unlink()
        keyring._load.cache_clear()


def test_words_in_the_report_stay_text(chain):
    ledger.append(chain.pk, "html", statement(), None, {"summary": "<script>x</script>"})
    report = bundle.unpack(io.BytesIO(evidence.bundle_chain(SYSTEM, chain).data))[bundle.REPORT]
    assert b"&lt;script&gt;x" in report
    assert b"<script" not in report
    assert b"/static/" not in report


def test_what_would_unpack_without_bound_is_refused(monkeypatch):
    monkeypatch.setattr(bundle, "MAX_BYTES", 2**20)
    with ZipFile(squeezed := io.BytesIO(), "w", ZIP_BZIP2) as archive:
        archive.writestr(bundle.MANIFEST, "{}")
    large = bundle.pack({bundle.MANIFEST: bytes(2**21)})
    understated = large.replace((2**21).to_bytes(4, "little"), (9).to_bytes(4, "little"))
    unusable = {
        large: "over 1,000 files or 1 MB",
        understated: "damaged",
        squeezed.getvalue(): "another method",
        bundle.pack({"notes.txt": b""}): "not an evidence bundle",
    }
    for data, reason in unusable.items():
        with pytest.raises(ValueError, match=reason):
            bundle.verify_bundle(io.BytesIO(data), [])


def test_the_command_writes_a_bundle_or_says_why_not(chain, shop, tmp_path):
    call_command("receipts", "bundle", "--shop", shop.slug, "--order", "1041", "--output", tmp_path / "b.zip")
    assert bundle.verify_bundle(io.BytesIO((tmp_path / "b.zip").read_bytes()), ledger.public_keys()).valid
    with pytest.raises(CommandError, match="concerns order 7"):
        call_command("receipts", "bundle", "--shop", shop.slug, "--order", "7")


@given(st.sets(st.integers(1, 20)), st.sets(st.integers(1, 20)))
def test_spans_hold_exactly_their_numbers(some, more):
    read = spans.Spans(f"{spans.write(some)} {spans.write(more)}")
    assert {number for number in range(22) if number in read} == some | more
