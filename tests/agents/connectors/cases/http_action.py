import json

from tests.agents.connectors.cases import Case
from tests.servers.loans import KEY, Loans

SCHEMA = {
    "type": "object",
    "properties": {"loan": {"type": "string", "title": "Loan"}, "days": {"type": "integer", "maximum": 30}},
    "required": ["loan"],
}


def writer(server):
    return {
        "description": "Extend a customer's loan.",
        "url": f"{server.url}/loans/{{loan}}/extensions",
        "schema": json.dumps(SCHEMA),
        "key": KEY,
        "success": "status = done",
        "accepted": "status = queued | review",
        "refused": "error",
        "read_back": f"{server.url}/extensions/{{call_id}}",
        "test_url": f"{server.url}/me",
    }


def reader(server):
    own = {"method": "GET", "url": f"{server.url}/loans/{{loan}}", "changes": False, "success": "loan.id"}
    return writer(server) | own | {"description": "Look up a loan.", "read_back": ""}


CASE = Case(
    kind="http_action",
    server=Loans,
    typed=writer,
    reader=reader,
    wrong={"key": "not-the-key"},
    read=("http__reader", {"loan": "L-7"}),
    write=("http__http_action", {"loan": "L-7", "days": 5}),
    effects=lambda server: len(server.extensions),
    reads_back=True,
    renews=False,
)
