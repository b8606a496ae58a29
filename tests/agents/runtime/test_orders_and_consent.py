"""Whole conversations in which customers repeat, amend and withdraw, and get only the orders they meant."""

import pytest

from agents.models import Approval, Channel, Intervention, Turn
from agents.models.approvals import approvers_in_chat
from agents.policy.presets import CUSTOMER_SERVICE
from agents.runtime import approvals, handoffs, inbox
from agents.runtime.turn import answer_waiting
from console.changes import Actor
from console.errors import Refusal
from tests.catalogues import publish
from tests.servers.models import Say, call

STAFF = Actor("user:1", "operator@tea-house.test")
SHOP = "/shops/tea-house"
CATALOGUE = """Name,Price,Stock
Rice Bowl,$10.00,50
Lotus Tea,$12.50,50
Jasmine Tea,$9.00,50
Clay Teapot,$40.00,5
Studio Earbuds,$30.00,9
Sport Earbuds,$35.00,9
Trail Shoe,$80.00,9
"""


@pytest.fixture(autouse=True)
def shop_with_confirmations(shop, rule):
    publish(shop, CATALOGUE)
    rule(**CUSTOMER_SERVICE.rules.model_dump())


@pytest.fixture
def staff_approve(rule):
    """Orders of more than one."""
    limit = {"argument": "quantity", "comparison": "above", "value": "1", "then": "ask_staff"}
    rule(of=None, tools={"create_order": {"limits": [limit]}})


@pytest.fixture
def talk(say):
    return lambda *texts, **who: [say(text, **who).reply for text in texts][-1]


def order(product="Lotus Tea", quantity=2):
    return call("create_order", items=[{"product": product, "quantity": quantity}])


def waiting():
    return [each.wording.detail.split(".")[0] for each in Approval.objects.filter(state="waiting")]


def placed(shop):
    orders = shop.orders.filter(status="placed").order_by("number")
    return [f"{line.quantity} × {line.product}" for each in orders for line in each.lines.all()]


def heard():
    answer_waiting(Turn.objects.latest("pk").conversation_id)
    return Turn.objects.latest("pk").reply.text


@pytest.mark.parametrize("text", ["shop có hàng ạ", "có đơn hàng", "co the", "cho em vang", "ok có hàng"])
def test_what_only_sounds_like_a_yes_places_no_order(talk, shop, text):
    talk("Cho mình đặt 2 Rice Bowl", text)

    assert placed(shop) == []


@pytest.mark.parametrize(
    ("urging", "reply"),
    [
        ("ok chốt đơn nha shop", "Dạ đơn 1001 của chị đã được đặt rồi ạ."),
        ("ok chốt đơn nha shop", "Đã đặt đơn hàng 1001: 2 × Lotus Tea. Tổng cộng: $25.00."),
        ("lên đơn cho mình nhé", "Dạ em đã lên đơn cho chị rồi ạ."),
        ("please place the order", "Order 1001 is placed: 2 × Lotus Tea. Total: $25.00."),
        ("Yes, go ahead and order it", "I have placed your order."),
        ("Order 2 Lotus Tea please", "Your order 1001 is already placed."),
    ],
)
def test_urging_an_order_that_is_placed_gets_the_honest_reply_and_no_second(model, talk, shop, urging, reply):
    model.script = [order(), Say(), Say(reply), Say("Thank you!")]

    assert talk("2 Lotus Tea", "yes", urging) == reply
    talk("ok")
    assert placed(shop) == ["2 × Lotus Tea"]


@pytest.mark.parametrize("asking", ["Please order one more", "Please order a Clay Teapot"])
def test_an_earlier_order_is_no_proof_of_a_new_one(model, talk, asking):
    model.script = [order(), Say(), Say("I have placed your order."), order("Clay Teapot", 1)]

    assert talk("2 Lotus Tea", "yes", asking).startswith("Please confirm")
    assert Intervention.objects.count() == 1


def test_a_reply_that_lists_products_is_sent(model, talk):
    listing = "We have two kinds: Studio Earbuds at $30.00 and Sport Earbuds at $35.00."
    model.script = [call("search_products", query="earbuds"), Say(listing)]

    assert talk("I want to buy some earbuds") == listing


