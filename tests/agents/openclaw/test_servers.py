import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.connectors.registry import connector_for
from agents.openclaw.config.credentials import is_secret, without_credentials
from agents.openclaw.config.reader import read_config
from tests.agents.openclaw.test_views import URL, confirm, everything_stored, upload

FILE = b"""{
  mcp: {servers: {
    // Our CRM
    CRM: {url: 'https://crm.example/mcp?key=hunter2-q&region=eu', transport: 'streamable-http',
          requestTimeoutMs: 4500,
          headers: {Authorization: 'Bearer hunter2-h'}, toolFilter: {exclude: ['delete_*']}},
    files: {command: 'npx', args: ['-y', 'a package'], env: {API_KEY: 'hunter2-e', PORT: 80}},
    later: {url: 'https://later.example/sse', headers: {Authorization: 'Bearer ${HOME}'}},
    db: {command: 'srv', args: ['postgres://me:hunter2-a@db/x'], env: {A: 'hunter2-s'}},
  }},
}"""


def test_servers_become_connections_and_only_their_secrets_leave_the_file(signed_in, shop, caplog):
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
        "crm": (
            True,
            {"headers": '{"Authorization": "Bearer hunter2-h"}', "query": "key=hunter2-q&region=eu"},
        ),
        "files": (True, {"environment": '{"API_KEY": "hunter2-e", "PORT": "80"}'}),
        "later": (False, {}),
    }
    settings = shop.connections.get(name="crm").settings
    assert (settings["seconds"], settings["exclude"], settings["transport"]) == (
        5,
        "delete_*",
        "streamable-http",
    )
    assert exported == (
        FILE.replace(b"'Bearer hunter2-h'", b'"${CRM_AUTHORIZATION}"')
        .replace(b"'hunter2-e'", b'"${API_KEY}"')
        .replace(
            b"'https://crm.example/mcp?key=hunter2-q&region=eu'",
            b'"https://crm.example/mcp?key=${CRM_KEY}&region=eu"',
        )
    )
    page = operator.get("/shops/tea-house/connections/crm/").text
    seen = (review.text, page, caplog.text, *everything_stored())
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


@given(st.text(max_size=40), st.dictionaries(KEYS, JUNK, max_size=3))
def test_any_entry_is_read_and_keeps_its_secret_only_if_it_is_skipped(name, entry):
    secret = {"TOKEN": "hunter2"}
    text = json.dumps(
        {"mcp": {"servers": {name: entry | {"env" if "command" in entry else "headers": secret}}}}
    )
    servers = read_config(text.encode()).servers

    assert ("hunter2" in without_credentials(text, servers)) == (not servers)


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("LOG_LEVEL", "debug", False),
        ("MAX_TOKENS", "4096", False),
        ("AUTH_MODE", "oauth", False),
        ("GIT_AUTHOR", "ann", False),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/workspace/key.json", False),
        ("BASE_URL", "https://api.example/v2", False),
        ("Accept", "application/json", False),
        ("X-Api-Key", "abc", True),
        ("apiKey", "abc", True),
        ("PGPASSWORD", "1234", True),
        ("GITHUB_PAT", "abc", True),
        ("DATABASE_URL", "postgres://me:abc@db/x", True),
        ("STRIPE", "sk_" + "a1" * 12, True),
    ],
)
def test_a_secret_is_distinguished_from_a_setting(name, value, expected):
    assert is_secret(name, value) is expected


def test_a_server_that_the_shop_cannot_take_keeps_its_values_and_namesakes_stay_apart(signed_in, shop):
    shop.connections.create(kind="haravan", name="c", settings={})
    servers = {name: {"command": "x", "env": {"TOKEN": f"of-{name}", "LOG_LEVEL": "debug"}} for name in "abc"}
    operator = signed_in("operator")
    confirm(operator, upload(operator, json.dumps({"mcp": {"servers": servers}}).encode()))

    exported = json.loads(operator.get(URL + "export").content)["mcp"]["servers"]
    assert [each["env"] for each in exported.values()] == [
        {"TOKEN": token, "LOG_LEVEL": "debug"} for token in ("${A_TOKEN}", "${B_TOKEN}", "of-c")
    ]
