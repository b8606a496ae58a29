"""Whether small shops say "not known" to near-miss questions, and still answer those that they can.

The questions in `search_answers.csv` are model-labelled. One with no `answered_by` has no answer in its shop.
"""

import csv
import hashlib
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from uuid import uuid4

from django.db import transaction

from agents.base.results import Result
from agents.base.voice import Voice
from agents.llm.base import AssistantMessage, Message, Prompt, ToolMessage, ToolSpec, UserMessage
from agents.llm.router import Router
from agents.llm.router.phrases import Reply
from agents.models import Conversation, Principal
from agents.policy.rules import Policy
from agents.runtime.amendments import withdraw
from agents.runtime.inbox import add_notice
from agents.tools.base import Context
from agents.tools.search_knowledge import TOOL
from benchmarks.search_sets import publish, read_set
from console.models import Shop
from knowledge.search import search, vectors

DEMO = Path(__file__).parents[1] / "agents" / "ops" / "demo"
TINY = Path(__file__).with_name("search_shops")
TINY_SHOPS = ("candles", "tea", "pets", "clothes")
TUNING_SHOPS = ("candles", "tea")  # Their questions were known to fail before the rules were chosen.
NOT_KNOWN = tuple(
    each.say(Voice(code)) for code in ("en", "vi") for each in (Reply.DONT_KNOW, Reply.NOT_STATED)
)


@dataclass(frozen=True)
class Case:
    shop: str
    language: str
    question: str
    answered_by: str
    """The titles of the right records, with | between them."""

    @property
    def is_held_out(self) -> bool:
        return self.shop not in TUNING_SHOPS and bool(hashlib.sha256(self.question.encode()).digest()[0] % 2)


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
    } | {
        name: (TINY / f"{name}-products.csv", read_set(TINY / f"{name}-faq.csv").entries)
        for name in TINY_SHOPS
    }
    shops = {name: publish(name, read_set(file).entries + more) for name, (file, more) in contents.items()}
    for shop in shops.values():
        vectors.embed_missing(shop, shop.records.count())
    return shops


def report(catalogues: Path) -> None:
    shops = publish_shops(catalogues)
    outcomes = {case: is_right(shops[case.shop], case) for case in read_cases()}
    print("\nNear misses that are not known, and answerable questions that get their record.\n")
    for is_tiny, is_held_out in product((False, True), repeat=2):
        group = [case for case in outcomes if (case.shop in TINY_SHOPS) == is_tiny]
        half = [case for case in group if case.is_held_out == is_held_out]
        print("Tiny shops" if is_tiny else "Sample shops")
        for route in outcomes[half[0]]:
            print(f"{'held out' if is_held_out else 'tuned on':10}{route:18}", end="")
            for name, is_answerable in (("not known", False), ("answered", True)):
                right = [outcomes[case][route] for case in half if bool(case.answered_by) == is_answerable]
                print(f"  {name} {sum(right):3} of {len(right)}", end="")
            print()


def is_right(shop: Shop, case: Case) -> dict[str, bool]:
    """By each route that a question can take."""
    titles = {
        "confident": [hit.record.title for hit in search(shop, case.question).good],
        "without a model": [
            hit.record.title for hit in search(shop, case.question, embed=lambda _: None).good
        ],
        "search_knowledge": [each.title for each in _call_tool(shop, {"query": case.question}).citations],
    }
    reply = _reply(shop, case.question)
    if not case.answered_by:
        return {route: not found for route, found in titles.items()} | {"router": reply.startswith(NOT_KNOWN)}
    right = set(case.answered_by.split("|"))
    is_quoted = any(title in reply for title in right)
    return {route: bool(right.intersection(found)) for route, found in titles.items()} | {"router": is_quoted}


def _call_tool(shop: Shop, arguments: object) -> Result:
    context = Context(
        shop,
        Principal(is_staff=True),
        Conversation(),
        uuid4(),
        transaction.atomic,
        Policy(),
        add_notice,
        withdraw,
    )
    return TOOL.run(context, TOOL.arguments.model_validate(arguments))


def _reply(shop: Shop, question: str) -> str:
    messages: list[Message] = [UserMessage(question)]
    while (answer := Router().answer(Prompt("", tuple(messages), (ToolSpec(TOOL.name, "", {}),)), 0)).calls:
        messages.append(AssistantMessage("", answer.calls))
        messages += [ToolMessage(call, _call_tool(shop, call.arguments).for_model()) for call in answer.calls]
    return answer.text