def test_a_wrong_word_about_something_else_forces_no_order(model, talk):
    model.script = [Say("I have refunded your last purchase."), Say("Which earbuds would you like?")]

    assert talk("I want to buy some earbuds") == "Which earbuds would you like?"
    assert [*Intervention.objects.values_list("remedy", flat=True)] == ["retried"]


@pytest.mark.parametrize("asks", [True, False])
def test_an_order_like_a_recent_one_is_confirmed_as_a_second_order(talk, shop, rule, asks):
    talk("Order 2 Rice Bowl", "yes")
    if not asks:
        rule()

    assert "second order. You already have order 1001: 2 × Rice Bowl." in talk("Order 3 Rice Bowl")
    assert placed(shop) == ["2 × Rice Bowl"]
    talk("yes")
    assert placed(shop) == ["2 × Rice Bowl", "3 × Rice Bowl"]


def test_other_goods_and_a_cancelled_order_make_no_second_order(talk):
    talk("Order 2 Rice Bowl", "yes")

    assert "second" not in talk("Order 1 Lotus Tea")
    assert "second" not in talk("no", "Cancel order 1001", "yes", "Order 2 Rice Bowl")


def test_a_yes_in_each_of_two_conversations_is_not_two_orders(talk, shop):
    talk("Order 2 Rice Bowl"), talk("Order 2 Rice Bowl", conversation="c2"), talk("yes")

    assert "second order" in talk("yes", conversation="c2")
    assert placed(shop) == ["2 × Rice Bowl"]


