"""The page of a shop's terms of sale, used as a browser would."""

import random
from datetime import datetime
from decimal import Decimal

import pytest
from django.forms import ValidationError
from lxml import html

from agents.ops.demo import TERMS
from agents.store.terms import Terms, terms_of
from agents.views.terms_forms import RuleForm, read_amount
from tests.catalogues import publish
from tests.conftest import NO_TERMS

PAGE = "/shops/tea-house/orders/settings"


@pytest.fixture
def merchant(signed_in):
    return signed_in("merchant")


@pytest.fixture
def submit(merchant):
    """`submit(page, rule_0_fee="30k")` posts a page's form with those changes, and returns the next page."""

    def submit(page=None, **changes):
        fields = {}
        for name, value in (
            html.fromstring(page or merchant.get(PAGE).text).get_element_by_id("terms").form_values()
        ):
            fields.setdefault(name, []).append(value)
        for name, value in changes.items():
            fields[name.replace("_", "-", 2) if name.startswith(("rule_", "code_")) else name] = value
        return merchant.post(PAGE, fields, follow=True).text

    return submit


def test_saving_untouched_changes_nothing(shop, submit, set_terms):
    page = submit()
    shop.refresh_from_db()
    assert "Saved." in page
    assert "Not set up yet: Currency, Delivery details, Shipping, Ways to pay, Returns" in page
    assert (terms_of(shop), shop.currency) == (NO_TERMS, "")
    set_terms(**dict(TERMS))
    assert "Saved." in submit()
    assert terms_of(shop) == TERMS


def test_rows_come_and_go_without_losing_what_was_typed(shop, submit):
    page = submit(add="rule", currency="VND", opens_0="09:00", closes_0="18:00")
    page = submit(page, add="rule", rule_0_regions="Huế", rule_0_fee="oops")
    page = submit(page, add="code", rule_1_regions="Hà Nội; Đà Nẵng", rule_1_fee="30k")
    page = submit(page, remove="rule-0", code_0_code="tet", code_0_off="12,5 %", rule_1_free_from="1tr5")
    assert terms_of(shop) == NO_TERMS
    ways = {"ways_to_pay": ["cash_on_delivery", "bank_transfer"], "first_way": "bank_transfer"}
    assert "Saved." in submit(page, **ways, bank="970436", number="0011 0012 345", holder="TEA HOUSE")
    expected = {
        "shipping": [{"regions": ["Hà Nội", "Đà Nẵng"], "fee": 30000, "free_from": 1500000}],
        "codes": [{"code": "TET", "percent": "12.5"}],
        "ways_to_pay": ["bank_transfer", "cash_on_delivery"],
        "bank": {"bin": "970436", "number": "00110012345", "holder": "TEA HOUSE"},
        "hours": {0: ["09:00", "18:00"]},
    }
    assert terms_of(shop) == Terms(**dict(NO_TERMS) | expected)
    assert "Saved." in submit()
    assert terms_of(shop) == Terms(**dict(NO_TERMS) | expected)


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"rule_1_regions": "TP.HCM"}, "listed twice"),
        ({"rule_0_regions": ""}, "listed twice"),
        ({"code": ["1", "1"], "code_1_code": "welcome10", "code_1_off": "5k"}, "listed twice"),
        ({"rule_0_fee": "30"}, "could be two amounts"),
        ({"rule_0_fee": ""}, "Give a fee"),
        ({"code_0_off": "110%"}, "up to 100%"),
        ({"code_0_code": "a\0b"}, "errorlist"),
        ({"ways_to_pay": "card"}, "Cards need Stripe"),
        ({"first_way": "card"}, "that are ticked"),
        ({"bin": "97"}, "six digits"),
        ({"number": ""}, "4 to 19"),
        ({"closes_2": ""}, "Give both times"),
        ({"currency": "USD", "keeps_amounts": "on"}, "needs the currency VND"),
        ({"currency": "XYZ"}, "valid choice"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_saved(shop, submit, set_terms, changes, error):
    set_terms(**dict(TERMS))
    assert error in submit(**changes)
    assert terms_of(shop) == TERMS


def test_the_second_of_two_people_is_told_before_replacing_the_first(shop, merchant, submit):
    opened = merchant.get(PAGE).text
    submit(return_days="30")
    refused = submit(opened, return_days="5")
    assert "have changed since" in refused
    assert terms_of(shop).return_days == 30
    submit(refused)
    assert terms_of(shop).return_days == 5


def test_a_change_of_currency_is_confirmed_and_odd_prices_are_pointed_out(shop, submit, set_terms):
    set_terms("USD")
    publish(shop, "Name,Price\nBackpack,128.00\n")
    page = submit(currency="VND")
    shop.refresh_from_db()
    assert ("Amounts are not converted" in page, shop.currency) == (True, "USD")
    assert "“128.00” are charged in VND" in submit(page, keeps_amounts="on")


def test_the_form_with_only_needs_details_leaves_the_other_terms(shop, merchant, set_terms):
    set_terms(**dict(TERMS))
    merchant.post(PAGE)
    assert terms_of(shop) == TERMS.model_copy(update={"needs": ()})
    merchant.post(PAGE, {"needs_details": "on"})
    assert terms_of(shop) == TERMS.model_copy(update={"needs": ("phone", "address")})


@pytest.mark.parametrize(
    ("text", "currency"),
    [("30.000", "USD"), ("4.99", "JPY"), ("$5", "VND"), ("5", ""), ("-5", "USD"), ("5/kg", "USD")],
)
def test_a_doubtful_amount_is_refused(text, currency):
    with pytest.raises(ValidationError):
        read_amount(text, currency)


def test_every_amount_that_is_shown_reads_back():
    rng = random.Random(1)
    for _ in range(500):
        currency, places = rng.choice([("VND", 0), ("JPY", 0), ("USD", 2), ("EUR", 2), ("KWD", 2)])
        fee = Decimal(rng.randrange(500, 10 ** rng.randrange(3, 12))).scaleb(-places)
        [rule] = Terms(shipping=[{"fee": fee}]).shipping
        assert read_amount(RuleForm.shown(rule, currency)["fee"], currency) == fee


def test_hours_may_run_past_midnight():
    terms = Terms(hours={0: ("18:00", "02:00"), 2: ("09:00", "17:00")})
    times = [(1, 1), (1, 17), (1, 18), (2, 1), (2, 2), (2, 19), (3, 9), (3, 17), (4, 1)]  # From a Monday.
    opened = [each for each in times if terms.is_open(datetime(2024, 1, *each))]  # noqa: DTZ001
    assert opened == [(1, 18), (2, 1), (3, 9)]
