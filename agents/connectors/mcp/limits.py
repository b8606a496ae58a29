"""Limits on an MCP server's settings. It imports no Django, since the openclaw.json reader uses it too."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from console.text import N_

STREAMABLE, SSE = "streamable-http", "sse"
RESERVED = "http"  # HTTP actions are named http__….
MAX_ADDRESS = 500
MAX_COMMAND = 2000
MAX_PAIRS = 50
MAX_PAIRS_LENGTH = 16_000
SECONDS, MAX_SECONDS = 30, 120
CREDENTIAL = re.compile("key|token|secret|pass|pwd|auth|credential|cookie", re.IGNORECASE)
_CREDENTIAL_NAME = r"([\w-]*[_-])?((api|access|secret|private)?[_-]?key|token|secret|password|authorization)"
_CREDENTIAL_FLAG = re.compile(f"--{_CREDENTIAL_NAME}", re.IGNORECASE)
_INLINE_CREDENTIAL = re.compile(
    rf"://[^/:@]*:[^/@]+@|(^|[?&]){_CREDENTIAL_NAME}[=:] ?(?!(\w+ )?\$)\S", re.IGNORECASE
)


@dataclass(frozen=True)
class Pairs:
    """The syntax of a list of headers or of environment variables."""

    separator: str
    example: str
    names: str
    values: str
    rule: str

    def fault_in(self, name: str, value: str) -> str | None:
        if not re.fullmatch(self.names, name, re.IGNORECASE | re.ASCII):
            return N_(f"has a name that cannot be set. Write it like {self.example}")
        return None if re.fullmatch(self.values, value) else N_(f"must have a value {self.rule}.")


HEADERS = Pairs(
    ":",
    "Authorization: Bearer …",
    r"(?!(host|content-length|transfer-encoding|connection|accept-encoding)\Z)[\w.-]{1,100}",
    "[ -~]*",
    N_("on one line, without accented letters"),
)
VARIABLES = Pairs("=", "API_KEY=…", r"[a-z_][\w.-]{0,99}", "[^\0\ud800-\udfff]*", N_("that is plain text"))


def credential_among(words: Sequence[str]) -> int | None:
    """Return the index of the first word of a command that looks like a credential, if any does."""
    for index, (before, word) in enumerate(zip(["", *words], words, strict=False)):
        is_flagged = _CREDENTIAL_FLAG.fullmatch(before[:100]) and not word.startswith(("-", "$", "/"))
        if is_flagged or _INLINE_CREDENTIAL.search(word[:MAX_COMMAND]):
            return index
    return None
