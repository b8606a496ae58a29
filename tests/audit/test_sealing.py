"""Seals, checkpoints, inspections and key rotation."""

import json
import shutil

import obsigna
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection, transaction

from audit import inspection, ledger, sealing, tasks
from audit.models import Receipt
from audit.protocol import checkpoints
from audit.signer import local
from audit.verification import verify_chain
from console import installation
from console.changes import SYSTEM
from console.errors import Refusal
from console.home import Home
from tests.audit.chains import append, cut, remove, unguarded, write_chain
from tests.servers.webhook import Webhook

INTEGRITY = "/shops/tea-house/audit/integrity/"


@pytest.fixture
def receipts(capsys):
    """Runs `keepword receipts …`, and returns its exit code and output."""

    def receipts(*arguments):
        try:
            call_command("receipts", *map(str, arguments))
        except SystemExit as ending:
            return ending.code, capsys.readouterr().out
        return 0, capsys.readouterr().out

    return receipts


@pytest.fixture
def own_keys(shop, settings, tmp_path):
    """A copy of the keys' folder, which a test may add to."""
    shutil.copytree(settings.HOME.signing_key_file.parent, tmp_path / "keys")
    settings.HOME = Home(tmp_path)
    return tmp_path / "keys"


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE audit_receipt SET status = 'failure'",
        "DELETE FROM audit_receipt",
        "UPDATE audit_chain SET length = length - 1",
        "UPDATE audit_chain SET head = ''",
        "DELETE FROM audit_chain",
        "UPDATE audit_content SET data = 'other'",
        "DELETE FROM audit_content",
    ],
)
def test_the_database_refuses_to_rewrite_history(chain, sql):
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        connection.cursor().execute(sql)


def test_a_seal_lists_only_what_changed_and_only_this_shops(shop, other_shop, chain):
    theirs = write_chain(other_shop)
    for _ in range(2):
        tasks.seal(shop.pk)
    append(chain, "4")
    tasks.seal(shop.pk)

    first, second = ledger.ledger_chain(shop).receipts.order_by("sequence")
    assert first.subjects == ["chain_keepword_tea-house_configuration", chain.name]
    assert second.subjects == [chain.name]
    chain.refresh_from_db()
    assert (verify_chain(chain).sealed, verify_chain(theirs).sealed) == (4, 0)
    with pytest.raises(Refusal, match="Only the signer"):
        append(ledger.ledger_chain(shop), "forged")


def test_the_ledger_exposes_a_cut_tail_even_once_the_chain_has_grown_back(shop, chain):
    tasks.seal(shop.pk)

    cut(chain, 2)
    short = verify_chain(chain)
    for request in "ab":
        append(chain, request)
    tasks.seal(shop.pk)
    chain.refresh_from_db()
    regrown = verify_chain(chain)

    assert short.verdicts == regrown.verdicts == {"Signatures": True, "Links": True, "Completeness": False}
    assert (short.broken_at, regrown.broken_at) == (2, 2)


def test_a_new_checkpoint_does_not_bless_a_cut(shop, chain, receipts):
    tasks.seal(shop.pk)
    cut(chain, 1)

    assert json.loads(receipts("checkpoint", "--shop", shop.slug)[1])["heads"][chain.name]["sequence"] == 3


def test_a_checkpoint_names_what_was_removed_along_with_its_seals(shop, chain, receipts, tmp_path, signed_in):
    gone, auditor, kept = write_chain(shop), signed_in("auditor"), tmp_path / "checkpoint"
    kept.write_bytes(auditor.get("/shops/tea-house/audit/checkpoint.json").content)
    assert receipts("inspect", "--shop", shop.slug, "--checkpoint", kept)[0] == 0

    cut(chain, 2)
    remove(gone)
    remove(ledger.ledger_chain(shop))

    assert receipts("inspect", "--shop", shop.slug)[0] == 0
    code, printed = receipts("inspect", "--shop", shop.slug, "--checkpoint", kept)
    page = auditor.post(INTEGRITY, {"file": SimpleUploadedFile("c", kept.read_bytes())}).text
    assert code == 1
    assert f"{chain.name}: Broken at receipt 3: receipts are missing" in printed
    assert f"{gone.name}: The chain is gone. It had 3 receipts." in printed
    assert all(words in page for words in ("3 chains are broken or gone", gone.name, chain.name))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text.replace('"sequence": 3', '"sequence": 2'), "altered"),
        (lambda text: text.replace('"sequence": 1', '"sequence": 9'), "altered"),
        (lambda text: text[:-9], "not JSON"),
        (lambda text: "[]", "not a checkpoint"),
        (lambda text: "\n", "empty"),
    ],
)
def test_a_spoilt_checkpoint_is_refused(shop, chain, receipts, tmp_path, change, words):
    (tmp_path / "c").write_text(change(receipts("checkpoint", "--shop", shop.slug)[1]))

    with pytest.raises(CommandError, match=words):
        receipts("inspect", "--shop", shop.slug, "--checkpoint", tmp_path / "c")


def test_another_shops_checkpoint_proves_nothing(shop, other_shop, receipts, tmp_path):
    (tmp_path / "c").write_text(receipts("checkpoint", "--shop", other_shop.slug)[1], "utf-16")

    with pytest.raises(CommandError, match="no checkpoint of tea-house"):
        receipts("inspect", "--shop", shop.slug, "--checkpoint", tmp_path / "c")


