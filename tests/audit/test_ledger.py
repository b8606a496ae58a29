"""Stored chains: appending, verifying and showing them."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from audit import content, ledger
from audit.models import Content, Receipt
from audit.verification import verify_chain
from console import installation
from console.changes import SYSTEM
from console.errors import Refusal
from console.home import Home
from tests.audit.chains import append, unguarded

AUDIT = "/shops/tea-house/audit"


def test_a_repeated_request_gets_its_first_receipt(chain):
    assert append(chain, "2") == chain.receipts.get(sequence=2)
    assert chain.receipts.count() == 3


def test_equal_content_has_different_hashes(chain):
    assert content.store(chain.pk, "0912345678").hash != content.store(chain.pk, "0912345678").hash


@pytest.mark.django_db(transaction=True)
def test_concurrent_writers_never_fork_a_chain(chain):
    def write(number):
        try:
            append(chain, f"writer {number}")
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(40)))

    verification = verify_chain(chain)
    assert (verification.valid, verification.length) == (True, 43)


def edit_line(receipt):
    Receipt.objects.filter(pk=receipt.pk).update(line=bytes(receipt.line).replace(b"1042", b"1043"))


@pytest.mark.parametrize(
    ("tamper", "broken"),
    [
        (edit_line, ["Signatures", "Links"]),
        (lambda receipt: Receipt.objects.filter(pk=receipt.pk).update(line=b"\xff"), ["Signatures", "Links"]),
        (lambda receipt: receipt.delete(), ["Links", "Completeness"]),
        (lambda receipt: receipt.chain.receipts.filter(sequence__gte=2).delete(), ["Completeness"]),
        (lambda receipt: Receipt.objects.filter(pk=receipt.pk).update(subjects=[]), ["Signatures"]),
        (lambda receipt: Content.objects.filter(pk=receipt.response_id).update(data=b"{"), ["Signatures"]),
    ],
)
def test_tampering_with_the_database_is_found_and_shown(chain, signed_in, tamper, broken):
    with unguarded():
        tamper(chain.receipts.get(sequence=2))

    verification = verify_chain(chain)

    assert [name for name, passed in verification.verdicts.items() if not passed] == broken
    page = signed_in("auditor").get(f"{AUDIT}/{chain.name}/?verify=1").text
    assert "broken at receipt 2" in page
    assert "is valid" not in page


def test_an_empty_chain_is_never_shown_as_valid(shop, signed_in):
    empty = ledger.open_chain(shop, "tea-house-support", "Nothing yet")

    page = signed_in("auditor").get(f"{AUDIT}/{empty.name}/?verify=1").text

    assert "proves nothing" in page
    assert "Verified" not in page


@pytest.mark.parametrize("query", ["1042", "#1042", "order 1042", "order:1042", "Đơn hàng 1042"])
def test_an_order_number_finds_its_receipt_and_no_other_shops(chain, other_shop, signed_in, query):
    append(ledger.open_chain(other_shop, "rival-support", "Theirs"), "1")

    page = signed_in("auditor").get(f"{AUDIT}/", {"q": query})

    assert list(page.context["page"]) == [chain.receipts.get(sequence=2)]


def test_the_page_and_the_command_export_the_signed_bytes(chain, signed_in, capsysbinary):
    call_command("receipts", "export", chain.name)

    exported = capsysbinary.readouterr().out
    assert exported.splitlines() == [bytes(each.line) for each in chain.receipts.order_by("sequence")]
    assert signed_in("auditor").get(f"{AUDIT}/{chain.name}/export").content == exported
    with pytest.raises(CommandError, match="no chain"):
        call_command("receipts", "export", "chain_unheard_of")


def test_a_lost_key_is_not_replaced_and_stops_changes(shop, settings, tmp_path):
    settings.HOME = Home(tmp_path)

    with pytest.raises(Refusal, match="Restore"):
        installation.update_shop(SYSTEM, shop, "Renamed", "UTC")
    with pytest.raises(CommandError, match="no key yet"):
        call_command("receipts", "pubkey")

    shop.refresh_from_db()
    assert shop.name == "Tea House"
    assert not settings.HOME.signing_key_file.exists()
