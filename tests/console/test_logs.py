"""Log lines: their shape, and what they leave out."""

import json
import logging

import pytest

from console import logs
from console.config import Config
from console.errors import Refusal

WORDS = "Thúy lives at 7 Hàng Gai"
either = pytest.mark.parametrize("formatter", [logs.Plain, logs.Json])


def record(message, *arguments, error=None):
    exc_info = error and (type(error), error, None)
    return logging.LogRecord("agents.tasks", logging.ERROR, __file__, 1, message, arguments, exc_info)


def test_a_record_is_one_line_of_json_with_its_facts():
    failed = record("Could not\n%s", "send", error=OSError("No space left"))
    failed.facts = {"shop": "demo", "seconds": 0.5}
    (line,) = logs.Json().format(failed).splitlines()
    found = json.loads(line)
    assert {
        "level": "error",
        "message": "Could not\nsend",
        "shop": "demo",
        "seconds": 0.5,
    }.items() <= found.items()
    assert found["exception"].endswith("OSError: No space left")
    assert found["time"].endswith("+00:00")


@either
@pytest.mark.parametrize(
    "secret",
    [
        "redis://:hunter2@broker:6379/0",
        "postgresql://keepword:p@hunter2@database/keepword",
        "https://hooks.example/services/hunter2",
        "https://search.example?key=hunter2",
        "/join/hunter2/",
        "/password/MQ/hunter2/",
    ],
)
def test_no_secret_of_an_address_is_logged(formatter, secret):
    line = formatter().format(record("Could not use %s", secret, error=OSError(f"Refused by {secret}")))
    assert "Refused by" in line
    assert "hunter2" not in line


@either
def test_an_errors_words_are_logged_only_when_debugging(formatter):
    error = OSError("Could not write")
    error.__cause__ = ValueError(WORDS)
    line = formatter().format(record("A turn broke", error=error))
    assert ("ValueError" in line, "lives at" in line) == (True, False)
    assert "lives at" in formatter(quotes_errors=True).format(record("A turn broke", error=error))


def test_a_failed_task_is_named_and_not_quoted():
    failed = record("Task %(name)s raised %(exc)s", {"name": "agents.tasks.answer", "exc": WORDS})
    assert json.loads(logs.Json().format(failed))["message"] == "Task agents.tasks.answer failed"


def test_a_mistyped_setting_is_refused_with_its_choices():
    with pytest.raises(Refusal, match=r"KEEPWORD_LOG_FORMAT.*plain, json"):
        Config(LOG_FORMAT="xml")
