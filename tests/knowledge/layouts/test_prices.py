from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.layouts.prices import PriceColumn

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)


def read(text, *others, **context):
    return PriceColumn.study([text, *others], **context).read(text)


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("1.590.000 ₫", "1590000", "VND"),
        ("1,590,000đ", "1590000", "VND"),
        ("199.000 VNĐ", "199000", "VND"),
        ("120.000đ/cái", "120000", "VND"),
        ("1,299.00", "1299", ""),
        ("1.299,00", "1299", ""),
        ("1 299,00 €", "1299", "EUR"),
        ("CHF 1'299.50", "1299.5", "CHF"),
        ("₹1,23,456", "123456", "INR"),
        ("12,5", "12.5", ""),
        ("0.299", "0.299", ""),
        ("199k", "199000", ""),
        ("1.500K", "1500000", ""),
        ("2k5", "2500", ""),
        ("1tr5", "1500000", ""),
        ("1tr05", "1050000", ""),
        ("1tr250", "1250000", ""),
        ("1 triệu 50 nghìn", "1050000", ""),
        ("2 triệu rưỡi", "2500000", ""),
        ("1,5 triệu đồng", "1500000", "VND"),
        ("$5", "5", "$"),
        ("$1,299", "1299", "$"),
        ("US$5 each", "5", "USD"),
        ("$5 AUD", "5", "AUD"),
        ("£.99", "0.99", "GBP"),
        ("１２．５", "12.5", ""),
        ("1.2995E+03", "1299.5", ""),
    ],
)
def test_a_price_is_understood(text, amount, currency):
    assert (read(text).amount, read(text).currency) == (Decimal(amount), currency)


@pytest.mark.parametrize(
    "text",
    [
        *("", "Liên hệ", "call 0901234567", "0901234567", "Free", "#N/A", "NaN", "inf", "1e99"),
        *("0", "0.00", "-5", "(5)", "10%", "5 kg", "1.2.3", "12,34,5", "1,590.000", "5 6", "€5 USD"),
        *("100k - 200k", "10-20", "50k/60k", "from $5", "Từ 199k", "199k+", "~200", "100k/2 cái"),
    ],
)
def test_what_is_not_one_positive_price_has_no_amount(text):
    assert (read(text).amount, read(text).readings) == (None, ())


@pytest.mark.parametrize(
    ("column", "amount"),
    [
        (["199.000", "1.590.000"], "199000"),
        (["1.299", "12,50"], "1299"),
        (["1,299", "12.50"], "1299"),
        (["1.299", "12.50"], "1.299"),
        (["199.000", "50.000đ"], "199000"),
        (["199.000", "85000", "1.5tr"], "199000"),
    ],
)
def test_the_rest_of_a_column_settles_an_ambiguous_price(column, amount):
    assert read(*column).amount == Decimal(amount)


@pytest.mark.parametrize(
    "column",
    [["1.299"], ["199.000", "250.000"], ["1,299", "15"], ["$1.299"], ["1.299", "12.50", "1.590.000"]],
)
def test_a_price_that_nothing_settles_is_left_open_until_the_merchant_answers(column):
    small, large = read(*column).readings
    assert (read(*column).amount, large) == (None, small * 1000)
    assert {read(*column, mark=mark).amount for mark in ".,"} == {small, large}


@pytest.mark.parametrize(
    ("header", "text", "amount", "currency"),
    [
        ("Giá (VNĐ)", "199.000", 199000, "VND"),
        ("price_usd", "$5", 5, "USD"),
        ("Giá (nghìn đồng)", "1.590", 1590000, "VND"),
        ("Giá (1.000đ)", "45", 45000, "VND"),
        ("Giá (x1000)", "45", 45000, ""),
        ("Giá (k)", "45", 45000, ""),
        ("Giá (triệu)", "1,5", 1500000, ""),
        ("Price per 1000", "45", 45, ""),
        ("Price per thousand", "45", 45, ""),
        ("Price (per 1,000 units)", "45", 45, ""),
        ("Giá size M", "45", 45, ""),
        ("Giá đóng gói", "45", 45, ""),
        ("Column D", "45", 45, ""),
    ],
)
def test_a_header_may_state_the_currency_and_the_unit(header, text, amount, currency):
    price = read(text, header=header)
    assert (price.amount, price.currency) == (amount, currency)


def test_the_merchants_currency_fills_gaps_and_overrides_nothing():
    found = [read(text, currency="VND").currency for text in ("199.000", "5 €", "$5")]
    assert found == ["VND", "EUR", "$"]
    assert read("$5", currency="CAD").currency == "CAD"


@seeded
@given(st.integers(1, 10**11), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_amount_with_cents_reads_back_in_any_style(cents, marks):
    amount = Decimal(cents) / 100
    assert read(f"{amount:,.2f}".translate(str.maketrans(",.", marks))).amount == amount


@seeded
@given(st.text("0123456789.,' -+ektr$đ/٣", max_size=14))
def test_any_text_gives_a_positive_amount_or_none(text):
    amount = read(text).amount
    assert amount is None or amount > 0
