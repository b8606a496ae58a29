"""The review's questions about columns, and what stays hidden through later versions and restores."""

from decimal import Decimal

import pytest

from console.changes import SYSTEM
from knowledge import faqs
from knowledge.layouts.mapping import Basis, Column, Role
from knowledge.models import Version
from knowledge.pipeline import publishing
from tests.catalogues import publish
from tests.knowledge.test_views import merchant

__all__ = ["merchant"]

POTS = "Name,Price,Remark\nPot,9,chipped lid\nCup,3,cracked\n"


def served(shop):
    return "".join(record.data + record.body for record in shop.records.filter(live=True))


def price(shop):
    (record,) = shop.records.filter(live=True)
    return record.entry.variants[0].price


def correct(merchant, **choices):
    """Press Columns on the published version, choose, and publish."""
    merchant.send("version-reread", Version.objects.current().pk)
    merchant.review()
    merchant.decide(**choices)
    merchant.review()
    merchant.decide(publish="")


def as_first_released(merchant, text, **roles):
    """Publish a file with these roles, and store it as the first release did: with no word of who chose."""
    merchant.upload(text)
    draft = Version.objects.draft()
    names = [column.name for column in draft.mapping.tabs[0].columns]
    merchant.decide(**{f"role-0-{names.index(name)}": role for name, role in roles.items()})
    merchant.review()
    merchant.decide(publish="")
    version = Version.objects.current()
    (tab,) = version.mapping_json["tabs"]
    columns = [{"name": column["name"], "role": column["role"]} for column in tab["columns"]]
    version.mapping_json = {"tabs": [{"name": "", "included": True, "layout": "plain", "columns": columns}]}
    for added in ("warnings", "column_questions"):
        del version.report_json[added]
    version.save()
    version.source.shop.problems.all().delete()
    return version


def test_the_review_asks_which_column_is_the_price_and_remembers(merchant, shop):
    page = merchant.upload("Name,EK,VK\nMug,4.17,9.50\n")
    assert all(text in page for text in ("Mug costs 4.17.", "Mug costs 9.50.", 'name="price-0" value="2"'))
    merchant.decide(**{"price-0": "2"})
    assert "Which column do customers pay?" not in merchant.review()
    merchant.decide(publish="")
    publish(shop, "Name,VK,EK\nMug,9.75,4.17\n")
    assert (price(shop), "4.17" in served(shop)) == (9.75, False)


def test_an_import_that_could_not_ask_says_so_until_it_is_answered(merchant, shop):
    publish(shop, "Name,EK,VK\nMug,4.17,9.50\n")
    assert "Which column do customers pay?" in shop.problems.get().detail
    correct(merchant, **{"price-0": "none"})
    assert not shop.problems.exists()
    assert "9.50" not in served(shop)


def test_a_new_column_is_hidden_until_the_merchant_shows_it(merchant, shop):
    publish(shop, "Name,Price\nPot,9\nCup,3\n")
    assert "is new or renamed" in merchant.upload(POTS)
    merchant.decide(publish="")
    assert "chipped" not in served(shop)
    correct(merchant, **{"answer-0-2": "detail"})
    assert "chipped" in served(shop)


def test_a_file_that_replaces_an_unpublished_one_is_guessed_afresh(merchant, shop):
    merchant.upload("Pot,9,chipped lid\nCup,3,cracked\n")
    assert "Price 9.00" in merchant.upload(POTS)


@pytest.mark.parametrize("since", ["nothing", "file gone", "removed", "renamed", "dropped"])
def test_a_hidden_column_stays_hidden_in_a_restored_version(merchant, shop, since):
    first = publish(shop, POTS)
    if since == "renamed":
        publish(shop, POTS.replace("Remark", "Comment"))
    correct(merchant, **{"answer-0-2": "hidden"})
    publish(shop, "Name,Price\nPot,10\nCup,3\n" if since == "dropped" else POTS.replace("9", "10"))
    if since == "file gone":
        Version.objects.filter(pk=first.pk).update(file=None)
    if since == "removed":
        publishing.remove(SYSTEM, first.source)
    assert "stays hidden" in merchant.send("version-restore", first.pk)
    assert "chipped" not in served(shop)
    assert shop.records.get(live=True, title="Pot").entry.variants[0].price == 9
    publish(shop, POTS + "Jug,4,leaks\n")
    assert "leaks" not in served(shop)


def test_a_column_that_was_shown_again_is_restored(merchant, shop):
    first = publish(shop, POTS)
    correct(merchant, **{"role-0-2": "hidden"})
    correct(merchant, **{"role-0-2": "detail"})
    publishing.restore(SYSTEM, first)
    assert (Version.objects.current(), "chipped" in served(shop)) == (first, True)


def test_an_edited_answer_is_restored_without_the_hidden_column(merchant, shop):
    publish(shop, "Question,Answer,Author\nParking?,None.,Night shift\n")
    faqs.edit(SYSTEM, shop.records.get(), "Parking?", "Two spaces.")
    edited = Version.objects.current()
    correct(merchant, **{"role-0-2": "hidden"})
    publishing.restore(SYSTEM, edited)
    record = shop.records.get(live=True)
    assert (record.entry.answer, record.edited, "Night" in served(shop)) == ("Two spaces.", True, False)


def test_a_version_that_sold_at_a_price_now_hidden_is_reviewed_or_refused(merchant, shop):
    first = as_first_released(merchant, "Name,EK,VK\nMug,4.17,9.50\n", EK="price")
    correct(merchant, **{"price-0": "2"})
    assert "look it over" in merchant.send("version-restore", first.pk)
    assert "4.17" not in served(shop)
    merchant.review()
    merchant.decide(discard="")
    Version.objects.filter(pk=first.pk).update(file=None)
    assert "no longer kept" in merchant.send("version-restore", first.pk)
    assert price(shop) == 9.5


def test_an_upgrade_tells_what_is_exposed_and_the_next_reading_mends_it(merchant, shop):
    text = "Product,Cost,Retail,Floor,OpeningStock\nMug,4.17,9.50,6.25,0\n"
    roles = {"Cost": "price", "Retail": "detail", "Floor": "info", "OpeningStock": "info"}
    version = as_first_released(merchant, text, **roles)
    merchant.work()
    for page in (merchant.open("overview"), merchant.open("source", version.source_id)):
        assert "Cost&quot;, which may be your cost" in page
        assert "Floor&quot;, which may be private" in page
        assert "OpeningStock&quot; looks like your stock" in page
    assert price(shop) == Decimal("4.17")
    merchant.send("version-reread", version.pk)
    merchant.review()
    merchant.decide(publish="")
    assert (price(shop), "6.25" in served(shop), shop.problems.exists()) == (9.5, False, False)


def test_an_upgrade_keeps_what_only_the_merchant_could_have_chosen(merchant, shop):
    text = "Name,Price,Web,Supplier\nMug,8,9.50,Acme\n"
    as_first_released(merchant, text, Price="hidden", Web="price", Supplier="detail")
    merchant.work()
    assert not shop.problems.exists()
    columns = publish(shop, text.replace("9.50", "9.75")).mapping.tabs[0].columns
    assert columns[2] == Column(name="Web", role=Role.PRICE, basis=Basis.CHOSEN)
    assert (price(shop), "Acme" in served(shop)) == (9.75, True)
