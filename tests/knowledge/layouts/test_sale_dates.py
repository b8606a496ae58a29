"""A sale's dates, as spreadsheets save them."""

from datetime import date

import pytest

from tests.knowledge.spreadsheets import reading_of

WOOCOMMERCE = "Type,Name,Regular price,Sale price,Date sale price starts,Date sale price ends"


def read(*periods, header=WOOCOMMERCE):
    rows = [f'simple,Jug {n},10,8,"{starts}","{ends}"' for n, (starts, ends) in enumerate(periods)]
    reading = reading_of("\n".join([header, *rows]), today=date(2026, 3, 10))
    return reading.entries[0].variants[0], [problem.message for problem in reading.problems]


@pytest.mark.parametrize(
    "period",
    [
        ("2026/3/2", "2026/3/31"),
        ("2026-03-02T00:00:00+07:00", "2026-03-31T23:59:59Z"),
        ("3/2/2026 0:00", "3/31/2026 23:59"),
        ("3/2/26 12:00 AM", "3/31/26 11:59 PM"),
        ("02/03/2026", "31/03/2026"),
        ("02.03.2026 00:00", "31.03.2026 23:59"),
        ("2-Mar-26", "March 31, 2026"),
        ("ngày 2 tháng 3 năm 2026", "20260331"),
        ("46083", "46112.99999"),
    ],
)
def test_a_date_is_read_in_any_usual_form(period):
    variant, problems = read(period)
    assert (variant.sale.starts, variant.sale.ends) == (date(2026, 3, 2), date(2026, 3, 31))
    assert (variant.price, problems) == (8, [])


def test_another_row_shows_whether_days_or_months_come_first():
    variant, problems = read(("3/4/2026", ""), ("", "3/31/2026"))
    assert (variant.sale.starts, problems) == (date(2026, 3, 4), [])
    variant, problems = read(("3/4/2026", ""), ("", "31/3/2026"))
    assert (variant.sale.starts, problems) == (date(2026, 4, 3), [])


def test_an_ambiguous_date_is_asked_about_and_only_its_certain_days_are_on_sale():
    variant, (problem,) = read(("3/4/2026", ""))
    assert "is it 3 April or 4 March?" in problem
    assert (variant.price, variant.on(date(2026, 4, 3)).price) == (10, 8)


@pytest.mark.parametrize(
    ("period", "price", "said"),
    [
        (("soon", ""), 10, "is not a date"),
        (("2026-02-30", ""), 10, "is not a date"),
        (("2026-03-31", "2026-03-01"), 10, "after the sale's start"),
        (("2026-03-10 18:00", ""), 8, "that whole day"),
    ],
)
def test_a_date_that_cannot_be_kept_to_is_reported(period, price, said):
    variant, (problem,) = read(period)
    assert (variant.price, said in problem) == (price, True)


@pytest.mark.parametrize(
    "header", ["Kind,Name,Price,Sale price,Sale starts,Sale ends", "Loại,Tên,Giá,Giá KM,Từ ngày,Đến ngày"]
)
def test_a_sale_ends_in_an_ordinary_table_too(header):
    variant, _ = read(("1/2/2026", "28/2/2026"), header=header)
    assert (variant.price, variant.on(date(2026, 2, 28)).price) == (10, 8)
