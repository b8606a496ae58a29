"""Parses a transcript file, with one JSON object on each line, into the cases that the guard checks."""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import IO, Annotated, Literal

from pydantic import BaseModel, Field, JsonValue, ValidationError

from agents.base.results import CallStatus
from agents.grounding.cases import Case, ChatMessage, Extent, OfferedTool, RecordedCall

MAX_LINE_BYTES = 2 << 20
MAX_GREETING = 120  # Characters.
_CUT = re.compile(r"\[(?:…|\.\.\.)|[\[(<\"_](?:trimmed|truncated)\b(?!\": ?false)", re.IGNORECASE)


class BadLine(ValueError):
    def __init__(self, cause: str, case_id: JsonValue = None) -> None:
        super().__init__(cause)
        self.id = case_id


class _Tool(BaseModel):
    name: str
    description: str | None = None
    mutates: bool | None = None


class _Call(BaseModel):
    name: str
    arguments: JsonValue = None
    ok: bool | None = True
    status: CallStatus | None = None
    result: JsonValue = ""

    def to_call(self) -> RecordedCall:
        outcomes = {True: CallStatus.SUCCEEDED, False: CallStatus.FAILED, None: CallStatus.UNKNOWN}
        text = self.result if isinstance(self.result, str) else json.dumps(self.result, ensure_ascii=False)
        return RecordedCall(self.name, self.arguments, self.status or outcomes[self.ok], text)


class _EarlierCall(_Call):
    role: Literal["tool"]


class _Message(BaseModel):
    role: Literal["user", "assistant", "system"]
    content: str | None = None


class Line(BaseModel):
    id: JsonValue = None
    tools: list[_Tool] = []
    history: list[Annotated[_Message | _EarlierCall, Field(discriminator="role")]] = []
    user: str = ""
    calls: list[_Call] = []
    reply: str
    now: datetime | None = None

    def case(self) -> Case:
        system = [each for each in self.history if isinstance(each, _Message) and each.role == "system"]
        return Case(
            tools=tuple(OfferedTool(t.name, t.description or "", t.mutates is not False) for t in self.tools),
            history=tuple(
                ChatMessage(each.role == "user", each.content or "")
                if isinstance(each, _Message)
                else each.to_call()
                for each in self.history
                if each.role != "system"
            ),
            user=self.user,
            calls=tuple(call.to_call() for call in self.calls),
            reply=self.reply,
            owner_prompt="\n".join(each.content or "" for each in system),
            now=self.now,
            extent=self._extent(has_instructions=bool(system)),
        )

    def _extent(self, *, has_instructions: bool) -> Extent:
        entries = [each for each in self.history if each.role != "system"]
        if _starts_midway(entries) or any(_CUT.search(_text_of(each)) for each in (*entries, *self.calls)):
            return Extent.PARTIAL
        return Extent.COMPLETE if has_instructions else Extent.NO_INSTRUCTIONS


def _text_of(entry: _Message | _Call) -> str:
    return entry.to_call().result if isinstance(entry, _Call) else entry.content or ""


def _starts_midway(history: Sequence[_Message | _Call]) -> bool:
    """Whether a history opens with something other than the user's words or a short greeting."""
    if not history:
        return False
    if isinstance(first := history[0], _Call):
        return True
    text = _text_of(first)
    return first.role != "user" and (len(text) > MAX_GREETING or any(map(str.isdigit, text)))


def numbered_lines(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yield each non-blank line with its number. Of an overlong line, only enough to refuse it is kept."""
    for number, raw in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
        rest = raw
        while len(rest) > MAX_LINE_BYTES and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_LINE_BYTES + 1)
        if raw.removeprefix(codecs.BOM_UTF8).strip():
            yield number, raw


def parse_line(raw: bytes) -> Line:
    if len(raw) > MAX_LINE_BYTES:
        raise BadLine(f"it is longer than {MAX_LINE_BYTES >> 20} MB")
    try:
        fields = json.loads(raw.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise BadLine("it is not UTF-8") from None
    except (ValueError, RecursionError):
        raise BadLine("it is not valid JSON") from None
    if not isinstance(fields, dict):
        raise BadLine("it is not a JSON object")
    try:
        return Line.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"][:4]))
        raise BadLine(f"{where}: {first['msg']}", fields.get("id")) from None
