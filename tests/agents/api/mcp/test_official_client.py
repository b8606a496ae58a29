"""The official client, over HTTP, against a real `keepword up`."""

import asyncio
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

DELIVERY = {"name": "Lan", "phone": "0912345678", "address": "12 Le Loi, TP.HCM"}
SPEAKERS = [{"product": "Sapa Mini Speaker", "quantity": 1}]


@asynccontextmanager
async def connected(url, key, mode="auto"):
    headers = {"Authorization": f"Bearer {key}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


def approve_in_the_inbox(stack, customer):
    operator = stack.sign_ins["operator"]
    with httpx2.Client(base_url=stack.url, trust_env=False, timeout=60) as browser:

        def post(path, **fields):
            return browser.post(
                path, data={"csrfmiddlewaretoken": browser.cookies["keepword_csrf"], **fields}
            )

        browser.get("/login/")
        post("/login/", username=operator.email, password=operator.password)
        rows = browser.get("/shops/demo/inbox/").text.split('<li id="approval-')[1:]
        [row] = [each for each in rows if customer in each]
        assert post(row.split('href="')[1].split('"')[0], decision="once").status_code == 302


def test_an_outside_agent_orders_staff_approve_and_retries_all_learn_of_one_order(stack):
    async def journey():
        async with connected(f"{stack.url}/mcp/demo-support?customer=mcp-lan", stack.operator_key) as client:

            async def order_thrice(**key):
                sent = [
                    client.call_tool("create_order", {"items": SPEAKERS, **DELIVERY, **key}) for _ in range(3)
                ]
                return [each.structured_content for each in await asyncio.gather(*sent)]

            assert client.protocol_version == "2026-07-28"
            assert "create_order" in {tool.name for tool in (await client.list_tools()).tools}
            asked = [*await order_thrice(idempotency_key="one"), *await order_thrice()]
            assert {each["status"] for each in asked} == {"pending"}, asked
            approve_in_the_inbox(stack, "mcp-lan")
            return await order_thrice(idempotency_key="one")

    done = asyncio.run(journey())

    assert (done[0]["status"], done) == ("succeeded", [done[0]] * 3)
    assert done[0]["receipt_id"] in stack.run("receipts", "export", done[0]["chain_id"]).stdout


def test_a_client_with_the_older_handshake_reads_and_is_refused_the_shell(stack):
    async def journey():
        async with connected(f"{stack.url}/mcp/demo-assistant/", stack.operator_key, "legacy") as client:
            assert client.protocol_version == "2025-11-25"
            assert not (await client.call_tool("search_knowledge", {"query": "Sapa Mini"})).is_error
            assert (await client.call_tool("exec", {"command": "pwd"})).is_error
            assert (await client.call_tool("ar_verify_chain")).structured_content["data"]["valid"]

    asyncio.run(journey())


def test_the_client_shows_why_a_key_is_refused(stack):
    async def journey():
        async with connected(f"{stack.url}/mcp/demo-support", "kw_wrong"):
            pass

    with pytest.RaisesGroup(pytest.RaisesExc(MCPError, match="Send a valid key"), flatten_subgroups=True):
        asyncio.run(journey())
