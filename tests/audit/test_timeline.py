"""A chain's page: its timeline, its verdicts and its break."""

import pytest
from django.utils.html import strip_tags

from agents.models import Channel, policies
from agents.policy.rules import Mode, Rules, ToolRule
from agents.runtime import approvals, inbox
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.turn import answer_waiting
from audit import ledger, sealing, verification
from audit.models import Content
from audit.protocol.receipts import Status
from audit.signer import signer
from audit.views import chains
from console.changes import SYSTEM, Actor
from console.home import Home
from tests.audit.chains import append, cut, statement, unguarded, write_chain
from tests.catalogues import publish


@pytest.fixture
def read(signed_in):
    auditor = signed_in("auditor")

    def read(chain, **query):
        page = auditor.get(f"/shops/tea-house/audit/{chain.name}/", query)
        page.words = " ".join(strip_tags(page.text).split())
        page.verdicts = [each.word for each in page.context.get("verdicts") or ()]
        return page

    return read


def test_an_order_reads_from_the_request_to_the_reply(shop, signed_in, read):
    publish(shop, "Name,Price\nLotus Tea,12.50\n")
    agent = create_agent(SYSTEM, shop, "support", Profile(name="Support"))
    policies.publish(
        SYSTEM, shop, None, Rules(tools={"create_order": ToolRule(mode=Mode.ASK_STAFF)}), "Care", based_on=0
    )
    ann = inbox.principal_of(agent, "api:ann", "Ann", is_staff=False)
    for number, text in enumerate(["How much is Lotus Tea?", "Order 1 Lotus Tea", "yes"]):
        conversation = inbox.accept(agent, Channel.API, ann, "c", number, text).conversation
        answer_waiting(conversation.pk)
    assert "1 pending receipt has no answer" in read(conversation.chain).words
    approvals.decide(
        Actor.of(signed_in("merchant").user), conversation.approvals.get(state="waiting"), agree=True
    )
    answer_waiting(conversation.pk)
    publish(shop, "Name,Price\nLotus Tea,99.00\n")

    page = read(conversation.chain)

    assert "A message arrived from Ann" in page.words
    assert "no answer" not in page.words
    looked_up = next(each.description for each in page.context["entries"] if each.description.cited)
    assert looked_up.cited[0].title == "Lotus Tea"
    assert "12.50" in looked_up.cited[0].lines[-1]
    (order,) = (each for each in page.context["entries"] if each.intent)
    assert order.description.sentence.startswith("Placed order 1001")
    assert order.intent.receipt.sequence == order.description.receipt.sequence - 1
    assert [words for words, _ in order.approvals] == [
        "Confirmed by Ann",
        "Approved by merchant@tea-house.test",
    ]
    assert [rules.subject for rules in order.description.policy] == [
        "policy:shop:1",
        "policy:agent:support:1",
    ]
    assert "quantity: 1" in order.description.arguments[0]
    assert "number: 1001" in " ".join(order.description.result)
    assert "1001 is placed" in page.context["entries"][-1].description.quote


def test_completeness_says_how_far_the_ledger_has_sealed(shop, chain, read):
    assert read(chain).verdicts == ["Verified", "Verified", "Not sealed yet"]
    signer().seal(shop.pk, shop.slug)
    assert read(chain).verdicts == ["Verified"] * 3
    append(chain, "4")
    assert "sealed 3 of 4 receipts" in read(chain).words
    assert read(ledger.ledger_chain(shop)).verdicts[2] == "Needs a checkpoint"


def test_a_chain_that_was_emptied_shows_nothing_green(shop, chain, read):
    signer().seal(shop.pk, shop.slug)
    cut(chain, 0)

    page = read(chain)

    assert page.verdicts == ["Nothing to check", "Nothing to check", "Broken"]
    assert "The chain breaks here: receipts are missing" in page.words


def test_everything_from_a_break_on_is_untrusted_on_every_page(shop, read, monkeypatch):
    monkeypatch.setattr(chains, "PAGE_SIZE", 2)
    chain = write_chain(shop, 6)
    with unguarded():
        chain.receipts.filter(sequence=2).delete()

    entries = [each for number in (1, 2, 3) for each in read(chain, page=number).context["entries"]]

    marks = {each.description.receipt.sequence: (each.is_break, each.is_untrusted) for each in entries}
    assert marks == {1: (False, False), 3: (True, True)} | dict.fromkeys((4, 5, 6), (False, True))


def test_a_long_chain_waits_for_the_button_unless_it_was_found_broken(shop, chain, read, monkeypatch):
    monkeypatch.setattr(verification, "VERIFIED_ON_OPENING", 2)
    assert "is not verified" in read(chain).words
    assert "is valid" in read(chain, verify=1).words

    with unguarded():
        chain.receipts.filter(sequence=2).update(risk="low")
    sealing.inspect_if_due(shop)

    page = read(chain)
    assert "broken at receipt 2" in page.words
    assert "Chain broken" in page.client.get("/shops/tea-house/audit/?q=1043").text
    assert "Broken" in page.client.get("/shops/tea-house/audit/chains/").text


def test_a_chain_can_be_read_without_the_key(chain, read, settings, tmp_path):
    settings.HOME = Home(tmp_path)

    page = read(chain)

    assert "is not verified" in page.words
    assert "Placed order:1042" in page.words


def test_an_intent_without_an_outcome_is_pointed_out(chain, read):
    intent = statement(status=Status.PENDING, correlation_id="call", runtime={"call_status": "allowed"})
    ledger.append(chain.pk, "intent", intent)

    assert "1 pending receipt has no answer: receipt 4" in read(chain).words
    assert [each.is_unanswered for each in read(chain).context["entries"]] == [False, False, False, True]


def test_erased_content_is_distinguished_from_what_was_signed(chain, read):
    Content.objects.filter(chain=chain).update(data=b"")

    assert "The agent called create_order for order 1042 Succeeded Content erased" in read(chain).words
