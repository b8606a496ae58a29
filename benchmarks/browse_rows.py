"""A shop's made-up year of receipts, written in SQL, and the pages to ask for.

Every row holds a copy of one real receipt's bytes, so rows have their true size and would not verify.
"""

from datetime import date, timedelta

from django.db import connection

from audit import ledger
from audit.indexing import Kind
from audit.models import Receipt
from audit.protocol.receipts import Risk, Statement, Status
from console import installation, members
from console.changes import SYSTEM
from console.models import Role, Shop, User

FIRST_DAY = date(2025, 1, 1)
A_CHAIN, A_CUSTOMER = 20, 100  # Receipts, on average.
AGENTS = {"support": 6, "sales": 3, "coder": 1}
OUTCOMES = {"succeeded": 88, "allowed": 5, "failed": 3, "denied": 2, "pending": 2}
TOOLS = {
    ("search_knowledge", "low"): 12,
    ("get_order", "low"): 4,
    ("create_order", "high"): 3,
    ("cancel_order", "high"): 1,
    ("exec", "high"): 1,
    ("read", "low"): 1,
    ("write", "medium"): 1,
    ("web_fetch", "low"): 1,
}
CUSTOMERS = """
INSERT INTO agents_principal (id, shop_id, is_staff, handle, label)
SELECT n, %(shop)s, false, 'api:c' || n, 'Name ' || md5(n::text) FROM generate_series(1, %(customers)s) n
"""
CHAINS = """
INSERT INTO audit_chain (id, shop_id, name, title, issuer, length, head, key, sealed, updated_at)
SELECT 100 + n, %(shop)s, 'chain_' || n, 'Conversation', '', %(a_chain)s, '', '', %(a_chain)s,
    %(start)s::timestamptz + interval '365 days' * n / %(chains)s
FROM generate_series(0, %(chains)s) n
"""
# One receipt in ten is in chain_0 and for customer 1. web_fetch is retired after a tenth of the year.
RECEIPTS = """
INSERT INTO audit_receipt (chain_id, sequence, request_id, response_id, line, urn, action, target, risk,
    status, subjects, at, shop_slug, kind, principal, correlation)
SELECT 100 + CASE WHEN n %% 10 = 0 THEN 0 ELSE 1 + n / %(a_chain)s END,
    CASE WHEN n %% 10 = 0 THEN n / 10 + 1 ELSE n %% %(a_chain)s END,
    n, %(response)s, %(line)s, 'urn:receipt:' || md5(n::text)::uuid, 'data.api.read',
    split_part(kind, ' ', 4), split_part(kind, ' ', 2), 'success',
    CASE WHEN n %% 8 = 0 THEN ARRAY['order:' || 1000 + n / 32] ELSE '{}' END,
    %(start)s::timestamptz + interval '365 days' * n / %(size)s, %(slug)s, kind,
    'customer:' || CASE WHEN n %% 10 = 0 THEN 1 ELSE 1 + (n / %(a_chain)s) %% %(customers)s END,
    CASE WHEN kind LIKE '%%messages' THEN '' ELSE md5(n::text) END
FROM (
    SELECT n, CASE WHEN n %% 2000 = 7 THEN 'support high unknown cancel_order'
        WHEN n > %(size)s / 10 THEN replace(drawn, 'web_fetch', 'read') ELSE drawn END AS kind
    FROM (
        SELECT n, (%(kinds)s::text[])[width_bucket(random(), %(shares)s::float8[])] AS drawn
        FROM generate_series(0, %(size)s - 1) n
    ) draws
) made_up
"""


def fill(size: int) -> tuple[Shop, User]:
    shop = installation.create_shop(SYSTEM, "shop", "Shop", "Asia/Ho_Chi_Minh")
    auditor = members.create_user("auditor@shop.test", "a long enough phrase")
    members.set_role(SYSTEM, shop, auditor, Role.AUDITOR)
    real, weights = _real_receipt(shop), _weights()
    shares = [sum([*weights.values()][:before]) / sum(weights.values()) for before in range(len(weights))]
    values = {
        **{"shop": shop.pk, "slug": shop.slug, "size": size, "start": FIRST_DAY, "a_chain": A_CHAIN},
        **{"chains": size // A_CHAIN + 1, "customers": size // A_CUSTOMER},
        **{"line": real.line, "response": real.response_id, "kinds": [*map(str, weights)], "shares": shares},
    }
    with connection.cursor() as cursor:
        cursor.execute("SET session_replication_role = replica; SELECT setseed(0)")  # Chains begin full here.
        for statement in (CUSTOMERS, CHAINS, RECEIPTS):
            cursor.execute(statement, values)
        cursor.execute("RESET session_replication_role")
        cursor.execute("VACUUM ANALYZE")
    return shop, auditor


def cases(shop: Shop, size: int) -> dict[str, str]:
    middle = Receipt.objects.get(chain__name="chain_0", sequence=size // 20)
    name = shop.principals.get(pk=7).label.removeprefix("Name ")[:10]
    day = FIRST_DAY + timedelta(61)
    searches = {
        "First page": "",
        "A page half way down": f"before={middle.pk}",
        "Common: low risk": "risk=low",
        "Common, half way down": f"outcome=succeeded&before={middle.pk}",
        "Rare: outcome unknown": "outcome=unknown",
        "A tool retired long ago": "tool=web_fetch",
        "One day": f"since={day}&until={day}",
        "An order": "q=order+1042",
        "A customer, by part of the name": f"customer={name}",
        "The busiest customer": "customer=customer:1",
        "Agent, tool, outcome and month": f"agent=sales&tool=create_order&outcome=succeeded&since={day}"
        f"&until={day + timedelta(30)}",
        "None: two common filters": "tool=search_knowledge&risk=high",
        "None: a common tool, wrong days": f"tool=web_fetch&since={day}",
        "The busiest customer, rare outcome": "customer=customer:1&outcome=unknown",
    }
    audit = f"/shops/{shop.slug}/audit/"
    return {name: f"{audit}?{query}" for name, query in searches.items()} | {
        "Chains, half way down": f"{audit}chains/?from={middle.at:%Y-%m-%dT%H:%MZ}",
        "The longest chain, half way down": f"{audit}chain_0/?page={size // 1000}",
    }


def _weights() -> dict[Kind, float]:
    """Half of all receipts are messages."""
    calls = sum(TOOLS.values()) * sum(OUTCOMES.values())
    weights = {Kind(agent, "low", "succeeded", "messages"): float(share) for agent, share in AGENTS.items()}
    for (tool, risk), often in TOOLS.items():
        for agent, share in AGENTS.items():
            for outcome, likely in OUTCOMES.items():
                weights[Kind(agent, risk, outcome, tool)] = share * often * likely / calls
    return weights


def _real_receipt(shop: Shop) -> Receipt:
    statement = Statement(
        principal="did:keepword:customer:1",
        action="data.api.read",
        risk=Risk.LOW,
        status=Status.SUCCESS,
        target="get_order",
        runtime={"call_status": "succeeded", "policy": "shop 1, agent 1"},
    )
    chain = ledger.open_chain(shop, "shop-support", "Conversation")
    return ledger.append(
        chain.pk, "1", statement, None, {"status": "succeeded", "summary": "Found the order."}
    )
