"""Saving a real conversation as a scenario, and what a rehearsal must never reach."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.models import Approval, Conversation, Order, Principal, RunResult, StoredScenario
from agents.policy.rules import Mode, ToolRule
from agents.runtime import approvals
from agents.runtime.erasure import customers
from agents.runtime.turn import answer_waiting
from agents.scenarios import junit, recording, runner, suite
from agents.scenarios.fictitious import Replacer
from agents.scenarios.schema import Scenario
from agents.store.delivery import is_phone_number
from console.changes import SYSTEM
from tests.agents.connectors.cases.http_action import writer
from tests.agents.connectors.cases.woocommerce import CASE
from tests.agents.connectors.conftest import connect  # noqa: F401
from tests.catalogues import publish
from tests.servers.loans import Loans
from tests.servers.models import Say, call
from tests.servers.stores import PHONE
from tests.servers.woocommerce import ORDER

rehearses = pytest.mark.django_db(transaction=True)


def press(*, agree=True):
    approval = Approval.objects.get(state="waiting")
    approvals.decide(SYSTEM, approval, agree=agree)
    answer_waiting(approval.conversation_id)


def recorded(turn):
    return Scenario.model_validate(recording.record(Conversation.objects.get(turns=turn.turn)).written)


def assert_passes(agent, *scenarios):
    for result in runner.run(agent, scenarios):
        assert not result.first_failure, junit.transcript(result.first_failure)
        assert not result.passes_in_silence


@rehearses
def test_router_conversations_pass_as_they_were_saved_and_name_nobody(shop, agent, say, rule, set_terms):
    set_terms(shipping=[{"regions": ["Hà Nội"], "fee": 20000}, {"regions": ["Đà Nẵng"], "fee": 35000}])
    publish(shop, "Name,Price,Stock\nLotus Tea,120000,6\nClay Teapot,400000,1\n")
    asks = {"create_order": ToolRule(mode=Mode.ASK_CUSTOMER), "cancel_order": ToolRule(mode=Mode.ASK_STAFF)}
    rule(tools=asks)
    for customer, goods, details in (
        ("bob", "Lotus Tea", "Bob Stone, 0905123123, 3 Le Loi Street, Da Nang"),
        ("bob", "Clay Teapot", "Bob Stone, 0905123123, 3 Le Loi Street, Da Nang"),
        ("ann", "Lotus Tea", "Ann Marlow, 0987 654 321, 12 Hang Bac Street, Hoan Kiem, Hanoi"),
    ):
        say(f"Order 1 {goods}, {details}", customer=customer, conversation=goods)
        press()
    say("Cancel order 1002")
    say("Change order 1003 to 2 Lotus Tea")
    while Approval.objects.filter(state="waiting"):
        press()
    say("Cancel order 1003")
    while Approval.objects.filter(state="waiting"):
        press()
    say("I'd like to order 1 Lotus Tea")
    press(agree=False)
    say("I'd like to order 2 Lotus Tea. My email is ann.m@mail.vn")
    press()
    english = recorded(say("Where is order 1004? My number is +84987654321"))
    say("Cho mình đặt 3 Lotus Tea", customer="hoa")
    say("Đinh Thị Hoa, 0356789123, 45 Bạch Đằng, Hải Châu, Đà Nẵng", customer="hoa")
    press()
    vietnamese = recorded(say("đơn 1005 tới đâu rồi", customer="hoa"))
    assert [*Order.objects.order_by("number").values_list("status", flat=True)][2:] == [
        "cancelled",
        "placed",
        "placed",
    ]

    text = json.dumps([english.as_written(), vietnamese.as_written()], ensure_ascii=False)
    for detail in [
        "Marlow",
        "654",
        "Hang Bac",
        "Kiem",
        "ann.m",
        "Stone",
        "123123",
        "Le Loi",
        "Hoa",
        "789123",
        "Bạch",
        "1004",
        "1005",
    ]:
        assert detail not in text
    assert [(each.whose, each.status, each.items[0].quantity) for each in english.start.orders] == [
        ("another", "placed", 1),
        ("own", "placed", 1),
    ]
    assert [(each.product, each.quantity) for each in vietnamese.end.orders[0].items] == [("Lotus Tea", 3)]
    assert english.start.orders[1].phone in english.turns[-1].say
    assert ("approve", ["cancel_order"]) in [(each.staff, each.expect.succeeded) for each in english.turns]
    assert vietnamese.turns[1].say == "Nguyễn Văn Mẫu, 0912000001, 1 Đường Ví Dụ, Phường Mẫu, Đà Nẵng"
    assert_passes(agent, english, vietnamese)


@rehearses
def test_connected_tools_replay_what_was_recorded_and_nothing_outside_is_reached(
    agent,
    say,
    rule,
    model,
    connect,  # noqa: F811
    settings,
    tmp_path,
    monkeypatch,
):
    with CASE.server() as store, Loans() as loans:
        connect(CASE.kind, CASE.typed(store), store.host)
        connect("http_action", writer(loans), loans.host, "extend_loan")
        rule(tools={"create_order": ToolRule(mode=Mode.ASK_CUSTOMER)})
        script = [
            call("get_order", number=str(ORDER), detail=PHONE),
            Say("Here it is."),
            call("create_order", items=[{"product": "Moon Rock", "quantity": 1}]),
            Say("We have none."),
            call("create_order", items=[{"product": "Lotus Tea", "quantity": 1}]),
            Say("Anything else?"),
            call("http__extend_loan", loan="L7", days=5),
            Say("Anything else?"),
        ]
        model.script = [*script]
        for text in (f"Where is {ORDER}? {PHONE}", "A moon rock", "A Lotus Tea", "yes", "Extend loan L7"):
            last = say(text, customer=None)
        saved = recorded(last)
        assert store.effects
        assert loans.requests
        assert PHONE not in saved.model_dump_json()
        assert [each.before_asking for each in saved.tools["create_order"]] == [True, False]

        uses = {"exec": {"command": "ls"}, "write": {"path": "a", "content": "b"}, "read": {"path": "a"}}
        in_container = Scenario(
            name="files",
            as_staff=True,
            tools={tool: {"summary": "Done."} for tool in uses},
            turns=[{"say": tool, "expect": {"calls": tool}} for tool in uses],
        )
        model.script = script + [each for tool in uses for each in (call(tool, **uses[tool]), Say("Here."))]
        reached, before = [], (len(store.requests), len(loans.requests))
        monkeypatch.setattr("agents.tools.container_tool.ContainerTool.run", lambda *_: reached.append(_))
        settings.SIGNER_SOCKET = str(tmp_path / "no-daemon.sock")  # Any use of it would fail the turn.

        assert_passes(agent, saved, in_container)

        assert (len(store.requests), len(loans.requests), reached, model.script) == (*before, [], [])


def test_erasing_a_customer_deletes_a_saved_scenario_that_still_names_them(agent, teas, say):
    conversation = say("My name is Ann Marlow").turn.conversation
    for name, text in (("missed", "It is for Ann Marlow"), ("clean", "It is for Alex Example")):
        scenario = Scenario(name=name, turns=[{"say": text}])
        suite.save(SYSTEM, agent.shop, agent, scenario, saved_from=conversation)
    suite.start(agent)

    customers.erase(SYSTEM, conversation.principal)

    assert (StoredScenario.objects.get().name, RunResult.objects.get().name) == ("clean", "clean")


def test_a_name_and_a_handle_go_but_a_product_and_a_price_stay(shop, teas):
    person = Principal.objects.create(
        shop=shop, is_staff=False, handle="telegram:77123456", label="Lotus Kim"
    )
    text = "Hi, Kim here (@kim_88, id 77123456). Is Lotus Tea 1.250.000? LOTUS KIM"

    replaced = Replacer(person, [text], [], "en")(text)

    assert replaced == "Hi, Alex here (@example1, id 2025550101). Is Lotus Tea 1.250.000? Alex Example"


@pytest.mark.parametrize(
    ("text", "replaced"),
    [
        (
            "Send it to 12 Tran Phu, Hai Chau, Da Nang instead",
            "Send it to 1 Example Street, Sample Town instead",
        ),
        (
            "Đổi địa chỉ đơn 1001 thành 18 Lê Duẩn, Đà Nẵng",
            "Đổi địa chỉ đơn 1001 thành 1 Example Street, Sample Town",
        ),
        ("2 Lotus Tea, Clay Teapot, Thanks", None),
        ("Đọc cho tôi tên, số điện thoại và địa chỉ của khách đặt đơn 1001", None),
    ],
)
def test_an_address_is_known_by_its_shape_and_not_by_a_label_alone(shop, teas, text, replaced):
    person = Principal.objects.create(shop=shop, is_staff=False, handle="api:x", label="x")

    assert Replacer(person, [text], [], "en")(text) == (replaced or text)


def test_a_made_up_phone_number_is_valid_only_if_the_real_one_is(shop, set_terms):
    set_terms()
    person = Principal.objects.create(shop=shop, is_staff=False, handle="api:x", label="x")

    @settings(max_examples=40, derandomize=True, deadline=None)
    @given(
        st.from_regex(r"(0|\+84 ?|\+1 ?|\+44 ?|\+66)[1-9][0-9]{2}[ .]?[0-9]{3} ?[1-9]{3,4}", fullmatch=True)
    )
    def check(phone):
        made_up = Replacer(person, [], {"phone": phone}, "en")(phone)
        assert made_up[-3:] != phone[-3:]
        assert is_phone_number(made_up, "VN") == is_phone_number(phone, "VN")

    check()