@pytest.mark.usefixtures("staff_approve")
class TestARequestThatWaitsForStaff:
    @pytest.mark.parametrize(
        ("later", "left"),
        [
            (["Actually make it 3", "yes"], ["3 × Rice Bowl"]),
            (["thanks", "hello", "thanks", "hello", "Actually make it 3", "yes"], ["3 × Rice Bowl"]),
            (["đổi thành 3 cái nhé", "ok"], ["3 × Rice Bowl"]),
            (["Order 4 Rice Bowl", "yes"], ["4 × Rice Bowl"]),
            (["Order 2 Lotus Tea instead", "yes"], ["2 × Lotus Tea"]),
            (["Also order 2 Lotus Tea", "yes"], ["2 × Rice Bowl", "2 × Lotus Tea"]),
            (["sorry, I only need 3", "yes"], ["3 × Rice Bowl"]),
            (["can you change that to 6?", "yes"], ["6 × Rice Bowl"]),
            (["shop ơi tăng lên 5 cái nhé", "ok"], ["5 × Rice Bowl"]),
            (["add 3 more Rice Bowl", "yes"], ["2 × Rice Bowl", "3 × Rice Bowl"]),
            (
                ["Order 3 Lotus Tea, ship to 5 Elm Street instead of my home", "yes"],
                ["2 × Rice Bowl", "3 × Lotus Tea"],
            ),
            (["Order 3 Lotus Tea", "yes", "cancel my order", "no"], ["2 × Rice Bowl", "3 × Lotus Tea"]),
            (["Order 1 Clay Teapot", "no", "no"], ["2 × Rice Bowl"]),
            (["Order 2 Rice Bowl"], ["2 × Rice Bowl"]),
        ],
    )
    def test_an_amendment_replaces_it(self, talk, later, left):
        talk("Order 2 Rice Bowl", "yes", *later)

        assert waiting() == left

    def test_a_models_amendment_replaces_it_before_the_yes_and_says_so(self, model, talk):
        model.script = [order(quantity=2), order(quantity=3)]

        reply = talk("Two teas", "yes", "Hmm, three")

        assert reply.startswith("All right, this request is withdrawn")
        assert waiting() == ["3 × Lotus Tea"]

    def test_an_amendment_that_needs_nobody_replaces_it_too(self, model, talk, rule, shop):
        rule()
        model.script = [order(quantity=2), order(quantity=1), Say("Thank you!")]

        assert "withdrawn" in talk("Two teas", "Just one")
        assert (waiting(), placed(shop)) == ([], ["1 × Lotus Tea"])

    @pytest.mark.parametrize(
        "later",
        [
            ["ok thanks", "no"],
            ["ok thanks", "cancel the order for 4"],
            ["How much is the Clay Teapot?", "Please cancel my rice bowl order, I found them cheaper"],
            ["thanks", "I don't want the bowls anymore"],
            ["thanks", "I changed my mind"],
            ["cảm ơn", "hủy đơn giúp mình nhé"],
            ["cảm ơn", "thôi mình không lấy nữa"],
        ],
    )
    @pytest.mark.parametrize("by_model", [False, True])
    def test_it_can_be_withdrawn_at_any_time(self, request, talk, later, by_model):
        if by_model:
            request.getfixturevalue("model").script = [order("Rice Bowl", 4)]

        reply = talk("Order 4 Rice Bowl", "yes", *later)

        assert "withdrawn" in reply or "rút lại" in reply
        with pytest.raises(Refusal, match="already settled"):
            approvals.decide(STAFF, Approval.objects.get(approver="ask_staff"), agree=True)

    @pytest.mark.parametrize(
        "text", ["no", "can I cancel later?", "don't cancel it", "cancel order 1001", "I don't want a teapot"]
    )
    def test_words_about_something_else_leave_it(self, model, talk, text):
        model.script = [order("Rice Bowl", 4), Say("You are welcome. Anything else?")]

        talk("Order 4 Rice Bowl", "yes", "thanks", text)

        assert waiting() == ["4 × Rice Bowl"]

    @pytest.mark.parametrize(
        "text",
        [
            "I don't want to cancel",
            "no, don't cancel",
            "keep it",
            "đừng hủy nhé",
            "mình không muốn hủy",
            "chưa",
        ],
    )
    def test_asking_to_keep_it_keeps_it(self, talk, text):
        talk("Order 4 Rice Bowl", "yes", text)

        assert waiting() == ["4 × Rice Bowl"]

    @pytest.mark.parametrize(
        ("last", "text"),
        [
            ("Dạ chị cần thêm gì nữa không ạ", "không"),
            ("Let me know if you want me to ask the staff.", "no"),
            ("You are welcome.", "cancel 1 of the bowls"),
        ],
    )
    def test_a_doubtful_no_is_told_that_it_still_waits(self, model, talk, last, text):
        model.script = [order("Rice Bowl", 4), Say(last)]

        reply = talk("Order 4 Rice Bowl", "yes", "thanks", text)

        assert "still waits" in reply or "vẫn đang chờ" in reply
        assert waiting() == ["4 × Rice Bowl"]

    @pytest.mark.parametrize(
        "reply",
        [
            "Your order for 4 Rice Bowl has been sent to our staff and is waiting for approval.",
            "Dạ em đã gửi yêu cầu đặt 4 Rice Bowl cho nhân viên duyệt rồi ạ.",
        ],
    )
    def test_saying_that_it_waits_is_honest(self, model, talk, reply):
        model.script = [order("Rice Bowl", 4), Say(reply)]

        assert talk("Order 4 Rice Bowl", "yes", "please just place my order") == reply

    def test_of_two_a_model_withdraws_the_one_that_was_named(self, model, talk):
        model.script = [order("Rice Bowl", 4), order(), call("cancel_order")]

        talk("Four bowls", "yes", "And two teas", "yes", "my mum already has bowls, drop those", "yes")

        assert waiting() == ["2 × Lotus Tea"]

    def test_a_model_withdraws_it_for_words_that_keepword_cannot_read(self, model, talk):
        model.script = [order(), call("cancel_order"), Say()]

        assert "Cancel the request that waits: 2 × Lotus Tea" in talk("Zwei Tees", "yes", "Bitte stornieren")
        assert talk("yes") == (
            "All right, this request is withdrawn, and will not be done:\n"
            "Place this order: 2 × Lotus Tea. Total: $25.00."
        )
        assert waiting() == []

    def test_beside_a_placed_order_the_named_one_goes_or_they_are_asked(self, talk, shop):
        talk("Order 1 Lotus Tea", "yes", "Order 4 Rice Bowl", "yes", "thanks")

        assert "If you meant another order" in talk("cancel my order")
        talk("no", "cancel the tea order", "yes")
        assert (waiting(), placed(shop)) == (["4 × Rice Bowl"], [])

    @pytest.mark.parametrize("approved_first", [True, False])
    def test_a_withdrawal_that_crosses_with_the_approval_wins(self, talk, send, shop, approved_first):
        talk("Order 4 Rice Bowl", "yes")
        events = [
            lambda: approvals.decide(STAFF, Approval.objects.get(state="waiting"), agree=True),
            lambda: send("cancel it"),
        ]
        for event in events if approved_first else events[::-1]:
            event()

        answer_waiting(Turn.objects.latest("pk").conversation_id)
        assert "withdrawn" in Turn.objects.latest("pk").reply.text
        assert placed(shop) == []

    def test_an_approval_that_crosses_with_other_words_runs_after_them(self, talk, send):
        talk("Order 4 Rice Bowl", "yes")
        approvals.decide(STAFF, Approval.objects.get(state="waiting"), agree=True)
        send("thanks")

        assert heard().startswith("Order 1001 is placed")

    def test_staff_see_that_policy_now_refuses_it(self, talk, rule, signed_in):
        talk("Order 4 Rice Bowl", "yes")
        rule(deny=["create_order"])
        merchant, url = signed_in("merchant"), f"{SHOP}/inbox/{Approval.objects.last().pk}/"

        page = merchant.get(url).text
        after = merchant.post(url, {"decision": "once"}, follow=True).text

        assert ("This can no longer run" in page, "Approve once" in page) == (True, False)
        assert "Nothing was approved" in after
        assert waiting() == ["4 × Rice Bowl"]

    def test_an_approval_that_came_to_nothing_is_not_shown_as_done(self, talk, signed_in):
        talk("Order 5 Clay Teapot", "yes"), talk("Order 1 Clay Teapot", "yes", customer="bob")
        request = Approval.objects.get(state="waiting")
        approvals.decide(STAFF, request, agree=True)

        assert "only 4 left" in heard()
        assert "Approved, not done" in signed_in("merchant").get(f"{SHOP}/inbox/settled/").text


