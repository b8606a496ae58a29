"""Setting, listing and cancelling reminders, from a conversation and from the console."""

from itertools import count
from uuid import uuid4

from agents.models import Channel, Intervention, Reminder, Turn
from agents.runtime import inbox, reminders
from agents.runtime.erasure import customers
from agents.runtime.turn import answer_waiting
from agents.tools.reminders import storage
from audit.verification import verify_chain
from console.changes import SYSTEM
from tests.agents.crashes import dies_at_commit, expire_leases
from tests.agents.customers import tables_containing
from tests.servers.models import Say, call

ELSEWHERE, BOB, STAFF = {"conversation": "c2"}, {"customer": "bob"}, {"customer": None}


def texts(said):
    return [task["reminderText"] for task in said.results[0].data["tasks"]]


def test_the_model_is_told_the_time_and_the_user_the_next_local_time(use, clock, model, rule):
    once = use("create", reminder_text="Tea", run_at="in 10 minutes")
    assert once.reply == "Right.\n\nYour reminder is set for Monday 1 June 2026, 09:10 (GMT+7)."
    clock.skip(minutes=7)
    daily = use("create", words="Nhắc mình nhé", text="Trà", cronExpr="0 8 * * *", timezone="Asia/Tokyo")
    assert daily.reply.endswith("Đã đặt lời nhắc lặp lại, lần đầu vào 08:00 Thứ Ba, 02/06/2026 (GMT+9).")
    assert daily.results[0].summary.endswith("08:00 (GMT+9). It repeats at 08:00 every day.")

    instructions, *_, request = (each["content"] for each in model.requests[2].body["messages"])
    assert instructions.endswith("Local time: Monday 2026-06-01 09:07, Asia/Ho_Chi_Minh")
    assert request == "Nhắc mình nhé"
    offered = {each["function"]["name"]: each["function"] for each in model.requests[0].body["tools"]}
    names = [[*offered[name]["parameters"]["properties"]] for name in sorted(offered) if "scheduled" in name]
    assert names == [
        ["taskId", "latest"],
        ["kind", "scheduleType", "reminderText", "runAt", "cronExpr", "timezone"],
        ["scope", "status", "limit"],
    ]

    assert use("create", reminderText="x" * 501, runAt="in 1 hour").calls[0][1] == "failed"
    assert "has passed" in use("create", reminderText="Tea", runAt="2020-01-01T09:00").results[0].summary
    rule(deny=("cron",))
    assert use("create", reminderText="Tea", runAt="in 1 hour").calls[0][1] == "denied"
    assert Reminder.objects.count() == 2


def test_people_list_and_cancel_only_their_own(remind, use, monkeypatch):
    first, _ = remind("First", runAt="in 3 hours"), remind("Second", runAt="in 4 hours")
    remind("Elsewhere", ELSEWHERE, runAt="in 2 hours")
    bobs = remind("Bob's", BOB)
    assert texts(use("list", status="all", limit=500)) == ["Elsewhere", "First", "Second"]
    assert texts(use("list", scope="session", limit=1)) == ["First"]
    monkeypatch.setattr(storage, "MAX_OPEN", 3)
    assert "Cancel one first" in use("create", text="More", runAt="in 1 hour").results[0].summary

    assert "has no reminder" in use("cancel", taskId=bobs.pk).results[0].summary
    assert use("cancel", latest=True, taskId="").reply.endswith("Your reminder “Second” is cancelled.")
    assert use("cancel", ELSEWHERE, task_id=f"#{first.pk}").calls[0][1] == "succeeded"
    assert "already ended as cancelled" in use("cancel", taskId=first.pk).results[0].summary
    assert "no active reminder" in use("cancel").results[0].summary
    assert texts(use("list", status="Canceled")) == ["Second", "First"]


