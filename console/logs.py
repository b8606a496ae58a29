"""Log formatters, plain and JSON, that leave out tokens, the secrets in URLs, and customers' messages."""

import json
import logging
import re
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from console.errors import Outage

# Other libraries stay at warnings, whatever the level: below that they quote addresses, prompts and results.
LEVELLED_LOGGERS = ("console", "audit", "knowledge", "agents", "uvicorn.error")
TOKEN = re.compile(r"(/(?:join|password)/)[\w/-]+")
URL = re.compile(r"(?<=\w://)(?:[^\s/]*@)?([^\s/?#'\"]+)([/?#][^\s'\"]*)?")
# These errors' messages are about machines or code. Any other error may quote what a customer wrote.
SAFE_ERRORS = (OSError, ImportError, NameError, AttributeError, Outage)
SAFE_ERROR_NAMES = ("OperationalError", "InterfaceError", "ConnectionError", "TimeoutError")

_process = "command"


def configuration(style: str, level: str) -> dict[str, Any]:
    """Return Django's `LOGGING` setting."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {style: {"()": Json if style == "json" else Plain, "quotes_errors": level == "debug"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": style}},
        "root": {"handlers": ["stderr"], "level": "ERROR" if level == "error" else "WARNING"},
        "loggers": {
            **{name: {"level": level.upper()} for name in LEVELLED_LOGGERS},
            "django": {"level": "WARNING"},
            "django.request": {"level": "ERROR"},
        },
    }


def name_process(name: str) -> None:
    """Set the process name that JSON lines carry."""
    global _process
    _process = name


class Plain(logging.Formatter):
    """Formats a record as text. Values passed as `extra={"facts": {...}}` follow the message."""

    def __init__(self, quotes_errors: bool = False) -> None:
        super().__init__()
        self.quotes_errors = quotes_errors

    def format(self, record: logging.LogRecord) -> str:
        facts = "".join(f" {name}={value}" for name, value in getattr(record, "facts", {}).items())
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {self.message(record)}{facts}"
        return f"{line}\n{self.trace(record)}".rstrip()

    def message(self, record: logging.LogRecord) -> str:
        if isinstance(record.args, dict) and "exc" in record.args:  # Celery quotes a failed task's error.
            return f"Task {record.args.get('name')} failed"
        return _redact(record.getMessage()).strip()

    def trace(self, record: logging.LogRecord) -> str:
        error = record.exc_info and record.exc_info[1]
        return _redact("Which led to:\n".join(map(self._format_error, [*_causes(error or None)][::-1])))

    def _format_error(self, error: BaseException) -> str:
        kind = type(error).__name__
        is_safe = self.quotes_errors or isinstance(error, SAFE_ERRORS) or kind in SAFE_ERROR_NAMES
        frames = "".join(traceback.format_tb(error.__traceback__))
        text = error if is_safe else "(its words are logged only at KEEPWORD_LOG_LEVEL=debug)"
        return f"Traceback (most recent call last):\n{frames}{kind}: {text}\n"


class Json(Plain):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "process": _process,
            "pid": record.process,
            "logger": record.name,
            "message": self.message(record),
            **getattr(record, "facts", {}),
        }
        if trace := self.trace(record):
            line["exception"] = trace.rstrip()
        return json.dumps(line, default=str)


def _redact(text: str) -> str:
    """Cut tokens out of the text, and each URL down to its host: a webhook's path is its secret."""
    return TOKEN.sub(r"\1…", URL.sub(lambda url: url[1] + ("/…" if url[2] else ""), text))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """Yield the error, and then each one that led to it."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
