"""How a shop gets its currency, and what becomes of prices that cannot be in it."""

import pytest

from console import installation
from console.changes import SYSTEM
from knowledge.models import Version, VersionState
from knowledge.pipeline import drafts, sync
from tests.catalogues import publish

SAIGON, NEW_YORK = "Asia/Ho_Chi_Minh", "America/New_York"


def prices(shop):
    return [variant.price for record in shop.records.filter(live=True) for variant in record.entry.variants]


def reviewed(shop, text, name):
    return sync.process(drafts.submit(SYSTEM, shop, name, text.encode()).pk)


@pytest.mark.parametrize(
    ("zone", "header", "price", "currency"),
    [
        (SAIGON, "Name,Price", "€12.50", "EUR"),
        (SAIGON, "Name,Price", "$12.50", "USD"),
        ("Asia/Singapore", "Name,Price", "$12.50", "SGD"),
        ("UTC", "Tên sản phẩm,Giá", "5000", "VND"),
        ("UTC", "Tên sản phẩm,Giá", "12.50", "USD"),
        ("Asia/Bangkok", "Name,Price", "690000", "VND"),
        ("Asia/Bangkok", "Name,Price", "690", "THB"),
        ("Asia/Jakarta", "Name,Price", "690000", "IDR"),
        (SAIGON, "Name,Price", "128.00", "USD"),
        ("Europe/Paris", "Name,Price", "128.00", "EUR"),
        ("UTC", "Name,Price", "128", "USD"),
    ],
)
def test_the_first_catalogue_gives_a_new_shop_its_currency(db, zone, header, price, currency):
    shop = installation.create_shop(SYSTEM, "new", "New", zone)
    publish(shop, "Question,Answer\nDo you ship?,Yes we do.\n", "faq.csv")
    assert shop.currency == ""
    publish(shop, f"{header}\nBackpack,{price}\n")
    publish(shop, "Name,Price\nKettle,£20\n", "later.csv")
    shop.refresh_from_db()
    assert shop.currency == currency
    assert None not in prices(shop)


def test_an_older_shop_keeps_no_currency_and_is_asked_for_one(shop, signed_in):
    publish(shop, "Name,Price\nBackpack,128.00\n")
    shop.refresh_from_db()
    assert shop.currency == ""
    assert "without a currency" in signed_in("merchant").get("/shops/tea-house/knowledge/").text


@pytest.mark.parametrize(
    ("currency", "price", "is_kept"),
    [
        ("VND", "45.5", False),
        ("VND", "199", False),
        ("VND", "690000.00", True),
        ("VND", "$128.00", True),
        ("USD", "690000", False),
        ("USD", "1299", True),
        ("JPY", "12.5", False),
        ("JPY", "128", True),
    ],
)
def test_a_price_that_cannot_be_in_the_shops_currency_is_not_sold(shop, set_terms, currency, price, is_kept):
    set_terms(currency)
    version = publish(shop, f"Name,Price\nBackpack,{price}\n")
    assert (prices(shop) != [None], not version.report.currency_question) == (is_kept, is_kept)


@pytest.mark.parametrize(("other", "currencies"), [("45", ["USD", "USD"]), ("690000", [None, ""])])
def test_only_a_whole_file_with_cents_is_taken_for_dollars(shop, set_terms, other, currencies):
    set_terms("VND")
    version = publish(shop, f"Name,Price\nBackpack,128.00\nKettle,{other}\n")
    variants = [record.entry.variants[0] for record in shop.records.order_by("title")]
    assert [each.price and each.currency for each in variants] == currencies
    assert ("US dollars" in version.report.currency_question) == ("USD" in currencies)


def test_the_review_shows_the_guess_and_asks_about_a_later_file(db, signed_in):
    shop = installation.create_shop(SYSTEM, "new", "New", NEW_YORK)
    merchant = signed_in("merchant", at=shop)
    first = reviewed(shop, "Name,Price\nBackpack,128.00\n", "bags.csv")
    second = reviewed(shop, "Name,Price\nSpeaker,690000\n", "speakers.csv")

    def page(draft):
        return merchant.get(f"/shops/new/knowledge/sources/{draft.source_id}/review/").text

    def decide(draft, **fields):
        return merchant.post(f"/shops/new/knowledge/versions/{draft.pk}/decide", fields, follow=True).text

    assert "$128.00" in page(first)
    assert "currency is now USD" in decide(first, publish="")
    assert Version.objects.get(pk=second.pk).state == VersionState.DISCARDED  # It was read as VND.
    again = sync.process(second.source.versions.draft().pk)
    assert "Which currency are these prices in?" in page(again)
    assert "$690,000" not in page(again)
    decide(again, currency="vnd")
    assert "690.000 ₫" in page(sync.process(second.source.versions.draft().pk))
