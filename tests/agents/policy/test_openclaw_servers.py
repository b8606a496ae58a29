import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.connectors import connector_for
from agents.policy.openclaw.reading import read_config
from agents.policy.openclaw.servers import without_credentials
from tests.agents.policy.test_openclaw_pages import URL, confirm, everything_stored, upload

FILE = b"""{
  mcp: {servers: {
    // Our CRM
    CRM: {url: 'https://crm.example/mcp?key=hunter2-q', transport: 'streamable-http', requestTimeoutMs: 4500,
          headers: {Authorization: 'Bearer hunter2-h'}, toolFilter: {exclude: ['delete_*']}},
    files: {command: 'npx', args: ['-y', 'a package'], env: {API_KEY: 'hunter2-e', PORT: 80}},
    later: {url: 'https://later.example/sse', headers: {Authorization: 'Bearer ${HOME}'}},
    db: {command: 'srv', args: ['postgres://me:hunter2-a@db/x'], env: {A: 'hunter2-s'}},
  }},
}"""


def test_servers_become_connections_and_their_credentials_leave_the_file(signed_in, shop, caplog):
    operator = signed_in("operator")
    review = upload(operator, FILE)
    assert "npx -y &#x27;a package&#x27;" in review.text
    assert "until you enter Authorization" in review.text
    assert "mcp.servers.db.args[0]" in review.text
    assert not shop.connections.exists()
    confirm(operator, review)
    exported = operator.get(URL + "export").content

    def connected():
        return {each.name: (each.enabled, connector_for(each).credentials) for each in shop.connections.all()}

    assert (before := connected()) == {
        "crm": (True, {"headers": '{"Authorization": "Bearer hunter2-h"}', "query": "key=hunter2-q"}),
        "files": (True, {"environment": '{"API_KEY": "hunter2-e", "PORT": "80"}'}),
        "later": (False, {}),
    }
    settings = shop.connections.get(name="crm").settings
    assert (settings["seconds"], settings["exclude"], settings["transport"]) == (
        5,
        "delete_*",
        "streamable-http",
    )
    assert b"// Our CRM" in exported
    assert b'Authorization: "${CRM_AUTHORIZATION}"' in exported
    page = operator.get("/shops/tea-house/connections/crm/").text
    seen = (review.text, page, exported.decode(), caplog.text, *everything_stored())
    assert not any("hunter2" in each for each in seen)

    confirm(operator, upload(operator, exported))
    assert connected().items() >= before.items()
    assert operator.get(URL + "export").content == exported
    confirm(operator, upload(operator, exported.replace(b"crm.example", b"other.example")))
    assert connected()["crm"] == (False, {})


@pytest.mark.parametrize(
    ("entry", "key"),
    [
        ("[]", "s"),
        ("{}", "s.command"),
        ("{url: 'ftp://x'}", "s.url"),
        ("{url: 'https://${HOST}/mcp'}", "s.url"),
        ("{url: 'https://x', transport: 'ws'}", "s.transport"),
        ("{url: 'https://x', auth: 'oauth'}", "s.auth"),
        ("{url: 'https://x', headers: {A: ['hunter2']}}", "s.headers.A"),
        ("{url: 'https://x', requestTimeoutMs: -1}", "s.requestTimeoutMs"),
        ("{command: 'x', args: 'hunter2'}", "s.args"),
        ("{command: 'x', args: ['--token', 'hunter2']}", "s.args[1]"),
    ],
)
def test_a_bad_server_is_skipped_by_its_key_and_the_rules_still_hold(entry, key):
    config = read_config(f"{{tools: {{exec: {{mode: 'deny'}}}}, mcp: {{servers: {{s: {entry}}}}}}}".encode())
    (finding,) = config.findings
    assert (finding.key, config.servers) == (f"mcp.servers.{key}", ())
    assert finding.sentence.endswith("This server is skipped.")
    assert "hunter2" not in finding.sentence


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | st.just("https://x.example"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)
KEYS = st.sampled_from(["command", "args", "url", "transport", "enabled", "toolFilter", "requestTimeoutMs"])


@given(st.text(max_size=40), st.dictionaries(KEYS, JUNK, max_size=3), st.text(max_size=5))
def test_any_entry_is_read_and_loses_its_credentials_for_good(name, entry, label):
    def stripped(text):
        return without_credentials(text, read_config(text.encode()).root)

    secret = {label: "hunter2"}
    once = stripped(json.dumps({"mcp": {"servers": {name: entry | {"env": secret, "headers": secret}}}}))
    assert "hunter2" not in once
    assert stripped(once) == once
