from tests.agents.connectors.cases import Case
from tests.servers import meinvoice

CASE = Case(
    kind="meinvoice",
    server=meinvoice.MeInvoice,
    typed=lambda server: {
        "url": server.url,
        "client_id": meinvoice.CLIENT,
        "tax_code": meinvoice.TAX_CODE,
        "username": meinvoice.USER,
        "password": meinvoice.PASSWORD,
        "series": "1C26TAA",
        "vat_rate": "8%",
        "staff_approve": False,
    },
    wrong={"password": "not the password"},
    read=("get_invoice", {"lookup_code": "W7FK1Q9ZX"}),
    write=("create_invoice", {"name": "Lan", "lines": [{"name": "Trà sen", "quantity": 3, "price": 95000}]}),
    effects=lambda server: len(server.invoices),
    reads_back=True,
    renews=True,
)