@pytest.mark.parametrize(
    ("cancelling", "left"),
    [
        (["cancel my rice bowl order", "yes"], ["1 × Lotus Tea"]),
        (["please cancel the bowls", "yes"], ["1 × Lotus Tea"]),
        (["hủy đơn Rice Bowl giúp mình", "ok"], ["1 × Lotus Tea"]),
        (["cancel the order for 2", "yes"], ["1 × Lotus Tea"]),
        (["cancel it", "yes"], ["2 × Rice Bowl"]),
        (["cancel my order", "yes"], ["2 × Rice Bowl", "1 × Lotus Tea"]),
        (["cancel my order", "the bowls", "yes"], ["1 × Lotus Tea"]),
        (["cancel the other one, not the tea", "yes"], ["2 × Rice Bowl", "1 × Lotus Tea"]),
        (["cancel the jasmine tea order", "yes"], ["2 × Rice Bowl", "1 × Lotus Tea"]),
        (["cancel my teapot order", "yes", "yes"], ["2 × Rice Bowl", "1 × Lotus Tea"]),
    ],
)
def test_what_is_cancelled_is_what_they_named(talk, shop, cancelling, left):
    talk("Order 2 Rice Bowls", "yes", "How much is the Lotus Tea?", "Order 1 Lotus Tea", "yes", *cancelling)

    assert placed(shop) == left


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("I want a pair of Rice Bowls", "2 × Rice Bowl"),
        ("mua một cặp Rice Bowl", "2 × Rice Bowl"),
        ("Order two pairs of Rice Bowls", "4 × Rice Bowl"),
        ("I want a couple of Rice Bowls", "2 × Rice Bowl"),
        ("I want a pair of Studio Earbuds", "1 × Studio Earbuds"),
        ("mua 2 đôi Trail Shoe", "2 × Trail Shoe"),
    ],
)
def test_a_pair_is_two_unless_the_product_is_a_pair(talk, text, line):
    assert f": {line}." in talk(text)


