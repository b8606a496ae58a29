"""Works out a call's status from an MCP tool's answer.

Many servers report an error, or a request that is only queued, as a successful result.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from agents.base.results import CallStatus

_FLAGS = ("success", "succeeded", "ok")
_STATES = ("status", "state", "result")
_FAILED = re.compile(r"error|fail(ed|ure)?|rejected|denied|declined|refused", re.IGNORECASE)
_WAITING = re.compile(r"accepted|(en)?queued|pending|submitted|processing|in[ _-]progress|202", re.IGNORECASE)
_SAYS_ERROR = re.compile(r"\W{0,3}((mcp )?error( -?\d+)?:|lỗi:)", re.IGNORECASE)
_SAYS_FAILED = re.compile(r"\W{0,3}(error|failed|could not|couldn't|unable to|không thể)\b", re.IGNORECASE)
# Inside a sentence, these words may report a failure or just be part of a name.
_HINTS_AT_FAILURE = re.compile(
    r"\b(not|cannot|\w+n['’]t|no such|unable|sorry|fail(ed|ure)|error|exception|traceback|invalid|denied"
    r"|rejected|refused|declined|forbidden|unauthori[sz]ed|unavailable|unsuccessful|insufficient|exceeded"
    r"|timed out|went wrong|already exists|không|chưa|lỗi|thất bại|từ chối)\b",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"\"[^\"]*\"|“[^”]*”|(?<!\w)'[^']*'|`[^`]*`")
_SAYS_WAITING = re.compile(
    r"\W{0,3}((the |your )?(request|job|task) (is |was |has been )?)?"
    r"(accepted|(en)?queued|pending|đã tiếp nhận)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Answer:
    texts: tuple[str, ...]
    structured: Any = None
    is_error: bool = False

    @property
    def text(self) -> str:
        as_json = "" if self.structured is None else json.dumps(self.structured, ensure_ascii=False)
        return "\n".join(self.texts) or as_json


def status_of(answer: Answer, *, changes: bool) -> CallStatus:
    """Return the status that an answer shows.

    For a tool that only reads, "failed" or "pending" describes the record that was read, and not the call.
    """
    records, opening = [*_records(answer)], answer.text.lstrip()
    if answer.is_error or _SAYS_ERROR.match(opening) or any(map(_has_error, records)):
        return CallStatus.FAILED
    if not changes:
        return CallStatus.SUCCEEDED
    states = [str(record[key]) for record in records for key in _STATES if key in record]
    states += [key for record in records for key in ("accepted", "queued") if record.get(key) is True]
    if _SAYS_FAILED.match(opening) or any(map(_FAILED.fullmatch, states)):
        return CallStatus.FAILED
    if _SAYS_WAITING.match(opening) or any(map(_WAITING.fullmatch, states)):
        return CallStatus.PENDING
    is_affirmed = any(record.get(flag) is True for record in records for flag in _FLAGS)
    messages = [record[key] for record in records for key in (*_STATES, "message") if key in record]
    is_unclear = any(_hints_at_failure(each) for each in (opening, *messages) if isinstance(each, str))
    return CallStatus.UNKNOWN if is_unclear and not is_affirmed else CallStatus.SUCCEEDED


def _hints_at_failure(text: str) -> bool:
    """Whether a text's first clause suggests a failure, ignoring anything in quotes.

    What follows the first full stop or colon is usually the record itself.
    """
    prose = "" if text.startswith(("{", "[")) else _QUOTED.sub("", text[:500]).replace("_", " ")
    return bool(_HINTS_AT_FAILURE.search(re.split(r"[.:]\s|\n", prose)[0]))


def _records(answer: Answer) -> Iterator[dict[str, Any]]:
    """Yield the JSON objects in an answer, including those that the SDK's servers nest under "result"."""
    for value in (answer.structured, *answer.texts):
        while record := _record(value):
            yield record
            value = record.get("result")


def _record(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return {key.lower(): each for key, each in value.items()} if isinstance(value, dict) else {}


def _has_error(record: dict[str, Any]) -> bool:
    return bool(
        record.get("error")
        or record.get("errors")
        or record.get("iserror") is True
        or record.get("status") == "error"
        or any(record.get(flag) in (False, "false") for flag in _FLAGS)
    )
