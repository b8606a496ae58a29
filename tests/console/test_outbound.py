"""The address filter, as a pure function and against this test's own loopback server."""

import httpx2
import pytest

from console import outbound
from console.changes import SYSTEM
from console.errors import Refusal
from console.installation import set_private_hosts
from console.secrets import seal, unseal
from tests.servers.models import ModelServer, Raw

BODY = {"messages": [{"role": "user", "content": "Hi"}]}


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.0.1", "100.64.0.1", "0.0.0.0"),
        *(
            "224.0.0.1",
            "::1",
            "::",
            "fe80::1",
            "fd00::1",
            "::ffff:10.0.0.1",
            "2002:a00:1::",
            "64:ff9b::a00:1",
        ),
        "::10.0.0.1",
    ],
)
def test_private_addresses_are_not_public(address):
    assert not outbound.is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"])
def test_public_addresses_are(address):
    assert outbound.is_public(address)


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_private_host_is_reached_only_once_its_very_port_is_listed(shop, server, host):
    url = f"http://{host}:{server.server_port}/v1/chat/completions"
    set_private_hosts(SYSTEM, [f"{host}:1"])
    with pytest.raises(outbound.PrivateAddress, match="An admin can allow it"):
        outbound.client().post(url, json=BODY)
    assert server.requests == []

    set_private_hosts(SYSTEM, [f"{host}:{server.server_port}"])
    assert outbound.client().post(url, json=BODY).is_success


def test_redirects_are_not_followed_nor_cookies_kept(server):
    url, client = f"{server.url}/chat/completions", outbound.client(trusted=True)
    server.script = [Raw(307, headers={"Location": url, "Set-Cookie": "shop=first"})]

    assert client.post(url, json=BODY).status_code == 307
    client.post(url, json=BODY)
    assert "cookie" not in server.requests[1].headers


def test_a_response_has_a_size_limit(server, monkeypatch):
    monkeypatch.setattr(outbound, "MAX_RESPONSE_BYTES", 1000)
    server.script = [Raw(200, "x" * 1001)]

    with pytest.raises(httpx2.ReadError):
        outbound.client(trusted=True).post(f"{server.url}/chat/completions", json=BODY)


def test_a_sealed_key_opens_only_for_its_address():
    sealed = seal("sk-secret", bound_to="https://a.example")

    assert unseal(sealed, bound_to="https://a.example") == "sk-secret"
    with pytest.raises(Refusal, match="Enter the key again"):
        unseal(sealed, bound_to="https://b.example")
