from uuid import uuid4

import pytest
from django.test import Client

from agents.models import Order
from tests.catalogues import publish
from tests.servers.payments import ACCOUNT, PAYMENT_PROVIDERS

BANK = {"bin": "970436", "number": ACCOUNT, "holder": "TEA HOUSE"}


@pytest.fixture(autouse=True)
def _selling(shop, set_terms):
    set_terms(needs=(), shipping=(), ways_to_pay=("bank_transfer", "card"), bank=BANK)
    publish(shop, "Name,Price,Stock\nLotus Tea,100000,5\n")


@pytest.fixture
def kind():
    return "sepay"


@pytest.fixture
def provider(kind, connect):
    """A connected stand-in. Its `send` posts a notice, and returns the status."""
    with PAYMENT_PROVIDERS[kind]() as server:
        server.connection = connect(kind, server.typed(), server.host)
        address = f"/pay/notices/{server.connection.uid}"
        server.send = lambda notice: (
            Client().post(address, notice.body, "application/json", headers=notice.headers).status_code
        )
        yield server


@pytest.fixture
def buy(say, call, kind):
    """Places an order for Lotus Tea from a chat, or with `chat=False` by a program's call."""

    def buy(quantity=2, chat=True):
        if chat:
            say(f"Order {quantity} Lotus Tea" + ", pay by card" * (kind == "stripe"))
        else:
            call("create_order", {"items": [{"product": "Lotus Tea", "quantity": quantity}]}, uuid4().hex)
        return Order.objects.latest("pk")

    return buy
