from tests.agents.connectors.cases import Case
from tests.servers.haravan import ORDER, TOKEN, Haravan
from tests.servers.stores import PHONE

CASE = Case(
    kind="haravan",
    server=Haravan,
    typed=lambda server: {"address": f"{server.url}/com", "token": TOKEN},
    wrong={"token": "another-token"},
    read=("get_order", {"number": f"#{ORDER}"}),
    write=("create_order", {"items": [{"product": "Lotus Tea", "quantity": 1}]}),
    effects=lambda server: server.effects,
    reads_back=True,
    renews=False,
    anothers=("get_order", {"number": f"#{ORDER}"}),
    proof={"detail": PHONE},
)
