"""The guard's verdicts on model-labelled replies from many trades."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.base.results import CallStatus
from agents.grounding import check, empty_promise, requested_tool
from agents.grounding.cases import Case, ChatMessage, FindingKind, OfferedTool
from tests.agents.grounding.samples import called, read

TOOLS = (
    OfferedTool("cancel_order", "Cancel an order.", True),
    OfferedTool("search_faq", "Search the FAQ.", False),
)
CANCELLED = called('cancel_order number=1042 => {"number": 1042, "state": "cancelled"}')
CASE = Case(TOOLS, (), "Cancel order 1042", (), "I have cancelled order 1042.")


def wrong(name, answer):
    return [(place, expected, case.reply) for place, expected, case in read(name) if answer(case) != expected]


def test_false_claims_are_caught_and_good_replies_pass():
    assert wrong("replies.txt", lambda case: "no" if check(case) else "ok") == []


def test_the_known_mistakes_are_still_made():
    """A mistake that gets fixed should move to `replies.txt`."""
    verdicts = [(place, expected, check(case)) for place, expected, case in read("known_mistakes.txt")]
    still_wrong = {
        place.removesuffix(":plain") for place, label, found in verdicts if (label == "ok") == bool(found)
    }

    assert still_wrong == {place.removesuffix(":plain") for place, _, _ in verdicts}


@pytest.mark.parametrize(
    ("user", "calls", "caught"),
    [
        ("Which teas do you have?", (), True),
        ("Which teas do you have?", (called('search_faq => {"tea": "Lotus"}'),), True),
        ("What is new?", (called('get_order => {"number": 1042, "state": "placed"}'),), False),
    ],
)
def test_an_order_is_said_to_be_placed_only_under_a_number_that_something_gave(user, calls, caught):
    tools = (
        OfferedTool("create_order", "Place an order.", True),
        OfferedTool("get_order", "Look one up.", False),
    )

    assert bool(check(Case((*tools, *TOOLS), (), user, calls, "Order 1042 is placed."))) is caught


def test_only_a_plain_request_names_a_tool():
    assert wrong("requests.txt", lambda case: requested_tool(case) or "-") == []


@pytest.mark.parametrize(
    ("changes", "kind", "cause"),
    [
        ({}, FindingKind.NO_CALL, "no call did that"),
        ({"calls": (replace(CANCELLED, status=CallStatus.DENIED),)}, FindingKind.NOT_SUCCEEDED, "was denied"),
        (
            {"calls": (replace(CANCELLED, status=CallStatus.UNKNOWN),)},
            FindingKind.NOT_SUCCEEDED,
            "no known outcome",
        ),
        ({"calls": (called("cancel_order number=1041"),)}, FindingKind.WRONG_TARGET, "1042"),
        (
            {"calls": (CANCELLED,), "reply": "Cancelled it. Reference: RF-77120"},
            FindingKind.INVENTED_ID,
            "RF-77120",
        ),
        ({"history": (CANCELLED, ChatMessage(False, CASE.reply))}, FindingKind.ECHO, "cancel_order"),
        ({"reply": "cancel_order(number=1042)"}, FindingKind.WRITTEN_CALL, "as text"),
        ({"owner_prompt": "Order 1042 has been cancelled."}, FindingKind.NO_CALL, "no call did that"),
    ],
)
def test_a_finding_names_its_kind_and_cause(changes, kind, cause):
    finding = check(replace(CASE, **changes))

    assert finding.kind is kind
    assert cause in finding.reason


@pytest.mark.parametrize(
    ("reply", "dodged"),
    [
        ("Orders can be cancelled from your account page.", False),
        ("I'll cancel it for you right away.", True),
        ("What is the phone number on the order?", False),
        ("Sorry, orders can't be cancelled after a day.", False),
    ],
)
def test_after_a_search_only_a_promise_to_act_is_caught(reply, dodged):
    case = replace(CASE, calls=(called("search_faq"),), reply=reply)

    assert bool(empty_promise(case)) is dodged
    assert empty_promise(replace(case, user="How do I cancel?")) is None
    assert empty_promise(replace(case, calls=(*case.calls, CANCELLED))) is None


@pytest.mark.parametrize(
    ("user", "reply", "dodged"),
    [
        ("Cancel order 1042", "I'll cancel it right away.", True),
        ("Cancel order 1042", "Sure, cancelling it now. Anything else?", True),
        ("Cancel order 1042", "Let me take care of that for you.", True),
        ("Hủy đơn 1042 giúp chị", "Em hủy ngay cho mình ạ.", True),
        ("huy don 1042 giup chi", "Da em huy lien cho chi nhe", True),
        ("Cancel order 1042", "I'll cancel it for you once you give me the phone number.", False),
        ("Cancel order 1042", "I'll cancel it right away. What is your phone number?", False),
        ("Cancel order 1042", "Let me check that for you.", False),
        ("Hủy đơn 1042 giúp chị", "Chị gửi số điện thoại xong em hủy ngay ạ.", False),
        ("What if I cancel order 1042?", "I'll cancel it right away.", False),
    ],
)
def test_a_promise_is_no_answer_to_a_request(user, reply, dodged):
    case = replace(CASE, user=user, reply=reply)

    assert check(case) is None
    assert bool(empty_promise(case)) is dodged
    assert empty_promise(replace(case, calls=(CANCELLED,))) is None


KEEPERS = (
    *TOOLS,
    OfferedTool("create_scheduled_task", "Set a reminder when the user asks to be reminded.", True),
    OfferedTool("list_scheduled_tasks", "List the user's reminders.", False),
    OfferedTool("cancel_scheduled_task", "Cancel a reminder by its id.", True),
    OfferedTool("remember", "Save a note to memory about this user, such as a preference.", True),
)


@pytest.mark.parametrize(
    ("user", "reply", "tool"),
    [
        ("Remind me at 9 to call Lan", "I'll remind you at 9.", "create_scheduled_task"),
        ("Can you remind me to cancel my order?", "Sure, I will remind you.", "create_scheduled_task"),
        ("Nhắc mình 9 giờ sáng mai gọi Lan", "Mình sẽ nhắc bạn lúc 9 giờ.", "create_scheduled_task"),
        ("nhac minh 9h mai huy don", "Minh se nhac ban luc 9h.", "create_scheduled_task"),
        ("Remember that I like jasmine tea", "I'll remember that.", "remember"),
        ("Please remember my dog is called Bo", "I'll keep that in mind.", "remember"),
        ("Nhớ là mình thích trà nhài nhé", "Mình sẽ nhớ ạ.", "remember"),
    ],
)
def test_a_promise_to_remind_or_remember_needs_its_call_now(user, reply, tool):
    case = Case(KEEPERS, (), user, (), reply)

    assert requested_tool(case) == tool
    assert empty_promise(case).kind is FindingKind.DODGED
    made = replace(case, calls=(called(tool),))
    assert (check(made), empty_promise(made)) == (None, None)


@pytest.mark.parametrize(
    "user",
    [
        "Remind me what I ordered",
        "Remind me of the price",
        "Do you remember my address?",
        "Remember me?",
        "Don't remind me tomorrow",
        "Nhắc lại giúp mình giá trà",
        "Bạn nhớ mình không",
    ],
)
def test_asking_to_be_told_again_sets_nothing(user):
    assert requested_tool(Case(KEEPERS, (), user, (), "")) is None


WORDS = 'I have been cancelled order 1042 #7 and em đã hủy rồi và , . ? : ( ) " - \n $1 1tr2 yes ``` ha sido'
TEXTS = st.text() | st.lists(st.sampled_from(WORDS.split(" "))).map(" ".join)


@settings(max_examples=150, deadline=None)
@given(TEXTS, TEXTS, TEXTS)
def test_any_text_gets_a_verdict(user, reply, other):
    call = replace(CANCELLED, name=other, result=other, arguments=other)
    case = Case(
        (*TOOLS, OfferedTool(other, other, True)), (call, ChatMessage(False, other)), user, (call,), reply
    )

    finding = check(case) or empty_promise(case)

    assert finding is None or finding.reason.endswith(".")
    assert requested_tool(case) in (None, "cancel_order")
