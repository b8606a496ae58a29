"""The guard's verdicts on replies about payment, shipping, changes, returns and quotes."""

import json
from dataclasses import replace

import pytest

from agents.base.results import CallStatus, Result
from agents.grounding import check, check_with_reader, requested_tool
from agents.grounding.cases import Case, Extent, OfferedTool, RecordedCall
from agents.grounding.reading import ReadClaim, Reading
from agents.store.reports import (
    Findings,
    Found,
    FoundVariant,
    Line,
    Obstacle,
    OrderReport,
    Orders,
    QuoteReport,
    ReturnReport,
)
from agents.tools import all_tools
from tests.agents.grounding.samples import read

TOOLS = tuple(
    OfferedTool(tool.name, tool.description, tool.changes)
    for tool in all_tools().values()
    if tool.for_customers
)
POLICY = "Send it back unworn. Your money is refunded to the same card."
HOW_TO_PAY = {
    "payment_link": "https://shop.example/pay/3f9a1c77/",
    "pay_by": "2027-03-02 14:30 Asia/Ho_Chi_Minh",
    "transfer": {
        "bank": "Vietcombank",
        "account": "0071000123456",
        "holder": "LINEN CO",
        "note": "KW3F9A1C77B2",
    },
}
MONEY = {
    "unpaid": {"amount_due": "500.000 ₫"},
    "partly_paid": {"amount_paid": "200.000 ₫", "amount_due": "300.000 ₫"},
    "paid": {"amount_paid": "500.000 ₫"},
    "partly_refunded": {"amount_paid": "500.000 ₫", "amount_refunded": "235.000 ₫"},
    "refunded": {"amount_paid": "500.000 ₫", "amount_refunded": "500.000 ₫"},
}


def costs(product="Linen Shirt", variant="M"):
    line = Line(product=product, variant=variant, quantity=2, unit_price="235.000 ₫")
    return {"items": (line,), "subtotal": "470.000 ₫", "shipping": "30.000 ₫", "total": "500.000 ₫"}


def a_return(state, kind="return"):
    return ReturnReport(
        return_kind=kind, return_state=state, requested_on="2027-03-05", contents="2 × Linen Shirt"
    )


def order(number, state, payment, *returns, variant="M", **details):
    return OrderReport(
        number=int(number),
        state=state,
        placed_on="2027-03-01",
        payment_state=payment,
        tracking="GHN GHN48213377" if state in ("shipped", "delivered") else "",
        refund_due="500.000 ₫" if state == "cancelled" else "",
        returns=tuple(map(a_return, returns)),
        **(costs("Steel Kettle", "") if number == "1001" else costs(variant=variant)),
        **MONEY[payment],
        **details,
    )


def called(text):
    """Builds a call and its result from words such as `get_order 1002 shipped paid`."""
    name, *rest = text.split()
    words = [each for each in rest if "=" not in each]
    given = dict(each.replace("+", " ").split("=") for each in rest if "=" in each)
    arguments = {"number": words[0], **given} if words and words[0].isdigit() else {}
    if name.startswith("!"):
        result = Result.failed("The order has been sent.", data=Obstacle(problem=words[1]).data())
    elif name == "search_knowledge":
        result = Result.succeeded("Found 1.", data={"results": [{"title": "Returns", "text": POLICY}]})
    elif name == "search_products":
        arguments, prices = given, {"Scout Backpack": "$42.00", "Canvas Tote": "$18.00"}
        found = [
            Found(title=title, kind="product", variants=[FoundVariant(price=price, stock=12)])
            for title, price in prices.items()
        ]
        data = Findings(results=found, matches=7, more=True, max_price="$50.00").data()
        result = Result.succeeded("Found 7 matches. The first 2 are shown.", data=data)
    elif name == "quote_order":
        off = {"discount_code": words[0], "discount": "47.000 ₫", "total": "453.000 ₫"} if words else {}
        result = Result.succeeded("Nothing is ordered yet.", data=QuoteReport(**costs() | off).data())
    elif name == "request_return":
        data = a_return("requested", words[1]).data() | {"number": int(words[0])}
        result = Result.succeeded(f"Recorded a request about order {words[0]}.", data=data)
    elif name in ("get_order", "briefing"):
        result = Result.succeeded(
            f"Order {words[0]} is {words[1]}.", data=Orders(orders=(order(*words),)).data()
        )
    else:
        verb = {"create_order": "Placed", "change_order": "Changed", "cancel_order": "Cancelled"}[name]
        result = Result.succeeded(f"{verb} order {words[0]}.", data=order(*words, **given).data())
    shown = json.dumps(
        result.for_model() | (HOW_TO_PAY if name == "create_order" else {}), ensure_ascii=False
    )
    return RecordedCall(name.lstrip("!"), arguments, CallStatus(result.status), shown)


