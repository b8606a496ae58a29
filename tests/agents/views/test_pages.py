"""The pages for agents, conversations and orders."""

import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.models import Conversation, policies
from agents.reports import counting
from agents.runtime.agent_settings import Profile, create_agent
from audit.models import Content
from console.changes import SYSTEM
from console.secrets import unseal
from tests.servers.models import Say, call

SHOP = "/shops/tea-house"
OWN_MODEL = {"name": "Mai", "provider": "openai", "model_name": "m", "model_url": "https://a.example/v1"}


def order(model, say, customer="ann", **details):
    model.script = [call("create_order", items=[{"product": "Lotus Tea", "quantity": 2}], **details)]
    return say("Two lotus teas", customer=customer)


def test_an_operator_creates_an_agent_whose_key_is_sealed_and_never_shown(signed_in, shop):
    operator = signed_in("operator")

    fields = {**OWN_MODEL, "slug": "mai", "model_key": "sk-secret", "preset": "answers_only"}
    page = operator.post(f"{SHOP}/agents/new-agent", fields, follow=True)

    agent = shop.agents.get()
    assert policies.current(shop, agent).rules.allow == ("search_knowledge",)
    assert unseal(agent.model_key, bound_to=agent.model_address) == "sk-secret"
    assert "A key is stored" in page.text
    stored = [page.content, bytes(agent.model_key), *(bytes(each.data) for each in Content.objects.all())]
    assert not any(b"sk-secret" in each for each in stored)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"slug": "my-agent"}, "no hyphen"),
        ({"slug": "support"}, "already has an agent"),
        ({"model_name": ""}, "Name the model"),
        ({"model_url": "a.example"}, "whole address"),
        ({"model_url": "https://a.example:port"}, "host or port"),
        ({"model_url": "http://127.0.0.300:8080/v1"}, "host or port"),
        ({"model_url": "https://me:secret@a.example"}, "Leave credentials out"),
        ({"rules": "x" * 20_001}, "at most 20000"),
    ],
)
def test_a_bad_agent_is_refused_and_the_typed_text_kept(signed_in, agent, fields, message):
    typed = {
        **OWN_MODEL,
        "slug": "mai",
        "preset": "customer_service",
        "soul": "Long-considered words",
        **fields,
    }

    page = signed_in("operator").post(f"{SHOP}/agents/new-agent", typed)

    assert message in page.text
    assert "Long-considered words" in page.text


def test_a_merchant_chats_as_a_customer_and_cannot_edit(signed_in, agent):
    merchant = signed_in("merchant")

    assert merchant.post(f"{SHOP}/agents/support/", {"name": "Mine", "revision": 1}).status_code == 403
    assert merchant.post(f"{SHOP}/agents/support/chat?as=staff", {"text": "Hello"}).status_code == 204
    assert not Conversation.objects.get().principal.is_staff
    page = merchant.get(f"{SHOP}/agents/support/").text
    assert "Hello" in page
    assert "SOUL.md" not in page


def test_an_operator_chats_as_staff_or_as_a_customer_and_merchants_see_only_the_latter(signed_in, agent):
    operator, merchant = signed_in("operator"), signed_in("merchant")
    operator.post(f"{SHOP}/agents/support/chat", {"text": "Staff words"})
    operator.post(f"{SHOP}/agents/support/chat?as=customer", {"text": "Customer words"})

    listed = merchant.get(f"{SHOP}/conversations/").text
    assert "Customer words" in listed
    assert "Staff words" not in listed
    staff = Conversation.objects.get(principal__is_staff=True)
    assert merchant.get(f"{SHOP}/conversations/{staff.pk}/").status_code == 404


def test_what_customers_and_models_write_stays_text(signed_in, model, teas, say):
    markup = "<img src=x onerror=alert(1)>"
    said = order(model, say, customer=markup, name=markup, note=markup)
    model.script = [Say(markup, [(markup, markup)]), Say(markup)]
    say(markup, customer=markup)
    operator, conversation = signed_in("operator"), said.turn.conversation

    pages = ["conversations/", f"conversations/{conversation.pk}/", "orders/", "orders/1001/", "find?q=1001"]
    for page in [*pages, f"audit/{conversation.chain.name}/"]:
        text = operator.get(f"{SHOP}/{page}").text
        assert "&lt;img src=x" in text
        assert markup not in text


def test_orders_export_as_a_spreadsheet_in_which_text_stays_text(signed_in, model, teas, say):
    order(model, say, name="Nguyễn", note="=HYPERLINK(A1)", phone="+84912345678")

    export = signed_in("merchant").get(f"{SHOP}/orders/export").content.decode("utf-8-sig")

    (row,) = csv.DictReader(io.StringIO(export))
    assert (row["Order"], row["Product"], row["Name"]) == ("1001", "Lotus Tea", "Nguyễn")
    assert (row["Unit price"], row["Line total"], row["Currency"]) == ("12.5", "25", "$")
    assert (row["Note"], row["Phone"]) == ("'=HYPERLINK(A1)", "'+84912345678")


def test_a_merchant_fulfils_an_order(signed_in, model, teas, say, shop):
    order(model, say)
    merchant = signed_in("merchant")

    merchant.post(f"{SHOP}/orders/1001/", {"status": "fulfilled"})
    merchant.post(f"{SHOP}/orders/1001/", {"status": "cancelled"})

    assert shop.orders.get().status == "fulfilled"


def test_the_overview_shows_measured_figures(signed_in, model, teas, say, send):
    order(model, say)
    send("Still there?")

    counting.count_changed()

    page = signed_in("operator").get(f"{SHOP}/overview/")

    shown = {each.figure.key: each.text for each in (*page.context["headlines"], *page.context["others"])}
    assert [shown[key] for key in ("messages", "orders", "tokens")] == ["2", "1", "321"]  # With the reader's.
    assert "Waiting since" in page.text


def test_the_finder_shows_each_role_only_what_it_may_open(signed_in, model, teas, say):
    order(model, say)

    merchant, auditor = (signed_in(role).get(f"{SHOP}/find?q=1001").text for role in ("merchant", "auditor"))

    assert ("/orders/1001/" in merchant, "/audit/" in merchant) == (True, False)
    assert ("/orders/1001/" in auditor, "/audit/" in auditor) == (False, True)


def test_no_list_makes_more_queries_for_more_rows(signed_in, model, teas, say, shop):
    conversation, operator = order(model, say).turn.conversation, signed_in("operator")
    pages = [
        "overview/",
        "overview/figure?figure=orders",
        "agents/",
        "agents/support/container/",
        "conversations/",
        f"conversations/{conversation.pk}/",
        "orders/",
        "audit/",
    ]

    def queries(page):
        counting.count_changed()
        operator.get(f"{SHOP}/{page}")
        with CaptureQueriesContext(connection) as made:
            assert operator.get(f"{SHOP}/{page}").status_code == 200
        return len(made)

    pages += [f"audit/{conversation.chain.name}/", "audit/?q=create_order"]
    before = {page: queries(page) for page in pages}
    for name in ("ann", "bob", "cy"):
        order(model, say, customer=name)
        create_agent(SYSTEM, shop, name, Profile(name=name))

    assert {page: queries(page) for page in pages} == before
