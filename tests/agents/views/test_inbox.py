"""Staff find, read, assign, annotate and resolve conversations in the Inbox."""

from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents.models import Approval, Channel, Conversation, SearchEntry
from agents.policy.rules import Mode, ToolRule
from agents.runtime import inbox, message_search, saved_replies
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.erasure import customers
from agents.runtime.turn import answer_waiting
from agents.views.inbox import listing, thread
from audit.verification import verify_chain
from console import members
from console.changes import SYSTEM
from console.models import Role, Shop
from tests.agents.customers import tables_containing
from tests.servers.models import Say

SHOP = "/shops/tea-house"
PERSON = "Can I talk to a person?"


@pytest.fixture
def merchant(signed_in):
    return signed_in("merchant")


@pytest.fixture
def operator(signed_in):
    return signed_in("operator")


def address(said):
    return f"{SHOP}/conversations/{said.turn.conversation_id}/"


def listed(client, **query):
    rows = client.get(f"{SHOP}/inbox/", query).context["listing"]["rows"]
    return [row.conversation.principal.label for row in rows]


def unread(client, **query):
    return client.get(f"{SHOP}/inbox/unread", query).text


def test_a_hand_off_needs_everybody_until_one_replies_and_then_only_them(say, merchant, operator):
    say("Hello", customer="bob")
    asked = say(PERSON)
    assert (listed(merchant), listed(operator), listed(merchant, show="mine")) == (["ann"], ["ann"], [])
    assert listed(merchant, show="all") == ["ann", "bob"]

    assert merchant.post(f"{address(asked)}write", {"text": "Here I am."}).status_code == 204
    assert (listed(merchant), listed(operator), listed(merchant, show="mine")) == ([], [], ["ann"])

    assert say("My pot is broken").reply == ""
    assert (listed(merchant), listed(operator)) == (["ann"], [])
    operator.post(f"{address(asked)}write", {"text": "My colleague will help."})
    assert listed(merchant, show="mine") == ["ann"]


def test_each_person_has_their_own_unread_count_on_every_page(say, merchant, operator):
    asked = say(PERSON)
    say("Only the agent is needed", customer="bob")
    assert 'inbox/unread">1<' in merchant.get(f"{SHOP}/orders/").text

    merchant.get(address(asked))
    assert (unread(merchant), unread(operator)) == ("", "1")
    say("Hello?")
    assert unread(merchant) == "1"


def test_all_shops_holds_only_what_each_role_may_see(say, merchant, other_shop):
    theirs = create_agent(SYSTEM, other_shop, "sales", Profile(name="Sales"))
    say(PERSON)
    say(PERSON, customer="rita", to=theirs)
    say("A person, please", customer=None, to=theirs)

    def seen():
        everything = listed(merchant, shops="all", show="all")
        assert listed(merchant, shops="all", q="person") == everything
        return everything

    assert seen() == ["ann"]
    for role, labels in (("auditor", []), ("merchant", ["rita"]), ("operator", ["None", "rita"])):
        members.set_role(SYSTEM, other_shop, merchant.user, Role(role))
        assert seen() == [*labels, "ann"]
    assert (listed(merchant), unread(merchant), unread(merchant, shops="all")) == (["ann"], "1", "2")


@pytest.mark.parametrize(
    ("query", "labels"),
    [
        ("nguyen", ["Nguyễn Lan"]),
        ("ĐÀ NẴNG giao", ["Nguyễn Lan"]),
        ("teap", ["bob"]),
        ("#1001", ["bob"]),
        ("1001", ["bob"]),
        ("courier", ["bob"]),
        ("退货", ["chen"]),
        ("giao teapot", []),
        ("' & !(:* \\", []),
        ("9" * 30, []),
    ],
)
def test_search_finds_names_orders_and_words(say, teas, merchant, query, labels):
    say("Có giao đi Đà Nẵng không?", customer="Nguyễn Lan")
    say("我想退货可以吗", customer="chen")
    ordered = say("Order 1 Clay Teapot", customer="bob")
    merchant.post(f"{address(ordered)}write", {"text": "The courier comes today."})

    assert listed(merchant, q=query) == labels


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=60))
def test_any_message_is_found_by_its_own_text(send, text):
    sent = send(f"word {text}", conversation=str(Conversation.objects.count()))

    assert sent.conversation_id in message_search.find(
        Conversation.objects.all(), Shop.objects.all(), sent.text
    )


