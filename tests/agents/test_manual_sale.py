"""The sale that the merchant's guide opens with is what the demo shop really says."""

import re
from pathlib import Path

import pytest

from agents.ops import demo

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def agent(db):
    shop = demo.create_demo()
    shop.store.last_number += 2  # The sample conversations each place an order.
    shop.store.save()
    return shop.agents.get(slug="support")


@pytest.mark.parametrize("page", ["merchants/orders.md", "vi/orders.md"])
def test_the_sample_conversation_is_the_demos(say, page):
    sample = (DOCS / page).read_text().split("```text\n")[1].split("```")[0]
    said = [re.sub(r"\n +", "\n", each.strip()) for each in re.split(r"(?m)^\w[\w ]*:", sample)[1:]]
    assert [say(each).reply.replace("\xa0", " ") for each in said[::2]] == said[1::2]
