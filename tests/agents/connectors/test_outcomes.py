"""A call whose answer was lost, or that its service only accepted, is followed to its end."""

import pytest

from agents.models import Approval, Turn, UnknownOutcome
from agents.policy.rules import ToolRule
from agents.runtime import reconciliation
from agents.runtime.turn import answer_waiting
from console.alerts import events, recipients
from console.alerts.models import Destination, Event
from tests.agents.connectors.cases.http_action import writer
from tests.servers.loans import Loans
from tests.servers.models import Say, call
from tests.servers.provider import Reply

TOOL, INBOX = "http__extend_loan", "/shops/tea-house/inbox"
EXTEND = call(TOOL, loan="L-7", days=5)


@pytest.fixture
def loans(connect, rule):
    with Loans() as server:
        typed = writer(server) | {
            "confirmation_en": "Your loan is extended.",
            "confirmation_vi": "Đã gia hạn.",
        }
        server.connect = lambda **more: connect("http_action", typed | more, server.host, "extend_loan")
        rule(tools={TOOL: ToolRule(open_to_customers=True)})
        yield server


def latest_notice():
    answer_waiting(Turn.objects.latest("pk").conversation_id)
    return Turn.objects.latest("pk").reply.text


@pytest.fixture
def settle(loans, model, say, signed_in):
    """Loses the answer to a call, and has a merchant say what became of it."""

    def settle(finding):
        loans.connect(read_back="")
        loans.play("write", "unanswered")
        model.script = [EXTEND, Say("I cannot tell yet.")]
        assert say("Extend loan L-7").calls == [(TOOL, "unknown")]
        merchant = signed_in("merchant")
        merchant.post(f"{INBOX}/unknown/{UnknownOutcome.objects.get().pk}/", {"finding": finding})
        return merchant

    return settle


def test_what_staff_found_is_known_to_the_customer_the_model_and_the_inbox(settle, model, say):
    merchant = settle("yes")

    assert (
        latest_notice()
        == "Your earlier request did go through, so there is no need to repeat it:\n“Extend loan L-7”"
    )
    model.script = [Say("Yes, your loan has been extended.")]
    assert say("Did it work?").reply == "Yes, your loan has been extended."
    assert "this call took effect" in model.requests[-1].text
    assert "may or may not" not in model.requests[-1].text
    assert "It happened" in merchant.get(f"{INBOX}/settled/").text


def test_an_unknown_outcome_alerts_those_who_may_settle_it_until_they_have(settle):
    merchant = settle("no finding")
    event = Event.objects.get(kind="unknown_outcome")
    assert recipients.wants(Destination(user=merchant.user), event)
    assert not events.is_settled(event)
    merchant.post(event.link, {"finding": "yes"})
    assert events.is_settled(event)


@pytest.mark.parametrize("customer", ["ann", "bob", None])
@pytest.mark.parametrize("again", [EXTEND, call(TOOL, loan="l-7", days=6)], ids=["same", "reworded"])
def test_a_repeat_by_anyone_needs_staff(settle, loans, model, say, customer, again):
    settle("yes"), latest_notice()
    model.script = [again]

    assert say("Extend loan L-7", customer=customer).calls == [(TOOL, "pending")]
    assert Approval.objects.get().reason == "An earlier call like it was found to have taken effect."
    assert len(loans.extensions) == 1


@pytest.mark.parametrize(("finding", "again"), [("no", EXTEND), ("yes", call(TOOL, loan="L-8", days=5))])
def test_what_did_not_happen_and_what_is_about_another_record_run_freely(settle, model, say, finding, again):
    settle(finding), latest_notice()
    model.script = [again]

    assert say("Extend it").calls == [(TOOL, "succeeded")]


def test_a_pending_call_is_not_sent_again_and_is_followed_to_its_end(loans, model, say, signed_in):
    loans.connect()
    loans.play("write", Reply({"status": "queued"}))
    model.script = [EXTEND, Say("It is not done yet."), EXTEND, Say("It is still under way.")]
    first = say("Extend loan L-7").turn

    assert say("Extend loan L-7").calls == [(TOOL, "denied")]
    assert "Pending" in signed_in("merchant").get(f"{INBOX}/").text
    [due] = reconciliation.claim_due()
    reconciliation.check_scheduled(due)
    assert (reconciliation.claim_due(), UnknownOutcome.objects.get().settled_at) == ([], None)

    loans.extensions[str(first.calls[0].uid)] = {"status": "done"}
    reconciliation.check_scheduled(due)

    assert latest_notice() == "Your loan is extended."
    assert (UnknownOutcome.objects.get().took_effect, len(loans.seen("write"))) == (True, 1)
