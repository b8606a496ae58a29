from tests.agents.connectors.cases import Case
from tests.servers.stores import PHONE
from tests.servers.woocommerce import KEY, ORDER, SECRET, WooCommerce

CASE = Case(
    kind="woocommerce",
    server=WooCommerce,
    typed=lambda server: {"address": server.url, "consumer_key": KEY, "consumer_secret": SECRET},
    wrong={"consumer_secret": "cs_another"},
    read=("get_order", {"number": f"#{ORDER}"}),
    write=("create_order", {"items": [{"product": "Lotus Tea", "quantity": 1}]}),
    effects=lambda server: server.effects,
    reads_back=True,
    renews=False,
    anothers=("get_order", {"number": f"#{ORDER}"}),
    proof={"detail": PHONE},
)
