"""A page gives a product another price than the catalogue does."""

import pytest
from django.urls import reverse

from console.changes import SYSTEM
from console.models import Problem
from knowledge import tasks
from knowledge.pipeline import publishing
from tests.catalogues import publish
from tests.servers.models import Say, call

PAGE = """<h1>Brewing guide</h1><h2>Lotus Tea, only $9.75</h2>
<p>Steep for three minutes. Lotus Tea costs $9.75, and shipping is $5.</p>"""
FILES = [(PAGE, "guide.html"), ("Name,Price\nLotus Tea,$12.50\n", "catalogue.csv")]
SEARCH = call("search_knowledge", query="brewing guide steep minutes")


@pytest.mark.parametrize("files", [FILES, FILES[::-1]], ids=["page first", "catalogue first"])
def test_the_agent_is_not_shown_the_pages_price_and_cannot_say_it(shop, model, say, files):
    for file in files:
        publish(shop, *file)
    model.script = [SEARCH, *[Say("Lotus Tea costs $9.75.")] * 4]

    said = say("How do I brew it, and what does it cost?")

    assert "Lotus Tea costs $12.50, and shipping is $5." in str(said.results[0].data)
    assert "9.75" not in repr(said.results)
    assert "9.75" not in said.reply


def test_the_pages_price_stands_once_the_catalogue_is_removed(shop, other_shop, model, say):
    publish(other_shop, *FILES[1])
    _, catalogue = (publish(shop, *file) for file in FILES)
    tasks.compare_prices(shop.pk)
    assert Problem.objects.exists()

    publishing.remove(SYSTEM, catalogue.source)
    tasks.compare_prices(shop.pk)

    model.script = [SEARCH, Say("Lotus Tea costs $9.75.")]
    assert "$9.75" in say("How do I brew it, and what does it cost?").reply
    assert not Problem.objects.exists()


def test_the_merchant_is_told_the_page_the_product_and_both_prices(shop, signed_in):
    for file in FILES:
        publish(shop, *file)
    tasks.compare_prices(shop.pk)
    client = signed_in("merchant")
    for name in ("knowledge", "price-conflicts"):
        shown = client.get(reverse(name, args=[shop.slug])).text
        assert all(each in shown for each in ("Brewing guide", "Lotus Tea", "$9.75", "$12.50"))
