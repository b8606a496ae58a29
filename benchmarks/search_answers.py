"""Whether small shops say "not known" to near-miss questions, and still answer those that they can.

The questions in `search_answers.csv` are model-labelled. One with no `answered_by` has no answer in its shop.
"""

import csv
import hashlib
from dataclasses import dataclass
from pathlib import Path

from benchmarks.search_sets import publish, read_set
from console.models import Shop
from knowledge.search import vectors

DEMO = Path(__file__).parents[1] / "agents" / "demo"


@dataclass(frozen=True)
class Case:
    shop: str
    language: str
    question: str
    answered_by: str
    """The titles of the right records, with | between them."""

    @property
    def is_held_out(self) -> bool:
        return bool(hashlib.sha256(self.question.encode()).digest()[0] % 2)


def read_cases() -> list[Case]:
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as file:
        return [Case(**row) for row in csv.DictReader(file)]


def publish_shops(catalogues: Path) -> dict[str, Shop]:
    """Each catalogue borrows the demo shop's FAQ: in English, in Vietnamese or in both."""
    faq = read_set(DEMO / "faq.csv").entries
    english, vietnamese = faq[: len(faq) // 2], faq[len(faq) // 2 :]
    contents = {
        "demo": (DEMO / "catalogue.csv", faq),
        "apparel": (catalogues / "shopify-apparel.csv", english),
        "woocommerce": (catalogues / "woocommerce-sample-products.csv", vietnamese),
        "bicycles": (catalogues / "shopify-bicycles.csv", faq),
        "fit": (catalogues / "en-faq-fit.csv", []),
    }
    shops = {name: publish(name, read_set(file).entries + more) for name, (file, more) in contents.items()}
    for shop in shops.values():
        vectors.embed_missing(shop, shop.records.count())
    return shops
