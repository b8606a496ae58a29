"""How the KEEPWORD_* variables are read."""

import pytest

from console.config import Config
from console.errors import Refusal


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("DOCKER_IMAGE", "  ", "keepword-agent"),
        ("MODEL_KEY", " key\n", "key"),
        ("HOME", "/srv/a shop ", "/srv/a shop "),
        ("GOOGLE_CREDENTIALS", "/srv/caf\udce9.json", "/srv/caf\udce9.json"),
        ("GOOGLE_URL", "http://proxy.example/", "http://proxy.example"),
        ("LOG_LEVEL", "INFO", "info"),
        ("WEB_PRIVATE_HOSTS", "Wiki.lan, 10.0.0.5:8080", ["wiki.lan", "10.0.0.5:8080"]),
        ("TRUSTED_PROXIES", "", ["127.0.0.1/32", "::1/128"]),
        ("CONTAINER_CPUS", "many", "many"),
    ],
)
def test_a_variable_is_read(monkeypatch, name, given, expected):
    monkeypatch.setenv(f"KEEPWORD_{name}", given)
    assert getattr(Config(), name) == expected


def test_only_the_exact_names_are_read(monkeypatch):
    for name in ("keepword_model", "MODEL", "SHELL", "KEEPWORD_UNKNOWN", "CLAWNEO_SHELL"):
        monkeypatch.setenv(name, "dash")
    config = Config()
    assert (config.MODEL, config.SHELL, config.CLAWNEO_SHELL) == ("", "", "dash")


def test_a_malformed_variable_is_refused_without_its_secret(monkeypatch):
    monkeypatch.setenv("KEEPWORD_BROKER_URL", "redis://:hush/a@broker:6379/0")
    with pytest.raises(Refusal, match="KEEPWORD_BROKER_URL") as refused:
        Config()
    assert "hush" not in str(refused.value)
