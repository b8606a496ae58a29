import pytest


class McpClient:
    """Speaks JSON-RPC to the server, as a client of the 2025 protocol does."""

    def __init__(self, client, url):
        self.client, self.url = client, url

    def post(self, method, params=None, **headers):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        headers = {"Accept": "application/json, text/event-stream", **headers}
        return self.client.post(self.url, body, "application/json", headers=headers)

    def tools(self, **headers):
        return {each["name"]: each for each in self.post("tools/list", **headers).json()["result"]["tools"]}

    def call(self, tool, /, **arguments):
        result = self.post("tools/call", {"name": tool, "arguments": arguments}).json()["result"]
        answer = result["structuredContent"]
        assert result["isError"] == (answer["status"] in ("failed", "denied", "unknown"))
        return answer


@pytest.fixture
def mcp_client(caller, worker):
    def mcp_client(role="operator", query="", name="tea-house-support", **whose):
        return McpClient(caller(role, **whose), f"/mcp/{name}{query}")

    return mcp_client
