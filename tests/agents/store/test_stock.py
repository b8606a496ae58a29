"""Stock levels: what is left is the last count, less everything sold since."""

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from agents.models import Order
from agents.runtime.order_status import set_status
from agents.store.stock import Stock
from agents.store.terms import terms_of
from audit.models import Receipt
from console.changes import SYSTEM
from knowledge.models import Record
from knowledge.pipeline import drafts, publishing, sync
from tests.agents.shopper import Shopper
from tests.catalogues import publish
from tests.conftest import NO_TERMS


def upload(shop, stock, price=5):
    return publish(shop, f"Name,Price,Stock\nMug,{price},{stock}\nJug,9,4")


def mug():
    return Record.objects.get(title="Mug", live=True)


def left():
    return Stock([mug()]).left(mug(), mug().entry.variants[0])


@pytest.fixture
def sell(agent):
    def sell(quantity, status=Order.Status.FULFILLED):
        result = Shopper(agent).call("create_order", items=[{"product": "Mug", "quantity": quantity}])
        if result.status == "succeeded" and status != Order.Status.PLACED:
            set_status(SYSTEM, Order.objects.latest("number"), status)
        return result.status == "succeeded"

    return sell


@pytest.fixture
def merchant(signed_in):
    return signed_in("merchant")


@pytest.fixture
def count(shop, merchant):
    def count(units, record=None, variant="default"):
        address = f"/shops/{shop.slug}/orders/stock/records/{(record or mug()).pk}"
        return merchant.post(address, {"variant": variant, "units": units}, follow=True).text

    return count


@pytest.mark.parametrize("status", [Order.Status.PLACED, Order.Status.FULFILLED])
def test_a_new_price_is_no_new_count_and_a_new_number_is(shop, sell, status):
    upload(shop, 3)
    sell(2, status)
    upload(shop, 3, price=6)
    assert (left(), sell(2)) == (1, False)
    upload(shop, 7, price=6)
    assert (left(), sell(7), left()) == (7, True, 0)


@pytest.mark.parametrize("status", [Order.Status.PLACED, Order.Status.FULFILLED])
def test_a_number_that_comes_back_is_a_new_count(shop, sell, status):
    upload(shop, 3)
    sell(3, status)
    upload(shop, 0)
    upload(shop, 3)
    assert left() == 3


def test_what_sold_without_a_count_is_not_taken_from_the_first(shop, sell):
    upload(shop, "in stock")
    sell(50)
    upload(shop, 3)
    assert left() == 3


def test_a_restored_version_goes_on_from_its_count(shop, sell):
    upload(shop, 5)
    sell(2)
    good = upload(shop, 5, price=6)
    upload(shop, 500, price=6)
    sell(1)
    publishing.restore(SYSTEM, good)
    assert left() == 2


def test_a_version_from_before_the_first_sale_is_restored_less_what_sold(shop, sell):
    good = upload(shop, 5)
    upload(shop, 500)
    sell(1)
    publishing.restore(SYSTEM, good)
    assert left() == 4


@pytest.mark.parametrize("stated", [3, "in stock", "ask Lan"])
def test_a_count_by_staff_holds_until_the_files_number_changes(shop, sell, count, stated):
    upload(shop, stated)
    sell(3)
    assert "Counted." in count(3)
    sell(1)
    upload(shop, stated, price=6)
    assert (left(), Receipt.objects.filter(target="store.count").count()) == (2, 1)
    upload(shop, 9)
    assert left() == 9


def test_the_products_page_shows_the_sum(shop, sell, merchant):
    upload(shop, 30)
    sell(12)
    page = " ".join(merchant.get(f"/shops/{shop.slug}/knowledge/records/{mug().pk}/").text.split())
    assert page.index('">30<') < page.index('">12<') < page.index("<strong>18<")


@pytest.mark.parametrize("units", ["", "-1", "2.5", "lots", "9" * 30])
def test_a_count_that_is_no_whole_number_changes_nothing(shop, count, units):
    upload(shop, 3)
    assert ("A count is a whole number" in count(units), left()) == (True, 3)


def test_a_count_from_a_page_that_is_out_of_date_is_refused(shop, count):
    upload(shop, 3)
    seen = mug()
    upload(shop, 4)
    assert ("has changed since" in count(9, seen), left()) == (True, 4)


def test_variants_that_share_a_count_are_counted_together(shop, count):
    header = "ID,Type,Name,Regular price,Stock,Parent,Attribute 1 name,Attribute 1 value(s)"
    publish(shop, f'{header}\n1,variable,Mug,,,,Size,"S, M"\n2,variation,Mug,5,3,id:1,Size,')
    count(8, variant="M")
    assert [Stock([mug()]).left(mug(), each) for each in mug().entry.variants] == [8, 8]


def test_the_review_shows_what_a_repeated_number_leaves_and_takes_a_restock(shop, sell, merchant):
    version = upload(shop, 3)
    sell(3)
    sync.process(drafts.reread(SYSTEM, version, version.mapping).pk)
    review = f"/shops/{shop.slug}/knowledge/sources/{version.source_id}/review/"
    mark = f"{mug().pk}:default"
    page = merchant.get(review).text
    assert (page.count(" now</button>"), mark in page, "Sold out" in page) == (1, True, True)
    merchant.post(f"/shops/{shop.slug}/orders/stock/sources/{version.source_id}", {"restocked": mark})
    assert (left(), 'name="restocked"' in merchant.get(review).text) == (3, False)


@pytest.mark.django_db(transaction=True)
def test_orders_from_before_counts_were_kept_go_on_counting(shop, sell):
    upload(shop, 3)
    sell(3)
    upload(shop, 0)
    upload(shop, 3)
    sell(2)
    upload(shop, 3, price=6)
    executor = MigrationExecutor(connection)
    executor.migrate([("agents", "0005_archived_agents_and_earlier_imports")])
    MigrationExecutor(connection).migrate(executor.loader.graph.leaf_nodes())
    assert left() == 1


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("needs", [(), ("phone", "address")])
def test_a_version_1_shop_keeps_its_orders_stock_and_needs(shop, sell, needs):
    upload(shop, 3)
    sell(2)
    executor = MigrationExecutor(connection)
    executor.migrate([("agents", "0010_reader_model"), ("console", "0006_shop_language")])
    with connection.cursor() as cursor:
        cursor.execute("UPDATE agents_store SET needs_delivery_details = %s", [bool(needs)])
    MigrationExecutor(connection).migrate(executor.loader.graph.leaf_nodes())

    upload(shop, 3, price=6)
    shop.refresh_from_db()
    assert (shop.currency, terms_of(shop)) == ("", NO_TERMS.model_copy(update={"needs": needs}))
    assert ([order.total for order in shop.orders.all()], left()) == ([10], 1)
    assert sell(1) == (not needs)
