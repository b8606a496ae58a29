"""Keepword at an https address, behind a proxy."""

import asyncio
import os
import secrets
import subprocess
from contextlib import nullcontext

import pytest
import uvicorn

from console import config, startup
from console.errors import Refusal
from console.management.commands.web import Command
from tests.stack import KEEPWORD

PUBLIC = "https://keepword.example"


def test_djangos_deployment_checks_pass_for_an_https_address():
    settings = {"KEEPWORD_URL": PUBLIC, "KEEPWORD_SECRET_KEY": secrets.token_hex(32)}
    command = [*KEEPWORD, "check", "--deploy", "--tag", "security", "--fail-level", "WARNING"]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.django_db
def test_plain_http_through_the_proxy_is_redirected_but_a_probe_is_not(client, settings):
    settings.PUBLIC_URL = PUBLIC
    forwarded = {"X-Forwarded-Proto": "http"}
    moved = client.post("/login/?next=/account/", headers=forwarded)
    assert (moved.status_code, moved["Location"]) == (308, f"{PUBLIC}/login/?next=/account/")
    assert "ready" in client.get("/healthz", headers={"Host": "10.0.0.7", **forwarded}).json()
    assert client.get("/login/", headers={"Host": "10.0.0.7"}).status_code == 400


@pytest.mark.parametrize(
    ("trusted", "seen"),
    [
        ("10.0.0.0/24", ("https", "203.0.113.9")),
        ("127.0.0.1,::1", ("http", "10.0.0.5")),
        ("none", ("http", "10.0.0.5")),
    ],
)
def test_only_a_trusted_proxy_names_the_client_and_the_scheme(settings, monkeypatch, trusted, seen):
    async def application(scope, receive, send):
        pass

    def serve_one(_, **options):
        server = uvicorn.Config(application, **options)
        server.load()
        asyncio.run(server.loaded_app(scope, None, None))

    headers = [(b"x-forwarded-for", b"198.51.100.1, 203.0.113.9"), (b"x-forwarded-proto", b"https")]
    scope = {"type": "http", "scheme": "http", "client": ("10.0.0.5", 40000), "headers": headers}
    settings.TRUSTED_PROXIES = config.parse_proxies(trusted)
    monkeypatch.setattr(uvicorn, "run", serve_one)
    monkeypatch.setattr(startup, "process", nullcontext)
    monkeypatch.setattr(startup, "wait_until_ready", lambda: None)
    Command().handle(host="127.0.0.1", port=0)
    assert (scope["scheme"], scope["client"][0]) == seen


@pytest.mark.django_db
def test_a_proxy_that_is_not_trusted_is_named_in_the_log_once(client, caplog):
    for _ in range(2):
        client.get("/login/", headers={"X-Forwarded-Proto": "https"}, REMOTE_ADDR="10.0.0.6")
    assert ["10.0.0.6" in line and "KEEPWORD_TRUSTED_PROXIES" in line for line in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("read", "typed"),
    [
        (config.parse_public_url, "keepword.example"),
        (config.parse_public_url, "https://keepword.example:port"),
        (config.parse_proxies, "nginx"),
        (config.parse_broker_url, "rediss://broker?ssl_cert_reqs=maybe"),
    ],
)
def test_an_address_that_cannot_work_is_refused(read, typed):
    with pytest.raises(Refusal, match="KEEPWORD_"):
        read(typed)


def test_a_brokers_certificate_is_checked_by_default():
    assert config.parse_broker_url("rediss://broker/0") == "rediss://broker/0?ssl_cert_reqs=required"


@pytest.mark.parametrize(
    ("read", "typed"),
    [
        (config.parse_database_url, "postgresql://me:a@hush@db/keepword"),
        (config.parse_database_url, "postgresql://me:hush/a@db/keepword"),
        (config.parse_database_url, "postgresql://me:hush@db/keepword?connect_timeout=soon"),
        (config.parse_broker_url, "redis://:hush/a@broker:6379/0"),
    ],
)
def test_a_malformed_address_is_refused_before_an_error_can_quote_its_password(read, typed):
    with pytest.raises(Refusal, match="%2F") as refused:
        read(typed)
    assert "hush" not in str(refused.value)


def test_escaped_passwords_sockets_and_lists_of_hosts_are_taken():
    assert config.parse_database_url("postgresql://me:a%40b%2F@one:1,two/keepword")["password"] == "a@b/"
    assert config.parse_database_url("host=/home/me@work/run")["host"] == "/home/me@work/run"


def test_https_in_capitals_is_https():
    assert config.parse_public_url("HTTPS://keepword.example/") == "https://keepword.example"
