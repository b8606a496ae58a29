from tests.agents.connectors.cases import Case
from tests.servers.shopee import ORDER, PARTNER_ID, PARTNER_KEY, SHOP_ID, Shopee
from tests.servers.stores import PHONE

CASE = Case(
    kind="shopee",
    server=Shopee,
    typed=lambda server: {
        "address": server.url,
        "partner_id": PARTNER_ID,
        "partner_key": PARTNER_KEY,
        "shop_id": SHOP_ID,
        "grant": f"https://shop.example/back?code=fresh-code&shop_id={SHOP_ID}",
    },
    wrong={"partner_key": "another-key"},
    read=("get_order", {"number": ORDER}),
    write=("cancel_order", {"number": ORDER}),
    effects=lambda server: server.effects,
    reads_back=True,
    renews=True,
    anothers=("get_order", {"number": ORDER}),
    proof={"detail": PHONE},
)