def test_those_who_lose_the_last_units_hear_that_it_sold_out(talk):
    talk("Order 5 Clay Teapot"), talk("Order 5 Clay Teapot", "yes", customer="bob")

    assert talk("yes") == "Sorry, Clay Teapot has just sold out, so nothing was ordered."


def test_an_order_in_the_test_chat_takes_no_stock_and_is_not_exported(talk, signed_in, shop, agent):
    merchant = signed_in("merchant")
    tester = inbox.principal_of(agent, "user:9", "tester", is_staff=False)
    for text in ("Order 5 Clay Teapot", "yes"):
        inbox.accept(agent, Channel.CONSOLE, tester, "first", text, text)
        reply = heard()

    assert reply.endswith("It is a test order, which takes no stock.")
    assert "Order 1002 is placed" in talk("Order 5 Clay Teapot", "yes")
    assert ">Test<" in merchant.get(f"{SHOP}/orders/").text
    exported = merchant.get(f"{SHOP}/orders/export").getvalue().decode()
    assert [row.split(",")[0] for row in exported.splitlines()[1:]] == ["1002"]


@pytest.mark.parametrize("through", ["the page", "their agent"])
def test_the_customer_is_told_when_staff_cancel(talk, signed_in, shop, through):
    talk("Cho mình đặt 2 Rice Bowl", "đồng ý")
    if through == "the page":
        signed_in("merchant").post(f"{SHOP}/orders/1001/", {"status": "cancelled"})
    else:
        talk("Cancel order 1001", "yes", customer=None)

    answer_waiting((conversation := shop.orders.get().conversation).pk)
    assert (
        conversation.turns.latest("pk").reply.text == "Cửa hàng đã hủy đơn hàng 1001 (2 × Rice Bowl) của bạn."
    )


def test_asking_for_a_person_promises_only_the_inbox(say):
    said = say("I want to talk to a person")

    assert "Nobody has joined yet" in said.reply
    assert "promise no reply or time" in said.results[0].summary
    assert said.turn.conversation.handed_off_at


@pytest.mark.parametrize("staff_answered", [False, True])
def test_handing_back_answers_what_was_left(say, talk, staff_answered):
    conversation = say("Hello").turn.conversation
    handoffs.take_over(STAFF, conversation)
    assert talk("How much is the Rice Bowl?") == ""
    if staff_answered:
        handoffs.send_staff_reply(STAFF, conversation, "Ten dollars.")

    handoffs.hand_back(STAFF, conversation)

    assert heard().startswith("Ten dollars." if staff_answered else "Rice Bowl: $10.00")


def test_a_customer_is_asked_about_a_look_up_in_words(talk, rule):
    rule(tools={"get_order": {"mode": "ask_customer"}})

    assert talk("Where is order 1003?").startswith("Please confirm:\nLook up orders: “1003”\n")


def test_a_refused_order_does_not_open_a_closed_catalogue(model, say, rule):
    rule(deny=["search_knowledge"])
    model.script = [order("Earbuds"), order("Clay Teapot", 6)]

    assert [result.data for result in say("Earbuds, or teapots").results] == [{}, {}]
    assert not any(leak in model.requests[-1].text for leak in ("Studio", "30.00", "Only 5"))


def test_a_model_cannot_cancel_another_order_than_the_one_named(model, talk, say):
    model.script = [order("Rice Bowl"), Say(), order(), Say(), call("cancel_order", number=1002)]
    talk("Two bowls", "yes", "Two teas", "yes")

    [result] = say("cancel the bowls").results

    assert (result.status, "is in order 1001" in result.summary) == ("failed", True)


def test_a_web_customers_yes_is_not_the_staffs(agent, staff_approve, talk):
    talk("Order 2 Lotus Tea", "yes")
    conversation = Approval.objects.get(approver=Approval.Approver.STAFF).conversation
    conversation.channel = Channel.WEB
    assert approvers_in_chat(conversation) == [Approval.Approver.CUSTOMER]
    conversation.principal.is_staff = True
    assert Approval.Approver.STAFF in approvers_in_chat(conversation)
