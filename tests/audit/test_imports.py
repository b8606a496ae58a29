"""Another runtime's chains, signed and stored by the format's reference SDK."""

import json
import sqlite3
from contextlib import closing

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse
from nacl.signing import SigningKey
from obsigna import AgentReceipt, hash_receipt, open_store

from audit import ledger
from audit.imports import importer, parsing
from audit.models import Receipt
from audit.protocol.keys import private_pem, public_pem
from console.changes import SYSTEM
from console.errors import Refusal
from tests.audit.chains import write_chain
from tests.paths import SHARED_DATA

SHARED = SHARED_DATA / "receipts"


@pytest.fixture
def lines(other_shop):
    return [*ledger.lines(write_chain(other_shop, 4))]


@pytest.fixture
def key(lines):
    return public_pem(ledger.public_keys()[0]).encode()


@pytest.fixture
def import_file(shop, key):
    return lambda *lines, key=key, wal=b"": importer.import_file(SYSTEM, shop, b"\n".join(lines), key, wal)


def test_the_same_again_adds_nothing_and_a_longer_one_extends(import_file, lines, shop):
    presented = json.dumps({"verifiableCredential": [*map(json.loads, lines)]}, indent=2).encode()

    added = [import_file(*each).added for each in (lines[:2], lines[:2], [presented], lines, lines[:1])]

    chain = shop.imported_chains.get()
    assert added == [2, 0, 2, 0, 0]
    assert chain.is_valid
    assert chain.length == 4
    assert Receipt.objects.filter(chain__shop=shop, target="receipts.import").count() == 2
    assert not shop.chains.filter(name=chain.name)
    assert import_file(importer.export(chain)[1]).added == 0
    with pytest.raises(Refusal, match=r"Receipt 2 of .* differs"):
        import_file(lines[0], lines[2])


def test_a_broken_chain_is_shown_exported_as_given_and_removed(shop, other_shop, lines, key, signed_in):
    operator, auditor = signed_in("operator"), signed_in("auditor")
    lines[1] = lines[1].replace(b"create_order", b"<b>\\ud800")
    lines.insert(3, b"not \xff json")
    sound = [*ledger.lines(write_chain(other_shop, 2))]
    files = {"receipts": b"\n".join([sound[0], *lines, sound[1]]), "key": key}
    uploads = {name: SimpleUploadedFile(name, data) for name, data in files.items()}

    listed = operator.post(reverse("import-upload", args=[shop.slug]), uploads, follow=True).text

    assert "Imported 7 receipts in 2 chains. Broken chains: 1." in listed
    at = [shop.slug, shop.imported_chains.get(is_valid=False).pk]
    for query in ("", "?verify=1"):
        page = auditor.get(reverse("import", args=at) + query).text
        assert "receipt 2</a>" in page
        assert page.count('class="untrusted"') == 4
        assert "End not checked" in page
        assert "Foreign" in page
        assert "<b>" not in page
    assert auditor.get(reverse("import-export", args=at)).content == b"\n".join(lines) + b"\n"
    operator.post(reverse("import-remove", args=at))
    assert shop.imported_chains.get().is_valid
    assert Receipt.objects.filter(target="receipts.remove").exists()


def test_a_store_in_use_is_read_with_its_wal_and_only_its_json_is_trusted(
    import_file, lines, key, shop, tmp_path
):
    path, pem = tmp_path / "receipts.db", tmp_path / "key.pem"
    with closing(sqlite3.connect(path, isolation_level=None)) as daemon:
        daemon.execute("PRAGMA journal_mode = WAL")
        store = open_store(str(path))
        for count, line in enumerate(lines):
            if count == 2:
                daemon.execute("PRAGMA wal_checkpoint")
            receipt = AgentReceipt.model_validate_json(line)
            store.insert(receipt, hash_receipt(receipt))
        daemon.execute("UPDATE receipts SET chain_id = id, sequence = 9 - sequence, rowid = -rowid")
        pem.write_bytes(key)

        alone = import_file(path.read_bytes())
        call_command("receipts", "import", path, "--key", pem, "--shop", shop.slug)
        store.close()

    assert alone.added == 2
    assert "-wal" in str(alone)
    assert [(each.length, each.is_valid) for each in shop.imported_chains.all()] == [(4, True)]


def test_what_cannot_be_imported_is_refused_with_the_reason(import_file, lines, key, shop, monkeypatch):
    with closing(sqlite3.connect(":memory:")) as store:
        store.execute("CREATE VIEW receipts AS SELECT '{}' AS receipt_json")
        viewed = store.serialize()
    monkeypatch.setattr(parsing, "MAX_RECEIPTS", 3)
    for given, more, reason in [
        ([b""], {}, "No receipt was found"),
        ([b"Name,Price"], {}, "No receipt was found"),
        ([viewed], {}, "no table of receipts"),
        ([parsing.SQLITE + b"rubbish" * 99], {}, "cannot be read"),
        (lines, {}, "over 3 receipts"),
        (lines[:1], {"key": private_pem(SigningKey.generate()).encode()}, "not an Ed25519 public key"),
        (lines[:1], {"wal": b"x"}, "not the -wal file"),
    ]:
        with pytest.raises(Refusal, match=reason):
            import_file(*given, **more)
    assert not shop.imported_chains.exists()


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")
@pytest.mark.parametrize("name", ["obsigna-chain", "obsigna-rotated"])
def test_the_references_own_chains_are_valid(shop, name):
    data, key = ((SHARED / f"{name}.{ending}").read_bytes() for ending in ("jsonl", "pub"))
    (chain,) = importer.import_file(SYSTEM, shop, data, key).chains
    assert chain.is_valid
    assert importer.export(chain) == ("jsonl", data)
