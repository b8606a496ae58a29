from tests.agents.connectors.cases import Case
from tests.servers.stores import PHONE
from tests.servers.tiktok_shop import APP_KEY, APP_SECRET, ORDER, TikTokShop

CASE = Case(
    kind="tiktok_shop",
    server=TikTokShop,
    typed=lambda server: {
        "address": server.url,
        "sign_in_address": server.url,
        "app_key": APP_KEY,
        "app_secret": APP_SECRET,
        "grant": "fresh-code",
    },
    wrong={"grant": "spent-code"},
    read=("get_order", {"number": ORDER}),
    write=("cancel_order", {"number": ORDER}),
    effects=lambda server: server.effects,
    reads_back=True,
    renews=True,
    anothers=("get_order", {"number": ORDER}),
    proof={"detail": PHONE},
)
