"""Creates two customers with orders, and searches the whole database for a customer's data."""

from django.db import connection

from agents.policy.presets import CUSTOMER_SERVICE
from agents.policy.rules import Mode, ToolRule
from tests.servers.models import Say, call

TEA = [{"product": "Lotus Tea", "quantity": 1}]
THUY = {"name": "Thúy Quách", "phone": "0912345678", "address": "7 Hàng Gai", "note": "Ring twice"}
BOB = {"name": "Bob Stone", "phone": "0987000111"}
AS_THUY = {"customer": "thuy-84", "conversation": "chat-of-thuy"}
TRACES = [*THUY.values(), *AS_THUY.values(), "zebra"]


def dump():
    """Returns every row of every table as text. PostgreSQL writes binary columns in hex."""
    with connection.cursor() as cursor:
        rows = []
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT each::text FROM "{table}" each')
            rows += [f"{table} {row}" for (row,) in cursor.fetchall()]
    return rows


def tables_containing(words):
    rows = dump()
    return {row.split()[0] for word in words for row in rows if word in row or word.encode().hex() in row}


def create_customer_history(rule, model, say):
    """Gives Thúy order 1001 and Bob 1002, with staff questions and two waiting approvals. Returns Thúy."""
    rules = CUSTOMER_SERVICE.rules.model_dump()
    rule(**rules | {"tools": rules["tools"] | {"cancel_order": ToolRule(mode=Mode.ASK_STAFF)}})
    for details, who in ((THUY, AS_THUY), (BOB, {"customer": "bob"})):
        model.script = [call("create_order", items=TEA, **details)]
        say(f"One tea for {details['name']}", **who)
        say("yes", **who)
    model.script = [call("search_knowledge", query="zebra saddles"), Say("No zebra saddles.")]
    customer = say("Any zebra saddles?", **AS_THUY).turn.conversation.principal
    model.script = [call("cancel_order", number=1001)]
    say("Cancel it", **AS_THUY)
    for number, details in ((1001, THUY), (1002, BOB)):
        model.script = [call("get_order", number=number), Say(f"It goes to {details['name']}.")]
        say(f"Where does {number} go?", customer=None)
    model.script = [Say(f"It is {THUY['phone']}."), call("get_order"), Say("Two orders.")]
    say("And the first one's phone?", customer=None)
    say("List them", customer=None)
    model.script = [call("cancel_order", number=1001)]
    say("Cancel 1001", customer=None)
    return customer
