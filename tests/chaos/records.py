"""What each party recorded, read without Keepword's code: by SQL, over HTTP, and from the stand-ins."""

import json
import re
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2
import psycopg

from tests.chaos.shop import MERCHANT, SHOP

TURNS = """
    SELECT t.external_id, t.uid::text, c.name, chain.name, reply.trouble, said.data
    FROM agents_turn t
    JOIN agents_conversation c ON c.id = t.conversation_id
    JOIN audit_chain chain ON chain.id = c.chain_id
    LEFT JOIN agents_reply reply ON reply.turn_id = t.id
    LEFT JOIN audit_receipt receipt ON receipt.id = reply.receipt_id
    LEFT JOIN audit_content said ON said.id = receipt.parameters_id
    WHERE c.channel = 'api'
    ORDER BY t.received_at
"""
CHAT_TURNS = """
    SELECT c.id, c.name, asked.data, said.data, d.state = 'failed'
    FROM agents_turn t
    JOIN agents_conversation c ON c.id = t.conversation_id
    JOIN audit_content asked ON asked.id = t.message_id
    LEFT JOIN agents_delivery d ON d.turn_id = t.id
    LEFT JOIN agents_reply reply ON reply.turn_id = t.id
    LEFT JOIN audit_receipt receipt ON receipt.id = reply.receipt_id
    LEFT JOIN audit_content said ON said.id = receipt.parameters_id
    WHERE c.channel <> 'api'
"""
CHAT_ORDERS = "SELECT name FROM agents_order WHERE name LIKE 'w%'"
RECEIPTS = """
    SELECT chain.name, receipt.line, said.data
    FROM audit_receipt receipt
    JOIN audit_chain chain ON chain.id = receipt.chain_id
    LEFT JOIN audit_content said ON said.id = receipt.parameters_id
    ORDER BY receipt.id
"""
ORDERS = """
    SELECT number::text, name, placed_by::text, (status = 'cancelled')::int
    FROM agents_order WHERE name NOT LIKE 'w%'
"""
PAYMENTS = """
    SELECT split_part(p.reference, ' ', 2), o.number::text, p.amount::int
    FROM agents_payment p LEFT JOIN agents_order o ON o.id = p.order_id
"""
PAID = "SELECT number::text, paid::int FROM agents_order"
UNKNOWN_OUTCOMES = "SELECT d.id, c.uid::text FROM agents_doubt d JOIN agents_call c ON c.id = d.call_id"


@dataclass
class Turn:
    message: str
    uid: str
    conversation: str
    chain: str
    trouble: str | None  # Why the reply is an apology, as staff are told.
    reply: str | None


@dataclass
class Order:
    store: str
    number: str
    message: str  # The one that asked for it, whose id the model gave as the buyer's name.
    call: str
    cancellations: int


@dataclass
class Receipt:
    line: bytes
    content: bytes | None


@dataclass
class Records:
    messages: list  # As the customers sent them.
    model_failures: Counter  # By message.
    turns: list  # In the order of their acceptance.
    orders: list
    chains: dict  # The receipts of each, by its name.
    lengths: dict  # What each chain's own row says.
    public_key: str
    in_inbox: set  # The calls that a merchant is shown.
    stuck: list  # The workers that took no message after the last kill.
    transfers: list  # As the bank made them: its reference, the order's number and the amount.
    payments: list  # The same, as Keepword has them.
    paid: dict  # By the order's number.


@dataclass
class ChatTurn:
    customer: str
    text: str
    reply: str | None
    is_shown_unsent: bool  # Whether it failed, and a merchant is offered to send it again.


@dataclass
class ChatRecords:
    written: list  # As the customers wrote them.
    turns: list
    received: list  # As the services took them.
    orders: list  # For each, the message that asked for it.


def read_chats(cluster, password, written, services):
    with psycopg.connect(cluster.database_url) as database, _signed_in(cluster.url, password) as browser:

        def is_shown(conversation):
            page = f"/shops/{SHOP}/conversations/{conversation}/"
            return f"{page}unsent" in browser.get(page, follow_redirects=True).text

        turns = [
            ChatTurn(name, _text(asked), said and _text(said), bool(has_failed and is_shown(conversation)))
            for conversation, name, asked, said, has_failed in database.execute(CHAT_TURNS)
        ]
        orders = [name for (name,) in database.execute(CHAT_ORDERS)]
    return ChatRecords(written, turns, [sent for each in services for sent in each.sent], orders)


def read(cluster, password, messages, model, store, bank, stuck):
    chains = defaultdict(list)
    with psycopg.connect(cluster.database_url) as database:
        database.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        turns = [Turn(*row, said and _text(said)) for *row, said in database.execute(TURNS)]
        orders = [Order("builtin", *row) for row in database.execute(ORDERS)]
        for name, line, content in database.execute(RECEIPTS):
            chains[name].append(Receipt(line, content))
        lengths = dict(database.execute("SELECT name, length FROM audit_chain").fetchall())
        calls = dict(database.execute(UNKNOWN_OUTCOMES).fetchall())
        payments, paid = database.execute(PAYMENTS).fetchall(), dict(database.execute(PAID).fetchall())
    for pk, order in store.orders.items():
        number, buyer = order["name"].removeprefix("#"), order["shipping_address"]["name"]
        orders.append(
            Order("haravan", number, buyer, order["note_attributes"][0]["value"], store.cancellations[pk])
        )
    shown = {calls[unknown_outcome] for unknown_outcome in _inbox(cluster.url, password)}
    money = (bank.transfers, payments, paid)
    return Records(
        messages, model.failures, turns, orders, chains, lengths, cluster.public_key, shown, stuck, *money
    )


def _text(content):
    return json.loads(content)["value"]["text"]


@contextmanager
def _signed_in(url, password):
    with httpx2.Client(base_url=url, timeout=60, trust_env=False) as browser:
        browser.get("/login/")
        _post(browser, "/login/", username=MERCHANT, password=password)
        yield browser


def _post(browser, path, **form):
    answer = browser.post(path, data=form | {"csrfmiddlewaretoken": browser.cookies["keepword_csrf"]})
    assert answer.status_code == 302, f"{path} answered {answer.status_code}"


def _inbox(url, password):
    """Settles the Inbox's unknown calls as a merchant would, page after page, and returns their ids."""
    with _signed_in(url, password) as browser:
        seen, inbox = set(), f"/shops/{SHOP}/inbox/"
        while new := {*map(int, re.findall(r'inbox/unknown/(\d+)/"', browser.get(inbox).text))} - seen:
            seen |= new
            for unknown_outcome in new:
                _post(browser, f"{inbox}unknown/{unknown_outcome}/", finding="no")
        return seen