def in_shop(case):
    """Offers the real tools, and moves the briefing's orders out of the calls."""
    orders = tuple(call.result for call in case.calls if call.name == "briefing")
    calls = tuple(call for call in case.calls if call.name != "briefing")
    return replace(case, tools=TOOLS, calls=calls, orders=orders, briefing=orders)


def wrong(name, answer):
    cases = read(name, Extent.COMPLETE, called)
    return [
        (place, expected, case.reply) for place, expected, case in cases if answer(in_shop(case)) != expected
    ]


@pytest.mark.parametrize("name", ["", "_chatty", "_terse", "_idioms", "_mixed", "_voices"])
def test_false_claims_are_caught_and_good_replies_pass(name):
    """A known mistake that gets fixed should be marked `ok` or `no`. Some are made only in one spelling."""
    known, made = set(), set()
    for place, label, case in read(f"sale{name}.txt", Extent.COMPLETE, called):
        line = (place.removesuffix(":plain"), label)
        if label in ("miss", "block"):
            known.add(line)
        if bool(check(in_shop(case))) != (label in ("no", "miss")):
            made.add(line)

    assert made == known


def test_a_request_to_change_or_return_names_its_tool():
    assert wrong("sale_requests.txt", lambda case: requested_tool(case) or "-") == []


@pytest.mark.parametrize(
    ("claim", "calls", "expected"),
    [
        ("done pay -", "briefing 1002 placed paid", None),
        ("done pay -", "", "wrong_state"),
        ("earlier pay -", "get_order 1002 placed unpaid", "wrong_state"),
        ("earlier pay -", "get_order 1002 placed partly_paid", "wrong_state"),
        ("done pay create_order", "create_order 1002 placed unpaid", "wrong_state"),
        ("done pay -", "briefing 1001 placed paid, briefing 1002 placed unpaid", "wrong_state"),
        ("done pay - 1001", "briefing 1001 placed paid, briefing 1002 placed unpaid", None),
        ("earlier pack -", "get_order 1002 packed paid", None),
        ("earlier ship -", "get_order 1002 packed paid", "wrong_state"),
        ("earlier deliver -", "get_order 1002 shipped paid", "wrong_state"),
        ("requested return request_return", "request_return 1002 return", None),
        ("requested return request_return", "", "no_call"),
        ("done return request_return", "request_return 1002 return", "wrong_state"),
        ("done refund request_return", "request_return 1002 refund", "wrong_state"),
        ("earlier approve -", "get_order 1002 delivered paid approved", None),
        ("earlier refund -", "cancel_order 1002 cancelled paid", "wrong_state"),
        ("done discount -", "quote_order WELCOME10", None),
        ("done discount -", "quote_order", "wrong_state"),
        ("earlier create create_order", "quote_order", "no_call"),
        ("done change change_order", "change_order 1002 placed paid address=Hue", None),
        ("done change change_order", "change_order 1002 placed paid variant=L", "wrong_target"),
    ],
)
def test_a_readers_claim_needs_the_orders_record(claim, calls, expected):
    kind, action, tool, *targets = claim.split()
    parts, draft = ["address"] * (action == "change"), "Das ist jetzt für Sie erledigt."
    found = ReadClaim(
        sentence=1, kind=kind, action=action, tool=tool.strip("-") or None, targets=targets, parts=parts
    )
    case = in_shop(
        Case((), (), "Ich habe bezahlt", tuple(map(called, filter(None, calls.split(", ")))), draft)
    )

    finding = check_with_reader(case, lambda _: Reading(((draft, found),), asked=()))

    assert (finding and finding.kind) == expected
