"""A damaged chain: every page that reads it opens, and says that it is broken."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.urls import reverse

from agents.channels.webchat.transcript import transcript_of
from agents.models import Channel, Conversation
from agents.runtime import inbox
from agents.runtime.erasure import customers
from agents.runtime.turn import answer_waiting
from agents.tools import all_tools
from audit import broken_chains, evidence, inspection, ledger, verification
from audit.imports import importer
from audit.models import Content
from audit.protocol import command
from audit.protocol.keys import public_pem
from audit.protocol.receipts import Risk
from audit.protocol.schema import LOWERED
from audit.protocol.verify import verify
from audit.signer import signer
from console import apikeys
from console.changes import SYSTEM
from console.models import Role
from tests.audit.chains import append, cut, remove, statement, unguarded
from tests.test_access import populate_shop, routes

SHOP = "/shops/tea-house/"
WARNING = "A receipt chain behind this page is broken"
CONTENTS, RECEIPTS = "UPDATE audit_content SET data = ", "UPDATE audit_receipt SET line = "
REWORD = "convert_to(replace(convert_from(data, 'UTF8'), '%s', '%s'), 'UTF8')"
DAMAGE = {
    "contents cut short": [CONTENTS + "substring(data for 40)"],
    "contents blank": [CONTENTS + "''"],
    "contents of another shape": [CONTENTS + """'{"value": [1]}'"""],
    "fields renamed": [CONTENTS + REWORD % ('e":"', 'x":"')],
    "contents gone": ["DELETE FROM audit_content"],
    "lines cut short and contents blank": [RECEIPTS + "substring(line for 99)", CONTENTS + "''"],
    "lines of another shape": [RECEIPTS + "'[]'"],
    "receipts gone": ["DELETE FROM audit_receipt"],
}


def damage(chain, *statements):
    with unguarded(), connection.cursor() as cursor:
        for sql in statements:
            cursor.execute(f"{sql} WHERE chain_id = %s", [chain.pk])


@pytest.fixture
def url_parts(shop):
    """The parts of every address. Its changes are undone before the database checks its foreign keys."""
    with transaction.atomic():
        parts = populate_shop(shop, "support", orders=1)
        signer().seal(shop.pk, shop.slug)
        yield parts
        transaction.set_rollback(True)


@pytest.fixture
def conversation(url_parts):
    return Conversation.objects.select_related("chain").get(pk=url_parts["conversation"])


@pytest.mark.parametrize("kind", [*DAMAGE, "chain gone"])
def test_every_page_route_and_export_opens_with_what_is_left(shop, url_parts, conversation, signed_in, kind):
    operator, key = signed_in("operator"), apikeys.create(SYSTEM, shop, Role.OPERATOR, "Till")
    turns = [*conversation.turns.order_by("pk")]
    damage(conversation.chain, *DAMAGE[kind]) if kind in DAMAGE else remove(conversation.chain)

    page = operator.get(f"{SHOP}conversations/{conversation.pk}/")

    assert WARNING in page.text
    assert page.context["entries"] == turns
    assert page.text.count('class="call"') == sum(len(each.calls) for each in turns) > 0
    assert WARNING in operator.get(f"{SHOP}orders/1001/").text
    assert len(transcript_of(Conversation.objects.get(pk=conversation.pk)).exchanges) == len(turns)
    addresses = [
        reverse(pattern.name, kwargs={part: url_parts[part] for part in parts})
        for route, pattern, parts in routes()
        if route.startswith("shops/") and not {"container", "files", "knowledge"} & {*route.split("/")}
    ]
    answers = {each: operator.get(each).status_code for each in addresses}
    answers |= {each: operator.post(each).status_code for each in addresses if each.endswith("evidence")}
    assert len(answers) > 50
    assert [each for each, status in answers.items() if status >= 500] == []
    api, address = Client(headers={"Authorization": f"Bearer {key}"}), "/api/v1/agents/tea-house-support"
    assert len(api.get(f"{address}/messages?conversation=c&customer=ann").json()) == len(turns)
    assert api.get(f"{address}/turns/{turns[-1].uid}").status_code == 200


@pytest.mark.parametrize("kind", DAMAGE)
def test_the_customer_is_still_answered_and_can_be_erased(conversation, kind):
    damage(conversation.chain, *DAMAGE[kind])

    ann, question = conversation.principal, "How much is Lotus Tea?"
    turn = inbox.accept(conversation.agent, Channel.API, ann, "c", "later", question)
    answer_waiting(conversation.pk)

    assert "12.50" in conversation.turns.get(pk=turn.pk).reply.text
    customers.erase(SYSTEM, ann)
    assert not conversation.chain.contents.exclude(data=b"").exists()


@pytest.mark.parametrize("longest", [300, 1], ids=["short", "long"])
@pytest.mark.parametrize("opened", ["audit/{chain}/", "conversations/{conversation}/", "orders/1001/"])
def test_opening_a_tampered_chain_marks_it_everywhere_until_it_is_restored(
    shop, url_parts, conversation, signed_in, monkeypatch, opened, longest
):
    monkeypatch.setattr(verification, "VERIFIED_ON_OPENING", longest)
    operator = signed_in("operator")
    inspection.inspect(shop)
    marks = {
        "audit/?q=order+no.+1001": "Chain broken",
        "audit/receipts.csv": "Broken at receipt",
        "audit/chains/": "Broken",
        "audit/integrity/": "broken or gone",
        "find?q=1001": "Chain broken",
        "overview/": "A receipt chain is broken",
        "conversations/": "Chain broken",
        f"conversations/{conversation.pk}/": WARNING,
        "orders/1001/": WARNING,
    }

    def marked():
        return [
            each for each, words in marks.items() if words.encode() in operator.get(SHOP + each).getvalue()
        ]

    damage(conversation.chain, CONTENTS + REWORD % ("Lotus", "Lotos"))
    operator.get(SHOP + opened.format(**url_parts))
    assert marked() == [*marks]

    damage(conversation.chain, CONTENTS + REWORD % ("Lotos", "Lotus"))
    operator.get(SHOP + opened.format(**url_parts))
    assert marked() == []


def test_an_altered_result_is_not_shown_as_a_success(conversation):
    damage(conversation.chain, CONTENTS + REWORD % ("Placed order", "Refunded order"))

    result = conversation.turns.latest("pk").calls[0].result

    assert (result.status, result.summary[:29]) == ("unknown", "(damaged) Refunded order 1001")


@pytest.mark.parametrize("data", [b"{", b"[]", b'{"value": 1}', b'{"value": {"text": "\\ud800"}}', b"\xff"])
def test_unreadable_content_is_marked(data):
    assert Content(data=data).text_of("text") == "(damaged)"


def test_a_cut_that_only_a_kept_checkpoint_shows_stays_marked(shop, chain, signed_in):
    auditor = signed_in("auditor")
    kept = auditor.get(f"{SHOP}audit/checkpoint.json").content
    cut(chain, 2)
    remove(ledger.ledger_chain(shop))

    auditor.post(f"{SHOP}audit/integrity/", {"file": SimpleUploadedFile("kept", kept)})

    assert "broken at receipt 3" in auditor.get(f"{SHOP}audit/{chain.name}/").text
    inspection.inspect(shop)
    assert (
        broken_chains.reasons(shop)[chain.name] == "Broken at receipt 3: receipts are missing from the end."
    )


def test_an_imported_chain_that_is_cut_later_is_marked_in_the_list(shop, chain, signed_in):
    auditor, key = signed_in("auditor"), public_pem(ledger.public_keys()[0]).encode()
    imported = importer.import_file(SYSTEM, shop, b"\n".join(ledger.lines(chain)), key)
    assert "The end was not checked" in str(imported)
    assert "End not checked" in auditor.get(f"{SHOP}audit/imported/").text
    imported.chains[0].receipts.filter(position=2).delete()

    assert "receipts are missing" in auditor.get(f"{SHOP}audit/imported/{imported.chains[0].pk}/").text
    assert "Broken" in auditor.get(f"{SHOP}audit/imported/").text


def test_the_verifier_and_the_console_name_the_same_receipt(chain, signed_in, tmp_path, capsys):
    auditor = signed_in("auditor")
    with unguarded():
        chain.receipts.filter(sequence=2).update(line=b"{}")
    (tmp_path / "export").write_bytes(auditor.get(f"{SHOP}audit/{chain.name}/export").content)

    for as_json in (False, True):
        with pytest.raises(SystemExit, match="1"):
            command.run(str(tmp_path / "export"), public_pem(ledger.public_keys()[0]), None, as_json)

    headline, first, *_, verdict = capsys.readouterr().out.splitlines()
    assert "broken at receipt 2" in auditor.get(f"{SHOP}audit/{chain.name}/").text
    assert (headline.endswith("BROKEN at receipt 2"), first) == (True, "Receipt 2: unreadable receipt")
    assert (json.loads(verdict)["broken_receipt"], json.loads(verdict)["broken_at"]) == (2, 1)


def test_a_bundle_says_when_only_its_own_checkpoint_was_used(shop, chain, tmp_path, capsys):
    append(chain, "4")
    (tmp_path / "kept").write_text(signer().checkpoint(shop.pk, shop.slug, None))
    (tmp_path / "bundle").write_bytes(evidence.bundle_chain(SYSTEM, chain).data)

    for kept in (None, str(tmp_path / "kept")):
        with pytest.raises(SystemExit, match="0"):
            command.run(str(tmp_path / "bundle"), public_pem(ledger.public_keys()[0]), kept, False)
        assert ("was not checked" in capsys.readouterr().out) == (kept is None)


def test_our_own_risk_levels_draw_no_warning(chain):
    ledger.append(chain.pk, "signed as low", statement(target="remember", risk=Risk.LOW))
    ledger.append(chain.pk, "another tool", statement(risk=Risk.LOW))

    (warning,) = verify(ledger.lines(chain), ledger.public_keys()).warnings.values()

    assert (warning.position, warning.count) == (4, 1)
    assert "remember" in all_tools()
    assert [name for name, tool in all_tools().items() if (tool.action, tool.risk) in LOWERED] == []


def test_the_finder_reads_an_orders_number_from_words(url_parts, signed_in):
    merchant = signed_in("merchant")

    for typed in ("order no. 1001", "đơn hàng số 1001", "1001"):
        assert merchant.get(f"{SHOP}find", {"q": typed}).text.count("Order #1001") == 1


def test_the_test_chat_of_a_damaged_chain_is_marked(shop, url_parts, signed_in):
    operator, address = signed_in("operator"), f"{SHOP}agents/support/"
    operator.post(f"{address}chat", {"text": "Hello", "id": "1"})
    chat = Conversation.objects.get(channel=Channel.CONSOLE)
    answer_waiting(chat.pk)
    assert WARNING not in operator.get(address).text

    damage(chat.chain, *DAMAGE["contents cut short"])

    assert WARNING in operator.get(address).text
