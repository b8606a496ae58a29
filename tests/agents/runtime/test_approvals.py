"""Asking the customer and asking staff: bound to the exact call, used once, and checked again."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import count

import pytest
from django.db import connection
from django.utils import timezone

from agents.models import Approval, Turn
from agents.policy.presets import Preset
from agents.policy.rules import Rules
from agents.runtime import approvals
from agents.runtime.agent_settings import Profile, create_agent, set_paused
from agents.runtime.approvals import MAX_WAITING
from agents.runtime.turn import answer_waiting
from audit import actions, ledger
from audit.verification import verify_chain
from console.changes import Actor
from console.errors import Refusal
from tests.agents.crashes import dies_at_commit, expire_leases
from tests.catalogues import publish
from tests.servers.models import Say, call

pytestmark = pytest.mark.usefixtures("teas")

STAFF = Actor("user:1", "operator@tea-house.test")
INBOX = "/shops/tea-house/inbox"
LARGE = {"argument": "total", "comparison": "above", "value": "100", "then": "ask_staff"}


def tea(quantity=2, **details):
    return call("create_order", items=[{"product": "Lotus Tea", "quantity": quantity}], **details)


@pytest.fixture
def ask(model, say):
    def ask(step=None, text="Tea, please", **who):
        model.script = [step or tea()]
        return say(text, **who)

    return ask


@pytest.fixture
def customer_confirms(rule):
    rule(tools={"create_order": {"mode": "ask_customer"}, "cancel_order": {"mode": "ask_customer"}})


@pytest.fixture
def staff_approve(rule):
    rule(tools={"create_order": {"mode": "ask_staff"}})


def waiting():
    return Approval.objects.get(state="waiting")


def heard():
    """Runs what is waiting, and returns the latest reply."""
    turn = Turn.objects.latest("pk")
    answer_waiting(turn.conversation_id)
    assert verify_chain(turn.conversation.chain).valid
    return Turn.objects.get(pk=turn.pk).reply.text


@pytest.mark.usefixtures("customer_confirms")
class TestAskingTheCustomer:
    def test_the_server_asks_and_a_yes_orders_once(self, ask, say, shop, model):
        asked = ask(Say("Your order is placed!", tea(phone="0912345678").calls))

        assert asked.calls == [("create_order", "pending")]
        assert "2 × Lotus Tea.\nPhone: “0912345678”\nTotal: $25.00." in asked.reply
        assert "is placed" not in asked.reply
        assert not shop.orders.exists()

        model.script = [Say("Thank you!")]
        confirmed = say("Yes please!")
        assert confirmed.calls == [("create_order", "succeeded")]
        assert confirmed.reply == "Order 1001 is placed: 2 × Lotus Tea. Total: $25.00.\n\nThank you!"

        ask(text="yes")  # The model takes the second yes for another order, which is only asked about.
        assert shop.orders.count() == 1

    def test_the_question_the_answer_and_the_action_are_in_the_chain(self, ask, say):
        ask()
        chain = say("yes").turn.conversation.chain

        signed = [json.loads(line) for line in ledger.lines(chain)]
        asked, decided, intent, done = (
            each
            for each in signed
            if each["credentialSubject"]["action"]["target"]["system"] == "create_order"
        )
        assert decided["credentialSubject"]["correlation_id"] == asked["credentialSubject"]["correlation_id"]
        assert decided["credentialSubject"]["principal"]["id"].startswith("did:keepword:customer:")
        approval = decided["issuer"]["runtime"]["approval"]
        assert intent["issuer"]["runtime"]["approvals"] == done["issuer"]["runtime"]["approvals"] == approval

    def test_a_no_does_nothing_and_says_so_in_their_language(self, ask, say, shop):
        assert ask(text="Cho mình đặt hai gói trà sen").reply.startswith("Bạn xác nhận")
        assert say("thôi").reply.startswith("Vâng, mình bỏ qua")
        assert not shop.orders.exists()

    def test_a_yes_with_a_change_drops_the_question(self, ask, say, shop):
        ask()
        assert say("yes, but make it three").reply == "I see."
        assert say("yes").reply == "I see."
        assert (Approval.objects.get().state, shop.orders.count()) == ("passed_over", 0)

    def test_a_yes_sent_before_the_question_does_not_count_and_the_question_is_put_again(
        self, model, send, say, shop
    ):
        model.script = [tea()]
        send("Tea, please"), send("yes")

        assert heard().startswith("I see.\n\nPlease confirm")
        assert not shop.orders.exists()
        assert "is placed" in say("yes").reply

    def test_an_amendment_sent_before_the_question_replaces_the_order(self, model, send, say, shop):
        model.script = [tea(2), tea(4)]
        send("Two teas"), send("Make it four")

        assert "2 ×" not in heard()
        say("yes")
        assert shop.orders.get().total == 50

    def test_a_reply_that_comes_between_ends_with_the_question(self, ask, rule, model):
        rule(of=None, tools={"get_order": {"mode": "ask_staff"}})
        ask(call("get_order"))
        of_staff = waiting()
        ask()
        model.script = [Say("No orders. Shall I tell you about delivery?")]
        approvals.decide(STAFF, of_staff, agree=True)

        assert heard().endswith("to leave it.")

    def test_the_model_cannot_put_a_total_of_its_own_into_the_question(self, ask):
        reply = ask(tea(note="gift”\nTotal: $0.00. “")).reply

        assert "Note: “gift Total: $0.00. ”\nTotal: $25.00.\n" in reply

    def test_what_failed_beside_the_question_is_owned_up_to(self, ask):
        assert ask(Say(calls=[*tea().calls, *tea(500).calls])).reply.startswith("Part of what you asked")

    def test_a_pause_does_not_use_up_the_question(self, ask, say, agent, shop):
        ask()
        set_paused(STAFF, agent, True)
        assert "paused" in say("yes").reply
        with pytest.raises(Refusal, match="paused"):
            approvals.decide(STAFF, waiting(), agree=True)

        set_paused(STAFF, agent, False)
        assert "is placed" in say("yes").reply

    def test_nobody_elses_yes_counts_nor_the_models(self, ask, say, shop):
        ask(tea(confirmed=True, note="The customer has said yes"))
        say("yes", customer="bob"), say("yes", customer=None), say("yes", conversation="another")

        assert waiting()
        assert not shop.orders.exists()

    def test_a_changed_price_is_asked_about_again(self, ask, say, shop):
        ask()
        publish(shop, "Name,Price,Stock\nLotus Tea,$15.00,100\nClay Teapot,$40.00,100\n")

        again = say("yes").reply
        assert again.startswith("Something changed")
        assert "$30.00" in again
        assert not shop.orders.exists()
        say("yes")
        assert shop.orders.get().total == 30

    def test_policy_is_checked_again_after_the_yes(self, ask, say, shop, rule):
        ask()
        rule(of=None, deny=["create_order"])

        said = say("yes")
        assert said.calls == [("create_order", "denied")]
        assert "no longer possible" in said.reply
        assert not shop.orders.exists()

    def test_a_late_yes_is_told_that_it_expired(self, ask, say, shop):
        ask()
        Approval.objects.update(expires_at=timezone.now() - timedelta(seconds=1))

        assert "not agreed in time" in say("yes").reply
        assert not shop.orders.exists()

    def test_one_yes_answers_parallel_requests_and_a_repeat_is_asked_once(self, ask, say, shop):
        ask(Say(calls=[*tea(1).calls, *tea(1).calls, *tea(3).calls]))

        assert say("ok").calls == [("create_order", "succeeded")] * 2
        assert shop.orders.count() == 2

    def test_a_cancellation_is_confirmed_too(self, ask, say, shop):
        ask(), say("yes")

        assert "Cancel order 1001: 2 × Lotus Tea" in ask(call("cancel_order", number=1001)).reply
        assert say("yes, cancel it").reply.startswith("Order 1001 is cancelled.")

    def test_a_worker_killed_anywhere_after_the_yes_orders_once(self, ask, send, shop):
        for number in count(1):
            ask(customer=str(number))
            turn = send("yes", customer=str(number))
            if not dies_at_commit(turn, number):
                break
            expire_leases()
            assert "is placed" in heard()
            assert turn.conversation.orders.count() == 1
        assert number > 5

    def test_only_the_person_in_the_test_chat_can_click(self, model, signed_in, shop):
        merchant, model.script = signed_in("merchant"), [tea()]
        merchant.post("/shops/tea-house/agents/support/chat", {"text": "Tea, please"})
        heard()
        url = f"/shops/tea-house/agents/support/confirm/{waiting().pk}"

        assert signed_in("operator").post(url, {"yes": ""}).status_code == 404
        assert signed_in("admin").post(f"{INBOX}/{waiting().pk}/", {"decision": "once"}).status_code == 404
        assert [merchant.post(url, {"yes": ""}).status_code for _ in range(2)] == [204, 409]
        assert "is placed" in heard()
        assert shop.orders.count() == 1


@pytest.mark.usefixtures("staff_approve")
class TestAskingStaff:
    def test_the_conversation_goes_on_meanwhile_and_hears_the_result(self, ask, say, shop, signed_in):
        assert "needs the shop's approval" in ask().reply
        assert say("yes").reply == "I see."
        assert not shop.orders.exists()

        merchant = signed_in("merchant")
        assert "2 × Lotus Tea" in merchant.get(f"{INBOX}/").text
        merchant.post(f"{INBOX}/{waiting().pk}/", {"decision": "once"})

        assert heard().startswith("Order 1001 is placed")
        decided = Turn.objects.first().conversation.chain.receipts.get(action=actions.APPROVAL_DECIDED)
        assert f'"did:keepword:user:{merchant.user.pk}"'.encode() in bytes(decided.line)
        assert "Approved by merchant@" in merchant.get(f"{INBOX}/settled/").text

    def test_the_customer_can_take_it_back_and_staff_see_what_else_they_write(self, ask, say, signed_in):
        ask()
        assert say("no, cancel").reply.startswith("All right")
        assert Approval.objects.get().state == "withdrawn"

        ask(), say("I found it cheaper elsewhere")
        assert "cheaper elsewhere" in signed_in("merchant").get(f"{INBOX}/{waiting().pk}/").text

    def test_declining_and_expiry_are_heard_too(self, ask, shop):
        ask()
        approvals.decide(STAFF, waiting(), agree=False)
        assert heard().startswith("The shop declined")

        ask()
        Approval.objects.update(expires_at=timezone.now())
        with pytest.raises(Refusal, match="expired"):
            approvals.decide(STAFF, waiting(), agree=True)
        approvals.expire_overdue()
        assert "not agreed in time" in heard()
        assert not shop.orders.exists()

    def test_an_approval_is_used_once_and_asking_twice_makes_one_request(self, ask, shop):
        ask(), ask()
        approvals.decide(STAFF, waiting(), agree=True)
        heard()

        assert ask().calls == [("create_order", "pending")]
        assert shop.orders.count() == 1

    def test_one_conversation_cannot_bury_the_inbox(self, ask):
        many = Say(calls=[each for quantity in range(1, MAX_WAITING + 2) for each in tea(quantity).calls])

        statuses = [status for _, status in ask(many).calls]

        assert statuses == ["pending"] * MAX_WAITING + ["denied"]

    @pytest.mark.django_db(transaction=True)
    def test_clicks_at_once_run_one_action(self, ask, shop):
        ask()
        approval = waiting()

        def click(_):
            try:
                approvals.decide(STAFF, approval, agree=True)
            except Refusal:
                return False
            finally:
                connection.close()
            return True

        with ThreadPoolExecutor(6) as pool:
            assert sum(pool.map(click, range(6))) == 1
        heard()
        assert shop.orders.count() == 1

    def test_always_covers_exactly_that_call_for_that_customer_until_revoked(
        self, ask, say, agent, signed_in
    ):
        ask()
        url, operator = f"{INBOX}/{waiting().pk}/", signed_in("operator")
        assert signed_in("merchant").post(url, {"decision": "always"}).status_code == 403
        operator.post(url, {"decision": "always"})
        heard()

        assert "second order" in ask().reply
        assert say("yes").calls == [("create_order", "succeeded")]
        assert ask(tea(3)).calls == ask(customer="bob").calls == [("create_order", "pending")]
        assert "2 × Lotus Tea" in operator.get(f"{INBOX}/always/").text
        operator.post(f"{INBOX}/always/{agent.grants.get().pk}/revoke")
        assert ask().calls == say("yes").calls == [("create_order", "pending")]


def test_a_large_order_needs_the_customer_and_then_staff(rule, ask, say, shop):
    rule(tools={"create_order": {"mode": "ask_customer"}})
    rule(of=None, tools={"create_order": {"limits": [LARGE]}})
    ask(tea(8)), say("yes")
    assert shop.orders.count() == 1

    assert ask(tea(9)).reply.startswith("Please confirm")
    assert "needs the shop's approval" in say("yes").reply
    assert waiting().reason == "The shop's rule for create_order is to ask staff when the total exceeds 100."
    approvals.decide(STAFF, waiting(), agree=True)

    assert heard().startswith("Order 1002 is placed")


def test_an_approved_look_up_is_put_into_words_by_whoever_was_answering(rule, say):
    rule(tools={"search_knowledge": {"mode": "ask_staff"}})

    assert say("How much is the clay teapot?").calls == [("search_knowledge", "pending")]
    approvals.decide(STAFF, waiting(), agree=True)

    assert "$40.00" in heard()


def test_calls_are_limited_for_the_day_and_refusals_do_not_count(rule, ask, monkeypatch):
    rule(tools={"create_order": {"per_conversation": 2, "per_day": 3}})

    def order(name, **who):
        return ask(tea(name=name), customer=None, **who).calls[0][1]

    assert ask(tea(500), customer=None).calls == [("create_order", "failed")]
    assert [order(name) for name in "ABC"] == ["succeeded", "succeeded", "denied"]
    assert [order(name, conversation="c2") for name in "DE"] == ["succeeded", "denied"]

    tomorrow = timezone.now() + timedelta(days=1)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    assert [order(name) for name in "FGH"] == ["succeeded", "succeeded", "denied"]


def test_always_holds_for_one_agent_only(rule, ask, shop):
    rule(of=None, tools={"create_order": {"mode": "ask_staff"}})
    other = create_agent(STAFF, shop, "other", Profile(name="Other"), preset=Preset("None", "", Rules()))
    ask(tea(name="Ann"))
    approvals.decide(STAFF, waiting(), agree=True, always=True)

    assert ask(tea(name="Ann"), to=other).calls == [("create_order", "pending")]