def test_every_fragment_of_a_chat_message_is_found_and_is_news(agent, merchant):
    visitor = inbox.principal_of(agent, "web:1", "Visitor", is_staff=False)
    turn = inbox.accept(agent, Channel.WEB, visitor, "c", "1", "Any giraffe")
    merchant.post(f"{SHOP}/conversations/{turn.conversation_id}/resolve")

    assert inbox.accept(agent, Channel.WEB, visitor, "c", "2", "saddles?") == turn

    assert (listed(merchant, q="giraffe saddles"), Conversation.objects.get().is_resolved) == (
        ["Visitor"],
        False,
    )


def test_a_note_reaches_no_customer_or_model_and_is_erased_with_all_that_search_knew(
    model, say, merchant, caller
):
    model.script = [Say("Hello."), Say("Yes.")]
    said = say("Any giraffe saddles?")
    merchant.post(f"{address(said)}note", {"text": "Owes us a <b>zebra</b>"})
    say("Are you there?")

    assert "Owes us a &lt;b&gt;zebra" in merchant.get(address(said)).text
    assert listed(merchant, q="zebra") == listed(merchant, q="giraffe") == ["ann"]
    assert "zebra" not in model.requests[-1].text
    history = caller().get("/api/v1/agents/tea-house-support/messages?conversation=c1&customer=ann").text
    assert ("giraffe" in history, "zebra" in history) == (True, False)

    customers.erase(SYSTEM, said.turn.conversation.principal)
    assert listed(merchant, q="zebra") == listed(merchant, q="giraffe") == listed(merchant, q="ann") == []
    assert tables_containing(["zebra", "giraffe"]) == set()
    assert verify_chain(said.turn.conversation.chain).valid
    for action in ("note", "write"):
        assert merchant.post(f"{address(said)}{action}", {"text": "Too late"}).status_code == 409


def test_only_somebody_who_may_see_a_conversation_is_assigned_it(
    say, merchant, operator, signed_in, other_shop
):
    customer, staff = say("Hello"), say("Hello", customer=None)
    auditor, outsider = signed_in("auditor").user, signed_in("operator", at=other_shop).user
    refused = [(customer, auditor.pk), (customer, outsider.pk), (customer, "x"), (staff, merchant.user.pk)]
    for said, to in refused:
        assert operator.post(f"{address(said)}assign", {"to": to}).status_code == 409

    merchant.get(address(customer))
    operator.post(f"{address(customer)}assign", {"to": merchant.user.pk})

    assert (listed(merchant), unread(merchant), listed(operator)) == (["ann"], "1", [])


@pytest.mark.parametrize(("role", "kept"), [(None, []), (Role.AUDITOR, []), (Role.MERCHANT, ["ann"])])
def test_an_assignment_ends_with_the_right_to_see_it(say, operator, shop, role, kept):
    for said in (say(PERSON), say("Hello", customer=None)):
        operator.post(f"{address(said)}assign", {"to": operator.user.pk})

    if role:
        members.set_role(SYSTEM, shop, operator.user, role)
    else:
        members.remove(SYSTEM, operator.user.memberships.get())

    assert [each.principal.label for each in Conversation.objects.exclude(assignee=None)] == kept


def test_resolving_hands_back_and_a_new_message_reopens_but_the_time_stays(say, merchant):
    asked = say(PERSON)
    merchant.post(f"{address(asked)}write", {"text": "It is fixed."})
    merchant.post(f"{address(asked)}resolve")
    answer_waiting(asked.turn.conversation_id)
    resolved = Conversation.objects.get()
    assert (resolved.is_resolved, resolved.taken_by, resolved.handed_off_at) == (True, "", None)
    assert listed(merchant) == listed(merchant, show="mine") == []

    assert say("Hello").reply
    reopened = Conversation.objects.get()
    assert (reopened.is_resolved, reopened.resolved_at, listed(merchant)) == (False, resolved.resolved_at, [])