def test_a_group_hears_nothing_of_reminders_from_elsewhere(remind, agent, model):
    private = remind("See the doctor")
    model.script = [
        call("create_scheduled_task", reminderText="Stand-up", runAt="in 1 hour"),
        call("list_scheduled_tasks", scope="user"),
        call("cancel_scheduled_task", taskId=private.pk),
    ]
    turn = inbox.accept(agent, Channel.API, private.conversation.principal, "room", "1", "Hi", is_group=True)
    answer_waiting(turn.conversation_id)

    assert [each.result.status for each in turn.calls] == ["succeeded", "succeeded", "failed"]
    assert len(turn.calls[1].result.data["tasks"]) == 1
    assert "doctor" not in model.requests[-1].text


def test_a_turn_killed_at_any_commit_sets_and_cancels_once(model, send, clock):
    def play(request):
        done = sum(message["role"] == "tool" for message in request.body["messages"])
        setting = call("create_scheduled_task", reminderText="Tea", runAt="in 1 hour")
        return [setting, call("cancel_scheduled_task"), Say("Right.")][done]

    model.script = [play] * 100
    for number in count(4):
        turn = send("Hello", conversation=f"killed at {number}")
        if not dies_at_commit(turn, number):
            break
        expire_leases()
        answer_waiting(turn.conversation_id)
        assert [each.result.status for each in turn.calls] == ["succeeded", "succeeded"]
        assert turn.conversation.reminders.get().status == "cancelled"
    assert number > 10


def test_the_guard_passes_true_words_about_a_reminder_and_catches_a_false_claim(model, say, clock):
    setting = call("create_scheduled_task", reminderText="Call Mai", runAt="2026-06-02T09:00")
    english, vietnamese = "Remind me at 9 tomorrow to call Mai", "Nhắc mình gọi Mai lúc 9 giờ sáng mai nhé"
    claims = {"I've set a reminder for 9:00.": english, "Mình đã đặt lời nhắc lúc 9 giờ.": vietnamese}
    promises = {"I'll remind you at 9.": english, "Mình sẽ nhắc bạn lúc 9 giờ sáng mai.": vietnamese}

    def is_caught(request, *script):
        model.script = [*script]
        return Intervention.objects.filter(step__turn=say(request, conversation=uuid4().hex).turn).exists()

    for words, request in (claims | promises).items():
        assert not is_caught(request, setting, Say(words)), words
        assert is_caught(request, Say(words)), words


def test_the_console_lists_and_cancels_and_merchants_see_only_customers(remind, signed_in):
    ann, staff = remind("<b>Tea</b>", cronExpr="0 8 * * 1-5"), remind("Pay wages", STAFF)
    merchant, operator, url = signed_in("merchant"), signed_in("operator"), "/shops/tea-house/reminders/"
    page = merchant.get(url).text
    assert "&lt;b&gt;Tea" in page
    assert "Tue 2 Jun 2026, 08:00" in page
    assert "At 08:00 on Monday through Friday" in page
    assert "Pay wages" not in page
    assert "Pay wages" in operator.get(url).text
    assert "Pay wages" not in operator.get(url, {"q": "ann"}).text

    assert merchant.post(f"{url}{staff.pk}/cancel").status_code == 404
    assert "is cancelled" in merchant.post(f"{url}{ann.pk}/cancel", follow=True).text
    assert "already ended" in merchant.post(f"{url}{ann.pk}/cancel", follow=True).text
    assert ann.conversation.agent.shop.chains.filter(receipts__target="reminder.cancel").count() == 1


def test_erasing_a_customer_cancels_their_reminders_and_erases_the_text(remind, clock, tick):
    thuy = {"customer": "thuy-84"}
    waiting = remind("Zebra pills", thuy)
    remind("Zebra check-up", thuy, cronExpr="0 8 * * *")
    bobs = remind("Tea", BOB)
    clock.skip(hours=1)
    reminders.tick()

    customers.erase(SYSTEM, waiting.conversation.principal)
    clock.skip(days=2)
    tick()

    assert [each.status for each in waiting.conversation.reminders.all()] == ["cancelled"] * 2
    assert Turn.objects.get(kind=Turn.Kind.REMINDER).conversation == bobs.conversation
    assert tables_containing(["Zebra"]) == set()
    assert verify_chain(Reminder.objects.get(pk=waiting.pk).conversation.chain).valid
