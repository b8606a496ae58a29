"""Who may call the MCP server, for whom, and what they are offered."""

import html
import json
import re

import pytest

from agents.api.mcp.views import MAX_BODY_BYTES
from agents.models import Principal
from agents.policy.rules import Mode, ToolRule
from audit.models import Receipt

ORDERING = {"create_order", "change_order", "cancel_order", "request_return"}
STORE = {"search_products", "get_order", "quote_order", *ORDERING}
CUSTOMERS = {"search_knowledge", "search_memory", "remember", *STORE}
RECEIPTS = {"ar_query_receipts", "ar_verify_chain"}


def test_the_tools_are_the_business_and_receipt_tools_that_policy_offers_this_principal(mcp_client, rule):
    staff, ann = mcp_client(), mcp_client("merchant", "/?customer=ann")
    offered = staff.tools()

    assert {*offered} == CUSTOMERS | RECEIPTS
    assert {*ann.tools()} == {*staff.tools(**{"Keepword-Customer": "ann"})} == {*offered} - RECEIPTS
    changing = {name for name, tool in offered.items() if not tool["annotations"]["readOnlyHint"]}
    assert changing == {"remember", *ORDERING}
    assert {"items", "idempotency_key"} <= {*offered["create_order"]["inputSchema"]["properties"]}

    opened = ToolRule(open_to_customers=True)
    rule(tools={"remember": ToolRule(mode=Mode.DENY), "ar_verify_chain": opened, "web_fetch": opened})
    assert {*ann.tools()} == {*offered} - {"remember", "ar_query_receipts"}
    assert not Principal.objects.exists()


@pytest.mark.parametrize("name", ["exec", "read_file", "web_fetch", "transfer_to_human", "no_such", "a\0 b"])
def test_what_is_not_offered_is_refused_with_a_receipt(mcp_client, name):
    answer = mcp_client().call(name)

    assert answer["status"] == "denied"
    assert Receipt.objects.get(urn=answer["receipt_id"]).status == "failure"


def test_a_customer_is_named_clearly_or_not_served(mcp_client):
    def status(query="", role="operator", **headers):
        return mcp_client(role, query).post("tools/list", **headers).status_code

    unclear = ["?customer=", "?customer=%20", "?custmer=ann", "?customer=a&customer=b", "?customer=a%0Ab"]
    assert {status(query) for query in [*unclear, "?customer=" + "a" * 201]} == {400}
    assert {status("?customer=ann", **{"Keepword-Customer": name}) for name in ("", "bob", "é")} == {400}
    assert (status(role="merchant"), status("?customer=Lan%20Trần", "merchant")) == (400, 200)
    assert "cannot name the customer" in mcp_client().call("get_order", number=1, customer="ann")["summary"]


def test_a_customer_reaches_only_their_own_orders_and_is_the_one_that_the_messages_api_knows(
    mcp_client, teas, say
):
    say("Order 1 Lotus Tea", customer="ann")

    def status(query, role="merchant"):
        return mcp_client(role, query).call("get_order", number=1001)["status"]

    assert status("?customer=ann") == status("", "operator") == "succeeded"
    assert status("?customer=bob") == status("?customer=bob", "operator") == "failed"


def test_other_origins_hosts_methods_and_sizes_are_refused(mcp_client, settings):
    settings.PUBLIC_URL, settings.ALLOWED_HOSTS = "https://shop.example", ["shop.example", "testserver"]
    staff = mcp_client()

    assert staff.post("ping", Origin="https://shop.example", Host="shop.example").status_code == 200
    for origin in ("https://other.example", "http://shop.example", "null"):
        assert staff.post("ping", Origin=origin).status_code == 403
    assert staff.post("ping", Host="other.example").status_code == 400
    assert (staff.client.get(staff.url).status_code, staff.client.delete(staff.url)["Allow"]) == (405, "POST")
    assert staff.post("ping", {"pad": "x" * MAX_BODY_BYTES}).status_code == 413
    for body in (b"", b"[]", b"\xff", b"[" * 100_000):
        sent = staff.client.post(staff.url, body, "application/json", headers={"Accept": "application/json"})
        assert sent.status_code == 400


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_older_clients_get_their_version_and_no_session(mcp_client, version):
    hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    response = mcp_client().post("initialize", hello)

    assert response.json()["result"]["protocolVersion"] == version
    assert "Mcp-Session-Id" not in response
    assert "create_order" in mcp_client().tools(**{"MCP-Protocol-Version": version})


def test_a_request_to_listen_opens_no_stream(mcp_client):
    version = "2026-07-28"
    meta = {
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    headers = {"MCP-Protocol-Version": version, "Mcp-Method": "subscriptions/listen"}

    response = mcp_client().post("subscriptions/listen", {"_meta": meta, "notifications": {}}, **headers)

    assert response.json()["error"]["code"] == -32601


def test_the_channels_tab_has_the_lines_for_openclaw(signed_in, agent, settings):
    settings.PUBLIC_URL = "https://shop.example"
    page = signed_in("operator").get("/shops/tea-house/agents/support/channels/").text

    copied = json.loads(html.unescape(re.search(r'data-copy="(\{.*?)"', page, re.DOTALL)[1]))

    assert copied["mcp"]["servers"] == {
        "tea-house-support": {
            "url": "https://shop.example/mcp/tea-house-support?customer=CUSTOMER_ID",
            "transport": "streamable-http",
            "headers": {"Authorization": "Bearer YOUR_API_KEY"},
        }
    }
