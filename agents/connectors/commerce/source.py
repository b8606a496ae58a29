"""The knowledge sources of a connected store: its catalogue, as Shopify's CSV export, and its pages."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from typing import TypeVar

from pydantic import BaseModel, Field

from agents.connectors import errors
from agents.connectors.commerce.base import CommerceConnector, PublishingConnector
from agents.connectors.registry import connectors_for
from agents.store.remote import CATEGORY, LINK, PICTURE, Product, one_line
from console.errors import Refusal
from console.models import Shop
from console.text import N_
from knowledge.documents import BUNDLE_SUFFIX, bundle, read_html
from knowledge.layouts.entries import Variant
from knowledge.sources import Choices, Fetched, SourceKind, Throttled

Store = TypeVar("Store", bound=CommerceConnector)

MAX_SYNCED = 5000
OPTIONS = 3  # The format has no more. Further ones are joined to the third.
MAX_PAGES = 500
HEADERS = (
    *("Handle", "Title", "Body (HTML)", "Variant SKU", "Variant Price", "Variant Inventory Qty"),
    *(f"Option{number + 1} {part}" for number in range(OPTIONS) for part in ("Name", "Value")),
)


class Settings(BaseModel):
    connection: str = Field(
        title=N_("Store"),
        description=N_("Its products, prices and stock are read every hour. Nothing is changed there."),
    )


class PagesSettings(BaseModel):
    connection: str = Field(
        title=N_("Store"),
        description=N_(
            "Its policies and published pages are read every six hours. Nothing is changed there."
        ),
    )


@contextmanager
def _reading(stores: Mapping[str, Store], name: str) -> Iterator[Store]:
    """Yield a store that is switched on, and pass its requests to slow down on to the pipeline."""
    if not (store := stores.get(name)):
        raise Refusal(f"The connection “{name}” is gone. Ask an operator to add it again, under that name.")
    if not store.connection.enabled:
        raise Refusal(f"The connection “{name}” is switched off. Ask an operator to switch it on.")
    try:
        yield store
    except errors.Throttled as throttled:
        wait = timedelta(seconds=throttled.wait) if throttled.wait else None
        raise Throttled(str(throttled), wait) from None


def fetch(shop: Shop, settings: Settings) -> Fetched:
    with _reading(_stores(shop), settings.connection) as store:
        products = store.catalogue(MAX_SYNCED + 1)
    if len(products) > MAX_SYNCED:
        raise Refusal(f"{store.label} has more than {MAX_SYNCED:,} products. Upload its export instead.")
    if not products:
        raise Refusal(f"{store.label} lists nothing on sale. Publish a product there, and choose Check now.")
    return Fetched(f"{store.label} catalogue.csv", as_csv(products))


def fetch_pages(shop: Shop, settings: PagesSettings) -> Fetched:
    with _reading(_publishers(shop), settings.connection) as store:
        pages = list(islice(store.public_pages(), MAX_PAGES + 1))
    if len(pages) > MAX_PAGES:
        raise Refusal(f"{store.label} has more than {MAX_PAGES:,} pages. Upload those that matter instead.")
    read = (replace(read_html(each.html.encode(), each.url), title=one_line(each.title)) for each in pages)
    if not (documents := [each for each in read if each.sections]):
        raise Refusal(
            f"{store.label} has no policy or page with text. Write one there, and choose Check now."
        )
    return Fetched(f"{store.label}{BUNDLE_SUFFIX}", bundle(documents))


def as_csv(products: Iterable[Product]) -> bytes:
    """Write products as CSV, sorted so that an unchanged catalogue gives the same bytes."""
    text = io.StringIO()
    listed = sorted(set(products), key=lambda each: each.pk)
    extras = [name for name in (CATEGORY, PICTURE, LINK) if any(name in each.entry.fields for each in listed)]
    rows = (row for product in listed for row in _rows(product, extras))
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([[*HEADERS, *extras], *rows])
    return text.getvalue().encode("utf-8-sig")


def _rows(product: Product, extras: list[str]) -> Iterator[list[str]]:
    for index, variant in enumerate(product.entry.variants):
        about = ("", "") if index else (product.title, product.entry.answer)
        stock = "" if variant.stock is None else str(variant.stock)
        pairs = [*variant.options.items()]
        last = [" / ".join(texts) for texts in zip(*pairs[OPTIONS - 1 :], strict=True)]
        options = [text for pair in pairs[: OPTIONS - 1] for text in pair] + last + [""] * 2 * OPTIONS
        cells = [product.key, *about, variant.sku, _format_price(variant), stock, *options[: 2 * OPTIONS]]
        cells += ["" if index else product.entry.fields.get(name, "") for name in extras]
        # The file can be downloaded, so escape cells that a spreadsheet would run as formulas.
        yield [f"'{cell}" if cell.startswith(tuple("=+-@")) else cell for cell in cells]


def _format_price(variant: Variant) -> str:
    """Format a price with zero, two or four decimals. Three could be misread as a group of thousands."""
    if (price := variant.price) is None:
        return ""
    places = next((places for places in (0, 2) if price == round(price, places)), 4)
    return f"{price:.{places}f} {variant.currency}"


def _stores(shop: Shop) -> dict[str, CommerceConnector]:
    connectors = connectors_for(shop.connections.all())
    return {each.connection.name: each for each in connectors if isinstance(each, CommerceConnector)}


def _publishers(shop: Shop) -> dict[str, PublishingConnector]:
    return {name: each for name, each in _stores(shop).items() if isinstance(each, PublishingConnector)}


def _choices(stores: Mapping[str, CommerceConnector]) -> Choices:
    return {"connection": [(name, f"{store.label} ({name})") for name, store in stores.items()]}


KIND = SourceKind(
    "commerce",
    N_("Store catalogue"),
    "store",
    Settings,
    fetch,
    timedelta(hours=1),
    choices=lambda shop: _choices(_stores(shop)),
)
PAGES_KIND = SourceKind(
    "store_pages",
    N_("Store policies and pages"),
    "store",
    PagesSettings,
    fetch_pages,
    timedelta(hours=6),
    choices=lambda shop: _choices(_publishers(shop)),
)
