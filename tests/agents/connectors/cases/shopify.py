from tests.agents.connectors.cases import Case
from tests.servers.shopify import CLIENT_ID, NAME, ORDER, SECRET, Shopify
from tests.servers.stores import PHONE

CASE = Case(
    kind="shopify",
    server=Shopify,
    typed=lambda server: {"store": f"{NAME}.myshopify.com", "client_id": CLIENT_ID, "client_secret": SECRET},
    wrong={"client_secret": "another-secret"},
    read=("get_order", {"number": f"#{ORDER}"}),
    write=("create_order", {"items": [{"product": "Lotus Tea", "quantity": 1}]}),
    effects=lambda server: server.effects,
    reads_back=True,
    renews=True,
    anothers=("get_order", {"number": f"#{ORDER}"}),
    proof={"detail": PHONE},
)