def test_the_scheduled_inspection_finds_an_edited_column_and_raises_a_problem(shop, chain, signed_in):
    operator = signed_in("operator")
    tasks.inspect(shop.pk)
    assert "are intact" in operator.get(INTEGRITY).text
    with unguarded():
        chain.receipts.filter(sequence=2).update(risk="low")
    tasks.inspect(shop.pk)
    assert not shop.problems.exists()  # It is not due yet.

    operator.post(f"{INTEGRITY}inspect")
    tasks.inspect(shop.pk)

    assert f"{chain.name}: Broken at receipt 2" in operator.get("/shops/tea-house/overview/").text


def test_checkpoints_are_filed_once_and_the_inspection_holds_the_ledger_to_them(
    shop, chain, settings, tmp_path
):
    settings.CHECKPOINT_FILE = str(tmp_path / "missing" / "log")
    tasks.seal(shop.pk)
    assert "cannot be written" in shop.problems.get().detail
    (tmp_path / "missing").mkdir()
    for _ in range(2):
        tasks.seal(shop.pk)

    (filed,) = checkpoints.read_all((tmp_path / "missing" / "log").read_bytes(), ledger.public_keys())
    assert (filed.heads, shop.problems.count()) == ((ledger.ledger_chain(shop).tip,), 0)
    remove(ledger.ledger_chain(shop))
    tasks.inspect(shop.pk)
    assert "_ledger: The chain is gone" in shop.problems.get().detail


def test_checkpoints_go_to_the_shops_webhook_whose_token_stays_secret(shop, chain, signed_in):
    operator = signed_in("operator")
    with Webhook() as hook:
        assert "whole address" in operator.post(f"{INTEGRITY}webhook", {"url": "ftp://x"}).text
        operator.post(f"{INTEGRITY}webhook", {"url": f"http://{hook.host}/in?token=hush"})
        tasks.seal(shop.pk)
        assert "private address" in shop.problems.get().detail
        installation.set_private_hosts(SYSTEM, [hook.host])
        hook.statuses = [500]
        for _ in range(3):
            tasks.seal(shop.pk)

    assert [path for path, _ in hook.received] == ["/in?token=hush"] * 2
    assert checkpoints.read_all(hook.received[1][1], ledger.public_keys())[0].heads == (
        ledger.ledger_chain(shop).tip,
    )
    stored = [bytes(each.parameters.data) for each in Receipt.objects.exclude(parameters=None)]
    assert b"hush" not in b"".join(
        [*stored, bytes(sealing.get_state(shop).webhook), operator.get(INTEGRITY).content]
    )
    assert not shop.problems.exists()


def test_a_checkpoint_that_is_half_written_raises_no_alarm(shop, chain, settings, tmp_path):
    settings.CHECKPOINT_FILE = str(log := tmp_path / "log")
    tasks.seal(shop.pk)
    log.write_bytes(log.read_bytes() + log.read_bytes()[:-50])

    tasks.inspect(shop.pk)

    assert (sealing.get_state(shop).chains, sealing.get_state(shop).findings) == (3, {})


def test_a_folder_named_as_the_checkpoint_file_stops_no_inspection(shop, chain, settings, tmp_path):
    settings.CHECKPOINT_FILE = str(tmp_path)

    tasks.inspect(shop.pk)

    assert sealing.get_state(shop).chains == 2


def test_a_rotation_during_an_inspection_raises_no_alarm(shop, chain, own_keys, monkeypatch):
    def rotating(shop):
        monkeypatch.undo()
        local.rotate_key()
        return ledger.ledger_chain(shop)

    monkeypatch.setattr(ledger, "ledger_chain", rotating)

    assert inspection.inspect(shop).findings == {}


def test_a_ledger_that_cannot_be_sealed_raises_a_problem(shop, chain, own_keys):
    local.rotate_key()
    newest = (own_keys / "signing.2.pem").rename(own_keys / "mislaid")

    tasks.seal(shop.pk)
    assert "signing*.pem" in shop.problems.get().detail
    newest.rename(own_keys / "signing.2.pem")
    tasks.seal(shop.pk)
    assert not shop.problems.exists()


def test_keys_rotate_without_breaking_any_chain(shop, chain, receipts, own_keys):
    idle = write_chain(shop)
    for _ in range(2):
        receipts("rotate")
    append(chain, "4")
    young = write_chain(shop)

    for each in shop.chains.all():
        first_key = receipts("pubkey", "--chain", each.name)[1]
        theirs = obsigna.verify_chain(
            [*map(obsigna.AgentReceipt.model_validate_json, ledger.lines(each))], first_key
        )
        assert (theirs.valid, verify_chain(each).valid) == (True, True)
    assert [each.receipts.count() for each in (chain, idle, young)] == [5, 3, 3]
    assert receipts("pubkey")[1].count("BEGIN PUBLIC KEY") == 3
    assert {path.stat().st_mode & 0o777 for path in own_keys.glob("signing*")} == {0o600}
    assert receipts("inspect", "--shop", shop.slug)[0] == 0