def test_a_hand_off_reopens_what_was_resolved_while_the_agent_was_answering(send, merchant):
    conversation = send(PERSON).conversation
    merchant.post(f"{SHOP}/conversations/{conversation.pk}/resolve")

    answer_waiting(conversation.pk)

    assert (Conversation.objects.get().is_resolved, listed(merchant)) == (False, ["ann"])


def test_an_approval_is_decided_in_the_thread_once(say, rule, teas, merchant, shop):
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_STAFF)})
    said = say("Order 1 Lotus Tea")
    url = f"{SHOP}/inbox/{Approval.objects.get().pk}/"
    assert listed(merchant) == ["ann"]
    assert f'hx-post="{url}"' in merchant.get(address(said)).text

    clicks = [merchant.post(url, {"decision": "once"}, headers={"HX-Request": "true"}) for _ in range(2)]
    answer_waiting(said.turn.conversation_id)

    assert [each.status_code for each in clicks] == [204, 409]
    assert (shop.orders.count(), listed(merchant)) == (1, [])
    assert "#1001" in merchant.get(address(said)).text


def test_saved_replies_are_written_changed_limited_and_deleted(say, merchant, shop, monkeypatch):
    monkeypatch.setattr(saved_replies, "MAX_REPLIES", 1)
    url, said = f"{SHOP}/inbox/replies/", say("Hello")
    merchant.post(url, {"name": "hours", "text": "Nine to five."})
    own = f"{url}{shop.saved_replies.get().pk}/"

    assert "Another saved reply has this name" in merchant.post(url, {"name": "hours", "text": "x"}).text
    assert "Delete one first" in merchant.post(url, {"name": "more", "text": "x"}).text
    merchant.post(own, {"name": "hours", "text": 'Nine to "six".'})
    assert 'data-text="Nine to &quot;six&quot;."' in merchant.get(address(said)).text
    merchant.post(own, {"delete": ""})
    assert not shop.saved_replies.exists()


def test_long_lists_and_threads_are_read_a_part_at_a_time(say, merchant, monkeypatch):
    monkeypatch.setattr(thread, "SHOWN_TURNS", 2)
    monkeypatch.setattr(listing, "PAGE_SIZE", 1)
    say("Hello", customer="bob")
    for word in ("one", "two", "three"):
        said = say(word)
        merchant.post(f"{address(said)}note", {"text": f"on {word}"})

    latest = merchant.get(address(said)).context
    earlier = merchant.get(address(said), {"before": latest["earlier"]}).context

    assert [each.text for each in latest["entries"]] == ["two", "on two", "three", "on three"]
    assert ([each.text for each in earlier["entries"]], earlier["earlier"]) == (["one", "on one"], None)
    assert (listed(merchant, show="all"), listed(merchant, show="all", skip=1)) == (["ann"], ["bob"])


def test_no_filter_or_search_makes_more_queries_for_more_shops_rows_or_notes(say, merchant, other_shop):
    members.set_role(SYSTEM, other_shop, merchant.user, Role.MERCHANT)
    theirs, first = create_agent(SYSTEM, other_shop, "sales", Profile(name="Sales")), say(PERSON)

    def queries():
        with CaptureQueriesContext(connection) as made:
            for query in ("show=needs-me", "show=all", "q=person"):
                assert merchant.get(f"{address(first)}?shops=all&{query}").status_code == 200
        return len(made)

    before = queries()
    for name in ("bob", "cy"):
        said = say(PERSON, customer=name, to=theirs)
        merchant.post(
            f"/shops/rival/conversations/{said.turn.conversation_id}/assign", {"to": merchant.user.pk}
        )
        merchant.post(f"{address(first)}note", {"text": name})

    assert queries() == before


def test_an_upgrade_makes_earlier_messages_searchable_and_keeps_take_overs(say, merchant):
    merchant.post(f"{address(say('Any zebras?'))}write", {"text": "Only giraffes."})
    customers.erase(SYSTEM, say("Any zebras?", customer="bob").turn.conversation.principal)
    SearchEntry.objects.all().delete()
    Conversation.objects.update(assignee=None, waiting_since=None, news_at=None)

    migration = import_module("agents.migrations.0019_inbox_entries")
    migration.fill_filters(apps, None)
    migration.index_messages(apps, None)

    assert listed(merchant, q="zebra") == listed(merchant, q="giraffes") == ["ann"]
    assert listed(merchant, show="mine") == ["ann"]
